package dev.varve.storage.registry;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.VarveException;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.storage.net.Reply;
import java.io.IOException;

/** A registry's error response that a retry will not change, such as a 400 or a 403. */
final class RegistryError extends IOException {
  private static final int MAX_DETAIL = 300;

  private final int status;

  private RegistryError(String message, int status) {
    super(message);
    this.status = status;
  }

  /** The exception for an unwanted reply: a refusal, or a transient one if waiting may help. */
  static IOException of(Reply reply, String attempted, String advice) throws IOException {
    String message =
        "cannot %s: HTTP %d%s%s".formatted(attempted, reply.status(), details(reply), advice);
    return reply.isTransient()
        ? reply.failure(message)
        : new RegistryError(message, reply.status());
  }

  /** Only the protocol's own errors are shown: a storage server's page may quote a signed URL. */
  private static String details(Reply reply) throws IOException {
    try (reply) {
      String text =
          Json.read(reply.body().readNBytes(Manifest.MAX_SIZE), JsonNode.class, "the reply")
              .path("errors")
              .valueStream()
              .map(RegistryError::describe)
              .collect(joining("; "))
              .replaceAll("\\p{Cntrl}", " ");
      return text.isEmpty()
          ? ""
          : " (" + text.substring(0, Math.min(text.length(), MAX_DETAIL)) + ")";
    } catch (VarveException notJson) {
      return "";
    }
  }

  /** GitLab's messages are generic, and only the detail says what is wrong. */
  private static String describe(JsonNode error) {
    JsonNode detail = error.path("detail");
    String text =
        detail.isContainerNode() && !detail.isEmpty() ? detail.toString() : detail.asText("");
    return error.path("code").asText()
        + ": "
        + error.path("message").asText()
        + (text.isEmpty() ? "" : ": " + text.replaceAll("(://[^\\s\"?]*)\\?[^\\s\"]*", "$1"));
  }

  boolean isDenial() {
    return isDenial(status);
  }

  static boolean isDenial(int status) {
    return status == 401 || status == 403;
  }
}
