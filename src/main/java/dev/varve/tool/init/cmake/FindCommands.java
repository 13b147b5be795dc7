package dev.varve.tool.init.cmake;

import static dev.varve.tool.init.cmake.Values.UNKNOWN;
import static dev.varve.tool.init.cmake.Values.argumentsFrom;

import dev.varve.tool.init.cmake.Trace.Call;
import dev.varve.tool.init.cmake.Trace.Failure;
import dev.varve.tool.init.cmake.Trace.Lookup;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The commands that look for something on the build's host. */
record FindCommands(Variables variables, BuildHost host, Trace trace) {
  private static final Pattern KEYWORD =
      Pattern.compile("HINTS|PATHS|PATH_SUFFIXES|DOC|REQUIRED|QUIET|NAMES_PER_DIR|NO_\\w+|ENV|.*/");
  private static final Set<String> LANGUAGES = Set.of("CUDA", "Fortran", "HIP");

  /** {@code module} runs the project's own find module for a name, if it has one. */
  void findPackage(Call call, Predicate<String> module) {
    String name = call.argument(0);
    boolean required = call.arguments().contains("REQUIRED");
    Truth found = provides(name);
    if (found != Truth.YES && module.test("Find" + name)) {
      found =
          Truth.of(variables.text(name + "_FOUND"))
              .or(Truth.of(variables.text(upper(name) + "_FOUND")));
    } else {
      trace.lookups().add(new Lookup(List.of(name), required, call));
    }
    String wanted = call.argument(1);
    String version = host.probes().apply(name + "_VERSION").orElse(wanted);
    if (found == Truth.YES && Values.compareVersions(version, wanted) < 0) {
      found = Truth.NO;
      name += " " + wanted;
    }
    conclude(call.argument(0), found);
    require(required, found, name, call);
  }

  /** The end of a find module. */
  void standardArguments(Call call) {
    List<String> words = call.arguments();
    conclude(
        call.argument(0),
        argumentsFrom(words, Math.max(1, words.indexOf("REQUIRED_VARS")) + 1).stream()
            .takeWhile(word -> !word.matches("(VERSION|FOUND)_VAR|HANDLE_.*|.*_MESSAGE|.*_MODE"))
            .map(word -> Truth.of(variables.text(word)))
            .reduce(Truth.YES, Truth::and));
  }

  /** Any system has many programs and headers, so only a library counts as missing. */
  void findFile(Call call) {
    List<String> words = call.arguments();
    List<String> names =
        words.contains("NAMES")
            ? argumentsFrom(words, words.indexOf("NAMES") + 1).stream()
                .takeWhile(word -> !KEYWORD.matcher(word).matches())
                .toList()
            : List.of(call.argument(1));
    boolean required = words.contains("REQUIRED");
    trace.lookups().add(new Lookup(names, required, call));
    Truth found = call.name().equals("find_library") ? providesAny(names) : Truth.MAYBE;
    variables.set(
        call.argument(0),
        switch (found) {
          case NO -> call.argument(0) + "-NOTFOUND";
          case YES -> "/usr/lib/lib" + names.get(0) + ".so";
          case MAYBE -> UNKNOWN;
        });
    require(required, found, String.join(" or ", names), call);
  }

  void pkgConfig(Call call) {
    List<String> modules =
        argumentsFrom(call.arguments(), 1).stream()
            .filter(word -> !word.matches("REQUIRED|QUIET|GLOBAL|IMPORTED_TARGET|NO_\\w+"))
            .map(word -> word.split("[<>= ]", 2)[0])
            .toList();
    boolean required = call.arguments().contains("REQUIRED");
    List<List<String>> wanted =
        call.name().equals("pkg_search_module")
            ? List.of(modules)
            : modules.stream().map(List::of).toList();
    wanted.forEach(names -> trace.lookups().add(new Lookup(names, required, call)));
    Truth found = wanted.stream().map(this::providesAny).reduce(Truth.YES, Truth::and);
    conclude(call.argument(0), found);
    require(required, found, String.join(", ", modules), call);
  }

  /** For {@code project}, {@code enable_language} and {@code check_language}. */
  void languages(Call call) {
    boolean required =
        !call.name().equals("check_language") && !call.arguments().contains("OPTIONAL");
    for (String language : argumentsFrom(call.arguments(), call.name().equals("project") ? 1 : 0)) {
      if (LANGUAGES.contains(language)) {
        trace.lookups().add(new Lookup(List.of(language), required, call));
        boolean found = provides(language) == Truth.YES;
        variables.cache(
            "CMAKE_" + language + "_COMPILER", found ? "/usr/bin/" + language : "NOTFOUND");
        require(required, Truth.of(found), "a " + language + " compiler", call);
      }
    }
  }

  private Truth provides(String name) {
    return Values.isKnown(name) ? host.provides().apply(name) : Truth.MAYBE;
  }

  private Truth providesAny(List<String> names) {
    return names.stream().map(this::provides).reduce(Truth.NO, Truth::or);
  }

  private void conclude(String name, Truth found) {
    String value = found == Truth.MAYBE ? UNKNOWN : found.name();
    Stream.of(name, upper(name)).forEach(spelling -> variables.set(spelling + "_FOUND", value));
    if (found != Truth.NO) {
      variables.found(name);
    }
  }

  private void require(boolean required, Truth found, String what, Call call) {
    if (required && found == Truth.NO) {
      trace.failures().add(new Failure("it requires " + what, call));
    }
  }

  private static String upper(String name) {
    return name.toUpperCase(Locale.ROOT);
  }
}
