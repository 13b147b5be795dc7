package dev.varve.builder.stamp;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.varve.format.oci.Digest;
import dev.varve.testing.TestRegistry;
import dev.varve.testing.Workdir;
import dev.varve.testing.Workdir.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A stamp answers for an unchanged build, and for no other. */
class StampIT {
  private static final String HIT = "Nothing has changed.";

  private final Workdir workdir;
  private final String repository = TestRegistry.address() + "/stamp-" + UUID.randomUUID();
  private final List<Object> command = new ArrayList<>();

  StampIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
    command.addAll(
        List.of("build", workdir.path("image.yaml"), "--json", "--output", workdir.path("out")));
  }

  private interface Edit {
    void apply() throws IOException;
  }

  private Outcome build() {
    // A file that changed within the last tick of the kernel's clock gets no stamp.
    Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(30));
    return workdir.varve(command.toArray()).succeeded();
  }

  /** Builds with a stamp at hand, after an edit that it must notice. */
  private Outcome after(String what, Edit edit) throws IOException {
    build();
    assertThat(build().err()).as("before " + what).contains(HIT);
    edit.apply();
    Outcome outcome = build();
    assertThat(outcome.err()).as("after " + what).doesNotContain(HIT);
    return outcome;
  }

  /** An image with no step, on a base of one file. */
  private void emptyImage(String more) throws IOException {
    workdir.write("base/file", "1");
    workdir.run("tar", "-cf", "base.tar", "-C", "base", ".").succeeded();
    workdir.write("image.yaml", "base: {rootfs: base.tar}\nlayers: []\n" + more);
  }

  @Test
  void aHitPrintsWhatAWholeBuildWouldAndEveryInputCounts() throws IOException {
    Path source = workdir.write("app/folder/a", "one");
    workdir.write("app/.varveignore", "log\n");
    workdir.write("app/log", "");

    workdir.write("layer.yaml", "sources: [{path: app}]\nrun: cp -R /src /app\n");
    workdir.image("layers: [{uses: layer.yaml}]");
    assertThat(build().built()).containsExactly("layer");

    workdir.write("app/log", "ignored");
    Outcome hit = build();
    workdir.environment().put("UNRELATED", "1");
    Outcome whole = build();

    assertThat(hit.err()).contains(HIT);
    assertThat(whole.err()).as("after a new variable").doesNotContain(HIT);
    assertThat(hit.out()).isEqualTo(whole.out());
    FileTime time = Files.getLastModifiedTime(source);
    Map<String, Edit> edits = new LinkedHashMap<>();
    edits.put(
        "an edit that keeps size and time",
        () -> Files.setLastModifiedTime(Files.writeString(source, "two"), time));
    edits.put("a new file", () -> workdir.write("app/folder/new", ""));
    edits.put("a new mode", () -> source.toFile().setExecutable(true));
    edits.put("a removed file", () -> Files.delete(source));
    edits.put("an ignore rule", () -> workdir.write("app/.varveignore", ""));
    edits.put(
        "a layer file",
        () -> workdir.write("layer.yaml", "sources: [{path: app}]\nrun: cp -R /src /b\n"));
    for (Map.Entry<String, Edit> edit : edits.entrySet()) {
      assertThat(after(edit.getKey(), edit.getValue()).built())
          .as(edit.getKey())
          .containsExactly("layer");
    }
  }

  @Test
  void theRecipeItsParentItsBaseItsLockAndAnOptionCount() throws IOException {
    emptyImage("extends: parent.yaml\n");
    workdir.write("parent.yaml", "env: {A: 1}\n");
    Set<String> digests = new HashSet<>(Set.of(build().digest()));

    digests.add(after("a parent", () -> workdir.write("parent.yaml", "env: {A: 2}\n")).digest());
    digests.add(
        after(
                "the recipe",
                () ->
                    Files.writeString(
                        workdir.path("image.yaml"), "user: 7\n", StandardOpenOption.APPEND))
            .digest());
    digests.add(
        after("the base", () -> workdir.run("tar", "-rf", "base.tar", "parent.yaml")).digest());
    digests.add(after("an option", () -> command.add("--targets=gfx90a")).digest());
    after("a new lock", () -> workdir.varve("lock", workdir.path("image.yaml")).succeeded());
    after(
        "an edited lock",
        () -> Files.writeString(workdir.path("image.lock"), "\n", StandardOpenOption.APPEND));
    after("gc", () -> workdir.varve("gc").succeeded());

    assertThat(digests).hasSize(5);
  }

  @Test
  void aBaseTagThatMovesCounts() throws IOException {
    emptyImage("");
    Path base = Files.move(workdir.path("image.yaml"), workdir.path("base.yaml"));
    Object[] push = {"build", base, "--push", repository, "--store", workdir.path("other")};
    workdir.varve(push).succeeded();
    workdir.write("image.yaml", "base: " + repository + "\nlayers: []\n");
    String before = build().digest();

    Outcome moved =
        after(
            "a push",
            () -> {
              Files.writeString(base, "env: {A: 1}\n", StandardOpenOption.APPEND);
              workdir.varve(push).succeeded();
            });

    assertThat(moved.digest()).isNotEqualTo(before);
  }

  @Test
  void eachDestinationIsWrittenAgainOnceItLacksTheImage() throws IOException {
    emptyImage("");
    String name = "varve-test:" + UUID.randomUUID();
    command.addAll(List.of("--push", repository, "--load", name));
    String digest = build().digest();

    after("a lost index", () -> Files.delete(workdir.path("out/index.json")));
    after(
        "a damaged blob",
        () -> workdir.write("out/blobs/sha256/" + Digest.parse(digest).hex(), ""));
    after("an image's removal", () -> workdir.run("docker", "rmi", name).succeeded());
    after(
        "another's push",
        () ->
            workdir
                .varve(
                    "build",
                    workdir.path("image.yaml"),
                    "--targets=gfx90a",
                    "--push",
                    repository,
                    "--store",
                    workdir.path("other"))
                .succeeded());

    assertThat(workdir.built().manifest().digest()).hasToString(digest);
    assertThat(
            workdir.run("skopeo", "inspect", "--tls-verify=false", "docker://" + repository).out())
        .contains(digest);
    workdir.run("docker", "rmi", name).succeeded();
  }

  @Test
  void anotherVarveAtTheSamePathCounts() throws IOException {
    emptyImage("");
    Path jar = workdir.write("varve.jar", "");
    ProcessBuilder varve = workdir.process(List.of("-XX:TieredStopAtLevel=1"), command.toArray());
    int classPath = varve.command().indexOf("-cp") + 1;
    varve.command().set(classPath, varve.command().get(classPath) + ":" + jar);
    workdir.run(varve).succeeded();
    assertThat(workdir.run(varve).err()).contains(HIT);

    Files.writeString(jar, "newer");

    assertThat(workdir.run(varve).succeeded().err()).doesNotContain(HIT);
  }

  @Test
  void aTornStampIsAMissAndABuildWithWorkOfItsOwnLeavesNone() throws IOException {
    emptyImage("");
    after("damage", () -> workdir.run("bash", "-c", "truncate -s -3 store/stamps/*").succeeded());

    for (String option : List.of("--no-cache", "--attest", "--cache=" + repository)) {
      command.add(option);
      build();
      assertThat(build().err()).as(option).doesNotContain(HIT);
      command.remove(option);
    }
  }
}
