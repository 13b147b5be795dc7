package dev.varve.inspect.database;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.varve.format.tar.Name;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** dpkg's database: a paragraph of {@code status} for each package, and a list of its files. */
public final class Dpkg {
  public static final Name STATUS = Name.of("var/lib/dpkg/status");
  public static final Name INFO = Name.of("var/lib/dpkg/info");

  private static final Pattern STATUS_FILE =
      Pattern.compile("var/lib/dpkg/status(\\.d/[^/]+(?<!\\.md5sums))?");

  /** One package's paragraph, as it is written and by the first lines of its fields. */
  public record Paragraph(String text, Map<String, String> fields) {
    public String name() {
      return field("Package");
    }

    /** Empty if it has no such field. */
    public String field(String name) {
      return fields.getOrDefault(name, "");
    }

    public boolean isInstalled() {
      return !name().isEmpty() && !field("Status").matches(".*(not-installed|config-files)");
    }

    /** Where the list of its files may be. */
    public List<Name> lists() {
      return Stream.of(name(), name() + ":" + field("Architecture"))
          .map(stem -> INFO.resolve(Name.of(stem.replaceAll("[/\\x00]", "?") + ".list")))
          .toList();
    }

    public InstalledPackage identity() {
      String source = field("Source").replaceAll("[()]", "");
      return new InstalledPackage(
          "deb", name(), field("Version"), field("Architecture"), source, "");
    }
  }

  private Dpkg() {}

  public static boolean isStatus(Name name) {
    return STATUS_FILE.matcher(name.text()).matches();
  }

  public static boolean isList(Name name) {
    return name.parent().equals(INFO) && name.fileName().endsWith(".list");
  }

  public static List<Paragraph> paragraphs(String status) {
    List<Paragraph> paragraphs = new ArrayList<>();
    for (String text :
        Splitter.on("\n\n").trimResults(CharMatcher.is('\n')).omitEmptyStrings().split(status)) {
      Map<String, String> fields = new HashMap<>();
      text.lines()
          .map(line -> line.split(":", 2))
          .filter(pair -> pair.length == 2)
          .forEach(pair -> fields.put(pair[0], pair[1].strip()));
      paragraphs.add(new Paragraph(text, fields));
    }
    return paragraphs;
  }
}
