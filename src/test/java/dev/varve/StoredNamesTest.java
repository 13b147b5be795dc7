package dev.varve;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonValue;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Renaming a field that is stored would lose what users have, so {@code stored-names.txt} lists
 * them.
 */
class StoredNamesTest {
  @Test
  void everyStoredClassKeepsItsNamesAndHoldsOnlyListedClasses() throws Exception {
    Map<Class<?>, List<String>> listed = new HashMap<>();
    for (String line : Varve.resource(StoredNamesTest.class, "stored-names.txt").lines().toList()) {
      List<String> words = List.of(line.split(" "));
      if (!line.startsWith("#")) {
        listed.put(Class.forName("dev.varve." + words.get(0)), words.subList(1, words.size()));
      }
    }

    assertThat(listed).hasSizeGreaterThan(25);
    listed.forEach(
        (type, names) -> {
          assertThat(fields(type).map(StoredNamesTest::name))
              .as(type.getName())
              .containsExactlyElementsOf(names);
          assertThat(fields(type).flatMap(field -> named(field.getGenericType())))
              .isSubsetOf(listed.keySet());
        });
  }

  private static Stream<Field> fields(Class<?> type) {
    return Stream.of(type.getDeclaredFields())
        .filter(
            field ->
                type.isEnum() ? field.isEnumConstant() : !Modifier.isStatic(field.getModifiers()));
  }

  private static String name(Field field) {
    JsonProperty given = field.getAnnotation(JsonProperty.class);
    return given == null ? field.getName() : given.value();
  }

  /** The classes in a type whose Java names Jackson writes. */
  private static Stream<Class<?>> named(Type type) {
    if (type instanceof ParameterizedType generic) {
      return Stream.of(generic.getActualTypeArguments()).flatMap(StoredNamesTest::named);
    }
    return type instanceof Class<?> plain
            && (plain.isRecord() || plain.isEnum())
            && Stream.of(plain.getDeclaredMethods())
                .noneMatch(method -> method.isAnnotationPresent(JsonValue.class))
        ? Stream.of(plain)
        : Stream.empty();
  }
}
