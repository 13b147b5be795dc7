package dev.varve.format.tar;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.VarveException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NameTest {
  @ParameterizedTest
  @ValueSource(strings = {"a/b", "/a/b", "./a/b/", "a//./b"})
  void hasOneSpelling(String path) {
    assertThat(Name.of(path)).isEqualTo(Name.of("a").resolve(Name.of("b"))).hasToString("/a/b");
  }

  @ParameterizedTest
  @ValueSource(strings = {"..", "a/../b", "a\0b"})
  void refusesWhatCouldLeaveItsFolder(String path) {
    assertThatThrownBy(() -> Name.of(path)).isInstanceOf(VarveException.class);
  }

  @Test
  void sortsContentsDirectlyAfterTheirFolder() {
    assertThat(
            Stream.of("", "a", "a/b", "a/z", "a\1", "a-b", "a.b", "z", "ä").map(Name::of).toList())
        .isSorted();
  }

  @Test
  void startsWithWholeComponentsOnly() {
    assertThat(
            Stream.of("", "a", "a/b", "a/bc", "a/bc/d")
                .filter(path -> Name.of("a/bc").startsWith(Name.of(path))))
        .containsExactly("", "a", "a/bc");
  }

  @Test
  void escapesOddBytesInMessages() {
    assertThat(Name.of("ä\n")).hasToString("/ä\\x0a");
    assertThat(Name.of(new byte[] {'a', (byte) 0xfe})).hasToString("/a\\xfe");
  }
}
