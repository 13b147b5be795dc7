package dev.varve.tool.init.knowledge;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import dev.varve.InputException;
import dev.varve.Varve;
import java.io.UncheckedIOException;

/** Reads TOML: a project's, and the data files that tell {@code init} about other software. */
public final class Toml {
  private static final TomlMapper MAPPER =
      TomlMapper.builder().propertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE).build();

  private Toml() {}

  public static <T> T resource(Class<T> type, String name) {
    try {
      return MAPPER.readValue(Varve.resource(type, name), type);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static JsonNode parse(String file, String text) {
    try {
      return MAPPER.readTree(text);
    } catch (JsonProcessingException e) {
      String line = e.getLocation() == null ? "" : ":" + e.getLocation().getLineNr();
      throw new InputException(
          "%s%s is not valid TOML (%s); mend it, as pip cannot read it either"
              .formatted(file, line, e.getOriginalMessage()));
    }
  }
}
