package dev.varve.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Enough of {@code sh} for tests: commands joined by {@code &&} or line feeds, variables, and
 * {@code >FILE} or {@code >&2} as the last word. There is no quoting. An unknown command is an
 * error.
 */
record MemoryShell(
    MemoryFiles disk,
    Command command,
    Map<String, Runnable> programs,
    OutputStream stdout,
    OutputStream stderr) {
  int run(String script) throws IOException {
    for (String line : script.strip().split("\\s*(&&|\\n)\\s*")) {
      String expanded =
          Pattern.compile("\\$(\\w+)")
              .matcher(line)
              .replaceAll(variable -> command.env().getOrDefault(variable.group(1), ""));
      String[] redirected = expanded.split(" >", 2);
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      int status = run(List.of(redirected[0].split(" +")), out);
      if (redirected.length == 1) {
        out.writeTo(stdout);
      } else if (redirected[1].equals("&2")) {
        out.writeTo(stderr);
      } else {
        disk.addFile(name(redirected[1]).text(), out.toByteArray());
      }
      if (status != 0) {
        return status;
      }
    }
    return 0;
  }

  private int run(List<String> words, ByteArrayOutputStream out) throws IOException {
    List<String> rest = words.subList(1, words.size());
    Name last = name(words.get(words.size() - 1));
    switch (words.get(0)) {
      case "echo" -> out.write((String.join(" ", rest) + "\n").getBytes(UTF_8));
      case "cat" -> rest.forEach(file -> out.writeBytes(disk.files.get(name(file)).body()));
      case "mkdir" -> {
        for (String folder : rest) {
          disk.addFolder(name(folder).text());
        }
      }
      case "rm" -> disk.remove(last);
      case "ln" ->
          disk.add(Entry.symlink(last, rest.get(1).getBytes(UTF_8)), InputStream.nullInputStream());
      case "test" -> {
        return disk.files.containsKey(last) == rest.contains("!") ? 1 : 0;
      }
      case "exit" -> {
        return Integer.parseInt(rest.get(0));
      }
      default -> requireNonNull(programs.get(words.get(0)), words.get(0)).run();
    }
    return 0;
  }

  private Name name(String path) {
    return Name.of(path.startsWith("/") ? path : command.folder() + "/" + path);
  }
}
