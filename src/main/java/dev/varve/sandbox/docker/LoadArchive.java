package dev.varve.sandbox.docker;

import com.google.common.io.ByteStreams;
import dev.varve.Content;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarWriter;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * The tar that {@code docker load} reads. It is an OCI layout, for the containerd store and Podman,
 * and has a manifest.json, for Docker's classic store. None of them opens the file of a leading
 * layer that it holds already, so those are left out.
 */
public final class LoadArchive implements Content {
  private final Image image;
  private final List<String> names;
  private final int held;
  private final boolean readsZstd;
  private final UnaryOperator<String> references;

  /** An archive of {@code image} for an engine, without its first {@code held} layers. */
  LoadArchive(Image image, List<String> names, int held, boolean readsZstd) {
    // Before version 4, Podman takes an image's name from its reference in the layout.
    this(image, names, held, readsZstd, name -> name);
  }

  /** A whole archive. As in Docker's, a reference in its layout is a tag alone. */
  public LoadArchive(Image image, List<String> names) {
    this(image, names, 0, /* readsZstd= */ true, name -> name.replaceFirst(".*:", ""));
  }

  private LoadArchive(
      Image image,
      List<String> names,
      int held,
      boolean readsZstd,
      UnaryOperator<String> references) {
    this.references = references;
    this.image = image;
    this.names = names.stream().map(LoadArchive::qualified).toList();
    this.held = held;
    this.readsZstd = readsZstd;
  }

  /** A name in full. The containerd store keeps a short one as given, and then cannot find it. */
  static String qualified(String name) {
    String tagged = name.lastIndexOf(':') > name.lastIndexOf('/') ? name : name + ":latest";
    int slash = tagged.indexOf('/');
    if (slash < 0) {
      return "docker.io/library/" + tagged;
    }
    String first = tagged.substring(0, slash);
    if (first.equals("docker.io") || first.equals("index.docker.io")) {
      return qualified(tagged.substring(slash + 1));
    }
    boolean isHost = first.contains(".") || first.contains(":") || first.equals("localhost");
    return isHost ? tagged : "docker.io/" + tagged;
  }

  @Override
  public void writeTo(OutputStream out) throws IOException {
    TarWriter tar = new TarWriter(out);
    // Apptainer makes no folder that the tar does not list.
    for (String folder : List.of("blobs", "blobs/sha256")) {
      tar.add(Entry.directory(Name.of(folder), 0755), InputStream.nullInputStream());
    }
    List<Descriptor> layers = new ArrayList<>(image.manifest().layers());
    List<Digest> diffIds = image.config().diffIds();
    Map<Digest, Descriptor> sent = new HashMap<>();
    for (int index = held; index < layers.size(); index++) {
      Descriptor blob = layers.get(index);
      if (!sent.containsKey(blob.digest())) {
        sent.put(blob.digest(), addLayer(tar, blob, diffIds.get(index)));
      }
      layers.set(index, sent.get(blob.digest()));
    }
    // The documents come last: an archive that broke off, or failed a digest, describes no image.
    Descriptor config = image.manifest().config();
    Manifest manifest =
        layers.equals(image.manifest().layers())
            ? image.manifest()
            : Manifest.image(config, layers);
    tar.addFile(path(config), image.config().bytes());
    tar.addFile(path(manifest.descriptor()), manifest.bytes());
    tar.addFile("oci-layout", Json.bytes(Map.of("imageLayoutVersion", "1.0.0")));
    tar.addFile("index.json", index(manifest.descriptor()).bytes());
    List<String> files = layers.stream().map(LoadArchive::path).toList();
    Object classic = Map.of("Config", path(config), "RepoTags", names, "Layers", files);
    tar.addFile("manifest.json", Json.bytes(List.of(classic)));
    tar.close();
  }

  private Descriptor addLayer(TarWriter tar, Descriptor blob, Digest diffId) throws IOException {
    boolean unpack = !readsZstd && blob.mediaType().endsWith("zstd");
    Descriptor sent = blob;
    if (unpack) {
      // A tar header needs the size. Decompressing twice is cheaper than a copy on disk.
      try (InputStream in = open(blob, true)) {
        sent = Descriptor.of(MediaTypes.LAYER, diffId, ByteStreams.exhaust(in));
      }
    }
    try (InputStream in = open(blob, unpack)) {
      tar.add(Entry.file(Name.of(path(sent)), 0644, sent.size()), in);
      // A blob's digest is checked at the end of its stream.
      ByteStreams.exhaust(in);
    }
    return sent;
  }

  private InputStream open(Descriptor blob, boolean unpack) throws IOException {
    InputStream in = image.blobs().open(blob);
    return unpack ? Codec.decompress(in) : in;
  }

  private Manifest index(Descriptor manifest) {
    List<Descriptor> entries = new ArrayList<>();
    for (String name : names) {
      Descriptor named = manifest.annotated("io.containerd.image.name", name);
      entries.add(named.annotated("org.opencontainers.image.ref.name", references.apply(name)));
    }
    return Manifest.index(entries.isEmpty() ? List.of(manifest) : entries);
  }

  private static String path(Descriptor blob) {
    return "blobs/sha256/" + blob.digest().hex();
  }
}
