package dev.varve.builder.copy;

import com.google.common.base.Splitter;
import dev.varve.InputException;
import dev.varve.format.layer.FileTree;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.Bytes;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.GlobDialect;
import dev.varve.format.tar.Name;
import dev.varve.input.source.ContextFolder;
import dev.varve.input.source.IgnoreRules;
import dev.varve.recipe.stage.FileMode;
import dev.varve.recipe.stage.StageStep;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What a source of a copy or of a mount takes from a tree.
 *
 * @param matches one for each path that its wildcards match
 */
public record Selection(FileTree tree, List<Match> matches) {
  private static final Pattern WILDCARD = Pattern.compile("(?s)(?:\\\\.|[^*?\\[\\\\])*+[*?\\[].*");

  /**
   * A file or folder that a source names.
   *
   * @param called the last part of its path, before any link is followed
   * @param entry where that path leads
   * @param inside for a folder, what is taken of it, in order
   */
  public record Match(Name called, Entry entry, List<Taken> inside) {}

  /**
   * What is taken from inside a folder.
   *
   * @param name below its match
   * @param wanted false for a folder that is taken only for what is in it
   */
  public record Taken(Name name, Entry entry, boolean wanted) {}

  /**
   * {@code what} names the tree in errors, and {@code parents} is as in {@link StageStep.Copied}.
   */
  public static Selection of(
      FileTree tree, String what, String path, String parents, List<String> excludes)
      throws IOException {
    List<String> only = parents.isEmpty() ? List.of() : List.of("**", "!/" + parents);
    List<IgnoreRules> rules =
        List.of(IgnoreRules.parse(only, "--parents"), IgnoreRules.parse(excludes, "--exclude"));
    List<Match> matches = new ArrayList<>();
    for (Name name : expand(tree, path)) {
      Entry entry = require(tree, what, name);
      if (!WILDCARD.matcher(path + parents).matches()) {
        require(tree, what, name.resolve(Name.of(parents)));
      }
      List<Taken> inside = new ArrayList<>();
      take(tree, entry, Name.ROOT, rules, inside);
      matches.add(new Match(name.last(), entry, inside));
    }
    return new Selection(tree, matches);
  }

  private static Entry require(FileTree tree, String what, Name name) throws IOException {
    Name real = tree.resolve(name);
    String why =
        tree instanceof ContextFolder folder && folder.ignores(real)
            ? ", since its ignore file leaves that out"
            : real.equals(name) ? "" : ", which leads to " + real;
    return tree.entry(real).orElseThrow(() -> new InputException(what + " has no " + name + why));
  }

  /** Links are followed as far as the first wildcard. */
  private static List<Name> expand(FileTree tree, String path) throws IOException {
    List<Name> found = List.of(Name.ROOT);
    boolean literal = true;
    for (String component : Splitter.on('/').omitEmptyStrings().split(path)) {
      if (literal && !WILDCARD.matcher(component).matches()) {
        found = List.of(found.get(0).resolve(Name.of(component)));
        continue;
      }
      String regex =
          GlobDialect.DOCKERIGNORE.regex(
              component.replaceAll("\\*+", "*"),
              why -> new InputException("'" + path + "' is no pattern: " + why));
      Predicate<String> matches = Pattern.compile(regex, Pattern.DOTALL).asMatchPredicate();
      List<Name> next = new ArrayList<>();
      for (Name folder : literal ? List.of(tree.resolve(found.get(0))) : found) {
        tree.children(folder).stream()
            .filter(child -> matches.test(child.fileName()))
            .forEach(next::add);
      }
      found = next;
      literal = false;
    }
    return found;
  }

  private static void take(
      FileTree tree, Entry folder, Name at, List<IgnoreRules> rules, List<Taken> taken)
      throws IOException {
    for (Name child :
        folder.type() == Entry.Type.DIRECTORY ? tree.children(folder.name()) : List.<Name>of()) {
      Name name = at.resolve(child.last());
      List<IgnoreRules> against =
          rules.stream().filter(one -> !one.rules().isEmpty() && one.ignores(name.text())).toList();
      if (against.stream().allMatch(one -> one.mayKeepInside(name.text()))) {
        Entry entry = tree.entry(child).orElseThrow();
        taken.add(new Taken(name, entry, against.isEmpty()));
        int count = taken.size();
        take(tree, entry, name, rules, taken);
        if (!against.isEmpty() && taken.size() == count) {
          taken.remove(count - 1);
        }
      }
    }
  }

  /** The same, with another mode for its files. Its folders keep theirs. */
  Selection withFileMode(FileMode mode) {
    UnaryOperator<Entry> change =
        entry ->
            entry.type() == Entry.Type.FILE
                ? entry.withMode(mode.appliedTo(entry.mode(), false))
                : entry;
    List<Match> changed = new ArrayList<>();
    for (Match match : matches) {
      changed.add(
          new Match(
              match.called,
              change.apply(match.entry),
              match.inside.stream()
                  .map(taken -> new Taken(taken.name, change.apply(taken.entry), taken.wanted))
                  .toList()));
    }
    return new Selection(tree, changed);
  }

  /** Under their names in the tree. */
  public Stream<Entry> entries() {
    return matches.stream()
        .flatMap(
            match ->
                Stream.concat(Stream.of(match.entry), match.inside.stream().map(Taken::entry)));
  }

  public List<Name> files() {
    return entries().filter(entry -> entry.type() == Entry.Type.FILE).map(Entry::name).toList();
  }

  /** All that a key needs to know of it: a text for each name. */
  public SortedMap<String, String> identity() throws IOException {
    SortedMap<String, String> identity = new TreeMap<>();
    for (Match match : matches) {
      identity.merge(spell(match.called), describe(match.entry), String::concat);
      for (Taken taken : match.inside) {
        identity.merge(
            spell(match.called.resolve(taken.name)), describe(taken.entry), String::concat);
      }
    }
    return identity;
  }

  private static String spell(Name name) {
    return new Bytes(name.isRoot() ? "." : name.latin1().replace("\\", "\\\\")).toString();
  }

  private String describe(Entry entry) throws IOException {
    Digest content =
        entry.type() == Entry.Type.FILE
            ? tree.content(entry.name())
            : Digest.of(entry.link().toArray());
    String text = entry.type() + " " + Integer.toOctalString(entry.mode()) + " " + content;
    return tree instanceof ContextFolder
        ? text
        : text
            + Digest.of(
                Json.bytes(
                    List.of(
                        entry.uid(),
                        entry.gid(),
                        entry.mtime(),
                        entry.deviceMajor(),
                        entry.deviceMinor(),
                        entry.xattrs(),
                        tree.inode(entry.name()).latin1())));
  }
}
