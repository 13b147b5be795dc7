package dev.varve.sandbox.runc;

import dev.varve.OutputFiles;
import dev.varve.VarveException;
import dev.varve.sandbox.Toolbox;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;

/**
 * The native runner's folder in the store, which only its owner may enter. It holds {@code caches},
 * and for each boot of the machine {@code layers}, {@code snapshots}, and in {@code tmp} a folder
 * for each session. Nothing there is synced to disk, so none of it is trusted after a restart.
 *
 * @param shell works in this boot's folder
 */
record Workspace(Store store, Privilege privilege, Path boot, RootShell shell, Path toolbox) {
  private static final int NO_NAMESPACES = 71;
  private static final int NO_OVERLAY = 72;

  /**
   * Makes the folders, and removes those of killed builds and of earlier boots.
   *
   * @throws VarveException with the cause and the remedy, if the host does not allow this privilege
   */
  static Workspace open(Store store, Privilege privilege, String searchPath) throws IOException {
    Path home = home(store, privilege);
    Files.createDirectories(home.getParent());
    String boot = "boot-" + Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
    RootShell shell = new RootShell(store, searchPath, privilege.prefix(), List.of());
    String found;
    try {
      found =
          shell.call("prepare", home.toString(), boot, store.session(), privilege.mountOptions());
    } catch (RootShell.Failure e) {
      String said = e.said().lines().findFirst().orElse("exit code " + e.status());
      throw new VarveException(
          "%s: %s (%s)".formatted(privilege, remedy(privilege, e.status(), store), said), e);
    }
    Predicate<String> isDead =
        path -> !path.equals(boot) && !store.isAlive(path.substring(path.lastIndexOf('/') + 1));
    List<String> dead = found.lines().filter(isDead).toList();
    if (!dead.isEmpty()) {
      shell.within(home.toString()).callOn(dead, "discard");
    }
    Path toolbox = store.scratch().resolve("toolbox");
    OutputFiles.replace(toolbox, "rwxr-xr-x", out -> out.write(Toolbox.program()));
    return new Workspace(
        store, privilege, home.resolve(boot), shell.within(home.resolve(boot).toString()), toolbox);
  }

  static Path home(Store store, Privilege privilege) throws IOException {
    return store.nativeFolder().resolve(privilege.owner());
  }

  private static String remedy(Privilege privilege, int status, Store store) {
    if (status == NO_OVERLAY) {
      return "no overlay can be mounted in %s; put the store on ext4, XFS, Btrfs or tmpfs, which in a container takes a volume%s"
          .formatted(
              store.root(),
              privilege == Privilege.USER_NAMESPACE ? ", and use Linux 5.11 or later" : "");
    }
    if (privilege == Privilege.USER_NAMESPACE) {
      return "this user gets no namespace to mount in; install uidmap and util-linux 2.38 or later, give the user a range in /etc/subuid and /etc/subgid, and on Ubuntu set kernel.apparmor_restrict_unprivileged_userns=0";
    }
    return status == NO_NAMESPACES || privilege == Privilege.ROOT
        ? "mount and PID namespaces are forbidden; a container needs the capability SYS_ADMIN, and AppArmor unconfined"
        : "sudo is missing, or asks for a password";
  }

  /** A new name in this session's folder. */
  String temporary() {
    return session() + "/" + UUID.randomUUID();
  }

  String session() {
    return "tmp/" + store.session();
  }
}
