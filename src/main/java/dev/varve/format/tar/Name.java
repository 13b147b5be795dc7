package dev.varve.format.tar;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import dev.varve.VarveException;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * A path in an image: relative, with no empty, {@code .} or {@code ..} component.
 *
 * <p>It holds bytes, since a {@code Path} would decode them by the host's locale. Names sort
 * component by component, so that a folder's contents follow it at once.
 */
public final class Name implements Comparable<Name> {
  public static final Name ROOT = new Name("");

  private static final Splitter COMPONENTS = Splitter.on('/').omitEmptyStrings();

  /** No name holds this byte and it sorts first, so strings compare as names must. */
  private static final char SEPARATOR = '\0';

  /** One character for each byte, with the separator in place of each slash. */
  private final String path;

  private Name(String path) {
    this.path = path;
  }

  /** Reads a path, absolute or relative alike. */
  public static Name of(String utf8) {
    return of(utf8.getBytes(UTF_8));
  }

  /** Reads a path, absolute or relative alike. */
  public static Name of(byte[] bytes) {
    return ofLatin1(new String(bytes, ISO_8859_1));
  }

  public static Name ofLatin1(String path) {
    if (path.indexOf('\0') >= 0) {
      throw new VarveException("the name '" + Bytes.ofLatin1(path) + "' holds a zero byte");
    }
    if (!(path.startsWith("/")
        || path.startsWith(".")
        || path.endsWith("/")
        || path.contains("/.")
        || path.contains("//"))) {
      return new Name(path.replace('/', SEPARATOR));
    }
    StringJoiner clean = new StringJoiner(String.valueOf(SEPARATOR));
    for (String component : COMPONENTS.split(path)) {
      if (component.equals("..")) {
        throw new VarveException(
            "the name '" + Bytes.ofLatin1(path) + "' holds '..', and could leave its folder");
      }
      if (!component.equals(".")) {
        clean.add(component);
      }
    }
    return new Name(clean.toString());
  }

  public byte[] bytes() {
    return latin1().getBytes(ISO_8859_1);
  }

  /** One character for each byte. */
  public String latin1() {
    return path.replace(SEPARATOR, '/');
  }

  /** The path as UTF-8, with no leading slash. Bytes that are not UTF-8 are lost. */
  public String text() {
    return new String(bytes(), UTF_8);
  }

  public boolean isRoot() {
    return path.isEmpty();
  }

  /** The folder that holds this name. The root is its own parent. */
  public Name parent() {
    int slash = path.lastIndexOf(SEPARATOR);
    return slash < 0 ? ROOT : new Name(path.substring(0, slash));
  }

  /** The last component, as {@link #text}. */
  public String fileName() {
    return last().text();
  }

  /** The last component, with its exact bytes. */
  public Name last() {
    return new Name(path.substring(path.lastIndexOf(SEPARATOR) + 1));
  }

  public Name resolve(Name child) {
    if (isRoot()) {
      return child;
    }
    return child.isRoot() ? this : new Name(path + SEPARATOR + child.path);
  }

  /** Whether this is {@code folder}, or lies anywhere below it. */
  public boolean startsWith(Name folder) {
    int length = folder.path.length();
    return path.startsWith(folder.path)
        && (length == 0 || length == path.length() || path.charAt(length) == SEPARATOR);
  }

  /** The least name that sorts after everything below this one, which is not the root. */
  public Name afterContents() {
    return new Name(path + '\1');
  }

  @Override
  public int compareTo(Name other) {
    return path.compareTo(other.path);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Name name && path.equals(name.path);
  }

  @Override
  public int hashCode() {
    return path.hashCode();
  }

  /** The absolute path, fit for a message. */
  @Override
  public String toString() {
    return "/" + Bytes.ofLatin1(latin1());
  }
}
