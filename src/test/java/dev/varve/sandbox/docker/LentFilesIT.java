package dev.varve.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.tar.Name;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.LentFiles;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.testing.TestBase;
import dev.varve.testing.TestEngine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LentFilesIT {
  private static final String SPOIL =
      "cd /varve/pins; cat a.deb; echo spoilt >a.deb; chmod 0 a.deb; test -L a.deb && echo ', linked'; rm a.deb";

  private final Engines engines = TestEngine.engines();
  @TempDir Path folder;
  private Path file;
  private Container.Shortcuts shortcuts;

  @BeforeEach
  void make() throws IOException {
    file = Files.writeString(folder.resolve("file"), "the host's");
    shortcuts =
        new Container.Shortcuts(
            Fifo.in(folder).orElseThrow(), Files.createDirectory(folder.resolve("lent")));
  }

  @AfterEach
  void close() throws IOException {
    engines.close();
  }

  private String lendAndSpoil(List<Bind> binds) throws IOException {
    Container container =
        engines.get().start(SandboxSpec.of(TestBase.image()), binds).using(shortcuts);
    container.lend(Map.of(Name.of("varve/pins/a.deb"), file));
    return new String(container.output(Command.of("bash", "-c", SPOIL)), UTF_8);
  }

  @Test
  void aLentFileIsReadWhereItIsAndCannotBeChanged() throws IOException {
    Set<PosixFilePermission> mode = Files.getPosixFilePermissions(file);

    assertThat(lendAndSpoil(shortcuts.binds())).isEqualTo("the host's, linked\n");
    assertThat(file).hasContent("the host's");
    assertThat(Files.getPosixFilePermissions(file)).isEqualTo(mode);
  }

  @Test
  void itIsCopiedWhereTheEngineMountsAnEmptyFolder() throws IOException {
    Path empty = Files.createDirectory(folder.resolve("empty"));

    assertThat(lendAndSpoil(List.of(new Bind(empty, LentFiles.MOUNTS, true))))
        .isEqualTo("the host's");
    assertThat(file).hasContent("the host's");
  }
}
