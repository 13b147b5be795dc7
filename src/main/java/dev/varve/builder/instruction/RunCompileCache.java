package dev.varve.builder.instruction;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.builder.copy.StageFiles;
import dev.varve.builder.step.CompileCounts;
import dev.varve.format.layer.FileTree;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.recipe.plan.Environment;
import dev.varve.recipe.plan.Machine;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.plan.Script;
import dev.varve.recipe.stage.StageStep;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.Toolbox;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Under {@code --ccache}, puts the compile cache in front of the compilers of a {@code RUN}. That
 * takes bash.
 */
final class RunCompileCache {
  private static final String FOLDER = "/varve";
  private static final String LIBRARY = FOLDER + "/steps.sh";
  private static final String LAUNCHER = FOLDER + "/ccache.d/launcher/ccache";

  /** CMake would look for ROCm beside the stand-in for Clang, and has launchers anyway. */
  private static final Pattern CONFIGURES = Pattern.compile("\\b(cmake|pip3?|uv|python[\\d.]*)\\s");

  private final StageFiles below;
  private final StageStep.RunLine line;
  private final boolean mounted;
  private final boolean used;

  RunCompileCache(Node node, StageFiles below, StageStep.RunLine line) throws IOException {
    this.below = below;
    this.line = line;
    FileTree image = below.tree();
    mounted = node.layer().sandbox().ccache();
    used = mounted && image.entry(image.resolve(Name.of("bin/bash"))).isPresent();
  }

  /** Those that are no part of the layer. */
  List<String> folders() {
    return mounted ? List.of(FOLDER) : List.of();
  }

  void install(Sandbox sandbox) throws IOException {
    if (used) {
      sandbox.copyIn(
          "/",
          sink -> {
            sink.add(Entry.directory(Name.of(FOLDER), 0777));
            sink.add(Entry.directory(Name.of(Environment.CCACHE_FOLDER), 0777));
            sink.addFile(LIBRARY, Script.library().getBytes(UTF_8));
          });
    }
  }

  List<String> around(List<String> program) {
    List<String> start =
        List.of("/bin/bash", "-c", "source " + LIBRARY + " && varve_cache_line \"$@\"", "varve");
    return used ? Stream.concat(start.stream(), program.stream()).toList() : program;
  }

  Map<String, String> variables(Machine.Jobs jobs) {
    Map<String, String> all = new TreeMap<>(Environment.CCACHE);
    all.replaceAll((name, value) -> name.endsWith("_LAUNCHER") ? LAUNCHER : value);
    // The launcher sets it, so that the line still has its own.
    all.remove("CCACHE_DIR");
    all.putAll(
        Map.of(
            "CCACHE_STATSLOG",
            CompileCounts.LOG,
            "VARVE_SLOTS",
            Integer.toString(jobs.compile()),
            "VARVE_LINE",
            CONFIGURES.matcher(line.text()).find() ? "configures" : "compiles"));
    return used ? all : Map.of();
  }

  /** A link that was made to {@code $(which ccache)} is to lead to the image's. */
  Entry unwrapped(Entry entry) throws IOException {
    if (!used || entry.type() != Entry.Type.SYMLINK || !entry.link().latin1().equals(LAUNCHER)) {
      return entry;
    }
    Name real = below.program("ccache", line.env()).orElse(Name.of("usr/bin/ccache"));
    return Entry.symlink(entry.name(), ("/" + real.text()).getBytes(UTF_8))
        .withOwner(entry.uid(), entry.gid())
        .withMtime(entry.mtime());
  }

  /** Absent if it compiled nothing. */
  Optional<String> counts(Sandbox sandbox) throws IOException {
    return used && Toolbox.read(sandbox, CompileCounts.LOG).length > 0
        ? Optional.of(CompileCounts.describe(sandbox))
        : Optional.empty();
  }
}
