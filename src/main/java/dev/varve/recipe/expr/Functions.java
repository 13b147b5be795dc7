package dev.varve.recipe.expr;

import dev.varve.gpu.rocm.Targets;
import dev.varve.gpu.rocm.Version;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** The functions of the expression language. */
public final class Functions {
  private record Builtin(int arity, Function<Call, Value> body) {}

  /** One call. An argument is worked out only if it is asked for, which {@code if} relies on. */
  private record Call(IntFunction<Value> arguments, Origin origin) {
    Value value(int index) {
      return arguments.apply(index);
    }

    String string(int index) {
      return value(index).single().text();
    }

    List<String> strings(int index) {
      return value(index).strings();
    }

    Targets targets() {
      return Functions.targets(value(0));
    }

    Scalar text(String result) {
      return new Scalar(result, origin);
    }

    Items list(Stream<String> results) {
      return Items.of(results.toList(), origin);
    }
  }

  private static final SortedMap<String, Builtin> BUILTINS =
      new TreeMap<>(
          Map.ofEntries(
              Map.entry("if", new Builtin(3, call -> call.value(call.value(0).holds() ? 1 : 2))),
              Map.entry("join", new Builtin(2, Functions::join)),
              Map.entry("format", new Builtin(2, Functions::format)),
              Map.entry("only", new Builtin(2, call -> filter(call, true))),
              Map.entry("without", new Builtin(2, call -> filter(call, false))),
              Map.entry("brief", new Builtin(1, Functions::brief)),
              Map.entry("series", new Builtin(1, Functions::series)),
              Map.entry("processors", new Builtin(1, Functions::processors)),
              Map.entry("devices", new Builtin(1, Functions::devices)),
              Map.entry("families", new Builtin(1, Functions::families)),
              Map.entry("family", new Builtin(2, Functions::family))));

  private Functions() {}

  static Expression call(Scalar name, List<Expression> arguments) {
    Builtin builtin = BUILTINS.get(name.text());
    if (builtin == null) {
      throw name.error(
          "unknown function '" + name.text() + "'" + Spelling.hint(name.text(), BUILTINS.keySet()));
    }
    if (arguments.size() != builtin.arity()) {
      throw name.error(
          "wrong number of arguments: %s() takes %d, found %d"
              .formatted(name.text(), builtin.arity(), arguments.size()));
    }
    Function<Call, Value> body = builtin.body();
    return scope -> body.apply(new Call(i -> arguments.get(i).evaluate(scope), name.origin()));
  }

  /** Reads GPU targets from a list or from one text. */
  public static Targets targets(Value value) {
    String all = String.join(" ", value.strings());
    return all.isBlank() ? Targets.NONE : new Scalar(all, value.origin()).parse(Targets::parse);
  }

  private static Value join(Call call) {
    return call.text(String.join(call.string(1), call.strings(0)));
  }

  private static Value format(Call call) {
    String pattern = call.string(0);
    return call.value(1) instanceof Scalar one
        ? call.text(pattern.replace("{}", one.text()))
        : call.list(call.strings(1).stream().map(item -> pattern.replace("{}", item)));
  }

  private static Value filter(Call call, boolean among) {
    List<String> others = call.strings(1);
    return call.list(call.strings(0).stream().filter(item -> others.contains(item) == among));
  }

  private static Value brief(Call call) {
    return call.text(call.value(0).single().parse(Version::parse).brief());
  }

  private static Value series(Call call) {
    Version version = call.value(0).single().parse(Version::parse);
    return call.text(
        version.isLatest() ? version.brief() : version.major() + "." + version.minor());
  }

  private static Value processors(Call call) {
    return call.list(call.targets().processors().stream());
  }

  private static Value devices(Call call) {
    return call.list(call.targets().devices().stream());
  }

  private static Value families(Call call) {
    return call.list(call.targets().byFamily().keySet().stream());
  }

  private static Value family(Call call) {
    return call.list(
        call.targets().byFamily().getOrDefault(call.string(1), Targets.NONE).names().stream());
  }
}
