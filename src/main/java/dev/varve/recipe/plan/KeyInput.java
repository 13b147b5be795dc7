package dev.varve.recipe.plan;

import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * One of the things that a {@link Key} is made of.
 *
 * @param subject which one, of a kind that has many; otherwise empty
 */
public record KeyInput(Kind kind, String subject) {
  /**
   * The stored spelling is hashed, so no release may change it; one that ends in a space takes a
   * subject. The label is what a reason for a rebuild says, and is free to change.
   */
  public enum Kind {
    SOURCE("source ", "source"),
    SOURCE_ORDER("order of sources", "order of sources"),
    PATCH("patch ", "patch"),
    VARIABLE("variable ", "variable"),
    PARAMETER("parameter ", "parameter"),
    TARGETS("targets", "targets"),
    EXEMPT("exempt files", "exempt files"),
    PACKAGE("package ", "package"),
    UNPACKED_PACKAGE("unpacked package ", "unpacked package"),
    OPTIONAL_PACKAGES("optional packages", "optional packages"),
    HELD_PACKAGES("held packages", "held packages"),
    REPOSITORY("repository ", "repository"),
    SUITE("apt suite ", "apt suite"),
    PIP_PACKAGES("pip packages", "pip packages"),
    PIP_REQUIREMENTS("pip requirement files", "pip requirement files"),
    PIP_INDEXES("pip indexes", "pip indexes"),
    PIP_INTERPRETER("pip interpreter", "pip interpreter"),
    DEBIAN_SOURCE("Debian source ", "Debian source"),
    PIN("locked ", "locked"),
    PATCHING("patching", "patching"),
    SCRIPT("script", "script"),
    CHECK("check", "check"),
    NETWORK("network access", "network access"),
    DEVICES("devices", "devices"),
    SECRETS("secrets", "secrets"),
    CACHE_FOLDERS("cache folders", "cache folders"),
    EXCLUDE("excluded files", "excluded files"),
    EXPORT("exported files", "exported files"),
    /** A {@link Revision}, whose name is the subject. It takes whatever no other kind spells. */
    REVISION("", "");

    private final String stored;
    private final String label;

    Kind(String stored, String label) {
      this.stored = stored;
      this.label = label;
    }

    public KeyInput of(String subject) {
      return new KeyInput(this, subject);
    }

    public KeyInput alone() {
      return of("");
    }

    private boolean spells(String name) {
      return stored.endsWith(" ") ? name.startsWith(stored) : name.equals(stored);
    }
  }

  static KeyInput parse(String stored) {
    Kind kind =
        Stream.of(Kind.values())
            .filter(each -> each.spells(stored))
            .findFirst()
            .orElse(Kind.REVISION);
    return kind.of(stored.substring(kind.stored.length()));
  }

  /** Inputs as they are stored and hashed. */
  public static SortedMap<String, String> stored(Map<KeyInput, String> inputs) {
    SortedMap<String, String> stored = new TreeMap<>();
    inputs.forEach((input, value) -> stored.put(input.stored(), value));
    return stored;
  }

  String stored() {
    return kind.stored + subject;
  }

  /** What a message calls it. */
  public String label() {
    return kind.label.isEmpty() || subject.isEmpty()
        ? kind.label + subject
        : kind.label + " " + subject;
  }
}
