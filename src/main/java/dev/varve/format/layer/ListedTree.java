package dev.varve.format.layer;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.BodySpool;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import java.io.IOException;
import java.io.InputStream;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.commons.io.function.IOFunction;

/**
 * The files of a stack of layers. Their listings answer all but {@link #open}, which reads just the
 * layers that it must.
 */
public final class ListedTree implements FileTree {
  /** A layer, and the tars that its files lie in, the likeliest first. */
  public record Listed(Listing listing, List<Entries> tars) {}

  /** Ends the reading of a tar that has given all that was wanted. */
  private static final class Enough extends IOException {
    private static final long serialVersionUID = 1;
  }

  private final Tree tree;
  private final List<List<Entries>> tars = new ArrayList<>();

  /** The lowest comes first. */
  public ListedTree(List<Listed> layers) {
    this(new Tree(), List.of(), layers);
  }

  private ListedTree(Tree lower, List<List<Entries>> lowerTars, List<Listed> layers) {
    tree = lower;
    tars.addAll(lowerTars);
    for (Listed layer : layers) {
      tree.apply(layer.listing, tars.size());
      tars.add(layer.tars);
    }
  }

  /** Reads each layer now, for its listing. */
  public static ListedTree of(List<Entries> layers) throws IOException {
    List<Listed> listed = new ArrayList<>();
    for (Entries layer : layers) {
      listed.add(new Listed(Listing.of(layer), List.of(layer)));
    }
    return new ListedTree(listed);
  }

  /** This tree under more layers. That costs far less than to lay its own again. */
  public ListedTree with(List<Listed> layers) {
    return new ListedTree(tree.copy(), tars, layers);
  }

  /** Every name that has an entry, with the number of its layer. */
  public SortedMap<Name, Tree.Node> nodes() {
    return tree.nodes();
  }

  @Override
  public Optional<Entry> entry(Name name) {
    Tree.Node node = tree.nodes().get(inode(name));
    return node != null
        ? Optional.of(node.item().entry().withName(name))
        : Optional.of(Entry.directory(name, 0755)).filter(implied -> tree.isFolder(name));
  }

  @Override
  public List<Name> children(Name folder) {
    return tree.children(folder);
  }

  @Override
  public Name inode(Name file) {
    Name name = file;
    for (Set<Name> seen = new HashSet<>(); seen.add(name); ) {
      Tree.Node node = tree.nodes().get(name);
      if (node == null || node.item().entry().type() != Entry.Type.HARDLINK) {
        return name;
      }
      name = tree.place(node.item().entry().hardlinkTarget());
    }
    throw new VarveException(file + " is a hard link to no file");
  }

  @Override
  public Digest content(Name file) {
    return requireNonNull(node(file).item().content());
  }

  private Tree.Node node(Name file) {
    return requireNonNull(tree.nodes().get(inode(file)));
  }

  @Override
  public IOFunction<Name, InputStream> open(Collection<Name> files, BodySpool spool)
      throws IOException {
    Map<Digest, BodySpool.Stored> found = new HashMap<>();
    Map<Integer, List<Tree.Node>> byLayer =
        files.stream().map(this::node).collect(Collectors.groupingBy(Tree.Node::layer));
    for (Map.Entry<Integer, List<Tree.Node>> layer : byLayer.entrySet()) {
      List<Entries> places = tars.get(layer.getKey());
      find(
          layer.getValue(),
          places,
          entry -> List.of(entry.name().last(), entry.size()),
          spool,
          found);
      // A hard link that has outlived its file has its bytes under that file's name.
      find(layer.getValue(), places, Entry::size, spool, found);
    }
    return file -> {
      BodySpool.Stored stored = found.get(content(file));
      if (stored == null) {
        throw new VarveException("no layer holds the bytes of " + file);
      }
      return spool.open(stored);
    };
  }

  /**
   * Spools the files that have the same {@code hint} as a wanted one, until no content is missing.
   */
  private static void find(
      List<Tree.Node> wanted,
      List<Entries> places,
      Function<Entry, Object> hint,
      BodySpool spool,
      Map<Digest, BodySpool.Stored> found)
      throws IOException {
    List<Listing.Item> items =
        wanted.stream()
            .map(Tree.Node::item)
            .filter(item -> !found.containsKey(item.content()))
            .toList();
    Set<Digest> missing =
        items.stream()
            .map(item -> requireNonNull(item.content()))
            .collect(toCollection(HashSet::new));
    Set<Object> hints = items.stream().map(item -> hint.apply(item.entry())).collect(toSet());
    EntrySink keep =
        (entry, body) -> {
          if (entry.type() == Entry.Type.FILE && hints.contains(hint.apply(entry))) {
            MessageDigest hasher = Digest.hasher();
            BodySpool.Stored stored = spool.store(entry, new DigestInputStream(body, hasher));
            Digest content = Digest.finish(hasher);
            found.put(content, stored);
            if (missing.remove(content) && missing.isEmpty()) {
              throw new Enough();
            }
          }
        };
    try {
      for (Entries tar : missing.isEmpty() ? List.<Entries>of() : places) {
        tar.into(keep);
      }
    } catch (Enough early) {
      // Each file has been held to its own digest.
    }
  }
}
