package dev.varve.inspect;

import dev.varve.oci.Image;
import dev.varve.tar.Name;
import java.io.IOException;
import java.nio.BufferOverflowException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What dpkg, rpm and pip say is installed in an image, and which files each package owns. */
public final class InstalledPackages {
  private static final Pattern DPKG_STATUS =
      Pattern.compile("var/lib/dpkg/status(\\.d/[^/]+(?<!\\.md5sums))?");
  private static final Pattern DPKG_LIST = Pattern.compile("var/lib/dpkg/info/[^/]+\\.list");
  private static final Pattern RPM =
      Pattern.compile("(?:var/lib|usr/lib/sysimage)/rpm/(rpmdb\\.sqlite|Packages|Packages\\.db)");
  private static final Pattern PIP = Pattern.compile(".*/([^/]+)-([^/-]+)\\.dist-info/RECORD");

  /** The first field of a line of CSV. */
  private static final Pattern RECORD_PATH = Pattern.compile("\"((?:[^\"]|\"\")*+)\"|[^,]+");

  private final Contents contents;
  private final TreeSet<InstalledPackage> packages = new TreeSet<>();
  private final Map<Name, InstalledPackage> owners = new HashMap<>();
  private final List<String> problems = new ArrayList<>();

  InstalledPackages(Contents contents) throws IOException {
    this.contents = contents;
    for (Map.Entry<Name, Path> document : contents.documents().entrySet()) {
      Name name = document.getKey();
      Matcher pip = PIP.matcher(name.text());
      if (DPKG_STATUS.matcher(name.text()).matches()) {
        dpkg(name);
      } else if (RPM.matcher(name.text()).matches()) {
        rpm(name, document.getValue());
      } else if (pip.matches()) {
        pip(name, new InstalledPackage("pypi", normalise(pip.group(1)), pip.group(2), ""));
      }
    }
  }

  /**
   * Lists an image's packages, in order. This reads every layer.
   *
   * @throws IOException also if a database is there but cannot be read
   */
  public static List<InstalledPackage> read(Image image) throws IOException {
    try (LayerScanner scanner =
        new LayerScanner(LayerScanner.temporaryFolder(), LayerScanner.Depth.FILES)) {
      InstalledPackages installed = new InstalledPackages(new Contents(scanner.scan(image, 0), 0));
      if (!installed.problems.isEmpty()) {
        throw new IOException(String.join("; ", installed.problems));
      }
      return installed.all();
    }
  }

  /** Whether a file is part of a package database. */
  static boolean reads(Name name) {
    String path = name.text();
    return path.endsWith("/RECORD")
        ? PIP.matcher(path).matches()
        : DPKG_LIST.matcher(path).matches()
            || DPKG_STATUS.matcher(path).matches()
            || RPM.matcher(path).matches();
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
    Map<String, String> fields = new HashMap<>();
    for (String line : contents.lines(status)) {
      int colon = line.indexOf(':');
      if (line.isEmpty()) {
        dpkgPackage(fields);
        fields.clear();
      } else if (colon > 0) {
        fields.put(line.substring(0, colon), line.substring(colon + 1).strip());
      }
    }
    dpkgPackage(fields);
  }

  private void dpkgPackage(Map<String, String> fields) throws IOException {
    String name = fields.get("Package");
    String status = fields.getOrDefault("Status", "");
    if (name == null || status.endsWith("not-installed") || status.endsWith("config-files")) {
      return;
    }
    String arch = fields.getOrDefault("Architecture", "");
    InstalledPackage found =
        new InstalledPackage(
            "deb",
            name,
            fields.getOrDefault("Version", ""),
            arch,
            fields.getOrDefault("Source", "").replaceAll("[()]", ""),
            "");
    for (String list : List.of(name, name + ":" + arch)) {
      add(found, contents.lines(contents.parse("var/lib/dpkg/info/" + list + ".list")));
    }
  }

  private void rpm(Name name, Path copy) throws IOException {
    Consumer<ByteBuffer> headers =
        blob -> {
          // Berkeley DB's record 0 is a counter, and imported keys pose as packages.
          if (blob.limit() > Integer.BYTES) {
            RpmHeader header = new RpmHeader(blob);
            if (!header.identity().name().equals("gpg-pubkey")) {
              add(header.identity(), header.files());
            }
          }
        };
    try (FileChannel channel = FileChannel.open(copy)) {
      ByteBuffer file = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size());
      switch (name.fileName()) {
        case "rpmdb.sqlite" -> SqliteTable.read(file, "Packages", 1, headers);
        case "Packages" -> BerkeleyHash.read(file, headers);
        default -> throw new IOException("Varve does not read the ndb format");
      }
    } catch (IOException e) {
      problems.add("the rpm database " + name + " cannot be read: " + e.getMessage());
    } catch (IndexOutOfBoundsException
        | IllegalArgumentException
        | BufferUnderflowException
        | BufferOverflowException e) {
      // The readers leave it to ByteBuffer to check each offset that the file states.
      problems.add("the rpm database " + name + " cannot be read: an offset is out of range");
    }
  }

  private void pip(Name record, InstalledPackage found) throws IOException {
    String site = "/" + record.parent().parent().text() + "/";
    List<String> files = new ArrayList<>();
    for (String line : contents.lines(record)) {
      Matcher field = RECORD_PATH.matcher(line);
      if (field.lookingAt()) {
        String path = field.group(1) == null ? field.group() : field.group(1).replace("\"\"", "\"");
        files.add(path.startsWith("/") ? path : site + path);
      }
    }
    add(found, files);
  }

  /** The spelling of PEP 503, which package URLs use. */
  private static String normalise(String project) {
    return project.replaceAll("[-_.]+", "-").toLowerCase(Locale.ROOT);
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
