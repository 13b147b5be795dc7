package dev.varve.builder.step;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.input.source.SourceTree;
import dev.varve.recipe.Pin;
import dev.varve.recipe.plan.KeyInput;
import dev.varve.recipe.source.LocalSource;
import dev.varve.sandbox.Sandbox;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a cache mount from giving what an empty one would not. Tools such as make go by time,
 * remove nothing that they no longer make, and believe a file that was half written. So a mount is
 * kept only from a step that ended, for a step that differs in nothing but the content of local
 * files. Those are then dated now, and keep that date.
 */
final class BuildTrees {
  private static final String NOTE = ".varve-sources";

  /**
   * What compilers read, and documents. Any other file may say what is made, and a tree may then
   * hold what nothing makes any more.
   */
  private static final Pattern MERE_SOURCE =
      Pattern.compile(
          "(?i).*\\.(c|cc|cl|cpp|cu|cuh|cxx|f|f\\d\\d|go|h|hh|hip|hpp|hxx|inc|inl|ipp|md|rs|rst|s|tpp)");

  private record Dated(String identity, long time) {}

  /**
   * What a mount saw in its last step.
   *
   * @param context all of the key but the content of the {@code files}
   * @param listing of the names that the step left in it, which a clean-up by age would change
   */
  private record Note(Digest context, Map<String, Dated> files, @Nullable Digest listing) {}

  private final Sandbox sandbox;
  private final long time;
  private final List<String> folders;
  private final Map<Name, Integer> products = new HashMap<>();
  private final Map<String, String> identities = new HashMap<>();
  private final Map<String, Dated> files = new HashMap<>();
  private final Digest context;

  /**
   * Readies a step's mounts for its sources, which are dated {@code time} unless they have changed.
   */
  BuildTrees(Task task, List<Pin> pins, Sandbox sandbox, long time) throws IOException {
    this.sandbox = sandbox;
    this.folders = folders(task);
    for (SourceTree tree :
        task.operation().datesSources() ? task.sources().values() : List.<SourceTree>of()) {
      products.putAll(tree.products());
    }
    this.time = products.isEmpty() ? time : time + 1;
    for (LocalSource source :
        folders.isEmpty() ? List.<LocalSource>of() : task.node().work().localSources()) {
      for (String path : requireNonNull(task.sources().get(source)).identity().keySet()) {
        String identity = requireNonNull(task.unpinned().get(KeyInput.Kind.SOURCE.of(path)));
        // A name that had to be escaped is left to the context.
        if (identity.matches("(file|executable) [^ ]+")
            && !path.contains("\\")
            && MERE_SOURCE.matcher(path).matches()
            && !products.containsKey(Name.of(path))) {
          identities.put(path, identity);
        }
      }
    }
    Map<KeyInput, String> anyContent = new HashMap<>();
    identities.keySet().forEach(path -> anyContent.put(KeyInput.Kind.SOURCE.of(path), "file"));
    context = task.unpinned().with(anyContent).pinned(pins).digest();
    if (!folders.isEmpty()) {
      begin();
    }
    for (String folder :
        Sets.difference(Set.copyOf(task.node().cacheFolders()), Set.copyOf(folders))) {

      sandbox.output(
          StepScripts.helper("keep_downloads", folder, task.knowsSecrets() ? "mark" : ""));
    }
  }

  /** The mounts that may hold a build tree. */
  private static List<String> folders(Task task) {
    return task.node().cacheFolders().stream()
        .filter(folder -> !CacheMounts.isToolsOwn(folder))
        .toList();
  }

  /** Has the next step start afresh, as after a person has worked in the mounts. */
  static void distrust(Task task, Sandbox sandbox) throws IOException {
    for (String folder : folders(task)) {
      sandbox.output(StepScripts.helper("take", folder + "/" + NOTE));
    }
  }

  /**
   * What a build on the host left among the sources is older than they are, and so is made again.
   */
  EntrySink dating(EntrySink sink) {
    return (entry, body) -> {
      Dated file = files.get(entry.name().text());
      long usual = time - products.getOrDefault(entry.name(), 0);
      sink.add(entry.withMtime(file == null ? usual : file.time()), body);
    };
  }

  /** Notes that the step's programs have ended well. Until then the mounts have no note. */
  void finish() throws IOException {
    for (String folder : folders) {
      byte[] note = Json.bytes(new Note(context, files, listing(folder)));
      sandbox.copyIn(folder, sink -> sink.addFile(NOTE, note));
    }
  }

  /** Mounts may refer to each other, so all are kept or none. */
  private void begin() throws IOException {
    Set<Map<String, Dated>> seen = new HashSet<>();
    boolean trusted = true;
    for (String folder : folders) {
      Optional<Note> note = take(folder).filter(last -> context.equals(last.context()));
      trusted = trusted && note.isPresent() && listing(folder).equals(note.get().listing());
      note.ifPresent(last -> seen.add(last.files()));
    }
    if (!trusted || seen.size() != 1) {
      sandbox.output(
          StepScripts.helper(
              Stream.concat(Stream.of("empty"), folders.stream()).toArray(String[]::new)));
      identities.forEach((path, identity) -> files.put(path, new Dated(identity, time)));
      return;
    }
    files.putAll(
        Maps.filterEntries(
            seen.iterator().next(),
            last -> last.getValue().identity().equals(identities.get(last.getKey()))));
    if (files.size() < identities.size()) {
      long now =
          Long.parseLong(new String(sandbox.output(StepScripts.helper("next_second")), UTF_8));
      identities.forEach((path, identity) -> files.putIfAbsent(path, new Dated(identity, now)));
    }
  }

  private Digest listing(String folder) throws IOException {
    return Digest.of(sandbox.output(StepScripts.helper("list", folder)));
  }

  /** Reads a mount's note, and removes it. */
  private Optional<Note> take(String folder) throws IOException {
    byte[] bytes = sandbox.output(StepScripts.helper("take", folder + "/" + NOTE));
    try {
      return Optional.of(Json.read(bytes, Note.class, NOTE));
    } catch (VarveException missingOrTorn) {
      return Optional.empty();
    }
  }
}
