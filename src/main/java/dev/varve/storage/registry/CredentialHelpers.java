package dev.varve.storage.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import dev.varve.Background;
import dev.varve.Programs;
import dev.varve.VarveException;
import dev.varve.format.oci.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;

/**
 * Finds and runs the programs {@code docker-credential-NAME}.
 *
 * @see <a href="https://github.com/docker/docker-credential-helpers#development">The protocol</a>
 */
public record CredentialHelpers(Map<String, String> environment) {
  private static final String PREFIX = "docker-credential-";
  private static final String NOT_FOUND = "credentials not found in native keychain";
  private static final int MAX_MESSAGE = 500;

  /** The installed helpers that Docker's or Podman's configuration names. */
  public List<Path> configured() {
    return new Credentials(environment, warning -> {})
        .readableFiles().stream()
            .flatMap(AuthFile::helperSuffixes)
            .flatMap(suffix -> locate(PREFIX + suffix).stream())
            .distinct()
            .toList();
  }

  private Optional<Path> locate(String program) {
    return new Programs(environment).find(program);
  }

  /**
   * What a helper has for its registry.
   *
   * @throws VarveException with the helper's own message, if it fails
   */
  Optional<Credential> ask(AuthFile.Helper helper) throws IOException {
    String name = PREFIX + helper.suffix();
    Path program = locate(name).orElseThrow(() -> new VarveException(name + " is not on the PATH"));
    Process process = start(program, helper.server());
    try {
      Future<byte[]> out = Background.once(name, process.getInputStream()::readAllBytes);
      Future<byte[]> err = Background.once(name, process.getErrorStream()::readAllBytes);
      int status = Background.await(process.onExit()).exitValue();
      if (status == 0) {
        return parse(Background.await(out), name);
      }
      // The protocol puts errors on stdout, where a helper may also have begun its answer.
      String said = text(Background.await(out)).replaceFirst(" ?\\{.*", "");
      if (said.contains(NOT_FOUND)) {
        return Optional.empty();
      }
      String message = (said + " " + text(Background.await(err))).strip();
      throw new VarveException(
          "%s failed with exit code %d: %s"
              .formatted(name, status, Ascii.truncate(message, MAX_MESSAGE, "...")));
    } finally {
      process.destroy();
    }
  }

  private Process start(Path program, String server) {
    ProcessBuilder builder = new ProcessBuilder(program.toString(), "get");
    builder.environment().clear();
    builder.environment().putAll(environment);
    Process process;
    try {
      process = builder.start();
    } catch (IOException e) {
      throw new VarveException(program + " cannot be started: " + e.getMessage(), e);
    }
    try (OutputStream in = process.getOutputStream()) {
      in.write(server.getBytes(UTF_8));
    } catch (IOException ignored) {
      // It ended without reading; its exit code and output say why.
    }
    return process;
  }

  private static Optional<Credential> parse(byte[] answer, String name) {
    if (text(answer).isEmpty() || text(answer).equals(NOT_FOUND)) {
      return Optional.empty();
    }
    JsonNode found;
    try {
      found = Json.read(answer, JsonNode.class, name);
    } catch (VarveException e) {
      // The cause is left out: it quotes the answer, which may hold a password.
      throw new VarveException(name + " did not answer in JSON");
    }
    String secret = found.path("Secret").asText("");
    return secret.isEmpty()
        ? Optional.empty()
        : Optional.of(new Credential(found.path("Username").asText(""), secret, name));
  }

  private static String text(byte[] output) {
    return new String(output, UTF_8).replaceAll("[\\s\\p{Cntrl}]+", " ").strip();
  }
}
