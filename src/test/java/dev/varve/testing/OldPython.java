package dev.varve.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.Varve;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarReader;
import dev.varve.sandbox.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Python 3.9 with pip 22.0, from conda-forge, as {@code scripts/test} installs it. */
public final class OldPython {
  private OldPython() {}

  /** A root file system as old as manylinux_2_28's, with this Python. It is made once. */
  public static Path enterpriseBase() {
    String script = Varve.resource(OldPython.class, "old-base.sh");
    return TestCache.file(
        "old-" + Digest.of(script).brief() + ".tar",
        tar ->
            TestEngine.run(
                List.of(
                    "bash",
                    "-euo",
                    "pipefail",
                    "-c",
                    script,
                    "old-base",
                    tar.toString(),
                    TestBase.cache().resolve("conda").toString())));
  }

  public static void copyTo(Sandbox sandbox, String folder) throws IOException {
    Path prefix = TestBase.cache().resolve("conda/old-python");
    assertThat(prefix).as("run scripts/test, which installs this").isDirectory();
    Process tar =
        new ProcessBuilder(
                "tar",
                "-cC",
                prefix.toString(),
                "--exclude=*.a",
                "--exclude=lib/*san.so*",
                "--exclude=lib/libicu*",
                "bin",
                "lib")
            .start();
    sandbox.copyIn(
        "/", sink -> TarReader.readPlain(tar.getInputStream(), sink.below(Name.of(folder))));
  }
}
