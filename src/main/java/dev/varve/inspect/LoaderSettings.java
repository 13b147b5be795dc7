package dev.varve.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import dev.varve.InputException;
import dev.varve.layer.Globs;
import dev.varve.layer.Name;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The folders that an image's {@code ld.so.conf} adds to the search for libraries. */
final class LoaderSettings {
  private static final Name CONF = Name.of("etc/ld.so.conf");
  private static final Name CACHE = Name.of("etc/ld.so.cache");
  private static final Name INCLUDES = Name.of("etc/ld.so.conf.d");

  private final Contents contents;
  private final List<Name> folders = new ArrayList<>();
  private final Set<Name> seen = new HashSet<>();
  private final Optional<String> cache;

  LoaderSettings(Contents contents) throws IOException {
    this.contents = contents;
    this.cache = contents.bytes(CACHE).map(bytes -> new String(bytes, UTF_8));
    read(CONF);
  }

  static boolean reads(Name name) {
    // A file in ld.so.conf.d may be a symlink to one anywhere, as Debian's alternatives make it.
    return name.startsWith(INCLUDES) || name.equals(CACHE) || name.fileName().endsWith(".conf");
  }

  List<Name> folders() {
    return folders;
  }

  /** The loader never reads ld.so.conf itself, only the cache that ldconfig makes from it. */
  boolean isCached(String library) {
    return cache.filter(bytes -> bytes.contains("/" + library + "\0")).isPresent();
  }

  private void read(Name file) throws IOException {
    if (!seen.add(file)) {
      return;
    }
    for (String line : contents.lines(file)) {
      String text = line.replaceFirst("#.*", "").strip();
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

  private void include(String pattern) throws IOException {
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
