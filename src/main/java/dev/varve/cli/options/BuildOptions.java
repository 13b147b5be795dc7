package dev.varve.cli.options;

import static dev.varve.builder.pipeline.Options.Flag.KEEP_FAILED;
import static dev.varve.builder.pipeline.Options.Flag.LOCKED;
import static dev.varve.builder.pipeline.Options.Flag.NO_CACHE;
import static dev.varve.builder.pipeline.Options.Flag.NO_TESTS;
import static dev.varve.builder.pipeline.Options.Flag.REPACK;
import static dev.varve.builder.pipeline.Options.Flag.RUNTIME;
import static dev.varve.builder.pipeline.Options.Flag.SLIM;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Maps;
import dev.varve.Host;
import dev.varve.InputException;
import dev.varve.builder.pipeline.Options;
import dev.varve.storage.cache.CacheOptions;
import dev.varve.storage.registry.Reference;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** How layers are made and kept. */
public final class BuildOptions {
  @Option(names = "--runtime", description = "Ship only each layer's runtime part.")
  private boolean runtime;

  @Option(names = "--slim", description = "Cut other GPUs' code out of the image's libraries.")
  private boolean slim;

  @Option(
      names = "--repack",
      description = "Ship the whole image, base included, as blobs by package.")
  private boolean repack;

  @Option(names = "--no-tests", description = "Ship the image without running its tests.")
  private boolean noTests;

  @Option(names = "--locked", description = "Refuse anything that the lock file does not pin.")
  private boolean locked;

  @Option(names = "--no-cache", description = "Run every step, with empty cache mounts.")
  private boolean noCache;

  @Option(
      names = "--cache",
      paramLabel = "REPO",
      description = "Read and write layers in this registry repository too.")
  private @Nullable String cache;

  @Option(names = "--cache-read-only", description = "Write nothing to the --cache repository.")
  private boolean readOnly;

  @Option(
      names = "--cache-downloads",
      description = "Keep packages and sources in the --cache repository.")
  private boolean downloads;

  @Option(
      names = "--cache-mounts",
      description = "Carry ccache and other cache mounts in the --cache repository.")
  private boolean mounts;

  @Mixin private PackingOptions packing = new PackingOptions();

  @Option(
      names = {"-j", "--jobs"},
      paramLabel = "N",
      description = "The cores that steps share. Default: the runner's.")
  private @Nullable Integer jobs;

  @Option(
      names = "--parallel",
      paramLabel = "N",
      description = "The most layers to build at once. Default: 2 to 4, by cores.")
  private @Nullable Integer parallel;

  @Option(
      names = "--secret",
      paramLabel = "NAME=FILE|NAME=env:VAR",
      description = "A secret for the layers that ask for it.")
  private List<String> secrets = new ArrayList<>();

  /** The files that secrets are read from. */
  public List<Path> secretFiles() {
    return secrets.stream()
        .map(secret -> secret.substring(secret.indexOf('=') + 1))
        .filter(source -> !source.startsWith("env:"))
        .map(Path::of)
        .toList();
  }

  public Options resolve(Host host) throws IOException {
    if (cache == null && (readOnly || downloads || mounts)) {
      throw new InputException(
          "--cache-read-only, --cache-downloads and --cache-mounts need --cache REPO");
    }
    Map<Options.Flag, Boolean> flags =
        new EnumMap<>(Map.of(NO_CACHE, noCache, LOCKED, locked, RUNTIME, runtime, SLIM, slim));
    flags.putAll(
        Map.of(REPACK, repack, NO_TESTS, noTests, KEEP_FAILED, host.variable("CI").isEmpty()));
    return new Options(
        Set.copyOf(Maps.filterValues(flags, set -> set).keySet()),
        packing.resolve(),
        Optional.ofNullable(cache)
            .map(name -> new CacheOptions(Reference.parse(name), readOnly, downloads, mounts)),
        count("--jobs", jobs),
        count("--parallel", parallel),
        secrets(host));
  }

  private static OptionalInt count(String option, @Nullable Integer value) {
    if (value != null && value < 1) {
      throw new InputException(option + " must be 1 or more, not " + value);
    }
    return value == null ? OptionalInt.empty() : OptionalInt.of(value);
  }

  private Map<String, byte[]> secrets(Host host) throws IOException {
    Map<String, byte[]> values = new HashMap<>();
    for (String secret : secrets) {
      String[] pair = secret.split("=", 2);
      // Whoever misreads this option types the secret itself, so no error repeats the value.
      if (pair.length < 2) {
        throw new InputException("--secret takes NAME=FILE or NAME=env:VARIABLE");
      }
      values.put(pair[0], secret(pair[0], pair[1], host));
    }
    return values;
  }

  private static byte[] secret(String name, String source, Host host) throws IOException {
    if (source.startsWith("env:")) {
      String variable = source.substring("env:".length());
      String unset = "the secret %s is to come from %s, which is not set".formatted(name, variable);
      return host.variable(variable).orElseThrow(() -> new InputException(unset)).getBytes(UTF_8);
    }
    if (!Files.isReadable(Path.of(source))) {
      throw new InputException(
          "the secret %s names no readable file; --secret takes NAME=FILE or NAME=env:VARIABLE"
              .formatted(name));
    }
    return Files.readAllBytes(Path.of(source));
  }
}
