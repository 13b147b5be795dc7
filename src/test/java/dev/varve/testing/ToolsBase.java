package dev.varve.testing;

import dev.varve.Varve;
import dev.varve.format.oci.Digest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * {@link EnterpriseBase} with make, {@link OldPython} in /opt/old and the newest pip in /opt/new.
 */
public final class ToolsBase {
  private ToolsBase() {}

  public static Path rootfs() throws IOException {
    String script = Varve.resource(ToolsBase.class, "tools-base.sh");
    Path lower = EnterpriseBase.rootfs();
    List<Path> inputs = List.of(lower, TestBase.rootfs(), TestBase.cache().resolve("conda"));
    return TestCache.file(
        "tools-" + Digest.of(script + inputs).brief() + ".tar",
        tar -> {
          List<String> line =
              new ArrayList<>(
                  List.of("bash", "-euo", "pipefail", "-c", script, "tools-base", tar.toString()));
          inputs.forEach(input -> line.add(input.toString()));
          TestEngine.run(line);
        });
  }
}
