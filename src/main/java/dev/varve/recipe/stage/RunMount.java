package dev.varve.recipe.stage;

import static com.google.common.io.Files.simplifyPath;

import com.google.common.base.Ascii;
import com.google.common.base.Enums;
import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import dev.varve.InputException;
import dev.varve.recipe.dockerfile.CsvFields;
import dev.varve.recipe.expr.Spelling;
import java.io.IOException;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.io.function.IOFunction;

/**
 * A {@code --mount} of a {@code RUN}.
 *
 * @param target absolute; empty for a secret that is only a variable
 * @param from what a bind mount shows, or an empty cache starts with, at its path {@code source}
 * @param id of a cache, a secret or an agent
 * @param variable that holds a secret; empty for none
 * @param exclusive whether a cache is used by one step at a time
 */
public record RunMount(
    Type type,
    String target,
    Optional<FileOrigin> from,
    String source,
    String id,
    String variable,
    boolean required,
    boolean exclusive,
    long uid,
    long gid,
    int mode) {
  /** What is mounted. */
  public enum Type {
    BIND,
    CACHE,
    TMPFS,
    SECRET,
    SSH
  }

  private static final Map<String, String> ALIASES =
      Map.of(
          "src",
          "source",
          "dst",
          "target",
          "destination",
          "target",
          "readonly",
          "ro",
          "readwrite",
          "rw");

  static RunMount bind(FileOrigin from, String source, String target) {
    return new RunMount(
        Type.BIND, target, Optional.of(from), source, "", "", false, false, 0, 0, 0);
  }

  /**
   * Reads one.
   *
   * @param origins finds what {@code from} names; the empty name is the build context
   * @param agents how many ssh mounts precede it
   */
  static RunMount parse(
      String text, StageState stage, IOFunction<String, FileOrigin> origins, long agents)
      throws IOException {
    Map<String, String> fields = new HashMap<>();
    CsvFields.parse(text)
        .forEach(
            (key, value) ->
                fields.put(
                    ALIASES.getOrDefault(key, key),
                    key.equals("from") ? value : stage.expand(value)));
    Type type = type(fields);
    String from = fields.getOrDefault("from", "");
    String source = fields.getOrDefault("source", "");
    String target = fields.getOrDefault("target", "");
    String id = fields.getOrDefault("id", "");
    String variable = fields.getOrDefault("env", "");
    if (type == Type.SECRET) {
      id = !source.isEmpty() ? source : id.isEmpty() ? target.replaceFirst(".*/", "") : id;
      if (id.isEmpty()) {
        throw new InputException("a secret mount needs an id");
      }
      target =
          target.isEmpty() && variable.isEmpty()
              ? "/run/secrets/" + id.replaceFirst(".*/", "")
              : target;
    } else if (type == Type.SSH) {
      id = id.isEmpty() ? "default" : id;
      target = target.isEmpty() ? "/run/buildkit/ssh_agent." + agents : target;
    } else if (id.isEmpty()) {
      id = simplifyPath(target);
    }
    boolean mounted = type != Type.SECRET || !target.isEmpty();
    if (mounted && stage.absolute(target).equals("/")) {
      throw new InputException("the mount '" + text + "' needs a target other than /");
    }
    boolean shows = type == Type.BIND || (type == Type.CACHE && !from.isEmpty());
    int mode = type == Type.SECRET ? 0400 : type == Type.SSH ? 0600 : 0755;
    return new RunMount(
        type,
        mounted ? stage.absolute(target) : "",
        shows ? Optional.of(origins.apply(from)) : Optional.empty(),
        simplifyPath("/" + source),
        id,
        variable,
        CsvFields.isTrue(fields.getOrDefault("required", "false")),
        isExclusive(fields.getOrDefault("sharing", "shared")),
        number(fields, "uid", 10, 0),
        number(fields, "gid", 10, 0),
        (int) number(fields, "mode", 8, mode) & 07777);
  }

  private static Type type(Map<String, String> fields) {
    String name = fields.getOrDefault("type", "bind");
    Type type = Enums.getIfPresent(Type.class, Ascii.toUpperCase(name)).orNull();
    if (type == null) {
      throw new InputException(
          "unknown type of mount '"
              + name
              + "'"
              + Spelling.hint(name, List.of("bind", "cache", "tmpfs", "secret", "ssh")));
    }
    String own =
        switch (type) {
          case BIND -> "from source";
          case CACHE -> "from source sharing uid gid mode";
          case TMPFS -> "from source size";
          case SECRET -> "source env required uid gid mode";
          case SSH -> "required uid gid mode";
        };
    List<String> known = Splitter.on(' ').splitToList("type target id ro rw " + own);
    for (String key : fields.keySet()) {
      if (!known.contains(key)) {
        throw new InputException(
            "a %s mount has no setting '%s'%s".formatted(name, key, Spelling.hint(key, known)));
      }
    }
    return type;
  }

  private static boolean isExclusive(String sharing) {
    if (!sharing.matches("(?i)shared|private|locked")) {
      throw new InputException("sharing is shared, private or locked, not '" + sharing + "'");
    }
    return !sharing.equalsIgnoreCase("shared");
  }

  private static long number(Map<String, String> fields, String key, int radix, long otherwise) {
    String text = fields.get(key);
    Long value = text == null ? Long.valueOf(otherwise) : Longs.tryParse(text, radix);
    if (value == null || value < 0 || value > Integer.MAX_VALUE) {
      throw new InputException(
          "a mount's %s is %s number, not '%s'"
              .formatted(key, radix == 8 ? "an octal" : "a", text));
    }
    return value;
  }

  /** The later of two at one target wins. A secret or an agent may yet be left out. */
  boolean hides(RunMount earlier) {
    Set<Type> certain = EnumSet.of(Type.BIND, Type.CACHE, Type.TMPFS);
    return target.equals(earlier.target) && certain.containsAll(List.of(type, earlier.type));
  }

  /** The files of {@link #from}. No character of their path is a wildcard. */
  public Optional<StageStep.Copied> shown() {
    return from.map(
        origin -> new StageStep.Copied(origin, source.replaceAll("[*?\\[]", "[$0]"), "", false));
  }

  /** As with BuildKit, a cache with another owner, mode or first content is another cache. */
  public String volume() {
    return "Dockerfile " + id + (isPlain() ? "" : " " + List.of(uid, gid, mode, source));
  }

  /** Whether it is a cache that starts empty, and belongs to root. */
  public boolean isPlain() {
    return uid == 0 && gid == 0 && mode == 0755 && from.isEmpty() && source.equals("/");
  }
}
