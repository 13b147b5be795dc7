package dev.varve.builder.instruction;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Maps;
import dev.varve.format.layer.FileTree;
import dev.varve.format.layer.Layers;
import dev.varve.format.layer.ListedTree;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.BodySpool;
import dev.varve.format.tar.Entries;
import dev.varve.input.image.OciLayout;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** What two builders must agree on: every file but its time, and the configuration. */
final class ImageFacts {
  private ImageFacts() {}

  static FileTree files(Image image) throws IOException {
    return ListedTree.of(
        IntStream.range(0, image.manifest().layers().size())
            .<Entries>mapToObj(index -> sink -> Layers.read(image, index, sink))
            .toList());
  }

  static SortedMap<String, String> of(Path layout, Path scratch) throws IOException {
    Image image = OciLayout.read(layout, Optional.empty());
    SortedMap<String, String> facts = new TreeMap<>();
    image
        .config()
        .settings()
        .properties()
        .forEach(
            setting ->
                facts.put(
                    setting.getKey(),
                    String.valueOf(
                        setting.getValue().isObject()
                            ? new TreeMap<>(
                                Maps.toMap(
                                    setting.getValue().fieldNames(), setting.getValue()::get))
                            : setting.getValue())));
    facts.put(
        "author",
        Json.read(image.config().bytes(), JsonNode.class, "config").path("author").asText());
    try (BodySpool spool = new BodySpool(scratch)) {
      files(image)
          .into(
              (entry, body) -> {
                String content =
                    entry.size() < 4000
                        ? new String(body.readAllBytes(), ISO_8859_1)
                        : Digest.of(body).brief();
                facts.put(
                    entry.name().toString(),
                    "%s %o %d:%d %s%s%s"
                        .formatted(
                            entry.type(),
                            entry.mode(),
                            entry.uid(),
                            entry.gid(),
                            entry.link(),
                            entry.hasXattrs() ? entry.xattrs() : "",
                            content));
              },
              spool);
    }
    return facts;
  }
}
