package dev.varve.library;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.format.oci.Digest;
import dev.varve.testing.SignedRepository;
import dev.varve.testing.TestPackage;
import dev.varve.testing.Workdir;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.compressors.CompressorStreamFactory;

/**
 * The hosts that the library names, played by one server on loopback. Things are published at their
 * real addresses, so a layer that gets an address wrong finds nothing.
 */
final class Internet implements Closeable {
  private static final List<String> HOSTS =
      List.of(
          "apt.repos.intel.com",
          "download.open-mpi.org",
          "download.pytorch.org",
          "github.com",
          "pypi.org",
          "repo.amd.com",
          "repo.radeon.com",
          "stable.repo.amd.com",
          "yum.repos.intel.com");

  /** Fixed, so that an archive is the same each time, and late enough for a zip file to hold. */
  private static final Instant RELEASED = Instant.parse("2025-01-01T00:00:00Z");

  private final SignedRepository server = new SignedRepository();
  private final Map<String, String> pages = new ConcurrentHashMap<>();
  private final Path scratch;

  /** A submodule: its folder, its address as the parent writes it, and its commit. */
  record Submodule(String path, String url, String commit) {}

  Internet(Path scratch) throws IOException {
    this.scratch = Files.createDirectories(scratch);
  }

  /** The options that send a build here. */
  List<String> mirrors() {
    return HOSTS.stream().map(host -> "--mirror=https://" + host + "=" + server.url(host)).toList();
  }

  /** The server itself, for what has no real address. */
  SignedRepository server() {
    return server;
  }

  void key(String url) {
    server.key(path(url));
  }

  void file(String url, byte[] content) {
    server.file(path(url), content);
  }

  void deb(String url, String suite, TestPackage... packages) throws IOException {
    server.deb(path(url), suite, URI.create(url).getHost(), packages);
  }

  void rpm(String url, TestPackage... packages) throws IOException {
    server.rpm(path(url), packages);
  }

  /** Serves a tar with each name after {@code top}, and returns its SHA-256. */
  String archive(String url, String top, Map<String, String> files) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    String codec = url.endsWith(".bz2") ? "bzip2" : "gz";
    try (TarArchiveOutputStream tar =
        new TarArchiveOutputStream(
            new CompressorStreamFactory().createCompressorOutputStream(codec, bytes))) {
      for (Map.Entry<String, String> file : files.entrySet()) {
        byte[] body = file.getValue().getBytes(UTF_8);
        TarArchiveEntry entry = new TarArchiveEntry(top + file.getKey());
        entry.setMode(isScript(file.getValue()) ? 0755 : 0644);
        entry.setModTime(FileTime.from(RELEASED));
        entry.setSize(body.length);
        tar.putArchiveEntry(entry);
        tar.write(body);
        tar.closeArchiveEntry();
      }
    }
    file(url, bytes.toByteArray());
    return Digest.of(bytes.toByteArray()).hex();
  }

  /** Serves a repository of one commit, and returns the commit's hash. */
  String git(String url, Map<String, String> files, Submodule... submodules) throws IOException {
    Workdir clone = Workdir.withoutEngine(Files.createTempDirectory(scratch, "git"));
    clone.environment().put("GIT_CONFIG_GLOBAL", "/dev/null");
    for (Map.Entry<String, String> file : files.entrySet()) {
      clone
          .write("tree/" + file.getKey(), file.getValue())
          .toFile()
          .setExecutable(isScript(file.getValue()));
    }
    git(clone, "init", "--template=");
    for (Submodule module : submodules) {
      git(
          clone,
          "config",
          "--file=.gitmodules",
          "submodule." + module.path() + ".path",
          module.path());
      git(
          clone,
          "config",
          "--file=.gitmodules",
          "submodule." + module.path() + ".url",
          module.url());
    }
    git(clone, "add", "--all");
    for (Submodule module : submodules) {
      git(clone, "update-index", "--add", "--cacheinfo", "160000", module.commit(), module.path());
    }
    git(clone, "-c", "user.name=Tests", "-c", "user.email=", "commit", "--message=A stand-in");
    git(clone, "update-server-info");
    Path repository = clone.path("tree/.git");
    try (Stream<Path> all = Files.walk(repository)) {
      for (Path file : all.filter(Files::isRegularFile).toList()) {
        file(url + "/" + repository.relativize(file), Files.readAllBytes(file));
      }
    }
    return git(clone, "rev-parse", "HEAD");
  }

  /** Lists a wheel in a Python index, whose address ends with a slash. */
  void wheel(String index, PythonProject project) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
      for (Map.Entry<String, String> file : project.contents("").entrySet()) {
        zip.putNextEntry(new ZipEntry(file.getKey()));
        zip.write(file.getValue().getBytes(UTF_8));
      }
    }
    file(list(index, project, "-py3-none-any.whl"), bytes.toByteArray());
  }

  /** Lists an sdist likewise. */
  void sdist(String index, PythonProject project) throws IOException {
    Map<String, String> files = project.contents("contents/");
    files.putAll(Projects.common());
    files.put(
        "pyproject.toml",
        """
        [build-system]
        requires = ["setuptools"]
        build-backend = "backend"
        backend-path = ["."]
        """);
    archive(list(index, project, ".tar.gz"), project.stem() + "/", files);
  }

  @Override
  public void close() throws IOException {
    server.close();
  }

  /** Adds a link to a project's page, and returns the address that it leads to. */
  private String list(String index, PythonProject project, String suffix) {
    String page = index + project.name() + "/";
    String name = project.stem() + suffix;
    String link = "<a href='%s'>%s</a>".formatted(name.replace("+", "%2B"), name);
    file(page + "index.html", pages.merge(page, link, String::concat).getBytes(UTF_8));
    return page + name;
  }

  private static String git(Workdir clone, String... arguments) throws IOException {
    Object[] line = Stream.concat(Stream.of("git", "-C", "tree"), Stream.of(arguments)).toArray();
    return clone.run(line).succeeded().out().strip();
  }

  private static boolean isScript(String text) {
    return text.startsWith("#!");
  }

  private static String path(String url) {
    return url.substring("https://".length());
  }
}
