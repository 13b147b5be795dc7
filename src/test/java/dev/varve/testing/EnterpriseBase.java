package dev.varve.testing;

import dev.varve.Varve;
import dev.varve.engine.Engine;
import dev.varve.engine.EngineLayer;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;

/**
 * A Debian trixie with real dnf and rpm that reports itself as EL8. It has no dnf repositories. It
 * also has pip, venv and the tools that {@link SignedRepository} needs.
 */
public final class EnterpriseBase {
  private EnterpriseBase() {}

  /** The base as a tar, made once and kept in the XDG cache folder. */
  public static synchronized Path rootfs() throws IOException {
    String script = Varve.resource(EnterpriseBase.class, "enterprise-base.sh");
    Path tar = TestBase.cache().resolve("el8-" + Digest.of(script).brief() + ".tar");
    if (!Files.exists(tar)) {
      Files.createDirectories(tar.getParent());
      Path draft = Files.createTempFile(tar.getParent(), "el8-", ".part");
      try {
        TestEngine.run(
            List.of("bash", "-euo", "pipefail", "-c", script, "enterprise-base", draft.toString()));
        Files.move(draft, tar, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(draft);
      }
    }
    return tar;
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
        List.of(new EngineLayer(blob, digest, wanted -> Files.newInputStream(tar))));
  }
}
