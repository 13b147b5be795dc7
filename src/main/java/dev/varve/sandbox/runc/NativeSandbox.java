package dev.varve.sandbox.runc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.LinkResolver;
import dev.varve.format.tar.Name;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.Execution;
import dev.varve.sandbox.FileScan;
import dev.varve.sandbox.LentFiles;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.sandbox.Terminals;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A sandbox on an overlay. Each command is a container of its own, so no process of a step is left
 * while the host's find and tar work on its files.
 */
final class NativeSandbox implements Sandbox {
  private static final Pattern OOM_KILLS = Pattern.compile("(?m)^oom_kill .*");

  /** Ends a sandbox on another thread, and keeps the layers that were made of its files. */
  interface Disposal {
    void start(Optional<UpperFolder> files);
  }

  private final Overlay overlay;
  private final Privilege privilege;
  private final OciRuntime runtime;
  private final SandboxSpec spec;
  private final Disposal disposal;
  private final RuntimeConfig config;
  private final String killsAtStart = oomKills();
  private final AtomicInteger commands = new AtomicInteger();
  private @Nullable UpperFolder upper;
  private boolean disposed;

  NativeSandbox(Overlay overlay, OciRuntime runtime, SandboxSpec spec, Disposal disposal)
      throws IOException {
    this.overlay = overlay;
    this.privilege = overlay.workspace().privilege();
    this.runtime = runtime;
    this.spec = spec;
    this.disposal = disposal;
    config =
        new RuntimeConfig(
            overlay.folder(), overlay.workspace().toolbox(), spec, privilege.isNamespaced());
    for (Map.Entry<String, String> file : config.etc().entrySet()) {
      overlay.ask("write_file", file.getKey(), file.getValue().getBytes(ISO_8859_1));
    }
    overlay.ask(runtime.preparation(), "-", new byte[0]);
    // A mount must follow those that it lies in.
    Map<Name, String> caches = new TreeMap<>();
    spec.caches().forEach((name, folder) -> caches.put(Name.of(folder), Digest.of(name).hex()));
    for (Map.Entry<Name, String> cache : caches.entrySet()) {
      overlay.ask("mount_cache", cache.getValue(), overlay.links().resolve(cache.getKey()).bytes());
    }
    for (String folder : spec.tmpfs()) {
      overlay.ask("mount_tmpfs", "-", overlay.links().resolve(Name.of(folder)).bytes());
    }
  }

  @Override
  public Execution start(Command command, OutputStream stderr) throws IOException {
    String id = newId();
    return new HostExecution(
        overlay.inside().start(runtime.words("bundle_and_run", id)),
        config.of(command, false),
        stderr,
        () -> stop(id));
  }

  private String newId() {
    return overlay.folder().getFileName() + "-" + commands.incrementAndGet();
  }

  private void stop(String id) throws IOException {
    overlay.ask("stop", id, runtime.program().toString().getBytes(UTF_8));
  }

  @Override
  public int attach(Command command) throws IOException {
    String id = newId();
    byte[] json = config.of(command, Terminals.isInput());
    overlay.inside().call(List.of("bundle", id), out -> out.write(json));
    return RootShell.exitCode(overlay.inside().onTerminal(runtime.words("run", id)).start());
  }

  @Override
  public void copyIn(String folder, Entries entries) throws IOException {
    LinkResolver links = overlay.links();
    Name into = links.resolve(Name.of(folder));
    Entries placed = sink -> entries.into(sink.below(into));
    Entries safe = tar -> OverlayWriter.write(placed, links, privilege, tar);
    root().call(List.of("extract"), safe::writeTar);
  }

  @Override
  public void lend(Map<Name, Path> files) throws IOException {
    Path folder = overlay.workspace().store().scratch();
    List<Entry> links = LentFiles.link(files, folder);
    byte[] path = overlay.links().resolve(Name.of(LentFiles.mountOf(folder))).bytes();
    overlay
        .inside()
        .call(List.of("with_input", "mount_read_only", folder.toString()), out -> out.write(path));
    copyIn("/", Entries.of(links));
  }

  @Override
  public boolean lendsInPlace() {
    return true;
  }

  @Override
  public InputStream copyOut(String folder) throws IOException {
    String path = "./" + overlay.links().resolve(Name.of(folder)).latin1() + "\0";
    return tar(path.getBytes(ISO_8859_1), "with_input", "pack_folder");
  }

  @Override
  public Watch watch(List<String> ignored) throws IOException {
    List<String> pruned = FileScan.pruned(ignored);
    OverlayWatch watch = new OverlayWatch(overlay, pruned);
    return () -> {
      upper =
          new UpperFolder(
              overlay,
              watch.diff((function, list) -> tar(list, function, "-")),
              upperLister(pruned));
      return upper;
    };
  }

  private FileScan.Lister upperLister(List<String> pruned) {
    byte[] patterns =
        pruned.stream()
            .map(path -> path.replaceAll("[\\\\*?\\[]", "\\\\$0") + "\0")
            .collect(joining())
            .getBytes(UTF_8);
    return overlay.inside().within("upper").lister(patterns, "with_input", "scan");
  }

  private InputStream tar(byte[] input, String... words) throws IOException {
    return root().stream("tar", input, words);
  }

  private RootShell root() {
    return overlay.inside().within("root");
  }

  /** A step has no cgroup of its own, so this goes by the kernel's count for the whole machine. */
  @Override
  public boolean outOfMemory() throws IOException {
    return !oomKills().equals(killsAtStart);
  }

  private static String oomKills() throws IOException {
    Matcher line = OOM_KILLS.matcher(Files.readString(Path.of("/proc/vmstat")));
    return line.find() ? line.group() : "";
  }

  @Override
  public void snapshot(String name, Digest version) throws IOException {
    String folder = NativeRunner.snapshotFolder(name);
    overlay
        .inside()
        .call("snapshot", folder, version.hex(), spec.rootfs() + ":" + folder + "/upper");
  }

  @Override
  public void closeInBackground() {
    disposed = true;
    disposal.start(Optional.ofNullable(upper));
  }

  @Override
  public void close() {
    if (!disposed) {
      overlay.close();
    }
  }
}
