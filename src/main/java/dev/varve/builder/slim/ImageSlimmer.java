package dev.varve.builder.slim;

import dev.varve.builder.repack.FlatImage;
import dev.varve.builder.repack.Repacker;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.gpu.rocm.Wanted;
import dev.varve.inspect.LayerScanner;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.BlobIndexes;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.progress.Event;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.commons.io.function.IOFunction;
import org.jspecify.annotations.Nullable;

/**
 * Cuts any image down to some GPUs. Every layer is surveyed first, since a link in one may lead to
 * kernels in another. Only those with something to cut are then read again.
 *
 * @param dryRun whether to work out the savings alone
 */
public record ImageSlimmer(
    Store store,
    BlobFetcher blobs,
    Cache cache,
    Codec codec,
    boolean dryRun,
    Consumer<Event> events) {
  public static final String TARGETS_LABEL = "dev.varve.slim.targets";
  private static final String SOURCE_LABEL = "dev.varve.slim.source";

  /** An image, which is the one given if there was nothing to cut. */
  public record Slimmed(Image image, List<Saving> savings) {}

  /** One image for each list of GPUs. {@code what} names the given one in errors. */
  public List<Slimmed> slim(Image image, String what, List<Wanted> each) throws IOException {
    return slim(image, what, each, survey(image));
  }

  /** As {@link #slim}, but an image with no device code at all is no error. */
  public Slimmed slimIfAny(Image image, String what, Wanted wanted) throws IOException {
    SurveyedLayers surveyed = survey(image);
    return surveyed.hasDeviceCode()
        ? slim(image, what, List.of(wanted), surveyed).get(0)
        : new Slimmed(image, List.of());
  }

  private List<Slimmed> slim(Image image, String what, List<Wanted> each, SurveyedLayers surveyed)
      throws IOException {
    each.forEach(wanted -> surveyed.require(wanted, what));
    List<List<CutPlan>> plans = each.stream().map(surveyed::plan).toList();
    LayerCutter cutter = new LayerCutter(store, cache, codec, dryRun);
    List<Digest> diffIds = image.config().diffIds();
    IOFunction<Integer, List<LayerCutter.Result>> cut =
        i -> cutter.cut(indexes().entries(image, i, "cut"), diffIds.get(i), column(plans, i));
    List<List<LayerCutter.Result>> results = LayerScanner.forEachBlob(image, 0, cut);

    List<Slimmed> images = new ArrayList<>();
    for (int i = 0; i < each.size(); i++) {
      List<Saving> savings = new ArrayList<>(surveyed.notes(each.get(i)));
      plans.get(i).forEach(plan -> savings.addAll(plan.known()));
      column(results, i).forEach(result -> savings.addAll(result.savings()));
      images.add(
          new Slimmed(assemble(image, each.get(i), column(results, i)), Saving.merged(savings)));
    }
    return images;
  }

  /** As {@link #slim}, but the files that stay go straight into blobs by package. */
  public List<Slimmed> slimAndRepack(Image image, String what, List<Wanted> each, Repacker repacker)
      throws IOException {
    FlatImage flat = repacker.survey(image);
    SurveyedLayers surveyed = new SurveyedLayers(List.of(flat.index()));
    each.forEach(wanted -> surveyed.require(wanted, what));
    List<Slimmed> images = new ArrayList<>();
    for (Wanted wanted : each) {
      CutPlan plan = surveyed.plan(wanted).get(0);
      List<Saving> savings = new ArrayList<>(surveyed.notes(wanted));
      savings.addAll(plan.known());
      Repacker.Edit cut =
          (files, sink) -> {
            EntryCutter.Output output = new EntryCutter.Output(plan, sink, sink);
            try (EntryCutter cutter = new EntryCutter(List.of(output), store.scratch())) {
              files.into(cutter);
            }
            savings.addAll(output.savings());
          };
      ImageConfig config = labelled(image, wanted, image.config().diffIds());
      Image labelled = new Image(image.manifest(), config, image.blobs());
      Image repacked = repacker.repack(labelled, flat, name -> !plan.dropped().contains(name), cut);
      images.add(new Slimmed(repacked, Saving.merged(savings)));
    }
    return images;
  }

  private SurveyedLayers survey(Image image) throws IOException {
    return new SurveyedLayers(indexes().of(image));
  }

  private BlobIndexes indexes() {
    return new BlobIndexes(store, blobs, cache, events);
  }

  private Image assemble(Image image, Wanted wanted, List<LayerCutter.Result> results)
      throws IOException {
    if (results.stream().allMatch(result -> result.blob() == null)) {
      return image;
    }
    List<Descriptor> layers = new ArrayList<>();
    for (LayerCutter.Result result : results) {
      layers.add(replacing(image.manifest().layers().get(layers.size()), result.blob()));
    }
    ImageConfig config =
        labelled(image, wanted, results.stream().map(LayerCutter.Result::diffId).toList());
    Manifest manifest =
        image.manifest().withBlobs(store.put(MediaTypes.CONFIG, config.bytes()), layers);
    return new Image(manifest, config, blobs.readingAhead(layers));
  }

  private static ImageConfig labelled(Image image, Wanted wanted, List<Digest> diffIds) {
    String targets = wanted.all().join(",");
    var labels = Map.of(SOURCE_LABEL, image.manifest().digest().toString(), TARGETS_LABEL, targets);
    return image.config().rewritten(diffIds, labels, "varve slim --targets " + targets);
  }

  /** Other tools' annotations, such as eStargz's table of contents, describe the old bytes. */
  private static Descriptor replacing(Descriptor old, @Nullable Descriptor cut) {
    Descriptor blob = cut == null ? old.asOciLayer() : cut;
    for (Map.Entry<String, String> note : old.annotations().entrySet()) {
      if (cut == null || note.getKey().startsWith("dev.varve.")) {
        blob = blob.annotated(note.getKey(), note.getValue());
      }
    }
    return blob;
  }

  private static <T> List<T> column(List<List<T>> rows, int index) {
    return rows.stream().map(row -> row.get(index)).toList();
  }
}
