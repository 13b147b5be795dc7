package dev.varve.tool.init.cmake;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What a dry run met, in order.
 *
 * @param calls the built-in commands that it reached
 * @param options the cache variables that the project declared
 * @param undefined the variables that it read before they were set
 * @param choices for each variable, the values that it was compared with or is declared to take
 */
public record Trace(
    List<Call> calls,
    Map<String, Option> options,
    Set<String> undefined,
    SetMultimap<String, String> choices,
    List<Lookup> lookups,
    List<Failure> failures) {

  /**
   * A built-in command that was reached.
   *
   * @param certain false if it lies in a branch that may not be taken
   * @param guards the variables that the conditions around it read, the innermost first
   */
  public record Call(
      String name, List<String> arguments, String place, boolean certain, List<String> guards) {
    public String argument(int index) {
      return Values.at(arguments, index);
    }
  }

  /**
   * A cache variable that a user may set.
   *
   * @param flag whether it is a boolean
   * @param preset the project's default
   */
  public record Option(String name, boolean flag, String preset, String help, String place) {}

  /** A search for something that goes by any of these names. */
  public record Lookup(List<String> names, boolean required, Call call) {}

  /** A reason for the real CMake to stop. */
  public record Failure(String message, Call call) {}

  Trace() {
    this(
        new ArrayList<>(),
        new LinkedHashMap<>(),
        new LinkedHashSet<>(),
        LinkedHashMultimap.create(),
        new ArrayList<>(),
        new ArrayList<>());
  }

  /** The calls of any of these commands. */
  public Stream<Call> calls(String... names) {
    Set<String> wanted = Set.of(names);
    return calls.stream().filter(call -> wanted.contains(call.name()));
  }
}
