package dev.varve.inspect;

import static dev.varve.testing.TestImage.file;
import static dev.varve.testing.TestImage.hardlink;
import static dev.varve.testing.TestImage.whiteout;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.varve.inspect.Inspection.LayerSize;
import dev.varve.inspect.Inspection.Library;
import dev.varve.inspect.Inspection.TargetSize;
import dev.varve.testing.Fixtures;
import dev.varve.testing.TestImage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InspectorTest {
  @TempDir Path scratch;

  @Test
  void addsUpVarvesLayersByName() throws IOException {
    TestImage image =
        new TestImage()
            .layer(file("big", 5000), file("kept", 10), hardlink("link", "kept"))
            .layer(file("rocblas/library/TensileLibrary.dat", 200))
            .annotate("layer", "rocm")
            .layer(file("rocblas/library/TensileLibrary_gfx90a.co", 900))
            .annotate("layer", "rocm")
            .annotate("slice", "gfx90a")
            .layer(whiteout("big"))
            .annotate("layer", "app")
            .annotate("needs", "rocm,left-out");

    Inspection found = Inspector.inspect(image.build(), scratch);

    assertThat(found.size()).isEqualTo(1110).isEqualTo(found.map().size());
    assertThat(found.layers())
        .extracting(LayerSize::name, LayerSize::needs, LayerSize::size, LayerSize::hiddenSize)
        .containsExactly(
            tuple("base", List.of(), 5010L, 5000L),
            tuple("rocm", List.of("base"), 1100L, 0L),
            tuple("app", List.of("rocm"), 0L, 0L));
    assertThat(found.targets()).containsExactly(new TargetSize("gfx90a", 900, 0, 0));
    assertThat(found.largestFiles().get(0).layer()).isEqualTo("rocm");
    assertThat(scratch).isEmptyDirectory();
  }

  @Test
  void chainsTheLayersOfOtherImages() throws IOException {
    TestImage image = new TestImage().layer(file("a", 1)).layer(file("b", 1));

    assertThat(Inspector.inspect(image.build(), scratch).layers())
        .extracting(LayerSize::name, LayerSize::needs, LayerSize::origin)
        .containsExactly(
            tuple("layer 1", List.of(), "step 1"), tuple("layer 2", List.of("layer 1"), "step 2"));
  }

  @Test
  void tabulatesOnlyTheLibrariesThatAContainerSees() throws IOException {
    byte[] mixed = Fixtures.read("rocm/libmixed.so");
    TestImage image =
        new TestImage()
            .layer(file("libmixed.so", mixed), file("replaced.so", mixed))
            .layer(file("replaced.so", "text"), file("cut.so", "\177ELF"));

    Inspection found = Inspector.inspect(image.build(), scratch);

    assertThat(found.libraries())
        .extracting(
            Library::path,
            library -> library.partial().size(),
            library -> library.unknown() != null)
        .containsExactly(tuple("/libmixed.so", 4, false), tuple("/cut.so", 0, true));
    assertThat(found.targets())
        .map(TargetSize::target)
        .containsExactly("gfx906", "gfx90a", "gfx1100");
  }

  @Test
  void readsAnImageWithNoLayer() throws IOException {
    assertThat(Inspector.inspect(new TestImage().build(), scratch).size()).isZero();
  }

  @Test
  void keepsNamesOutOfThePagesMarkup() throws IOException {
    String name = "</script><img src=x>{{script}}$1";
    TestImage image = new TestImage().layer(file(name, 10)).annotate("layer", name);

    String page = HtmlPage.render(name, Inspector.inspect(image.build(), scratch));

    assertThat(page)
        .contains("\\u003c/script>\\u003cimg src=x>{{script}}$1")
        .containsOnlyOnce("use strict")
        .doesNotContain("<img", "<link", "innerHTML", "<script src");
  }
}
