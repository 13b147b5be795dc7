package dev.varve;

import com.google.common.base.Splitter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The programs that an environment's {@code PATH} finds. */
public record Programs(Map<String, String> environment) {
  public Optional<Path> find(String name, String... moreFolders) {
    return Stream.concat(
            Splitter.on(':').omitEmptyStrings().splitToStream(environment.getOrDefault("PATH", "")),
            Stream.of(moreFolders))
        .map(folder -> Path.of(folder, name))
        .filter(path -> Files.isRegularFile(path) && Files.isExecutable(path))
        .findFirst();
  }
}
