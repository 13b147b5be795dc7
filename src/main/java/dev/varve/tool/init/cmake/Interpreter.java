package dev.varve.tool.init.cmake;

import static dev.varve.tool.init.cmake.Values.UNKNOWN;
import static dev.varve.tool.init.cmake.Values.argumentsFrom;
import static dev.varve.tool.init.cmake.Values.at;

import dev.varve.tool.init.cmake.Statement.Block;
import dev.varve.tool.init.cmake.Statement.Branches;
import dev.varve.tool.init.cmake.Statement.Invocation;
import dev.varve.tool.init.cmake.Statement.Word;
import dev.varve.tool.init.cmake.Trace.Call;
import dev.varve.tool.init.cmake.Trace.Failure;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One dry run's control flow. It goes on after an error, to learn all that is wanted. */
final class Interpreter {
  private static final int MAX_STATEMENTS = 300_000;
  private static final int MAX_DEPTH = 150;
  private static final Pattern NAME = Pattern.compile("\\w+");

  /** How a list of statements ended. */
  private enum Exit {
    END,
    CONTINUE,
    BREAK,
    RETURN
  }

  private final Trace trace = new Trace();
  private final Map<String, Block> definitions = new HashMap<>();
  private final Set<String> guarded = new HashSet<>();
  private final ListFiles files;
  private final Variables variables;
  private final CacheCommands cache;
  private final FindCommands finds;
  private List<String> guards = List.of();
  private boolean certain = true;
  private int statements;
  private int depth;

  Interpreter(ListFiles files, BuildHost host) {
    this.files = files;
    variables = new Variables(host, trace);
    cache = new CacheCommands(variables, trace);
    finds = new FindCommands(variables, host, trace);
  }

  Trace run(String source, Map<String, String> options) {
    options.forEach(variables::cache);
    variables.set("CMAKE_SOURCE_DIR", source);
    directory(source);
    return trace;
  }

  private Exit run(List<Statement> body) {
    Exit exit = Exit.END;
    depth++;
    for (int i = 0; i < body.size() && exit == Exit.END; i++) {
      if (++statements > MAX_STATEMENTS || depth > MAX_DEPTH) {
        exit = Exit.RETURN;
      } else if (body.get(i) instanceof Branches branches) {
        exit = branch(branches.blocks());
      } else if (body.get(i) instanceof Block block) {
        exit = block(block);
      } else {
        exit = invoke((Invocation) body.get(i));
      }
    }
    depth--;
    return exit;
  }

  private Exit branch(List<Block> blocks) {
    if (blocks.isEmpty()) {
      return Exit.END;
    }
    Invocation head = blocks.get(0).head();
    List<String> outer = guards;
    Stream<MatchResult> names =
        head.words().stream().flatMap(w -> NAME.matcher(w.text()).results());
    guards = Stream.concat(names.map(MatchResult::group), outer.stream()).toList();
    Truth holds = head.name().equals("else") ? Truth.YES : evaluate(head.words());
    Supplier<Exit> taken = () -> run(blocks.get(0).body());
    Supplier<Exit> rest = () -> branch(blocks.subList(1, blocks.size()));
    Exit exit =
        holds == Truth.MAYBE ? either(taken, rest) : (holds == Truth.YES ? taken : rest).get();
    guards = outer;
    return exit;
  }

  private Exit either(Supplier<Exit> one, Supplier<Exit> other) {
    boolean before = certain;
    Set<Exit> exits = EnumSet.noneOf(Exit.class);
    List<Map<Variables.Slot, Optional<String>>> changes = new ArrayList<>();
    for (Supplier<Exit> branch : List.of(one, other)) {
      certain = false;
      changes.add(variables.attempt(() -> exits.add(branch.get())));
    }
    variables.merge(changes);
    // What follows an exit that may have been taken is in doubt too.
    certain = before && exits.size() == 1;
    return exits.size() == 1 ? exits.iterator().next() : Exit.END;
  }

