package dev.varve.testing;

import com.google.common.collect.Iterables;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs Varve as {@code nobody}, with subordinate ids that only that process sees. Tests that are
 * not root's are a plain user's already.
 */
public final class PlainUser {
  private static final String SCRIPT =
      """
      printf 'nobody:300000:%s\\n' "$1" >ids
      mount --bind ids /etc/subuid
      mount --bind ids /etc/subgid
      exec setpriv --reuid=nobody --regid=nogroup --clear-groups env HOME="$PWD" "${@:2}"
      """;

  private final Workdir workdir;
  private final String classPath;

  /**
   * Gives the user the folder, with copies of the classes and of {@link Workdir#base} as {@code
   * base}.
   */
  public PlainUser(Workdir workdir) throws IOException {
    this.workdir = workdir;
    List<String> copies = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(":", -1)) {
      if (!entry.isEmpty()) {
        copies.add(workdir.path("class-path-" + copies.size()).toString());
        workdir.run("cp", "-R", entry, Iterables.getLast(copies)).succeeded();
      }
    }
    classPath = String.join(":", copies);
    workdir.run("cp", "-R", Workdir.base().substring("oci:".length()), "base").succeeded();
    if (isRoot()) {
      workdir.run("bash", "-c", "chown -R nobody: . && chmod o+x ..").succeeded();
    }
  }

  private static boolean isRoot() {
    return System.getProperty("user.name").equals("root");
  }

  /** {@code ids} is the number of subordinate ids that the user has. */
  public Workdir.Outcome varve(int ids, Object... arguments) throws IOException {
    ProcessBuilder builder = workdir.process(List.of("-XX:-UsePerfData"), arguments);
    List<String> line = builder.command();
    line.set(line.indexOf("-cp") + 1, classPath);
    if (isRoot()) {
      line.addAll(
          0, List.of("unshare", "--mount", "bash", "-ec", SCRIPT, "user", Integer.toString(ids)));
    }
    return workdir.run(builder);
  }
}
