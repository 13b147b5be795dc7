package dev.varve.storage.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the list that a dnf repository's {@code mirrorlist} or {@code metalink} names. */
final class MirrorList {
  private static final int MAX_BYTES = 1 << 20;
  private static final Pattern MIRROR =
      Pattern.compile("(?m)(?:^\\s*|<url[^>]*>)(https?://[^\\s<]+)");

  private MirrorList() {}

  /** The top of the repository on each mirror, best first, with a final slash. */
  static List<String> read(InputStream list) throws IOException {
    Stream<String> urls =
        MIRROR
            .matcher(new String(list.readNBytes(MAX_BYTES), UTF_8))
            .results()
            .map(url -> url.group(1));
    return urls.map(url -> url.replace("$basearch", "x86_64"))
        .map(url -> url.replaceFirst("/*(repodata/repomd\\.xml)?$", "/"))
        .toList();
  }
}
