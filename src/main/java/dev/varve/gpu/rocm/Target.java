package dev.varve.gpu.rocm;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.varve.InputException;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What device code is compiled for: a processor, and the features that must be on or off. A feature
 * that is not named may be either.
 *
 * @see <a href="https://clang.llvm.org/docs/ClangOffloadBundler.html#target-id">Target ID</a>
 */
public record Target(String processor, SortedMap<String, Boolean> features)
    implements Comparable<Target> {
  /** Portable code, which the runtime compiles for whichever GPU it finds. */
  private static final String SPIRV = "amdgcnspirv";

  /** Marks a first stepping that has code objects of its own, as gfx1250 has. */
  private static final String STRICT = "-strict";

  /** A major version in decimal, then a minor version and a stepping of one hex digit each. */
  private static final Pattern PROCESSOR =
      Pattern.compile(
          "gfx([6-9]|[1-5][0-9])(?:[0-9a-f]{2}(?:" + STRICT + ")?|(?:-[0-9])?-generic)|" + SPIRV);

  private static final Pattern FEATURE = Pattern.compile("([a-z][a-z0-9]*)([+-])");

  private static final Comparator<Target> ORDER =
      Comparator.comparingInt(Target::major).thenComparing(Target::toString);

  public Target {
    if (!PROCESSOR.matcher(processor).matches()) {
      throw new InputException(
          "'%s' is not a GPU target; write one like gfx1100, gfx90a:xnack+, gfx11-generic or gfx110X-all"
              .formatted(processor));
    }
    features = Collections.unmodifiableSortedMap(new TreeMap<>(features));
  }

  /** Reads {@code gfx1100}, {@code GFX90A:xnack+:sramecc-} or {@code gfx11-generic}. */
  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static Target parse(String text) {
    String[] parts = text.strip().toLowerCase(Locale.ROOT).split(":", -1);
    if (parts[0].equals("native")) {
      throw new InputException(
          "the GPU target 'native' would tie the image to the machine that builds it;"
              + " name the GPUs instead (rocminfo prints them), as in gfx1100");
    }
    SortedMap<String, Boolean> features = new TreeMap<>();
    for (int i = 1; i < parts.length; i++) {
      Matcher feature = FEATURE.matcher(parts[i]);
      if (!feature.matches()) {
        throw new InputException(
            "'%s' in the GPU target '%s' is not a feature; write one like xnack+ or sramecc-"
                .formatted(parts[i], text));
      }
      if (features.put(feature.group(1), feature.group(2).equals("+")) != null) {
        throw new InputException(
            "the GPU target '%s' sets %s twice; write a target for each setting"
                .formatted(text, feature.group(1)));
      }
    }
    return new Target(parts[0], features);
  }

  /** The generation, as distributions group their builds: gfx9, gfx10, gfx11. */
  public String family() {
    return isPortable() ? SPIRV : "gfx" + major();
  }

  public boolean isGeneric() {
    return processor.endsWith("-generic");
  }

  /** The processor without its stepping, as the driver, packages and slices name it. */
  public String device() {
    return processor.replace(STRICT, "");
  }

  public boolean isStrict() {
    return processor.endsWith(STRICT);
  }

  /** Whether Varve knows the processor, or it stands for several. */
  public boolean isKnown() {
    return isGeneric() || isPortable() || Processor.named(processor).isPresent();
  }

  /** A GPU that loads code for this target: itself, or the first that a generic target serves. */
  public Target member() {
    return Processor.servedBy(processor)
        .min(Comparator.comparing(known -> !known.official()))
        .map(known -> new Target(known.name(), features))
        .orElse(this);
  }

  public boolean isPortable() {
    return processor.equals(SPIRV);
  }

  /** Whether code built for this target loads on every GPU that {@code wanted} describes. */
  public boolean runsOn(Target wanted) {
    boolean fits =
        processor.equals(wanted.processor)
            || Processor.named(wanted.processor)
                .filter(known -> known.generic().equals(processor))
                .isPresent();
    return fits && wanted.features.entrySet().containsAll(features.entrySet());
  }

  Target with(String feature, boolean on) {
    SortedMap<String, Boolean> more = new TreeMap<>(features);
    more.put(feature, on);
    return new Target(processor, more);
  }

  private int major() {
    Matcher name = PROCESSOR.matcher(processor);
    return name.matches() && name.group(1) != null
        ? Integer.parseInt(name.group(1))
        : Integer.MAX_VALUE;
  }

  @Override
  public int compareTo(Target other) {
    return ORDER.compare(this, other);
  }

  /** The canonical spelling, with features in alphabetical order. */
  @JsonValue
  @Override
  public String toString() {
    StringBuilder text = new StringBuilder(processor);
    features.forEach((name, on) -> text.append(':').append(name).append(on ? '+' : '-'));
    return text.toString();
  }
}
