package dev.varve.recipe;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * A conda environment to make.
 *
 * @param packages as conda takes them, such as {@code numpy>=2}
 * @param channels the first has the highest priority
 * @param file the {@code environment.yml} that some of those were read from
 */
public record Conda(
    List<String> packages, List<String> channels, String prefix, Optional<Path> file) {}
