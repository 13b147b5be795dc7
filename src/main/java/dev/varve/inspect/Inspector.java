package dev.varve.inspect;

import static java.util.Comparator.comparingLong;

import com.google.common.collect.Comparators;
import com.google.common.collect.Sets;
import dev.varve.format.layer.Tree;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.DeviceCode;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.gpu.rocm.Target;
import dev.varve.gpu.rocm.Targets;
import dev.varve.gpu.rocm.Wanted;
import dev.varve.inspect.Inspection.FileSize;
import dev.varve.inspect.Inspection.LayerSize;
import dev.varve.inspect.Inspection.Library;
import dev.varve.inspect.Inspection.PackageSize;
import dev.varve.inspect.Inspection.TargetSize;
import dev.varve.inspect.database.InstalledPackage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Adds up any image by layer, package and GPU target, in one pass over its layers. */
public final class Inspector {
  private static final int LARGEST_FILES = 100;

  /** The alphabet is the order of age, except that gfx9 comes before gfx10. */
  private static final Comparator<String> BY_AGE =
      Comparator.comparing((String name) -> !name.matches("gfx[6-9].*"))
          .thenComparing(Comparator.naturalOrder());

  private final Image image;
  private final List<LayerIndex> scans;
  private final Contents contents;
  private final InstalledPackages installed;
  private final List<NamedLayer> layers;
  private final List<SizeMap.File> files = new ArrayList<>();

  private Inspector(Image image, List<LayerIndex> scans) throws IOException {
    this.image = image;
    this.scans = scans;
    this.contents = new Contents(scans, 0);
    this.installed = new InstalledPackages(contents);
    this.layers = NamedLayer.of(image);
    List<Integer> layerOfBlob = new ArrayList<>();
    for (int i = 0; i < layers.size(); i++) {
      layerOfBlob.addAll(Collections.nCopies(layers.get(i).blobs().size(), i));
    }
    for (Map.Entry<Name, Tree.Node> named : contents.nodes().entrySet()) {
      Tree.Node node = named.getValue();
      Entry entry = node.item().entry();
      if (entry.type() == Entry.Type.FILE) {
        files.add(new SizeMap.File(named.getKey(), entry.size(), layerOfBlob.get(node.layer())));
      }
    }
  }

  /** Reads an image; {@code scratch} holds its package databases and a few binaries at a time. */
  public static Inspection inspect(Image image, Path scratch) throws IOException {
    LayerScanner scanner = new LayerScanner(scratch, LayerScanner.Depth.BINARIES);
    return new Inspector(image, scanner.scan(image, 0)).inspection();
  }

  private Inspection inspection() {
    long size = SizeMap.total(files);
    List<PackageSize> packages = packages();
    return new Inspection(
        image.manifest().digest().toString(),
        size,
        compressed(image.manifest().layers()),
        files.size(),
        layers(),
        packages,
        size - packages.stream().mapToLong(PackageSize::size).sum(),
        targets(),
        largest(),
        libraries(),
        installed.problems(),
        SizeMap.of(files));
  }

  private List<LayerSize> layers() {
    long[] visible = new long[layers.size()];
    files.forEach(file -> visible[file.layer()] += file.size());
    List<LayerSize> sizes = new ArrayList<>();
    for (NamedLayer layer : layers) {
      long written =
          scans.subList(layer.first(), layer.first() + layer.blobs().size()).stream()
              .flatMap(scan -> scan.listing().items().stream())
              .mapToLong(item -> item.entry().size())
              .sum();
      List<String> slices =
          layer.blobs().stream()
              .map(blob -> blob.annotations().get(NamedLayer.SLICE))
              .filter(Objects::nonNull)
              .distinct()
              .sorted(BY_AGE)
              .toList();
      sizes.add(
          new LayerSize(
              layer.name(),
              layer.needs(),
              layer.origin(),
              layer.blobs().size(),
              slices,
              written,
              written - visible[sizes.size()],
              compressed(layer.blobs())));
    }
    return sizes;
  }

