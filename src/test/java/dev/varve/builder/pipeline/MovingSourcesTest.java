package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Sources whose names move, from the recipe to the lock, the attestations and the Dockerfile. */
class MovingSourcesTest extends OnMemoryRunner {
  private static final String BRANCH =
      "layers: [{name: app, sources: [{git: ./app, ref: main}], run: cat version >/version}]";

  @Test
  void aBranchIsFollowedUntilItIsLocked() throws IOException {
    commit("one");
    assertThat(MemoryBuilds.run(builds.build(BRANCH), "cat /version")).isEqualTo("one");
    String locked = commit("two");
    assertThat(MemoryBuilds.run(builds.build(BRANCH), "cat /version")).isEqualTo("two");

    commands().varve("lock", builds.folder.resolve("image.yaml")).succeeded();
    String later = commit("three");

    assertThat(builds.folder.resolve("image.lock")).content().contains(locked);
    assertThat(MemoryBuilds.run(builds.build(BRANCH), "cat /version")).isEqualTo("two");
    assertThat(
            commands()
                .varve("lock", builds.folder.resolve("image.yaml"), "--update", "app")
                .succeeded()
                .out())
        .contains(later.substring(0, 12));
    assertThat(MemoryBuilds.run(builds.build(BRANCH), "cat /version")).isEqualTo("three");
  }

  @Test
  void filesOfAnImageAreTakenThroughItsLinksAndPinnedByDigest() throws IOException {
    String recipe =
        "layers: [{name: app, sources: [{image: 'oci:tools', files: [/bin/tool, /etc/tool], into: x}], run: cat x/tool x/settings >/both}]";
    String digest = tools("one");
    assertThat(MemoryBuilds.run(builds.build(recipe), "cat /both")).isEqualTo("one\nsettings");
    Path file = builds.folder.resolve("image.yaml");
    commands().varve("lock", file).succeeded();
    assertThat(builds.folder.resolve("image.lock")).content().contains(digest);

    commands()
        .varve("build", file, "--locked", "--attest", "--output", builds.folder.resolve("out"))
        .succeeded();
    assertThat(commands().run("grep", "-rh", "slsa.dev/provenance", "out/blobs").out())
        .contains("pkg:oci/tools", digest.substring(7));
    commands().varve("export-dockerfile", file, "-o", builds.folder.resolve("context")).succeeded();
    assertThat(
            commands()
                .run("bash", "-c", "tar -xOf context/*/sources/1.tar x/tool")
                .succeeded()
                .out())
        .isEqualTo("one\n");

    tools("two");
    assertThat(commands().varve("build", file, "--locked").err()).contains(digest);
    assertThatThrownBy(() -> builds.build(recipe.replace("/etc/tool", "/etc/absent")))
        .hasMessageContaining("/etc/absent");
  }

  private Workdir commands() throws IOException {
    return Workdir.withoutEngine(builds.folder);
  }

  private String commit(String version) throws IOException {
    commands().write("app/version", version);
    return commands()
        .run(
            "bash",
            "-ec",
            "cd app; git init -qb main; git add .; git -c user.name=Test -c user.email=test@example.org commit -qm change; git rev-parse HEAD")
        .succeeded()
        .out()
        .strip();
  }

  private String tools(String version) throws IOException {
    commands().write("root/usr/bin/tool", version + "\n");
    commands().write("root/etc/tool/settings", "settings\n");
    commands()
        .run("bash", "-ec", "ln -sfn usr/bin root/bin; tar -cf tools.tar -C root .")
        .succeeded();
    Path file = commands().write("tools.yaml", "base: {rootfs: tools.tar}\nlayers: []\n");
    return commands()
        .varve("build", file, "--output", builds.folder.resolve("tools"), "--json")
        .digest();
  }
}
