package dev.varve.format.layer;

import dev.varve.format.tar.Name;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Which files of a layer go into blobs of their own, so that an image can leave them out. Folders
 * and markers are common whatever it says.
 *
 * @param slices the slice of each name that is not common
 * @param replaced the names that hide something in a lower layer. One that is sliced also gets a
 *     whiteout in a common part, or an image without the slice would show the stale file.
 */
public record Slicing(Map<Name, String> slices, Set<Name> replaced) {
  public static final Slicing NONE = new Slicing(Map.of(), Set.of());

  /**
   * A name that the layer will hold.
   *
   * @param linkGroup any text that the names of one inode share; empty if it has one name
   */
  public record Item(Name name, String linkGroup, boolean replaces) {}

  public Slicing {
    slices = Map.copyOf(slices);
    replaced = Set.copyOf(replaced);
  }

  /** Applies a rule. Names of one inode stay together: in common, unless all share a slice. */
  public static Slicing of(Collection<Item> items, Function<Name, Optional<String>> rule) {
    Map<String, String> groups = new HashMap<>();
    for (Item item : items) {
      if (!item.linkGroup.isEmpty()) {
        String slice = rule.apply(item.name).orElse(Part.COMMON);
        groups.merge(item.linkGroup, slice, (a, b) -> a.equals(b) ? a : Part.COMMON);
      }
    }
    Map<Name, String> slices = new HashMap<>();
    Set<Name> replaced = new HashSet<>();
    for (Item item : items) {
      Optional.ofNullable(groups.get(item.linkGroup))
          .or(() -> rule.apply(item.name))
          .filter(slice -> !slice.equals(Part.COMMON))
          .ifPresent(slice -> slices.put(item.name, slice));
      if (item.replaces) {
        replaced.add(item.name);
      }
    }
    return new Slicing(slices, replaced);
  }
}
