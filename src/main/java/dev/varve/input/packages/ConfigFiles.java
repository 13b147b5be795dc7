package dev.varve.input.packages;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.format.tar.Entries;
import dev.varve.format.url.UrlCredentials;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.Shell;
import dev.varve.storage.net.Mirrors;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A package manager's configuration in a container, as text by absolute path. */
final class ConfigFiles {
  private static final Pattern URL = Pattern.compile("https?://[^\\s,\"]+");

  private ConfigFiles() {}

  /** Reads the files named, and those directly in the folders named. */
  static SortedMap<String, String> read(Shell shell, String... paths) throws IOException {
    String[] fields =
        PackageScript.of("read the repository files", "read-files.sh")
            .run(shell, List.of(paths))
            .split("\0", -1);
    SortedMap<String, String> files = new TreeMap<>();
    for (int i = 0; i + 1 < fields.length; i += 2) {
      files.put(fields[i], fields[i + 1]);
    }
    return files;
  }

  static void write(Map<String, String> files, Shell shell) throws IOException {
    if (files.isEmpty()) {
      return;
    }
    // Folders are made apart: in a tar, they would reset the modes of those that exist.
    List<String> mkdir = new ArrayList<>(List.of("mkdir", "-p", "-m", "755"));
    files.keySet().forEach(path -> mkdir.add(path.substring(0, path.lastIndexOf('/'))));
    shell.sandbox().output(new Command(mkdir, shell.env(), "/"));
    Entries entries =
        sink -> {
          for (Map.Entry<String, String> file : files.entrySet()) {
            sink.addFile(file.getKey(), file.getValue().getBytes(UTF_8));
          }
        };
    shell.sandbox().copyIn("/", entries);
  }

  static List<String> addresses(String text) {
    return URL.matcher(text).results().map(MatchResult::group).toList();
  }

  static String mirrored(String text, Mirrors mirrors) {
    return replaceUrls(text, mirrors::apply);
  }

  /** For a resolving container only: the files that reach a layer hold no credentials. */
  static String withCredentials(String text, UrlCredentials credentials) {
    return replaceUrls(text, credentials::forRepository);
  }

  private static String replaceUrls(String text, UnaryOperator<String> replacement) {
    return URL.matcher(text)
        .replaceAll(url -> Matcher.quoteReplacement(replacement.apply(url.group())));
  }
}
