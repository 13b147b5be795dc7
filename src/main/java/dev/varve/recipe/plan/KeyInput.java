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
   * subject.
   */
  public enum Kind {
    SOURCE("source "),
    SOURCE_ORDER("order of sources"),
    PATCH("patch "),
    VARIABLE("variable "),
    PARAMETER("parameter "),
    TARGETS("targets"),
    EXEMPT("exempt files"),
    PACKAGE("package "),
    UNPACKED_PACKAGE("unpacked package "),
    OPTIONAL_PACKAGES("optional packages"),
    HELD_PACKAGES("held packages"),
    REPOSITORY("repository "),
    SUITE("apt suite "),
    PIP_PACKAGES("pip packages"),
    PIP_REQUIREMENTS("pip requirement files"),
    PIP_CONSTRAINTS("pip constraint files"),
    PIP_EXTRAS("pip extras"),
    PIP_GROUPS("pip dependency groups"),
    PIP_INDEXES("pip indexes"),
    PIP_INTERPRETER("pip interpreter"),
    CONDA_PACKAGES("conda packages"),
    CONDA_CHANNELS("conda channels"),
    CONDA_PREFIX("conda prefix"),
    ACCOUNTS("accounts"),
    BUILD_ONLY("build-only layers"),
    DEBIAN_SOURCE("Debian source "),
    PIN("locked "),
    PATCHING("patching"),
    SCRIPT("script"),
    CHECK("check"),
    NETWORK("network access"),
    DEVICES("devices"),
    SIMULATED_GPUS("simulated GPUs"),
    SECRETS("secrets"),
    CACHE_FOLDERS("cache folders"),
    INCLUDE("included files"),
    EXCLUDE("excluded files"),
    EXPORT("exported files"),
    INSTRUCTION("kind of instruction"),
    COMMAND("command"),
    USER("user"),
    WORKDIR("working folder"),
    MOUNT("mount "),
    COPYING("what is copied where"),
    COMPILE_CACHE("compile cache"),
    /** A {@link Revision}, whose name is the subject. It takes whatever no other kind spells. */
    REVISION("");

    private final String stored;

    Kind(String stored) {
      this.stored = stored;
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
    return stored().strip();
  }
}
