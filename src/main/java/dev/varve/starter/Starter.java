package dev.varve.starter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.varve.InputException;
import dev.varve.Varve;
import dev.varve.oci.Json;
import dev.varve.rocm.Targets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Generates a project's first image file, from the templates in this package's resources.
 *
 * @param notes what its author should know before building it
 */
public record Starter(String text, List<String> notes) {
  private static final Pattern NEWER_THAN_DEBIANS_ROCM =
      Pattern.compile("gfx(95.|115[2-9]|12..)|.*-generic");

  /** Where ROCm comes from. */
  public enum Rocm {
    /** Debian's packages on a bootstrapped base, which needs no registry. */
    DEBIAN,
    /** AMD's repositories on Ubuntu. */
    VENDOR
  }

  public static Starter of(Path folder, Targets targets, Rocm rocm) throws IOException {
    if (!Files.isDirectory(folder)) {
      throw new InputException(folder + " is not a folder; name the one that holds your project");
    }
    Survey survey = Survey.of(folder);
    if (survey.cmake().isEmpty() && survey.python().isEmpty()) {
      throw new InputException(
          folder
              + " has neither CMakeLists.txt nor pyproject.toml; name the folder that does, or write an image file with a 'run' step");
    }
    StringBuilder text =
        new StringBuilder(
            piece(rocm.name().toLowerCase(Locale.ROOT)).formatted(list(targets.names())));
    List<String> libraries = rocm == Rocm.DEBIAN ? debianLibraries(survey) : List.of();
    if (!libraries.isEmpty()) {
      text.append(piece("libraries").formatted(list(libraries)));
    }
    text.append(
        survey
            .python()
            .map(python -> piece("python").formatted(list(python.requirements())))
            .orElseGet(() -> piece("cmake")));
    if (survey.hip() == survey.python().isPresent()) {
      // The built-in CMake layer promises device code, and a layer of one's own does not.
      text.append("    hip: ").append(survey.hip()).append('\n');
    }
    boolean hipLanguage = survey.cmake().filter(CMakeProject::hipLanguage).isPresent();
    if (hipLanguage && rocm == Rocm.DEBIAN) {
      text.append(piece("debian-hip-language"));
    } else if (!hipLanguage && survey.hip() && survey.python().isPresent()) {
      text.append("    build-env: {CXX: hipcc}\n");
    }
    return new Starter(text.toString(), notes(survey, targets, rocm));
  }

  private static List<String> notes(Survey survey, Targets targets, Rocm rocm) {
    List<String> notes = new ArrayList<>(targets.notes());
    if (rocm == Rocm.DEBIAN) {
      targets.processors().stream()
          .filter(NEWER_THAN_DEBIANS_ROCM.asMatchPredicate())
          .forEach(
              name -> notes.add("Debian's ROCm is older than " + name + "; --rocm vendor has it"));
    }
    if (!survey.hip()) {
      notes.add(
          "no HIP code was found; if there is some, give the layer 'project' the key 'hip: true'");
    }
    if (survey.python().isEmpty() && survey.cmake().filter(CMakeProject::installs).isEmpty()) {
      notes.add(
          "the CMake files install nothing, and only what is installed reaches the image; add install(TARGETS ...)");
    }
    if (survey.python().stream()
        .flatMap(python -> python.requirements().stream())
        .anyMatch(name -> name.matches("torch\\b(?!-).*"))) {
      notes.add(
          "pip's own torch is built for CUDA; 'varve layers pytorch' shows the layer with ROCm's");
    }
    return notes;
  }

  private static List<String> debianLibraries(Survey survey) {
    Set<String> wanted = survey.cmake().map(CMakeProject::packages).orElse(Set.of());
    return Varve.resource(Starter.class, "debian-libraries.txt")
        .lines()
        .map(line -> line.split(" +", 2))
        .filter(pair -> wanted.contains(pair[0]))
        .map(pair -> pair[1])
        .toList();
  }

  private static String piece(String name) {
    return Varve.resource(Starter.class, name + ".yaml.in");
  }

  /** JSON's strings are YAML's too. */
  private static String list(List<String> items) {
    return items.stream()
        .map(item -> item.matches("[\\w.+-]+") ? item : new String(Json.bytes(item), UTF_8))
        .collect(joining(", ", "[", "]"));
  }
}
