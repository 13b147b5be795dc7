package dev.varve.format.tar;

import com.google.common.collect.ImmutableSortedMap;
import dev.varve.Varve;
import java.util.Comparator;
import java.util.Map;

/**
 * One member of a layer or an archive, without its body.
 *
 * @param mode the permissions, with the setuid, setgid and sticky bits
 * @param size the length of a file's body; zero for every other type
 * @param link the target of a symbolic or hard link
 * @param xattrs extended attributes, whose names hold one character for each byte
 * @param mtime seconds since 1970
 */
public record Entry(
    Name name,
    Type type,
    int mode,
    long uid,
    long gid,
    long size,
    Bytes link,
    int deviceMajor,
    int deviceMinor,
    Map<String, Bytes> xattrs,
    long mtime) {
  /** The order of a layer: by name, with a folder ahead of its opaque marker. */
  public static final Comparator<Entry> ORDER =
      Comparator.comparing(Entry::name).thenComparing(entry -> entry.type == Type.OPAQUE);

  /** What an entry is. */
  public enum Type {
    FILE,
    DIRECTORY,
    SYMLINK,
    HARDLINK,
    CHARACTER,
    BLOCK,
    FIFO,
    /** Removes what lower layers hold at the entry's name. */
    WHITEOUT,
    /** Removes what lower layers hold inside the folder of the entry's name. */
    OPAQUE;

    /** Whether such an entry removes something, and adds nothing. */
    public boolean isMarker() {
      return this == WHITEOUT || this == OPAQUE;
    }
  }

  public Entry {
    if (size < 0 || (size > 0 && type != Type.FILE)) {
      throw new IllegalArgumentException(name + " is a " + type + " of size " + size);
    }
    mode &= 07777;
    xattrs = xattrs.isEmpty() ? Map.of() : ImmutableSortedMap.copyOf(xattrs);
  }

  public static Entry file(Name name, int mode, long size) {
    return of(name, Type.FILE, mode, size, Bytes.EMPTY);
  }

  public static Entry directory(Name name, int mode) {
    return of(name, Type.DIRECTORY, mode, 0, Bytes.EMPTY);
  }

  public static Entry symlink(Name name, byte[] target) {
    return of(name, Type.SYMLINK, 0777, 0, Bytes.of(target));
  }

  public static Entry hardlink(Name name, Name target) {
    return file(target, 0644, 0).linkedAs(name);
  }

  public static Entry whiteout(Name name) {
    return of(name, Type.WHITEOUT, 0, 0, Bytes.EMPTY);
  }

  public static Entry opaque(Name folder) {
    return of(folder, Type.OPAQUE, 0, 0, Bytes.EMPTY);
  }

  private static Entry of(Name name, Type type, int mode, long size, Bytes link) {
    return new Entry(
        name, type, mode, 0, 0, size, link, 0, 0, Map.of(), Varve.EPOCH.getEpochSecond());
  }

  /**
   * A hard link to this entry. It repeats the mode, owner and attributes, since Docker applies
   * those of a link's header to the shared inode.
   */
  public Entry linkedAs(Name other) {
    Bytes target = Bytes.ofLatin1(name.latin1());
    return new Entry(other, Type.HARDLINK, mode, uid, gid, 0, target, 0, 0, xattrs, mtime);
  }

  public Entry withName(Name name) {
    return new Entry(
        name, type, mode, uid, gid, size, link, deviceMajor, deviceMinor, xattrs, mtime);
  }

  public Entry withSize(long size) {
    return new Entry(
        name, type, mode, uid, gid, size, link, deviceMajor, deviceMinor, xattrs, mtime);
  }

  public Entry withOwner(long uid, long gid) {
    return new Entry(
        name, type, mode, uid, gid, size, link, deviceMajor, deviceMinor, xattrs, mtime);
  }

  public Entry withXattrs(Map<String, Bytes> xattrs) {
    return new Entry(
        name, type, mode, uid, gid, size, link, deviceMajor, deviceMinor, xattrs, mtime);
  }

  public Entry withMode(int mode) {
    return new Entry(
        name, type, mode, uid, gid, size, link, deviceMajor, deviceMinor, xattrs, mtime);
  }

  public Entry withMtime(long seconds) {
    return new Entry(
        name, type, mode, uid, gid, size, link, deviceMajor, deviceMinor, xattrs, seconds);
  }

  public byte[] linkTarget() {
    return link.toArray();
  }

  public Name hardlinkTarget() {
    return Name.ofLatin1(link.latin1());
  }

  public boolean hasXattrs() {
    return !xattrs.isEmpty();
  }
}
