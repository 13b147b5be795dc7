package dev.varve.input.lock;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.InputException;
import dev.varve.format.oci.Digest;
import dev.varve.format.url.Url;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;

/** A lock as YAML, one fact to a line, so that an update reads well in a diff. */
final class LockFormat {
  private static final int VERSION = 1;
  private static final int MAX_CHARACTERS = 64 << 20;
  private static final String HEADER = "# Written by 'varve lock'. Commit it; do not edit it.\n";
  private static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .propertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE)
          .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
          .defaultPropertyInclusion(
              JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, JsonInclude.Include.ALWAYS))
          .defaultSetterInfo(JsonSetter.Value.construct(Nulls.FAIL, Nulls.FAIL))
          .addMixIn(LockFile.BaseLock.class, OptionalDigest.class)
          .build();

  /** Marks the one field that a lock may leave out. */
  private interface OptionalDigest {
    @JsonSetter(nulls = Nulls.SET)
    @Nullable Digest digest();
  }

  private LockFormat() {}

  static String write(LockFile lock) {
    ObjectNode tree = MAPPER.createObjectNode().put("format", VERSION);
    tree.setAll(MAPPER.<ObjectNode>valueToTree(lock));
    DumpSettings settings =
        DumpSettings.builder().setDefaultFlowStyle(FlowStyle.BLOCK).setSplitLines(false).build();
    return HEADER + new Dump(settings).dumpToString(MAPPER.convertValue(tree, Map.class));
  }

  static LockFile read(Path file) throws IOException {
    LoadSettings settings = LoadSettings.builder().setCodePointLimit(MAX_CHARACTERS).build();
    try (InputStream in = Files.newInputStream(file)) {
      if (!(new Load(settings).loadFromInputStream(in) instanceof Map<?, ?> fields)
          || !(fields.remove("format") instanceof Integer format)) {
        throw damaged(file, "it has no format number");
      }
      if (format != VERSION) {
        throw new InputException(
            "%s has format %d, but this Varve reads format %d; use the Varve that wrote it"
                .formatted(file, format, VERSION));
      }
      return MAPPER.treeToValue(MAPPER.valueToTree(fields), LockFile.class);
    } catch (JsonProcessingException e) {
      throw damaged(file, e.getOriginalMessage());
    } catch (YamlEngineException | IllegalArgumentException e) {
      throw damaged(file, String.valueOf(e.getMessage()).strip());
    }
  }

  private static InputException damaged(Path file, String cause) {
    return new InputException(
        "%s is not a valid lock; restore it, or delete it and run 'varve lock': %s"
            .formatted(file, Url.redact(cause)));
  }
}
