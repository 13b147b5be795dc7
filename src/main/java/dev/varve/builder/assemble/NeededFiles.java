package dev.varve.builder.assemble;

import com.google.common.base.Splitter;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.varve.Varve;
import dev.varve.format.layer.FolderLinks;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.Elf;
import dev.varve.inspect.Contents;
import dev.varve.inspect.check.CheckedImage;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Works out {@code runtime: needed}: what an image's programs load, with what that opens as it
 * runs. Every file of a needed name counts, since the search path may be set only when the image
 * runs.
 */
final class NeededFiles {
  static final String OPENED = Varve.resource(NeededFiles.class, "dlopen.txt");

  /** A library may have a build for each kind of CPU. A test opens only this machine's. */
  private static final Pattern CPU_KIND =
      Pattern.compile(
          "(?<![a-z0-9])(?:(?:avx|sse|ssse|amx|x86[-_]64[-_]v|zn?ver|zen|mc)[0-9]*(?:[_.-]?(?:[0-9]+|mic|vnni|bf16|spr))*"
              + "|def|generic|baseline|scalar|x64|nehalem|haswell|broadwell|piledriver|[a-z]+(?:lake|bridge|rapids)x?)(?![a-z0-9])");

  private static final Pattern QUOTING_LANGUAGE =
      Pattern.compile("python|node|ruby|\\.(py|js|rb)$");
  private static final Pattern QUOTED = Pattern.compile("\"[^\"\\n]*\"|'[^'\\n]*'");
  private static final Pattern WORD = Pattern.compile("[\\w./+-]+");

  private final CheckedImage image;
  private final Contents contents;
  private final ListMultimap<String, Name> byFileName = ArrayListMultimap.create();
  private final ListMultimap<String, Name> byCpuFamily = ArrayListMultimap.create();
  private final ListMultimap<String, String> opens = ArrayListMultimap.create();
  private final Set<String> lookedUp = new HashSet<>();
  private final Set<String> patterns = new HashSet<>();
  private final NavigableSet<Name> kept = new TreeSet<>();
  private final Set<Name> started = new HashSet<>();
  private final Deque<Name> pending = new ArrayDeque<>();

  NeededFiles(CheckedImage image) {
    this.image = image;
    this.contents = image.contents();
    contents.nodes().keySet().forEach(name -> byFileName.put(name.fileName(), name));
    for (Map.Entry<Name, Elf> file : image.linkages().entrySet()) {
      // ldconfig makes the link of a library's soname if the layer has none.
      file.getValue().soname().ifPresent(soname -> byFileName.put(soname, file.getKey()));
      byCpuFamily.put(cpuFamily(file.getKey()), file.getKey());
    }
    for (String line : OPENED.lines().filter(text -> text.matches("\\w.*")).toList()) {
      List<String> words = Splitter.on(' ').omitEmptyStrings().splitToList(line);
      words.stream().skip(1).forEach(pattern -> opens.put(words.get(0), "**/" + pattern));
    }
    open(opens.get("always"));
  }

  boolean keeps(Name name) {
    return kept.contains(name);
  }

  /** The real files of all that is started, scripts among them. */
  Set<Name> started() {
    return started;
  }

  /** Adds a file, and follows all that it loads. */
  void add(Name name) {
    keep(name);
    while (!pending.isEmpty()) {
      Name file = pending.remove();
      Elf elf = image.linkages().get(file);
      if (elf != null) {
        elf.interpreter().map(contents::parse).ifPresent(this::keep);
        elf.needed().forEach(this::lookUp);
        if (!elf.isProgram()) {
          open(opens.get(file.fileName().replaceFirst("\\.so.*", "")));
        }
      }
    }
  }

  /** Adds a program or a script that runs, with its interpreter and that one's own library. */
  void start(Name name) {
    add(name);
    Optional<Name> file = contents.file(name.text()).filter(started::add);
    if (file.isPresent()) {
      open(opens.get(file.get().fileName().replaceFirst("\\d[\\w.-]*$", "")));
      add(file.get());
      contents.header(file.get()).filter(line -> line.startsWith("#!")).ifPresent(this::mention);
    }
  }

  /** Adds each program, library and file that a line of shell names. */
  void mention(String text) {
    for (String word : WORD.matcher(text).results().map(MatchResult::group).toList()) {
      image.startup().candidates(word).forEach(this::start);
      if (word.contains(".so")) {
        byFileName.get(word).forEach(this::add);
      }
    }
  }

  /** As {@link #mention}. In some languages, only a quoted word can name a file. */
  void mentionIn(Name script, String text) {
    String code = text.replaceAll("(?m)^\\s*#.*", "");
    if (QUOTING_LANGUAGE.matcher(contents.header(script).orElse(script.fileName())).find()) {
      QUOTED.matcher(code).results().forEach(quoted -> mention(quoted.group()));
    } else {
      mention(code);
    }
  }

  /** Adds a path that a test asked for. */
  void opened(String path) {
    Name name = contents.parse(path);
    add(name);
    Optional<Name> file = contents.file(path);
    if (file.flatMap(contents::header).isPresent()) {
      start(name);
    }
    if (file.filter(image.linkages()::containsKey).isPresent()) {
      byFileName.get(name.fileName()).stream()
          .filter(same -> name.fileName().contains(".so"))
          .forEach(this::add);
      byCpuFamily.get(cpuFamily(file.get())).forEach(this::add);
    }
  }

  private static String cpuFamily(Name file) {
    return CPU_KIND
        .matcher(file.text().toLowerCase(Locale.ROOT))
        .replaceAll("")
        .replaceAll("[/_.-]+", "/");
  }

  /**
   * Patterns for what is needed among {@code names}, and for the links to the folders above that.
   */
  List<String> patternsFor(List<Name> names) {
    Set<Name> all = new HashSet<>(kept);
    for (Name link : contents.symlinks()) {
      if (contents.resolve(link).filter(this::holdsKept).isPresent()) {
        // A folder's own pattern would take all that is in it.
        contents.route(link).stream().filter(step -> !hasContents(step)).forEach(all::add);
      }
    }
    return names.stream()
        .filter(name -> all.contains(contents.locate(name)))
        .map(FolderLinks::literal)
        .toList();
  }

  private void lookUp(String library) {
    if (lookedUp.add(library)) {
      byFileName.get(library.substring(library.lastIndexOf('/') + 1)).forEach(this::keep);
    }
  }

  private void open(List<String> more) {
    if (patterns.addAll(more)) {
      Globs globs = Globs.of(more);
      for (Name name : contents.nodes().keySet().stream().filter(globs::matches).toList()) {
        keep(name);
        // The folder that a pattern names may be a link to one with another name.
        contents
            .resolve(name)
            .filter(real -> !real.equals(name) && !real.isRoot() && !globs.matches(name.parent()))
            .ifPresent(real -> below(real).forEach(this::keep));
      }
    }
  }

  /** A folder stays only if it is empty, or holds something that stays. */
  private void keep(Name name) {
    if (contents.resolve(name).filter(real -> !hasContents(real)).isPresent()) {
      contents.route(name).stream().filter(kept::add).forEach(pending::add);
    }
  }

  private boolean holdsKept(Name folder) {
    return !folder.isRoot()
        && contents.isFolder(folder)
        && !kept.subSet(folder, true, folder.afterContents(), false).isEmpty();
  }

  private boolean hasContents(Name name) {
    return name.isRoot() || below(name).findAny().isPresent();
  }

  private Stream<Name> below(Name folder) {
    return contents.nodes().subMap(folder, folder.afterContents()).keySet().stream()
        .filter(name -> !name.equals(folder));
  }
}
