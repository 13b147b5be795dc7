package dev.varve.input.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.varve.OutputFiles;
import dev.varve.format.layer.FileTree;
import dev.varve.format.layer.Layers;
import dev.varve.format.layer.ListedTree;
import dev.varve.format.tar.BodySpool;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.sandbox.docker.LoadArchive;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/**
 * An image, or its root file system, as files of the host.
 *
 * @param names that an archive gives the image
 */
public record FileOutput(Form form, Path path, List<String> names) {
  /** What is written. */
  public enum Form {
    /** A tar that {@code docker load} reads, and that is an OCI layout too. */
    ARCHIVE,
    ROOTFS_TAR,
    ROOTFS_FOLDER
  }

  public ImageSink sink(Store store) {
    return (image, attached) -> {
      Files.createDirectories(
          form == Form.ROOTFS_FOLDER ? path : path.toAbsolutePath().resolveSibling(""));
      if (form == Form.ARCHIVE) {
        OutputFiles.replace(path, new LoadArchive(image, names));
        return;
      }
      FileTree tree =
          ListedTree.of(
              IntStream.range(0, image.manifest().layers().size())
                  .<Entries>mapToObj(index -> sink -> Layers.read(image, index, sink))
                  .toList());
      try (BodySpool spool = new BodySpool(store.scratch())) {
        Entries all = sink -> tree.into(sink, spool);
        if (form == Form.ROOTFS_TAR) {
          OutputFiles.replace(path, all::writeTar);
        } else {
          unpack(all);
        }
      }
    };
  }

  /**
   * Each folder comes before what is in it, and is made a real one, so no link is ever followed.
   */
  private void unpack(Entries all) throws IOException {
    all.into(
        (entry, body) -> {
          Path file = path.resolve(entry.name().text());
          boolean folder = entry.type() == Entry.Type.DIRECTORY;
          if (!(folder && Files.isDirectory(file, NOFOLLOW_LINKS))) {
            Files.deleteIfExists(file);
          }
          switch (entry.type()) {
            case DIRECTORY -> Files.createDirectories(file);
            case FILE -> OutputFiles.write(file, body::transferTo);
            case SYMLINK ->
                Files.createSymbolicLink(file, Path.of(new String(entry.linkTarget(), UTF_8)));
            case HARDLINK -> Files.createLink(file, path.resolve(entry.hardlinkTarget().text()));
            default -> {
              // Only root could make a device, and a pipe holds nothing.
            }
          }
          if (folder || entry.type() == Entry.Type.FILE) {
            Files.setAttribute(file, "unix:mode", (entry.mode() & 0777) | (folder ? 0700 : 0));
          }
        });
  }
}
