package dev.varve.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.dockerjava.transport.DockerHttpClient;
import com.github.dockerjava.transport.DockerHttpClient.Request;
import com.github.dockerjava.transport.DockerHttpClient.Response;
import com.google.common.base.Throwables;
import dev.varve.Background;
import dev.varve.ChunkQueue;
import dev.varve.Content;
import dev.varve.VarveException;
import dev.varve.format.oci.Json;
import java.io.BufferedOutputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.io.output.CloseShieldOutputStream;
import org.apache.commons.io.output.ProxyOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * One request, and the body of its reply as a stream. The socket belongs to a thread of its own, so
 * that the caller can be interrupted on any transport, and works while the next bytes arrive.
 */
final class Exchange extends FilterInputStream {
  private static final int CHUNK = 128 << 10;

  private final ChunkQueue requestBody = new ChunkQueue();
  private final ChunkQueue replyBody;
  private final CompletableFuture<@Nullable IOException> outcome = new CompletableFuture<>();
  private final AtomicReference<@Nullable Response> response = new AtomicReference<>();
  private final Thread thread;

  /** Prepares a request; {@code what} opens the message of any failure. */
  Exchange(DockerHttpClient http, Request.Builder request, boolean streamsBody, String what) {
    super(new ChunkQueue());
    replyBody = (ChunkQueue) in;
    Request built = (streamsBody ? request.body(requestBody) : request).build();
    thread = Background.daemon("engine-request", () -> run(http, built, what));
  }

  /**
   * Sends the request and waits until the engine accepts it. The body is made on the calling
   * thread, so whatever it throws arrives unchanged.
   */
  Exchange send(@Nullable Content body, Duration limit) throws IOException {
    boolean accepted = false;
    try {
      if (body != null) {
        write(body);
      }
      begin();
      IOException failure = outcome.get(limit.toMillis(), TimeUnit.MILLISECONDS);
      if (failure != null) {
        throw failure;
      }
      accepted = true;
      return this;
    } catch (InterruptedException e) {
      throw Background.interrupted("interrupted while waiting for the engine");
    } catch (TimeoutException | ExecutionException e) {
      throw new IOException("no reply within " + limit.toSeconds() + " s", e);
    } finally {
      if (!accepted) {
        close();
      }
    }
  }

  @Override
  public void close() {
    requestBody.fail(new IOException("abandoned"));
    replyBody.close();
    thread.interrupt();
    release();
  }

  private void write(Content body) throws IOException {
    // A body may first wait for a download, and a proxy would not keep the request open for that.
    OutputStream lazy =
        new ProxyOutputStream(requestBody.strictWriter()) {
          @Override
          protected void beforeWrite(int count) {
            begin();
          }
        };
    OutputStream out = new BufferedOutputStream(lazy, CHUNK);
    try {
      body.writeTo(CloseShieldOutputStream.wrap(out));
      out.close();
    } catch (ClosedChannelException e) {
      // The engine stopped listening, and the outcome says why.
    }
  }

  private void begin() {
    if (thread.getState() == Thread.State.NEW) {
      thread.start();
    }
  }

  private void run(DockerHttpClient http, Request request, String what) {
    IOException failure = new IOException(what + ": the reply could not be read");
    try {
      Response reply = http.execute(request);
      response.set(reply);
      requestBody.close();
      if (reply.getStatusCode() >= 300) {
        throw new EngineException(reply.getStatusCode(), what + ": " + reason(reply));
      }
      outcome.complete(null);
      InputStream body = reply.getBody();
      OutputStream sink = replyBody.strictWriter();
      byte[] buffer = new byte[CHUNK];
      for (int count; (count = body.read(buffer)) >= 0; ) {
        sink.write(buffer, 0, count);
      }
      sink.close();
      failure = null;
    } catch (EngineException e) {
      failure = e;
    } catch (IOException | RuntimeException e) {
      // docker-java wraps every failure to connect, some of them twice.
      Throwable cause = Throwables.getRootCause(e);
      failure =
          new IOException(what + ": " + Objects.toString(cause.getMessage(), cause.toString()), e);
    } finally {
      release();
      requestBody.close();
      outcome.complete(failure);
      if (failure != null) {
        replyBody.fail(failure);
      }
    }
  }

  private void release() {
    Response reply = response.getAndSet(null);
    if (reply != null) {
      try {
        reply.close();
      } catch (RuntimeException e) {
        // docker-java aborts the connection, then complains that it cannot read the rest.
      }
    }
  }

  private static String reason(Response reply) throws IOException {
    byte[] body = reply.getBody().readNBytes(16 << 10);
    String text = body.length == 0 ? "HTTP " + reply.getStatusCode() : new String(body, UTF_8);
    try {
      return Json.read(body, JsonNode.class, "the reply").path("message").asText(text).strip();
    } catch (VarveException notJson) {
      return text.strip();
    }
  }
}
