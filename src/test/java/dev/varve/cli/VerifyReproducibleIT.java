package dev.varve.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.Host;
import dev.varve.testing.TestBase;
import dev.varve.testing.TestEngine;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VerifyReproducibleIT {
  @TempDir Path folder;
  private final StringWriter output = new StringWriter();

  @Test
  void passesASteadyStepAndNamesWhatAnUnsteadyOneWrote() throws Exception {
    String steady =
        """
        base: docker-daemon:%s
        layers:
          - name: steady
            run: echo same > /opt/same
        """
            .formatted(TestBase.image());
    String unsteady =
        """
          - name: dice
            run: head -c 16 /dev/urandom > /opt/random
        """;

    assertThat(verify(steady)).as(output.toString()).isZero();
    assertThat(output.toString()).contains("Reproducible: both builds gave sha256:");
    assertThat(verify(steady + unsteady)).as(output.toString()).isOne();
    assertThat(output.toString()).contains("Files (1)\n  ~ /opt/random [dice] content\n");
  }

  private int verify(String recipe) throws Exception {
    Path file = Files.writeString(folder.resolve("image.yaml"), recipe);
    Map<String, String> environment =
        Map.of("DOCKER_HOST", TestEngine.host(), "VARVE_STORE", folder.resolve("store").toString());
    PrintWriter writer = new PrintWriter(output);
    return Main.run(
        new Host(environment, writer, writer, false), "verify", "--reproducible", file.toString());
  }
}
