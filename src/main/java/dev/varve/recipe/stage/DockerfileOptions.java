package dev.varve.recipe.stage;

import dev.varve.gpu.rocm.Targets;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What the command line says about a Dockerfile.
 *
 * @param context the build context, if it is not the Dockerfile's folder
 * @param target the stage to build; empty for the last
 * @param contexts what stands in for an image or a stage, as {@code --build-context} has it
 * @param agents the sockets of SSH agents, by their ids
 * @param uncached the stages whose steps run even if they are cached
 * @param pull whether an image that the engine holds is passed over
 * @param ccache whether {@code RUN} gets the compile cache
 */
public record DockerfileOptions(
    Optional<Path> context,
    String target,
    Map<String, String> arguments,
    Map<String, String> contexts,
    Map<String, String> labels,
    Map<String, Path> agents,
    Set<String> uncached,
    Targets targets,
    boolean network,
    boolean pull,
    boolean ccache) {}
