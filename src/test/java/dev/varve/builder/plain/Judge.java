package dev.varve.builder.plain;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.varve.Varve;
import dev.varve.format.oci.Json;
import dev.varve.testing.ToolsBase;
import dev.varve.testing.Workdir;
import dev.varve.testing.Workdir.Outcome;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOSupplier;

/**
 * Builds a recipe on both runners and with the plain tools, and compares what Docker finds in each.
 */
final class Judge implements Closeable {
  /**
   * The manual's list of files that may differ, those that Docker gives a container, and bytecode
   * in which plain pip records a random folder.
   */
  private static final Pattern MAY_DIFFER =
      Pattern.compile(
          "(/var/log/(apt/.*|dpkg.log|dnf.*.log|hawkey.log)|/var/cache/(apt|dnf|ldconfig)/.*|/var/lib/(apt/lists|dnf)/.*|/var/(lib/dpkg|cache/debconf)/.*-old"
              + "|/opt/target/.*pyc|/var/lib/rpm/.*|/etc/(hostname|hosts|ld.so.cache)|\\$(HOSTNAME|OLDPWD|SHLVL|_)) .*");

  private static final String DESCRIBE =
      "cd /; rpm -qa | LC_ALL=C sort >/seen/rpms; exec /usr/bin/python3 -IS /judge/describe.py\n";

  private final Catalog catalog;
  private final Path folder;
  private final Map<Base, String> bases = new HashMap<>();
  private final String tag = "varve-test/plain-" + UUID.randomUUID();
  private final ExecutorService threads = Executors.newCachedThreadPool();

  Judge(Catalog catalog, Path folder) {
    this.catalog = catalog;
    this.folder = folder;
  }

  /** Builds on both runners, for what that leaves in their caches. It may fail. */
  void rehearse(TwoWays recipe) throws IOException {
    write(recipe);
    CompletableFuture<Outcome> other = later(() -> build("native"));
    build("engine");
    other.join();
  }

  /**
   * Fails unless all three agree.
   *
   * @return the plain tools' error, if they refused the recipe, as Varve then has too
   */
  Optional<String> compare(TwoWays recipe, boolean locked) throws IOException {
    Workdir project = write(recipe);
    String story =
        Files.readString(project.path("image.yaml"))
            + "\non "
            + recipe.base
            + " with "
            + Maps.filterKeys(recipe.files, name -> name.endsWith(".in"));
    CompletableFuture<Outcome> plain = later(() -> inDocker(base(recipe.base), "plain.sh"));
    // A lock that cannot be made leaves the builds to say why.
    boolean pinned = locked && on("native").varve("lock", project.path("image.yaml")).exit() == 0;
    String[] options = pinned ? new String[] {"--locked"} : new String[0];
    CompletableFuture<Outcome> other = later(() -> build("native", options));
    Outcome built = build("engine", options);
    List<Outcome> both = List.of(built, other.join());
    if (plain.join().exit() != 0) {
      assertThat(both)
          .as("%s%nfails with the plain tools:%n%s", story, plain.join().err())
          .allMatch(outcome -> outcome.exit() != 0);
      return Optional.of(
          plain
              .join()
              .err()
              .lines()
              .filter(line -> line.matches("(?i).*error.*"))
              .findFirst()
              .orElse(plain.join().err()));
    }
    both.forEach(outcome -> assertThat(outcome.exit()).as("%s%n%s", story, outcome.err()).isZero());
    Set<String> expected = lines(plain.join());
    Set<String> actual = lines(inDocker(tag, "describe.sh"));
    assertThat(expected).hasSizeGreaterThan(1000);
    assertThat(
            Sets.symmetricDifference(expected, actual).stream()
                .sorted()
                .map(line -> (expected.contains(line) ? "plain " : "Varve ") + line + "\n"))
        .as(story)
        .isEmpty();
    assertThat(both.get(1).digest())
        .as("the native runner's digest of %s", story)
        .isEqualTo(built.digest());
    return Optional.empty();
  }

