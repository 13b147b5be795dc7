package dev.varve.input.resolve;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.Background;
import dev.varve.format.layer.Layers;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.recipe.Os;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Future;

/** Reads what system an image holds, without running it. */
final class OsRelease {
  private static final List<Name> PLACES =
      List.of(Name.of("etc/os-release"), Name.of("usr/lib/os-release"));
  private static final int LONGEST = 1 << 16;

  private OsRelease() {}

  /** The highest layer that has the file is mostly the lowest, so they are read side by side. */
  static Os read(Image image) throws IOException {
    try (Background readers =
        new Background("os-release", Runtime.getRuntime().availableProcessors())) {
      List<Future<Optional<String>>> texts = new ArrayList<>();
      for (int layer = image.manifest().layers().size() - 1; layer >= 0; layer--) {
        int index = layer;
        texts.add(readers.start(() -> textIn(image, index)));
      }
      for (Future<Optional<String>> coming : texts) {
        Optional<String> text = Background.await(coming);
        if (text.isPresent()) {
          return Os.parse(text.get());
        }
      }
    }
    return Os.parse("");
  }

  private static Optional<String> textIn(Image image, int layer) throws IOException {
    Map<Name, String> found = new HashMap<>();
    EntrySink keep =
        (entry, body) -> found.put(entry.name(), new String(body.readNBytes(LONGEST), UTF_8));
    Layers.read(image, layer, keep.onlyFiles(PLACES::contains));
    return PLACES.stream().map(found::get).filter(Objects::nonNull).findFirst();
  }
}