  private Truth evaluate(List<Word> words) {
    return new Condition(variables.expand(words), variables, trace, files::exists).evaluate();
  }

  private Exit block(Block block) {
    List<String> words = arguments(block.head());
    switch (block.head().name()) {
      case "function", "macro" -> definitions.put(at(words, 0).toLowerCase(Locale.ROOT), block);
      case "foreach" -> {
        return loop(at(words, 0), items(argumentsFrom(words, 1)), block.body());
      }
      case "while" -> {
        // Such loops count, which a dry run cannot.
        either(() -> loop("", List.of(""), block.body()), () -> Exit.END);
      }
      default -> {
        return run(block.body());
      }
    }
    return Exit.END;
  }

  private List<String> items(List<String> words) {
    if (at(words, 0).equals("RANGE") || at(words, 1).equals("ZIP_LISTS")) {
      return List.of(UNKNOWN);
    }
    if (!at(words, 0).equals("IN")) {
      return words;
    }
    List<String> items = new ArrayList<>();
    boolean lists = false;
    for (String word : argumentsFrom(words, 1)) {
      if (word.equals("LISTS") || word.equals("ITEMS")) {
        lists = word.equals("LISTS");
      } else {
        items.addAll(lists ? Values.items(variables.text(word)) : List.of(word));
      }
    }
    return items;
  }

  private Exit loop(String variable, List<String> items, List<Statement> body) {
    boolean before = certain;
    Exit exit = Exit.END;
    for (int i = 0; i < items.size() && exit != Exit.BREAK && exit != Exit.RETURN; i++) {
      certain = before && Values.isKnown(items.get(i));
      variables.set(variable, items.get(i));
      exit = run(body);
    }
    certain = before;
    return exit == Exit.RETURN ? exit : Exit.END;
  }

  private List<String> arguments(Invocation invocation) {
    return variables.expand(invocation.words()).stream().map(Word::text).toList();
  }

  private Exit invoke(Invocation invocation) {
    Call call =
        new Call(invocation.name(), arguments(invocation), invocation.place(), certain, guards);
    Block definition = definitions.get(call.name());
    if (definition != null) {
      return call(definition, call.arguments());
    }
    trace.calls().add(call);
    // A project that overrides a command reaches the original by this name.
    switch (call.name().startsWith("_") ? call.name().substring(1) : call.name()) {
      case "return", "break", "continue" -> {
        return Exit.valueOf(call.name().replace("_", "").toUpperCase(Locale.ROOT));
      }
      case "set" -> cache.set(call);
      case "unset" -> cache.unset(call);
      case "option" -> cache.option(call);
      case "cmake_dependent_option" -> cache.dependentOption(call, offered(call));
      case "set_property" -> cache.property(call);
      case "find_package", "find_dependency" -> finds.findPackage(call, this::module);
      case "find_package_handle_standard_args" -> finds.standardArguments(call);
      case "find_file", "find_library", "find_path", "find_program" -> finds.findFile(call);
      case "pkg_check_modules", "pkg_search_module" -> finds.pkgConfig(call);
      case "enable_language", "check_language" -> finds.languages(call);
      case "project" -> project(call);
      case "include" -> include(call);
      case "include_guard" -> {
        return guarded.add(call.place()) || !certain ? Exit.END : Exit.RETURN;
      }
      case "add_subdirectory" -> subdirectory(call);
      case "message" -> {
        if (call.argument(0).endsWith("_ERROR")) {
          trace
              .failures()
              .add(new Failure(String.join("", argumentsFrom(call.arguments(), 1)), call));
        }
      }
      default -> new TextCommands(variables).run(call);
    }
    return Exit.END;
  }

