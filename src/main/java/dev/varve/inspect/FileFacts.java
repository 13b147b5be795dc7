package dev.varve.inspect;

import com.google.common.collect.Maps;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.BlobSink;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.Name;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What the check of an image needs to know of one layer's files, beyond their listing. It is stored
 * with the layer, so that checking reads no layer.
 *
 * @param excerpts see {@link Excerpts}
 * @param buildPaths for each text file that has one, its first path into a folder that only the
 *     build had
 * @param headers how each executable file starts: with its line {@code #!...}, or as {@link
 *     #NATIVE} or {@link #FOREIGN}. One that the kernel would not recognise has none
 */
public record FileFacts(
    Map<Name, Binary> binaries,
    Map<Name, List<String>> excerpts,
    Map<Name, String> buildPaths,
    Map<Name, String> headers) {
  /** Facts of any other type are worked out again from their layer. */
  public static final String MEDIA_TYPE = "application/vnd.varve.facts.v2+gzip";

  /** An ELF file for x86. */
  public static final String NATIVE = "native";

  /** An ELF file for another processor. */
  public static final String FOREIGN = "foreign";

  /** Names hold one character for each byte. */
  private record Stored(
      Map<String, StoredBinary> binaries,
      Map<String, List<String>> excerpts,
      Map<String, String> buildPaths,
      Map<String, String> headers) {}

  public Descriptor save(BlobSink blobs) throws IOException {
    Stored stored =
        new Stored(
            byText(Maps.transformValues(binaries, StoredBinary::of)),
            byText(excerpts),
            byText(buildPaths),
            byText(headers));
    return Codec.GZIP.store(blobs, MEDIA_TYPE, out -> out.write(Json.bytes(stored)));
  }

  public static FileFacts load(Descriptor blob, BlobSource blobs) throws IOException {
    try (InputStream in = Codec.decompress(new ByteArrayInputStream(blobs.read(blob)))) {
      Stored stored = Json.read(in.readAllBytes(), Stored.class, "the file facts " + blob.digest());
      return new FileFacts(
          byName(Maps.transformValues(stored.binaries(), StoredBinary::binary)),
          byName(stored.excerpts()),
          byName(stored.buildPaths()),
          byName(stored.headers()));
    }
  }

  private static <T> Map<String, T> byText(Map<Name, T> byName) {
    Map<String, T> byText = new HashMap<>();
    byName.forEach((name, value) -> byText.put(name.latin1(), value));
    return byText;
  }

  private static <T> Map<Name, T> byName(Map<String, T> byText) {
    Map<Name, T> byName = new HashMap<>();
    byText.forEach((text, value) -> byName.put(Name.ofLatin1(text), value));
    return byName;
  }
}
