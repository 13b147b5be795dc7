package dev.varve.storage.registry;

import dev.varve.Content;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.storage.net.Hosts;
import dev.varve.storage.net.Http;
import dev.varve.storage.net.Reply;
import dev.varve.storage.net.TransientException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at a blob upload (POST, PATCH, PUT) or a cross-repository mount. Jib's RegistryClient
 * takes no HTTP transport, and its own has no write time-out, takes proxies and CAs only from
 * JVM-wide settings, and after a time-out sends the body again into the same upload.
 *
 * @see <a
 *     href="https://github.com/opencontainers/distribution-spec/blob/v1.1.0/spec.md#pushing-blobs">Pushing
 *     blobs</a>
 */
final class BlobUpload {
  private static final int BUFFER = 256 << 10;
  private static final String UPLOADS = "blobs/uploads/";

  private final Descriptor blob;
  private final BlobSource from;
  private final LongConsumer progress;
  private final Access access;
  private final String attempted;
  private boolean sent;

  BlobUpload(Access access, Descriptor blob, BlobSource from, LongConsumer progress) {
    this.access = access;
    this.blob = blob;
    this.from = from;
    this.progress = progress;
    this.attempted = "upload " + blob.digest().brief() + " to " + access.repository();
  }

  /** Mounts the blob from another repository of the registry if it can, and uploads it if not. */
  Transfer run(Optional<String> source) throws IOException {
    if (source.isPresent()) {
      try {
        String query = "?mount=" + blob.digest() + "&from=" + source.get();
        return run(access.toMountFrom(source.get()), UPLOADS + query);
      } catch (RegistryError e) {
        // A registry should offer an upload in place of a mount that it denies; not all do.
        if (sent) {
          throw e;
        }
      }
    }
    return run(access, UPLOADS);
  }

  /** Whether any of the blob has left. */
  boolean hasSent() {
    return sent;
  }

  private Transfer run(Access rights, String path) throws IOException {
    Reply begun = rights.ask("POST", path, Map.of());
    if (begun.status() == 201) {
      return Transfer.MOUNTED;
    }
    if (begun.status() != 202) {
      throw access.server().failure(begun, attempted);
    }
    URI filled = location(proceed(rights, "PATCH", location(begun), this::writeOnce));
    String digest = (filled.getRawQuery() == null ? "?" : "&") + "digest=" + blob.digest();
    proceed(rights, "PUT", URI.create(filled + digest), null);
    return Transfer.UPLOADED;
  }

  private Reply proceed(Access rights, String method, URI upload, @Nullable Content body)
      throws IOException {
    Map<String, String> headers =
        body == null ? Map.of() : Map.of("Content-Type", "application/octet-stream");
    Reply reply = access.server().send(method, upload, headers, body, rights.scopes());
    if (reply.isSuccess()) {
      return reply;
    }
    IOException failure = access.server().failure(reply, attempted);
    throw reply.status() == 404
        ? new TransientException("cannot " + attempted + ": the registry lost the upload", failure)
        : failure;
  }

  /** Where the upload goes on. */
  private URI location(Reply reply) throws IOException {
    Optional<String> header = reply.header("Location");
    if (header.isEmpty()) {
      throw new IOException("cannot " + attempted + ": the registry's reply has no Location");
    }
    URI root = access.server().root();
    URI named = Http.resolve(reply.uri(), header.get());
    // A registry behind a TLS proxy often writes http in its own addresses.
    boolean isOwn = root.getRawAuthority().equalsIgnoreCase(named.getRawAuthority());
    if (!isOwn && !Hosts.mayLead(root, named)) {
      throw new IOException(
          "cannot %s: the registry points to %s; expected an https address"
              .formatted(attempted, Hosts.printable(named)));
    }
    return URI.create((isOwn ? root : named).getScheme() + ":" + named.getRawSchemeSpecificPart());
  }

  /** Refuses to run twice: the upload may have kept any part of the first body. */
  private void writeOnce(OutputStream out) throws IOException {
    if (sent) {
      throw new TransientException(
          "the registry turned down the upload of " + blob.digest().brief(), Duration.ZERO);
    }
    sent = true;
    try (InputStream in = from.open(blob)) {
      byte[] buffer = new byte[BUFFER];
      long total = 0;
      for (int count; (count = in.readNBytes(buffer, 0, BUFFER)) > 0; ) {
        out.write(buffer, 0, count);
        total += count;
        progress.accept(total);
      }
    }
  }
}
