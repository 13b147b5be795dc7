package dev.varve.builder.repack;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.layer.Listing;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.TarReader;
import dev.varve.testing.BusyboxBase;
import dev.varve.testing.Seeds;
import dev.varve.testing.TestEngine;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** An engine judges whether a repacked image has the files of the original. */
class RepackIT {
  private final Workdir workdir;

  RepackIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  static LongStream seeds() {
    return Seeds.range("1-20");
  }

  @Tag("long")
  @ParameterizedTest
  @MethodSource("seeds")
  void randomLayersGiveTheSameContainer(long seed) throws IOException {
    Path given = RandomLayers.image(seed).write(workdir.path("given"));
    String cap = seed % 3 == 0 ? "20kB" : "2GB";

    workdir.varve("repack", given, "--max-layer-size", cap, "-o", workdir.path("out")).succeeded();

    assertThat(exported(workdir.path("out"))).containsExactlyElementsOf(exported(given));
  }

  @Test
  void aDockerfilesImageLosesWhatItsLinesDeleted() throws IOException {
    workdir.write(
        "app/Dockerfile",
        """
        FROM base
        RUN head -c 2000000 /dev/urandom >/opt/junk && echo kept >/opt/a && ln /opt/a /opt/b
        RUN rm /opt/junk /opt/a
        CMD ["cat", "/opt/b"]
        """);
    String name = "varve-test:" + UUID.randomUUID();

    workdir
        .varve(
            "buildx",
            "build",
            workdir.path("app"),
            "--build-context",
            "base=" + BusyboxBase.context(),
            "--repack",
            "-t",
            name)
        .succeeded();

    try {
      assertThat(TestEngine.docker("run", "--rm", "--pull=never", "--network=none", name))
          .isEqualTo("kept");
      assertThat(TestEngine.docker("history", "--no-trunc", name))
          .contains("rm /opt/junk", "varve repack: folders and links");
      assertThat(workdir.varve("inspect", "docker-daemon:" + name, "--json").succeeded().out())
          .doesNotContain("junk\"");
    } finally {
      TestEngine.docker("rmi", name);
    }
  }

  @Test
  void whatWasInAFolderBeforeItsDefaultAclDoesNotInheritThat() throws IOException {
    workdir.image(
        """
        layers:
          - {name: low, run: mkdir -p /t/early}
          - name: high
            run: setfattr -n system.posix_acl_default -v 0x%s /t
        """
            .formatted(
                "0200000001000700ffffffff020005000d00000004000500ffffffff10000500ffffffff20000000ffffffff"));

    assertThat(workdir.inImage("cd /; getfattr -Rm- t | xargs", "--repack"))
        .isEqualTo("# file: t system.posix_acl_default\n");
  }

  @Test
  void aBuildGivesWhatTheCommandMakesOfItsImage() throws IOException {
    workdir.write("note", "hello");
    workdir.write(
        "plain.yaml",
        "base: "
            + BusyboxBase.context().replace("oci-layout://", "oci:")
            + "\nlayers: [{name: app, files: [{from: note, to: /opt/note}]}]\n");
    Path file = workdir.path("plain.yaml");
    workdir.varve("build", file, "-o", workdir.path("plain")).succeeded();

    Workdir.Outcome built =
        workdir.varve("build", file, "--repack", "--json", "-o", workdir.path("out"));

    assertThat(built.digest())
        .isEqualTo(
            workdir
                .varve("repack", workdir.path("plain"), "--json", "-o", workdir.path("later"))
                .digest());
  }

  /** What {@code docker export} gives, but for the times that the engine makes up. */
  private List<Listing.Item> exported(Path layout) throws IOException {
    String name = "varve-test:" + UUID.randomUUID();
    Path tar = workdir.path("export.tar");
    Path archive = workdir.path(layout.getFileName() + ".tar");
    workdir
        .run(
            "skopeo", "copy", "oci:" + layout + ":latest", "docker-archive:" + archive + ":" + name)
        .succeeded();
    TestEngine.docker("load", "--input", archive.toString());
    try {
      String container =
          TestEngine.docker("create", "--pull=never", "--network=none", name, "none");
      TestEngine.docker("export", "--output", tar.toString(), container);
      TestEngine.docker("rm", container);
    } finally {
      TestEngine.docker("rmi", name);
    }
    try (InputStream in = Files.newInputStream(tar)) {
      return Listing.of(sink -> TarReader.readPlain(in, sink)).items().stream()
          .map(RepackIT::comparable)
          .toList();
    }
  }

  private static Listing.Item comparable(Listing.Item item) {
    Entry entry = item.entry();
    boolean madeUp =
        entry.name().text().matches("(\\.dockerenv|dev|etc|proc|sys|var)(/.*)?")
            || (entry.type() == Entry.Type.DIRECTORY
                && entry.name().fileName().equals(RandomLayers.IMPLIED));
    return madeUp ? new Listing.Item(entry.withMtime(0), item.content()) : item;
  }
}
