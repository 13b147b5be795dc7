package dev.varve.cli;

import static dev.varve.testing.TestImage.file;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.Host;
import dev.varve.format.oci.Json;
import dev.varve.testing.Fixtures;
import dev.varve.testing.TestImage;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands that read finished images: inspect, diff and verify. */
class ImageCommandsTest {
  @TempDir Path folder;
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @Test
  void inspectPrintsTablesAndWritesAPage() throws IOException {
    Path page = folder.resolve("page.html");

    assertThat(run("inspect", layout("a", "libstatic.a"), "--html", page.toString())).isZero();

    assertThat(out.toString())
        .containsPattern("14.5 kB +6.1 kB +/opt/lib.a")
        .contains("gfx90a", "layer 1");
    assertThat(page).content(UTF_8).contains("/opt/lib.a");
  }

  @Test
  void inspectPrintsJson() throws IOException {
    assertThat(run("inspect", layout("a", "rdc.o"), "--json")).isZero();

    assertThat(json().at("/libraries/0/targets")).hasToString("[\"gfx1030\",\"gfx1100\"]");
  }

  @Test
  void diffExitsWithOneWhenImagesDiffer() throws IOException {
    assertThat(run("diff", layout("a", "rdc.o"), layout("b", "rdc.o"))).isZero();
    assertThat(run("diff", layout("a", "rdc.o"), layout("c", "libstatic.a"))).isOne();

    assertThat(out.toString()).contains("~ /opt/lib.a [layer 1] content -");
  }

  @Test
  void verifyFailsOnAMissingTarget() throws IOException {
    String image = layout("a", "libstatic.a");

    assertThat(run("verify", image, "--targets", "gfx1100")).isZero();
    assertThat(run("verify", image, "--targets", "gfx942", "--exempt", "/opt")).isZero();
    assertThat(run("verify", image, "--targets", "gfx942", "--json")).isOne();
    assertThat(json().at("/failures/0").asText()).startsWith("/opt/lib.a has no code for gfx942");
  }

  @Test
  void verifyFailsOnWhatItCannotReadOnlyWhenStrict() throws IOException {
    String image =
        new TestImage().layer(file("cut", "\177ELF")).write(folder.resolve("a")).toString();

    assertThat(run("verify", image, "--targets", "gfx1100")).isZero();
    assertThat(out.toString()).contains("UNKNOWN  /cut", "0 proven, 0 failed, 1 unknown");
    assertThat(run("verify", image, "--targets", "gfx1100", "--strict")).isOne();
  }

  @Test
  void verifyRefusesOptionsThatWouldDoNothing() throws IOException {
    String image = layout("a", "rdc.o");

    assertThat(run("verify", image, "--targets", "")).isEqualTo(2);
    assertThat(run("verify", image, "--locked")).isEqualTo(2);
    assertThat(err.toString()).contains("--locked changes a build, so it needs --reproducible");
  }

  private String layout(String name, String fixture) throws IOException {
    TestImage image = new TestImage().layer(file("opt/lib.a", Fixtures.read("rocm/" + fixture)));
    return image.write(folder.resolve(name)).toString();
  }

  private JsonNode json() {
    return Json.read(out.toString().getBytes(UTF_8), JsonNode.class, "the output");
  }

  private int run(String... arguments) {
    out.getBuffer().setLength(0);
    Map<String, String> environment = Map.of("VARVE_STORE", folder.resolve("store").toString());
    return Main.run(
        new Host(environment, new PrintWriter(out), new PrintWriter(err), false), arguments);
  }
}
