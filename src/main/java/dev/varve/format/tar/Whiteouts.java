package dev.varve.format.tar;

import dev.varve.format.compress.DamagedArchiveException;
import java.util.Optional;
import java.util.Set;

/**
 * OCI whiteouts: the {@code .wh.} file names by which a layer deletes files of lower layers.
 *
 * @see <a href="https://github.com/opencontainers/image-spec/blob/main/layer.md#whiteouts">OCI</a>
 */
public final class Whiteouts {
  private static final String PREFIX = ".wh.";
  private static final String AUFS_PREFIX = PREFIX + PREFIX;
  private static final Name OPAQUE = Name.of(AUFS_PREFIX + ".opq");

  private Whiteouts() {}

  /** The name that an entry has in a tar. */
  static Name encode(Entry entry) {
    Name name = entry.name();
    return switch (entry.type()) {
      case WHITEOUT -> name.parent().resolve(Name.ofLatin1(PREFIX + name.last().latin1()));
      case OPAQUE -> name.resolve(OPAQUE);
      default -> name;
    };
  }

  /** What a tar's member means in a layer; nothing for the bookkeeping that AUFS left in some. */
  static Optional<Entry> decode(Entry member) throws DamagedArchiveException {
    Name name = member.name();
    if (!name.latin1().contains(PREFIX)) {
      return Optional.of(member);
    }
    if (name.last().equals(OPAQUE)) {
      return Optional.of(Entry.opaque(name.parent()));
    }
    if (name.latin1().startsWith(AUFS_PREFIX) || name.last().latin1().startsWith(AUFS_PREFIX)) {
      return Optional.empty();
    }
    if (!isReserved(name)) {
      return Optional.of(member);
    }
    String removed = name.last().latin1().substring(PREFIX.length());
    if (Set.of("", ".", "..").contains(removed)) {
      throw new DamagedArchiveException("the whiteout " + name + " names nothing to remove");
    }
    return Optional.of(Entry.whiteout(name.parent().resolve(Name.ofLatin1(removed))));
  }

  /** Whether an engine would take a file of this name for a marker. */
  public static boolean isReserved(Name name) {
    return name.latin1().startsWith(PREFIX, name.latin1().lastIndexOf('/') + 1);
  }
}
