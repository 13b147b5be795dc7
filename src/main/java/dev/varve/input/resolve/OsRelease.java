package dev.varve.input.resolve;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.format.layer.Layers;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.recipe.Os;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Reads what system an image holds, without running it. */
final class OsRelease {
  private static final List<Name> PLACES =
      List.of(Name.of("etc/os-release"), Name.of("usr/lib/os-release"));
  private static final int LONGEST = 1 << 16;

  private OsRelease() {}

  static Os read(Image image) throws IOException {
    for (int layer = image.manifest().layers().size() - 1; layer >= 0; layer--) {
      Map<Name, String> found = new HashMap<>();
      EntrySink keep =
          (entry, body) -> found.put(entry.name(), new String(body.readNBytes(LONGEST), UTF_8));
      Layers.read(image, layer, keep.onlyFiles(PLACES::contains));
      Optional<String> text = PLACES.stream().map(found::get).filter(Objects::nonNull).findFirst();
      if (text.isPresent()) {
        return Os.parse(text.get());
      }
    }
    return Os.parse("");
  }
}
