package dev.varve.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.Host;
import dev.varve.cli.Main;
import dev.varve.format.layer.Layers;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.Entry;
import dev.varve.input.image.OciLayout;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/** A user's folder and store, in which tests run the real command line against the real engine. */
public final class Workdir {
  /** Another release to run commands with, to see that a test fails on it. */
  private static final String OTHER_JAR = System.getProperty("varve.against", "");

  private static Path baseLayout;

  private final Path folder;
  private final Map<String, String> environment = new HashMap<>();

  /** What a command did. */
  public record Outcome(int exit, String out, String err) {
    public Outcome succeeded() {
      assertThat(exit).as("exit code, after:%n%s", err).isZero();
      return this;
    }

    /** What it printed on stderr, given that it ended with this code. */
    public String failedWith(int code) {
      assertThat(exit).as("exit code, after:%n%s", err).isEqualTo(code);
      return err;
    }

    public JsonNode json() {
      return Json.read(succeeded().out.getBytes(UTF_8), JsonNode.class, "stdout");
    }

    public String digest() {
      return json().path("digest").asText();
    }

    /** The names of the layers whose step ran. */
    public List<String> built() {
      return json()
          .path("layers")
          .valueStream()
          .filter(layer -> layer.path("status").asText().equals("built"))
          .map(layer -> layer.path("name").asText())
          .toList();
    }

    /** The id of each finding, also of a build that failed for them. */
    public List<String> findings() {
      return Json.read(out.getBytes(UTF_8), JsonNode.class, "stdout, after:\n" + err)
          .path("findings")
          .findValuesAsText("id");
    }

    public JsonNode layer(String name) {
      return json()
          .path("layers")
          .valueStream()
          .filter(layer -> layer.path("name").asText().equals(name))
          .findFirst()
          .orElseThrow();
    }
  }

  private Workdir(Path folder, String engine) {
    this.folder = folder;
    environment.put("PATH", System.getenv("PATH"));
    environment.put("DOCKER_HOST", engine);
    environment.put("DOCKER_CONFIG", folder.resolve("docker").toString());
    environment.put("VARVE_STORE", folder.resolve("store").toString());
    environment.put("VARVE_ALLOW_EXPIRED", "true");
    environment.put("CI", "true");
    environment.put("VARVE_RUNNER", System.getProperty("varve.runner", "engine"));
  }

  public static Workdir in(Path folder) throws IOException {
    return new Workdir(Files.createDirectories(folder), TestEngine.host());
  }

  /** One in which any use of an engine fails. */
  public static Workdir withoutEngine(Path folder) throws IOException {
    return new Workdir(Files.createDirectories(folder), "unix://" + folder.resolve("no-engine"));
  }

  /**
   * {@link TestBase} as a {@code base:} value. A layout is read in place, so a new store costs
   * little.
   */
  public static synchronized String base() throws IOException {
    if (baseLayout == null) {
      Workdir maker = withoutEngine(ownFolder("test-base"));
      Path file =
          maker.write("base.yaml", "base: {rootfs: " + TestBase.rootfs() + "}\nlayers: []\n");
      maker.varve("build", file, "--output", maker.path("layout")).succeeded();
      baseLayout = maker.path("layout");
    }
    return "oci:" + baseLayout;
  }

  /** A lasting folder that the tests in other processes keep out of. */
  public static Path ownFolder(String name) {
    return Path.of("target", name + "-" + System.getProperty("varve.fork", "0")).toAbsolutePath();
  }

  public Path path(String name) {
    return folder.resolve(name);
  }

  /** The variables that commands get. Tests may change them. */
  public Map<String, String> environment() {
    return environment;
  }

  /** Uses the store that VARVE_STORE names, in which large layers outlive a run of the tests. */
  public void useKeptStoreOr(Path otherwise) {
    environment.put(
        "VARVE_STORE", System.getenv().getOrDefault("VARVE_STORE", otherwise.toString()));
  }

  public Path write(String name, String text) throws IOException {
    Files.createDirectories(path(name).getParent());
    return Files.writeString(path(name), text);
  }

  /** Writes {@code image.yaml}, on the test base. */
  public Path image(String yaml) throws IOException {
    if (OTHER_JAR.isEmpty()
        && !environment.get("DOCKER_HOST").endsWith("no-engine")
        && !Files.exists(path("store"))) {
      BaseIndexSeed.addTo(path("store"));
    }
    return write("image.yaml", "base: " + base() + "\n" + yaml);
  }

