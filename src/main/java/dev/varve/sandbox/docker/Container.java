package dev.varve.sandbox.docker;

import com.github.dockerjava.transport.DockerHttpClient.Request.Method;
import dev.varve.Varve;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.sandbox.Bash;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.Execution;
import dev.varve.sandbox.FileScan;
import dev.varve.sandbox.LentFiles;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.ScanDiff;
import dev.varve.sandbox.Toolbox;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A sandbox that is a running container. */
public final class Container implements Sandbox {
  /** Ways past the engine's daemons: a pipe for outgoing files, and a folder for lent ones. */
  record Shortcuts(Fifo fifo, Path lent) {
    List<Bind> binds() {
      return List.of(fifo.bind(), new Bind(lent, LentFiles.MOUNTS, true));
    }
  }

  private static final String CHANGED = Toolbox.FOLDER + "/changed";

  private final Api api;
  private final String id;
  private final Containers maker;
  private final Optional<Shortcuts> shortcuts;
  private volatile boolean lendsInPlace;
  private volatile boolean removing;

  Container(Api api, String id, Containers maker, Optional<Shortcuts> shortcuts) {
    this.api = api;
    this.id = id;
    this.maker = maker;
    this.shortcuts = shortcuts;
  }

  /** This container, given that it has these mounts. */
  Container using(Shortcuts mounted) {
    return new Container(api, id, maker, Optional.of(mounted));
  }

  public String id() {
    return id;
  }

  @Override
  public Execution start(Command command, OutputStream stderr) throws IOException {
    return DockerExec.start(api, id, command, stderr);
  }

  @Override
  public int attach(Command command) throws IOException {
    return new Terminal(api.endpoint()).run(id, command);
  }

  @Override
  public void copyIn(String folder, Entries entries) throws IOException {
    // Podman gives everything to the container's user unless copyUIDGID is off.
    String path = "/containers/" + id + "/archive?copyUIDGID=false&path=" + Api.escape(folder);
    api.upload(Method.PUT, path, entries::writeTar);
  }

  /** An engine in a virtual machine may mount an empty folder, and SELinux may hide it. */
  @Override
  public void lend(Map<Name, Path> files) throws IOException {
    if (shortcuts.isPresent()) {
      List<Entry> links =
          LentFiles.link(files, Files.createTempDirectory(shortcuts.get().lent(), null));
      List<String> targets = links.stream().map(link -> link.link().latin1()).toList();
      if (Bash.status(
              this,
              Bash.script("for file; do : <\"$file\" || exit; done", targets),
              OutputStream.nullOutputStream())
          == 0) {
        copyIn("/", Entries.of(links));
        lendsInPlace = true;
        return;
      }
    }
    lendsInPlace = false;
    Sandbox.super.lend(files);
  }

  @Override
  public boolean lendsInPlace() {
    return lendsInPlace;
  }

  @Override
  public InputStream copyOut(String folder) throws IOException {
    return stream(Toolbox.command("pack_folder", List.of()).in(folder));
  }

  @Override
  public Watch watch(List<String> ignored) throws IOException {
    List<String> pruned = FileScan.pruned(ignored);
    Command scan = Toolbox.command("scan", pruned);
    FileScan.Lister lister =
        records -> {
          try (InputStream in = stream(scan)) {
            in.transferTo(records);
          }
        };
    Map<Name, FileScan.Stat> before = FileScan.all(lister);
    return () -> ScanDiff.since(before, lister, this::pack);
  }

  private InputStream pack(String function, byte[] list) throws IOException {
    copyIn("/", sink -> sink.addFile(CHANGED, list));

    return shortcuts.isPresent()
        ? shortcuts.get().fifo().stream(this, function, CHANGED)
        : stream(Toolbox.command(function, List.of(CHANGED)));
  }

  @Override
  public boolean outOfMemory() throws IOException {
    var state = api.ask(docker -> docker.inspectContainerCmd(id)).getState();
    if (Boolean.TRUE.equals(state.getOOMKilled())) {
      return true;
    }
    // Docker 20.10 sets that flag only when the container's first process ends.
    OutputStream nowhere = OutputStream.nullOutputStream();
    Command probe =
        Command.of("/bin/sh", "-c", Varve.resource(Container.class, "out-of-memory.sh"));
    return Boolean.TRUE.equals(state.getRunning()) && exec(probe, nowhere, nowhere) == 0;
  }

  @Override
  public void snapshot(String name, Digest version) throws IOException {
    maker.snapshots().keep(id, name, version);
  }

  /** Removal takes seconds for each gigabyte written, since an unmount flushes it. */
  @Override
  public void closeInBackground() {
    removing = true;
    maker.removeSoon(id);
  }

  @Override
  public void close() throws IOException {
    if (!removing) {
      maker.removeNow(id);
    }
  }
}
