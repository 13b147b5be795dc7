package dev.varve.builder.assemble;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import dev.varve.Varve;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.inspect.Contents;
import dev.varve.inspect.database.Dpkg;
import dev.varve.inspect.database.InstalledPackage;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Rewrites dpkg's database for an image that has lost some packages, and parts of others. */
final class DpkgSubset {
  private static final Pattern DEPENDENCIES = Pattern.compile("(?m)^((?:Pre-)?Depends): (.*)\n");
  private static final Pattern CONFFILES = Pattern.compile("(?m)^Conffiles:\n((?: .*\n)*)");
  private static final Splitter COMMAS = Splitter.on(',').trimResults().omitEmptyStrings();

  private final Contents contents;
  private final Map<Name, String> texts;
  private final List<Dpkg.Paragraph> paragraphs;
  private final Map<InstalledPackage, Name> lists = new TreeMap<>();

  /** {@code lists} are those of the packages in the thinned layers. */
  DpkgSubset(WholeImage whole, List<Name> lists) throws IOException {
    contents = whole.contents();
    texts =
        whole.texts(
            Stream.concat(
                    Stream.of(Dpkg.STATUS),
                    lists.stream().flatMap(list -> Stream.of(list, sums(list))))
                .collect(toSet()));
    paragraphs = Dpkg.paragraphs(texts.getOrDefault(Dpkg.STATUS, ""));
    for (Dpkg.Paragraph paragraph : paragraphs) {
      paragraph.lists().stream()
          .filter(lists::contains)
          .forEach(list -> this.lists.put(paragraph.identity(), list));
    }
  }

  /** The list of files of each package in the thinned layers. */
  Map<InstalledPackage, Name> lists() {
    return lists;
  }

  private static Name sums(Name list) {
    return Name.ofLatin1(list.latin1().replaceFirst("list$", "md5sums"));
  }

  /** The files that differ, in order, given the {@code files} that ship. */
  Entries without(Set<InstalledPackage> gone, Set<Name> files) {
    NavigableSet<Name> sorted = new TreeSet<>(files);
    Predicate<String> ships =
        path -> {
          Name name = contents.locate(contents.parse(new String(path.getBytes(ISO_8859_1), UTF_8)));
          return name.isRoot() || !sorted.subSet(name, name.afterContents()).isEmpty();
        };
    SortedMap<Name, String> written = new TreeMap<>(Map.of(Dpkg.STATUS, status(gone, ships)));
    for (Name list : Maps.filterKeys(lists, one -> !gone.contains(one)).values()) {
      written.put(list, lines(texts.getOrDefault(list, ""), ships));
      written.put(
          sums(list),
          lines(
              texts.getOrDefault(sums(list), ""),
              line -> ships.test(line.replaceFirst("\\S+ +", ""))));
    }
    return sink -> {
      for (Name folder :
          List.of(Name.of("var"), Name.of("var/lib"), Dpkg.STATUS.parent(), Dpkg.INFO)) {
        sink.add(
            contents
                .entry(folder)
                .orElse(Entry.directory(folder, 0755))
                .withMtime(Varve.EPOCH.getEpochSecond()));
      }
      for (Map.Entry<Name, String> file : written.entrySet()) {
        sink.addFile(file.getKey().text(), file.getValue().getBytes(ISO_8859_1));
      }
    };
  }

  /** apt would install nothing more while a package depends on one that is gone. */
  private String status(Set<InstalledPackage> gone, Predicate<String> ships) {
    List<Dpkg.Paragraph> left =
        paragraphs.stream().filter(one -> !gone.contains(one.identity())).toList();
    Set<String> provided = new HashSet<>();
    for (Dpkg.Paragraph paragraph : left) {
      provided.add(paragraph.name());
      COMMAS.split(paragraph.field("Provides")).forEach(relation -> provided.add(name(relation)));
    }
    StringBuilder status = new StringBuilder();
    for (Dpkg.Paragraph paragraph : left) {
      String text =
          DEPENDENCIES.matcher(paragraph.text() + "\n").replaceAll(field -> met(field, provided));
      if (lists.containsKey(paragraph.identity())) {
        text = CONFFILES.matcher(text).replaceAll(field -> conffiles(field, ships));
      }
      status.append(text).append('\n');
    }
    return status.toString();
  }

  private static String met(MatchResult field, Set<String> provided) {
    Predicate<String> isMet =
        choice ->
            Splitter.on('|')
                .splitToStream(choice)
                .map(DpkgSubset::name)
                .anyMatch(provided::contains);
    String met = COMMAS.splitToStream(field.group(2)).filter(isMet).collect(joining(", "));
    return met.isEmpty() ? "" : Matcher.quoteReplacement(field.group(1) + ": " + met + "\n");
  }

  private static String conffiles(MatchResult field, Predicate<String> ships) {
    String left = lines(field.group(1), line -> ships.test(line.strip().replaceFirst(" .*", "")));
    return left.isEmpty() ? "" : Matcher.quoteReplacement("Conffiles:\n" + left);
  }

  /** The package in a relation such as {@code python3:any (>= 3.9)}. */
  private static String name(String relation) {
    return relation.strip().replaceFirst("[ :(].*", "");
  }

  private static String lines(String text, Predicate<String> kept) {
    return Splitter.on('\n')
        .omitEmptyStrings()
        .splitToStream(text)
        .filter(kept)
        .map(line -> line + "\n")
        .collect(joining());
  }
}
