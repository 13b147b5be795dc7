package dev.varve.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.storage.progress.CheckException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Varve's own scripts, which nothing that a recipe sets may disturb. */
public final class Bash {
  private static final Map<String, String> ENV =
      Map.of("PATH", "/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/bin", "LC_ALL", "C");
  private static final int CANNOT_EXECUTE = 126;
  private static final int NOT_FOUND = 127;

  private Bash() {}

  /** The command that runs a script's text, which gets {@code arguments} from {@code $1} on. */
  public static Command script(String text, List<String> arguments) {
    List<String> words = new ArrayList<>(List.of("/bin/bash", "-c", text, "varve"));
    words.addAll(arguments);
    return new Command(words, ENV, "/");
  }

  /** Runs a script for its exit code, and fails if the base lacks what it takes to run one. */
  public static int status(Sandbox sandbox, Command script, OutputStream out) throws IOException {
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    int status = sandbox.exec(script, out, errors);
    if (status == CANNOT_EXECUTE || status == NOT_FOUND) {
      throw new CheckException(
          "steps need /bin/bash and the usual core tools, which this base lacks. "
              + errors.toString(UTF_8).strip());
    }
    return status;
  }
}
