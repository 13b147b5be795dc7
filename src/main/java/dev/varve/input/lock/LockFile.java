package dev.varve.input.lock;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.google.common.collect.Maps;
import dev.varve.OutputFiles;
import dev.varve.format.oci.Digest;
import dev.varve.format.url.Url;
import dev.varve.recipe.Os;
import dev.varve.recipe.Pin;
import dev.varve.recipe.source.SourcePin;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A lock file: the pinned digests and versions that give a later build the same files. */
public record LockFile(
    BaseLock base,
    @JsonSetter(nulls = Nulls.SET) @Nullable BaseLock runtimeBase,
    SortedMap<String, LayerLock> layers) {
  /**
   * The base.
   *
   * @param source the base as the image file names it
   * @param digest absent for a base that is made from its {@code pins}
   */
  public record BaseLock(
      String source, @Nullable Digest digest, Os system, List<String> aptSources, List<Pin> pins) {
    /** For a base that is an image. */
    public static BaseLock of(String source, @Nullable Digest digest, Os system) {
      return new BaseLock(source, digest, system, List.of(), List.of());
    }
  }

  /**
   * One layer's downloads.
   *
   * @param request a digest of what was asked for, which tells when the entry is stale
   * @param parameters credentials are dropped from them
   * @param refs what its sources' tags and branches are pinned to
   */
  public record LayerLock(
      Digest request,
      Map<String, String> parameters,
      List<String> sources,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) @JsonSetter(nulls = Nulls.AS_EMPTY)
          Map<String, SourcePin> refs,
      List<Pin> pins) {
    public LayerLock {
      parameters = new TreeMap<>(Maps.transformValues(parameters, Url::redact));
    }
  }

  /** Reads a lock, if there is one. */
  public static Optional<LockFile> read(Path file) throws IOException {
    return Files.exists(file) ? Optional.of(LockFormat.read(file)) : Optional.empty();
  }

  /** Whether the file has credentials in it, as an older lock may. Reading drops them. */
  public static boolean holdsCredentials(Path file) throws IOException {
    return !Url.findAll(Files.readString(file)).isEmpty();
  }

  /** Replaces the file in one move, so that no reader sees half a lock. */
  public void write(Path file) throws IOException {
    OutputFiles.replace(file, out -> out.write(LockFormat.write(this).getBytes(UTF_8)));
  }
}
