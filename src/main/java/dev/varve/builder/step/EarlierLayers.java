package dev.varve.builder.step;

import dev.varve.builder.capture.InheritedAcls;
import dev.varve.builder.rootfs.FileIndexes;
import dev.varve.format.layer.Listing;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.tar.Globs;
import dev.varve.input.source.SourceTree;
import dev.varve.recipe.plan.Revision;
import dev.varve.storage.cache.LayerRecord;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * Tells whether a layer that an earlier release cached is what a step would make today. A {@link
 * Revision} goes by the recipe. These changes concern few layers, which only their files give away,
 * so all others keep their keys.
 */
public record EarlierLayers(FileIndexes indexes) {
  private static final Globs PACKAGE_SCRIPTS =
      Globs.parse("/var/lib/dpkg/info/*.preinst /var/lib/dpkg/info/*.postinst");

  /** The change that could give other files, if there is one. */
  Optional<Revision> outdating(Task task, LayerRecord layer) throws IOException {
    boolean script = task.operation() instanceof Exec;
    boolean beforeClock = layer.facts() == null && task.node().packages().isPresent();
    if (layer.rules() >= LayerRecord.RULES) {
      return Optional.empty();
    }
    if (script && layer.changesDatabase()) {
      return Optional.of(Revision.LITTER);
    }
    for (SourceTree tree : task.sources().values()) {
      if (script && !tree.products().isEmpty()) {
        return Optional.of(Revision.PRODUCT_TIMES);
      }
    }
    if (script && task.knowsSecrets()) {
      return Optional.of(Revision.SECRET_FORMS);
    }
    Listing listing = indexes.listing(layer);
    if (beforeClock && listing.files().stream().anyMatch(PACKAGE_SCRIPTS::matches)) {
      return Optional.of(Revision.PACKAGE_CLOCK);
    }
    List<Descriptor> below = task.below().stream().map(need -> need.record().listing()).toList();
    boolean attributes =
        listing.items().stream()
            .flatMap(item -> item.entry().xattrs().keySet().stream())
            .anyMatch(name -> name.matches("(?s).*[%=].*") || name.equals(InheritedAcls.DEFAULT));
    return attributes || (script && !indexes.foldersWithAttributes(below).isEmpty())
        ? Optional.of(Revision.ATTRIBUTES)
        : Optional.empty();
  }
}
