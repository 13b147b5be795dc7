package dev.varve;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonValue;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * No Java name may reach a store or a registry cache, where renaming it would lose what users have.
 */
class StoredNamesTest {
  @Test
  void aStoredRecordNamesEveryFieldAndSoDoesAllThatItHolds() {
    List<Class<?>> stored =
        new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages("dev.varve")
                .stream()
                .filter(JavaClass::isRecord)
                .<Class<?>>map(JavaClass::reflect)
                .filter(
                    type ->
                        Stream.of(type.getDeclaredFields())
                            .anyMatch(field -> field.isAnnotationPresent(JsonProperty.class)))
                .toList();

    assertThat(stored).hasSizeGreaterThan(25);
    assertThat(stored.stream().flatMap(StoredNamesTest::unnamed).distinct()).isEmpty();
  }

  private static Stream<String> unnamed(Type type) {
    if (type instanceof ParameterizedType generic) {
      return Stream.of(generic.getActualTypeArguments()).flatMap(StoredNamesTest::unnamed);
    }
    if (!(type instanceof Class<?> plain)
        || !(plain.isRecord() || plain.isEnum())
        || Stream.of(plain.getDeclaredMethods())
            .anyMatch(method -> method.isAnnotationPresent(JsonValue.class))) {
      return Stream.empty();
    }
    return Stream.of(plain.getDeclaredFields())
        .filter(
            field ->
                plain.isEnum() ? field.isEnumConstant() : !Modifier.isStatic(field.getModifiers()))
        .flatMap(
            field ->
                Stream.concat(
                    field.isAnnotationPresent(JsonProperty.class)
                        ? Stream.empty()
                        : Stream.of(plain.getName() + "." + field.getName()),
                    plain.isEnum() ? Stream.empty() : unnamed(field.getGenericType())));
  }
}