  private List<PackageSize> packages() {
    Map<InstalledPackage, Long> sizes = new HashMap<>();
    for (SizeMap.File file : files) {
      InstalledPackage owner = installed.owners().get(file.name());
      if (owner != null) {
        sizes.merge(owner, file.size(), Long::sum);
      }
    }
    return installed.all().stream()
        .map(
            one ->
                new PackageSize(
                    one.type(), one.name(), one.version(), one.arch(), sizes.getOrDefault(one, 0L)))
        .sorted(comparingLong(PackageSize::size).reversed())
        .toList();
  }

  private List<TargetSize> targets() {
    Map<String, Long> kernels = new HashMap<>();
    Map<String, Long> embedded = new HashMap<>();
    for (SizeMap.File file : files) {
      KernelFiles.slice(file.name())
          .ifPresent(slice -> kernels.merge(slice, file.size(), Long::sum));
      if (code(file.name()) instanceof DeviceCode.Found code) {
        code.bytes().forEach((target, size) -> embedded.merge(target.processor(), size, Long::sum));
      }
    }
    SlimEstimate estimate = new SlimEstimate(contents);
    List<TargetSize> targets = new ArrayList<>();
    for (String name : Sets.union(kernels.keySet(), embedded.keySet())) {
      long saved =
          name.endsWith("x")
              ? 0
              : estimate.savedFor(Wanted.only(new Targets(List.of(Target.parse(name)))));
      targets.add(
          new TargetSize(
              name, kernels.getOrDefault(name, 0L), embedded.getOrDefault(name, 0L), saved));
    }
    targets.sort(Comparator.comparing(TargetSize::target, BY_AGE));
    return targets;
  }

  private List<FileSize> largest() {
    Comparator<SizeMap.File> order =
        comparingLong(SizeMap.File::size).reversed().thenComparing(SizeMap.File::name);
    List<FileSize> largest = new ArrayList<>();
    for (SizeMap.File file : files.stream().collect(Comparators.least(LARGEST_FILES, order))) {
      InstalledPackage owner = installed.owners().get(file.name());
      String ownerName = owner == null ? null : owner.name();
      largest.add(new FileSize(file.name().toString(), file.size(), layerOf(file), ownerName));
    }
    return largest;
  }

  private List<Library> libraries() {
    List<Library> libraries = new ArrayList<>();
    for (SizeMap.File file : files) {
      DeviceCode.Finding finding = code(file.name());
      if (finding instanceof DeviceCode.Found code) {
        List<String> partial = code.targets().filter(target -> code.lacking(target) > 0).names();
        Map<String, Long> bytes = new TreeMap<>();
        code.bytes().forEach((target, size) -> bytes.put(target.toString(), size));
        libraries.add(library(file, code.targets().names(), partial, bytes, null));
      } else if (finding instanceof DeviceCode.Unknown unknown) {
        libraries.add(library(file, List.of(), List.of(), Map.of(), unknown.reason()));
      }
    }
    libraries.sort(comparingLong(Library::size).reversed());
    return libraries;
  }

  private Library library(
      SizeMap.File file,
      List<String> targets,
      List<String> partial,
      Map<String, Long> bytes,
      @Nullable String unknown) {
    return new Library(
        file.name().toString(), file.size(), layerOf(file), targets, partial, bytes, unknown);
  }

  /** A file's device code, leaving out kernel files, which are counted whole. */
  private DeviceCode.Finding code(Name name) {
    Binary binary = contents.binaries().get(name);
    return binary == null || KernelFiles.isKernelFile(name) ? new DeviceCode.None() : binary.code();
  }

  private String layerOf(SizeMap.File file) {
    return layers.get(file.layer()).name();
  }

  private static long compressed(List<Descriptor> blobs) {
    return blobs.stream().mapToLong(Descriptor::size).sum();
  }
}
