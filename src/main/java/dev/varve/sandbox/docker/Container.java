package dev.varve.sandbox.docker;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.dockerjava.transport.DockerHttpClient.Request.Method;
import dev.varve.Varve;
import dev.varve.oci.Digest;
import dev.varve.sandbox.CheckedOutput;
import dev.varve.sandbox.Command;
import dev.varve.tar.Entries;
import dev.varve.tar.Entry;
import dev.varve.tar.EntrySink;
import dev.varve.tar.Name;
import dev.varve.tar.TarWriter;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;

/** A running builder. Closing it removes it, with whatever still runs inside. */
public final class Container implements Closeable {
  private final Api api;
  private final String id;
  private final Containers maker;
  private volatile boolean dismissed;

  Container(Api api, String id, Containers maker) {
    this.api = api;
    this.id = id;
    this.maker = maker;
  }

  public String id() {
    return id;
  }

  /** Runs a command and returns its exit code. Both streams are written by the calling thread. */
  public int exec(Command command, OutputStream stdout, OutputStream stderr) throws IOException {
    try (DockerExec execution = DockerExec.start(api, id, command, stderr)) {
      execution.transferTo(stdout);
      return execution.exitCode();
    }
  }

  /**
   * A command's standard output. If the command fails, the stream ends in a {@link VarveException}
   * that quotes its standard error. Do not wait for another command in this container while the
   * stream lies unread: Docker 20.10 ends a container's commands one at a time.
   */
  public InputStream stream(Command command) throws IOException {
    return new CheckedOutput(api, id, command);
  }

  /** All of {@link #stream}, for output that is known to be small. */
  public byte[] output(Command command) throws IOException {
    try (InputStream output = stream(command)) {
      return output.readAllBytes();
    }
  }

  /** Runs a command on this process's own input and output, and returns its exit code. */
  public int attach(Command command) throws IOException {
    return new Terminal(api.endpoint()).run(id, command);
  }

  /**
   * Unpacks entries, with their owners, below a folder, which is made if it is missing. Docker
   * cannot write into a tmpfs this way.
   */
  public void upload(String folder, Entries entries) throws IOException {
    Name name = Name.of(folder);
    if (!name.isRoot() && !holds("[ -d \"$1\" ]", folder)) {
      unpack("/", sink -> sink.add(Entry.directory(name, 0755), InputStream.nullInputStream()));
    }
    unpack(folder, entries);
  }

  /** Whether the kernel has killed a process of this container for lack of memory. */
  public boolean outOfMemory() throws IOException {
    JsonNode state = api.get("/containers/" + id + "/json").path("State");
    if (state.path("OOMKilled").asBoolean()) {
      return true;
    }
    // Docker 20.10 sets that flag only when the container's first process ends.
    return state.path("Running").asBoolean()
        && holds(Varve.resource(Container.class, "out-of-memory.sh"), "");
  }

  /**
   * What has changed since the container started, as the engine sees it, mount points included.
   * This needs no program in the image, but reads the whole image and loses {@code user.*}
   * attributes.
   */
  public void changes(Path scratch, EntrySink sink) throws IOException {
    String image = api.post("/commit?container=" + id, Map.of()).path("Id").asText();
    Closeable committed = () -> api.delete("/images/" + image + "?noprune=true");
    try (committed;
        InputStream saved = api.download("/images/get?names=" + image)) {
      JsonNode layers = api.get("/images/" + image + "/json").at("/RootFS/Layers");
      Digest top = Digest.parse(layers.path(layers.size() - 1).asText());
      SavedLayer.read(saved, top, scratch, api.isPodman() ? withoutMtab(sink) : sink);
    }
  }

  /** Podman adds this link to every container. */
  private static EntrySink withoutMtab(EntrySink sink) {
    return (entry, body) -> {
      if (entry.type() != Entry.Type.SYMLINK || !entry.name().equals(Name.of("etc/mtab"))) {
        sink.add(entry, body);
      }
    };
  }

  /**
   * Closes an idle container without waiting. That takes an engine seconds for each gigabyte
   * written, since unmounting an overlay flushes it.
   */
  public void dismiss() {
    dismissed = true;
    maker.removeSoon(id);
  }

  @Override
  public void close() throws IOException {
    if (!dismissed) {
      maker.removeNow(id);
    }
  }

  /** As {@link #upload}, and one command quicker, for a folder that is known to be there. */
  public void unpack(String folder, Entries entries) throws IOException {
    // Podman gives everything to the container's user unless copyUIDGID is off.
    api.upload(
        Method.PUT,
        "/containers/" + id + "/archive?copyUIDGID=false&path=" + Api.escape(folder),
        out -> {
          TarWriter tar = new TarWriter(out);
          entries.into(tar);
          tar.close();
        });
  }

  private boolean holds(String condition, String argument) throws IOException {
    OutputStream nowhere = OutputStream.nullOutputStream();
    return exec(Command.of("/bin/sh", "-c", condition, "sh", argument), nowhere, nowhere) == 0;
  }
}
