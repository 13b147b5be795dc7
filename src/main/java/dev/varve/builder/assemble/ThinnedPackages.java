package dev.varve.builder.assemble;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Name;
import dev.varve.inspect.Contents;
import dev.varve.inspect.FileSpool;
import dev.varve.inspect.database.CondaRecord;
import dev.varve.inspect.database.DistInfo;
import dev.varve.inspect.database.Dpkg;
import dev.varve.inspect.database.InstalledPackage;
import dev.varve.inspect.database.RpmDatabase;
import dev.varve.recipe.Pin;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The packages of the layers that a runtime image thins. One that ships any file ships its licence
 * and stays in its database, and the others leave that.
 */
final class ThinnedPackages {
  private static final Pattern LICENCE =
      Pattern.compile(
          "(?i).*/(share/licenses/.*|copyright|(licen[cs]e|copying|notice)([._-][^/]*)?)");

  /**
   * A package with its files, folders left out.
   *
   * @param papers what goes with any of them: its entry, for pip and conda, or its copyright file,
   *     for dpkg
   */
  private record Owner(InstalledPackage identity, List<Name> files, List<Name> papers) {}

  private final WholeImage whole;
  private final Contents contents;
  private final Set<String> thinned;
  private final List<Owner> owners = new ArrayList<>();
  private final Set<Name> owned = new HashSet<>();
  private final Path scratch;
  private final Optional<DpkgSubset> dpkg;
  private final Optional<Name> rpmDatabase;

  /** {@code thinned} are the names of layers. */
  ThinnedPackages(WholeImage whole, Set<String> thinned, Path scratch) throws IOException {
    this.whole = whole;
    this.contents = whole.contents();
    this.thinned = thinned;
    this.scratch = scratch;
    List<Name> lists =
        contents.excerpts().keySet().stream().filter(Dpkg::isList).filter(this::isThinned).toList();
    dpkg = lists.isEmpty() ? Optional.empty() : Optional.of(new DpkgSubset(whole, lists));
    Function<InstalledPackage, Name> licence =
        one -> contents.parse("/usr/share/doc/" + one.name() + "/copyright");
    dpkg.map(DpkgSubset::lists)
        .orElse(Map.of())
        .forEach(
            (one, list) -> add(one, contents.excerpt(list), contents.route(licence.apply(one))));
    for (Name file : contents.excerpts().keySet()) {
      DistInfo.owning(file, "RECORD")
          .filter(any -> isThinned(file))
          .ifPresent(info -> add(info.identity(), contents.excerpt(file), filesIn(info.folder())));
      CondaRecord.of(file)
          .filter(any -> isThinned(file))
          .ifPresent(entry -> add(entry.identity(), contents.excerpt(file), List.of(file)));
    }
    rpmDatabase = contents.excerpts().keySet().stream().filter(RpmDatabase::is).findFirst();
    if (rpmDatabase.isPresent()) {
      whole.read(Set.of(rpmDatabase.get()), this::addRpms);
    }
  }

  private void addRpms(Name database, InputStream body) throws IOException {
    Set<String> installed =
        whole.assembled().shipped().stream()
            .filter(layer -> thinned.contains(layer.name()))
            .flatMap(
                layer -> layer.record().pins().stream().filter(pin -> pin.kind() == Pin.Kind.RPM))
            .map(Pin::name)
            .collect(toSet());
    try (FileSpool spool = new FileSpool(scratch)) {
      RpmDatabase.read(database, spool.hold(body))
          .forEach(
              (one, paths) -> {
                if (installed.contains(one.name())
                    || files(paths).stream().anyMatch(this::isThinned)) {
                  add(one, paths, List.of());
                }
              });
    }
  }

  private void add(InstalledPackage one, List<String> paths, List<Name> papers) {
    List<Name> files = files(paths);
    owners.add(new Owner(one, files, papers));
    owned.addAll(files);
  }

  private List<Name> files(List<String> paths) {
    // /lib is a folder to a package, and a link in the image.
    return paths.stream()
        .map(path -> contents.locate(contents.parse(path)))
        .filter(name -> contents.nodes().containsKey(name) && !contents.isFolder(name))
        .filter(
            name -> isThinned(name) || contents.resolve(name).filter(contents::isFolder).isEmpty())
        .toList();
  }

  private List<Name> filesIn(Name folder) {
    return contents.nodes().subMap(folder, folder.afterContents()).keySet().stream()
        .filter(name -> !contents.isFolder(name))
        .toList();
  }

  private boolean isThinned(Name name) {
    return thinned.contains(whole.layerOf(name));
  }

  /** Adds the rest of each package that replaces a file. Half of an upgrade would not work. */
  Set<Name> withUpgrades(Set<Name> replacing) {
    Set<Name> all = new HashSet<>(replacing);
    shipping(replacing).forEach(owner -> all.addAll(owner.files));
    return all;
  }

  /** The licences and entries of these files. What no package owns keeps all licences. */
  Set<Name> papers(Set<Name> files) {
    Set<Name> papers = new HashSet<>();
    for (Owner owner : shipping(files).toList()) {
      papers.addAll(owner.papers);
      owner.files.stream()
          .filter(ThinnedPackages::isLicence)
          .forEach(name -> papers.addAll(contents.route(name)));
    }
    contents.nodes().keySet().stream()
        .filter(name -> isLicence(name) && isThinned(name) && !owned.contains(name))
        .forEach(name -> papers.addAll(contents.route(name)));
    papers.removeIf(contents::isFolder);
    return papers;
  }

  private static boolean isLicence(Name name) {
    return LICENCE.matcher("/" + name.text()).matches();
  }

  private Stream<Owner> shipping(Set<Name> files) {
    return owners.stream().filter(owner -> owner.files.stream().anyMatch(files::contains));
  }

  /** The system's package database for an image of these files, if that would be another. */
  Optional<Entries> database(Set<Name> files) throws IOException {
    Set<InstalledPackage> gone =
        owners.stream().map(Owner::identity).collect(toCollection(TreeSet::new));
    shipping(files).map(Owner::identity).forEach(gone::remove);
    if (dpkg.isPresent()) {
      return Optional.of(dpkg.get().without(gone, files));
    }
    gone.removeIf(one -> !one.type().equals("rpm"));
    return gone.isEmpty()
        ? Optional.empty()
        : Optional.of(RpmSubset.without(gone, rpmDatabase.orElseThrow(), whole, scratch));
  }
}
