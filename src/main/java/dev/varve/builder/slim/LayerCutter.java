package dev.varve.builder.slim;

import com.google.common.io.Closer;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.BlobSink;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarWriter;
import dev.varve.gpu.elf.Cut;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes a layer anew for each of several plans, from one read. The results are cached. */
record LayerCutter(Store store, Cache cache, Codec codec, boolean dryRun) {
  /**
   * What came of one plan.
   *
   * @param blob null if the layer stays as it is, and in a dry run
   */
  record Result(@Nullable Descriptor blob, Digest diffId, List<Saving> savings) {}

  /** One result for each plan. */
  List<Result> cut(Entries layer, Digest diffId, List<CutPlan> plans) throws IOException {
    List<Result> results = new ArrayList<>();
    Map<Integer, Rewrite> missing = new TreeMap<>();
    try (Closer closer = Closer.create()) {
      Result same = new Result(null, diffId, List.of());
      for (CutPlan plan : plans) {
        Optional<Result> known =
            plan.isEmpty() ? Optional.of(same) : cache.find(key(diffId, plan), Result.class);
        if (known.isEmpty()) {
          missing.put(
              results.size(),
              closer.register(new Rewrite(plan, codec, dryRun ? null : store.begin())));
        }
        results.add(known.orElse(same));
      }
      if (!missing.isEmpty()) {
        List<EntryCutter.Output> outputs =
            missing.values().stream().map(one -> one.output).toList();
        layer.into(closer.register(new EntryCutter(outputs, store.scratch())));
      }
      for (Map.Entry<Integer, Rewrite> made : missing.entrySet()) {
        Result result = made.getValue().finish(diffId);
        results.set(made.getKey(), result);
        if (!dryRun) {
          cache.save(
              key(diffId, plans.get(made.getKey())),
              result,
              Stream.ofNullable(result.blob()).toList());
        }
      }
    }
    return results;
  }

  private Digest key(Digest diffId, CutPlan plan) {
    List<String> dropped = plan.dropped().stream().map(Name::latin1).toList();
    return Cache.key("slim layer", Cut.RULES, diffId, plan.wanted(), dropped, codec.identity());
  }

  /** One new layer on its way into the store, or with no upload, to nowhere. */
  private static final class Rewrite implements Closeable {
    private final EntryCutter.Output output;
    private final Codec codec;
    private final BlobSink.@Nullable Upload upload;
    private final MessageDigest hasher = Digest.hasher();
    private final OutputStream compressed;
    private final TarWriter tar;
    private boolean finished;

    Rewrite(CutPlan plan, Codec codec, BlobSink.@Nullable Upload upload) {
      this.codec = codec;
      this.upload = upload;
      compressed = upload == null ? OutputStream.nullOutputStream() : codec.compress(upload);
      tar = new TarWriter(new DigestOutputStream(compressed, hasher));
      EntrySink sink = upload == null ? (entry, body) -> {} : tar;
      output = new EntryCutter.Output(plan, sink, sink);
    }

    Result finish(Digest oldDiffId) throws IOException {
      tar.close();
      finished = true;
      compressed.close();
      return upload != null && output.changed()
          ? new Result(upload.commit(codec.mediaType()), Digest.finish(hasher), output.savings())
          : new Result(null, oldDiffId, output.savings());
    }

    @Override
    public void close() throws IOException {
      try (upload) {
        if (!finished) {
          compressed.close();
        }
      }
    }
  }
}
