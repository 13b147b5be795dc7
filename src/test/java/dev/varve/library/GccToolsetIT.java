package dev.varve.library;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.TestBase;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The rocm layer beside a GCC Toolset, with real compilers. */
@Tag("long")
class GccToolsetIT {
  /** Debian's Clang, which takes this script's folder for its own, and reads its settings there. */
  private static final String CLANG =
      """
      #!/bin/bash
      [[ $1 == -cc1* ]] || set -- "$@" -no-canonical-prefixes -resource-dir /usr/lib/llvm-17/lib/clang/17
      exec -a "$0" /usr/lib/llvm-17/bin/clang "$@"
      """;

  @Test
  void rocmsClangTakesTheToolsetAndTheCheckFailsIfItDoesNot(@TempDir Path folder)
      throws IOException {
    Workdir base = Workdir.in(Workdir.ownFolder("toolset-base"));
    base.write(
        "image.yaml",
        "base: {rootfs: %s}\n".formatted(TestBase.rootfs())
            + Files.readString(Projects.RESOURCES.resolve("toolset.yaml")));
    base.build().succeeded();
    Workdir workdir = Workdir.in(folder);
    workdir.environment().put("VARVE_STORE", base.environment().get("VARVE_STORE"));
    try (Internet internet = new Internet(folder.resolve("internet"))) {
      String url = "https://repo.amd.com/rocm.tar.gz";
      String sha256 =
          internet.archive(
              url,
              "./",
              Map.of("lib/llvm/bin/clang++", CLANG, "lib/llvm/bin/clang++.cfg", "-DAMD=kept"));
      String image =
          """
          base: oci:%s
          layers:
            - uses: rocm
              with: {from: tarball, version: 10.2.0, url: "%s", sha256: %s}
          """
              .formatted(base.path("out"), url, sha256);
      Trial trial = new Trial(workdir, internet.mirrors());

      workdir.write("image.yaml", image);
      assertThat(
              trial.run(
                  """
                  printf '#include <vector>\\nAMD _GLIBCXX_RELEASE' |
                    /opt/rocm/lib/llvm/bin/clang++ -E -P -xc++ - | tail -n 1
                  """))
          .containsExactly("kept 14");

      workdir.write("image.yaml", image + "    run: mv rocm /opt\n");
      assertThat(trial.build().failedWith(1)).contains("name<12>", "cannot link C++20");
    }
  }
}
