package dev.varve.sandbox.docker;

import dev.varve.OutputFiles;
import dev.varve.VarveException;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.TarReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Picks one layer out of {@code docker save}, by content, since each engine names files its way.
 */
final class SavedLayer implements EntrySink {
  private final Digest diffId;
  private final Path spool;
  private boolean found;

  private SavedLayer(Digest diffId, Path spool) {
    this.diffId = diffId;
    this.spool = spool;
  }

  static void read(InputStream saved, Digest diffId, Path scratch, EntrySink sink)
      throws IOException {
    SavedLayer layer = new SavedLayer(diffId, Files.createTempFile(scratch, "layer", null));
    try {
      TarReader.readPlain(saved, layer);
      if (!layer.found) {
        throw new VarveException("the engine saved an image without its layer " + diffId);
      }
      try (InputStream tar = layer.open()) {
        TarReader.read(tar, sink);
      }
    } finally {
      Files.delete(layer.spool);
    }
  }

  @Override
  public void add(Entry entry, InputStream body) throws IOException {
    if (!found && entry.type() == Entry.Type.FILE) {
      OutputFiles.write(spool, body::transferTo);
      try (InputStream tar = open()) {
        found = Digest.of(tar).equals(diffId);
      }
    }
  }

  private InputStream open() throws IOException {
    return Codec.decompress(Files.newInputStream(spool));
  }
}
