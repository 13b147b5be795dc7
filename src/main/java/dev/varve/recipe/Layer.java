package dev.varve.recipe;

import dev.varve.gpu.rocm.Targets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * One layer of an image: what it sees, what it does, and what it hands on.
 *
 * @param name unique in the image; {@code NAME/ITEM} for each repeat of a repeated layer
 * @param parameters resolved values; the items of a list are joined by line feeds
 * @param hip present if the layer compiles device code
 * @param settings what the layer adds to the image, and to the layers that see it
 */
public record Layer(
    String name,
    Position position,
    Map<String, String> parameters,
    Needs needs,
    Optional<Hip> hip,
    Work work,
    SandboxOptions sandbox,
    Output output,
    Resources resources,
    Settings settings) {
  /** The variable in which scripts find the parameter with this name. */
  public static String variable(String parameter) {
    return "PARAM_" + parameter.toUpperCase(Locale.ROOT).replace('-', '_');
  }

  /** This layer with no cache mount but ccache's. */
  public Layer withoutCaches() {
    SandboxOptions plain =
        new SandboxOptions(
            sandbox.network(),
            sandbox.devices(),
            sandbox.simulatedGpus(),
            sandbox.secrets(),
            Map.of(),
            sandbox.ccache());
    return new Layer(
        name, position, parameters, needs, hip, work, plain, output, resources, settings);
  }

  /** A layer that no recipe lists, which sees the base alone. */
  public static Layer ofVarve(
      String name, Position position, boolean ships, Work work, Output output) {
    return new Layer(
        name,
        position,
        Map.of(),
        new Needs(Optional.of(List.of()), List.of(), Optional.of(ships)),
        Optional.empty(),
        work,
        SandboxOptions.CLOSED,
        output,
        Resources.DEFAULT,
        Settings.NONE);
  }

  public Layer withWork(Work other) {
    return as(name, other, output);
  }

  public Layer as(String called, Work does, Output gives) {
    return new Layer(
        called, position, parameters, needs, hip, does, sandbox, gives, resources, settings);
  }

  /**
   * What a layer's container is made of. Every name is that of a layer in the image.
   *
   * @param layers absent if the layer needs every shipped layer above it
   * @param buildOnly layers that are in the container but need not be in the image
   * @param ship absent if the layer ships unless it is only ever a build-only need
   */
  public record Needs(
      Optional<List<String>> layers, List<String> buildOnly, Optional<Boolean> ship) {}

  /**
   * The promise that a layer's device code serves these GPUs.
   *
   * @param exempt patterns of files that are not held to it
   */
  public record Hip(Targets targets, List<String> exempt) {}

  /**
   * What a step may reach besides its files.
   *
   * @param simulatedGpus the GPUs that it can be shown; it starts on the first
   * @param caches folders that outlive the step, by name
   */
  public record SandboxOptions(
      boolean network,
      List<String> devices,
      Targets simulatedGpus,
      List<String> secrets,
      Map<String, String> caches,
      boolean ccache) {
    public static final SandboxOptions CLOSED =
        new SandboxOptions(false, List.of(), Targets.NONE, List.of(), Map.of(), false);
  }

  /**
   * Where the files that a step wrote go. Patterns are absolute, but for exports, which may be
   * relative to {@code /src}.
   *
   * @param include the only files to keep; empty if that is all of them
   * @param runtime the files of a runtime image; absent if that is all of them
   * @param userWritten the patterns that come from no built-in layer, and so are expected to match
   */
  public record Output(
      List<String> include,
      List<String> exclude,
      Optional<List<String>> runtime,
      List<String> export,
      Set<String> userWritten) {
    /** Stands among the runtime patterns for the files that the image's programs load. */
    public static final String NEEDED = "needed";

    public static final Output ALL =
        new Output(List.of(), List.of(), Optional.empty(), List.of(), Set.of());

    /** Whether the layer holds all that its step wrote. */
    public boolean keepsAll() {
      return include.isEmpty() && exclude.isEmpty();
    }
  }

  /**
   * What a step uses of the machine, in bytes. None of it enters a key.
   *
   * @param size the layer's expected size on disk, or 0 if it is not stated
   */
  public record Resources(long compileMemory, long linkMemory, boolean physicalCores, long size) {
    public static final Resources DEFAULT = new Resources(1_000_000_000L, 2_000_000_000L, false, 0);
  }
}
