package dev.varve.layer;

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

  private final String latin1;

  private Name(String latin1) {
    this.latin1 = latin1;
  }

  /** Reads a path, absolute or relative alike. */
  public static Name of(String utf8) {
    return of(utf8.getBytes(UTF_8));
  }

  /** Reads a path, absolute or relative alike. */
  public static Name of(byte[] bytes) {
    return ofLatin1(new String(bytes, ISO_8859_1));
  }

  static Name ofLatin1(String path) {
    if (path.indexOf('\0') >= 0) {
      throw new VarveException("the name '" + Bytes.ofLatin1(path) + "' holds a zero byte");
    }
    StringJoiner clean = new StringJoiner("/");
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
    return latin1.getBytes(ISO_8859_1);
  }

  /** One character for each byte. */
  String latin1() {
    return latin1;
  }

  /** The path as UTF-8, with no leading slash. Bytes that are not UTF-8 are lost. */
  public String text() {
    return new String(bytes(), UTF_8);
  }

  public boolean isRoot() {
    return latin1.isEmpty();
  }

  /** The folder that holds this name. The root is its own parent. */
  public Name parent() {
    int slash = latin1.lastIndexOf('/');
    return slash < 0 ? ROOT : new Name(latin1.substring(0, slash));
  }

  /** The last component, as {@link #text}. */
  public String fileName() {
    return last().text();
  }

  /** The last component, with its exact bytes. */
  public Name last() {
    return new Name(latin1.substring(latin1.lastIndexOf('/') + 1));
  }

  public Name resolve(Name child) {
    if (isRoot()) {
      return child;
    }
    return child.isRoot() ? this : new Name(latin1 + '/' + child.latin1);
  }

  /** Whether this is {@code folder}, or lies anywhere below it. */
  public boolean startsWith(Name folder) {
    int length = folder.latin1.length();
    return latin1.startsWith(folder.latin1)
        && (length == 0 || length == latin1.length() || latin1.charAt(length) == '/');
  }

  /** The least name that sorts after everything below this one, which is not the root. */
  Name afterContents() {
    return new Name(latin1 + '\1');
  }

  @Override
  public int compareTo(Name other) {
    int shared = Math.min(latin1.length(), other.latin1.length());
    for (int i = 0; i < shared; i++) {
      char mine = latin1.charAt(i);
      char theirs = other.latin1.charAt(i);
      if (mine != theirs) {
        return (mine == '/' ? 0 : mine) - (theirs == '/' ? 0 : theirs);
      }
    }
    return latin1.length() - other.latin1.length();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Name name && latin1.equals(name.latin1);
  }

  @Override
  public int hashCode() {
    return latin1.hashCode();
  }

  /** The absolute path, fit for a message. */
  @Override
  public String toString() {
    return "/" + Bytes.ofLatin1(latin1);
  }
}
