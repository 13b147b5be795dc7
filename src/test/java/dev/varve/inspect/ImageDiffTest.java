package dev.varve.inspect;

import static dev.varve.testing.TestImage.bodiless;
import static dev.varve.testing.TestImage.file;
import static dev.varve.testing.TestImage.hardlink;
import static dev.varve.testing.TestImage.symlink;
import static dev.varve.testing.TestImage.whiteout;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.inspect.ImageDiff.Change;
import dev.varve.inspect.ImageDiff.FileChange;
import dev.varve.inspect.ImageDiff.Kind;
import dev.varve.testing.TestImage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImageDiffTest {
  @TempDir Path scratch;

  private ImageDiff diff(Image a, Image b) throws IOException {
    return ImageDiff.of(a, b, scratch);
  }

  private static TestImage base() throws IOException {
    return new TestImage().layer(file("etc/conf", "one"), file("etc/gone", "x"), status("1.0"));
  }

  private static TestImage.Member status(String version) {
    return file("var/lib/dpkg/status", "Package: zlib\nArchitecture: amd64\nVersion: " + version);
  }

  @Test
  void readsNoLayerWhenOnlySettingsDiffer() throws IOException {
    TestImage a = base().env("CC=gcc", "OLD=1");

    assertThat(diff(a.build(), a.build()).identical()).isTrue();
    ImageDiff diff = diff(a.build(), base().env("CC=hipcc").build());

    assertThat(diff.identical()).isFalse();
    assertThat(diff.configuration())
        .containsExactly(new Change("Env CC", "gcc", "hipcc"), new Change("Env OLD", "1", null));
    assertThat(a.opened()).isEmpty();
  }

  @Test
  void countsEachBlobThatTheFirstImageLacksOnce() throws IOException {
    Image b = base().layer(file("new", "1")).layer(file("new", "1")).build();
    List<Descriptor> blobs = b.manifest().layers();

    ImageDiff diff = diff(base().build(), b);

    assertThat(diff.pull()).isEqualTo(blobs.get(1).size());
    assertThat(diff.size()).isEqualTo(blobs.get(0).size() + blobs.get(1).size());
  }

  @Test
  void itDoesNotMatterWhichOfAFilesNamesComesFirst() throws IOException {
    Image a = base().layer(file("a", "1"), hardlink("b", "a"), hardlink("c", "a")).build();
    Image b = base().layer(file("c", "1"), hardlink("a", "c"), hardlink("b", "c")).build();

    assertThat(diff(a, b).files()).isEmpty();
    assertThat(diff(b, a).files()).isEmpty();
  }

  @Test
  void namesEachFileWithItsLayer() throws IOException {
    TestImage b =
        base()
            .layer(
                symlink("etc/conf", "new"),
                whiteout("etc/gone"),
                file("etc/new", "two"),
                status("1.1"))
            .annotate("layer", "app");

    ImageDiff diff = diff(base().build(), b.build());

    assertThat(diff.packages()).containsExactly(new Change("deb zlib:amd64", "1.0", "1.1"));
    assertThat(diff.files())
        .extracting(FileChange::path, FileChange::kind, FileChange::layer)
        .containsExactly(
            tuple("/etc/conf", Kind.CHANGED, "app"),
            tuple("/etc/gone", Kind.REMOVED, "layer 1"),
            tuple("/etc/new", Kind.ADDED, "app"),
            tuple("/var/lib/dpkg/status", Kind.CHANGED, "app"));
    assertThat(diff.files().get(0).aspects())
        .containsExactly(new Change("type", "file", "symlink"));
  }

  @Test
  void skipsSharedLayersThatCannotMatter() throws IOException {
    Entry folder = Entry.directory(Name.of("opt"), 0755);
    TestImage a = base().layer(bodiless(folder), file("opt/app", "aaa"));
    TestImage b = base().layer(bodiless(folder.withMode(0700)), file("opt/app", "bbb"));

    assertThat(diff(a.build(), b.build()).files())
        .extracting(FileChange::path, file -> file.aspects().stream().map(Change::name).toList())
        .containsExactly(tuple("/opt", List.of("mode")), tuple("/opt/app", List.of("content")));
    assertThat(a.opened()).hasSize(1);
    assertThat(b.opened()).hasSize(1);
  }

  @Test
  void showsALayerThatDiffersOnlyInItsTimes() throws IOException {
    Entry entry = Entry.file(Name.of("stamp"), 0644, 0);

    ImageDiff diff =
        diff(
            base().layer(bodiless(entry)).build(),
            base().layer(bodiless(entry.withMtime(5))).build());

    assertThat(diff.identical()).isFalse();
    assertThat(diff.files()).isEmpty();
    assertThat(diff.layers()).map(Change::name).containsExactly("layer 2");
  }
}
