package dev.varve.input.git;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import dev.varve.Programs;
import dev.varve.format.tar.Name;
import dev.varve.storage.store.HostCommands;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds what git knows of in a local folder, and has not checked out. */
public final class IncompleteCheckout {
  private static final int SHOWN = 3;

  /** The tag, the mode and the path of a line of {@code ls-files -t --stage}. */
  private static final Pattern LISTED = Pattern.compile("(?s)(.) (\\d+) \\S+ \\d\t(.*)");

  private IncompleteCheckout() {}

  /**
   * A warning for each way in which it is incomplete, as far as the source would take what is
   * missing.
   */
  public static List<String> of(Commits host, Path folder, Predicate<Name> taken)
      throws IOException {
    Optional<Path> top =
        Stream.iterate(folder, Objects::nonNull, Path::getParent)
            .filter(above -> Files.exists(above.resolve(".git")))
            .findFirst();
    // Asking git costs a process, which most checkouts can be spared.
    boolean suspect =
        top.filter(
                root ->
                    Files.exists(root.resolve(".gitmodules"))
                        || Files.exists(root.resolve(".git/info/sparse-checkout"))
                        || Files.isRegularFile(root.resolve(".git")))
            .isPresent();
    if (!suspect || new Programs(host.hostEnvironment()).find("git").isEmpty()) {
      return List.of();
    }
    List<String> submodules = new ArrayList<>();
    List<String> skipped = new ArrayList<>();
    try (HostCommands workspace = new HostCommands(host.store())) {
      HostGit git =
          new HostGit(
              workspace, host.network(), host.hostEnvironment(), List.of("-C", folder.toString()));
      byte[] listing = Files.readAllBytes(git.run("ls-files", "-t", "--stage", "-z").output());
      for (String line : Splitter.on('\0').split(new String(listing, UTF_8))) {
        Matcher item = LISTED.matcher(line);
        if (item.matches()
            && (item.group(1).equals("S") || item.group(2).equals("160000"))
            && taken.test(Name.of(item.group(3)))
            && isMissing(folder, item.group(3))) {
          (item.group(1).equals("S") ? skipped : submodules).add(item.group(3));
        }
      }
    }
    List<String> warnings = new ArrayList<>();
    if (!submodules.isEmpty()) {
      warnings.add(
          "%s lacks the submodules %s; run 'git submodule update --init --recursive'"
              .formatted(folder, some(submodules)));
    }
    if (!skipped.isEmpty()) {
      warnings.add(
          "%s is a sparse checkout, which lacks %s; widen it, or have the source ignore those"
              .formatted(folder, some(skipped)));
    }
    return warnings;
  }

  private static String some(List<String> paths) {
    String more = paths.size() > SHOWN ? " and " + (paths.size() - SHOWN) + " more" : "";
    return String.join(", ", Iterables.limit(paths, SHOWN)) + more;
  }

  private static boolean isMissing(Path folder, String path) {
    File file = new File(folder.toFile(), path);
    String[] inside = file.list();
    return !file.exists() || (inside != null && inside.length == 0);
  }
}
