package dev.varve.input.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.format.layer.Layers;
import dev.varve.format.layer.Listing;
import dev.varve.format.layer.Tree;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.input.image.ImageSource;
import dev.varve.input.image.ImageSources;
import dev.varve.recipe.source.Base;
import dev.varve.recipe.source.ImageFilesSource;
import dev.varve.recipe.source.SourcePin;
import dev.varve.storage.store.HostCommands;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Looks up the images that sources name, and takes files out of them. */
record ImageExtractor(ImageSources images, Store store) {
  /** The image's digest now, as a lock file has it for a base of that kind. */
  SourcePin pin(ImageFilesSource source) throws IOException {
    ImageSource origin = images.of(source.image());
    Digest identity = origin.identify(Optional.empty());
    if (!(source.image() instanceof Base.Daemon)) {
      return SourcePin.of(identity.toString());
    }
    String note = "pin of " + identity;
    Optional<byte[]> known = store.note(note);
    if (known.isEmpty()) {
      known =
          Optional.of(
              origin.pin(identity, origin.open().config().descriptor()).toString().getBytes(UTF_8));
      store.putNote(note, known.get());
    }
    return SourcePin.of(new String(known.get(), UTF_8));
  }

  /** Gives what {@code files} names: a file under its last name, and of a folder the contents. */
  void export(ImageFilesSource source, EntrySink sink) throws IOException {
    Image image = open(source);
    Tree tree = new Tree();
    List<Listing> listings = new ArrayList<>();
    for (int i = 0; i < image.manifest().layers().size(); i++) {
      int index = i;
      listings.add(Listing.of(entries -> Layers.read(image, index, entries)));
      tree.apply(listings.get(i), i);
    }
    SortedMap<Name, Listing.Item> chosen = choose(source, tree);
    try (HostCommands workspace = new HostCommands(store)) {
      Set<Digest> missing =
          chosen.values().stream()
              .map(Listing.Item::content)
              .filter(Objects::nonNull)
              .collect(Collectors.toSet());
      for (int i = 0; i < listings.size(); i++) {
        Map<Name, Digest> here = new HashMap<>();
        for (Listing.Item item : listings.get(i).items()) {
          Digest content = item.content();
          if (content != null && missing.remove(content)) {
            here.put(item.entry().name(), content);
          }
        }
        if (!here.isEmpty()) {
          EntrySink keep =
              (entry, body) ->
                  workspace.write(requireNonNull(here.get(entry.name())).hex(), body::transferTo);
          Layers.read(image, i, keep.onlyFiles(name -> here.get(name) != null));
        }
      }
      for (Map.Entry<Name, Listing.Item> file : chosen.entrySet()) {
        Entry entry = file.getValue().entry();
        Digest content = file.getValue().content();
        if (content == null) {
          sink.add(entry.withName(file.getKey()));
        } else {
          sink.addFile(file.getKey(), entry.mode(), workspace.folder().resolve(content.hex()));
        }
      }
    }
  }

  /** A registry's layers go to the store, since they are read twice. */
  private Image open(ImageFilesSource source) throws IOException {
    SourcePin pin = source.pin().orElseThrow();
    if (!(source.image() instanceof Base.Registry)) {
      if (!pin(source).equals(pin)) {
        throw new VarveException(
            source.image().describe() + " changed while the build was running; build again");
      }
      return images.of(source.image()).open();
    }
    Image image = images.of(source.image()).pinnedTo(Digest.parse(pin.id())).open();
    for (Descriptor layer : image.manifest().layers()) {
      if (!store.has(layer)) {
        try (InputStream in = image.blobs().open(layer)) {
          store.put(layer, in);
        }
      }
    }
    return new Image(image.manifest(), image.config(), store);
  }

  private static SortedMap<Name, Listing.Item> choose(ImageFilesSource source, Tree tree) {
    SortedMap<Name, Tree.Node> nodes = tree.nodes();
    SortedMap<Name, Listing.Item> chosen = new TreeMap<>();
    for (String pattern : source.files()) {
      List<Name> matches = matches(pattern, tree);
      if (matches.isEmpty()) {
        throw new InputException(source.image().describe() + " has nothing at " + pattern);
      }
      for (Name match : matches) {
        Name real = tree.resolve(match).orElseThrow();
        Tree.Node node = nodes.get(real);
        if (node != null && node.item().entry().type() != Entry.Type.DIRECTORY) {
          chosen.put(match.last(), unlinked(node, tree));
          continue;
        }
        int prefix = real.isRoot() ? 0 : real.latin1().length() + 1;
        inside(real, tree)
            .forEach(
                (name, inner) ->
                    chosen.put(
                        Name.ofLatin1(name.latin1().substring(prefix)), unlinked(inner, tree)));
      }
    }
    return chosen;
  }

  /** The paths that a pattern matches, through links, and that lead to something. */
  private static List<Name> matches(String pattern, Tree tree) {
    List<Name> found = List.of(Name.ROOT);
    for (String component : Splitter.on('/').omitEmptyStrings().split(pattern)) {
      if (component.equals(".")) {
        continue;
      }
      Globs glob = Globs.of(List.of(component.replace("**", "*")));
      List<Name> next = new ArrayList<>();
      for (Name path : found) {
        Name folder = tree.resolve(path).orElseThrow();
        inside(folder, tree).keySet().stream()
            .map(name -> childOf(folder, name))
            .distinct()
            .filter(child -> glob.matches(child.last()) && tree.resolve(child).isPresent())
            .forEach(next::add);
      }
      found = next;
    }
    return found;
  }

  /** A folder need have no entry of its own, so its name comes from what is in it. */
  private static Name childOf(Name folder, Name descendant) {
    return descendant.parent().equals(folder) ? descendant : childOf(folder, descendant.parent());
  }

  private static Map<Name, Tree.Node> inside(Name folder, Tree tree) {
    SortedMap<Name, Tree.Node> nodes =
        folder.isRoot() ? tree.nodes() : tree.nodes().subMap(folder, folder.afterContents());
    return Maps.filterKeys(nodes, name -> !name.equals(folder));
  }

  private static Listing.Item unlinked(Tree.Node node, Tree tree) {
    Entry entry = node.item().entry();
    if (entry.type() != Entry.Type.HARDLINK) {
      return node.item();
    }
    Name target = entry.hardlinkTarget();
    Tree.Node file =
        tree.nodes()
            .get(tree.resolve(target.parent()).orElse(target.parent()).resolve(target.last()));
    if (file == null || file.equals(node)) {
      throw new VarveException(
          entry.name() + " is a hard link to " + target + ", which the image lacks");
    }
    return unlinked(file, tree);
  }
}
