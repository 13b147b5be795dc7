package dev.varve.inspect.check;

import static java.util.Objects.requireNonNull;

import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.Symbols;
import dev.varve.inspect.Linker;
import dev.varve.recipe.FindingKind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** Finds the symbols and symbol versions that the libraries which the loader picks do not have. */
final class MissingSymbols {
  private final CheckedImage image;
  private final Map<Name, IntPredicate> exports = new HashMap<>();
  private final Map<Name, List<String>> leftToOthers = new HashMap<>();

  MissingSymbols(CheckedImage image) {
    this.image = image;
  }

  /** Of one of the image's linkages. */
  Stream<LoaderFault> faults(Name file) {
    Linker.Loading loading = image.load(file);
    boolean program = requireNonNull(image.linkages().get(file)).isProgram();
    // A library's own libraries answer for themselves, but a program may pick others for them.
    List<Name> users = program ? process(file) : List.of(file);
    List<LoaderFault> versions =
        users.stream().flatMap(user -> versions(file, user, loading)).toList();
    // A vendor's library may count on any program to supply what it leaves undefined.
    if (!versions.isEmpty() || !loading.misses().isEmpty() || !(program || image.isUsers(file))) {
      return versions.stream().limit(1);
    }
    return users.stream().flatMap(user -> symbols(file, user, program)).limit(1);
  }

  private Stream<LoaderFault> versions(Name file, Name user, Linker.Loading loading) {
    List<LoaderFault> faults = new ArrayList<>();
    var needed = symbolsOf(user).map(Symbols::neededVersions).orElse(Map.of());
    for (String library : needed.keySet()) {
      Name picked = loading.libraries().get(library);
      // The loader only warns of a library that has no versions at all.
      List<String> has = picked == null ? List.of() : versionsOf(picked);
      requireNonNull(needed.get(library)).stream()
          .filter(version -> !has.isEmpty() && !has.contains(version))
          .forEach(
              version -> faults.add(lacksVersion(file, library, requireNonNull(picked), version)));
    }
    return faults.stream();
  }

  private LoaderFault lacksVersion(Name file, String library, Name picked, String version) {
    String remedy =
        image.linkages().keySet().stream()
            .filter(other -> soname(other).equals(library) && versionsOf(other).contains(version))
            .findFirst()
            .map(other -> other + " has it; remove the other, or put it later on the search path")
            .orElse("Ship the library that it was built against");
    return new LoaderFault(
        FindingKind.MISSING_SYMBOL,
        version,
        file,
        "the version %s of %s, which %s lacks. %s".formatted(version, library, picked, remedy));
  }

  private Stream<LoaderFault> symbols(Name file, Name user, boolean program) {
    List<String> open =
        leftToOthers.computeIfAbsent(
            user,
            own -> undefined(symbolsOf(own).map(Symbols::imports).orElse(List.of()), process(own)));
    if (open.isEmpty()) {
      return Stream.empty();
    }
    String through = user.equals(file) ? "" : " for " + user;
    String need =
        "the symbol %s%s, which none of the libraries that it loads defines. Ship the ones that it was built against, or link the one that has it";
    return undefined(open, program ? process(file) : possibleHosts(file)).stream()
        .map(
            symbol ->
                new LoaderFault(
                    FindingKind.MISSING_SYMBOL, symbol, file, need.formatted(symbol, through)));
  }

  /** A plug-in may be loaded beside anything, but for another copy of one of its own libraries. */
  private List<Name> possibleHosts(Name library) {
    Set<String> own = image.load(library).libraries().keySet();
    return image.linkages().keySet().stream()
        .filter(other -> !own.contains(soname(other)))
        .toList();
  }

  private List<Name> process(Name file) {
    return Stream.concat(Stream.of(file), image.load(file).libraries().values().stream()).toList();
  }

  private List<String> undefined(List<String> symbols, List<Name> suppliers) {
    List<IntPredicate> tables =
        symbols.isEmpty() ? List.of() : suppliers.stream().map(this::exportsOf).toList();
    List<String> undefined = new ArrayList<>();
    for (String symbol : symbols) {
      int hash = Symbols.hash(symbol);
      if (tables.stream().noneMatch(table -> table.test(hash))) {
        undefined.add(symbol);
      }
    }
    return undefined;
  }

  /** A file whose symbols cannot be read may have any. */
  private IntPredicate exportsOf(Name file) {
    return exports.computeIfAbsent(
        file, name -> symbolsOf(name).map(Symbols::exported).orElse(hash -> true));
  }

  private List<String> versionsOf(Name file) {
    return symbolsOf(file).map(Symbols::versions).orElse(List.of());
  }

  private String soname(Name file) {
    return requireNonNull(image.linkages().get(file)).soname().orElse(file.fileName());
  }

  private Optional<Symbols> symbolsOf(Name file) {
    return requireNonNull(image.contents().binaries().get(file)).symbols();
  }
}
