package dev.varve.recipe.yaml;

import dev.varve.InputException;
import dev.varve.format.url.Url;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.schema.Grammar;
import dev.varve.recipe.source.Base;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads a base from an image file's mapping, or from one line of text. */
public final class BaseReader {
  private static final List<String> MAIN = List.of("main");
  private static final Pattern REFERENCE = Pattern.compile("[\\w\\[][\\w.:/@\\[\\]-]*");

  /** An '@' before a slash, or after a colon and before anything but a digest. */
  private static final Pattern USER_INFO = Pattern.compile(".*@.*/|.*:.*@(?!sha\\d+:)");

  private BaseReader() {}

  static Base read(Table base) {
    if (Stream.of("image", "rootfs", "bootstrap").flatMap(key -> base.text(key).stream()).count()
        != 1) {
      throw base.error("a base is one of: a reference, {rootfs: FILE} or {bootstrap: SUITE}");
    }
    if (base.text("bootstrap").isPresent()) {
      List<String> components = base.texts("components").stream().map(BaseReader::name).toList();
      return new Base.Bootstrap(
          name(base.required("bootstrap")), components.isEmpty() ? MAIN : components);
    }
    if (base.has("components")) {
      throw base.error("'components' goes only with 'bootstrap'");
    }
    Scalar line =
        base.text("rootfs")
            .map(file -> file.with("rootfs:" + file.text()))
            .orElseGet(() -> base.required("image"));
    return read(line);
  }

  static Base read(Scalar line) {
    return line.parse(text -> parse(text, line.origin().folder()));
  }

  /** Reads a base from one line of text, whose paths are relative to {@code folder}. */
  public static Base parse(String text, Path folder) {
    if (!Url.findAll(text).isEmpty()) {
      throw hasCredentials(text);
    }
    String[] parts = text.split(":", 2);
    String rest = parts.length == 2 ? parts[1] : "";
    return switch (rest.isEmpty() ? "" : parts[0]) {
      case "docker-daemon" -> new Base.Daemon(reference(rest));
      case "docker-archive" -> new Base.Archive(path(rest, folder));
      case "rootfs" -> new Base.Rootfs(path(rest, folder));
      case "bootstrap" -> new Base.Bootstrap(reference(rest), MAIN);
      case "oci" -> layout(rest, folder);
      default -> new Base.Registry(reference(text.replaceFirst("^docker://", "")));
    };
  }

  /** The layout need not exist yet. */
  private static Base layout(String text, Path folder) {
    String[] parts = text.split(":", 2);
    Base.Layout layout =
        Base.Layout.find(text, folder)
            .orElse(
                new Base.Layout(folder.resolve(parts[0]), Stream.of(parts).skip(1).findFirst()));
    return new Base.Layout(layout.folder().toAbsolutePath().normalize(), layout.tag());
  }

  private static String reference(String text) {
    if (USER_INFO.matcher(text).lookingAt()) {
      throw hasCredentials(text);
    }
    if (!REFERENCE.matcher(text).matches() || text.contains("://")) {
      throw new InputException(
          "'%s' is not an image; write REGISTRY/NAME:TAG, docker-daemon:NAME:TAG, oci:DIR[:TAG], docker-archive:FILE, rootfs:FILE or bootstrap:SUITE"
              .formatted(Url.mask(text)));
    }
    return text;
  }

  private static InputException hasCredentials(String text) {
    return new InputException(
        "'%s' is not an image: a reference holds no credentials; leave them out, and give them to 'docker login'"
            .formatted(Url.mask(text)));
  }

  private static String name(Scalar text) {
    return text.matching(Grammar.NAME, Grammar.A_NAME);
  }

  private static Path path(String text, Path folder) {
    return folder.resolve(text).toAbsolutePath().normalize();
  }
}
