package dev.varve.sandbox.runc;

import com.google.common.collect.ImmutableList;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The ways to become root, as mounting an overlay and owning its files takes. */
enum Privilege {
  ROOT("as root"),
  USER_NAMESPACE("in a user namespace", "unshare", "--user", "--map-auto", "--map-root-user"),
  SUDO("through sudo", "sudo", "--non-interactive");

  private final String words;
  private final ImmutableList<String> prefix;

  Privilege(String words, String... prefix) {
    this.words = words;
    this.prefix = ImmutableList.copyOf(prefix);
  }

  /** Those worth trying, the best first. */
  static List<Privilege> candidates() throws IOException {
    return uid() == 0 ? List.of(ROOT) : List.of(USER_NAMESPACE, SUDO);
  }

  private static int uid() throws IOException {
    return (int) Files.getAttribute(Path.of("/proc/self"), "unix:uid");
  }

  /** Root too may be no more than a user namespace's, as in a rootless container. */
  boolean isNamespaced() throws IOException {
    return this == USER_NAMESPACE
        || !Files.readString(Path.of("/proc/self/uid_map")).contains("4294967295");
  }

  /** What goes before a command. */
  List<String> prefix() {
    return prefix;
  }

  /** What goes before a command that is to run in the namespaces and the folder of a process. */
  List<String> entering(String pid) {
    List<String> line = new ArrayList<>(this == SUDO ? prefix : List.of());
    line.addAll(List.of("nsenter", "--target", pid, "--mount", "--pid", "--wd"));
    if (this == USER_NAMESPACE) {
      line.addAll(List.of("--user", "--preserve-credentials"));
    }
    return line;
  }

  /** Names the folder of its files, which mean something else under other ids. */
  String owner() throws IOException {
    return this == USER_NAMESPACE ? "user-" + uid() : isNamespaced() ? "mapped-root" : "root";
  }

  /** Where overlayfs looks for the mark of an opaque folder. */
  String opaqueAttribute() throws IOException {
    return isNamespaced() ? "user.overlay.opaque" : "trusted.overlay.opaque";
  }

  /** The options that an overlay needs besides the usual ones, each after a comma. */
  String mountOptions() throws IOException {
    return isNamespaced() ? ",userxattr" : "";
  }

  @Override
  public String toString() {
    return words;
  }
}
