package dev.varve.input.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.MoreFiles;
import dev.varve.Content;
import dev.varve.InputException;
import dev.varve.Lease;
import dev.varve.OutputFiles;
import dev.varve.VarveException;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.Platform;
import dev.varve.format.oci.VerifyingInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Folders in the OCI image layout.
 *
 * @see <a href="https://github.com/opencontainers/image-spec/blob/main/image-layout.md">OCI</a>
 */
public final class OciLayout {
  private static final String MARKER = "oci-layout";
  private static final String INDEX = "index.json";
  private static final String TAG = "org.opencontainers.image.ref.name";

  private OciLayout() {}

  /** Reads the image with a tag, or the only image; from an index, the one for linux/amd64. */
  public static Image read(Path folder, Optional<String> tag) throws IOException {
    Manifest manifest = manifest(folder, choose(folder, tag));
    while (manifest.isIndex()) {
      manifest = manifest(folder, manifest.select(Platform.LINUX_AMD64, folder.toString()));
    }
    return Image.read(manifest, blobs(folder));
  }

  /** The artifacts that are attached to a manifest. */
  public static List<Manifest> referrers(Path folder, Digest subject) throws IOException {
    List<Manifest> referrers = new ArrayList<>();
    for (Descriptor entry : index(folder)) {
      if (subjectOf(folder, entry).equals(Optional.of(subject))) {
        referrers.add(manifest(folder, entry));
      }
    }
    return referrers;
  }

  public static BlobSource blobs(Path folder) {
    return blob -> {
      Path file = file(folder, blob);
      if (!Files.isRegularFile(file)) {
        throw new VarveException("the OCI layout " + folder + " lacks the blob " + blob.digest());
      }
      return new VerifyingInputStream(Files.newInputStream(file), blob, file.toString());
    };
  }

  /**
   * Adds an image under some tags, and keeps the others, whoever else is writing. Blobs that are
   * there already are verified. The index is replaced last and in one step, so that a write that is
   * cut short leaves the folder as readers knew it.
   */
  public static void write(
      Path folder, List<String> tags, Manifest image, List<Manifest> referrers, BlobSource from)
      throws IOException {
    claim(folder);
    for (Manifest manifest : Stream.concat(Stream.of(image), referrers.stream()).toList()) {
      for (Descriptor blob : manifest.blobs()) {
        put(folder, blob, out -> from.copy(blob, out));
      }
      put(folder, manifest.descriptor(), out -> out.write(manifest.bytes()));
    }
    Closeable lock = lock(folder);
    try (lock) {
      List<Descriptor> entries = survivors(folder, tags, image, referrers);
      tags.stream().distinct().forEach(tag -> entries.add(image.descriptor().annotated(TAG, tag)));
      referrers.forEach(referrer -> entries.add(referrer.descriptor()));
      replace(folder, folder.resolve(INDEX), out -> out.write(Manifest.index(entries).bytes()));
    }
  }

  /** The entries that stay: not the tags' old images, nor attachments that are stale or renewed. */
  private static List<Descriptor> survivors(
      Path folder, List<String> tags, Manifest image, List<Manifest> referrers) throws IOException {
    List<Descriptor> old = Files.exists(folder.resolve(INDEX)) ? index(folder) : List.of();
    Predicate<Descriptor> retagged = entry -> tags.stream().anyMatch(tag -> hasTag(entry, tag));
    List<Descriptor> survivors = new ArrayList<>();
    Set<Digest> displaced = new HashSet<>();
    old.stream().filter(retagged).forEach(entry -> displaced.add(entry.digest()));
    old.stream().filter(retagged.negate()).forEach(entry -> displaced.remove(entry.digest()));
    displaced.remove(image.digest());
    for (Descriptor entry : old) {
      // Another image's damage is no reason to refuse this one.
      Optional<Digest> subject =
          isIntact(folder, entry) ? subjectOf(folder, entry) : Optional.empty();
      boolean renewed =
          subject.equals(Optional.of(image.digest()))
              && referrers.stream()
                  .anyMatch(
                      fresh ->
                          Objects.equals(fresh.descriptor().artifactType(), entry.artifactType()));
      if (!retagged.test(entry) && !renewed && subject.filter(displaced::contains).isEmpty()) {
        survivors.add(entry);
      }
    }
    return survivors;
  }

