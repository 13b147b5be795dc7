package dev.varve.tool.init.cmake;

import static dev.varve.tool.init.cmake.Values.UNKNOWN;

import dev.varve.tool.init.cmake.Statement.Word;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The variables of a dry run. Changes can be taken back, so that branches can be tried in turn. */
final class Variables {
  private static final int CACHE = 0;
  private static final int MAX_LENGTH = 100_000;

  /** A variable in the scope at some depth. Its value is empty where that scope has unset it. */
  record Slot(int scope, String name) {}

  private record Change(Slot slot, boolean existed, Optional<String> before) {}

  private final List<Map<String, Optional<String>>> scopes = new ArrayList<>();
  private final List<Change> journal = new ArrayList<>();
  private final Set<String> packages = new HashSet<>();
  private final BuildHost host;
  private final Trace trace;

  Variables(BuildHost host, Trace trace) {
    this.host = host;
    this.trace = trace;
    scopes.add(new HashMap<>());
    scopes.add(new HashMap<>());
    host.variables().forEach(this::cache);
  }

  Optional<String> get(String name) {
    Optional<String> value = visible(new Slot(scopes.size() - 1, name));
    if (value.isEmpty()) {
      trace.undefined().add(name);
      String prefix = name.substring(0, Math.max(0, name.indexOf('_')));
      if (!packages.contains(prefix.toLowerCase(Locale.ROOT))) {
        return value;
      }
    }
    return value
        .filter(Values::isKnown)
        .or(() -> host.probes().apply(name))
        .or(() -> value)
        .or(() -> Optional.of(UNKNOWN));
  }

  String text(String name) {
    return get(name).orElse("");
  }

  /** From now on, any variable that starts with this package's name may have been set by it. */
  void found(String name) {
    packages.add(name.toLowerCase(Locale.ROOT).split("_", 2)[0]);
  }

  void set(String name, String value) {
    assign(name, Optional.of(value.length() > MAX_LENGTH ? UNKNOWN : value));
  }

  void assign(String name, Optional<String> value) {
    write(new Slot(name.startsWith("ENV{") ? CACHE : scopes.size() - 1, name), value);
  }

  void assignInParent(String name, Optional<String> value) {
    assign(name, visible(new Slot(scopes.size() - 1, name)));
    write(new Slot(Math.max(1, scopes.size() - 2), name), value);
  }

  Optional<String> cached(String name) {
    return visible(new Slot(CACHE, name));
  }

  void cache(String name, String value) {
    write(new Slot(CACHE, name), Optional.of(value));
  }

  void uncache(String name) {
    write(new Slot(CACHE, name), Optional.empty());
  }

  void enterScope() {
    scopes.add(new HashMap<>());
  }

  void leaveScope() {
    scopes.remove(scopes.size() - 1);
  }

  /** Runs a branch, takes back what it changed, and returns that. */
  Map<Slot, Optional<String>> attempt(Runnable branch) {
    int start = journal.size();
    branch.run();
    Map<Slot, Optional<String>> changes = new HashMap<>();
    while (journal.size() > start) {
      Change change = journal.remove(journal.size() - 1);
      Slot slot = change.slot();
      if (slot.scope() < scopes.size()) {
        Map<String, Optional<String>> scope = scopes.get(slot.scope());
        changes.putIfAbsent(slot, scope.getOrDefault(slot.name(), Optional.empty()));
        scope.remove(slot.name());
        if (change.existed()) {
          scope.put(slot.name(), change.before());
        }
      }
    }
    return changes;
  }

  /** Goes on as if any one of these branches had run. */
  void merge(List<Map<Slot, Optional<String>>> branches) {
    for (Slot slot : branches.stream().flatMap(b -> b.keySet().stream()).distinct().toList()) {
      Optional<String> before = visible(slot);
      branches.stream()
          .map(changes -> changes.getOrDefault(slot, before))
          .reduce(Variables::either)
          .ifPresent(value -> write(slot, value));
    }
  }

  private static Optional<String> either(Optional<String> one, Optional<String> other) {
    String first = one.orElse("");
    String second = other.orElse("");
    if (first.equals(second) || first.startsWith(second + ";")) {
      return one;
    }
    // A list keeps what either branch appended.
    return second.startsWith(first + ";") ? other : Optional.of(UNKNOWN);
  }

  /** A command's arguments: references replaced, and unquoted lists split. */
  List<Word> expand(List<Word> words) {
    List<Word> expanded = new ArrayList<>();
    for (Word word : words) {
      String text = expand(word.text());
      if (word.quoted()) {
        expanded.add(new Word(text, true));
      } else {
        Values.items(text).forEach(item -> expanded.add(new Word(item, false)));
      }
    }
    return expanded;
  }

  private String expand(String text) {
    StringBuilder out = new StringBuilder();
    Deque<Integer> open = new ArrayDeque<>();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == '\\' && i + 1 < text.length()) {
        c = text.charAt(++i);
        out.append(c == 'n' || c == 't' || c == '\n' ? ' ' : c);
      } else if (c == '}' && !open.isEmpty()) {
        int start = open.pop();
        String reference = out.substring(start);
        String name = reference.substring(reference.indexOf('{') + 1);
        out.setLength(start);
        String variable = reference.startsWith("$ENV") ? "ENV{" + name + "}" : name;
        out.append(Values.isKnown(name) ? text(variable) : UNKNOWN);
      } else {
        if (text.startsWith("${", i)
            || text.startsWith("$ENV{", i)
            || text.startsWith("$CACHE{", i)) {
          open.push(out.length());
        }
        out.append(c);
      }
    }
    return out.toString();
  }

  private Optional<String> visible(Slot slot) {
    for (int scope = slot.scope(); scope > CACHE; scope--) {
      Optional<String> value = scopes.get(scope).get(slot.name());
      if (value != null) {
        return value.or(() -> cached(slot.name()));
      }
    }
    return scopes.get(CACHE).getOrDefault(slot.name(), Optional.empty());
  }

  private void write(Slot slot, Optional<String> value) {
    Map<String, Optional<String>> scope = scopes.get(slot.scope());
    journal.add(
        new Change(
            slot,
            scope.containsKey(slot.name()),
            scope.getOrDefault(slot.name(), Optional.empty())));
    scope.put(slot.name(), value);
  }
}
