package dev.varve.recipe.stage;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import dev.varve.InputException;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Json;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.Policy;
import dev.varve.recipe.Position;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.Settings;
import dev.varve.recipe.dockerfile.DockerfileParser;
import dev.varve.recipe.dockerfile.Expansion;
import dev.varve.recipe.dockerfile.Instruction;
import dev.varve.recipe.dockerfile.InstructionForms;
import dev.varve.recipe.dockerfile.Stage;
import dev.varve.recipe.plan.Graph;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.source.Base;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.io.function.IORunnable;

/** Reads the stages that a Dockerfile's target needs, and no others, instruction by instruction. */
public final class StageCompiler {
  private static final String PLATFORM = "linux/amd64";

  private final Dockerfile file;
  private final DockerfileOptions options;
  private final IOFunction<Base, ImageConfig> images;
  private final NamedContexts contexts;
  private final StageLayers layers;
  private final Map<String, String> arguments;
  private final Map<String, String> globals = new HashMap<>();
  private final Map<Integer, StageState> done = new HashMap<>();
  private final List<String> warnings = new ArrayList<>();
  private final List<String> notices = new ArrayList<>();

  /** Has its place in the message already. */
  private static final class Located extends InputException {
    private static final long serialVersionUID = 1;

    Located(Instruction instruction, InputException cause) {
      super(instruction.position() + ": " + cause.getMessage(), cause);
    }
  }

  private StageCompiler(Dockerfile file, IOFunction<Base, ImageConfig> images) {
    this.file = file;
    this.options = file.options();
    this.images = images;
    this.contexts = new NamedContexts(options.contexts());
    this.layers = new StageLayers(options.ccache());
    this.arguments = new HashMap<>(options.arguments());
  }

  /** {@code images} is asked for each image that is needed. */
  public static CompiledStages compile(Dockerfile file, IOFunction<Base, ImageConfig> images)
      throws IOException {
    return new StageCompiler(file, images).compile();
  }

  private CompiledStages compile() throws IOException {
    setGpuArguments();
    readGlobals();
    if (file.parsed()
        .directives()
        .getOrDefault("check", "")
        .matches("(?i).*error\\s*=\\s*true.*")) {
      warnings.add(
          file.path()
              + " asks that Docker's build checks fail the build, and Varve runs none of them");
    }
    StageState target = finished(file.target());
    ObjectNode settings = target.settings;
    new TreeMap<>(options.labels())
        .forEach((name, value) -> settings.withObjectProperty("Labels").put(name, value));
    settings.removeIf(
        value ->
            value.isNull()
                || (value.isContainerNode() ? value.isEmpty() : value.asText().isEmpty()));
    Graph graph = layers.graph(target.files, file.stages().stream().map(this::label).toList());
    Recipe recipe =
        new Recipe(
            file.name(),
            options.targets(),
            Targets.NONE,
            false,
            Settings.NONE,
            new Policy(false, List.of()),
            List.of(),
            graph.nodes().stream().map(Node::layer).toList(),
            List.of(),
            warnings);
    return new CompiledStages(
        recipe, graph, target.files, settings, target.author, target.history, notices);
  }

  private void setGpuArguments() {
    Map<String, String> found =
        GpuArguments.values(file.parsed().instructions(), options.targets());
    found.forEach(
        (name, value) -> {
          if (arguments.putIfAbsent(name, value) == null) {
            notices.add("--targets sets " + name + "=" + value);
          }
        });
    if (found.isEmpty() && !options.targets().isEmpty()) {
      notices.add(
          "--targets sets no argument, since "
              + file.path()
              + " has no ARG for its GPUs that Varve knows");
    }
  }

  /** The automatic arguments, and those before the first {@code FROM}. */
  private void readGlobals() throws IOException {
    for (String side : List.of("BUILD", "TARGET")) {
      Map.of("PLATFORM", PLATFORM, "OS", "linux", "OSVERSION", "", "ARCH", "amd64", "VARIANT", "")
          .forEach((name, value) -> globals.put(side + name, value));
    }
    globals.put("TARGETSTAGE", file.target().name().isEmpty() ? "default" : file.target().name());
    globals.replaceAll(arguments::getOrDefault);
    for (Instruction instruction : file.parsed().instructions()) {
      if (instruction.keyword().equals("FROM")) {
        return;
      }
      at(instruction, () -> declare(instruction, globals));
    }
  }

  private void declare(Instruction arg, Map<String, String> scope) {
    for (String word : arg.arguments()) {
      String[] pair = word.split("=", 2);
      String value =
          arguments.containsKey(pair[0])
              ? arguments.get(pair[0])
              : pair.length == 2
                  ? Expansion.word(pair[1], file.parsed().escape(), scope)
                  : globals.get(pair[0]);
      if (value != null) {
        scope.put(pair[0], value);
      }
    }
  }

  private static void at(Instruction instruction, IORunnable work) throws IOException {
    try {
      work.run();
    } catch (InputException e) {
      throw e instanceof Located ? e : new Located(instruction, e);
    }
  }

  /** Its name, unless it has none or a later stage has the same. */
  private String label(Stage stage) {
    return file.named(stage.name())
        .filter(last -> last.index() == stage.index())
        .map(Stage::name)
        .orElse(
            "stage"
                + (file.named("stage-" + stage.index()).isPresent() ? ":" : "-")
                + stage.index());
  }

