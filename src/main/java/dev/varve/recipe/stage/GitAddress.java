package dev.varve.recipe.stage;

import static com.google.common.base.Strings.nullToEmpty;
import static com.google.common.io.Files.simplifyPath;

import dev.varve.InputException;
import dev.varve.format.url.Url;
import dev.varve.recipe.dockerfile.CsvFields;
import dev.varve.recipe.expr.Spelling;
import dev.varve.recipe.source.GitSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A git repository as {@code ADD} and {@code --build-context} name it: {@code URL#REF:FOLDER}, or
 * with a query.
 */
final class GitAddress {
  private static final Pattern ADDRESS =
      Pattern.compile(
          "(?<url>(?:git|ssh)://[^?#]+|https?://[^?#]+\\.git|\\w[\\w.-]*@[\\w.-]+:[^?#]+)(?:\\?(?<query>[^#]*))?(?:#(?<ref>[^:]*)(?::(?<folder>.*))?)?");
  private static final List<String> QUERIES =
      List.of("branch", "checksum", "commit", "keep-git-dir", "ref", "subdir", "submodules", "tag");

  private GitAddress() {}

  static Optional<FileOrigin> parse(String text, boolean keepGit, Optional<String> checksum) {
    Matcher address = ADDRESS.matcher(text);
    if (!address.matches()) {
      return Optional.empty();
    }
    Map<String, String> query =
        CsvFields.parse(Url.decode(nullToEmpty(address.group("query"))).replace('&', ','));
    for (String key : query.keySet()) {
      if (!QUERIES.contains(key)) {
        throw new InputException(
            "Varve takes no '"
                + key
                + "' in the address of a repository"
                + Spelling.hint(key, QUERIES));
      }
    }
    String ref =
        query.containsKey("tag")
            ? "refs/tags/" + query.get("tag")
            : query.containsKey("branch")
                ? "refs/heads/" + query.get("branch")
                : query.getOrDefault("ref", nullToEmpty(address.group("ref")));
    GitSource.Submodules submodules =
        new GitSource.Submodules(
            CsvFields.isTrue(query.getOrDefault("submodules", "true")), List.of());
    boolean keep = keepGit || CsvFields.isTrue(query.getOrDefault("keep-git-dir", "false"));
    GitSource git =
        new GitSource(
            address.group("url"),
            ref.isEmpty() ? "HEAD" : ref,
            submodules,
            keep,
            Optional.of(false),
            List.of(),
            "",
            Optional.empty());
    Optional<String> commit =
        checksum.or(() -> Optional.ofNullable(query.getOrDefault("checksum", query.get("commit"))));
    String folder = query.getOrDefault("subdir", nullToEmpty(address.group("folder")));
    return Optional.of(new FileOrigin.Checkout(git, simplifyPath("/" + folder), commit));
  }
}
