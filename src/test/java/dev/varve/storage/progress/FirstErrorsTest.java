package dev.varve.storage.progress;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.varve.VarveException;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.function.IOFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FirstErrorsTest {
  private static final String NOISE = "[ 50%] Building error.cpp.o -Werror\n".repeat(100);

  @TempDir Path root;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/src/a.hip:3:10: fatal error: 'hipblas/hipblas.h' file not found",
        "\u001b[1ma.cpp:7:3: \u001b[0m\u001b[0;1;31merror: \u001b[0muse of undeclared identifier",
        "clang++: error: invalid target ID 'gfx9999'",
        "c++: fatal error: Killed signal terminated program cc1plus",
        "ld.lld: error: undefined symbol: rocblas_sgemm",
        "/usr/bin/ld: cannot find -lamdhip64: No such file or directory",
        "a.c:(.text+0x9): undefined reference to `f'",
        "CMake Error at CMakeLists.txt:5 (find_package):",
        "      CMake Error: CMAKE_HIP_COMPILER not set, after EnableLanguage",
        "configure: error: ROCm not found",
        "      ModuleNotFoundError: No module named 'torch'",
        "ERROR: No matching distribution found for torch==9"
      })
  void anErrorFarAboveTheEndIsShownWithItsContext(String error) throws IOException {
    assertThat(failure(NOISE + "before\n" + error + "\nafter\n" + NOISE + "the end\n"))
        .containsSubsequence("| before\n  | " + error + "\n  | after\n", "\n  ...\n", "| the end");
  }

  @Test
  void laterErrorsAreLeftOutAndAFailedProbeHidesNone() throws IOException {
    String output =
        String.join(
            NOISE, "ImportError: probe\n", "a.c:1:1: error: one\n", "b.c:1:1: error: two\n", "");

    assertThat(failure(output)).contains("error: one").doesNotContain("error: two");
  }

  @Test
  void noLineIsShownTwice() throws IOException {
    for (int after = 20; after < 45; after++) {
      assertThat(failure(NOISE + "a.c:1:1: error: one\nnote\n" + "x\n".repeat(after)))
          .containsOnlyOnce("error: one")
          .containsOnlyOnce("| note");
    }
  }

  @Test
  void outputWithNoErrorShowsItsEndAlone() throws IOException {
    assertThat(failure(NOISE).lines().filter(line -> line.startsWith("  "))).hasSize(30);
  }

  @Test
  void aVersionThatNeedsGitDataNamesTheKeyThatGivesIt() throws IOException {
    String error = "      LookupError: setuptools-scm was unable to detect version for /src.\n";

    assertThat(failure("  error: subprocess-exited-with-error\n" + NOISE + error + NOISE))
        .contains(error, "'keep-git: true'");
  }

  private String failure(String output) throws IOException {
    IOFunction<StepLog, String> step =
        log -> {
          log.write(output.getBytes(UTF_8));
          throw new VarveException("exit code 1");
        };
    try (Store store = Store.open(root)) {
      return catchThrowable(() -> StepLog.around("app", List.of(), store, event -> {}, step))
          .getMessage();
    }
  }
}
