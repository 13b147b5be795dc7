package dev.varve.format.layer;

import dev.varve.format.tar.Name;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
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
 * @param grouping how each slice is divided further
 * @param size the bytes of the layer's files
 */
public record Slicing(Map<Name, String> slices, Set<Name> replaced, Grouping grouping, long size) {
  public static final Slicing NONE = new Slicing(Map.of(), Set.of(), Grouping.NONE, 0);

  /**
   * A name that the layer will hold.
   *
   * @param linkGroup any text that the names of one inode share; empty if it has one name
   * @param size zero for all but a regular file
   */
  public record Item(Name name, String linkGroup, boolean replaces, long size) {}

  public Slicing {
    slices = Map.copyOf(slices);
    replaced = Set.copyOf(replaced);
  }

  /**
   * Applies a rule to items, which come in the order of their names. Names of one inode stay
   * together: in common, unless all share a slice.
   *
   * @param owners gives the package of a name
   */
  public static Slicing of(
      Collection<Item> items,
      Function<Name, Optional<String>> rule,
      Function<Name, Optional<String>> owners) {
    Map<String, String> groups = new HashMap<>();
    for (Item item : items) {
      if (!item.linkGroup.isEmpty()) {
        String slice = rule.apply(item.name).orElse(Part.COMMON);
        groups.merge(item.linkGroup, slice, (a, b) -> a.equals(b) ? a : Part.COMMON);
      }
    }
    Map<Name, String> slices = new HashMap<>();
    Set<Name> replaced = new HashSet<>();
    Set<String> counted = new HashSet<>();
    List<Grouping.File> files = new ArrayList<>();
    for (Item item : items) {
      Optional.ofNullable(groups.get(item.linkGroup))
          .or(() -> rule.apply(item.name))
          .filter(slice -> !slice.equals(Part.COMMON))
          .ifPresent(slice -> slices.put(item.name, slice));
      if (item.replaces) {
        replaced.add(item.name);
      }
      boolean first = item.linkGroup.isEmpty() || counted.add(item.linkGroup);
      files.add(
          new Grouping.File(
              item.name, slices.getOrDefault(item.name, Part.COMMON), first ? item.size : 0));
    }
    long size = files.stream().mapToLong(Grouping.File::size).sum();
    Grouping grouping = Grouping.mayGroup(items) ? Grouping.of(files, owners) : Grouping.NONE;
    return new Slicing(slices, replaced, grouping, size);
  }
}
