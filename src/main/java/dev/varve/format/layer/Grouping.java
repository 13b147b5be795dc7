package dev.varve.format.layer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.partitioningBy;

import com.google.common.hash.Hashing;
import dev.varve.format.tar.Name;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Which files of a layer share a blob, so that a change to one package leaves the blobs of the
 * others as they were. It follows from the layer's content alone.
 *
 * <p>A large source package is a group, and so is a large folder that no package owns. The small
 * packages are halved by a hash of their names until each bucket is small. What remains, with the
 * package database, is {@link #REST}. A layer with little in packages is all of that group.
 *
 * @param groups the group of each name that is not of the rest
 */
public record Grouping(Map<Name, String> groups) {
  public static final Grouping NONE = new Grouping(Map.of());

  public static final Function<Name, Optional<String>> NO_PACKAGES = name -> Optional.empty();

  /** Raise it when the same files are grouped differently. */
  public static final int RULES = 1;

  /** The size from which a package is a group, and a layer's packages are grouped at all. */
  public static final long LARGE = 16 << 20;

  static final String REST = "";

  /** Holds a grouped layer's opaque markers, which must lie below all its other entries. */
  static final String OPAQUE = "opaque folders";

  private static final String BUCKET = "small packages ";
  private static final long FULL_BUCKET = 24 << 20;

  // These two bound a layer's blobs, each of which holds a buffer while it is written.
  private static final int MOST_LARGE = 36;
  private static final int MOST_HALVINGS = 4;

  /** As an image stacks them: what changes most often comes last. */
  static final Comparator<String> ORDER =
      Comparator.<String, Boolean>comparing(group -> !group.equals(OPAQUE))
          .thenComparing(REST::equals)
          .thenComparing(group -> group.startsWith(BUCKET))
          .thenComparing(Comparator.naturalOrder());

  /** A file that is counted so large. The later names of one inode have no size. */
  record File(Name name, String slice, long size) {}

  /** One package's files in one slice, or those of a folder if it is not {@code packaged}. */
  private record Owner(String slice, String name, boolean packaged) {}

  /** Whether files are large enough together for their packages to matter. */
  public static boolean mayGroup(Collection<Slicing.Item> items) {
    return items.stream().mapToLong(Slicing.Item::size).sum() >= LARGE;
  }

  /** Whether a group is one package or folder, and so has that name in every layer. */
  public static boolean isLarge(String group) {
    return !group.equals(REST) && !group.equals(OPAQUE) && !group.startsWith(BUCKET);
  }

  /** Whether a group is the rest or a folder, and so has files that no package owns. */
  public static boolean isUnowned(String group) {
    return group.equals(REST) || group.startsWith("/");
  }

  static Grouping of(List<File> files, Function<Name, Optional<String>> packages) {
    Map<Owner, List<File>> owned = new HashMap<>();
    Map<Owner, Long> sizes = new HashMap<>();
    long inPackages = 0;
    for (File file : files) {
      Optional<String> name = packages.apply(file.name);
      Owner owner =
          new Owner(file.slice, name.orElseGet(() -> folder(file.name)), name.isPresent());
      owned.computeIfAbsent(owner, first -> new ArrayList<>()).add(file);
      sizes.merge(owner, file.size, Long::sum);
      inPackages += name.isPresent() ? file.size : 0;
    }
    if (inPackages < LARGE) {
      return NONE;
    }
    Map<Name, String> groups = new HashMap<>();
    groupsOf(sizes)
        .forEach(
            (owner, group) ->
                requireNonNull(owned.get(owner)).forEach(file -> groups.put(file.name, group)));
    return new Grouping(groups);
  }

  /** Such as {@code /opt/rocm}, for all that lies below it. */
  private static String folder(Name file) {
    Name folder = file.parent();
    while (!folder.isRoot() && !folder.parent().isRoot() && !folder.parent().parent().isRoot()) {
      folder = folder.parent();
    }
    return "/" + folder.text();
  }

  private static Map<Owner, String> groupsOf(Map<Owner, Long> sizes) {
    Map<Owner, String> groups = new HashMap<>();
    sizes.entrySet().stream()
        .filter(owner -> owner.getValue() >= LARGE)
        .sorted(
            Map.Entry.<Owner, Long>comparingByValue()
                .reversed()
                .thenComparing(owner -> owner.getKey().name)
                .thenComparing(owner -> owner.getKey().slice))
        .limit(MOST_LARGE)
        .forEach(owner -> groups.put(owner.getKey(), owner.getKey().name));
    // A GPU's small files stay together, or each target would multiply the buckets.
    List<Map.Entry<Owner, Long>> small =
        sizes.entrySet().stream()
            .filter(owner -> owner.getKey().packaged && owner.getKey().slice.equals(Part.COMMON))
            .filter(owner -> !groups.containsKey(owner.getKey()))
            .toList();
    bucket(small, "", groups);
    return groups;
  }

  /** {@code bits} begin the hash of each of these names. Halving one bucket moves no other. */
  private static void bucket(
      List<Map.Entry<Owner, Long>> owners, String bits, Map<Owner, String> groups) {
    if (bits.length() == MOST_HALVINGS
        || owners.stream().mapToLong(Map.Entry::getValue).sum() <= FULL_BUCKET) {
      owners.forEach(owner -> groups.put(owner.getKey(), BUCKET + bits + "*"));
      return;
    }
    owners.stream()
        .collect(partitioningBy(owner -> hasBit(owner.getKey().name, bits.length())))
        .forEach((set, half) -> bucket(half, bits + (set ? "1" : "0"), groups));
  }

  private static boolean hasBit(String name, int index) {
    return (Hashing.sha256().hashString(name, UTF_8).asInt() >> index & 1) != 0;
  }

  String of(Name name) {
    return groups.getOrDefault(name, REST);
  }
}
