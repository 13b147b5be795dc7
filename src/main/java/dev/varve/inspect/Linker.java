package dev.varve.inspect;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.Elf;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Looks for shared libraries in an image as glibc's loader would, and runs nothing.
 *
 * @see <a href="https://man7.org/linux/man-pages/man8/ld.so.8.html">ld.so(8)</a>
 */
public final class Linker {
  static final Elf.Abi X86_64 = new Elf.Abi(62, 64);

  private static final List<String> LIB_FOLDERS = List.of("lib/x86_64-linux-gnu", "lib64", "lib");

  /** A library that {@code neededBy} asks for in vain. */
  public record Miss(String library, Name neededBy) {}

  /**
   * What comes of loading a file.
   *
   * @param libraries the real file behind each name that was asked for, in the order of loading
   */
  public record Loading(Map<String, Name> libraries, List<Miss> misses) {}

  /**
   * A file as the loader holds it.
   *
   * @param file where {@code name} leads
   * @param origin the folder that it was found in, whatever symlink then led elsewhere
   * @param inherited the RPATH of the files through which it came to be loaded
   */
  private record Loaded(Name name, Name file, Name origin, Elf elf, List<Name> inherited) {}

  /** Most programs load the same libraries, which look for the same others. */
  private record Lookup(String library, Name user, List<Name> inherited) {}

  private final Contents contents;
  private final LoaderSettings settings;
  private final List<String> libraryPath;
  private final List<Name> defaultFolders;
  private final Map<Lookup, Optional<Loaded>> lookups = new ConcurrentHashMap<>();
  private final Map<String, Name> names = new ConcurrentHashMap<>();
  private final Map<Name, Optional<Elf>> linkages = new ConcurrentHashMap<>();
  private final Supplier<Map<String, Name>> anywhere = Suppliers.memoize(this::everyLibrary);

  public Linker(Contents contents, Map<String, String> environment) {
    this.contents = contents;
    this.settings = new LoaderSettings(contents);
    this.libraryPath =
        Splitter.onPattern("[:;]").splitToList(environment.getOrDefault("LD_LIBRARY_PATH", ""));
    this.defaultFolders =
        Stream.of("/", "/usr/")
            .flatMap(top -> LIB_FOLDERS.stream().map(lib -> Name.of(top + lib)))
            .toList();
  }

  private Map<String, Name> everyLibrary() {
    Map<String, Name> anywhere = new HashMap<>();
    for (Name name : contents.nodes().keySet()) {
      if (name.fileName().contains(".so") && library(name).isPresent()) {
        anywhere.putIfAbsent(name.fileName(), name);
      }
    }
    contents
        .linkages()
        .forEach(
            (name, elf) -> elf.soname().ifPresent(soname -> anywhere.putIfAbsent(soname, name)));
    return anywhere;
  }

  /** Loads a file and all that it needs, breadth first. */
  public Loading load(Name name, Elf elf) {
    Map<String, Name> libraries = new LinkedHashMap<>();
    List<Miss> misses = new ArrayList<>();
    Set<String> known = new HashSet<>();
    elf.soname().ifPresent(known::add);
    elf.interpreter()
        .filter(loader -> contents.resolve(contents.parse(loader)).isEmpty())
        .ifPresent(loader -> misses.add(new Miss(loader, name)));
    Deque<Loaded> pending = new ArrayDeque<>();
    pending.add(new Loaded(name, name, name.parent(), elf, List.of()));
    while (!pending.isEmpty()) {
      Loaded user = pending.remove();
      for (String library : user.elf().needed()) {
        if (known.add(library)) {
          Optional<Loaded> found =
              lookups.computeIfAbsent(
                  new Lookup(library, user.name(), user.inherited()),
                  unused -> find(library, user));
          found.flatMap(loaded -> loaded.elf().soname()).ifPresent(known::add);
          found.ifPresent(loaded -> libraries.put(library, loaded.file()));
          found.ifPresentOrElse(pending::add, () -> misses.add(new Miss(library, user.name())));
        }
      }
    }
    return new Loading(libraries, misses);
  }

  /** Some file of this name or soname, on a search path or not. */
  public Optional<Name> anywhere(String library) {
    return Optional.ofNullable(anywhere.get().get(library));
  }

  /** Whether running ldconfig is all that it would take. */
  public boolean awaitsLdconfig(String library) {
    return !settings.isCached(library)
        && settings.folders().stream().anyMatch(folder -> library(in(folder, library)).isPresent());
  }

  private Optional<Loaded> find(String library, Loaded user) {
    // RPATH serves a file's whole subtree; RUNPATH serves the file alone, and turns RPATH off.
    boolean modern = !user.elf().runpath().isEmpty();
    List<Name> rpath = new ArrayList<>(expand(modern ? List.of() : user.elf().rpath(), user));
    rpath.addAll(user.inherited());
    Stream<Name> candidates =
        library.contains("/")
            ? expand(List.of(library), user).stream()
            : Stream.of(
                    modern ? List.<Name>of() : rpath,
                    expand(libraryPath, user),
                    expand(user.elf().runpath(), user),
                    settings.isCached(library) ? settings.folders() : List.<Name>of(),
                    defaultFolders)
                .flatMap(List::stream)
                .map(folder -> in(folder, library));
    for (Name path : (Iterable<Name>) candidates::iterator) {
      Optional<Elf> elf = library(path);
      if (elf.isPresent()) {
        Name file = contents.resolve(path).orElseThrow();
        return Optional.of(new Loaded(path, file, path.parent(), elf.get(), rpath));
      }
    }
    return Optional.empty();
  }

  private Name in(Name folder, String library) {
    return folder.resolve(names.computeIfAbsent(library, contents::parse));
  }

  private Optional<Elf> library(Name path) {
    return linkages.computeIfAbsent(
        path,
        name ->
            contents
                .resolve(name)
                .map(file -> contents.binaries().get(file))
                .flatMap(Binary::hostLinkage));
  }

  /** Relative folders depend on where a program is started, and so prove nothing. */
  private List<Name> expand(List<String> folders, Loaded user) {
    return folders.stream()
        .filter(folder -> !folder.isEmpty())
        .map(folder -> substitute(folder, "ORIGIN", "/" + user.origin().text()))
        .map(folder -> substitute(folder, "PLATFORM", "x86_64"))
        .flatMap(folder -> LIB_FOLDERS.stream().map(lib -> substitute(folder, "LIB", lib)))
        .distinct()
        .filter(folder -> folder.startsWith("/"))
        .map(contents::parse)
        .toList();
  }

  private static String substitute(String folder, String token, String value) {
    return folder.replace("${" + token + "}", value).replace("$" + token, value);
  }
}
