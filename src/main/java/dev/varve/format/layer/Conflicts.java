package dev.varve.format.layer;

import com.google.common.collect.ImmutableList;
import dev.varve.VarveException;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds file conflicts between layers that were built independently. Stacking such layers would let
 * one win by its place in a list, and hand the other's programs a file that they were never built
 * with.
 */
public final class Conflicts {
  private static final int SHOWN = 5;

  /** A layer, under the name that the user knows it by. */
  public record Named(String name, Listing listing) {}

  /** One layer's entry. */
  private record Write(int layer, EncodedItem item) {
    boolean is(Entry.Type type) {
      return item.type() == type;
    }
  }

  /** A write that leaves no room for lower contents, and the layers reported against it. */
  private record Removal(Name folder, Write write, Set<Integer> reported) {}

  private final List<Named> layers;
  private final boolean[][] sees;
  private final SortedMap<Name, List<Write>> writes = new TreeMap<>();
  private final Deque<Removal> removalsAbove = new ArrayDeque<>();
  private final List<String> shown = new ArrayList<>();
  private int count;

  private Conflicts(List<Named> layers, BiPredicate<String, String> laterSeesEarlier) {
    this.layers = layers;
    this.sees = new boolean[layers.size()][layers.size()];
    for (int later = 0; later < layers.size(); later++) {
      for (int earlier = 0; earlier < later; earlier++) {
        sees[later][earlier] =
            laterSeesEarlier.test(layers.get(later).name, layers.get(earlier).name);
      }
    }
  }

  /**
   * Fails if two unrelated layers write one path differently, or one writes into a folder that the
   * other removes or replaces. A later layer that sees both settles a path by writing or removing
   * it.
   *
   * @param laterSeesEarlier given the names of a later and an earlier layer, whether the later one
   *     was built on top of the earlier one, directly or not
   */
  public static void check(
      List<Named> layersInOrder, BiPredicate<String, String> laterSeesEarlier) {
    new Conflicts(layersInOrder, laterSeesEarlier).check();
  }

  private void check() {
    for (int layer = 0; layer < layers.size(); layer++) {
      if (canMatter(layer)) {
        for (EncodedItem item : layers.get(layer).listing.encoded()) {
          writes.merge(
              item.name(),
              ImmutableList.of(new Write(layer, item)),
              (earlier, more) ->
                  ImmutableList.<Write>builder().addAll(earlier).addAll(more).build());
        }
      }
    }
    writes.forEach(this::visit);
    if (count > 0) {
      throw new VarveException(
          "layers that were built apart disagree:\n  "
              + String.join("\n  ", shown)
              + (count > SHOWN ? "\n  and " + (count - SHOWN) + " more" : "")
              + "\nMake the later layer need the earlier one, or have them write to different paths");
    }
  }

  /** The layers at the bottom that all others see, often the largest, can be left unread. */
  private boolean canMatter(int layer) {
    return IntStream.rangeClosed(0, layer)
        .anyMatch(
            low -> IntStream.range(0, layers.size()).anyMatch(other -> unrelated(low, other)));
  }

  private boolean unrelated(int a, int b) {
    return a != b && !sees[a][b] && !sees[b][a];
  }

  private void visit(Name name, List<Write> here) {
    while (!removalsAbove.isEmpty() && !name.startsWith(removalsAbove.element().folder)) {
      removalsAbove.pop();
    }
    List<Write> entries = here.stream().filter(write -> !write.is(Entry.Type.OPAQUE)).toList();
    for (Write write : entries) {
      for (Removal removal : removalsAbove) {
        if (!write.is(Entry.Type.WHITEOUT)
            && contested(removal.write, write, entries)
            && removal.reported.add(write.layer)) {
          String other = nameOf(removal.write) + " " + verb(removal.write) + " " + removal.folder;
          report(name, nameOf(write) + " writes it, but " + other);
        }
      }
      for (Write later : entries) {
        if (later.layer > write.layer && contested(write, later, entries)) {
          difference(write, later).ifPresent(how -> report(name, how));
        }
      }
    }
    for (Write write : here) {
      if (!write.is(Entry.Type.DIRECTORY)) {
        removalsAbove.push(new Removal(name, write, new HashSet<>()));
      }
    }
  }

  /** Whether two writes are unrelated, with no layer that sees both having the last word. */
  private boolean contested(Write a, Write b, List<Write> here) {
    return unrelated(a.layer, b.layer)
        && Stream.concat(here.stream(), removalsAbove.stream().map(Removal::write))
            .noneMatch(later -> sees[later.layer][a.layer] && sees[later.layer][b.layer]);
  }

  private Optional<String> difference(Write a, Write b) {
    Listing.Item first = inode(a);
    Listing.Item second = inode(b);
    Entry x = first.entry();
    Entry y = second.entry();
    String both = nameOf(a) + " and " + nameOf(b);
    if (x.type() != y.type()) {
      return Optional.of("%s %s, and %s %s".formatted(nameOf(a), action(x), nameOf(b), action(y)));
    }
    if (!Objects.equals(first.content(), second.content())
        || x.deviceMajor() != y.deviceMajor()
        || x.deviceMinor() != y.deviceMinor()) {
      return Optional.of(both + " give it different contents");
    }
    if (!x.link().equals(y.link())) {
      return Optional.of("%s link it to %s and %s".formatted(both, x.link(), y.link()));
    }
    if (x.mode() != y.mode()) {
      return Optional.of("%s give it the modes %o and %o".formatted(both, x.mode(), y.mode()));
    }
    if (x.uid() != y.uid() || x.gid() != y.gid()) {
      return Optional.of(
          "%s give it the owners %s:%s and %s:%s"
              .formatted(both, x.uid(), x.gid(), y.uid(), y.gid()));
    }
    return x.xattrs().equals(y.xattrs())
        ? Optional.empty()
        : Optional.of(both + " give it different extended attributes");
  }

  /** A hard link counts as the file that it names. */
  private Listing.Item inode(Write write) {
    Listing.Item item = write.item.decode();
    if (write.is(Entry.Type.HARDLINK)) {
      for (Write target : writes.getOrDefault(item.entry().hardlinkTarget(), List.of())) {
        if (target.layer == write.layer) {
          return target.item.decode();
        }
      }
    }
    return item;
  }

  private static String action(Entry entry) {
    return switch (entry.type()) {
      case WHITEOUT, OPAQUE -> "removes it";
      case FILE, HARDLINK -> "makes it a file";
      case DIRECTORY -> "makes it a folder";
      case SYMLINK -> "makes it a link to " + entry.link();
      case CHARACTER -> "makes it a character device";
      case BLOCK -> "makes it a block device";
      case FIFO -> "makes it a pipe";
    };
  }

  private static String verb(Write removal) {
    return switch (removal.item.type()) {
      case WHITEOUT -> "removes";
      case OPAQUE -> "empties";
      default -> "replaces the folder";
    };
  }

  private String nameOf(Write write) {
    return "'" + layers.get(write.layer).name + "'";
  }

  private void report(Name name, String how) {
    if (++count <= SHOWN) {
      shown.add(name + ": " + how);
    }
  }
}
