package dev.varve.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.oci.Platform;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarWriter;
import dev.varve.input.image.OciLayout;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** Puts a small image together in memory, a layer at a time. */
public final class TestImage {
  /** An entry and its body. */
  public record Member(Entry entry, byte[] body) {}

  private final Map<Digest, byte[]> blobs = new HashMap<>();
  private final List<Descriptor> layers = new ArrayList<>();
  private final List<Digest> opened = new CopyOnWriteArrayList<>();
  private ImageConfig config = ImageConfig.empty(Platform.LINUX_AMD64);

  public static Member file(String path, byte[] body) {
    return new Member(Entry.file(Name.of(path), 0644, body.length), body);
  }

  public static Member file(String path, String text) {
    return file(path, text.getBytes(UTF_8));
  }

  public static Member file(String path, int size) {
    return file(path, new byte[size]);
  }

  public static Member symlink(String path, String target) {
    return bodiless(Entry.symlink(Name.of(path), target.getBytes(UTF_8)));
  }

  public static Member hardlink(String path, String target) {
    return bodiless(Entry.hardlink(Name.of(path), Name.of(target)));
  }

  public static Member whiteout(String path) {
    return bodiless(Entry.whiteout(Name.of(path)));
  }

  public static Member bodiless(Entry entry) {
    return new Member(entry, new byte[0]);
  }

  public static byte[] tar(Member... members) throws IOException {
    ByteArrayOutputStream tar = new ByteArrayOutputStream();
    try (TarWriter writer = new TarWriter(tar)) {
      for (Member member : members) {
        writer.add(member.entry(), new ByteArrayInputStream(member.body()));
      }
    }
    return tar.toByteArray();
  }

  public TestImage layer(Member... members) throws IOException {
    byte[] tar = tar(members);
    Descriptor blob = Descriptor.of(MediaTypes.LAYER, tar);
    blobs.put(blob.digest(), tar);
    layers.add(blob);
    config = config.withLayer(blob.digest(), "step " + layers.size());
    return this;
  }

  /** Sets {@code dev.varve.KEY} on the latest layer. */
  public TestImage annotate(String key, String value) {
    layers.add(layers.remove(layers.size() - 1).annotated("dev.varve." + key, value));
    return this;
  }

  public TestImage env(String... variables) {
    config = config.withSettings(config.settings().set("Env", Json.tree(variables)));
    return this;
  }

  /** The digests of the blobs that have been read so far. */
  public List<Digest> opened() {
    return opened;
  }

  public Image build() {
    blobs.put(config.descriptor().digest(), config.bytes());
    return new Image(
        Manifest.image(config.descriptor(), layers),
        config,
        blob -> {
          opened.add(blob.digest());
          return new ByteArrayInputStream(blobs.get(blob.digest()));
        });
  }

  /** Writes the image as an OCI layout, and returns the folder. */
  public Path write(Path folder) throws IOException {
    Image image = build();
    OciLayout.write(folder, List.of("latest"), image.manifest(), List.of(), image.blobs());
    return folder;
  }
}
