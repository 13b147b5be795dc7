package dev.varve.sandbox.runc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.google.common.base.Splitter;
import com.google.common.collect.Sets;
import dev.varve.format.tar.Name;
import dev.varve.sandbox.Diff;
import dev.varve.sandbox.FileScan;
import dev.varve.sandbox.ScanDiff;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Finds a sandbox's changes in a time that does not grow with its image. Whatever changes a name,
 * overlayfs first copies its folder up, so only the folders that are in {@code upper} are scanned.
 * One that came there after the start is compared with the layers below.
 */
final class OverlayWatch {
  private final Overlay overlay;
  private final Set<Name> ignored;
  private final Set<Name> atStart;
  private final Map<Name, FileScan.Stat> before;

  OverlayWatch(Overlay overlay, List<String> ignored) throws IOException {
    this.overlay = overlay;
    this.ignored = ignored.stream().map(Name::of).collect(toSet());
    atStart = copiedUp();
    before = FileScan.all(lister("merged", atStart));
  }

  /** May be called once. */
  Diff diff(ScanDiff.Packer packer) throws IOException {
    Set<Name> now = copiedUp();
    Set<Name> later = new HashSet<>(Sets.difference(now, atStart));
    // Level by level, since only its parent's scan tells that a folder was there, and was no link.
    for (Set<Name> level = wereFolders(later); !level.isEmpty(); level = wereFolders(later)) {
      before.putAll(FileScan.all(lister("lower", level)));
      later.removeAll(level);
    }
    Diff diff = ScanDiff.since(before, lister("merged", now), packer);
    diff.changes().keySet().removeAll(ignored);
    diff.times().keySet().removeAll(ignored);
    return diff;
  }

  private Set<Name> wereFolders(Set<Name> names) {
    return names.stream()
        .filter(name -> before.containsKey(name) && before.get(name).isDirectory())
        .collect(toSet());
  }

  private Set<Name> copiedUp() throws IOException {
    try (InputStream names =
        overlay.inside().within("upper").stream("find", new byte[0], "folders")) {
      return Splitter.on('\0')
          .omitEmptyStrings()
          .splitToStream(new String(names.readAllBytes(), ISO_8859_1))
          .map(Name::ofLatin1)
          .filter(name -> ignored.stream().noneMatch(name::startsWith))
          .collect(toSet());
    }
  }

  private FileScan.Lister lister(String view, Set<Name> folders) {
    byte[] list =
        folders.stream()
            .map(name -> "./" + name.latin1() + "\0")
            .collect(joining())
            .getBytes(ISO_8859_1);
    return overlay.inside().within(view).lister(list, "scan_folders");
  }
}
