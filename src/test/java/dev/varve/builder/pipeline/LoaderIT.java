package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** glibc's loader is the judge of what the check says about symbols and their versions. */
class LoaderIT {
  private static final String MAKE =
      """
      library() { mkdir -p "${1%/*}" && gcc -shared -fPIC -x c - -Wl,-soname,"${1##*/}" -o "$1" "${@:2}"; }
      echo 'V_1 { old; }; V_2 { new; } V_1;' >new.map && echo 'V_1 { old; };' >old.map
      both='void old() {} void new() {}'
      library files/usr/lib/libversioned.so.1 -Wl,--version-script=new.map <<<"$both"
      library files/opt/versioned/libversioned.so.1 -Wl,--version-script=old.map <<<'void old() {}'
      library files/usr/lib/libplain.so.1 <<<'void first() {} void second() {}'
      library files/opt/plain/libplain.so.1 <<<'void first() {}'
      library files/opt/plugin.so <<<'void host(), weak() __attribute__((weak)); void run() { host(); weak(); }'
      library files/opt/broken/orphan.so <<<'void nowhere(); void run() { nowhere(); }'
      mkdir files/usr/bin
      gcc -x c - -x none -rdynamic files/usr/lib/lib*.so.1 -o files/usr/bin/app \\
        <<<'void new(), second(); void host() {} int main() { new(); second(); }'
      """;

  @TempDir private static Path folder;
  private static Workdir workdir;

  @BeforeAll
  static void compile() throws IOException {
    workdir = Workdir.in(folder);
    workdir.run("bash", "-ec", MAKE).succeeded();
  }

  private static void image(String settings, String exclude) throws IOException {
    workdir.image(
        settings
            + "\nlayers: [{name: app, sources: [files], run: cp -R . /, exclude: ["
            + exclude
            + "]}]\n");
  }

  @Test
  void aPlugInMayCountOnAProgramButNotOnNothing() throws IOException {
    image("", "/opt/broken");
    assertThat(workdir.inImage("app && echo ran", "--strict")).isEqualTo("ran\n");

    image("", "");
    assertThat(workdir.build().failedWith(1))
        .contains("/opt/broken/orphan.so needs the symbol nowhere");
  }

  @ParameterizedTest
  @CsvSource({
    "/opt/versioned, V_2, /usr/lib/libversioned.so.1 has it",
    "/opt/plain, second, /usr/bin/app needs the symbol second"
  })
  void anOlderLibraryThatComesFirstIsAnError(String folder, String lacking, String said)
      throws IOException {
    String settings = "paths: {LD_LIBRARY_PATH: " + folder + "}";
    image(settings, "/opt/broken");
    Workdir.Outcome build = workdir.build();

    assertThat(build.failedWith(1)).contains(said);
    assertThat(build.findings()).containsExactly("missing-symbol:" + lacking);
    image(settings + "\nallow: [missing-symbol]", "/opt/broken");
    assertThat(workdir.inImage("app 2>&1 || echo refused")).contains(lacking, "refused");
  }
}
