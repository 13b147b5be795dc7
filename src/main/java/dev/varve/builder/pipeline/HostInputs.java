package dev.varve.builder.pipeline;

import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import com.google.common.io.MoreFiles;
import dev.varve.InputException;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.input.image.OciLayout;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.input.resolve.ResolvedStages;
import dev.varve.input.seen.Dependencies;
import dev.varve.input.source.Sources;
import dev.varve.recipe.BuildFile;
import dev.varve.recipe.Conda;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.source.Base;
import dev.varve.recipe.source.GitSource;
import dev.varve.recipe.source.LocalSource;
import dev.varve.recipe.source.Source;
import dev.varve.recipe.source.UrlSource;
import dev.varve.recipe.stage.FileOrigin;
import dev.varve.recipe.stage.StageStep;
import dev.varve.recipe.yaml.ImageFile;
import dev.varve.storage.net.Downloader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The files of the host that a build reads. A stamp holds while they stay as they are, and a
 * fleet's workers are sent them.
 *
 * @param files all but what lies in a layout or in a local source
 */
record HostInputs(
    List<Path> files, List<Base> images, List<Source> sources, List<FileOrigin.Folder> contexts) {

  /** Those that are known before the file is resolved. */
  static HostInputs of(BuildFile file) {
    return of(file, List.of(), List.of(), List.of());
  }

  static HostInputs of(BuildFile file, ResolvedImage image) {
    Optional<ResolvedStages> stages = image.stages();
    List<Base> bases =
        stages.stream()
            .flatMap(known -> known.images().entrySet().stream())
            .map(
                one ->
                    one.getValue().lock().source().startsWith("docker-daemon:")
                        ? new Base.Daemon(one.getKey().describe())
                        : one.getKey())
            .toList();
    return of(
        file,
        image.graph().nodes().stream().map(Node::layer).toList(),
        bases,
        stages.map(ResolvedStages::folders).orElse(List.of()));
  }

  /** The folders of the host that a layer takes files from. */
  static Stream<Path> folders(Node node) {
    Stream<FileOrigin> origins =
        node.work().actions().stream()
            .flatMap(
                action ->
                    action instanceof StageStep step ? step.origins().stream() : Stream.empty());
    return Stream.concat(
        node.work().localSources().stream().map(LocalSource::path),
        origins.flatMap(
            origin ->
                origin instanceof FileOrigin.Folder folder
                    ? Stream.of(folder.path())
                    : Stream.empty()));
  }

  private static HostInputs of(
      BuildFile file, List<Layer> layers, List<Base> bases, List<FileOrigin.Folder> contexts) {
    List<Path> files = new ArrayList<>(file.files());
    files.add(file.lockPath());
    contexts.forEach(folder -> files.addAll(folder.ignoreFiles()));
    List<Base> images =
        new ArrayList<>(
            file instanceof ImageFile recipe
                ? Stream.concat(Stream.of(recipe.base()), recipe.runtimeBase().stream()).toList()
                : bases);
    for (Layer layer : layers) {
      layer.work().patches().forEach(patch -> files.add(patch.file()));
      layer.work().conda().flatMap(Conda::file).ifPresent(files::add);
      layer.work().packages().orElse(Packages.NONE).repositories().stream()
          .forEach(repository -> Downloader.file(repository.key().url()).ifPresent(files::add));
    }
    List<Source> sources =
        layers.stream().flatMap(layer -> layer.work().sources().stream()).distinct().toList();
    sources.forEach(source -> source.fromImage().ifPresent(images::add));
    for (Base image : images) {
      if (image instanceof Base.Layout layout) {
        files.addAll(OciLayout.files(layout.folder(), List.of()));
      } else if (image instanceof Base.Archive archive) {
        files.add(archive.file());
      } else if (image instanceof Base.Rootfs rootfs) {
        files.add(rootfs.file());
      }
    }
    return new HostInputs(files, images, sources, contexts);
  }

  /** Local sources note themselves, as they are scanned. */
  void noteIn(Dependencies seen) throws IOException {
    for (Path file : files) {
      seen.input(file);
    }
  }

  /** Sends each under its absolute path, and returns the sink. */
  EntrySink into(Sources opener, EntrySink sink) throws IOException {
    Set<Path> all = new LinkedHashSet<>(files);
    for (Base image : images) {
      if (image instanceof Base.Daemon) {
        throw new InputException(
            "another machine cannot read " + image.describe() + "; push it to a registry");
      }
      if (image instanceof Base.Layout layout) {
        MoreFiles.fileTraverser().breadthFirst(layout.folder()).forEach(all::add);
      }
    }
    for (Source source : sources) {
      if (source instanceof GitSource git && !git.isRemote()) {
        throw new InputException(
            "another machine cannot read the repository %s; name its remote address, or take it as a 'path'"
                .formatted(git.url()));
      }
    }
    for (UrlSource download : Iterables.filter(sources, UrlSource.class)) {
      Downloader.file(download.url()).ifPresent(all::add);
    }
    for (LocalSource local : Iterables.filter(sources, LocalSource.class)) {
      local.ignoreFile().ifPresent(all::add);
      all.add(local.path().resolve(LocalSource.IGNORE_FILE));
      Path folder =
          Files.isDirectory(local.path()) ? local.path() : local.path().resolveSibling("");
      sink.add(Entry.directory(name(folder), 0755));
      Source atTop =
          new LocalSource(
              local.path(),
              local.ignoreFile(),
              local.dockerignore(),
              local.ignore(),
              local.keepGit(),
              "");
      opener.open(atTop).into(sink.below(name(folder)));
    }
    for (Path path : Sets.filter(all, Files::isRegularFile)) {
      boolean runs =
          Files.getPosixFilePermissions(path).contains(PosixFilePermission.OWNER_EXECUTE);
      sink.addFile(name(path), runs ? 0755 : 0644, path);
    }
    // Last, since the modes of a context's files count.
    for (FileOrigin.Folder folder : contexts) {
      opener.context(folder).sendUsed(sink.below(name(folder.path())));
    }
    return sink;
  }

  private static Name name(Path path) {
    return Name.of(path.toAbsolutePath().normalize().toString());
  }
}
