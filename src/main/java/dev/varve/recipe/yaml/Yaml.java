package dev.varve.recipe.yaml;

import dev.varve.InputException;
import dev.varve.recipe.Position;
import dev.varve.recipe.expr.Items;
import dev.varve.recipe.expr.Origin;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.expr.Value;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.events.SequenceStartEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.parser.Parser;
import org.snakeyaml.engine.v2.parser.ParserImpl;
import org.snakeyaml.engine.v2.scanner.StreamReader;

/**
 * Reads YAML into values. It works from the parser's events, because the library's own composer
 * overflows the stack on deep nesting and counts aliases rather than what they expand to.
 */
final class Yaml {
  private static final int MAX_DEPTH = 50;
  private static final int MAX_VALUES = 100_000;
  private static final Pattern TAB_INDENT = Pattern.compile("^[ -]*\t");
  private static final Pattern BARE_EXPRESSION = Pattern.compile("[\\[{,][^\"']*\\$\\{\\{");

  private static final Pattern NO_BREAK = Pattern.compile("( *- +)* *([\\w.-]+:|-)[\\h&&[^ \\t]]");
  private static final String PASTED =
      "a no-break space follows the ':' or '-' on this line, as in text from a web page; type a plain space there";

  /** An anchored value, and how many values an alias to it stands for. */
  private record Anchored(Value value, int size) {}

  private final Parser parser;
  private final Origin file;
  private final Map<String, Anchored> anchors = new HashMap<>();
  private int values;

  private Yaml(String text, Origin file) {
    LoadSettings settings = LoadSettings.builder().setBufferSize(text.length() + 1).build();
    this.parser = new ParserImpl(settings, new StreamReader(settings, text));
    this.file = file;
  }

  static Value read(Path file) throws IOException {
    Path absolute = file.toAbsolutePath().normalize();
    Path here = Path.of("").toAbsolutePath();
    Path shown = absolute.startsWith(here) ? here.relativize(absolute) : absolute;
    Origin origin =
        new Origin(new Position(shown.toString(), 0), absolute.resolveSibling(""), false);
    return parse(RecipeText.read(file, origin), origin);
  }

  static Value parse(String text, Origin file) {
    try {
      return new Yaml(text, file).document();
    } catch (MarkedYamlEngineException e) {
      throw explain(e, text, file);
    } catch (ReaderException e) {
      int line = (int) text.substring(0, text.indexOf(e.getCodePoint()) + 1).lines().count();
      throw file.atLine(line)
          .error("YAML does not allow the character U+%04X; remove it".formatted(e.getCodePoint()));
    }
  }

  private static InputException explain(MarkedYamlEngineException e, String text, Origin file) {
    int index = e.getProblemMark().map(Mark::getLine).orElse(0);
    String line = text.lines().skip(index).findFirst().orElse("");
    String problem = e.getProblem();
    // The parser stumbles up to a few lines after the one that it took for text.
    List<String> lines = text.lines().limit(index + 1L).toList();
    for (int i = lines.size() - 1;
        i >= Math.max(0, e.getContextMark().map(Mark::getLine).orElse(index) - 1);
        i--) {
      if (NO_BREAK.matcher(lines.get(i)).lookingAt()) {
        return file.atLine(i + 1).error(PASTED);
      }
    }
    if (TAB_INDENT.matcher(line).find()) {
      problem = "a tab indents this line; YAML indents with spaces only";
    } else if (problem.contains("TAB")) {
      problem = "a tab separates values on this line; use spaces";
    } else if (BARE_EXPRESSION.matcher(line).find()) {
      problem = "inside [ ] or { }, a value with ${{ }} needs quotes around it";
    } else if (String.valueOf(e.getContext()).contains("alias")) {
      problem = "YAML reads this as an alias; quote text that starts with '*'";
    } else if (problem.contains("mapping values are not allowed")) {
      problem += "; check the indentation, and quote text that holds ': '";
    } else if (e.getContextMark().isPresent()) {
      problem +=
          " (%s from line %d)".formatted(e.getContext(), e.getContextMark().get().getLine() + 1);
    }
    return file.atLine(index + 1).error(problem);
  }

