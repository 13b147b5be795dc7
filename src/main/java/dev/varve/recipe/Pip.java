package dev.varve.recipe;

import java.util.List;
import java.util.Optional;

/**
 * Python packages to install.
 *
 * @param requirements requirement files, relative to {@code /src}
 * @param venv a virtual environment to make and install into
 * @param buildOnly whether they go into a virtual environment that only this step sees
 */
public record Pip(
    String python,
    List<String> packages,
    List<String> requirements,
    Optional<String> indexUrl,
    List<String> extraIndexUrls,
    Optional<String> venv,
    boolean buildOnly) {}
