package dev.varve.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.format.oci.Digest;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** A Python package index on loopback, whose packages are each one module that holds a version. */
public final class PipIndex implements Closeable {
  /** A build backend with no needs of its own. */
  private static final String BACKEND =
      """
     import zipfile
     def get_requires_for_build_wheel(config_settings=None):
         return %s
     def build_wheel(folder, config_settings=None, metadata_directory=None):
         name, version = '%s', '%s'
         file = name + '-' + version + '-py3-none-any.whl'
         with zipfile.ZipFile(folder + '/' + file, 'w') as wheel:
             wheel.writestr(name + '.py', 'VERSION = ' + repr(%s))
             info = name + '-' + version + '.dist-info/'
             wheel.writestr(info + 'METADATA', 'Metadata-Version: 2.1\\nName: ' + name + '\\nVersion: ' + version + '\\n')
             wheel.writestr(info + 'WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n')
             wheel.writestr(info + 'RECORD', '')
         return file
     """;

  private final SignedRepository server = new SignedRepository();
  private final Map<String, String> pages = new HashMap<>();

  public PipIndex() throws IOException {}

  public String url(String path) {
    return server.url(path);
  }

  /** Returns its address. */
  public String wheel(String name, String version, String metadata) throws IOException {
    return publish(
        name, name + "-" + version + "-py3-none-any.whl", "", wheelFiles(name, version, metadata));
  }

  public static Map<String, String> wheelFiles(String name, String version, String metadata) {
    String info = name + "-" + version + ".dist-info/";
    return Map.of(
        name + ".py",
        "VERSION = '" + version + "'\n",
        info + "METADATA",
        "Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s".formatted(name, version, metadata),
        info + "WHEEL",
        "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        info + "RECORD",
        "");
  }

  /**
   * The files of a project.
   *
   * @param requires in its pyproject.toml, and {@code asks} from its backend, as Python lists
   * @param value a Python expression, which its build evaluates
   */
  public static Map<String, String> project(
      String name, String requires, String asks, String value) {
    return Map.of(
        "pyproject.toml",
        "[build-system]\nrequires = "
            + requires
            + "\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
        "backend.py",
        BACKEND.formatted(asks, name, "0.3", value));
  }

  public String sdist(String name, Map<String, String> project) throws IOException {
    return publish(name, name + "-0.3.zip", name + "-0.3/", project);
  }

  /**
   * Serves a project as a git repository whose one commit has the tag v1, and returns its address.
   */
  public String repository(Path folder, Map<String, String> project) throws IOException {
    Workdir checkout = Workdir.withoutEngine(folder);
    for (Map.Entry<String, String> file : project.entrySet()) {
      checkout.write(file.getKey(), file.getValue());
    }
    checkout
        .run(
            "bash",
            "-ec",
            "git init -q; git add *.*; git -c user.name=Test -c user.email=test@example.org commit -qm first; git tag v1; git update-server-info")
        .succeeded();
    try (Stream<Path> files = Files.walk(folder.resolve(".git"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        server.file("project" + folder.relativize(file), Files.readAllBytes(file));
      }
    }
    return url("project.git");
  }

  public String publish(String project, String file, String folder, Map<String, String> contents)
      throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
      for (Map.Entry<String, String> entry : contents.entrySet()) {
        zip.putNextEntry(new ZipEntry(folder + entry.getKey()));
        zip.write(entry.getValue().getBytes(UTF_8));
      }
    }
    server.file("files/" + file, bytes.toByteArray());
    String path = "files/" + file.replace("+", "%2B");
    String link =
        "<a href='../../%s#sha256=%s'>%s</a>"
            .formatted(path, Digest.of(bytes.toByteArray()).hex(), file);
    server.file(
        "simple/" + project + "/index.html",
        ("<!DOCTYPE html>" + pages.merge(project, link, String::concat)).getBytes(UTF_8));
    return url(path);
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