  private StageState finished(Stage stage) throws IOException {
    if (!done.containsKey(stage.index())) {
      Optional<FileOrigin> standIn = contexts.find(stage.name());
      at(
          stage.from(),
          () ->
              done.put(
                  stage.index(),
                  standIn.isPresent() ? startOn(standIn.get(), stage) : begin(stage)));
      for (Instruction instruction :
          standIn.isPresent() ? List.<Instruction>of() : stage.instructions()) {
        at(instruction, () -> apply(instruction, stage));
      }
    }
    return requireNonNull(done.get(stage.index()));
  }

  /** Reads a {@code FROM}, and the {@code ONBUILD} triggers of what it names. */
  private StageState begin(Stage stage) throws IOException {
    String platform =
        Expansion.word(stage.from().value("platform"), file.parsed().escape(), globals);
    if (!platform.matches("(?i)|linux|(linux/)?(amd64|x86_64)(/v[1-4])?")) {
      throw new InputException(
          "Varve builds for " + PLATFORM + " alone, and this stage is for " + platform);
    }
    String written = stage.from().arguments().get(0);
    String base = Expansion.word(written, file.parsed().escape(), globals);
    if (base.isEmpty()) {
      throw new InputException(
          written
              + " is empty; declare it with ARG before the first FROM, and give it a value there or with --build-arg");
    }
    Optional<Stage> parent =
        Lists.reverse(file.stages().subList(0, stage.index())).stream()
            .filter(earlier -> earlier.name().equals(base))
            .findFirst();
    StageState state =
        parent.isPresent()
            ? finished(parent.get()).child(label(stage))
            : startOn(contexts.find(base).orElse(NamedContexts.image(base)), stage);
    List<String> triggers = state.texts("OnBuild");
    state.settings.remove("OnBuild");
    done.put(stage.index(), state);
    for (String trigger : triggers) {
      for (Instruction instruction :
          DockerfileParser.parse(trigger, line -> new Position("ONBUILD of " + base, 0))
              .instructions()) {
        InstructionForms.check(instruction);
        if (instruction.keyword().equals("FROM")) {
          throw instruction.error("a trigger cannot be a FROM");
        }
        apply(instruction, stage);
      }
    }
    return state;
  }

  private StageState startOn(FileOrigin origin, Stage stage) throws IOException {
    FileOrigin.Rootfs rootfs =
        origin instanceof FileOrigin.Rootfs image ? image : FileOrigin.Rootfs.SCRATCH;
    ObjectNode settings =
        rootfs.image().isPresent()
            ? images.apply(rootfs.image().get()).settings()
            : Json.object().put("WorkingDir", "/");
    StageState state = new StageState(label(stage), rootfs, settings, file.parsed().escape());
    if (!rootfs.equals(origin)) {
      List<StageStep.Copied> all = List.of(new StageStep.Copied(origin, "/", "", false));
      record(
          new StageStep.CopyLine(
              stage.from().text(), state.files, all, "/", "", new FileMode(""), List.of(), false),
          stage.from(),
          state);
    }
    return state;
  }

  private void apply(Instruction instruction, Stage stage) throws IOException {
    StageState state = requireNonNull(done.get(stage.index()));
    switch (instruction.keyword()) {
      case "RUN" ->
          record(
              new RunReader(instruction, state, options).read(name -> origin(name, stage)),
              instruction,
              state);
      case "ADD", "COPY" ->
          record(
              new CopyReader(instruction, state).read(origin(instruction.value("from"), stage)),
              instruction,
              state);
      case "WORKDIR" -> {
        String written = state.expand(instruction.arguments().get(0));
        String folder = state.absolute(written);
        state.settings.put("WorkingDir", written.startsWith("/") ? written : folder);
        record(
            new StageStep.WorkdirLine(instruction.text(), state.files, folder, state.user()),
            instruction,
            state);
      }
      default -> {
        if (instruction.keyword().equals("ARG")) {
          declare(instruction, state.variables);
        } else {
          ConfigInstructions.apply(instruction, state);
        }
        state.history.add(new CompiledStages.HistoryLine(instruction.text(), ""));
      }
    }
  }

  private void record(StageStep step, Instruction instruction, StageState state) {
    state.history.add(
        new CompiledStages.HistoryLine(
            step.text(), layers.add(step, instruction.position(), state)));
  }

  /**
   * What a {@code from} names: a stage, by its name or its number, a named context, or an image.
   */
  private FileOrigin origin(String name, Stage reader) throws IOException {
    if (name.isEmpty()) {
      return file.context();
    }
    if (name.contains("$")) {
      throw new InputException(
          "'from' expands no variable; add a stage such as 'FROM "
              + name
              + " AS source', and name that");
    }
    Integer index = Ints.tryParse(name);
    Optional<Stage> stage =
        index == null
            ? file.named(name)
            : file.stages().stream().filter(one -> one.index() == index).findFirst();
    if (index != null || stage.isPresent()) {
      Stage earlier =
          stage
              .filter(one -> one.index() < reader.index())
              .orElseThrow(
                  () ->
                      new InputException(
                          "the stage '" + name + "' must come before the one that reads it"));
      Optional<FileOrigin> standIn =
          contexts.find(earlier.name()).filter(given -> !(given instanceof FileOrigin.Rootfs));
      return standIn.isPresent() ? standIn.get() : finished(earlier).files;
    }
    FileOrigin origin = contexts.find(name).orElse(NamedContexts.image(name));
    if (origin instanceof FileOrigin.Rootfs rootfs && rootfs.image().isPresent()) {
      images.apply(rootfs.image().get());
    }
    return origin;
  }
}
