package dev.varve.builder.step;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.input.source.SourceTree;
import dev.varve.input.source.Sources;
import dev.varve.recipe.Os;
import dev.varve.recipe.Settings;
import dev.varve.recipe.Work;
import dev.varve.recipe.plan.Environment;
import dev.varve.recipe.plan.Inputs;
import dev.varve.recipe.plan.Key;
import dev.varve.recipe.plan.KeyInput;
import dev.varve.recipe.plan.KeyInput.Kind;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.plan.Revision;
import dev.varve.recipe.source.DebianSource;
import dev.varve.recipe.source.LayerSource;
import dev.varve.recipe.source.LocalSource;
import dev.varve.recipe.source.Source;
import dev.varve.storage.cache.LayerResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;

/** Hashes a layer's sources and patches, and computes its cache key. */
public final class RecipeTasks implements TaskFactory {
  private final ResolvedImage image;
  private final Sources sources;
  private final BlobSource blobs;
  private final Map<Source, SourceTree> opened = new HashMap<>();
  private final Map<Path, byte[]> patchFiles = new HashMap<>();

  public RecipeTasks(ResolvedImage image, Sources sources, BlobSource blobs) {
    this.blobs = blobs;
    this.image = image;
    this.sources = sources;
  }

  @Override
  public void snapshot(List<Node> nodes) throws IOException {
    for (Node node : nodes) {
      for (LocalSource source : node.work().localSources()) {
        open(source);
      }
      for (Work.Patch patch : node.work().patches()) {
        read(patch);
      }
    }
  }

  private SourceTree open(Source source) throws IOException {
    if (!opened.containsKey(source)) {
      opened.put(source, sources.open(source));
    }
    return requireNonNull(opened.get(source));
  }

  private byte[] read(Work.Patch patch) throws IOException {
    if (!patchFiles.containsKey(patch.file())) {
      patchFiles.put(patch.file(), Files.readAllBytes(patch.file()));
    }
    return requireNonNull(patchFiles.get(patch.file()));
  }

  @Override
  public Task of(Node node, Map<String, LayerResult> done) throws IOException {
    Map<Source, SourceTree> trees = new HashMap<>();
    Map<KeyInput, String> inputs = new HashMap<>();
    for (Source source : node.work().sources()) {
      if (!(source instanceof DebianSource)) {
        SourceTree tree =
            source instanceof LayerSource layer
                ? exported(layer, exporting(layer, done))
                : open(source);
        trees.put(source, tree);
        // Where sources overlap, the later one wins in /src; the key holds both, in order.
        for (Map.Entry<String, String> file : tree.identity().entrySet()) {
          inputs.merge(Kind.SOURCE.of(file.getKey()), file.getValue(), (a, b) -> a + ", " + b);
        }
      }
    }
    List<Source> listed = node.work().sources();
    if (listed.size() > 1) {
      String order = listed.stream().map(Source::identity).collect(joining(", "));
      inputs.put(Kind.SOURCE_ORDER.alone(), order);
    }
    List<byte[]> patches = new ArrayList<>();
    for (Work.Patch patch : node.work().patches()) {
      byte[] bytes = read(patch);
      patches.add(bytes);
      KeyInput input = Kind.PATCH.of(String.valueOf(patch.file().getFileName()));
      inputs.merge(input, Digest.of(bytes).toString(), String::concat);
    }

    SortedMap<String, String> environment = environment(node, /* onlyWheels= */ false);
    List<LayerResult> below = node.sees().stream().map(done::get).filter(Objects::nonNull).toList();
    List<Key.Need> needs =
        new ArrayList<>(List.of(new Key.Need("the base", image.baseOf(node).content())));
    below.forEach(need -> needs.add(new Key.Need(need.name(), need.record().content())));
    for (LayerSource source : node.work().layerSources()) {
      for (LayerResult layer : exporting(source, done)) {
        needs.add(
            new Key.Need(
                "what " + layer.name() + " exports",
                requireNonNull(layer.record().exports()).digest()));
      }
    }
    if (node.work().files().stream().anyMatch(copy -> !copy.owner().matches("[\\d:]*"))) {
      inputs.put(
          Kind.ACCOUNTS.alone(), Digest.of(Json.bytes(image.recipe().accounts())).toString());
    }
    boolean sliced =
        below.stream()
            .flatMap(need -> need.record().parts().stream())
            .anyMatch(part -> !part.slice().isEmpty());
    if (node.work().pip().filter(pip -> !pip.buildOnly()).isPresent()
        && !node.buildOnly().isEmpty()) {
      inputs.put(
          Kind.BUILD_ONLY.alone(),
          node.buildOnly().stream().map(node.sees()::indexOf).toList().toString());
    }
    boolean usesRpm = image.systemOf(node).flatMap(Os::manager).equals(Optional.of(Os.Manager.DNF));
    Operation.of(node).revisions(usesRpm).forEach(revision -> inputs.put(revision.input(), "2"));
    if (sliced && !image.visibleTargets(node).isEmpty()) {
      inputs.put(Revision.VISIBLE_KERNELS.input(), image.visibleTargets(node).join(";"));
    }
    Key common = Key.of(inputs, needs);
    Key key = common.with(Inputs.of(node.layer(), environment));
    Key ifOnlyWheels =
        common.with(Inputs.of(node.layer(), environment(node, /* onlyWheels= */ true)));
    return new Task(
        node,
        Operation.of(node),
        image.baseOf(node),
        image.systemOf(node),
        key,
        ifOnlyWheels,
        image.pinning().pins(node),
        below,
        Environment.withDerived(environment, node.layer()),
        trees,
        patches);
  }

  private SourceTree exported(LayerSource source, List<LayerResult> layers) {
    return sources.exported(source, sink -> Exports.into(layers, blobs, sink));
  }

  private static List<LayerResult> exporting(LayerSource source, Map<String, LayerResult> done) {
    return source.layers().stream().map(done::get).filter(Objects::nonNull).toList();
  }

  private SortedMap<String, String> environment(Node node, boolean onlyWheels) {
    Settings seen = Environment.seenBy(node, image.recipe().settings(), onlyWheels);
    return Environment.ofStep(image.baseOf(node).config().environment(), node, image.graph(), seen);
  }
}
