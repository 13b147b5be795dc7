package dev.varve.recipe.yaml;

import dev.varve.recipe.Layer;
import dev.varve.recipe.Position;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Spelling;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Turns the names under {@code needs} into those of the image's layers.
 *
 * <p>A need that is {@code listed}, but that its {@code when} left out, is no need.
 */
record NeedsReader(List<Instance> layers, Set<String> listed) {
  Layer.Needs read(Instance layer) {
    Optional<List<String>> needs = layer.body().get("needs").map(given -> named(layer, "needs"));
    if (needs.isEmpty() && layer.isRepeat()) {
      // Left implicit, the layers above would include the repeats before this one.
      Stream<Instance> above =
          layers.stream().takeWhile(other -> !other.group().equals(layer.group()));
      needs = Optional.of(above.filter(this::ships).map(Instance::name).toList());
    }
    return new Layer.Needs(needs, named(layer, "build-needs"), ship(layer));
  }

  /** The layers whose exports a source takes. */
  List<String> exporting(Instance user, Scalar name) {
    List<String> named = resolve(user, name).toList();
    if (layers.stream()
        .anyMatch(
            layer -> named.contains(layer.name()) && layer.body().texts("export").isEmpty())) {
      throw name.error(
          "layer '" + name.text() + "' exports nothing; name its files under 'export'");
    }
    return named;
  }

  private List<String> named(Instance layer, String key) {
    return layer.body().texts(key).stream()
        .flatMap(need -> resolve(layer, need))
        .distinct()
        .toList();
  }

  private Stream<String> resolve(Instance layer, Scalar need) {
    if (need.text().endsWith("?")) {
      String name = need.text().substring(0, need.text().length() - 1);
      return layer.answersTo(name) ? Stream.empty() : answering(name);
    }
    if (layer.answersTo(need.text())) {
      throw need.error("layer '" + layer.name() + "' needs itself; take it out of its own needs");
    }
    if (!listed.contains(need.text()) && answering(need.text()).findAny().isEmpty()) {
      Position place = need.origin().position();
      String user =
          place.file().equals(layer.position().file())
              ? ""
              : " (listed at " + layer.position() + ")";
      throw need.error(
          "layer '%s'%s needs '%s', which the image does not have%s"
              .formatted(layer.name(), user, need.text(), Spelling.hint(need.text(), listed)));
    }
    return answering(need.text());
  }

  private Stream<String> answering(String name) {
    return layers.stream().filter(layer -> layer.answersTo(name)).map(Instance::name);
  }

  private boolean ships(Instance layer) {
    return ship(layer)
        .orElseGet(
            () ->
                isNamedIn("needs", layer) || !(isNamedIn("build-needs", layer) || isSource(layer)));
  }

  private boolean isSource(Instance layer) {
    return layers.stream()
        .flatMap(
            other ->
                Stream.concat(
                    other.body().tables("sources").stream(),
                    other.body().tables("files").stream().map(copy -> copy.tableOrEmpty("from"))))
        .anyMatch(source -> source.string("layer").filter(layer::answersTo).isPresent());
  }

  private boolean isNamedIn(String key, Instance layer) {
    return layers.stream().anyMatch(other -> named(other, key).contains(layer.name()));
  }

  private static Optional<Boolean> ship(Instance layer) {
    return layer.body().text("ship").map(Scalar::flag);
  }
}
