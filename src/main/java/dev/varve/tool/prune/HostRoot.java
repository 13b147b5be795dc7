package dev.varve.tool.prune;

import dev.varve.InputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The root folder of a host, once it is confirmed that Varve may prune it. */
public final class HostRoot {
  private final Path path;

  private HostRoot(Path path) {
    this.path = path;
  }

  /**
   * Decides whether {@code folder} may be pruned, and looks at nothing inside it.
   *
   * <p>The machine's own root, however it is spelled, needs {@code force} or a runner that GitHub
   * throws away after the job. {@code CI=true} is also set on people's lasting machines.
   */
  public static HostRoot permit(Path folder, Map<String, String> environment, boolean force)
      throws IOException {
    // An unset shell variable must not quietly mean the current folder.
    if (folder.toString().isEmpty() || !Files.isDirectory(folder)) {
      throw new InputException("--root '" + folder + "' is not a folder");
    }
    Path path = folder.toRealPath();
    boolean disposable = "github-hosted".equals(environment.get("RUNNER_ENVIRONMENT"));
    // Device and inode, unlike the name, also tell a bind mount of the root.
    if (Files.isSameFile(path, path.getRoot()) && !disposable && !force) {
      throw new InputException(
          "refusing to prune this machine's own root, since it is not a GitHub-hosted runner"
              + " (RUNNER_ENVIRONMENT is not github-hosted). If the machine is disposable,"
              + " run 'varve prune-host --force'");
    }
    return new HostRoot(path);
  }

  /** Absolute, with no symlink in it. */
  public Path path() {
    return path;
  }

  /** Where a path that the host would spell {@code /usr/x} lies on this machine. */
  Path inside(Path hostPath) {
    return path.resolve(hostPath.isAbsolute() ? path.getRoot().relativize(hostPath) : hostPath);
  }

  long freeSpace() throws IOException {
    return Files.getFileStore(path).getUsableSpace();
  }
}
