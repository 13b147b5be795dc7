package dev.varve.inspect;

import dev.varve.format.oci.Image;
import dev.varve.format.tar.Name;
import dev.varve.inspect.database.CondaRecord;
import dev.varve.inspect.database.DistInfo;
import dev.varve.inspect.database.Dpkg;
import dev.varve.inspect.database.InstalledPackage;
import dev.varve.inspect.database.RpmDatabase;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;

/**
 * What dpkg, rpm, conda and pip say is installed in an image, and which files each package owns.
 */
public final class InstalledPackages {
  private final Contents contents;
  private final TreeSet<InstalledPackage> packages = new TreeSet<>();
  private final Map<Name, InstalledPackage> owners = new HashMap<>();
  private final List<String> problems = new ArrayList<>();

  InstalledPackages(Contents contents) throws IOException {
    this.contents = contents;
    for (Map.Entry<Name, Path> document : contents.documents().entrySet()) {
      Name name = document.getKey();
      Optional<DistInfo> pip = DistInfo.owning(name, "RECORD");
      if (Dpkg.isStatus(name)) {
        dpkg(name);
      } else if (RpmDatabase.is(name)) {
        rpm(name, document.getValue());
      } else if (CondaRecord.of(name).isPresent()) {
        add(
            CondaRecord.of(name).get().identity(),
            CondaRecord.paths(name, String.join("\n", contents.lines(name))));
      } else if (pip.isPresent()) {
        add(pip.get().identity(), pip.get().paths(contents.lines(name)));
      }
    }
  }

  /**
   * Lists an image's packages, in order. This reads every layer.
   *
   * @throws IOException also if a database is there but cannot be read
   */
  public static List<InstalledPackage> read(Image image, Path scratch) throws IOException {
    LayerScanner scanner = new LayerScanner(scratch, LayerScanner.Depth.NAMES);
    InstalledPackages installed = new InstalledPackages(new Contents(scanner.scan(image, 0), 0));
    if (!installed.problems.isEmpty()) {
      throw new IOException(String.join("; ", installed.problems));
    }
    return installed.all();
  }

  List<InstalledPackage> all() {
    return List.copyOf(packages);
  }

  /** The package of each entry of the tree that has one. */
  Map<Name, InstalledPackage> owners() {
    return owners;
  }

  /** A sentence for each database that could not be read. */
  List<String> problems() {
    return problems;
  }

  private void dpkg(Name status) throws IOException {
    for (Dpkg.Paragraph paragraph : Dpkg.paragraphs(String.join("\n", contents.lines(status)))) {
      for (Name list : paragraph.isInstalled() ? paragraph.lists() : List.<Name>of()) {
        add(paragraph.identity(), contents.lines(list));
      }
    }
  }

  private void rpm(Name name, Path copy) {
    try (FileChannel channel = FileChannel.open(copy)) {
      RpmDatabase.read(name, channel).forEach(this::add);
    } catch (IOException e) {
      problems.add("the rpm database " + name + " cannot be read: " + e.getMessage());
    }
  }

  /** A Python project that the system installed belongs to the system's package. */
  private void add(InstalledPackage found, List<String> files) {
    packages.add(found);
    for (String file : files) {
      owners.merge(
          contents.locate(contents.parse(file)),
          found,
          (earlier, later) -> later.type().equals("pypi") ? earlier : later);
    }
  }
}
