package dev.varve;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.GeneralCodingRules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the code to the table of packages in docs/architecture.md. */
class ArchitectureTest {
  private static final JavaClasses SOURCE =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("dev.varve");

  private static List<String> documented() throws IOException {
    return Pattern.compile("^\\| `(dev\\.varve[.a-z]*)` \\|", Pattern.MULTILINE)
        .matcher(Files.readString(Path.of("docs/architecture.md")))
        .results()
        .map(row -> row.group(1))
        .toList();
  }

  @Test
  void theTableNamesEveryPackage() throws IOException {
    assertThat(SOURCE.stream().map(JavaClass::getPackageName).distinct())
        .containsExactlyInAnyOrderElementsOf(documented());
  }

  @Test
  void aPackageImportsOnlyThoseAboveIt() throws IOException {
    List<String> order = documented();
    for (int i = 0; i < order.size() - 1; i++) {
      noClasses()
          .that()
          .resideInAPackage(order.get(i))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(order.subList(i + 1, order.size()).toArray(String[]::new))
          .check(SOURCE);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "org.apache.commons.compress.., layer",
    "com.fulcrumgenomics.., layer",
    "com.github.luben.., layer",
    "org.snakeyaml.., recipe",
    "com.google.cloud.tools.jib.., registry",
    "com.github.dockerjava.., engine",
    "org.bouncycastle.., source",
    "picocli.., cli"
  })
  void aLibraryHasOneUser(String library, String user) {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.varve." + user)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(library)
        .check(SOURCE);
  }

  @Test
  void onlyTheCommandLinePrints() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.varve.cli")
        .should(GeneralCodingRules.ACCESS_STANDARD_STREAMS)
        .check(SOURCE);
  }
}