  /** What a command prints in the image that was compared last. */
  String inImage(String command) throws IOException {
    on("engine").write("last.sh", command);
    return inDocker(tag, "last.sh").succeeded().out();
  }

  /** Builds without the plain tools. */
  Outcome build(TwoWays recipe) throws IOException {
    write(recipe);
    return build("engine");
  }

  private static Set<String> lines(Outcome description) {
    return description
        .succeeded()
        .out()
        .lines()
        .filter(MAY_DIFFER.asMatchPredicate().negate())
        .collect(Collectors.toSet());
  }

  private Workdir write(TwoWays recipe) throws IOException {
    Workdir project = on("engine");
    project.run("rm", "-rf", "app", "image.lock").succeeded();
    for (Map.Entry<String, String> file : recipe.files.entrySet()) {
      project.write("app/" + file.getKey(), file.getValue());
    }
    project.write(
        "image.yaml",
        recipe.imageFile(
            "oci:" + folder.resolve("bases") + ":" + base(recipe.base).split(":", 2)[1]));
    project.write("plain.sh", recipe.plainScript(DESCRIBE));
    project.write("describe.sh", DESCRIBE);
    return project;
  }

  private Outcome build(String runner, String... options) throws IOException {
    Workdir workdir = on(runner);
    List<Object> line = new ArrayList<>(List.of("build", workdir.path("image.yaml"), "--json"));
    line.add(runner.equals("engine") ? "--load=" + tag : "--export=" + workdir.path("nothing"));
    line.addAll(List.of(options));
    return workdir.varve(line.toArray());
  }

  private Outcome inDocker(String image, String script) throws IOException {
    Workdir project = on("engine");
    return project.run(
        "docker",
        "run",
        "--rm",
        "--network=host",
        "--user=0:0",
        "--volume",
        project.path("") + ":/project:ro",
        image,
        "/bin/bash",
        "-euo",
        "pipefail",
        "/project/" + script);
  }

  /** Its name in the engine. The same tag names it in the layout of all bases. */
  private synchronized String base(Base base) throws IOException {
    if (!bases.containsKey(base)) {
      Workdir maker = on("engine");
      for (String name : List.of("attribute.py", "describe.py")) {
        maker.write("judge/" + name, Varve.resource(Judge.class, name));
      }
      Map<String, Object> layer =
          Map.of(
              "name",
              "base",
              "network",
              true,
              "sources",
              List.of("judge"),
              "run",
              base.script(catalog));
      String name = "base" + bases.size();
      Map<String, Object> image =
          Map.of("base", "rootfs:" + ToolsBase.rootfs(), "layers", List.of(layer), "tags", name);
      Map<String, Object> settings =
          Map.of(
              "base",
              "oci:" + folder.resolve("bases") + ":" + name,
              "layers",
              List.of(),
              "tags",
              name,
              "env",
              base.env(),
              "user",
              base.user());
      for (Map<String, Object> keys : List.of(image, settings)) {
        Path file = maker.write("base.yaml", new String(Json.bytes(keys), UTF_8));
        maker.varve("build", file, "--output", folder.resolve("bases"), "--load", tag).succeeded();
      }
      bases.put(base, tag + ":" + name);
    }
    return bases.get(base);
  }

  private Workdir on(String runner) throws IOException {
    Workdir workdir = Workdir.in(folder.resolve("project"));
    workdir.environment().put("VARVE_RUNNER", runner);
    workdir.environment().put("VARVE_STORE", folder.resolve(runner).toString());
    return workdir;
  }

  private CompletableFuture<Outcome> later(IOSupplier<Outcome> work) {
    return CompletableFuture.supplyAsync(work.asSupplier(), threads);
  }

  @Override
  public void close() throws IOException {
    threads.shutdown();
    on("engine")
        .run(Stream.concat(Stream.of("docker", "rmi", tag), bases.values().stream()).toArray());
    for (String runner : List.of("engine", "native")) {
      on(runner).varve("gc", "--max-size", "0", "--cache-mounts").succeeded();
    }
  }
}
