package dev.varve.tool.init.cmake;

import com.google.common.io.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A project's CMake files, each parsed once. Dry runs see the project at {@code /src}. */
public final class ListFiles {
  static final String FOLDER = "CMAKE_CURRENT_SOURCE_DIR";
  private static final String ROOT = "/src/";

  private final ProjectFiles checkout;
  private final String source;
  private final Map<String, List<Statement>> parsed = new HashMap<>();
  private final Map<String, String> modules = new HashMap<>();

  /** {@code source} is the folder in the checkout that holds the top CMakeLists.txt. */
  public ListFiles(ProjectFiles checkout, String source) {
    this.checkout = checkout;
    this.source = source;
    for (String file : checkout.named(".*\\.cmake")) {
      modules.putIfAbsent(Files.getNameWithoutExtension(file), ROOT + file);
    }
  }

  /** Follows what CMake would do on that host, given these options on its command line. */
  public Trace dryRun(BuildHost host, Map<String, String> options) {
    return new Interpreter(this, host).run(resolve(ROOT, source), options);
  }

  /** The paths in the checkout that a call's arguments may stand for. */
  public Stream<String> named(Trace.Call call) {
    // A call in a macro or an included file takes its paths from the folder of its caller.
    return Stream.of(resolve(ROOT, source), resolve(ROOT, call.place() + "/.."))
        .flatMap(folder -> call.arguments().stream().map(path -> shown(resolve(folder, path))));
  }

  static String resolve(String folder, String path) {
    return Files.simplifyPath(path.startsWith("/") ? path : folder + "/" + path);
  }

  /** A path as the project's author knows it. */
  static String shown(String path) {
    return path.startsWith(ROOT) ? path.substring(ROOT.length()) : path;
  }

  Truth exists(String path) {
    String simple = resolve(ROOT, path);
    if (path.isEmpty()) {
      return Truth.NO;
    }
    return Values.isKnown(path) && simple.startsWith(ROOT)
        ? Truth.of(checkout.has(shown(simple)))
        : Truth.MAYBE;
  }

  /** The file on the module path or, as that may be unknown, the topmost of that name. */
  Optional<String> module(String name, List<String> modulePath) {
    return modulePath.stream()
        .map(folder -> resolve(folder, name + ".cmake"))
        .filter(path -> exists(path) == Truth.YES)
        .findFirst()
        .or(
            () ->
                Optional.ofNullable(modules.get(name))
                    .filter(path -> !modulePath.stream().allMatch(Values::isKnown)));
  }

  List<Statement> read(String path) {
    return parsed.computeIfAbsent(
        shown(path), file -> ListFileParser.parse(file, checkout.text(file)));
  }
}
