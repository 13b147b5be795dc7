package dev.varve.builder.step;

import static java.util.Objects.requireNonNull;

import dev.varve.OutputFiles;
import dev.varve.Varve;
import dev.varve.VarveException;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Archives;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarReader;
import dev.varve.inspect.LayerIndex;
import dev.varve.recipe.plan.Node;
import dev.varve.sandbox.Sandbox;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The files that layers hand to the host, or to later layers. They are cached with the layer, as
 * one tar.
 */
public final class Exports {
  private Exports() {}

  /** Stores what matches a layer's patterns, if it has any. */
  static Optional<Descriptor> collect(
      Node node, Sandbox sandbox, UnaryOperator<EntrySink> guard, Store store) throws IOException {
    List<String> patterns = node.layer().output().export();
    if (patterns.isEmpty()) {
      return Optional.empty();
    }
    String[] words = Stream.concat(Stream.of("exports"), patterns.stream()).toArray(String[]::new);
    sandbox.output(StepScripts.helper(words));
    try (InputStream tar = sandbox.copyOut("/varve/exports")) {
      Entries files = sink -> TarReader.readPlain(tar, unnumbered(guard.apply(sink)));
      return Optional.of(Codec.GZIP.store(store, files::writeTar));
    }
  }

  /** Takes entries out of the folders that keep the matches apart. */
  private static EntrySink unnumbered(EntrySink sink) {
    return (entry, body) -> {
      String[] path = entry.name().latin1().split("/", 2);
      if (path.length == 2) {
        sink.add(
            entry.withName(Name.ofLatin1(path[1])).withMtime(Varve.EPOCH.getEpochSecond()), body);
      }
    };
  }

  /** The index of the exported files, with each wheel replaced by what is in it. */
  public static LayerIndex index(Descriptor exports, BlobSource blobs, Path scratch)
      throws IOException {
    return LayerIndex.read(sink -> unpack(exports, blobs, scratch, sink), List.of(), scratch);
  }

  private static void unpack(Descriptor exports, BlobSource blobs, Path scratch, EntrySink sink)
      throws IOException {
    EntrySink opening =
        (entry, body) -> {
          if (entry.type() != Entry.Type.FILE || !entry.name().fileName().endsWith(".whl")) {
            sink.add(entry, body);
            return;
          }
          Path wheel = scratch.resolve("wheel");
          OutputFiles.write(wheel, body::transferTo);
          Name folder = entry.name();
          Archives.read(
              wheel, (in, bytes) -> sink.add(in.withName(folder.resolve(in.name())), bytes));
          Files.delete(wheel);
        };
    read(exports, blobs, opening);
  }

  /** Writes every layer's exports into a folder, and returns the files. */
  public static List<Path> write(List<LayerResult> layers, BlobSource blobs, Path folder)
      throws IOException {
    // All are compared first, so that a clash leaves the folder as it was.
    refuseClashes(layers, blobs);
    Set<Path> written = new TreeSet<>();
    for (LayerResult layer : layers) {
      forEachFile(layer, blobs, (entry, body) -> written.add(write(entry, body, folder)));
    }
    return List.copyOf(written);
  }

  /** Gives all that some layers export. */
  static void into(List<LayerResult> layers, BlobSource blobs, EntrySink sink) throws IOException {
    refuseClashes(layers, blobs);
    for (LayerResult layer : layers) {
      read(requireNonNull(layer.record().exports()), blobs, sink);
    }
  }

  private static void refuseClashes(List<LayerResult> layers, BlobSource blobs) throws IOException {
    Map<Name, Map.Entry<String, Digest>> owners = new HashMap<>();
    for (LayerResult layer : layers) {
      EntrySink compare =
          (entry, body) -> {
            Digest digest = Digest.of(body);
            Map.Entry<String, Digest> other =
                owners.putIfAbsent(entry.name(), Map.entry(layer.name(), digest));
            if (other != null && !other.getValue().equals(digest)) {
              throw new VarveException(
                  other.getKey().equals(layer.name())
                      ? "%s exports different files named %s; export their folders instead"
                          .formatted(layer.name(), entry.name().text())
                      : "%s and %s export different files named %s"
                          .formatted(other.getKey(), layer.name(), entry.name().text()));
            }
          };
      forEachFile(layer, blobs, compare);
    }
  }

  private static Path write(Entry entry, InputStream body, Path folder) throws IOException {
    Path file = folder.resolve(entry.name().text());
    Files.createDirectories(requireNonNull(file.getParent()));
    String mode = (entry.mode() & 0100) == 0 ? "rw-r--r--" : "rwxr-xr-x";
    OutputFiles.replace(file, mode, body::transferTo);
    return file;
  }

  private static void forEachFile(LayerResult layer, BlobSource blobs, EntrySink files)
      throws IOException {
    Descriptor exports = layer.record().exports();
    if (exports != null) {
      read(exports, blobs, files.onlyFiles(any -> true));
    }
  }

  private static void read(Descriptor exports, BlobSource blobs, EntrySink sink)
      throws IOException {
    try (InputStream tar = Codec.decompress(blobs.open(exports))) {
      TarReader.readPlain(tar, sink);
    }
  }
}
