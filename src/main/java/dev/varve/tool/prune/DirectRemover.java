package dev.varve.tool.prune;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.attribute.BasicFileAttributeView;

/**
 * Deletes with the process's own rights, and stops at the first refusal.
 *
 * <p>It goes from open folder to open folder, as {@code rm} does, so a folder that is swapped for a
 * symlink meanwhile cannot lead it out of the root.
 */
record DirectRemover(Path root) implements Remover {
  @Override
  public void remove(Path tree) throws IOException {
    try (DirectoryStream<Path> top = Files.newDirectoryStream(root)) {
      if (!(top instanceof SecureDirectoryStream<Path> folder)) {
        throw new IOException("this system cannot delete below " + root + " safely");
      }
      remove(folder, root.relativize(tree));
    }
  }

  private static void remove(SecureDirectoryStream<Path> folder, Path path) throws IOException {
    Path name = path.getName(0);
    if (path.getNameCount() > 1) {
      try (SecureDirectoryStream<Path> next = folder.newDirectoryStream(name, NOFOLLOW_LINKS)) {
        remove(next, path.subpath(1, path.getNameCount()));
      }
    } else if (isFolder(folder, name)) {
      try (SecureDirectoryStream<Path> inner = folder.newDirectoryStream(name, NOFOLLOW_LINKS)) {
        for (Path child : inner) {
          remove(inner, child.getFileName());
        }
      }
      folder.deleteDirectory(name);
    } else {
      folder.deleteFile(name);
    }
  }

  private static boolean isFolder(SecureDirectoryStream<Path> folder, Path name)
      throws IOException {
    return folder
        .getFileAttributeView(name, BasicFileAttributeView.class, NOFOLLOW_LINKS)
        .readAttributes()
        .isDirectory();
  }
}
