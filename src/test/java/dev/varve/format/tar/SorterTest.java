package dev.varve.format.tar;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.testing.Members;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SorterTest {
  @TempDir Path scratch;

  private List<String> sorted(String... lines) throws IOException {
    try (Sorter sorter = new Sorter(scratch)) {
      Members.of(lines).into(sorter);
      return Members.lines(sorter);
    }
  }

  @Test
  void makesTheFirstNameOfEachGroupTheFile() throws IOException {
    assertThat(sorted("m=>z", "z=body", "b/x=other", "a=>z", "b/"))
        .containsExactly("a=body", "b/", "b/x=other", "m=>a", "z=>a");
    assertThat(scratch).isEmptyDirectory();
  }

  @Test
  void linksKeepTheContentOfReplacedFiles() throws IOException {
    assertThat(sorted("a=old", "b=>a", "c=>a", "a=new")).containsExactly("a=new", "b=old", "c=>b");
  }

  @Test
  void foldsWhiteoutsIntoWhatIsMadeAgain() throws IOException {
    assertThat(sorted("-a", "a/", "-b", "b=x", "-c", "d/*", "d/"))
        .containsExactly("a/", "a/*", "b=x", "-c", "d/", "d/*");
  }

  @ParameterizedTest
  @ValueSource(strings = {"c=", "b/", "b=>a"})
  void refusesLinksToNoFile(String other) {
    assertThatThrownBy(() -> sorted("a=>b", other)).hasMessageContaining("which is no file");
  }
}
