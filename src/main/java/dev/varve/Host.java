package dev.varve;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * What a command knows of the process that runs it.
 *
 * @param terminal whether a person is watching {@code err}, so that lines may be redrawn
 */
public record Host(
    Map<String, String> environment, PrintWriter out, PrintWriter err, boolean terminal) {
  public static Host actual(PrintStream out, PrintStream err) {
    Map<String, String> environment = System.getenv();
    boolean plain =
        environment.containsKey("CI") || environment.getOrDefault("TERM", "dumb").equals("dumb");
    return new Host(environment, writer(out), writer(err), !plain && isTerminal());
  }

  /** A variable's value, unless it is unset or empty. */
  public Optional<String> variable(String name) {
    return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
  }

  private static PrintWriter writer(PrintStream stream) {
    return new PrintWriter(stream, true, UTF_8);
  }

  /** Java 17 can tell only whether stdin and stdout both are one. */
  private static boolean isTerminal() {
    try {
      String device = Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString();
      return device.startsWith("/dev/pts/") || device.startsWith("/dev/tty");
    } catch (IOException noProcFileSystem) {
      return false;
    }
  }
}
