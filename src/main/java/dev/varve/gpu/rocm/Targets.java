package dev.varve.gpu.rocm;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.varve.InputException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** GPU targets in one order and without repeats, so that equal lists give equal keys. */
public record Targets(@JsonValue List<Target> list) {
  public static final Targets NONE = new Targets(List.of());

  private static final Pattern SEPARATOR = Pattern.compile("[;,\\s]+");

  /** TheRock's names for groups of GPUs, such as gfx110X-all and gfx950-dcgpu. */
  private static final Pattern FAMILY =
      Pattern.compile("(gfx[0-9a-f]+)(x*)-(all|dgpu|igpu|dcgpu)|(gfx[0-9]+)(x+)");

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public Targets {
    list = list.stream().distinct().sorted().toList();
  }

  /** Reads a list that a compiler would accept, separated by semicolons, commas or spaces. */
  public static Targets parse(String text) {
    Stream<String> words = SEPARATOR.splitAsStream(text).filter(word -> !word.isEmpty());
    Targets targets = new Targets(words.flatMap(Targets::expand).toList());
    targets.requireUnambiguous();
    return targets;
  }

  private static Stream<Target> expand(String word) {
    Matcher family = FAMILY.matcher(word.toLowerCase(Locale.ROOT));
    if (!family.matches()) {
      return Stream.of(Target.parse(word));
    }
    boolean bare = family.group(3) == null;
    String prefix = family.group(bare ? 4 : 1);
    int wildcards = family.group(bare ? 5 : 2).length();
    String kind = bare ? "all" : family.group(3);
    if (wildcards == 0) {
      return Stream.of(Target.parse(prefix));
    }
    List<Processor> members =
        Processor.KNOWN.stream().filter(known -> known.isIn(prefix, wildcards, kind)).toList();
    if (members.isEmpty()) {
      throw new InputException(
          "Varve does not know which GPUs are in the family '%s'; name them one by one"
              .formatted(word));
    }
    return members.stream().map(member -> Target.parse(member.name()));
  }

  /** Clang's rule: the targets of one processor all name the same features. */
  private void requireUnambiguous() {
    for (Target one : list) {
      for (Target other : list) {
        if (one.processor().equals(other.processor())
            && !one.features().keySet().equals(other.features().keySet())) {
          throw new InputException(
              ("the GPU targets %s and %s cannot be compiled together; name a feature in every"
                      + " target of %s, or in none")
                  .formatted(one, other, one.processor()));
        }
      }
    }
  }

  public boolean isEmpty() {
    return list.isEmpty();
  }

  public List<String> names() {
    return list.stream().map(Target::toString).toList();
  }

  /** The names without their features. */
  public List<String> processors() {
    return list.stream().map(Target::processor).distinct().toList();
  }

  /** The GPUs that AMD's packages and wheels are named for. A generic target gives its members. */
  public List<String> devices() {
    return list.stream()
        .filter(target -> !target.isPortable())
        .flatMap(
            target ->
                target.member().equals(target)
                    ? Stream.of(target.device())
                    : Processor.servedBy(target.processor()).map(Processor::name))
        .distinct()
        .toList();
  }

  public String join(String separator) {
    return String.join(separator, names());
  }

  /** Grouped by {@link Target#family}, the oldest first. */
  public SortedMap<String, Targets> byFamily() {
    SortedMap<String, Targets> families =
        new TreeMap<>(Comparator.comparingInt(String::length).thenComparing(String::compareTo));
    list.forEach(
        target -> families.merge(target.family(), new Targets(List.of(target)), Targets::plus));
    return families;
  }

  public Targets filter(Predicate<Target> keep) {
    return new Targets(list.stream().filter(keep).toList());
  }

  public Targets plus(Targets more) {
    return new Targets(Stream.concat(list.stream(), more.list.stream()).toList());
  }

  /**
   * Whether code built for these targets loads on every GPU that {@code wanted} describes. Code for
   * both settings of a feature is as good as code that leaves it open.
   */
  public boolean cover(Target wanted) {
    if (list.stream().anyMatch(built -> built.runsOn(wanted))) {
      return true;
    }
    // Only these two features exist, and a fixed list bounds the search whatever a file claims.
    Optional<String> open =
        Stream.of("sramecc", "xnack")
            .filter(feature -> !wanted.features().containsKey(feature))
            .findFirst();
    return open.isPresent()
        && cover(wanted.with(open.get(), true))
        && cover(wanted.with(open.get(), false));
  }

  /** Remarks for the user, none of which stops a build. */
  public List<String> notes() {
    List<String> unofficial =
        processors().stream()
            .filter(name -> Processor.named(name).filter(Processor::official).isEmpty())
            .toList();
    if (unofficial.isEmpty()) {
      return List.of();
    }
    return List.of(
        "ROCm 7.1 and 7.2 do not officially support %s; AMD's libraries may lack kernels for %s"
            .formatted(String.join(", ", unofficial), unofficial.size() == 1 ? "it" : "them"));
  }

  @Override
  public String toString() {
    return join(", ");
  }
}
