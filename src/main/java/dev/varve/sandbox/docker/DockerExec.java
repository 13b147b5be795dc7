package dev.varve.sandbox.docker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.Background;
import dev.varve.format.oci.Json;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.Execution;
import dev.varve.sandbox.Toolbox;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** A command that {@code docker exec} runs. See processes.c for the marker that ends it. */
final class DockerExec extends Execution {

  private final Api api;
  private final String id;
  private final InputStream frames;
  private final String marker;
  private final byte[] window = new byte[64 << 10];
  // window[start, certain) is output; window[certain, end) may be the beginning of the marker.
  private int start;
  private int certain;
  private int end;
  private boolean complete;
  private boolean ended;

  private DockerExec(Api api, String id, InputStream frames, String marker) {
    this.api = api;
    this.id = id;
    this.frames = frames;
    this.marker = marker;
  }

  static DockerExec start(Api api, String container, Command command, OutputStream stderr)
      throws IOException {
    // It begins with a control character, so that no text in a live log is held back.
    String marker = "\036" + UUID.randomUUID();
    List<String> line = Toolbox.starting(command, marker);
    ObjectNode request = Json.object().put("User", command.user().spec());
    request.put("AttachStdout", true).put("AttachStderr", true);
    request.putPOJO("Cmd", line).putPOJO("Env", command.assignments());
    String id = api.post("/containers/" + container + "/exec", request).path("Id").asText();
    InputStream reply = api.open("/exec/" + id + "/start", Map.of("Detach", false, "Tty", false));
    return new DockerExec(api, id, new Frames(reply, stderr), marker);
  }

  @Override
  public int exitCode() throws IOException {
    // The output may close a moment before the engine records the exit.
    for (long pause = 1; pause < 10_000; pause *= 2) {
      JsonNode state = api.get("/exec/" + id + "/json");
      if (!state.path("Running").asBoolean()) {
        int code = state.path("ExitCode").asInt();
        if (code != 0 || complete) {
          return code;
        }
        break;
      }
      try {
        Thread.sleep(pause);
      } catch (InterruptedException e) {
        throw Background.interrupted("interrupted while waiting for the engine");
      }
    }
    throw new EOFException("the engine at " + api.endpoint() + " broke off a command's output");
  }

  @Override
  protected int readSome(byte[] buffer, int offset, int length) throws IOException {
    while (start == certain) {
      if (ended) {
        return -1;
      }
      fill();
    }
    int count = Math.min(length, certain - start);
    System.arraycopy(window, start, buffer, offset, count);
    start += count;
    return count;
  }

  @Override
  public void close() throws IOException {
    frames.close();
  }

  private void fill() throws IOException {
    if (complete) {
      // Only padding is left here, but standard error may still be on its way.
      frames.transferTo(OutputStream.nullOutputStream());
      ended = true;
      return;
    }
    end -= certain;
    System.arraycopy(window, certain, window, 0, end);
    start = 0;
    certain = 0;
    int count = frames.read(window, end, window.length - end);
    if (count < 0) {
      certain = end;
      ended = true;
      return;
    }
    end += count;
    certain = findMarker();
    complete = end - certain >= marker.length();
  }

  /** Where the marker is, or where the window ends in a piece of it, or else the window's end. */
  private int findMarker() {
    // Every byte of a layer passes here, and String's search is vectorised.
    String text = new String(window, 0, end, ISO_8859_1);
    int whole = text.indexOf(marker);
    if (whole >= 0) {
      return whole;
    }
    int piece = Math.max(0, end - marker.length() + 1);
    while (!marker.startsWith(text.substring(piece))) {
      piece++;
    }
    return piece;
  }
}
