package dev.varve.recipe;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Python packages to install.
 *
 * @param requirements requirement files, relative to {@code /src}
 * @param venv a virtual environment to make and install into
 * @param buildOnly whether they go into a virtual environment that only this step sees
 */
public record Pip(
    String python,
    List<String> packages,
    List<String> requirements,
    Optional<String> indexUrl,
    List<String> extraIndexUrls,
    Optional<String> venv,
    boolean buildOnly,
    Choice choice) {
  /**
   * What narrows or widens the requirements.
   *
   * @param constraints files of them, relative to {@code /src}
   * @param extras those of a lock file's that are installed too, and likewise {@code groups}
   */
  public record Choice(List<String> constraints, List<String> extras, List<String> groups) {
    public static final Choice NONE = new Choice(List.of(), List.of(), List.of());
  }

  /**
   * Whether a requirement is a wheel in the container, or a pattern of those, perhaps with extras.
   */
  public static boolean isLocalWheel(String requirement) {
    return requirement.matches("(?!.*(://|@\\s*file:)).*\\.whl(\\[[\\w, .-]*])?");
  }

  public List<String> localWheels() {
    return packages.stream().filter(Pip::isLocalWheel).toList();
  }

  /** The {@code pylock.toml} or {@code uv.lock} among the files of requirements. */
  public Optional<String> lockFile() {
    return requirements.stream()
        .filter(file -> file.matches("(.*/)?(uv\\.lock|pylock(\\.[^./]+)?\\.toml)"))
        .findFirst();
  }

  /** The files below {@code /src} that say what to install. */
  public List<String> files() {
    return Stream.concat(requirements.stream(), choice.constraints().stream()).toList();
  }
}
