package dev.varve.inspect;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.collect.Maps;
import dev.varve.compress.Codec;
import dev.varve.elf.Elf;
import dev.varve.oci.BlobSink;
import dev.varve.oci.BlobSource;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Json;
import dev.varve.tar.Name;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the check of an image needs to know of one layer's files, beyond their listing. It is stored
 * with the layer, so that checking reads no layer.
 *
 * @param loaderSettings see {@link LoaderSettings#lines}
 * @param buildPaths for each text file that has one, its first path into a folder that only the
 *     build had
 */
public record FileFacts(
    Map<Name, Binary> binaries,
    Map<Name, List<String>> loaderSettings,
    Map<Name, String> buildPaths) {
  public static final String MEDIA_TYPE = "application/vnd.varve.facts.v1+gzip";

  /** Names hold one character for each byte. Device code is not stored. */
  private record Stored(
      @JsonProperty("binaries") Map<String, Linkage> binaries,
      @JsonProperty("loaderSettings") Map<String, List<String>> loaderSettings,
      @JsonProperty("buildPaths") Map<String, String> buildPaths) {}

  private record Linkage(
      @JsonProperty("interpreter") @Nullable String interpreter,
      @JsonProperty("soname") @Nullable String soname,
      @JsonProperty("needed") List<String> needed,
      @JsonProperty("rpath") List<String> rpath,
      @JsonProperty("runpath") List<String> runpath) {
    static Linkage of(Elf elf) {
      return new Linkage(
          elf.interpreter().orElse(null),
          elf.soname().orElse(null),
          elf.needed(),
          elf.rpath(),
          elf.runpath());
    }

    Binary binary() {
      Optional<String> loader = Optional.ofNullable(interpreter);
      Elf elf = new Elf(Linker.X86_64, loader, Optional.ofNullable(soname), needed, rpath, runpath);
      return Binary.linked(Optional.of(elf));
    }
  }

  public Descriptor save(BlobSink blobs) throws IOException {
    Map<Name, Linkage> linked = new HashMap<>();
    binaries.forEach(
        (name, binary) -> binary.hostLinkage().ifPresent(elf -> linked.put(name, Linkage.of(elf))));
    Stored stored = new Stored(byText(linked), byText(loaderSettings), byText(buildPaths));
    return Codec.GZIP.store(blobs, MEDIA_TYPE, out -> out.write(Json.bytes(stored)));
  }

  public static FileFacts load(Descriptor blob, BlobSource blobs) throws IOException {
    try (InputStream in = Codec.decompress(new ByteArrayInputStream(blobs.read(blob)))) {
      Stored stored = Json.read(in.readAllBytes(), Stored.class, "the file facts " + blob.digest());
      return new FileFacts(
          byName(Maps.transformValues(stored.binaries(), Linkage::binary)),
          byName(stored.loaderSettings()),
          byName(stored.buildPaths()));
    }
  }

  private static <T> Map<String, T> byText(Map<Name, T> byName) {
    Map<String, T> byText = new HashMap<>();
    byName.forEach((name, value) -> byText.put(name.latin1(), value));
    return byText;
  }

  private static <T> Map<Name, T> byName(Map<String, T> byText) {
    Map<Name, T> byName = new HashMap<>();
    byText.forEach((text, value) -> byName.put(Name.of(text.getBytes(ISO_8859_1)), value));
    return byName;
  }
}
