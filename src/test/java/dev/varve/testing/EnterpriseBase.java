package dev.varve.testing;

import dev.varve.Varve;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.sandbox.RootfsLayer;
import dev.varve.sandbox.docker.Engine;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A Debian trixie with real dnf and rpm that reports itself as EL8. It has no dnf repositories. It
 * also has pip, venv and the tools that {@link SignedRepository} needs.
 */
public final class EnterpriseBase {
  private EnterpriseBase() {}

  /** The base as a tar, made once and kept in the XDG cache folder. */
  public static Path rootfs() throws IOException {
    String script = Varve.resource(EnterpriseBase.class, "enterprise-base.sh");
    return TestCache.file(
        "el8-" + Digest.of(script).brief() + ".tar",
        tar ->
            TestEngine.run(
                List.of(
                    "bash", "-euo", "pipefail", "-c", script, "enterprise-base", tar.toString())));
  }

  /** Puts the base into an engine that lacks it, and returns its id there. */
  public static String image(Engine engine) throws IOException {
    Path tar = rootfs();
    Digest digest;
    try (InputStream in = Files.newInputStream(tar)) {
      digest = Digest.of(in);
    }
    Descriptor blob =
        Descriptor.of("application/vnd.oci.image.layer.v1.tar", digest, Files.size(tar));
    return engine.stack(
        List.of(new RootfsLayer(blob, digest, wanted -> Files.newInputStream(tar))));
  }
}
