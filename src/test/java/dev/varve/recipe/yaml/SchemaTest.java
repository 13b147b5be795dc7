package dev.varve.recipe.yaml;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.networknt.schema.JsonSchema;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SpecVersion;
import dev.varve.format.oci.Json;
import dev.varve.recipe.schema.Schema;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.schema.CoreSchema;

class SchemaTest {
  private static final JsonSchema SCHEMA =
      JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V7).getSchema(Schema.json());

  static List<Path> shippedFiles() throws IOException {
    try (Stream<Path> layers = Files.list(Path.of("layers"))) {
      return Stream.concat(layers, ShippedImagesTest.images().stream()).toList();
    }
  }

  @ParameterizedTest
  @MethodSource("shippedFiles")
  void acceptsWhatIsShipped(Path file) throws IOException {
    assertThat(SCHEMA.validate(tree(Files.readString(file)))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "bsae: x",
        "layers: [{name: a, rnu: x}]",
        "layers: [{name: a, sources: [{pth: x}]}]",
        "sources: [{pth: x}]"
      })
  void refusesUnknownKeys(String text) {
    assertThat(SCHEMA.validate(tree(text))).isNotEmpty();
  }

  @Test
  void theReferenceNamesEveryKey() throws IOException {
    String reference =
        Files.readString(Path.of("docs/recipes.md")) + Files.readString(Path.of("docs/testing.md"));
    JsonNode schema = Json.read(Schema.json().getBytes(UTF_8), JsonNode.class, "the schema");

    assertThat(schema.findValues("properties").stream().flatMap(JsonNode::propertyStream))
        .isNotEmpty()
        .allSatisfy(
            key ->
                assertThat(reference.contains("`" + key.getKey() + "`")).as(key.getKey()).isTrue());
  }

  private static JsonNode tree(String yaml) {
    return Json.tree(
        new Load(LoadSettings.builder().setSchema(new CoreSchema()).build()).loadFromString(yaml));
  }
}
