package dev.varve.sandbox;

import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A writable copy of a root file system, in which commands run. Closing it discards its files and
 * ends whatever still runs.
 */
public interface Sandbox extends Closeable {
  /** Compares a sandbox's files with those that it had when {@link #watch} was called. */
  interface Watch {
    /** May be called once. */
    Diff diff() throws IOException;
  }

  /**
   * Starts a command. What it leaves running may end with it. Its standard error is written by the
   * thread that reads its output. Do not wait for another command while that output lies unread:
   * Docker 20.10 ends commands one at a time.
   */
  Execution start(Command command, OutputStream stderr) throws IOException;

  /** Runs a command on this process's own input and output, and returns its exit code. */
  int attach(Command command) throws IOException;

  /** Unpacks entries, with their owners, in a folder that exists and is not in memory. */
  void copyIn(String folder, Entries entries) throws IOException;

  /** Puts files of the host at some paths, perhaps as links, to be read or removed. */
  default void lend(Map<Name, Path> files) throws IOException {
    Entries copies =
        sink -> {
          for (Map.Entry<Name, Path> file : files.entrySet()) {
            sink.add(Entry.directory(file.getKey().parent(), 0755));
            sink.addFile(file.getKey(), 0644, file.getValue());
          }
        };
    copyIn("/", copies);
  }

  /** Whether the files that it was lent last are read where they lie, and were not copied. */
  default boolean lendsInPlace() {
    return false;
  }

  /** A tar of what a folder holds, with owners and times. */
  InputStream copyOut(String folder) throws IOException;

  /** Starts to note changes to files outside the folders {@code ignored}. */
  Watch watch(List<String> ignored) throws IOException;

  /** Whether the kernel has killed one of its processes for lack of memory. */
  boolean outOfMemory() throws IOException;

  /** Keeps its files, but not its mounts, under a name, in place of what was there. */
  void snapshot(String name, Digest version) throws IOException;

  /** Closes an idle sandbox without waiting for its files to be removed. */
  default void closeInBackground() throws IOException {
    close();
  }

  /** Runs a command and returns its exit code. */
  default int exec(Command command, OutputStream stdout, OutputStream stderr) throws IOException {
    try (Execution execution = start(command, stderr)) {
      execution.transferTo(stdout);
      return execution.exitCode();
    }
  }

  /**
   * A command's standard output. If the command fails, the stream ends in a {@link
   * dev.varve.VarveException} that quotes its standard error.
   */
  default InputStream stream(Command command) throws IOException {
    return new CheckedOutput(command.arguments().get(0), stderr -> start(command, stderr));
  }

  /** All of {@link #stream}, for output that is known to be small. */
  default byte[] output(Command command) throws IOException {
    try (InputStream output = stream(command)) {
      return output.readAllBytes();
    }
  }
}
