package dev.varve.builder.assemble;

import static java.util.stream.Collectors.toSet;

import dev.varve.VarveException;
import dev.varve.format.layer.ListedTree;
import dev.varve.format.layer.Listing;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.storage.cache.LayerResult;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A layer that was built on one base, as it would lie on the runtime base.
 *
 * @param here the files that it was built on
 * @param there those that it ships on, less any that the build's base lends
 * @param placed the files that pip or a copy made here, and has made again there
 * @param borrows whether the build's base lends files
 */
record MovedLayer(
    LayerResult layer,
    Listing listing,
    ListedTree here,
    ListedTree there,
    Set<Name> placed,
    boolean borrows) {
  private static final Pattern SITE =
      Pattern.compile("(?:.*/)?(python3\\.\\d+t?)/(?:site|dist)-packages/.+");
  private static final Pattern STANDARD_LIBRARY =
      Pattern.compile("(?:.*/)?python3\\.\\d+t?/os\\.py");

  /** Fails unless it means there what it meant here. */
  void requireFit() {
    Set<String> lacking = lackingPythons();
    for (Listing.Item item : listing.items()) {
      Entry entry = item.entry();
      Name name = entry.name();
      if (entry.type().isMarker()) {
        continue;
      }
      boolean isFolder = entry.type() == Entry.Type.DIRECTORY;
      if (there
          .entry(name)
          .filter(hidden -> isFolder != (hidden.type() == Entry.Type.DIRECTORY))
          .isPresent()) {
        throw refusal(name, "is a folder on one base, and a link or a file on the other");
      }
      if (isFolder || !RuntimeBase.mayShip(layer, name)) {
        continue;
      }
      if (isFile(here, name)
          && isFile(there, name)
          && !here.content(name).equals(there.content(name))) {
        throw refusal(name, "differs between the bases, and the layer has changed the build's");
      }
      requireThere(name);
      Matcher site = SITE.matcher(name.latin1());
      if (site.matches() && lacking.contains(site.group(1))) {
        throw refusal(name, "is for " + site.group(1) + ", which that base lacks");
      }
    }
    listing.whiteouts().forEach(this::requireThere);
  }

  /** Its removals of what the runtime base never had. */
  Set<Name> strayWhiteouts() {
    return listing.whiteouts().stream()
        .filter(name -> here.entry(name).isPresent() && there.entry(name).isEmpty())
        .collect(toSet());
  }

  private void requireThere(Name name) {
    if (placed.contains(name) && there.entry(name).isEmpty()) {
      throw refusal(name, "lies elsewhere there, so the layer's change to it would be lost");
    }
  }

  /**
   * The build's Pythons that the image lacks. One can be lent only where no other stands in its
   * place.
   */
  private Set<String> lackingPythons() {
    List<Name> own =
        libraries(Stream.concat(there.nodes().keySet().stream(), listing.files().stream()));
    return libraries(here.nodes().keySet().stream()).stream()
        .filter(
            library ->
                !borrows || own.stream().map(Name::parent).anyMatch(library.parent()::equals))
        .map(Name::fileName)
        .filter(python -> own.stream().map(Name::fileName).noneMatch(python::equals))
        .collect(toSet());
  }

  private static List<Name> libraries(Stream<Name> names) {
    return names
        .filter(name -> STANDARD_LIBRARY.matcher(name.latin1()).matches())
        .map(Name::parent)
        .toList();
  }

  static boolean isFile(ListedTree tree, Name name) {
    return tree.entry(name).filter(entry -> entry.type() == Entry.Type.FILE).isPresent();
  }

  private VarveException refusal(Name name, String why) {
    return new VarveException(
        "%s: %s cannot ship on the runtime base: %s %s. Make that change in a layer that is done again there: one with 'packages', or with only 'pip' or 'files'. Or use 'accounts' or 'exclude', or choose bases that agree"
            .formatted(layer.node().layer().position(), layer.name(), name, why));
  }
}
