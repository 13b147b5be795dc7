package dev.varve.input.resolve;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import dev.varve.input.lock.LockFile;
import dev.varve.recipe.source.Base;
import dev.varve.recipe.source.SourcePin;
import dev.varve.recipe.stage.CompiledStages;
import dev.varve.recipe.stage.Dockerfile;
import dev.varve.recipe.stage.FileOrigin;
import java.util.List;
import java.util.Map;

/**
 * A Dockerfile's stages, with the images and the addresses that they read.
 *
 * @param pins in a plan, those that the store has never looked up are missing
 * @param unpinned the names of what neither the Dockerfile nor its lock pins
 * @param lock what its lock file is to hold
 */
public record ResolvedStages(
    Dockerfile file,
    CompiledStages compiled,
    Map<Base, ResolvedBase> images,
    Map<FileOrigin.Remote, SourcePin> pins,
    List<String> unpinned,
    LockFile lock) {
  public ResolvedBase baseOf(FileOrigin.Rootfs rootfs) {
    return rootfs
        .image()
        .map(image -> requireNonNull(images.get(image)))
        .orElse(ResolvedBase.SCRATCH);
  }

  public boolean knows(FileOrigin origin) {
    return origin instanceof FileOrigin.Rootfs rootfs
        ? baseOf(rootfs).isKnown()
        : !(origin instanceof FileOrigin.Remote) || pins.containsKey(origin);
  }

  boolean isKnown() {
    return images.values().stream().allMatch(ResolvedBase::isKnown)
        && compiled.origins().stream().allMatch(this::knows);
  }

  /** The build contexts that are read. */
  public List<FileOrigin.Folder> folders() {
    return ImmutableList.copyOf(Iterables.filter(compiled.origins(), FileOrigin.Folder.class));
  }
}
