package dev.varve.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.Host;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every run goes through {@link #prune}, which always names a temporary root. */
class PruneHostCommandTest {
  @TempDir Path root;

  @Test
  void onlyListsUnlessToldYes() throws IOException {
    Path file = write("usr/share/dotnet/sdk");

    assertThat(prune())
        .containsPattern("would remove +2.0 kB .*/usr/share/dotnet")
        .contains("--yes");
    assertThat(file).exists();
    assertThat(prune("--yes")).containsPattern("Free space: .* before, .* after");
    assertThat(file.getParent()).doesNotExist();
  }

  @Test
  void sparesTheStoreTheWorkspaceAndWhatIsKept() throws IOException {
    Path workspace = write("opt/google/work/source");
    Path kept = write("usr/share/swift/file");
    Path other = write("opt/az/other");
    Files.createDirectory(root.resolve("opt/az/store"));

    assertThat(prune("--yes", "--keep", "usr/share/swift"))
        .contains("but not store (the store)", "but not work (GITHUB_WORKSPACE)", "swift (--keep)");
    assertThat(workspace).exists();
    assertThat(kept).exists();
    assertThat(other).doesNotExist();
  }

  @Test
  void sparesTheCredentialHelperThatDockersConfigurationNames() throws IOException {
    Path helper = write("usr/lib/google-cloud-sdk/bin/docker-credential-stand-in");
    Path library = write("usr/lib/google-cloud-sdk/lib/main.py");
    helper.toFile().setExecutable(true);
    Files.createSymbolicLink(
        Files.createDirectories(root.resolve("usr/bin")).resolve(helper.getFileName()),
        root.resolve("usr/bin").relativize(helper));
    Files.writeString(write("docker/config.json"), "{\"credHelpers\": {\"gcr.io\": \"stand-in\"}}");

    assertThat(prune("--yes")).contains("the credential helper docker-credential-stand-in");
    assertThat(library).exists();
  }

  @Test
  void sparesTheJdkOfTheJavaOnPath() throws IOException {
    Path java = write("usr/lib/jvm/8/jre/bin/java");
    Path release = write("usr/lib/jvm/8/release");
    Path other = write("usr/lib/jvm/11/release");
    java.toFile().setExecutable(true);
    Files.createSymbolicLink(
        Files.createDirectories(root.resolve("usr/bin")).resolve("java"), java);

    assertThat(prune("--yes")).contains("the java on PATH");
    assertThat(List.of(java, release)).allMatch(Files::exists);
    assertThat(other).doesNotExist();
  }

  private Path write(String path) throws IOException {
    Files.createDirectories(root.resolve(path).getParent());
    return Files.write(root.resolve(path), new byte[2000]);
  }

  private String prune(String... options) {
    StringWriter text = new StringWriter();
    Map<String, String> environment =
        Map.of(
            "PATH",
            root.resolve("usr/bin").toString(),
            "DOCKER_CONFIG",
            root.resolve("docker").toString(),
            "VARVE_STORE",
            root.resolve("opt/az/store").toString(),
            "GITHUB_WORKSPACE",
            root.resolve("opt/google/work").toString());
    String[] arguments =
        Stream.concat(Stream.of("prune-host", "--root", root.toString()), Stream.of(options))
            .toArray(String[]::new);
    int status =
        Main.run(
            new Host(environment, new PrintWriter(text), new PrintWriter(text), false), arguments);
    assertThat(status).as(text.toString()).isZero();
    return text.toString();
  }
}
