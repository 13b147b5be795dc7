package dev.varve.format.layer;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import dev.varve.VarveException;
import dev.varve.format.compress.Codec;
import dev.varve.format.compress.DamagedArchiveException;
import dev.varve.format.oci.BlobSink;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarWriter;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A layer's entries and the digests of its files. It is small, so conflicts are found and images
 * compared without fetching a layer.
 */
public final class Listing {
  public static final String MEDIA_TYPE = "application/vnd.varve.listing.v1+gzip";

  private static final byte[] MAGIC = "varve listing 1\n".getBytes(UTF_8);

  /**
   * One entry.
   *
   * @param content the digest of a file's body; null for every other type, hard links included, and
   *     if files were not hashed
   */
  public record Item(Entry entry, @Nullable Digest content) {}

  private final List<EncodedItem> encoded;

  Listing(List<EncodedItem> encoded) {
    this.encoded = List.copyOf(encoded);
  }

  /** Lists entries in the order given, and hashes the files. */
  public static Listing of(Entries entries) throws IOException {
    List<EncodedItem> encoded = new ArrayList<>();
    MessageDigest hasher = Digest.hasher();
    OutputStream hashed = new DigestOutputStream(OutputStream.nullOutputStream(), hasher);
    byte[] buffer = new byte[TarWriter.BUFFER_SIZE];
    entries.into(
        (entry, body) -> {
          TarWriter.copyBody(entry, body, hashed, buffer);
          Digest content = entry.type() == Entry.Type.FILE ? Digest.finish(hasher) : null;
          encoded.add(EncodedItem.of(new Item(entry, content), /* replaces= */ false));
        });
    return new Listing(encoded);
  }

  /** As {@link #of}, but no item has a digest. */
  public static Listing unhashed(Entries entries) throws IOException {
    List<EncodedItem> encoded = new ArrayList<>();
    entries.into(
        (entry, body) -> encoded.add(EncodedItem.of(new Item(entry, null), /* replaces= */ false)));
    return new Listing(encoded);
  }

  /** A view that decodes each item as it is asked for. */
  public List<Item> items() {
    return Lists.transform(encoded, EncodedItem::decode);
  }

  /** The names that the layer adds, less its folders. This is much quicker than {@link #items}. */
  public List<Name> files() {
    return encoded.stream()
        .filter(item -> !item.type().isMarker() && item.type() != Entry.Type.DIRECTORY)
        .map(EncodedItem::name)
        .toList();
  }

  /** The names that the layer adds, with its folders. */
  public List<Name> names() {
    return encoded.stream().filter(item -> !item.type().isMarker()).map(EncodedItem::name).toList();
  }

  /**
   * The listing of what {@link Parts#repack} keeps, in an image that then goes without {@code
   * hidden}.
   */
  public Listing only(Predicate<Name> keep, Set<Name> hidden) {
    List<EncodedItem> kept = new ArrayList<>();
    for (EncodedItem item : encoded) {
      Name name = item.name();
      if (hidden.contains(name)) {
        kept.add(EncodedItem.of(new Item(Entry.whiteout(name), null), /* replaces= */ false));
      } else if (item.type().isMarker() || keep.test(name)) {
        kept.add(item);
      }
    }
    return new Listing(kept);
  }

  List<EncodedItem> encoded() {
    return encoded;
  }

  List<Entry> hardlinks() {
    return encoded.stream()
        .filter(item -> item.type() == Entry.Type.HARDLINK)
        .map(item -> item.decode().entry())
        .toList();
  }

  public Descriptor save(BlobSink blobs) throws IOException {
    return Codec.GZIP.store(blobs, MEDIA_TYPE, this::writeTo);
  }

  private void writeTo(OutputStream blob) throws IOException {
    DataOutputStream out = new DataOutputStream(new BufferedOutputStream(blob));
    out.write(MAGIC);
    out.writeInt(encoded.size());
    for (EncodedItem item : encoded) {
      out.writeInt(item.bytes().length);
      out.write(item.bytes());
    }
    out.flush();
  }

  public static Listing load(Descriptor blob, BlobSource blobs) throws IOException {
    String what = "the file listing " + blob.digest();
    try (DataInputStream in =
        new DataInputStream(new BufferedInputStream(Codec.decompress(blobs.open(blob))))) {
      boolean known = Arrays.equals(in.readNBytes(MAGIC.length), MAGIC);
      List<EncodedItem> encoded = new ArrayList<>();
      for (int left = known ? in.readInt() : 0; left > 0; left--) {
        encoded.add(new EncodedItem(in.readNBytes(Math.max(0, in.readInt()))));
      }
      // The blob's digest is checked at its end, and damage is likelier than another version.
      in.transferTo(OutputStream.nullOutputStream());
      if (!known) {
        throw new VarveException(
            what + " is in a format that this Varve does not know; build with --no-cache");
      }
      return new Listing(encoded);
    } catch (EOFException e) {
      throw new DamagedArchiveException(what + " ends too soon", e);
    }
  }

  public List<Name> whiteouts() {
    return encoded.stream()
        .filter(item -> item.type() == Entry.Type.WHITEOUT)
        .map(EncodedItem::name)
        .toList();
  }

  public List<Entry> folders() {
    return encoded().stream()
        .filter(item -> item.type() == Entry.Type.DIRECTORY)
        .map(item -> item.decode().entry())
        .toList();
  }
}
