package dev.varve.format.layer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.compress.Codec;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.testing.Members;
import dev.varve.testing.MemoryBlobs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** However a random layer is split, sliced and compressed, it is the same layer. */
class PackagingPropertyTest {
  private static final List<String> NAMES =
      List.of("a", "a-b", "b", "gfx1", "gfx2", "n".repeat(70));
  private static final Function<Name, Optional<String>> RULE =
      name -> Optional.of(name.fileName()).filter(file -> file.startsWith("gfx"));

  private final MemoryBlobs blobs = new MemoryBlobs();

  static IntStream seeds() {
    return IntStream.range(0, 40);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void packagingChangesNeitherContentNorTree(int seed) throws IOException {
    Random random = new Random(seed);
    Listing lower = blobs.pack(layer(random)).listing();
    Members upper = layer(random);
    Slicing slicing = slicing(upper, tree(lower, List.of()).keySet());
    Packing packing = new Packing(Codec.values()[seed % 2], 2000 + random.nextInt(40_000));

    PackedLayer whole =
        blobs.pack(
            upper,
            new Packing(Codec.GZIP, Long.MAX_VALUE),
            new Slicing(Map.of(), slicing.replaced(), Grouping.NONE, 0));
    PackedLayer split = blobs.pack(upper, packing, slicing);

    assertThat(split.content()).isEqualTo(whole.content()).isEqualTo(Digest.of(upper.tar()));
    assertThat(Listing.of(sink -> Parts.read(split.parts(), blobs, sink)).items())
        .isEqualTo(whole.listing().items());
    Map<Name, Listing.Item> expected = tree(lower, whole.parts());
    assertThat(tree(lower, split.parts())).isEqualTo(expected);

    assertThat(repack(whole, packing).parts()).isEqualTo(split.parts());
    assertThat(repack(split, new Packing(Codec.GZIP, 30_000)).content()).isEqualTo(whole.content());

    expected.keySet().removeIf(name -> "gfx2".equals(slicing.slices().get(name)));
    assertThat(
            tree(
                lower,
                split.parts().stream().filter(part -> !part.slice().equals("gfx2")).toList()))
        .isEqualTo(expected);
    for (Part part : split.parts()) {
      assertStandsAlone(part);
    }
  }

  private PackedLayer repack(PackedLayer packed, Packing packing) throws IOException {
    Listing listing = Listing.load(packed.listing().save(blobs), blobs);
    Slicing slicing =
        grouped(Parts.slicing(listing, name -> true, RULE, Grouping.NO_PACKAGES), listing.files());
    try (LayerWriter writer = new LayerWriter(packing, slicing, blobs)) {
      return Parts.repack(packed.parts(), listing, blobs, name -> true, writer);
    }
  }

  private void assertStandsAlone(Part part) throws IOException {
    Set<Name> seen = new HashSet<>(Set.of(Name.ROOT));
    for (Entry entry : Members.entries(blobs.entries(part))) {
      assertThat(seen).contains(entry.name().parent());
      if (entry.type() == Entry.Type.HARDLINK) {
        assertThat(seen).contains(entry.hardlinkTarget());
      }
      seen.add(entry.name());
    }
  }

  private Map<Name, Listing.Item> tree(Listing lower, List<Part> parts) throws IOException {
    Tree tree = new Tree();
    tree.apply(lower, 0);
    Image image = blobs.image(parts);
    for (int i = 0; i < parts.size(); i++) {
      int index = i;
      tree.apply(Listing.of(sink -> Layers.read(image, index, sink)), 1);
    }
    Map<Name, Listing.Item> items = new TreeMap<>();
    tree.nodes().forEach((name, node) -> items.put(name, node.item()));
    return items;
  }

  private static Slicing slicing(Members layer, Set<Name> lower) throws IOException {
    List<Slicing.Item> items = new ArrayList<>();
    for (Entry entry : Members.entries(layer)) {
      if (entry.type() != Entry.Type.DIRECTORY && !entry.type().isMarker()) {
        Name inode = entry.type() == Entry.Type.HARDLINK ? entry.hardlinkTarget() : entry.name();
        items.add(
            new Slicing.Item(
                entry.name(), inode.text(), lower.contains(entry.name()), entry.size()));
      }
    }
    return grouped(
        Slicing.of(items, RULE, Grouping.NO_PACKAGES),
        items.stream().map(Slicing.Item::name).toList());
  }

  /** Scatters the files of about half of the layers over some groups, however small they are. */
  private static Slicing grouped(Slicing slicing, List<Name> files) {
    Map<Name, String> groups = new HashMap<>();
    for (Name name : files.size() % 2 == 0 ? files : List.<Name>of()) {
      groups.put(name, List.of("", "a", "b", "/c").get(Math.floorMod(name.hashCode(), 4)));
    }
    return new Slicing(slicing.slices(), slicing.replaced(), new Grouping(groups), slicing.size());
  }

  private static Members layer(Random random) {
    Members members = new Members();
    fill(members, Name.ROOT, 3, new ArrayList<>(), random);
    return members;
  }

  private static void fill(
      Members members, Name folder, int depth, List<Name> files, Random random) {
    for (String child : NAMES) {
      Name name = folder.resolve(Name.of(child));
      int kind = random.nextInt(10);
      if (kind < 3 && depth > 0) {
        members.with(Entry.directory(name, random.nextInt(07777)));
        if (kind == 0) {
          members.with(Entry.opaque(name));
        }
        fill(members, name, depth - 1, files, random);
      } else if (kind < 6) {
        members.file(name, Members.noise(random.nextInt(6000)));
        files.add(name);
      } else if (kind == 6 && !files.isEmpty()) {
        members.with(Entry.hardlink(name, files.get(random.nextInt(files.size()))));
      } else if (kind == 7) {
        members.with(
            random.nextBoolean() ? Entry.whiteout(name) : Entry.symlink(name, "a".getBytes(UTF_8)));
      }
    }
  }
}
