package dev.varve.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Files of the host that a sandbox reads in place, through a read-only mount. */
public final class LentFiles {
  /** Where such folders appear in a sandbox. */
  public static final String MOUNTS = Toolbox.FOLDER + "/lent";

  private LentFiles() {}

  /** Where a folder of the host is to appear. */
  public static String mountOf(Path folder) {
    return MOUNTS + "/" + folder.getFileName();
  }

  /** Fills an empty folder with hard links, and returns a symbolic link for each name. */
  public static List<Entry> link(Map<Name, Path> files, Path folder) throws IOException {
    List<Entry> links = new ArrayList<>();
    for (Map.Entry<Name, Path> file : files.entrySet()) {
      // Package managers go by the end of a name.
      String name = links.size() + "." + file.getKey().fileName().replaceAll(".*\\W", "");
      try {
        Files.createLink(folder.resolve(name), file.getValue());
      } catch (FileSystemException anotherUsers) {
        Files.copy(file.getValue(), folder.resolve(name));
      }
      links.add(Entry.symlink(file.getKey(), (mountOf(folder) + "/" + name).getBytes(UTF_8)));
    }
    return links;
  }
}
