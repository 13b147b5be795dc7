package dev.varve.cli.options;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import dev.varve.Host;
import dev.varve.InputException;
import dev.varve.input.image.ImageNames;
import dev.varve.recipe.dockerfile.CsvFields;
import dev.varve.storage.registry.Reference;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import picocli.CommandLine.Option;

/**
 * The flags of {@code docker buildx build}, and those of {@code varve build} that mean the same.
 */
public final class BuildxFlags {
  @Option(
      names = {"-t", "--tag"},
      paramLabel = "NAME[:TAG]",
      description = "A name for the image.")
  private List<String> tags = new ArrayList<>();

  @Option(names = "--push", description = "Push the image under its names.")
  private boolean push;

  @Option(names = "--load", description = "Load it into the engine, as with no other output.")
  private boolean load;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "DIR|type=TYPE,...",
      description = "The types are local, tar, oci, docker, image, registry and cacheonly.")
  private List<String> outputs = new ArrayList<>();

  @Option(
      names = "--cache-from",
      paramLabel = "type=registry,ref=REF",
      description = "Read layers from that repository.")
  private List<String> cacheFrom = new ArrayList<>();

  @Option(
      names = "--cache-to",
      paramLabel = "type=registry,ref=REF",
      description = "Read and write every stage there, with its cache mounts.")
  private List<String> cacheTo = new ArrayList<>();

  @Option(
      names = "--secret",
      paramLabel = "id=ID[,src=FILE|,env=VAR]",
      description = "A secret for RUN's mounts.")
  private List<String> secrets = new ArrayList<>();

  @Option(names = "--platform", paramLabel = "linux/amd64", description = "The only one.")
  private String platform = "linux/amd64";

  @Option(
      names = "--progress",
      paramLabel = "auto|tty|plain|quiet",
      description = "With plain, what RUN prints is shown.")
  private String progress = "auto";

  @Option(
      names = {"--provenance", "--sbom"},
      paramLabel = "true|false",
      arity = "0..1",
      fallbackValue = "true",
      description = "If either is true, both are attached.")
  private List<String> attestations = new ArrayList<>();

  @Option(
      names = {"--rm", "--force-rm", "--compress"},
      hidden = true)
  @SuppressWarnings("unused") // They mean nothing to buildx either.
  private boolean[] obsolete = {};

  private final List<String> words = new ArrayList<>();
  private final Set<String> names = new LinkedHashSet<>();

  public boolean isQuiet() {
    return progress.matches("quiet|none");
  }

  /** All that the image is called, once {@link #translate} has run. */
  public Set<String> names() {
    return names;
  }

  public List<String> translate(Host host) {
    if (!platform.matches("local|linux/(amd64|x86_64)(/v1)?")) {
      throw new InputException("--platform " + platform + ": Varve builds for linux/amd64 alone");
    }
    if (!progress.matches("auto|tty|plain|quiet|none")) {
      throw new InputException(
          "--progress takes auto, tty, plain or quiet; for JSON events, use 'varve build --progress json'");
    }
    addIf(progress.equals("plain"), "--verbose");

    names.addAll(tags);
    outputs.forEach(this::output);
    if (push && words.stream().noneMatch(word -> word.startsWith("--push="))) {
      output("type=registry");
    }
    if (load) {
      output("type=docker");
    }
    if (outputs.isEmpty() && !push && !load) {
      output("type=docker");
    }
    attest();
    cache();
    secrets.forEach(secret -> words.add("--secret=" + secret(secret, host)));
    return words.stream().distinct().toList();
  }

  private void attest() {
    if (attestations.stream().anyMatch(value -> !value.matches("(?i)false|0|disabled=true"))) {
      if (words.stream().noneMatch(word -> word.matches("(?s)--(push|output)=.*"))) {
        throw new InputException(
            "--provenance and --sbom need --push, or an output with type=oci,tar=false");
      }
      words.add("--attest");
    }
  }

  private void addIf(boolean wanted, String word) {
    if (wanted) {
      words.add(word);
    }
  }

  /** Refuses the settings that would be ignored. */
  private static Map<String, String> settings(String flag, String text, String known) {
    Map<String, String> fields = CsvFields.parse(text);
    for (String key : fields.keySet()) {
      if (!key.matches(known)) {
        throw new InputException("%s: Varve has no setting '%s'".formatted(flag, key));
      }
    }
    return fields;
  }

  private void output(String text) {
    // Varve's times are always fixed, and its media types always OCI's.
    Map<String, String> fields =
        text.contains("=")
            ? settings(
                "--output",
                text,
                "type|dest|name|push|tar|store|compression|oci-mediatypes|rewrite-timestamp|registry\\.insecure")
            : Map.of("type", "local", "dest", text);
    Predicate<String> isOn = key -> CsvFields.isTrue(fields.getOrDefault(key, "false"));
    List<String> called =
        fields.containsKey("name") && tags.isEmpty()
            ? Splitter.on(',').splitToList(fields.get("name"))
            : tags;
    names.addAll(called);
    if (!CsvFields.isTrue(fields.getOrDefault("oci-mediatypes", "true"))) {
      throw new InputException("--output: Varve writes OCI's media types alone");
    }
    addIf(fields.containsKey("compression"), "--compression=" + fields.get("compression"));
    called.forEach(
        name ->
            addIf(
                isOn.test("registry.insecure"),
                "--insecure-registry=" + Reference.parse(name).registry()));
    String type = fields.getOrDefault("type", "");
    switch (type.equals("image") ? (push || isOn.test("push") ? "registry" : "docker") : type) {
      case "local" -> words.add("--rootfs=" + destination(fields));
      case "tar" -> words.add("--rootfs-tar=" + destination(fields));
      case "cacheonly" -> words.add("--no-output");
      case "registry" -> {
        if (called.isEmpty()) {
          throw new InputException("to push the image, name it with -t");
        }
        called.forEach(name -> words.add("--push=" + name));
      }
      case "docker", "oci" -> {
        if (!type.equals("oci") && !fields.containsKey("dest")) {
          (called.isEmpty() ? List.of("localhost/varve-unnamed") : called)
              .forEach(name -> words.add("--load=" + name));
        } else if (CsvFields.isTrue(fields.getOrDefault("tar", "true"))) {
          words.add("--archive=" + destination(fields));
          called.forEach(name -> words.add("--archive-tag=" + name));
        } else {
          words.add("--output=" + destination(fields));
          called.forEach(
              name -> words.add("--output-tag=" + ImageNames.destination(name).qualifier()));
        }
      }
      default ->
          throw new InputException(
              "--output: the type is local, tar, oci, docker, image, registry or cacheonly, not '"
                  + type
                  + "'");
    }
  }

  private static String destination(Map<String, String> fields) {
    String path = fields.getOrDefault("dest", "-");
    if (path.equals("-")) {
      throw new InputException(
          "--output: Varve writes no image to the standard output; name a path with dest=");
    }
    return path;
  }

  /** Varve has tags of its own in a repository, so that of a reference does not count. */
  private void cache() {
    Set<String> repositories = new LinkedHashSet<>();
    // A script whose variable is unset passes an empty one.
    cacheTo.removeIf(String::isEmpty);
    cacheFrom.removeIf(String::isEmpty);
    for (String text : Iterables.concat(cacheTo, cacheFrom)) {
      Map<String, String> fields =
          text.contains("=") ? CsvFields.parse(text) : Map.of("type", "registry", "ref", text);
      if (!"registry".equals(fields.get("type")) || !fields.containsKey("ref")) {
        throw new InputException(
            "--cache-from and --cache-to: Varve has no cache of the type '%s'; use type=registry,ref=REPOSITORY"
                .formatted(fields.getOrDefault("type", "")));
      }
      settings(
          "--cache-to",
          String.join(",", fields.keySet()),
          "type|ref|mode|image-manifest|oci-mediatypes");
      repositories.add(Reference.parse(fields.get("ref")).name());
    }
    if (repositories.size() > 1) {
      throw new InputException(
          "--cache-from and --cache-to name "
              + String.join(" and ", repositories)
              + "; Varve takes one repository, which serves every branch");
    }
    repositories.forEach(
        repository -> words.addAll(List.of("--cache=" + repository, "--cache-mounts")));
    addIf(!repositories.isEmpty() && cacheTo.isEmpty(), "--cache-read-only");
  }

  /** With no source, the id names a variable if that is set, and otherwise a file. */
  private static String secret(String text, Host host) {
    Map<String, String> fields = CsvFields.parse(text);
    String id = fields.get("id");
    // Whoever misreads this flag types the secret itself, so no error repeats it.
    if (id == null || !Set.of("id", "src", "source", "env", "type").containsAll(fields.keySet())) {
      throw new InputException("--secret takes id=ID, and src=FILE or env=VARIABLE");
    }
    String source = fields.getOrDefault("env", fields.getOrDefault("src", fields.get("source")));
    boolean variable =
        fields.containsKey("env")
            || "env".equals(fields.get("type"))
            || (source == null && host.environment().containsKey(id));
    String name = requireNonNullElse(source, id);
    // A pull request from a fork gets empty secrets, and Docker takes them.
    return id
        + "="
        + (!variable ? name : host.variable(name).isPresent() ? "env:" + name : "/dev/null");
  }
}
