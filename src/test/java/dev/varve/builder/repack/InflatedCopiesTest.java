package dev.varve.builder.repack;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.compress.Codec;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.MediaTypes;
import dev.varve.testing.TestImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InflatedCopiesTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"0, 2, 0", "100000, 2, 0", "300000, 1, 1"})
  void aLayerIsInflatedOnceIfItFitsAndLeavesNothingIfNot(long room, int reads, int files)
      throws IOException {
    byte[] tar = TestImage.tar(TestImage.file("zeros", 200_000));
    ByteArrayOutputStream gzip = new ByteArrayOutputStream();
    try (OutputStream out = Codec.GZIP.compress(gzip)) {
      out.write(tar);
    }
    List<Descriptor> opened = new ArrayList<>();
    BlobSource source =
        blob -> {
          opened.add(blob);
          return new ByteArrayInputStream(gzip.toByteArray());
        };
    InflatedCopies copies = new InflatedCopies(source, folder, room);

    for (int pass = 0; pass < 2; pass++) {
      try (InputStream in =
          Codec.decompress(copies.open(Descriptor.of(MediaTypes.LAYER_GZIP, gzip.toByteArray())))) {
        assertThat(in.readAllBytes()).isEqualTo(tar);
      }
    }

    assertThat(opened).hasSize(reads);
    assertThat(folder.toFile().list()).hasSize(files);
  }
}
