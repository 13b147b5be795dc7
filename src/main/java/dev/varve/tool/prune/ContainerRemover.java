package dev.varve.tool.prune;

import dev.varve.Varve;
import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.MediaTypes;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.RootfsLayer;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.sandbox.docker.Bind;
import dev.varve.sandbox.docker.Container;
import dev.varve.sandbox.docker.Engine;
import dev.varve.sandbox.docker.Engines;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Deletes as root in a container that has no network, and only the host's root mounted. A runner's
 * user may use Docker but owns little. The container starts when it is first needed.
 */
public final class ContainerRemover implements Remover, Closeable {
  private final Path root;
  private final Engines engines;
  private @Nullable Container container;

  public ContainerRemover(HostRoot root, Engines engines) {
    this.root = root.path();
    this.engines = engines;
  }

  @Override
  public void remove(Path tree) throws IOException {
    String relative = root.relativize(tree).toString();
    // An argument is text, and a name that does not survive as text could come to mean another.
    if (relative.indexOf('\uFFFD') >= 0) {
      throw new VarveException("no permission, and its name is not text; run Varve with sudo");
    }
    if (container == null) {
      container = start();
    }
    String identity =
        Files.getAttribute(root, "unix:dev") + ":" + Files.getAttribute(root, "unix:ino");
    String script = Varve.resource(ContainerRemover.class, "remove.sh");
    container.output(Command.of("sh", "-c", script, "remove.sh", identity, relative));
  }

  private Container start() throws IOException {
    String absent = "no permission, and no Docker engine to do it; run Varve with sudo";
    Engine engine = engines.running().orElseThrow(() -> new VarveException(absent));
    if (!engine.isLocal()) {
      throw new VarveException(
          "no permission, and the engine at %s may be another machine's; run Varve with sudo"
              .formatted(engine.address()));
    }
    ByteArrayOutputStream tar = new ByteArrayOutputStream();
    new HostTools().writeTar(tar);
    byte[] bytes = tar.toByteArray();
    Descriptor blob = Descriptor.of(MediaTypes.LAYER, bytes);
    String image =
        engine.stack(
            List.of(new RootfsLayer(blob, blob.digest(), any -> new ByteArrayInputStream(bytes))));
    return engine.start(SandboxSpec.of(image), List.of(new Bind(root, "/host", false)));
  }

  @Override
  public void close() throws IOException {
    if (container != null) {
      container.close();
    }
  }
}
