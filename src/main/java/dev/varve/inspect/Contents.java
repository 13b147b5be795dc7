package dev.varve.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import dev.varve.format.layer.Tree;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.Elf;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** An image's merged root file system, made from its scanned layers. */
public final class Contents {
  private final Tree tree = new Tree();
  private final SortedMap<Name, Binary> binaries;
  private final SortedMap<Name, Path> documents;
  private final SortedMap<Name, List<String>> excerpts;
  private final SortedMap<Name, String> headers;
  private final SortedMap<Name, String> buildPaths;
  private final Map<Name, Optional<Name>> folders = new ConcurrentHashMap<>();

  /** Lays {@code scans} over each other; the lowest is the image's layer {@code first}. */
  public Contents(List<LayerIndex> scans, int first) {
    for (int i = 0; i < scans.size(); i++) {
      tree.apply(scans.get(i).listing(), first + i);
    }
    binaries = visible(scans, first, scan -> scan.facts().binaries());
    documents = visible(scans, first, LayerIndex::documents);
    excerpts = visible(scans, first, scan -> scan.facts().excerpts());
    headers = visible(scans, first, scan -> scan.facts().headers());
    buildPaths = visible(scans, first, scan -> scan.facts().buildPaths());
  }

  private <T> SortedMap<Name, T> visible(
      List<LayerIndex> scans, int first, Function<LayerIndex, Map<Name, T>> part) {
    SortedMap<Name, T> visible = new TreeMap<>();
    for (int i = 0; i < scans.size(); i++) {
      for (Map.Entry<Name, T> found : part.apply(scans.get(i)).entrySet()) {
        Name name = locate(found.getKey());
        Tree.Node node = tree.nodes().get(name);
        if (node != null && node.layer() == first + i) {
          visible.put(name, found.getValue());
        }
      }
    }
    return visible;
  }

  public SortedMap<Name, Tree.Node> nodes() {
    return tree.nodes();
  }

  public SortedMap<Name, Binary> binaries() {
    return binaries;
  }

  /** The linkage of each file that is for the processor that images are for. */
  public SortedMap<Name, Elf> linkages() {
    SortedMap<Name, Elf> linkages = new TreeMap<>();
    binaries.forEach(
        (name, binary) -> binary.hostLinkage().ifPresent(elf -> linkages.put(name, elf)));
    return linkages;
  }

  SortedMap<Name, Path> documents() {
    return documents;
  }

  public SortedMap<Name, String> buildPaths() {
    return buildPaths;
  }

  public List<Name> symlinks() {
    return tree.symlinks();
  }

  /** The number of the layer that a name, which must be in the tree, comes from. */
  public int layerOf(Name name) {
    return requireNonNull(tree.nodes().get(name)).layer();
  }

  /** All of it as one layer. */
  LayerIndex flattened() {
    return new LayerIndex(tree.flattened(), new FileFacts(binaries, excerpts, buildPaths, headers));
  }

  /** See {@link Excerpts}. */
  public SortedMap<Name, List<String>> excerpts() {
    return excerpts;
  }

  /** A file's excerpt, following symlinks; none if it is missing. */
  public List<String> excerpt(Name name) {
    return resolve(name).map(file -> excerpts.get(file)).orElse(List.of());
  }

  /** See {@link FileFacts#headers}. */
  public Optional<String> header(Name file) {
    return Optional.ofNullable(headers.get(file));
  }

  /** The entry of a name in the tree. A folder may have none. */
  public Optional<Entry> entry(Name name) {
    return Optional.ofNullable(tree.nodes().get(name)).map(node -> node.item().entry());
  }

  /** Whether a name that {@link #resolve} gave is a folder. */
  public boolean isFolder(Name name) {
    return entry(name).map(entry -> entry.type() == Entry.Type.DIRECTORY).orElse(true);
  }

  /** The file that a path leads to, if it is no folder. */
  public Optional<Name> file(String path) {
    return resolve(parse(path)).filter(name -> !isFolder(name));
  }

  /** Where a name leads once every symlink is followed, if anywhere. */
  public Optional<Name> resolve(Name name) {
    return tree.resolve(locate(name));
  }

  /** See {@link Tree#route}. */
  public List<Name> route(Name name) {
    return tree.route(name);
  }

  /** The name of an entry in the tree: its folder's symlinks are followed, and its own is not. */
  public Name locate(Name name) {
    return folders
        .computeIfAbsent(name.parent(), tree::resolve)
        .map(folder -> folder.resolve(name.last()))
        .orElse(name);
  }

  /** Reads a path from the root. As in the kernel, {@code ..} leaves where a symlink led to. */
  public Name parse(String path) {
    if (!path.contains("..")) {
      return Name.of(path.replace('\0', '?'));
    }
    Name at = Name.ROOT;
    for (String component : Splitter.on('/').split(path.replace('\0', '?'))) {
      at =
          component.equals("..") ? resolve(at).orElse(at).parent() : at.resolve(Name.of(component));
    }
    return at;
  }

  /** The lines of a document, following symlinks; none if it is missing. */
  List<String> lines(Name name) throws IOException {
    Path copy = resolve(name).map(file -> documents.get(file)).orElse(null);
    return copy == null ? List.of() : new String(Files.readAllBytes(copy), UTF_8).lines().toList();
  }
}
