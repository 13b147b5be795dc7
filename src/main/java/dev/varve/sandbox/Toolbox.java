package dev.varve.sandbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.io.Resources;
import dev.varve.format.oci.Account;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The static program that every sandbox has, from {@code src/main/c/toolbox}. It starts commands
 * and works on files, so that an image needs no shell, find or tar.
 */
public final class Toolbox {
  /** Holds the program, and all else that must lie in a sandbox. It is in no layer. */
  public static final String FOLDER = "/.varve";

  public static final String PATH = FOLDER + "/toolbox";
  private static final String LIST = FOLDER + "/list";

  /** Linux takes no variable of more than 128 kB. */
  private static final int LONGEST_ITEM = 64 << 10;

  private Toolbox() {}

  public static byte[] program() throws IOException {
    return Resources.toByteArray(Resources.getResource(Toolbox.class, "toolbox"));
  }

  public static Command command(String name, List<String> arguments) {
    return Command.of(
        Stream.concat(Stream.of(PATH, name), arguments.stream()).toArray(String[]::new));
  }

  /**
   * The words that start a command in its folder. Its output ends in {@code marker}, if that is not
   * empty.
   */
  public static List<String> starting(Command command, String marker) {
    return Stream.concat(
            Stream.of(PATH, "run", marker, command.folder()), command.arguments().stream())
        .toList();
  }

  /** Runs a program with just these variables, and then ends whatever it left running. */
  public static Command runAs(
      Account user, String folder, Map<String, String> env, List<String> program) {
    String groups =
        Stream.concat(Stream.of(user.gid()), user.groups().stream())
            .distinct()
            .map(String::valueOf)
            .collect(joining(","));
    List<String> words =
        new ArrayList<>(
            List.of(Long.toString(user.uid()), Long.toString(user.gid()), groups, folder));
    words.addAll(program);
    return withItems(
        command("run_as", words),
        Iterables.transform(env.entrySet(), pair -> pair.getKey() + "=" + pair.getValue()));
  }

  private static Command withItems(Command command, Iterable<String> items) {
    Map<String, String> env = new HashMap<>();
    items.forEach(item -> env.put("ITEM" + env.size(), item));
    return command.withEnv(env);
  }

  /** Writes a file, also in a folder in memory. Its bytes pass through no file and no argument. */
  public static void write(Sandbox sandbox, Entry file, byte[] bytes) throws IOException {
    List<String> words =
        Stream.of("/" + file.name().text(), file.uid(), file.gid(), file.mode())
            .map(String::valueOf)
            .toList();
    sandbox.output(
        withItems(
            command("write", words),
            Splitter.fixedLength(LONGEST_ITEM).split(HexFormat.of().formatHex(bytes))));
  }

  /** A file's bytes; none if it is missing. */
  public static byte[] read(Sandbox sandbox, String file) throws IOException {
    return sandbox.output(command("show", List.of(file)));
  }

  public static boolean isEmpty(Sandbox sandbox, String folder) throws IOException {
    return sandbox.output(command("is_empty", List.of(folder))).length > 0;
  }

  public static void empty(Sandbox sandbox, List<String> folders) throws IOException {
    sandbox.output(command("empty", folders));
  }

  /** Removes those of the paths that are there, but for the mounts in them. */
  public static void remove(Sandbox sandbox, List<String> paths) throws IOException {
    if (!paths.isEmpty()) {
      sandbox.output(command("remove", paths));
    }
  }

  /** Sets the times of files, in nanoseconds. */
  public static void date(Sandbox sandbox, Map<Name, Long> times) throws IOException {
    onList(sandbox, "date_files", Maps.transformValues(times, List::of));
  }

  /**
   * Has Python's bytecode files name the second of two times for their source, where they name the
   * first.
   */
  public static void dateBytecode(Sandbox sandbox, Map<Name, List<Long>> times) throws IOException {
    onList(sandbox, "date_bytecode", times);
  }

  /** Has logs of Ninja's name no time after one. */
  public static void dateNinjaLogs(Sandbox sandbox, Set<Name> logs, long time) throws IOException {
    onList(sandbox, "date_ninja_logs", Maps.asMap(logs, log -> List.of(time)));
  }

  private static void onList(Sandbox sandbox, String name, Map<Name, List<Long>> files)
      throws IOException {
    if (files.isEmpty()) {
      return;
    }
    StringBuilder list = new StringBuilder();
    files.forEach(
        (file, numbers) -> {
          numbers.forEach(number -> list.append(number).append('\0'));
          list.append('/').append(file.latin1()).append('\0');
        });
    sandbox.copyIn("/", sink -> sink.addFile(LIST, list.toString().getBytes(ISO_8859_1)));
    sandbox.output(command(name, List.of(LIST)));
  }
}
