package dev.varve.input.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.InputException;
import dev.varve.format.tar.Name;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Finds what a build on the host left among local files. It goes by their content alone, so every
 * machine finds the same.
 */
final class BuildProducts {
  private static final Pattern COMPILED =
      Pattern.compile("\177ELF|!<arch>\n|!<thin>\n|__CLANG_|BC\u00c0\u00de");
  private static final Pattern OBJECT = Pattern.compile(".*\\.(o|obj|lo)");

  /**
   * Making these again takes autotools, which a layer names under {@code bootstrap} if it has them.
   */
  private static final Pattern BY_AUTOTOOLS = Pattern.compile("configure|aclocal\\.m4|.*\\.h?in");

  private BuildProducts() {}

  /**
   * Age 1 for the files that a {@code .gitignore} among them names, and 2 for compiled ones, which
   * may be made of those.
   */
  static Map<Name, Integer> among(List<LocalFile> files) throws IOException {
    List<LocalFile> regular = files.stream().filter(file -> file.content() != null).toList();
    IgnoreRules ignored = new IgnoreRules(List.of());
    // The rules of a deeper folder have the last word.
    for (LocalFile file :
        regular.stream()
            .filter(one -> one.entry().name().fileName().equals(".gitignore"))
            .sorted(Comparator.comparing(one -> one.entry().name().parent()))
            .toList()) {
      ignored = ignored.then(rules(file));
    }
    Map<Name, Integer> products = new HashMap<>();
    for (LocalFile file : regular) {
      Name name = file.entry().name();
      if (OBJECT.matcher(name.fileName()).matches() || isCompiled(file.path())) {
        products.put(name, 2);
      } else if (ignored.ignores(name.text()) && !BY_AUTOTOOLS.matcher(name.fileName()).matches()) {
        products.put(name, 1);
      }
    }
    return products;
  }

  private static boolean isCompiled(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return COMPILED.matcher(new String(in.readNBytes(8), ISO_8859_1)).lookingAt();
    }
  }

  /** In git's language, a rule with no slash inside holds in every folder below. */
  private static IgnoreRules rules(LocalFile file) throws IOException {
    String folder = file.entry().name().parent().text().replaceAll("[*?\\[\\\\!#]", "\\\\$0");
    IgnoreRules all = new IgnoreRules(List.of());
    for (String line : IgnoreRules.lines(file.path())) {
      String rule = line.strip().replaceFirst("^!", "").replaceFirst("/$", "");
      String anchored = folder + "/" + (rule.contains("/") ? rule : "**/" + rule);
      try {
        if (!rule.isEmpty() && !line.startsWith("#")) {
          all =
              all.then(
                  IgnoreRules.parse(
                      List.of((line.startsWith("!") ? "!" : "") + anchored), ".gitignore"));
        }
      } catch (InputException malformed) {
        // Git passes over such a rule too.
      }
    }
    return all;
  }
}
