package dev.varve.builder.stamp;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.input.seen.Fact;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * A build's dependencies, and what to print as long as they hold.
 *
 * @param out for standard output
 * @param err for standard error
 */
public record Stamp(List<Fact> facts, String out, String err) {
  /** gzip's checksum shows a file that was torn. */
  void write(OutputStream file) throws IOException {
    try (DataOutputStream data =
        new DataOutputStream(new BufferedOutputStream(new GZIPOutputStream(file)))) {
      writeText(out, data);
      writeText(err, data);
      data.writeInt(facts.size());
      for (Fact fact : facts) {
        data.writeUTF(fact.kind().name());
        data.writeUTF(fact.subject());
        data.writeUTF(fact.state());
      }
    }
  }

  static Stamp read(InputStream file) throws IOException {
    DataInputStream data =
        new DataInputStream(new ByteArrayInputStream(new GZIPInputStream(file).readAllBytes()));
    String out = readText(data);
    String err = readText(data);
    List<Fact> facts = new ArrayList<>();
    for (int left = data.readInt(); left > 0; left--) {
      facts.add(new Fact(Fact.Kind.valueOf(data.readUTF()), data.readUTF(), data.readUTF()));
    }
    return new Stamp(facts, out, err);
  }

  private static void writeText(String text, DataOutputStream data) throws IOException {
    byte[] bytes = text.getBytes(UTF_8);
    data.writeInt(bytes.length);
    data.write(bytes);
  }

  private static String readText(DataInputStream data) throws IOException {
    return new String(data.readNBytes(data.readInt()), UTF_8);
  }
}
