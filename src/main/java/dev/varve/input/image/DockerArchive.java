package dev.varve.input.image;

import static com.google.common.io.Files.simplifyPath;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.varve.Content;
import dev.varve.Sizes;
import dev.varve.VarveException;
import dev.varve.format.compress.Codec;
import dev.varve.format.compress.Decompressor;
import dev.varve.format.oci.BlobSink;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarHeaders;
import dev.varve.format.tar.TarReader;
import dev.varve.format.tar.TarWriter;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads what {@code docker save} and skopeo write.
 *
 * <p>File names differ between versions, and the {@code manifest.json} that explains them comes
 * last as a rule. So each member is judged by its first bytes: layers are stored as they pass, and
 * small documents are held until the end.
 */
public final class DockerArchive {
  private static final String MANIFEST = "manifest.json";
  private static final long MAX_DOCUMENT_BYTES = 64 << 20;

  private record Saved(
      @JsonProperty("Config") @Nullable String config,
      @JsonProperty("RepoTags") @Nullable List<String> tags,
      @JsonProperty("Layers") @Nullable List<String> layers) {}

  /** A stored layer; its diff ID is known only if it was compressed here. */
  private record StoredLayer(Descriptor blob, Optional<Digest> diffId) {}

  private final BlobSink sink;
  private final Map<Name, byte[]> documents = new HashMap<>();
  private final Map<Name, StoredLayer> layers = new HashMap<>();
  private final Map<Name, Name> links = new HashMap<>();
  private final byte[] buffer = new byte[TarWriter.BUFFER_SIZE];
  private long documentBytes;

  private DockerArchive(BlobSink sink) {
    this.sink = sink;
  }

  /** Stores an archive's one image in {@code sink}, from which {@code stored} reads. */
  public static Image read(InputStream savedTar, BlobSink sink, BlobSource stored)
      throws IOException {
    DockerArchive archive = new DockerArchive(sink);
    try (InputStream tar = Codec.decompress(CloseShieldInputStream.wrap(savedTar))) {
      TarReader.readPlain(tar, archive::add);
    }
    return archive.image(stored);
  }

  private void add(Entry entry, InputStream body) throws IOException {
    Name name = entry.name();
    switch (entry.type()) {
      case FILE -> addFile(entry, new BufferedInputStream(body));
      // A layer that occurs twice is saved once, and skopeo links the legacy names.
      case SYMLINK ->
          links.put(
              name,
              Name.ofLatin1(
                  simplifyPath("/" + name.parent().latin1() + "/" + entry.link().latin1())));
      case HARDLINK -> links.put(name, entry.hardlinkTarget());
      default -> {}
    }
  }

  private void addFile(Entry entry, BufferedInputStream body) throws IOException {
    Decompressor.Format format = Decompressor.Format.of(body);
    if (format == Decompressor.Format.GZIP || format == Decompressor.Format.ZSTD) {
      Codec codec = format == Decompressor.Format.GZIP ? Codec.GZIP : Codec.ZSTD;
      Descriptor blob =
          sink.put(codec.mediaType(), out -> TarWriter.copyBody(entry, body, out, buffer));
      layers.put(entry.name(), new StoredLayer(blob, Optional.empty()));
    } else if (format != Decompressor.Format.PLAIN || isTar(body)) {
      layers.put(entry.name(), compress(body));
    } else {
      documentBytes += entry.size();
      if (documentBytes > MAX_DOCUMENT_BYTES) {
        throw notSaved("it holds over " + Sizes.format(MAX_DOCUMENT_BYTES) + " that are no layers");
      }
      documents.put(entry.name(), body.readAllBytes());
    }
  }

  /** Every tar header holds a zero byte, and no JSON document does. */
  private static boolean isTar(BufferedInputStream body) throws IOException {
    body.mark(TarHeaders.BLOCK);
    byte[] start = body.readNBytes(TarHeaders.BLOCK);
    body.reset();
    return start.length == 0 || new String(start, ISO_8859_1).indexOf('\0') >= 0;
  }

  private StoredLayer compress(InputStream body) throws IOException {
    MessageDigest hasher = Digest.hasher();
    Content recompress =
        out -> {
          try (InputStream tar = new DigestInputStream(Codec.decompress(body), hasher);
              OutputStream gzip = Codec.GZIP.compress(out)) {
            tar.transferTo(gzip);
          }
        };
    Descriptor blob = sink.put(Codec.GZIP.mediaType(), recompress);
    return new StoredLayer(blob, Optional.of(Digest.finish(hasher)));
  }

  private Image image(BlobSource stored) throws IOException {
    Saved saved = onlyImage();
    byte[] bytes = member(documents, Objects.requireNonNullElse(saved.config, "configuration"));
    ImageConfig config = ImageConfig.parse(bytes, "the archive's configuration");
    List<String> names = Objects.requireNonNullElse(saved.layers, List.of());
    List<Digest> diffIds = config.diffIds();
    if (names.size() != diffIds.size()) {
      throw notSaved(
          "it lists " + names.size() + " layers, and its configuration " + diffIds.size());
    }
    List<Descriptor> blobs = new ArrayList<>();
    for (int i = 0; i < names.size(); i++) {
      StoredLayer layer = member(layers, names.get(i));
      Digest found = layer.diffId.orElse(diffIds.get(i));
      if (!found.equals(diffIds.get(i))) {
        throw new DigestMismatchException("the archive's " + names.get(i), diffIds.get(i), found);
      }
      blobs.add(layer.blob);
    }
    Descriptor configBlob = sink.put(MediaTypes.CONFIG, out -> out.write(bytes));
    return new Image(Manifest.image(configBlob, blobs), config, stored);
  }

  private Saved onlyImage() {
    List<Saved> images =
        List.of(Json.read(member(documents, MANIFEST), Saved[].class, "the archive's " + MANIFEST));
    long count = images.stream().map(Saved::config).distinct().count();
    if (count != 1) {
      List<String> tags =
          images.stream().map(Saved::tags).filter(Objects::nonNull).flatMap(List::stream).toList();
      throw new VarveException(
          "the archive holds " + count + " images " + tags + "; save one image alone");
    }
    return images.get(0);
  }

  private <T> T member(Map<Name, T> members, String path) {
    Name name = Name.of(path);
    T member = members.get(links.getOrDefault(name, name));
    if (member == null) {
      throw notSaved("it has no " + path);
    }
    return member;
  }

  private static VarveException notSaved(String why) {
    return new VarveException("the archive is not a whole image as docker save writes it: " + why);
  }
}
