package dev.varve.inspect;

import com.google.common.base.Splitter;
import dev.varve.InputException;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The folders that an image's {@code ld.so.conf} adds to the search for libraries. */
final class LoaderSettings {
  private static final Name CONF = Name.of("etc/ld.so.conf");
  private static final Name CACHE = Name.of("etc/ld.so.cache");
  private static final Name INCLUDES = Name.of("etc/ld.so.conf.d");

  private final Contents contents;
  private final List<Name> folders = new ArrayList<>();
  private final Set<Name> seen = new HashSet<>();
  private final Set<String> cached;

  LoaderSettings(Contents contents) {
    this.contents = contents;
    this.cached = Set.copyOf(contents.excerpt(CACHE));
    read(CONF);
  }

  static boolean reads(Name name) {
    // A file in ld.so.conf.d may be a symlink to one anywhere, as Debian's alternatives make it.
    return name.startsWith(INCLUDES) || name.equals(CACHE) || name.fileName().endsWith(".conf");
  }

  /** What matters of such a file: the cache's library names, or else the folders and includes. */
  static List<String> lines(Name name, String text) {
    if (name.equals(CACHE)) {
      return Splitter.on('\0')
          .splitToStream(text)
          .filter(path -> path.contains("/") && path.contains(".so"))
          .map(path -> path.substring(path.lastIndexOf('/') + 1))
          .distinct()
          .toList();
    }
    return text.lines()
        .map(line -> line.replaceFirst("#.*", "").strip())
        .filter(line -> line.startsWith("/") || line.startsWith("include"))
        .toList();
  }

  List<Name> folders() {
    return folders;
  }

  /** The loader never reads ld.so.conf itself, only the cache that ldconfig makes from it. */
  boolean isCached(String library) {
    return cached.contains(library);
  }

  private void read(Name file) {
    if (!seen.add(file)) {
      return;
    }
    for (String text : contents.excerpt(file)) {
      List<String> words = Splitter.onPattern("\\s+").splitToList(text);
      if (words.get(0).equals("include")) {
        for (String pattern : words.subList(1, words.size())) {
          include(pattern.startsWith("/") ? pattern : file.parent().text() + "/" + pattern);
        }
      } else if (text.startsWith("/")) {
        folders.add(contents.parse(text));
      }
    }
  }

  private void include(String pattern) {
    Name spelled = contents.locate(contents.parse(pattern));
    Globs glob;
    try {
      glob = Globs.of(List.of("/" + spelled.text()));
    } catch (InputException e) {
      return; // To ldconfig too, a broken pattern matches nothing.
    }
    for (Name name : contents.nodes().tailMap(spelled.parent()).keySet()) {
      if (!name.startsWith(spelled.parent())) {
        break;
      }
      if (glob.matches(name)) {
        read(name);
      }
    }
  }
}