  private Truth offered(Call call) {
    return Values.items(call.argument(3)).stream()
        .flatMap(condition -> ListFileParser.parse("", "_(" + condition + ")").stream())
        .map(parsed -> parsed instanceof Invocation test ? evaluate(test.words()) : Truth.MAYBE)
        .reduce(Truth.YES, Truth::and);
  }

  private Exit call(Block definition, List<String> arguments) {
    Map<String, String> bound = new LinkedHashMap<>();
    List<String> parameters = argumentsFrom(arguments(definition.head()), 1);
    for (int i = 0; i < Math.max(parameters.size(), arguments.size()); i++) {
      bound.put("ARGV" + i, at(arguments, i));
      bound.put(at(parameters, i), at(arguments, i));
    }
    bound.put("ARGC", Integer.toString(arguments.size()));
    bound.put("ARGV", Values.list(arguments));
    bound.put("ARGN", Values.list(argumentsFrom(arguments, parameters.size())));
    if (definition.head().name().equals("macro")) {
      return run(Macros.substitute(definition.body(), bound));
    }
    scoped(bound, () -> run(definition.body()));
    return Exit.END;
  }

  private void scoped(Map<String, String> bound, Runnable body) {
    boolean before = certain;
    variables.enterScope();
    bound.forEach(variables::set);
    body.run();
    variables.leaveScope();
    certain = before;
  }

  private void project(Call call) {
    String folder = variables.text(ListFiles.FOLDER);
    boolean top = folder.equals(variables.text("CMAKE_SOURCE_DIR"));
    variables.set("PROJECT_NAME", call.argument(0));
    for (String prefix : List.of("PROJECT", call.argument(0))) {
      variables.set(prefix + "_SOURCE_DIR", folder);
      variables.set(prefix + "_BINARY_DIR", variables.text("CMAKE_CURRENT_BINARY_DIR"));
      variables.set(prefix + "_IS_TOP_LEVEL", Truth.of(top).name());
      Stream.of("", "_MAJOR", "_MINOR", "_PATCH")
          .filter(part -> call.arguments().contains("VERSION"))
          .forEach(part -> variables.set(prefix + "_VERSION" + part, UNKNOWN));
    }
    if (top) {
      variables.cache("CMAKE_PROJECT_NAME", call.argument(0));
    }
    finds.languages(call);
  }

  private void include(Call call) {
    String name = call.argument(0);
    String path = ListFiles.resolve(variables.text(ListFiles.FOLDER), name);
    if (name.equals("CTest")) {
      cache.option(
          new Call("option", List.of("BUILD_TESTING", "", "ON"), call.place(), true, guards));
    } else if (!module(name) && files.exists(path) == Truth.YES) {
      file(path);
    }
  }

  private boolean module(String name) {
    Optional<String> path = files.module(name, Values.items(variables.text("CMAKE_MODULE_PATH")));
    path.ifPresent(this::file);
    return path.isPresent();
  }

  private void subdirectory(Call call) {
    String folder = ListFiles.resolve(variables.text(ListFiles.FOLDER), call.argument(0));
    Truth exists = files.exists(folder + "/CMakeLists.txt");
    if (exists == Truth.YES) {
      scoped(Map.of(), () -> directory(folder));
    } else if (exists == Truth.NO) {
      trace.failures().add(new Failure(ListFiles.shown(folder) + " has no CMakeLists.txt", call));
    }
  }

  private void directory(String folder) {
    variables.set(ListFiles.FOLDER, folder);
    variables.set("CMAKE_CURRENT_BINARY_DIR", "/build" + folder);
    file(folder + "/CMakeLists.txt");
  }

  private void file(String path) {
    boolean before = certain;
    Optional<String> outer = variables.get("CMAKE_CURRENT_LIST_DIR");
    variables.set("CMAKE_CURRENT_LIST_DIR", path.substring(0, path.lastIndexOf('/')));
    run(files.read(path));
    variables.assign("CMAKE_CURRENT_LIST_DIR", outer);
    certain = before;
  }
}
