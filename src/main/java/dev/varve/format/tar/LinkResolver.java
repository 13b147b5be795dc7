package dev.varve.format.tar;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import dev.varve.VarveException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Resolves names as they would be under chroot, so that no link leads out of a root folder. */
public final class LinkResolver {
  /** As many as Linux follows. */
  private static final int MAX_SYMLINKS = 40;

  /** The links that the folder held at first. */
  public interface Existing {
    /** A link's target, with one character for each byte; empty if there is no link. */
    String target(Name name) throws IOException;
  }

  private final Existing existing;
  private final Map<Name, String> targets = new HashMap<>();

  public LinkResolver(Existing existing) {
    this.existing = existing;
  }

  /** An entry under the name at which it is written, which later entries then meet. */
  public Entry place(Entry entry) throws IOException {
    Name name = place(entry.name());
    if (entry.type() == Entry.Type.HARDLINK) {
      Name file = place(entry.hardlinkTarget());
      targets.put(name, target(file));
      return entry.withName(file).linkedAs(name);
    }
    targets.put(name, entry.type() == Entry.Type.SYMLINK ? entry.link().latin1() : "");
    return entry.withName(name);
  }

  /** A name with the links above it followed. */
  public Name place(Name name) throws IOException {
    return resolve(name.parent()).resolve(name.last());
  }

  /** A name with all links followed. It need not exist. */
  public Name resolve(Name name) throws IOException {
    Deque<String> rest = new ArrayDeque<>(components(name.latin1()));
    Name at = Name.ROOT;
    int followed = 0;
    while (!rest.isEmpty()) {
      String component = rest.pop();
      Name next = component.equals("..") ? at.parent() : at.resolve(Name.ofLatin1(component));
      String target = next.isRoot() ? "" : target(next);
      if (target.isEmpty()) {
        at = next;
      } else if (++followed > MAX_SYMLINKS || target.indexOf('\0') >= 0) {
        throw new VarveException(name + " leads through links that never end in a folder");
      } else {
        Lists.reverse(components(target)).forEach(rest::push);
        at = target.startsWith("/") ? Name.ROOT : at;
      }
    }
    return at;
  }

  private String target(Name name) throws IOException {
    String target = targets.get(name);
    if (target == null) {
      target = existing.target(name);
      targets.put(name, target);
    }
    return target;
  }

  private static List<String> components(String path) {
    return Splitter.on('/').omitEmptyStrings().splitToList(path);
  }
}
