package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.sandbox.TrialLayer;
import dev.varve.sandbox.docker.Engines;
import dev.varve.sandbox.docker.Owner;
import dev.varve.sandbox.runc.NativeRunner;
import dev.varve.storage.store.Store;
import dev.varve.testing.PlainUser;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whole builds on the native runner, which must give the engine's digests. */
class NativeRunnerIT {
  /** The upper layers record all that they can see of the lower ones, and of their sandbox. */
  private static final String LAYERS =
      """
      targets: [gfx90a]
      layers:
        - name: odd
          exclude: [/odd/left-out]
          caches: {tree: /var/run/tree}
          secrets: [token]
          run: |
            mkdir -p /odd/empty /odd/group /odd/rocblas/library && cd /odd
            echo 1 >file && ln file twin && ln file left-out && ln -s /etc/passwd link && mkfifo pipe
            echo 2 >"$(printf 'caf\\351')" && echo 3 >owned && chown 1000:50 owned && chmod 4750 owned
            setfattr -n user.note -v x file && cp /bin/true able && setcap cap_net_raw+p able
            chgrp 50 group && chmod 2770 group && touch group/new /var/run/tree/kept
            for gpu in gfx90a gfx1100; do echo $gpu >rocblas/library/Kernels.so-000-$gpu.hsaco; done
            rm -r /usr/share/doc /etc/issue /etc/apt && mkdir /etc/apt && mv /usr/share/man /usr/share/moved
            test -s /run/secrets/token
            seq -f /src/linked-%g 3000 | xargs touch && ln /src/linked-* /odd/group
          check: touch /odd/by-the-check
        - name: edited
          run: echo before >/edited
          check: echo later >/edited
        - name: witness
          run: |
            find /odd /etc/apt /etc/issue* /usr/share/{doc*,m*} /edited -printf '%p %y %m %U:%G %T@ %l\\n' >/seen || true
            find /odd -type f -printf '%p %n %s\\n' >>/seen && sort -o /seen /seen
            { getfattr -Rd -m - /odd/{file,able}; cat /edited; uname -n; id; umask; ulimit -n; ls -d /.dockerenv; } >>/seen
            { grep Cap /proc/self/status; env | sort; readlink /etc/mtab; } >>/seen
      """;

  private static final String SECRET = "--secret=token=env:DOCKER_CONFIG";

  @TempDir Path folder;

  private Workdir daemonless(String name) throws IOException {
    Workdir workdir = Workdir.withoutEngine(folder.resolve(name));
    workdir.environment().put("VARVE_RUNNER", "native");
    return workdir;
  }

  private String enginesDigest() throws IOException {
    Workdir engine = Workdir.in(folder.resolve("engine"));
    engine.image(LAYERS);
    return engine.build(SECRET, "--runner=engine").digest();
  }

  @Test
  void adoptedAndUnpackedLayersAndAPlainUserAllGiveTheEnginesDigest() throws IOException {
    String expected = enginesDigest();
    Workdir workdir = daemonless("native");
    workdir.image(LAYERS);

    workdir.varve("build", workdir.path("image.yaml"), SECRET, "--only=edited").succeeded();
    assertThat(workdir.varve("gc", "--dry-run").out())
        .as("the base, and the three parts of odd")
        .contains(" 4 unpacked layers");
    assertThat(workdir.build(SECRET).digest()).isEqualTo(expected);
    assertThat(workdir.varve("gc", "--cache-mounts").out()).contains("1 cache mounts");
    workdir.image(LAYERS.replace("sort -o", "sort  -o"));
    Workdir.Outcome onUnpacked = workdir.build(SECRET);
    assertThat(onUnpacked.built()).containsExactly("witness");
    assertThat(onUnpacked.digest()).isEqualTo(expected);

    Workdir home = daemonless("user");
    home.write("image.yaml", "base: oci:base\n" + LAYERS);
    home.environment().put("VARVE_OCI_RUNTIME", "runc");
    PlainUser user = new PlainUser(home);
    assertThat(user.varve(65536, "build", "image.yaml", "--json", "--output=out", SECRET).digest())
        .isEqualTo(expected);
    assertThat(user.varve(65536, "gc").out()).contains("unpacked layers");
    if (System.getProperty("user.name").equals("root")) {
      assertThat(user.varve(0, "doctor").out()).containsPattern("failed +native .*/etc/subuid");
    }
  }

