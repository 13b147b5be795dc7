package dev.varve.builder.assemble;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.format.layer.ListedTree;
import dev.varve.format.tar.BodySpool;
import dev.varve.format.tar.Name;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.Packager;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/**
 * Reads small files of an image. They are cached by content, since one may lie in a layer of
 * gigabytes.
 */
record ImageText(Packager packager) {
  /** None if there is no such file. */
  List<String> lines(ListedTree image, Name path) throws IOException {
    Name file = image.resolve(path);
    if (image.entry(file).isEmpty()) {
      return List.of();
    }
    Cache.Computation<String> read =
        () -> {
          try (BodySpool spool = new BodySpool(packager.store().scratch());
              InputStream text = image.open(List.of(file), spool).apply(file)) {
            return new String(text.readAllBytes(), UTF_8);
          }
        };
    return packager
        .cache()
        .computeIfAbsent(
            Cache.key("text", image.content(file)), String.class, read, any -> List.of())
        .lines()
        .toList();
  }
}
