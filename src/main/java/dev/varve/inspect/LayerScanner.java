package dev.varve.inspect;

import com.google.common.io.MoreFiles;
import dev.varve.Background;
import dev.varve.OutputFiles;
import dev.varve.format.layer.Layers;
import dev.varve.format.layer.Listing;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;

/** Streams layers, several at a time and each only once, and keeps what reports are made from. */
public final class LayerScanner implements Closeable {
  /** Each thread may hold a library of some gigabytes on disk. */
  private static final int MAX_THREADS = 4;

  /** How closely to look. Reading binaries means writing each to disk for a moment. */
  public enum Depth {
    FILES,
    BINARIES
  }

  /**
   * One layer. A hard link has the binary and the document of its target.
   *
   * @param documents copies of the package databases
   */
  public record Scan(Listing listing, FileFacts facts, Map<Name, Path> documents) {
    Map<Name, Binary> binaries() {
      return facts.binaries();
    }
  }

  private final Path folder;
  private final Depth depth;
  private final Map<Digest, Future<Scan>> scans = new HashMap<>();
  private final ExecutorService pool =
      Executors.newFixedThreadPool(
          Math.min(MAX_THREADS, Runtime.getRuntime().availableProcessors()));

  public LayerScanner(Path scratch, Depth depth) throws IOException {
    this.folder = Files.createTempDirectory(scratch, "varve-scan");
    this.depth = depth;
  }

  /** The system's folder for temporary files, for callers that have no better one. */
  static Path temporaryFolder() {
    return Path.of(System.getProperty("java.io.tmpdir"));
  }

  /** The layers of an image from {@code first} up. They are good until this scanner is closed. */
  public List<Scan> scan(Image image, int first) throws IOException {
    List<Digest> diffIds = image.config().diffIds();
    List<Future<Scan>> started = new ArrayList<>();
    for (int i = first; i < diffIds.size(); i++) {
      int index = i;
      started.add(
          scans.computeIfAbsent(diffIds.get(i), id -> pool.submit(() -> read(image, index))));
    }
    List<Scan> finished = new ArrayList<>();
    for (Future<Scan> scan : started) {
      finished.add(Background.await(scan));
    }
    return finished;
  }

  private Scan read(Image image, int index) throws IOException {
    try (FactFinder finder = new FactFinder(List.of(), folder)) {
      Map<Name, Path> documents = new HashMap<>();
      UnaryOperator<EntrySink> examining =
          sink -> depth == Depth.BINARIES ? finder.passingTo(sink) : sink;
      Listing listing =
          Listing.of(sink -> Layers.read(image, index, copying(documents, examining.apply(sink))));
      return new Scan(listing, finder.facts(), documents);
    }
  }

  /** Keeps a copy of each package database on its way to {@code sink}. */
  private EntrySink copying(Map<Name, Path> documents, EntrySink sink) {
    return (entry, body) -> {
      if (entry.type() == Entry.Type.HARDLINK) {
        documents.compute(entry.name(), (link, old) -> documents.get(entry.hardlinkTarget()));
      }
      if (entry.type() != Entry.Type.FILE || !InstalledPackages.reads(entry.name())) {
        sink.add(entry, body);
        return;
      }
      Path copy = Files.createTempFile(folder, "document", "");
      OutputFiles.write(copy, body::transferTo);
      documents.put(entry.name(), copy);
      try (InputStream again = Files.newInputStream(copy)) {
        sink.add(entry, again);
      }
    };
  }

  @Override
  public void close() throws IOException {
    pool.shutdownNow();
    try {
      // After a failure the other threads may still be writing to the folder.
      pool.awaitTermination(10, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    MoreFiles.deleteRecursively(folder);
  }
}
