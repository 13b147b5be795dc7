package dev.varve.builder.pipeline;

import dev.varve.InputException;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.input.source.Sources;
import dev.varve.recipe.Base;
import dev.varve.recipe.GitSource;
import dev.varve.recipe.Layer;
import dev.varve.recipe.LocalSource;
import dev.varve.recipe.Source;
import dev.varve.recipe.yaml.ImageFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.stream.Stream;

/** The files of the host that a build reads, for another machine that is to find the same keys. */
record BuildContents(ImageFile file, ResolvedImage image, Sources sources) {
  /** Sends each under its absolute path, and returns the sink. */
  EntrySink into(EntrySink sink) throws IOException {
    Set<Path> files = new LinkedHashSet<>(file.files());
    files.add(file.lockPath());
    files.addAll(BuildDependencies.filesOf(image.recipe()));
    addImage(file.base(), files);
    Set<LocalSource> locals = new LinkedHashSet<>();
    for (Layer layer : image.recipe().layers()) {
      for (LocalSource local : layer.work().localSources()) {
        locals.add(local);
        local.ignoreFile().ifPresent(files::add);
        files.add(local.path().resolve(LocalSource.IGNORE_FILE));
      }
      for (Source source : layer.work().fetchedSources()) {
        if (source.fromImage().isPresent()) {
          addImage(source.fromImage().get(), files);
        } else if (source instanceof GitSource git && !git.isRemote()) {
          throw new InputException(
              "another machine cannot read the repository "
                  + git.url()
                  + "; name its remote address, or take it as a 'path'");
        }
      }
    }
    for (LocalSource local : locals) {
      Path folder =
          Files.isDirectory(local.path()) ? local.path() : local.path().resolveSibling("");
      sink.add(Entry.directory(name(folder), 0755));
      sources
          .open(
              new LocalSource(
                  local.path(), local.ignoreFile(), local.ignore(), local.keepGit(), ""))
          .into(sink.below(name(folder)));
    }
    for (Path path : files) {
      if (Files.isRegularFile(path)) {
        sink.addFile(
            name(path),
            Files.getPosixFilePermissions(path).contains(PosixFilePermission.OWNER_EXECUTE)
                ? 0755
                : 0644,
            path);
      }
    }
    return sink;
  }

  private static void addImage(Base base, Set<Path> files) throws IOException {
    if (base instanceof Base.Daemon) {
      throw new InputException(
          "another machine cannot read " + base.describe() + "; push it to a registry");
    }
    if (base instanceof Base.Layout layout) {
      try (Stream<Path> all = Files.walk(layout.folder())) {
        all.forEach(files::add);
      }
    }
    files.addAll(BuildDependencies.filesOf(base));
  }

  private static Name name(Path path) {
    return Name.of(path.toAbsolutePath().normalize().toString());
  }
}
