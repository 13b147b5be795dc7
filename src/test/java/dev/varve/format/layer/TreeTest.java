package dev.varve.format.layer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.testing.Members;
import dev.varve.testing.MemoryBlobs;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TreeTest {
  private final Tree tree = new Tree();
  private int layers;

  private void apply(String... lines) throws IOException {
    tree.apply(Listing.of(Members.of(lines)), layers++);
  }

  private List<String> names() {
    return tree.nodes().keySet().stream().map(Name::text).toList();
  }

  private Listing.Item item(String name) {
    return tree.nodes().get(Name.of(name)).item();
  }

  @Test
  void anOpaqueMarkerSparesItsOwnLayer() throws IOException {
    apply("a/", "a/b/", "a/b/foo=", "a-b=");
    apply("a/", "a/early=", "a/*", "a/late=");
    assertThat(names()).containsExactly("a", "a/early", "a/late", "a-b");
  }

  @ParameterizedTest
  @ValueSource(strings = {"-a", "a=file", "a->elsewhere"})
  void oldChildrenDoNotComeBack(String replacement) throws IOException {
    apply("a/", "a/old=");
    apply(replacement);
    apply("a/", "a/new=");
    assertThat(names()).containsExactly("a", "a/new");
  }

  @Test
  void writingThroughLinksLeavesThemLinks() throws IOException {
    apply("lib->usr/lib", "usr/", "usr/lib/");
    apply("lib/x.so=");
    assertThat(item("lib").entry().type()).isEqualTo(Entry.Type.SYMLINK);
    assertThat(tree.nodes().get(Name.of("usr/lib/x.so")).layer()).isEqualTo(1);
  }

  @Test
  void hardLinksKeepTheOldContent() throws IOException {
    apply("a=old", "b=>a", "c=>a");
    apply("a=new");
    assertThat(item("b").content()).isEqualTo(Digest.of("old"));
    assertThat(item("c").entry().hardlinkTarget()).isEqualTo(Name.of("b"));
    apply("-b");
    assertThat(item("c").content()).isEqualTo(Digest.of("old"));
  }

  @Test
  void resolvesLinksInsideTheImage() throws IOException {
    apply(
        "loop->loop",
        "opt/rocm->/opt/rocm-7",
        "opt/rocm-7/x.so->../../../usr/x.so.1",
        "usr/x.so.1=");
    assertThat(tree.resolve(Name.of("opt/rocm/x.so"))).contains(Name.of("usr/x.so.1"));
    assertThat(Stream.of("loop", "opt/rocm/y.so", "usr/x.so.1/z").map(Name::of).map(tree::resolve))
        .allMatch(Optional::isEmpty);
  }

  @Test
  void layersAreCheckedAgainstTheirDiffIdsAndNeedNoTrailer() throws IOException {
    MemoryBlobs blobs = new MemoryBlobs();
    Descriptor blob = blobs.put(MediaTypes.LAYER, Arrays.copyOf(Members.of("a=x").tar(), 513));
    Image image =
        blobs.image(
            List.of(
                new Part("", "", blob, blob.digest(), 0),
                new Part("", "", blob, Digest.of("other"), 0)));
    assertThat(Members.lines(sink -> Layers.read(image, 0, sink))).containsExactly("a=x");
    assertThatThrownBy(() -> Layers.read(image, 1, (entry, body) -> {}))
        .isInstanceOf(DigestMismatchException.class);
  }
}
