package dev.varve.inspect.check;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.Elf;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.inspect.BuildPaths;
import dev.varve.inspect.Contents;
import dev.varve.recipe.FindingKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Finds an image's dangling symlinks, and search paths and settings that name missing files. */
final class BrokenReferences {
  /** What an engine provides, or a program makes, once a container runs. */
  private static final Globs AT_RUN_TIME =
      Globs.parse("/dev /proc /sys /run /var/run /etc/hosts /etc/hostname /etc/resolv.conf");

  /** Packages link their documents to those of packages that they only suggest. */
  private static final Globs DOCUMENTS =
      Globs.parse(
          "**/share/doc **/share/man **/share/info /usr/share/bug /usr/share/gtk-doc /usr/share/licenses");

  private static final String GONE = ", which only the build had. ";

  private final CheckedImage image;
  private final Contents contents;
  private final List<CheckedLayer> layers;
  private final List<BuildPaths> buildPaths;

  BrokenReferences(CheckedImage image) {
    this.image = image;
    this.contents = image.contents();
    this.layers = image.layers();
    this.buildPaths = layers.stream().map(layer -> new BuildPaths(layer.mounts())).toList();
  }

  List<Finding> inFiles() {
    List<Finding> findings = new ArrayList<>();
    contents.symlinks().forEach(link -> check(link).ifPresent(findings::add));
    image.linkages().forEach((name, elf) -> check(name, elf).ifPresent(findings::add));
    String remedy = "Install what it needs outside that folder; with pip, do not use --editable";
    for (Map.Entry<Name, String> file : contents.buildPaths().entrySet()) {
      if (isMissing(file.getValue())) {
        findings.add(
            finding(
                FindingKind.BUILD_PATH,
                file.getKey(),
                /* broken= */ true,
                "names " + file.getValue() + GONE + remedy));
      }
    }
    return findings;
  }

  /** The variables and the command. A working folder is left alone: a checkout is mounted there. */
  List<Finding> inSettings() {
    ImageConfig config = image.config();
    BuildPaths any =
        new BuildPaths(layers.stream().flatMap(layer -> layer.mounts().stream()).toList());
    Map<String, List<String>> paths = new TreeMap<>();
    Maps.filterKeys(config.environment(), name -> name.endsWith("PATH"))
        .forEach((name, value) -> paths.put(name, Splitter.on(':').splitToList(value)));
    paths.put("entrypoint", program(config, "Entrypoint"));
    paths.put("command", program(config, "Cmd"));
    List<Finding> findings = new ArrayList<>();
    paths.forEach(
        (name, values) ->
            values.stream()
                .filter(any::holds)
                .filter(this::isMissing)
                .findFirst()
                .ifPresent(path -> findings.add(inSetting(name, path))));
    return findings;
  }

  private static List<String> program(ImageConfig config, String key) {
    return config.settings().path(key).valueStream().limit(1).map(JsonNode::asText).toList();
  }

  private static Finding inSetting(String name, String path) {
    String remedy = "Install those files elsewhere, or set it under 'build-env'";
    return Finding.warning(
        FindingKind.BUILD_PATH, name, "", "the image's " + name + " names " + path + GONE + remedy);
  }

  private Optional<Finding> check(Name link) {
    Optional<Name> reached = contents.resolve(link);
    // Folders are in every image, whichever GPU their files are for.
    if (reached.isPresent() && !isEmptiedKernelFolder(reached.get())) {
      return Optional.empty();
    }
    String written =
        new String(requireNonNull(contents.nodes().get(link)).item().entry().linkTarget(), UTF_8);
    String path = written.startsWith("/") ? written : link.parent().text() + "/" + written;
    Name target = contents.locate(contents.parse(path));
    if (AT_RUN_TIME.matches(target)
        || image.startup().isMounted(path)
        || (DOCUMENTS.matches(link) && !image.isUsers(link))
        || (reached.isEmpty() && contents.nodes().containsKey(target) && !target.equals(link))) {
      return Optional.empty(); // Of a chain of links, the last is reported.
    }
    String leads = "is a link to " + target;
    if (buildPaths.get(contents.layerOf(link)).holds("/" + target.text())) {
      return Optional.of(
          finding(
              FindingKind.BUILD_PATH,
              link,
              /* broken= */ true,
              leads + GONE + "Copy the file instead"));
    }
    Optional<CheckedLayer> holder =
        layers.stream()
            .filter(layer -> layer.omitted().stream().anyMatch(name -> name.startsWith(target)))
            .findFirst();
    Optional<String> slice = KernelFiles.slice(target);
    String why;
    if (slice.isPresent() && holder.isPresent()) {
      why = ", which is left out as another GPU's. Add " + slice.get() + " to 'keep-targets'";
    } else if (holder.isPresent()) {
      why = ", which is left out. Add it to the 'runtime' of " + holder.get().name();
    } else {
      why = ", which is not in the image. Ship that, or exclude the link";
    }
    // What never was in the image may be mounted when it runs.
    return Optional.of(finding(FindingKind.DANGLING_LINK, link, holder.isPresent(), leads + why));
  }

  private boolean isEmptiedKernelFolder(Name name) {
    return KernelFiles.slice(name).isPresent()
        && layers.stream()
            .flatMap(layer -> layer.omitted().stream())
            .anyMatch(file -> file.startsWith(name));
  }

  private Optional<Finding> check(Name name, Elf elf) {
    BuildPaths gone = buildPaths.get(contents.layerOf(name));
    String remedy = "Install it rather than copy it from the build tree, or set its RPATH";
    return Stream.of(elf.rpath(), elf.runpath(), elf.needed(), elf.interpreter().stream().toList())
        .flatMap(List::stream)
        .filter(path -> path.startsWith("/") && gone.holds(path) && isMissing(path))
        .findFirst()
        .map(path -> "looks for libraries at " + path + GONE + remedy)
        // If the library is nowhere else either, that is a finding of its own.
        .map(rest -> finding(FindingKind.BUILD_PATH, name, /* broken= */ false, rest));
  }

  private boolean isMissing(String path) {
    return contents.resolve(contents.parse(path)).isEmpty();
  }

  /** {@code broken} is whether the file is sure not to work. */
  private Finding finding(FindingKind kind, Name file, boolean broken, String rest) {
    Finding.Severity severity = Finding.Severity.errorIf(broken && image.isUsers(file));
    return new Finding(
        kind, severity, file.toString(), image.layerOf(file).name(), file + " " + rest);
  }
}
