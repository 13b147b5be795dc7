package dev.varve.tool.init.cmake;

import static dev.varve.tool.init.cmake.Values.argumentsFrom;

import dev.varve.tool.init.cmake.Trace.Call;
import dev.varve.tool.init.cmake.Trace.Option;
import java.util.List;
import java.util.Optional;

/** The commands that set variables and declare a project's options. */
record CacheCommands(Variables variables, Trace trace) {
  void set(Call call) {
    List<String> words = call.arguments();
    String name = call.argument(0);
    int cache = words.lastIndexOf("CACHE");
    if (cache > 0) {
      String value = Values.list(words.subList(1, cache));
      String type = call.argument(cache + 1);
      if (type.equals("INTERNAL") || words.get(words.size() - 1).equals("FORCE")) {
        variables.cache(name, value);
        variables.assign(name, Optional.empty());
      }
      if (!type.equals("INTERNAL")) {
        declare(
            new Option(name, type.equals("BOOL"), value, call.argument(cache + 2), call.place()));
      }
      return;
    }
    int end = words.indexOf("PARENT_SCOPE") > 0 ? words.indexOf("PARENT_SCOPE") : words.size();
    Optional<String> value =
        end < 2 ? Optional.empty() : Optional.of(Values.list(words.subList(1, end)));
    if (end < words.size()) {
      variables.assignInParent(name, value);
    } else {
      value.ifPresentOrElse(text -> variables.set(name, text), () -> variables.assign(name, value));
    }
  }

  void unset(Call call) {
    switch (call.argument(1)) {
      case "CACHE" -> variables.uncache(call.argument(0));
      case "PARENT_SCOPE" -> variables.assignInParent(call.argument(0), Optional.empty());
      default -> variables.assign(call.argument(0), Optional.empty());
    }
  }

  void option(Call call) {
    String preset = call.argument(2).isEmpty() ? "OFF" : call.argument(2);
    declare(new Option(call.argument(0), true, preset, call.argument(1), call.place()));
  }

  /** {@code offered} is the value of its conditions. */
  void dependentOption(Call call, Truth offered) {
    if (offered == Truth.NO) {
      variables.set(call.argument(0), call.argument(4));
    } else {
      option(call);
    }
  }

  void property(Call call) {
    int strings = call.arguments().indexOf("STRINGS");
    if (call.argument(0).equals("CACHE") && strings > 0) {
      String choices = Values.list(argumentsFrom(call.arguments(), strings + 1));
      trace.choices().putAll(call.argument(1), Values.items(choices));
    }
  }

  private void declare(Option option) {
    trace.options().putIfAbsent(option.name(), option);
    if (variables.cached(option.name()).isEmpty()) {
      variables.cache(option.name(), option.preset());
    }
  }
}