  private Value document() {
    parser.next();
    if (!accept(Event.ID.DocumentStart)) {
      return Table.empty(file);
    }
    Value root = value(here(), 0);
    parser.next();
    if (accept(Event.ID.DocumentStart) && value(here(), 0).holds()) {
      throw file.error("'---' starts a second document; a recipe is only one");
    }
    return root;
  }

  private Value value(Origin origin, int depth) {
    NodeEvent event = (NodeEvent) parser.next();
    if (depth > MAX_DEPTH) {
      throw origin.error("values may nest up to " + MAX_DEPTH + " deep");
    }
    if (event instanceof AliasEvent alias) {
      return aliased(alias.getAlias().getValue(), origin);
    }
    int before = values;
    count(1, origin);
    Value value;
    if (event instanceof ScalarEvent scalar) {
      scalar.getTag().ifPresent(tag -> checkTag(tag, origin));
      if (scalar.isPlain() && NO_BREAK.matcher(scalar.getValue()).lookingAt()) {
        throw origin.error(PASTED);
      }
      value = new Scalar(scalar.getValue(), origin);
    } else {
      ((CollectionStartEvent) event).getTag().ifPresent(tag -> checkTag(tag, origin));
      value = event instanceof SequenceStartEvent ? items(origin, depth) : table(origin, depth);
    }
    event
        .getAnchor()
        .ifPresent(name -> anchors.put(name.getValue(), new Anchored(value, values - before)));
    return value;
  }

  private Value aliased(String name, Origin origin) {
    Anchored anchored = anchors.get(name);
    if (anchored == null) {
      throw origin.error("no anchor '&" + name + "' is above; quote text that starts with '*'");
    }
    count(anchored.size(), origin);
    return anchored.value();
  }

  private Items items(Origin origin, int depth) {
    List<Value> items = new ArrayList<>();
    while (!accept(Event.ID.SequenceEnd)) {
      items.add(value(here(), depth + 1));
    }
    return new Items(items, origin);
  }

  private Table table(Origin origin, int depth) {
    Map<String, Value> entries = new LinkedHashMap<>();
    Map<String, Integer> lines = new HashMap<>();
    while (!accept(Event.ID.MappingEnd)) {
      Origin place = here();
      String key = value(place, depth + 1).single().text();
      Integer first = lines.put(key, place.position().line());
      if (first != null) {
        throw place.error("'" + key + "' is repeated; join it with the one on line " + first);
      }
      // A value takes its key's line, which is where a reader looks for it.
      Value value = value(place, depth + 1);
      if (key.equals("<<")) {
        mergeInto(entries, value);
      } else {
        entries.put(key, value);
      }
    }
    return new Table(entries, origin);
  }

  private static void mergeInto(Map<String, Value> entries, Value merged) {
    for (Value source : merged instanceof Items list ? list.items() : List.of(merged)) {
      if (!(source instanceof Table table)) {
        throw source.error("'<<' takes a mapping, or a list of mappings");
      }
      table.entries().forEach(entries::putIfAbsent);
    }
  }

  private static void checkTag(String tag, Origin origin) {
    if (!tag.startsWith("tag:yaml.org,2002:")) {
      throw origin.error("YAML reads '" + tag + "' as a tag; quote text that starts with '!'");
    }
  }

  private void count(int more, Origin origin) {
    values += more;
    if (values > MAX_VALUES) {
      throw origin.error(
          "a recipe may hold up to " + MAX_VALUES + " values, with aliases expanded");
    }
  }

  private boolean accept(Event.ID id) {
    boolean found = parser.checkEvent(id);
    if (found) {
      parser.next();
    }
    return found;
  }

  private Origin here() {
    return file.atLine(parser.peekEvent().getStartMark().map(Mark::getLine).orElse(0) + 1);
  }
}
