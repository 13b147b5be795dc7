package dev.varve.assemble;

import com.google.common.base.Splitter;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.varve.Varve;
import dev.varve.elf.Elf;
import dev.varve.inspect.Contents;
import dev.varve.layer.FolderLinks;
import dev.varve.layer.Tree;
import dev.varve.tar.Entry;
import dev.varve.tar.Globs;
import dev.varve.tar.Name;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Works out {@code runtime: needed}: the libraries that an image's other files load, with what
 * those open as they run. Every file of a needed name counts, since the search path may be set only
 * when the image runs.
 */
final class NeededFiles {
  static final String OPENED = Varve.resource(NeededFiles.class, "dlopen.txt");

  private static final List<String> LOADER_SETTINGS =
      List.of("/etc/ld.so.conf", "/etc/ld.so.conf.d");

  private final Contents contents;
  private final Map<Name, Elf> linkages;
  private final ListMultimap<String, Name> byFileName = ArrayListMultimap.create();
  private final Map<String, List<String>> opened = new HashMap<>();
  private final Set<String> lookedUp = new HashSet<>();
  private final Set<String> patterns = new TreeSet<>(LOADER_SETTINGS);
  private final NavigableSet<Name> kept = new TreeSet<>();
  private final Deque<Name> pending = new ArrayDeque<>();

  NeededFiles(Contents contents) {
    this.contents = contents;
    this.linkages = contents.linkages();
    contents.nodes().keySet().forEach(name -> byFileName.put(name.fileName(), name));
    // ldconfig makes the link of a library's soname if the layer has none.
    linkages.forEach((name, elf) -> elf.soname().ifPresent(soname -> byFileName.put(soname, name)));
    for (String line : OPENED.lines().filter(text -> text.startsWith("lib")).toList()) {
      List<String> words = Splitter.on(' ').omitEmptyStrings().splitToList(line);
      opened.put(words.get(0), words.stream().skip(1).map(pattern -> "**/" + pattern).toList());
    }
  }

  /** Follows all that a file of the image loads. */
  void add(Name name) {
    keep(name);
    while (!pending.isEmpty()) {
      Name file = pending.remove();
      Elf elf = linkages.get(file);
      if (elf != null) {
        elf.interpreter().map(contents::parse).ifPresent(this::keep);
        elf.needed().forEach(this::lookUp);
        open(
            Objects.requireNonNullElse(
                opened.get(file.fileName().replaceFirst("\\.so.*", "")), List.of()));
      }
    }
  }

  /** Adds every program of this name, as a command names it. */
  void addProgram(String command) {
    byFileName.get(command.substring(command.lastIndexOf('/') + 1)).stream()
        .filter(name -> contents.resolve(name).filter(this::isFile).isPresent())
        .forEach(this::add);
  }

  /**
   * Patterns for what is needed among {@code names}, and for the links to the folders above that.
   */
  List<String> patternsFor(List<Name> names) {
    Set<Name> all = new HashSet<>(kept);
    for (Name link : contents.symlinks()) {
      if (contents.resolve(link).filter(this::holdsKept).isPresent()) {
        all.addAll(contents.route(link));
      }
    }
    Globs covered = Globs.of(List.copyOf(patterns));
    Stream<String> single =
        names.stream()
            .filter(
                name ->
                    all.contains(contents.locate(name))
                        && !isFolder(contents.locate(name))
                        && !covered.matches(name))
            .map(FolderLinks::literal);
    return Stream.concat(patterns.stream(), single).toList();
  }

  private void lookUp(String library) {
    if (lookedUp.add(library)) {
      byFileName.get(library.substring(library.lastIndexOf('/') + 1)).forEach(this::keep);
    }
  }

  private void open(List<String> more) {
    if (patterns.addAll(more)) {
      contents.nodes().keySet().stream().filter(Globs.of(more)::matches).forEach(this::keep);
    }
  }

  private void keep(Name name) {
    contents.route(name).stream().filter(kept::add).forEach(pending::add);
  }

  private boolean holdsKept(Name folder) {
    return !folder.isRoot()
        && isFolder(folder)
        && !kept.subSet(folder, true, folder.afterContents(), false).isEmpty();
  }

  private boolean isFile(Name name) {
    return !isFolder(name);
  }

  private boolean isFolder(Name name) {
    Tree.Node node = contents.nodes().get(name);
    return node == null || node.item().entry().type() == Entry.Type.DIRECTORY;
  }
}
