package dev.varve.inspect.check;

import com.google.common.base.Splitter;
import dev.varve.Varve;
import dev.varve.format.tar.Name;
import dev.varve.inspect.Contents;
import dev.varve.inspect.database.DistInfo;
import dev.varve.recipe.FindingKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds Python packages that were built for other GPUs, or that took the place of ROCm's. */
final class PythonPackages {
  private static final List<List<String>> KNOWN =
      Varve.table(PythonPackages.class, "python-packages.txt").stream().toList();

  private static final Pattern REQUIRED_NAME = Pattern.compile("[\\w.-]+");

  /** A distribution as some layer installed it. It may be gone since. */
  private record Installed(DistInfo info, int layer, List<String> paths, boolean present) {}

  private final CheckedImage image;
  private final Contents contents;
  private final List<Installed> all = new ArrayList<>();
  private final List<Finding> findings = new ArrayList<>();

  PythonPackages(CheckedImage image) {
    this.image = image;
    this.contents = image.contents();
    for (int i = 0; i < image.layers().size(); i++) {
      for (var excerpt :
          new TreeMap<>(image.layers().get(i).index().facts().excerpts()).entrySet()) {
        Optional<DistInfo> info = DistInfo.owning(excerpt.getKey(), "RECORD");
        if (info.isPresent()) {
          Name record = contents.locate(excerpt.getKey());
          boolean present = contents.nodes().containsKey(record) && contents.layerOf(record) == i;
          all.add(new Installed(info.get(), i, excerpt.getValue(), present));
        }
      }
    }
  }

  List<DistInfo> present() {
    return all.stream().filter(Installed::present).map(Installed::info).toList();
  }

  /** {@code forRocm} is whether the image is meant for AMD's GPUs. */
  List<Finding> check(boolean forRocm) {
    for (Installed other : all.stream().filter(Installed::present).toList()) {
      all.stream()
          .filter(
              rocms ->
                  rocms.layer <= other.layer
                      && (replaces(other, rocms) || overwrites(other, rocms)))
          .filter(rocms -> isForRocm(rocms) && !isForRocm(other))
          .findFirst()
          .ifPresent(rocms -> replaced(rocms, other));
      if (forRocm
          && (other.info.version().matches(".*\\+cu\\d+.*") || known("cuda", other).isPresent())) {
        String message =
            "the Python package %s is for NVIDIA's GPUs; %s. Take ROCm's build, or leave it out";
        warn(FindingKind.CUDA_PACKAGE, other, message.formatted(other.info, whoAsked(other)));
      }
      known("compiles", other).ifPresent(row -> needsCompiler(other, row.get(2)));
    }
    return findings;
  }

  private static Optional<List<String>> known(String fact, Installed one) {
    return KNOWN.stream()
        .filter(row -> row.get(0).equals(fact) && one.info.project().matches(row.get(1)))
        .findFirst();
  }

  /** pip may leave a package where it is, and put its own in a folder that comes before that. */
  private boolean replaces(Installed other, Installed first) {
    if (other.equals(first) || !other.info.project().equals(first.info.project())) {
      return false;
    }
    return first.present
        ? precedence(other) > precedence(first)
        : first.info.site().equals(other.info.site());
  }

  /** How early the image's Python looks in a distribution's folder. */
  private int precedence(Installed one) {
    Name site = one.info.site();
    Name prefix = site.parent().parent().parent();
    if (image.startup().pythonPrefix().filter(prefix::equals).isPresent()
        && contents.file(prefix + "/pyvenv.cfg").isPresent()) {
      return 3;
    }
    return prefix.fileName().equals(".local") ? 2 : site.startsWith(Name.of("usr/local")) ? 1 : 0;
  }

  /** Two projects that give one module, which is in both their names, as Triton's builds do. */
  private static boolean overwrites(Installed other, Installed first) {
    if (other.equals(first) || !first.present || !first.info.site().equals(other.info.site())) {
      return false;
    }
    return Splitter.on('-')
        .splitToStream(other.info.project())
        .filter(first.info.project()::contains)
        .map(module -> "/" + other.info.site().text() + "/" + module + "/__init__.py")
        .anyMatch(path -> first.paths.contains(path) && other.paths.contains(path));
  }

  /** By its name or version, or, as for one that was built from source, by what it links to. */
  private boolean isForRocm(Installed one) {
    if (one.info.toString().matches(".*(rocm|migraphx).*")) {
      return true;
    }
    String layer = image.layers().get(one.layer).name();
    Set<String> paths = Set.copyOf(one.paths);
    return image.layers().stream()
        .filter(part -> part.name().equals(layer))
        .flatMap(part -> part.index().facts().binaries().entrySet().stream())
        .filter(file -> paths.contains("/" + file.getKey().text()))
        .flatMap(file -> file.getValue().hostLinkage().stream())
        .anyMatch(
            elf -> elf.needed().stream().anyMatch(library -> library.startsWith("libamdhip64")));
  }

  private void replaced(Installed rocms, Installed other) {
    String how = replaces(other, rocms) ? "replaced" : "overwritten";
    String message =
        "ROCm's %s is %s by %s; %s. Require a version that ROCm's build satisfies, or install without that dependency"
            .formatted(rocms.info, how, other.info, whoAsked(other));
    findings.add(
        Finding.error(
            FindingKind.REPLACED_PACKAGE, rocms.info.project(), layerName(other), message));
  }

  private String whoAsked(Installed asked) {
    List<String> askers = new ArrayList<>();
    for (Installed user : all) {
      if (user.present && layerName(user).equals(layerName(asked))) {
        contents.excerpt(user.info.file("METADATA")).stream()
            .filter(requirement -> !requirement.contains("extra ==") && names(requirement, asked))
            .forEach(
                requirement ->
                    askers.add(user.info + " asks for " + requirement.replaceFirst(" *;.*", "")));
      }
    }
    String layer = layerName(asked).isEmpty() ? "the base" : "the layer " + layerName(asked);
    return askers.isEmpty()
        ? layer + " asks for it"
        : "in " + layer + ", " + String.join(" and ", askers);
  }

  private static boolean names(String requirement, Installed one) {
    Matcher name = REQUIRED_NAME.matcher(requirement);
    return name.lookingAt() && DistInfo.normalise(name.group()).equals(one.info.project());
  }

  private void needsCompiler(Installed one, String compilers) {
    List<String> programs = new ArrayList<>(Splitter.on('|').splitToList(compilers));
    programs.addAll(
        Splitter.on(' ')
            .omitEmptyStrings()
            .splitToList(image.config().environment().getOrDefault("CC", "")));
    if (programs.stream().noneMatch(image.startup()::finds)) {
      String message =
          "the Python package %s compiles code as it runs, and the image has no %s on its PATH. Ship a compiler";
      warn(
          FindingKind.MISSING_COMPILER,
          one,
          message.formatted(one.info, compilers.replace("|", " or ")));
    }
  }

  private void warn(FindingKind kind, Installed one, String message) {
    findings.add(Finding.warning(kind, one.info.project(), layerName(one), message));
  }

  private String layerName(Installed one) {
    return image.layers().get(one.layer).name();
  }
}
