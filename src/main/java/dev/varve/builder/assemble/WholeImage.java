package dev.varve.builder.assemble;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.collect.Sets;
import dev.varve.format.layer.Grouping;
import dev.varve.format.layer.Part;
import dev.varve.format.layer.Parts;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.inspect.Contents;
import dev.varve.inspect.check.CheckedImage;
import dev.varve.sandbox.imagetest.TestedImage;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.LayerResult;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.commons.io.function.IOBiConsumer;

/** A runtime image before the layers that are thinned with care have lost anything. */
record WholeImage(
    Assembler.Assembled assembled, CheckedImage files, TestedImage traced, BlobFetcher blobs) {

  Contents contents() {
    return files.contents();
  }

  /** The layer that a name comes from; empty for the base, and for a name that is not there. */
  String layerOf(Name name) {
    return contents().nodes().containsKey(name) ? files.layerOf(name).name() : "";
  }

  /**
   * Reads those of some files that lie above the base, in one pass over each layer. The packages'
   * own blobs come last, since most of what is asked for is in their database.
   */
  void read(Set<Name> names, IOBiConsumer<Name, InputStream> reader) throws IOException {
    for (LayerResult layer : assembled.shipped()) {
      Set<Name> left =
          new HashSet<>(Sets.filter(names, name -> layerOf(name).equals(layer.name())));
      for (boolean unowned : List.of(true, false)) {
        if (left.isEmpty()) {
          break;
        }
        List<Part> parts =
            layer.record().parts().stream()
                .filter(part -> part.slice().isEmpty())
                .filter(part -> Grouping.isUnowned(part.group()) == unowned)
                .toList();
        blobs.fetch(parts.stream().map(Part::blob).toList());
        EntrySink read = (entry, body) -> reader.accept(entry.name(), body);
        Parts.read(parts, blobs, read.onlyFiles(left::remove));
      }
    }
  }

  /** The texts of files, with one character for each byte. */
  Map<Name, String> texts(Set<Name> names) throws IOException {
    Map<Name, String> texts = new TreeMap<>();
    read(names, (name, body) -> texts.put(name, new String(body.readAllBytes(), ISO_8859_1)));
    return texts;
  }
}
