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
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the code to the table of areas in docs/architecture.md. */
class ArchitectureTest {
  private static final JavaClasses SOURCE =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("dev.varve");

  private static List<String> documented() throws IOException {
    String areas =
        Files.readString(Path.of("docs/architecture.md"))
            .replaceFirst("(?s).*## Areas(.*?)\n## .*", "$1");
    Stream<String> listed =
        areas
            .lines()
            .filter(line -> line.startsWith("|"))
            .flatMap(row -> Pattern.compile("`([a-z.]+)`").matcher(row).results())
            .map(name -> "dev.varve." + name.group(1));
    return Stream.concat(Stream.of("dev.varve"), listed).toList();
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
    "org.apache.http.., storage.net",
    "org.apache.commons.compress.., format.compress format.tar",
    "com.fulcrumgenomics.., format.compress",
    "com.github.luben.., format.compress",
    "org.snakeyaml.., recipe.yaml input.lock",
    "com.google.cloud.tools.jib.., storage.registry builder.fleet",
    "io.fabric8.., builder.fleet",
    "com.github.dockerjava.., sandbox.docker",
    "org.bouncycastle.., storage.net input.source",
    "picocli.., cli cli.options"
  })
  void aLibraryIsKnownOnlyToItsUsers(String library, String users) {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            Stream.of(users.split(" ")).map("dev.varve."::concat).toArray(String[]::new))
        .should()
        .dependOnClassesThat()
        .resideInAPackage(library)
        .check(SOURCE);
  }

  @Test
  void stepsKnowOnlyTheSandboxInterface() {
    noClasses()
        .that()
        .resideInAnyPackage("..source", "..packages", "..rootfs", "..step", "..assemble")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("..sandbox.docker")
        .check(SOURCE);
  }

  @Test
  void packagesAreSmallAndNoTwoClassesShareAName() {
    List<JavaClass> files =
        SOURCE.stream()
            .filter(type -> type.isTopLevelClass() && !type.getName().endsWith("package-info"))
            .toList();

    assertThat(files).map(JavaClass::getSimpleName).doesNotHaveDuplicates();
    assertThat(
            files.stream()
                .collect(Collectors.groupingBy(JavaClass::getPackageName, Collectors.counting())))
        .allSatisfy((name, count) -> assertThat(count).as(name).isLessThanOrEqualTo(25));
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
