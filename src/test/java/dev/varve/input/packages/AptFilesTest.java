package dev.varve.input.packages;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.recipe.Packages;
import dev.varve.storage.net.Mirrors;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

class AptFilesTest {
  private static final String PREFERENCES = "/etc/apt/preferences.d/rocm.pref";

  @Test
  void aPriorityFollowsItsHostToTheMirror() {
    Map<String, String> files =
        AptFiles.mirrored(
            files(Optional.empty()),
            Mirrors.parse(List.of("https://vendor.test=http://mirror.test:81/v")));

    assertThat(files.get("/etc/apt/sources.list.d/rocm.sources"))
        .contains("URIs: http://mirror.test:81/v/apt\n");
    assertThat(files.get(PREFERENCES))
        .isEqualTo("Package: *\nPin: origin \"mirror.test\"\nPin-Priority: 600\n");
  }

  @Test
  void aRecipeMaySayWhatThePriorityAppliesTo() {
    assertThat(files(Optional.of("release o=Vendor")).get(PREFERENCES))
        .contains("Pin: release o=Vendor\n");
  }

  private static Map<String, String> files(Optional<String> pin) {
    Packages.Key key = new Packages.Key("https://vendor.test/key", List.of());
    return AptFiles.of(
        new Packages.Repository(
            "rocm",
            "https://vendor.test/apt",
            "noble",
            List.of("main"),
            OptionalInt.of(600),
            pin,
            key),
        "key");
  }
}
