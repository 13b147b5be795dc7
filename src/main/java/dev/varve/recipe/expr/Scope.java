package dev.varve.recipe.expr;

import dev.varve.recipe.Os;
import dev.varve.recipe.UnknownSystemException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The names that an expression may use. Each is worked out only if it is used.
 *
 * @param bindings from the place that uses a name, to its value
 */
public record Scope(Map<String, Function<Origin, Value>> bindings) {
  public static final Scope EMPTY = new Scope(Map.of());

  public Scope with(String name, Function<Origin, Value> binding) {
    Map<String, Function<Origin, Value>> more = new LinkedHashMap<>(bindings);
    more.put(name, binding);
    return new Scope(more);
  }

  public Scope withSystem(Optional<Os> system) {
    return withFact("id", system, Os::id)
        .withFact("version", system, Os::version)
        .withFact("major", system, os -> os.version().replaceFirst("\\..*", ""))
        .withFact("codename", system, Os::codename)
        .withFact("manager", system, Scope::managerName)
        .with("system.like", use -> Items.of(family(known(system, use)), use));
  }

  public Value lookup(String name, Origin use) {
    Function<Origin, Value> binding = bindings.get(name);
    if (binding == null) {
      String hint = Spelling.hint(name, bindings.keySet());
      throw use.error("'" + name + "' is not a parameter (text needs 'quotes')" + hint);
    }
    return binding.apply(use);
  }

  private Scope withFact(String name, Optional<Os> system, Function<Os, String> fact) {
    return with("system." + name, use -> new Scalar(fact.apply(known(system, use)), use));
  }

  private static Os known(Optional<Os> system, Origin use) {
    String unknown =
        "this depends on the base's system, which is not known yet;"
            + " add a line like 'system: ubuntu 24.04' to the image file";
    return system.orElseThrow(() -> new UnknownSystemException(use.error(unknown)));
  }

  private static String managerName(Os os) {
    return os.manager().map(manager -> manager == Os.Manager.APT ? "apt" : "dnf").orElse("");
  }

  private static List<String> family(Os os) {
    return Stream.concat(Stream.of(os.id()), os.like().stream()).toList();
  }
}
