package dev.varve.recipe.stage;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.collect.Maps;
import dev.varve.InputException;
import dev.varve.recipe.dockerfile.Heredoc;
import dev.varve.recipe.dockerfile.Instruction;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.commons.io.function.IOFunction;

/** Reads {@code RUN}. */
record RunReader(Instruction instruction, StageState stage, DockerfileOptions options) {
  private static final String SCRIPTS = "/.varve/heredocs/";
  private static final Pattern PROXY = Pattern.compile("(?i)(https?|ftp|no|all)_proxy");

  /** {@code origins} finds what a mount's {@code from} names. */
  StageStep.RunLine read(IOFunction<String, FileOrigin> origins) throws IOException {
    if (!instruction.value("security").matches("|sandbox")
        || !instruction.values("device").isEmpty()) {
      throw new InputException(
          "Varve gives a RUN no privileges and no device, so it cannot do "
              + (instruction.values("device").isEmpty()
                  ? "--security=" + instruction.value("security")
                  : "--device"));
    }
    String network = instruction.value("network");
    if (!network.matches("|default|host|none")) {
      throw new InputException("--network is default, host or none, not '" + network + "'");
    }
    List<RunMount> mounts = new ArrayList<>();
    for (String text : instruction.values("mount")) {
      RunMount next =
          RunMount.parse(
              text,
              stage,
              origins,
              mounts.stream().filter(mount -> mount.type() == RunMount.Type.SSH).count());
      mounts.removeIf(next::hides);
      mounts.add(next);
    }
    List<String> command = command(mounts);
    if (command.isEmpty()) {
      throw new InputException("expected RUN COMMAND");
    }
    boolean online = network.equals("host") || (options.network() && !network.equals("none"));
    return new StageStep.RunLine(
        instruction.text(),
        stage.files,
        command,
        new LinkedHashMap<>(stage.variables),
        proxies(),
        stage.absolute(""),
        stage.user(),
        mounts,
        online);
  }

  /**
   * A heredoc that stands alone is the script. One that begins with {@code #!} is mounted, and run.
   */
  private List<String> command(List<RunMount> mounts) {
    if (instruction.heredocs().isEmpty()) {
      return stage.command(instruction);
    }
    String line = String.join(" ", instruction.arguments());
    if (Heredoc.opening(line).isEmpty()) {
      return stage.inShell(
          line + instruction.heredocs().stream().map(Heredoc::asWritten).collect(joining()));
    }
    Heredoc script = instruction.heredocs().get(0);
    if (!script.content().startsWith("#!")) {
      return stage.inShell(script.content());
    }
    String path = SCRIPTS + script.name().replaceAll("\\W", "_");
    mounts.add(
        RunMount.bind(new FileOrigin.Inline(script.name(), script.content(), 0755), "/", path));
    return stage.inShell(path);
  }

  /** These arguments need no {@code ARG}, and are set in both cases. */
  private Map<String, String> proxies() {
    Map<String, String> all = new TreeMap<>();
    Maps.filterKeys(new TreeMap<>(options.arguments()), name -> PROXY.matcher(name).matches())
        .forEach(
            (name, value) -> {
              all.put(Ascii.toUpperCase(name), value);
              all.put(Ascii.toLowerCase(name), value);
            });
    return Maps.filterValues(all, value -> !value.isEmpty());
  }
}
