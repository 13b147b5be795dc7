package dev.varve.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarWriter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;

/** A sandbox whose files are in memory, and whose commands a {@link MemoryShell} runs. */
record MemorySandbox(MemoryRunner runner, SandboxSpec spec, MemoryFiles disk) implements Sandbox {
  @Override
  public Execution start(Command command, OutputStream stderr) throws IOException {
    ByteArrayOutputStream stdout = new ByteArrayOutputStream();
    int status = run(command, stdout, stderr);
    InputStream output = new ByteArrayInputStream(stdout.toByteArray());
    return new Execution() {
      @Override
      protected int readSome(byte[] buffer, int offset, int length) throws IOException {
        return output.read(buffer, offset, length);
      }

      @Override
      public int exitCode() {
        return status;
      }
    };
  }

  /** Besides {@code sh -c}, it knows how a step's script is run, and stands in for ldconfig. */
  private int run(Command command, OutputStream stdout, OutputStream stderr) throws IOException {
    List<String> words = command.arguments();
    if (words.get(0).equals("sh")) {
      return new MemoryShell(disk, command, runner.programs, stdout, stderr).run(words.get(2));
    }
    if (words.get(0).equals("ldconfig")) {
      return 0;
    }
    if (words.get(2).equals("run")) {
      String script = new String(disk.files.get(Name.of(words.get(3))).body(), UTF_8);
      return new MemoryShell(disk, command.in("/src"), runner.programs, stdout, stderr)
          .run(script.replaceAll("(?m)^.*VARVE_END.*\\n", ""));
    }
    assertThat(words).as("a command that this sandbox knows").endsWith("/etc/ld.so.cache");
    stdout.write(
        disk.files.keySet().stream()
            .map(Name::toString)
            .filter(name -> name.endsWith(".so"))
            .collect(joining(" "))
            .getBytes(UTF_8));
    return 0;
  }

  @Override
  public int attach(Command command) {
    throw new UnsupportedOperationException("no terminal");
  }

  @Override
  public void copyIn(String folder, Entries entries) throws IOException {
    entries.into(disk.in(Name.of(folder)));
  }

  @Override
  public InputStream copyOut(String folder) throws IOException {
    ByteArrayOutputStream tar = new ByteArrayOutputStream();
    try (TarWriter writer = new TarWriter(tar)) {
      disk.send(Name.of(folder), writer);
    }
    return new ByteArrayInputStream(tar.toByteArray());
  }

  @Override
  public Watch watch(List<String> ignored) {
    Map<Name, MemoryFiles.File> before = disk.copy().files;
    return () -> {
      Map<Name, Change> changes = new HashMap<>();
      disk.files.forEach(
          (name, file) -> {
            if (!file.equals(before.get(name))) {
              changes.put(
                  name,
                  new Change(
                      Change.Kind.WRITTEN,
                      file.entry().type() == Entry.Type.DIRECTORY,
                      "",
                      before.containsKey(name),
                      file.entry().size()));
            }
          });
      before.keySet().stream()
          .filter(
              name ->
                  !disk.files.containsKey(name)
                      && (name.parent().isRoot() || disk.files.containsKey(name.parent())))
          .forEach(name -> changes.put(name, Change.REMOVED));
      changes.keySet().removeIf(name -> ignored.stream().map(Name::of).anyMatch(name::startsWith));
      return new MemoryDiff(changes, disk);
    };
  }

  private record MemoryDiff(Map<Name, Change> changes, MemoryFiles disk) implements Diff {
    @Override
    public void copyOut(NavigableSet<Name> names, EntrySink sink) throws IOException {
      for (Name name : names) {
        disk.files.get(name).sendTo(sink, name);
      }
    }
  }

  @Override
  public boolean outOfMemory() {
    return false;
  }

  @Override
  public void snapshot(String name, Digest version) {
    runner.dropSnapshot(name);
    runner.roots.put(name + " " + version, disk.copy());
  }

  @Override
  public void close() throws IOException {
    for (Map.Entry<String, String> cache : spec.caches().entrySet()) {
      MemoryFiles kept = new MemoryFiles();
      disk.send(Name.of(cache.getValue()), kept);
      runner.caches.put(cache.getKey(), kept);
    }
  }
}
