package dev.varve.check;

import dev.varve.inspect.LayerIndex;
import dev.varve.tar.Name;
import java.util.List;
import java.util.Set;

/**
 * A layer of an image that is to be checked.
 *
 * @param index what the image holds of it
 * @param omitted the files that it has and the image lacks, by its targets or as a runtime image
 * @param mounts the cache folders of the step that made it
 */
public record CheckedLayer(String name, LayerIndex index, Set<Name> omitted, List<String> mounts) {
  public static CheckedLayer whole(String name, LayerIndex index) {
    return new CheckedLayer(name, index, Set.of(), List.of());
  }
}
