package dev.varve.builder.attest;

import dev.varve.inspect.database.InstalledPackage;
import dev.varve.recipe.Os;
import dev.varve.recipe.Pin;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** The software of an image and of its build, each piece once. */
final class Inventory {
  private static final String BASE = "base";

  /** {@code layer} is the one that brought the material; a shipped one, if any did. */
  record Item(
      Material material, String layer, boolean shipped, Optional<InstalledPackage> installed) {}

  private final SortedMap<String, Item> byPurl = new TreeMap<>();
  private final Map<List<String>, String> purlByPackage = new HashMap<>();

  private Inventory() {}

  /** Sorted by package URL. */
  static List<Item> of(BuildFacts facts, List<InstalledPackage> packages) {
    Inventory inventory = new Inventory();
    for (InstalledPackage item : packages) {
      inventory.install(
          item.arch(),
          new Item(Material.of(item, facts.base().system()), BASE, true, Optional.of(item)));
    }
    facts.base().pins().forEach(pin -> inventory.add(pin, facts.base().system(), BASE, true));
    facts
        .buildBase()
        .ifPresent(
            build ->
                build
                    .pins()
                    .forEach(pin -> inventory.add(pin, build.system(), "build base", false)));
    for (LayerFacts layer : facts.layers()) {
      for (Pin pin : layer.pins()) {
        inventory.add(
            pin,
            layer.system(),
            layer.name(),
            layer.shipped() && !layer.thinnedOut().contains(pin));
      }
      for (Material source : SourceMaterials.of(layer)) {
        inventory.add(new Item(source, layer.name(), layer.shipped(), Optional.empty()));
      }
    }
    return List.copyOf(inventory.byPurl.values());
  }

  private void add(Pin pin, Os system, String layer, boolean shipped) {
    Material material = Material.of(pin, system);
    Optional<InstalledPackage> installed =
        Optional.ofNullable(byPurl.get(material.purl())).flatMap(Item::installed);
    Item item =
        new Item(
            material,
            layer,
            shipped && pin.kind() != Pin.Kind.PIP_BUILD && pin.kind() != Pin.Kind.CONDA_CLIENT,
            installed);
    if (shipped && (pin.kind() == Pin.Kind.DEB || pin.kind() == Pin.Kind.RPM)) {
      install(pin.arch(), item);
    } else if (pin.kind() != Pin.Kind.KEY) {
      add(item);
    }
  }

  /** A shipped pin says more than a database's entry for the same package, which has no hash. */
  private void add(Item item) {
    Item first = byPurl.putIfAbsent(item.material().purl(), item);
    if (first != null && item.shipped && (!first.shipped || first.layer.equals(BASE))) {
      byPurl.put(item.material().purl(), item);
    }
  }

  /** An upgrade takes the place of the older version, whose advisories no longer apply. */
  private void install(String arch, Item item) {
    String purl = item.material().purl();
    String replaced = purlByPackage.put(List.of(item.material().name(), arch), purl);
    if (replaced != null) {
      byPurl.remove(replaced);
    }
    byPurl.put(purl, item);
  }
}