  /** Builds {@code image.yaml} into the layout {@code out}. */
  public Outcome build(Object... options) {
    return varve(
        Stream.concat(
                Stream.of("build", path("image.yaml"), "--json", "--output", path("out")),
                Stream.of(options))
            .toArray());
  }

  /** Runs a command in this process, so paths must be absolute. */
  public Outcome varve(Object... arguments) {
    if (!OTHER_JAR.isEmpty()) {
      try {
        return run(
            Stream.concat(Stream.of("java", "-jar", OTHER_JAR), Stream.of(arguments)).toArray());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int exit =
        Main.run(
            new Host(Map.copyOf(environment), new PrintWriter(out), new PrintWriter(err), false),
            words(arguments).toArray(String[]::new));
    return new Outcome(exit, out.toString(), err.toString());
  }

  /** Varve as a process of its own, for what needs a heap limit, a locale or a signal. */
  public ProcessBuilder process(List<String> javaOptions, Object... arguments) {
    List<String> line =
        new ArrayList<>(
            List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
    line.addAll(javaOptions);
    line.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
    line.addAll(words(arguments));
    return prepare(line);
  }

  /** Runs another program in this folder, with this engine. */
  public Outcome run(Object... command) throws IOException {
    return run(prepare(words(command)));
  }

  public Outcome run(ProcessBuilder command) throws IOException {
    Path errors = Files.createTempFile(folder, "stderr", "");
    Process process = command.redirectError(errors.toFile()).start();
    process.getOutputStream().close();
    String out = new String(process.getInputStream().readAllBytes(), UTF_8);
    int exit = process.onExit().join().exitValue();
    String err = new String(Files.readAllBytes(errors), UTF_8);
    Files.delete(errors);
    return new Outcome(exit, out, err);
  }

  /** Builds {@code image.yaml} into the engine, and returns what a script prints in it. */
  public String inImage(String script, Object... options) throws IOException {
    String name = "varve-test:" + UUID.randomUUID();
    build(Stream.concat(Stream.of("--load", name), Stream.of(options)).toArray()).succeeded();
    return runOnce(name, script);
  }

  /** The same for the image that Docker builds from the exported Dockerfile. */
  public String inExportedImage(String script) throws IOException {
    String name = "varve-test:" + UUID.randomUUID();
    String base = "--base=docker-daemon:" + TestBase.image();
    varve("export-dockerfile", path("image.yaml"), base, "--output", path("context")).succeeded();
    environment().put("DOCKER_BUILDKIT", "0");
    run("docker", "build", "--network=host", "--tag", name, "context").succeeded();
    return runOnce(name, script);
  }

  private String runOnce(String name, String script) throws IOException {
    try {
      return run(
              "docker", "run", "--rm", "--network=none", "--entrypoint=bash", name, "-euc", script)
          .succeeded()
          .out();
    } finally {
      run("docker", "rmi", name);
    }
  }

  /** The image that {@link #build} wrote. */
  public Image built() throws IOException {
    return OciLayout.read(path("out"), Optional.empty());
  }

  /** The entries of one of that image's layers, from all its blobs. */
  public List<Entry> entries(String layer) throws IOException {
    Image image = built();
    List<Entry> entries = new ArrayList<>();
    for (int i = 0; i < image.manifest().layers().size(); i++) {
      if (layer.equals(image.manifest().layers().get(i).annotations().get("dev.varve.layer"))) {
        Layers.read(image, i, (entry, body) -> entries.add(entry));
      }
    }
    return entries;
  }

  /** The ids of the containers, running or not, that builds on this store have left. */
  public List<String> containers() throws IOException {
    try (Store store = Store.open(path("store"))) {
      return run("docker", "ps", "--all", "--quiet", "--filter=label=dev.varve.store=" + store.id())
          .succeeded()
          .out()
          .lines()
          .toList();
    }
  }

  private ProcessBuilder prepare(List<String> line) {
    ProcessBuilder builder = new ProcessBuilder(line).directory(folder.toFile());
    builder.environment().putAll(environment);
    return builder;
  }

  private static List<String> words(Object... arguments) {
    return Stream.of(arguments).map(String::valueOf).toList();
  }
}
