package dev.varve.recipe.yaml;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.recipe.expr.Origin;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;

/** Decodes a recipe file, and normalises its byte order mark and line ends. */
final class RecipeText {
  private static final int MAX_BYTES = 1 << 20;

  private RecipeText() {}

  static String read(Path file, Origin origin) throws IOException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    }
    if (bytes.length > MAX_BYTES) {
      throw origin.error("a recipe may hold up to 1 MiB; move long scripts and data into sources");
    }
    Charset charset = charset(bytes);
    CharBuffer decoded = CharBuffer.allocate(bytes.length);
    boolean damaged = charset.newDecoder().decode(ByteBuffer.wrap(bytes), decoded, true).isError();
    String text =
        decoded.flip().toString().replaceFirst("^\\x{FEFF}", "").replaceAll("\r\n?", "\n");
    if (damaged || text.indexOf(0) >= 0) {
      String sound = text.split("\0", 2)[0];
      int line = (int) sound.chars().filter(c -> c == '\n').count() + 1;
      throw origin.atLine(line).error("this is not " + charset + " text; save the file as UTF-8");
    }
    // Otherwise a script on the last line would depend on whether the editor ends the file.
    return text.endsWith("\n") ? text : text + "\n";
  }

  /** The library only detects the encoding: when its decoding fails, it does not say where. */
  private static Charset charset(byte[] bytes) throws IOException {
    try (YamlUnicodeReader reader = new YamlUnicodeReader(new ByteArrayInputStream(bytes))) {
      reader.read(new char[0]); // Looks at the byte order mark, and decodes nothing.
      // The library takes an empty UTF-16LE file for UTF-32, which recipes are never in.
      return reader.getEncoding().equals(UTF_8) ? UTF_8 : UTF_16;
    }
  }
}
