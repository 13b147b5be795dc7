package dev.varve.input.image;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Platform;
import dev.varve.storage.store.FileHashes;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.List;
import java.util.Optional;

/** A tar of a root file system, kept as it is in one layer, as {@code docker import} keeps it. */
public record RootfsSource(Path file, Store store) implements ImageSource {
  /** The configuration of an image that came as files alone. */
  public static ImageConfig config(List<Digest> diffIds) {
    ObjectNode settings = Json.object();
    settings.putArray("Cmd").add("/bin/bash");
    ImageConfig config = ImageConfig.empty(Platform.LINUX_AMD64).withSettings(settings);
    for (Digest diffId : diffIds) {
      config = config.withLayer(diffId, "varve base");
    }
    return config;
  }

  @Override
  public Image open() throws IOException {
    MessageDigest diffId = Digest.hasher();
    try (InputStream tar = Codec.decompress(Files.newInputStream(file))) {
      Descriptor layer =
          Codec.GZIP.store(store, out -> tar.transferTo(new DigestOutputStream(out, diffId)));
      return Image.of(config(List.of(Digest.finish(diffId))), List.of(layer), store);
    }
  }

  @Override
  public String kind() {
    return "Rootfs";
  }

  @Override
  public Digest identify(Optional<Digest> last) throws IOException {
    return FileHashes.once(store, file);
  }
}