  @Test
  void aFailedStepCanBeEnteredAndAnUnknownRunnerIsRefused() throws IOException {
    Workdir workdir = daemonless("native");
    workdir.environment().remove("CI");
    workdir.write(
        "image.yaml",
        "base: " + Workdir.base() + "\nlayers: [{name: a, run: echo clue >/clue; exit 3}]");

    assertThat(workdir.build().failedWith(1)).contains("exit code 3");
    assertThat(
            workdir
                .run(workdir.process(List.of(), "shell", "image.yaml", "a", "--", "cat", "/clue"))
                .succeeded()
                .out())
        .isEqualTo("clue\n");
    assertThat(workdir.build("--runner=chroot").failedWith(2)).contains("engine or native");
  }

  @Test
  void itIsChosenWhereNoEngineAnswersAndSaysSo() throws IOException {
    List<String> notices = new ArrayList<>();
    try (Store store = Store.open(folder);
        NativeRunner daemonless = new NativeRunner(store, System.getenv());
        Engines none =
            new Engines(
                Map.of("DOCKER_CONTEXT", "default"),
                List.of(),
                store.engineFolder(),
                new Owner("store", "session", any -> true),
                notices::add)) {
      assertThat(
              new Runners(Optional.empty(), none, daemonless, store, notices::add)
                  .load(List.of(TrialLayer.create())))
          .startsWith("layers/");
    }
    assertThat(notices).singleElement().asString().contains("steps use the native runner");
  }

  @Test
  void aSignalEndsTheStepWithVarve() throws Exception {
    Workdir workdir = daemonless("native");
    workdir.image("layers: [{name: slow, run: echo started && sleep 600}]");
    Process varve =
        workdir.process(List.of(), "build", "image.yaml", "--output=out", "--verbose").start();
    assertThat(varve.errorReader().lines().anyMatch(line -> line.endsWith("| started"))).isTrue();
    List<ProcessHandle> family = varve.descendants().toList();

    varve.toHandle().destroy();

    assertThat(varve.waitFor()).isEqualTo(143);
    assertThat(family)
        .isNotEmpty()
        .allSatisfy(process -> assertThat(process.onExit()).succeedsWithin(Duration.ofMinutes(1)));
  }

  /** Each store takes kills at random moments until a build gets through, or it has had five. */
  @Tag("long")
  @Test
  void twoHundredKillsLoseNothingAndLeaveNothing() throws Exception {
    int times = Integer.getInteger("varve.kills", 200);
    String expected = enginesDigest();
    Random random = new Random(1);
    Workdir timed = daemonless("timed");
    long start = System.nanoTime();
    assertThat(timed.run(build(timed)).digest()).isEqualTo(expected);
    long length = System.nanoTime() - start;
    for (int kills = 0, store = 0; kills < times; store++) {
      Workdir workdir = daemonless("store" + store);
      Set<String> finished = new HashSet<>();
      for (int left = 5; left > 0 && kills < times; left--) {
        Path log = workdir.path("log");
        Process varve =
            build(workdir).redirectErrorStream(true).redirectOutput(log.toFile()).start();
        if (varve.waitFor(random.nextLong(length / 8, length * 3 / 4), TimeUnit.NANOSECONDS)) {
          assertThat(varve.exitValue()).as(Files.readString(log)).isZero();
          break;
        }
        List<ProcessHandle> family = varve.descendants().toList();
        varve.destroyForcibly().waitFor();
        // Half of the time nothing is left to clean up, as when a job's cgroup is killed.
        if (kills++ % 2 == 1) {
          family.forEach(ProcessHandle::destroyForcibly);
        }
        Pattern.compile("\\[(\\w+)] built")
            .matcher(Files.readString(log))
            .results()
            .forEach(line -> finished.add(line.group(1)));
      }
      Workdir.Outcome last = workdir.build(SECRET);
      assertThat(last.digest()).isEqualTo(expected);
      assertThat(last.built()).noneMatch(finished::contains);
      workdir.varve("gc", "--max-size=0", "--cache-mounts").succeeded();
      String left =
          "grep -ls \"$1\" /proc/[0-9]*/mountinfo; find store/native -mindepth 3 2>/dev/null; true";
      assertThat(workdir.run("bash", "-c", left, "-", workdir.path("store")).out()).isEmpty();
    }
  }

  private static ProcessBuilder build(Workdir workdir) throws IOException {
    workdir.image(LAYERS);
    return workdir.process(List.of(), "build", "image.yaml", "--json", "--output=out", SECRET);
  }
}
