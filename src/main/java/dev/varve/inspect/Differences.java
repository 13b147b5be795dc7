package dev.varve.inspect;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Strings;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.varve.format.layer.Listing;
import dev.varve.format.layer.Tree;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.inspect.ImageDiff.Change;
import dev.varve.inspect.ImageDiff.FileChange;
import dev.varve.inspect.ImageDiff.Kind;
import dev.varve.inspect.database.InstalledPackage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** Diffs two images, by turning each aspect of them into a map of names to texts. */
final class Differences {
  private Differences() {}

  private static List<Change> between(Map<String, String> before, Map<String, String> after) {
    return Sets.union(before.keySet(), after.keySet()).stream()
        .filter(name -> !Objects.equals(before.get(name), after.get(name)))
        .map(name -> new Change(name, before.get(name), after.get(name)))
        .toList();
  }

  static List<Change> configuration(ImageConfig a, ImageConfig b) {
    List<Change> changes = between(settings(a), settings(b));
    if (changes.isEmpty()
        && a.diffIds().equals(b.diffIds())
        && !Arrays.equals(a.bytes(), b.bytes())) {
      String what = "history or spelling";
      return List.of(new Change(what, Digest.of(a.bytes()).brief(), Digest.of(b.bytes()).brief()));
    }
    return changes;
  }

  private static Map<String, String> settings(ImageConfig config) {
    ObjectNode root = Json.read(config.bytes(), ObjectNode.class, "the configuration");
    ObjectNode settings = config.settings();
    Map<String, String> values = new TreeMap<>();
    config.environment().forEach((name, value) -> values.put("Env " + name, value));
    settings.path("Labels").forEachEntry((name, value) -> values.put("Label " + name, text(value)));
    settings.remove(List.of("Env", "Labels"));
    settings.setAll(root.remove(List.of("config", "rootfs", "history")));
    settings.forEachEntry((name, value) -> values.put(name, text(value)));
    return values;
  }

  private static String text(JsonNode value) {
    return value.isTextual() ? value.asText() : value.toString();
  }

  static List<Change> layers(Image a, Image b) {
    return between(diffIds(a), diffIds(b));
  }

  private static Map<String, String> diffIds(Image image) {
    List<String> names = NamedLayer.names(image);
    List<Digest> diffIds = image.config().diffIds();
    Map<String, String> layers = new LinkedHashMap<>();
    for (int i = 0; i < names.size(); i++) {
      layers.merge(names.get(i), diffIds.get(i).brief(), Differences::join);
    }
    return layers;
  }

  static List<Change> packages(InstalledPackages before, InstalledPackages after) {
    return between(versions(before), versions(after));
  }

  /** Several Python environments may each have their own version of a project. */
  private static Map<String, String> versions(InstalledPackages installed) {
    Map<String, String> versions = new LinkedHashMap<>();
    for (InstalledPackage one : installed.all()) {
      String name = one.type() + " " + one.name() + (one.arch().isEmpty() ? "" : ":" + one.arch());
      versions.merge(name, one.version(), Differences::join);
    }
    return versions;
  }

  private static String join(String some, String more) {
    return some + ", " + more;
  }

  /** Whether two stacks of layers hold the same paths with the same types, whiteouts included. */
  static boolean coverAlike(List<LayerIndex> a, List<LayerIndex> b) {
    return cover(a).equals(cover(b));
  }

  private static Set<Map.Entry<Name, Entry.Type>> cover(List<LayerIndex> scans) {
    return scans.stream()
        .flatMap(scan -> scan.listing().items().stream())
        .map(item -> Map.entry(item.entry().name(), item.entry().type()))
        .collect(toSet());
  }

  /** A view that works out each change as it is asked for, since every file may have changed. */
  static List<FileChange> files(
      Contents before, List<String> layersBefore, Contents after, List<String> layersAfter) {
    Map<Name, Tree.Node> left = relinked(before.nodes());
    Map<Name, Tree.Node> right = relinked(after.nodes());
    List<Name> names = new ArrayList<>(Sets.difference(right.keySet(), left.keySet()));
    for (Map.Entry<Name, Tree.Node> old : left.entrySet()) {
      Tree.Node now = right.get(old.getKey());
      if (now == null || differ(old.getValue().item(), now.item())) {
        names.add(old.getKey());
      }
    }
    Collections.sort(names);
    return Lists.transform(
        names,
        name -> {
          Tree.Node old = left.get(name);
          Tree.Node now = right.get(name);
          if (now == null) {
            String layer = layersBefore.get(requireNonNull(old).layer());
            return new FileChange(name.toString(), Kind.REMOVED, layer, List.of(), -size(old));
          }
          String layer = layersAfter.get(now.layer());
          if (old == null) {
            return new FileChange(name.toString(), Kind.ADDED, layer, List.of(), size(now));
          }
          List<Change> aspects = aspects(old.item(), now.item());
          return new FileChange(
              name.toString(), Kind.CHANGED, layer, aspects, size(now) - size(old));
        });
  }

  /** A tar may hold a file's bytes under any of its names. In this view, the first has them. */
  private static Map<Name, Tree.Node> relinked(SortedMap<Name, Tree.Node> nodes) {
    Map<Name, Name> firsts = new HashMap<>();
    nodes.forEach(
        (name, node) -> {
          Name file = fileOf(name, node);
          if (name.compareTo(file) < 0 && nodes.containsKey(file)) {
            firsts.putIfAbsent(file, name);
          }
        });
    return Maps.asMap(
        nodes.keySet(),
        name -> {
          Tree.Node node = requireNonNull(nodes.get(name));
          Name first = firsts.get(fileOf(name, node));
          if (first == null) {
            return node;
          }
          Listing.Item file = requireNonNull(nodes.get(fileOf(name, node))).item();
          Entry entry = file.entry().withName(first);
          return new Tree.Node(
              name.equals(first)
                  ? new Listing.Item(entry, file.content())
                  : new Listing.Item(entry.linkedAs(name), null),
              node.layer());
        });
  }

  private static Name fileOf(Name name, Tree.Node node) {
    Entry entry = node.item().entry();
    return entry.type() == Entry.Type.HARDLINK ? entry.hardlinkTarget() : name;
  }

  private static boolean differ(Listing.Item before, Listing.Item after) {
    return !before.equals(after) && !aspects(before).equals(aspects(after));
  }

  private static long size(Tree.Node node) {
    return node.item().entry().size();
  }

  private static List<Change> aspects(Listing.Item before, Listing.Item after) {
    List<Change> changes = between(aspects(before), aspects(after));
    return before.entry().type() == after.entry().type() ? changes : changes.subList(0, 1);
  }

  private static Map<String, String> aspects(Listing.Item item) {
    Entry entry = item.entry();
    Map<String, String> aspects = new LinkedHashMap<>();
    aspects.put("type", entry.type().name().toLowerCase(Locale.ROOT));
    aspects.put("content", Objects.toString(item.content(), ""));
    aspects.put("target", entry.link().toString());
    aspects.put("mode", Strings.padStart(Integer.toOctalString(entry.mode()), 4, '0'));
    aspects.put("owner", entry.uid() + ":" + entry.gid());
    aspects.put("xattrs", entry.xattrs().toString());
    aspects.put("device", entry.deviceMajor() + ":" + entry.deviceMinor());
    return aspects;
  }
}
