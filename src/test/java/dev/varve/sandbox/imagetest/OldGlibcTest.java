package dev.varve.sandbox.imagetest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.TestBase;
import dev.varve.testing.Workdir;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The preloaded libraries are built on any glibc, and must load under manylinux_2_28's. */
class OldGlibcTest {
  @ParameterizedTest
  @ValueSource(strings = {"driver.so", "probe.so", "tracer.so"})
  void glibc228FindsEverySymbol(String library, @TempDir Path folder) throws Exception {
    Path root = TestBase.cache().resolve("conda/old-glibc/x86_64-conda-linux-gnu/sysroot");
    assertThat(root).as("run scripts/test, which installs this").isDirectory();
    Workdir workdir = Workdir.withoutEngine(folder);
    // As ldd -r does: every symbol is bound, and nothing runs.
    workdir
        .environment()
        .putAll(Map.of("LD_TRACE_LOADED_OBJECTS", "1", "LD_WARN", "1", "LD_BIND_NOW", "1"));

    Workdir.Outcome bound =
        workdir.run(
            root.resolve("lib64/ld-2.28.so"),
            "--library-path",
            root.resolve("lib64"),
            Path.of(ImageSandbox.class.getResource(library).toURI()));

    assertThat(bound.succeeded().err()).isEmpty();
    assertThat(bound.out()).contains(root + "/lib64/libc.so.6").doesNotContain("not found");
  }
}
