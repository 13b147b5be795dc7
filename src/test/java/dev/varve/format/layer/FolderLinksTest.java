package dev.varve.format.layer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FolderLinksTest {
  private final FolderLinks links =
      new FolderLinks(
          new TreeMap<>(
              Map.of(
                  Name.of("opt/rocm"), Name.of("opt/rocm-6[1]"),
                  Name.of("opt/rocm-6[1]/llvm"), Name.of("opt/rocm-6[1]/lib/llvm"),
                  Name.of("usr/bin/X11"), Name.of("usr/bin"))));

  @ParameterizedTest
  @CsvSource({
    "/opt/rocm/llvm/lib/*.so, /opt/rocm-6[1]/lib/llvm/lib/a.so, true",
    "/opt/r*m/lib, /opt/rocm-6[1]/lib/a, true",
    "/opt/rocm, /opt/rocm-6[1]/a, true",
    "/opt/rocm/**/a, /opt/rocm-6[1]/x/y/a, true",
    "/usr/bin/X11/X11/ls, /usr/bin/ls, true",
    "/opt/rocm/lib, /opt/rocm-61/lib, false",
    "**/rocm/lib, /opt/rocm-6[1]/lib, false"
  })
  void aPatternMatchesRealPaths(String pattern, String path, boolean matches) {
    assertThat(Globs.of(links.follow(pattern, link -> true).patterns()).matches(Name.of(path)))
        .isEqualTo(matches);
  }
}
