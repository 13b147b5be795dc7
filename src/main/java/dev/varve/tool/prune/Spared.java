package dev.varve.tool.prune;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/** The paths that pruning must not delete, each with the reason. */
public final class Spared {
  private static final int MAX_LINKS = 40;

  /** A path that stays, with everything below it. */
  public record Item(Path path, String reason) {}

  private final HostRoot root;
  private final List<Item> items = new ArrayList<>();
  private final List<Item> programs = new ArrayList<>();

  /** Starts with every mount below the root. */
  public Spared(HostRoot root, Mounts mounts) {
    this.root = root;
    mounts.points().forEach(point -> addBelowRoot(point, "a mount point"));
  }

  /** Spares something that this process or its job is using, unless the whole root is inside it. */
  public Spared inUse(Path path, String reason) throws IOException {
    for (Path spelling : spellings(path)) {
      route(spelling).forEach(step -> addBelowRoot(step, reason));
    }
    return this;
  }

  /** Spares a program with all of any listed path that it lies in, since it needs its libraries. */
  public Spared program(Path path, String reason) throws IOException {
    for (Path spelling : spellings(path)) {
      route(spelling).forEach(step -> programs.add(new Item(step, reason)));
    }
    return this;
  }

  /** Spares a {@code java} and the JDK around it, which a file named {@code release} marks. */
  public Spared jdk(Path java, String reason) throws IOException {
    for (Path home = java.toRealPath().getParent(); home != null; home = home.getParent()) {
      if (Files.isRegularFile(home.resolve("release"))) {
        addBelowRoot(home, reason);
        break;
      }
    }
    return inUse(java, reason);
  }

  /** Spares what the user names, even if that is everything. */
  public Spared keep(Path path) throws IOException {
    for (Path spelling : spellings(path)) {
      route(spelling).forEach(step -> items.add(new Item(step, "--keep")));
    }
    return this;
  }

  /** With {@code --root /host}, /opt/x may be meant as this process or as the host sees it. */
  private List<Path> spellings(Path path) {
    return List.of(path.toAbsolutePath(), root.inside(path));
  }

  private void addBelowRoot(Path path, String reason) {
    if (path.startsWith(root.path()) && !path.equals(root.path())) {
      items.add(new Item(path, reason));
    }
  }

  /** Each symlink on the way to a path, and where it ends: JAVA_HOME needs its links as well. */
  private List<Path> route(Path path) throws IOException {
    List<Path> route = new ArrayList<>();
    Deque<Path> rest = new ArrayDeque<>();
    path.forEach(rest::add);
    Path at = path.getRoot();
    while (!rest.isEmpty() && route.size() < MAX_LINKS) {
      Path next = at.resolve(rest.pop()).normalize();
      if (!Files.isSymbolicLink(next)) {
        at = next;
        continue;
      }
      route.add(next);
      Path target = Files.readSymbolicLink(next);
      for (int i = target.getNameCount() - 1; i >= 0; i--) {
        rest.push(target.getName(i));
      }
      if (target.isAbsolute()) {
        boolean hostsOwn = next.startsWith(root.path()) && !target.startsWith(root.path());
        at = hostsOwn ? root.path() : target.getRoot();
      }
    }
    if (Files.exists(at)) {
      route.add(at);
    }
    return route;
  }

  /** What spares the whole of {@code path}, if anything does. */
  Optional<Item> covering(Path path) {
    return items.stream()
        .filter(item -> path.startsWith(item.path()))
        .findFirst()
        .or(() -> programs.stream().filter(item -> item.path().startsWith(path)).findFirst());
  }

  boolean anyInside(Path folder) {
    return items.stream().anyMatch(item -> item.path().startsWith(folder));
  }
}
