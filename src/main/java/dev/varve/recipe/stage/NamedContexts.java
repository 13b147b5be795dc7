package dev.varve.recipe.stage;

import dev.varve.InputException;
import dev.varve.recipe.source.Base;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What {@code --build-context} puts in the place of an image or a stage. */
record NamedContexts(Map<String, String> given) {
  private static final Pattern LAYOUT =
      Pattern.compile("oci-layout://(.+?)(?::([\\w][\\w.-]*))?(?:@(sha256:\\w+))?");

  Optional<FileOrigin> find(String name) {
    return given.entrySet().stream()
        .filter(one -> !name.isEmpty() && familiar(one.getKey()).equals(familiar(name)))
        .findFirst()
        .map(one -> parse(name, one.getValue()));
  }

  private static String familiar(String image) {
    return image
        .replaceFirst("^((index\\.)?docker\\.io/)?(library/)?", "")
        .replaceFirst(":latest$", "");
  }

  private static FileOrigin parse(String name, String value) {
    Matcher layout = LAYOUT.matcher(value);
    if (layout.matches()) {
      Optional<String> which =
          Optional.ofNullable(layout.group(3)).or(() -> Optional.ofNullable(layout.group(2)));
      return new FileOrigin.Rootfs(
          name,
          Optional.of(
              new Base.Layout(Path.of(layout.group(1)).toAbsolutePath().normalize(), which)),
          List.of());
    }
    if (value.startsWith("docker-image://")) {
      return image(value.substring("docker-image://".length()));
    }
    Optional<FileOrigin> git = GitAddress.parse(value, false, Optional.empty());
    if (git.isEmpty() && value.matches("\\w[\\w-]*://.*|target:.*")) {
      throw new InputException(
          "--build-context %s: Varve takes a folder, a git repository, docker-image://REF or oci-layout://DIR"
              .formatted(name));
    }
    Path folder = Path.of(value).toAbsolutePath().normalize();
    return git.orElse(
        new FileOrigin.Folder(
            "the context " + name, folder, List.of(folder.resolve(".dockerignore"))));
  }

  static FileOrigin.Rootfs image(String name) {
    return name.equals("scratch")
        ? FileOrigin.Rootfs.SCRATCH
        : new FileOrigin.Rootfs(name, Optional.of(new Base.Registry(name)), List.of());
  }
}