  private static Descriptor choose(Path folder, Optional<String> tag) throws IOException {
    List<Descriptor> all = index(folder);
    List<Descriptor> matching = new ArrayList<>();
    for (Descriptor entry : all) {
      if (tag.isPresent()
          ? hasTag(entry, tag.get()) || entry.digest().toString().equals(tag.get())
          : subjectOf(folder, entry).isEmpty()) {
        matching.add(entry);
      }
    }
    if (matching.stream().map(Descriptor::digest).distinct().count() == 1) {
      return matching.get(0);
    }
    boolean oneName =
        matching.stream().map(entry -> entry.annotations().get(TAG)).distinct().count() == 1;
    if (oneName && matching.stream().allMatch(entry -> entry.platform() != null)) {
      return Manifest.index(matching).select(Platform.LINUX_AMD64, folder.toString());
    }
    List<String> tags =
        all.stream()
            .map(entry -> entry.annotations().get(TAG))
            .filter(Objects::nonNull)
            .distinct()
            .toList();
    String found = matching.isEmpty() ? "no image" : "several images";
    String tagged = tag.map(name -> " tagged '" + name + "'").orElse("");
    String advice =
        tags.isEmpty() ? "it has no tags" : "name one of its tags: " + String.join(", ", tags);
    throw new InputException(
        "the OCI layout %s has %s%s; %s".formatted(folder, found, tagged, advice));
  }

  private static boolean hasTag(Descriptor entry, String tag) {
    return tag.equals(entry.annotations().get(TAG));
  }

  private static List<Descriptor> index(Path folder) throws IOException {
    Path file = folder.resolve(INDEX);
    if (!Files.isRegularFile(file)) {
      String why = Files.isDirectory(folder) ? "it has no " + INDEX : "there is no such folder";
      throw new InputException(folder + " is not an OCI layout: " + why);
    }
    // Not as a Manifest, since umoci writes null for the entries of an empty layout.
    return Objects.requireNonNullElse(
        Json.read(Files.readAllBytes(file), Index.class, file.toString()).manifests, List.of());
  }

  private record Index(@Nullable List<Descriptor> manifests) {}

  /** What an entry is attached to. An index may list manifests that the folder does not hold. */
  private static Optional<Digest> subjectOf(Path folder, Descriptor entry) throws IOException {
    return Files.exists(file(folder, entry))
        ? manifest(folder, entry).subject().map(Descriptor::digest)
        : Optional.empty();
  }

  private static Manifest manifest(Path folder, Descriptor entry) throws IOException {
    return Manifest.parse(blobs(folder).read(entry), file(folder, entry).toString());
  }

  /** The files of a layout that make up an image in it. */
  public static List<Path> files(Path folder, List<Descriptor> blobs) {
    return Stream.concat(
            Stream.of(MARKER, INDEX).map(folder::resolve),
            blobs.stream().map(blob -> file(folder, blob)))
        .toList();
  }

  private static Path file(Path folder, Descriptor blob) {
    return folder.resolve("blobs/sha256").resolve(blob.digest().hex());
  }

  /** Marks the folder as a layout before anything else, so that a second try recognises it. */
  private static void claim(Path folder) throws IOException {
    Path marker = folder.resolve(MARKER);
    // The marker is looked for last, since another build may be making it.
    if (Files.exists(folder)
        && !(Files.isDirectory(folder) && MoreFiles.listFiles(folder).isEmpty())
        && !Files.exists(marker)) {
      throw new InputException(
          folder + " exists and is not an OCI layout; name a new or empty folder");
    }
    Files.createDirectories(folder);
    Closeable lock = lock(folder);
    try (lock) {
      if (!Files.exists(marker) || Files.size(marker) == 0) {
        // Closing the marker drops the lock on it, so nothing may follow in this block.
        OutputFiles.write(
            marker, out -> out.write("{\"imageLayoutVersion\":\"1.0.0\"}".getBytes(UTF_8)));
      }
    }
    Files.createDirectories(folder.resolve("blobs/sha256"));
  }

  /** Keeps other builds out. The marker is never replaced, so no lock file need be left behind. */
  private static Closeable lock(Path folder) throws IOException {
    try {
      return Lease.await(folder.toRealPath().resolve(MARKER));
    } catch (InterruptedIOException e) {
      throw e;
    } catch (IOException noLocksHere) {
      // Some network file systems have none, and still serve one build at a time.
      return () -> {};
    }
  }

  private static void put(Path folder, Descriptor blob, Content content) throws IOException {
    if (!isIntact(folder, blob)) {
      replace(folder, file(folder, blob), content);
    }
  }

  private static boolean isIntact(Path folder, Descriptor blob) throws IOException {
    Path file = file(folder, blob);
    if (!Files.isRegularFile(file) || Files.size(file) != blob.size()) {
      return false;
    }
    try (InputStream in = Files.newInputStream(file)) {
      return Digest.of(in).equals(blob.digest());
    }
  }

  private static void replace(Path folder, Path file, Content content) throws IOException {
    // A stray file among the blobs would make the layout invalid.
    OutputFiles.replace(file, folder.resolve(".partial-" + UUID.randomUUID()), content);
  }
}
