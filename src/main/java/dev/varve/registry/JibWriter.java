package dev.varve.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonRawValue;
import com.fasterxml.jackson.annotation.JsonValue;
import com.google.cloud.tools.jib.api.DescriptorDigest;
import com.google.cloud.tools.jib.api.LogEvent;
import com.google.cloud.tools.jib.api.RegistryException;
import com.google.cloud.tools.jib.blob.Blob;
import com.google.cloud.tools.jib.blob.BlobDescriptor;
import com.google.cloud.tools.jib.event.EventHandlers;
import com.google.cloud.tools.jib.image.json.ManifestTemplate;
import com.google.cloud.tools.jib.registry.RegistryClient;
import dev.varve.net.TransientException;
import dev.varve.oci.BlobSource;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Manifest;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.DigestException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** One attempt at a write, through Jib. A build that has nothing to write never loads it. */
final class JibWriter {
  private static final int BUFFER = 256 << 10;

  private final Access access;
  private final Consumer<String> warnings;

  JibWriter(Access access, Consumer<String> warnings) {
    this.access = access;
    this.warnings = warnings;
  }

  /** Mounts the blob from another repository of the registry if it can, and uploads it if not. */
  Transfer push(Descriptor blob, BlobSource from, Optional<String> source, LongConsumer progress)
      throws IOException {
    OneShotBlob body = new OneShotBlob(blob, from, progress);
    if (source.isPresent()) {
      try {
        return send(body, access.toMountFrom(source.get()), source.get());
      } catch (RegistryError e) {
        // A registry should offer an upload in place of a mount that it denies; not all do.
        if (body.sent) {
          throw e;
        }
      }
    }
    return send(body, access, null);
  }

  private Transfer send(OneShotBlob body, Access rights, @Nullable String source)
      throws IOException {
    String attempted = "upload " + body.blob.digest().brief() + " to " + access.repository();
    try {
      boolean mounted =
          client(rights, attempted).pushBlob(jibDigest(body.blob), body, source, count -> {});
      return mounted ? Transfer.MOUNTED : Transfer.UPLOADED;
    } catch (RegistryException e) {
      throw new IOException("cannot " + attempted + ": " + e.getMessage(), e);
    }
  }

  void push(Manifest manifest, Reference as) throws IOException {
    try {
      client(access, "push " + as).pushManifest(new ExactManifest(manifest), as.qualifier());
    } catch (RegistryException e) {
      throw new IOException("cannot push " + as + ": " + e.getMessage(), e);
    }
  }

  private RegistryClient client(Access rights, String attempted) throws IOException {
    EventHandlers events = EventHandlers.builder().add(LogEvent.class, this::report).build();
    String host = rights.server().root().getRawAuthority();
    return RegistryClient.factory(
            events, host, rights.repository(), JibTransport.client(rights, attempted))
        .newRegistryClient();
  }

  /** Jib warns when a registry rewrites a manifest. Its errors only repeat the exceptions. */
  private void report(LogEvent event) {
    if (event.getLevel() == LogEvent.Level.WARN) {
      warnings.accept(access.repository() + ": " + event.getMessage());
    }
  }

  private static DescriptorDigest jibDigest(Descriptor blob) {
    try {
      return DescriptorDigest.fromHash(blob.digest().hex());
    } catch (DigestException e) {
      throw new IllegalStateException("a Digest is valid by construction", e);
    }
  }

  /** Refuses to be written twice: an upload may have kept any part of the first attempt. */
  private static final class OneShotBlob implements Blob {
    private final Descriptor blob;
    private final BlobSource from;
    private final LongConsumer progress;
    private boolean sent;

    OneShotBlob(Descriptor blob, BlobSource from, LongConsumer progress) {
      this.blob = blob;
      this.from = from;
      this.progress = progress;
    }

    @Override
    public BlobDescriptor writeTo(OutputStream out) throws IOException {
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
        return new BlobDescriptor(total, jibDigest(blob));
      }
    }

    @Override
    public boolean isRetryable() {
      return false;
    }
  }

  /** Has Jib send a manifest's own bytes, where it would write its model of them. */
  private record ExactManifest(Manifest manifest) implements ManifestTemplate {
    @JsonValue
    @JsonRawValue
    @SuppressWarnings("UnusedMethod") // Jackson calls it.
    String json() {
      return new String(manifest.bytes(), UTF_8);
    }

    @Override
    public int getSchemaVersion() {
      return 2;
    }

    @Override
    public String getManifestMediaType() {
      return manifest.mediaType();
    }
  }
}
