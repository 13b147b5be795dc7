package dev.varve.input.lock;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import dev.varve.format.oci.Digest;
import dev.varve.format.url.Url;
import dev.varve.input.source.Sources;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Pip;
import dev.varve.recipe.Work;
import dev.varve.recipe.plan.RecipeCredentials;
import dev.varve.recipe.plan.Script;
import dev.varve.recipe.source.LocalSource;
import dev.varve.recipe.source.Source;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What decides a resolver's choice of files, besides the names that it is given. */
final class ResolverInputs {
  private static final Pattern INCLUDE =
      Pattern.compile("^\\s*(?:-[rc]|--requirement|--constraint)[ =]*(\\S+)", Pattern.MULTILINE);

  private static final String METADATA = "(pyproject\\.toml|setup\\.(py|cfg)|requirements[^/]*)";

  private ResolverInputs() {}

  /** The requirement files and their includes, local packages, and what rewrites them. */
  static List<String> of(Layer layer, RecipeCredentials credentials, Sources sources)
      throws IOException {
    Optional<Pip> pip = layer.work().pip();
    if (pip.isEmpty()) {
      return List.of();
    }
    List<String> inputs = new ArrayList<>(List.of(Script.of(layer, credentials).preparation()));
    for (Work.Patch patch : layer.work().patches()) {
      inputs.add(Digest.of(Files.readAllBytes(patch.file())).toString());
    }
    for (Source source : layer.work().sources()) {
      if (source instanceof LocalSource local) {
        Map<String, String> identity = sources.open(source).identity();
        Set<String> read = new TreeSet<>();
        pip.get().packages().forEach(name -> read.add(name.replaceFirst("^(\\./|/src/)", "")));
        // A pattern may come to match another wheel.
        if (pip.get().localWheels().stream().anyMatch(name -> name.matches(".*[*?].*"))) {
          identity.keySet().stream().filter(name -> name.endsWith(".whl")).forEach(read::add);
        }
        for (String file : pip.get().files()) {
          follow(Path.of(file), local, identity.keySet(), read);
        }
        read.stream().map(identity::get).filter(Objects::nonNull).forEach(inputs::add);
      } else {
        inputs.add(source.identity());
      }
    }
    return inputs;
  }

  /** The local files that pip's settings name, with those that they include. */
  static List<String> namedBy(Collection<String> settings, Layer layer, Sources sources)
      throws IOException {
    List<String> inputs = new ArrayList<>();
    for (LocalSource local :
        settings.isEmpty() ? List.<LocalSource>of() : layer.work().localSources()) {
      Map<String, String> identity = sources.open(local).identity();
      Set<String> read = new TreeSet<>();
      for (String word : Splitter.on(' ').split(String.join(" ", settings))) {
        follow(Path.of(word.replaceFirst("^(\\./|/src/)", "")), local, identity.keySet(), read);
      }
      read.stream().map(identity::get).filter(Objects::nonNull).forEach(inputs::add);
    }
    return inputs;
  }

  /** The local files that decided these pins: packages themselves, and projects' metadata. */
  static List<String> behind(List<Pin> pins, Layer layer, Sources sources) throws IOException {
    List<String> paths = new ArrayList<>();
    for (Pin pin : pins) {
      if (pin.python() != null && pin.url().matches("file:/+src(/.*)?")) {
        String path = Pattern.quote(Url.decode(pin.url().replaceFirst("^file:/+src/?", "")));
        paths.add(pin.isFile() ? path : path + "/?" + METADATA);
      }
    }
    if (layer.work().packages().filter(Packages::installsFiles).isPresent()) {
      paths.add(".*\\.(deb|rpm)");
    }
    List<String> inputs = new ArrayList<>();
    Predicate<String> matters = Pattern.compile(String.join("|", paths)).asMatchPredicate();
    for (Source source : paths.isEmpty() ? List.<Source>of() : layer.work().sources()) {
      if (source instanceof LocalSource) {
        inputs.addAll(
            new TreeMap<>(Maps.filterKeys(sources.open(source).identity(), matters::test))
                .values());
      } else {
        inputs.add(source.identity());
      }
    }
    return inputs;
  }

  private static void follow(Path file, LocalSource source, Set<String> present, Set<String> read)
      throws IOException {
    if (!present.contains(file.toString()) || !read.add(file.toString())) {
      return;
    }
    Path onHost =
        Files.isDirectory(source.path())
            ? source.path().resolve(Path.of(source.into()).relativize(file))
            : source.path();
    if (Files.isRegularFile(onHost)) {
      Matcher include = INCLUDE.matcher(Files.readString(onHost, ISO_8859_1));
      while (include.find()) {
        follow(file.resolveSibling(include.group(1)).normalize(), source, present, read);
      }
    }
  }
}
