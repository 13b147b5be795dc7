package dev.varve.builder.capture;

import dev.varve.format.tar.Bytes;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Docker gives a folder its default ACL before it unpacks the folder's files, which then inherit
 * it. GNU tar does so afterwards. So an entry in such a folder that has no ACL states the one that
 * equals its mode, which Linux takes as an order to remove any other.
 */
public final class InheritedAcls {
  public static final String DEFAULT = "system.posix_acl_default";
  private static final String ACCESS = "system.posix_acl_access";
  private static final int VERSION = 2;
  private static final short OWNER = 0x01;
  private static final short GROUP = 0x04;
  private static final short OTHERS = 0x20;

  private final Set<Name> bequeathing = new HashSet<>();

  boolean wouldInherit(Entry entry) {
    return entry.type() != Entry.Type.SYMLINK && bequeathing.contains(entry.name().parent());
  }

  /** Folders must come before what is in them. */
  public Entry stated(Entry entry) {
    boolean folder = entry.type() == Entry.Type.DIRECTORY;
    if (folder && entry.xattrs().containsKey(DEFAULT)) {
      bequeathing.add(entry.name());
    }
    if (!wouldInherit(entry)) {
      return entry;
    }
    ByteBuffer acl = ByteBuffer.allocate(28).order(ByteOrder.LITTLE_ENDIAN).putInt(VERSION);
    Map<String, Bytes> xattrs = new HashMap<>(entry.xattrs());
    if (folder) {
      xattrs.putIfAbsent(DEFAULT, Bytes.of(Arrays.copyOf(acl.array(), acl.position())));
    }
    acl.putShort(OWNER).putShort((short) (entry.mode() >> 6 & 7)).putInt(-1);
    acl.putShort(GROUP).putShort((short) (entry.mode() >> 3 & 7)).putInt(-1);
    acl.putShort(OTHERS).putShort((short) (entry.mode() & 7)).putInt(-1);
    xattrs.putIfAbsent(ACCESS, Bytes.of(acl.array()));
    return entry.withXattrs(xattrs);
  }
}
