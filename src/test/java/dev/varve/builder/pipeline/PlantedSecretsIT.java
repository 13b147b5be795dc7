package dev.varve.builder.pipeline;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ObjectArrays;
import dev.varve.testing.Seeds;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A step writes a random secret, in a random wrapping and place, with the real tools. It is
 * refused, and the same step with a harmless text is not.
 */
class PlantedSecretsIT {
  private static final String PYTHON =
      "python3 -c 'import sys, bz2, io, json, lzma, urllib.parse, zipfile, zlib; b = sys.stdin.buffer.read(); out = sys.stdout.buffer; %s'";

  private static final List<String> ENCODINGS =
      List.of(
          "cat",
          "sed 's/^/token = /'",
          "base64",
          "base64 -w0",
          "{ printf ci:; cat; } | base64",
          "{ printf user:; cat; } | basenc --base64url",
          "basenc --base16",
          "od -An -v -tx1 | tr -d ' '",
          "iconv -t UTF-16",
          PYTHON.formatted("print(urllib.parse.quote(b))"),
          PYTHON.formatted("print(json.dumps([b.decode()]))"));

  private static final List<String> ARCHIVES =
      List.of(
          "gzip",
          "{ cd $(mktemp -dp .); cat >member; tar -c member; }",
          PYTHON.formatted("out.write(lzma.compress(b))"),
          PYTHON.formatted("out.write(zlib.compress(b))"),
          PYTHON.formatted("out.write(bz2.compress(b))"),
          PYTHON.formatted(
              "z = zipfile.ZipFile(out, \"w\", zipfile.ZIP_DEFLATED); z.writestr(\"a\", b); z.close()"));

  @TempDir static Path folder;

  /** A secret's file, and the command that picks from it what a careless script would. */
  private record Secret(String file, String pick) {}

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5, 7})
  void aFew(long seed) throws IOException {
    Random random = new Random(new SplittableRandom(seed).nextLong());
    long shape = random.nextLong();
    Secret secret = secret(shape, random);
    String script = "{ " + secret.pick() + "; } <$FROM | " + any(ENCODINGS, random) + place(random);
    Workdir workdir = Workdir.in(folder);
    workdir.write("token", secret.file());
    workdir.write("app/harmless", secret(shape, random).file());
    workdir.write("app/plant.sh", script);
    workdir.image(
        """
        layers:
          - {name: a, sources: [app], secrets: [token], parameters: {from: harmless}, export: made, run: 'touch made; FROM=$PARAM_FROM; . ./plant.sh'}
        """);
    Object[] build = {
      "build",
      workdir.path("image.yaml"),
      "--export",
      workdir.path("out"),
      "--secret",
      "token=" + workdir.path("token")
    };

    workdir.varve(build).succeeded();
    Workdir.Outcome leak =
        workdir.varve(ObjectArrays.concat(build, "--set=a.from=/run/secrets/token"));

    assertThat(leak.err())
        .as("%s%nwith %s", script, secret)
        .contains("it wrote the secret 'token'");
    assertThat(leak.exit()).isOne();
  }

  static LongStream seeds() {
    return Seeds.range("6,8-150");
  }

  @Tag("long")
  @ParameterizedTest
  @MethodSource("seeds")
  void many(long seed) throws IOException {
    aFew(seed);
  }

  private static Secret secret(long shape, Random random) {
    String word = "7q" + text("abcdefghijkXYZ0123456789", 12 + random.nextInt(30), random);
    String line = text("abcdefghijkXYZ0123456789+/", 64, random);
    return any(
        List.of(
            new Secret(word + "\n", "cat"),
            new Secret("p@ss/" + word + "!&\"", "cat"),
            new Secret(
                "machine example.org\r\nlogin ci\r\npassword " + word + "\r\n", "grep password"),
            new Secret("USER=ci\nAPI_TOKEN=" + word + "\n", "sed -n s/API_TOKEN=//p"),
            new Secret(
                "{\"auths\": {\"example.org\": {\"auth\": \"" + word + "\"}}}", "cut -d'\"' -f8"),
            new Secret(
                "[global]\nindex-url = https://ci:" + word + "@example.org/simple\n", "tail -1"),
            new Secret(
                "-----BEGIN PRIVATE KEY-----\n"
                    + line
                    + "\n"
                    + word
                    + "\n-----END PRIVATE KEY-----\n",
                "sed -n 2p")),
        new Random(shape));
  }

  private static String place(Random random) {
    String packed =
        IntStream.range(0, random.nextInt(4))
            .mapToObj(i -> " | " + any(ARCHIVES, random))
            .collect(joining());
    return any(
        List.of(
            packed + " >/opt/file",
            packed + " >/var/log/.hidden",
            packed + " >made",
            " | { head -c %d /dev/urandom; cat; head -c 99 /dev/zero; }%s >>/etc/issue"
                .formatted(65_400 + random.nextInt(200), packed),
            " | { touch /file; setfattr -n user.note -v \"0s$(base64 -w0)\" /file; }"),
        random);
  }

  private static String text(String letters, int length, Random random) {
    return random
        .ints(length, 0, letters.length())
        .mapToObj(at -> letters.substring(at, at + 1))
        .collect(joining());
  }

  private static <T> T any(List<T> all, Random random) {
    return all.get(random.nextInt(all.size()));
  }
}
