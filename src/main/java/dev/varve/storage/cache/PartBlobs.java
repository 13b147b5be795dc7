package dev.varve.storage.cache;

import static java.util.Objects.requireNonNull;

import dev.varve.BulkOutputStream;
import dev.varve.format.compress.Codec;
import dev.varve.format.compress.Compressor;
import dev.varve.format.layer.Grouping;
import dev.varve.format.layer.Part;
import dev.varve.format.layer.PartSink;
import dev.varve.format.layer.Slicing;
import dev.varve.format.oci.BlobSink;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.oci.VerifyingInputStream;
import dev.varve.format.tar.TarWriter;
import dev.varve.storage.store.Store;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Makes the blobs of layers' parts, and compresses none that the store has.
 *
 * <p>A part is known only once all of it has been hashed. So where that may save work, or lets the
 * next step start, the parts first go to the disk as plain tars. Each is a true blob, which can be
 * read until the session ends, from its compressed twin once the tar is gone.
 */
public final class PartBlobs {
  /**
   * Plain tars lie beside the files that they were made of, and must leave the steps their room.
   */
  private static final int TIMES_THE_ROOM = 4;

  private final Store store;
  private final BlobFetcher blobs;
  private final Codec codec;

  /**
   * A layer's plain tars by their descriptors themselves, since two layers may park one tar
   * differently.
   */
  private final Map<Descriptor, PlainTar> plain =
      Collections.synchronizedMap(new IdentityHashMap<>());

  public PartBlobs(Store store, BlobFetcher blobs, Codec codec) {
    this.store = store;
    this.blobs = blobs;
    this.codec = codec;
  }

  /**
   * Where a layer's parts are to go. They must then pass through {@link #compressed}.
   *
   * @param awaited whether a step could start on the layer before it has blobs
   */
  public PartSink sinkFor(Slicing slicing, boolean awaited) throws IOException {
    boolean worthIt = slicing.size() >= Grouping.LARGE && (awaited || hasKnownPackage(slicing));
    return worthIt && slicing.size() < store.freeSpace() / TIMES_THE_ROOM
        ? new Spool(store.scratch(), awaited)
        : this::compressing;
  }

  private boolean hasKnownPackage(Slicing slicing) throws IOException {
    for (String group : Set.copyOf(slicing.grouping().groups().values())) {
      if (Grouping.isLarge(group) && store.note(packageNote(group)).isPresent()) {
        return true;
      }
    }
    return false;
  }

  /** Whether some of the parts are plain tars yet. */
  public boolean arePlain(List<Part> parts) {
    return parts.stream().anyMatch(part -> plain.containsKey(part.blob()));
  }

  /** The same parts, each with its blob in the store. */
  public List<Part> compressed(List<Part> parts) throws IOException {
    List<PlainTar> tars =
        parts.stream().map(part -> plain.get(part.blob())).filter(Objects::nonNull).toList();
    if (tars.isEmpty()) {
      return parts;
    }
    try (Compressor compressor =
        tars.get(0).awaited ? Compressor.besideAStep(codec) : new Compressor(codec)) {
      for (PlainTar tar : tars) {
        tar.compress(compressor);
      }
    }
    return parts.stream()
        .map(part -> part.withBlob(requireNonNull(plain.get(part.blob())).blob()))
        .toList();
  }

  private String packageNote(String group) {
    return "a blob of the package %s, by %s".formatted(group, codec.identity());
  }

  private String blobNote(PartSink.Tar tar) {
    return "the blob of %s, parked at %d, by %s"
        .formatted(tar.diffId(), tar.parkedAt(), codec.identity());
  }

  private Optional<Descriptor> known(PartSink.Tar tar) throws IOException {
    Optional<byte[]> note = store.note(blobNote(tar));
    if (note.isEmpty()) {
      return Optional.empty();
    }
    Descriptor blob = Json.read(note.get(), Descriptor.class, "a note in the store");
    return store.has(blob) ? Optional.of(blob) : Optional.empty();
  }

  private Descriptor noted(String group, PartSink.Tar tar, Descriptor blob) throws IOException {
    if (!group.isEmpty()) {
      store.putNote(blobNote(tar), Json.bytes(blob));
    }
    if (Grouping.isLarge(group)) {
      store.putNote(packageNote(group), new byte[0]);
    }
    return blob;
  }

  private PartSink.Draft compressing(String group) throws IOException {
    BlobSink.Upload upload = store.begin();
    return new PartSink.Draft(upload, tar -> noted(group, tar, upload.commit(codec.mediaType())));
  }

  private final class Spool implements PartSink {
    private final Path folder;
    private final boolean awaited;

    Spool(Path folder, boolean awaited) {
      this.awaited = awaited;
      this.folder = folder;
    }

    @Override
    public boolean compresses() {
      return false;
    }

    @Override
    public Draft begin(String group) throws IOException {
      Path file = Files.createTempFile(folder, "part", "");
      OutputStream out =
          new BulkOutputStream() {
            // ext4 would write a file that was truncated out to the disk as it is closed.
            private final OutputStream bytes =
                new FileOutputStream(file.toFile(), /* append= */ true);

            @Override
            public void write(byte[] buffer, int offset, int length) throws IOException {
              try {
                bytes.write(buffer, offset, length);
              } catch (IOException e) {
                throw store.explain(e);
              }
            }

            @Override
            public void close() throws IOException {
              bytes.close();
              Files.deleteIfExists(file);
            }
          };
      return new Draft(
          out,
          tar -> keep(new PlainTar(group, tar, Files.move(file, Path.of(file + ".tar")), awaited)));
    }

    private Descriptor keep(PlainTar tar) {
      Descriptor blob = Descriptor.of(MediaTypes.LAYER, tar.tar.diffId(), tar.tar.size());
      plain.put(blob, tar);
      blobs.locate(List.of(blob), tar);
      return blob;
    }
  }

  private final class PlainTar implements BlobSource {
    private final String group;
    private final PartSink.Tar tar;
    private final Path file;
    private final boolean awaited;
    private @Nullable Descriptor blob;

    PlainTar(String group, PartSink.Tar tar, Path file, boolean awaited) {
      this.awaited = awaited;
      this.group = group;
      this.tar = tar;
      this.file = file;
    }

    void compress(Compressor compressor) throws IOException {
      Optional<Descriptor> known = known(tar);
      Descriptor made =
          known.isPresent()
              ? known.get()
              : noted(
                  group,
                  tar,
                  store.put(codec.mediaType(), upload -> compressInto(upload, compressor)));
      synchronized (this) {
        blob = made;
      }
      Files.delete(file);
    }

    private void compressInto(OutputStream upload, Compressor compressor) throws IOException {
      try (InputStream in = new FileInputStream(file.toFile())) {
        Compressor.Output out = compressor.open(upload, null);
        byte[] buffer = new byte[TarWriter.BUFFER_SIZE];
        IOUtils.copyLarge(in, out, 0, tar.parkedAt(), buffer);
        out.endBlock();
        IOUtils.copyLarge(in, out, buffer);
        out.close();
        compressor.await();
      }
    }

    synchronized Descriptor blob() {
      return requireNonNull(blob);
    }

    @Override
    public synchronized InputStream open(Descriptor asked) throws IOException {
      InputStream in =
          blob == null ? Files.newInputStream(file) : Codec.decompress(store.open(blob));
      return new VerifyingInputStream(
          in, asked, "the uncompressed layer " + asked.digest().brief());
    }
  }
}
