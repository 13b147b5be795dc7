package dev.varve.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.format.layer.Listing;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarWriter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Entries with their bodies, to write or to compare. */
public final class Members implements Entries {
  private final List<Map.Entry<Entry, byte[]>> members = new ArrayList<>();

  /**
   * Reads a short notation: {@code a/} is a folder, {@code a=text} a file, {@code a->b} a symbolic
   * link, {@code a=>b} a hard link, {@code -a} a whiteout and {@code a/*} an opaque marker.
   */
  public static Members of(String... lines) {
    Members members = new Members();
    for (String line : lines) {
      String[] sides = line.split("=>|->|=", 2);
      Name name = Name.of(sides[0]);
      if (line.contains("=>")) {
        members.with(Entry.hardlink(name, Name.of(sides[1])));
      } else if (line.contains("->")) {
        members.with(Entry.symlink(name, sides[1].getBytes(UTF_8)));
      } else if (line.contains("=")) {
        members.file(name, sides[1].getBytes(UTF_8));
      } else if (line.startsWith("-")) {
        members.with(Entry.whiteout(Name.of(line.substring(1))));
      } else {
        members.with(
            line.endsWith("*") ? Entry.opaque(name.parent()) : Entry.directory(name, 0755));
      }
    }
    return members;
  }

  /** Writes entries in that notation. */
  public static List<String> lines(Entries entries) throws IOException {
    List<String> lines = new ArrayList<>();
    entries.into(
        (entry, body) -> {
          String name = entry.name().text();
          lines.add(
              switch (entry.type()) {
                case DIRECTORY -> name + "/";
                case SYMLINK -> name + "->" + entry.link();
                case HARDLINK -> name + "=>" + entry.link();
                case WHITEOUT -> "-" + name;
                case OPAQUE -> name + "/*";
                default -> name + "=" + new String(body.readAllBytes(), UTF_8);
              });
        });
    return lines;
  }

  public static List<Entry> entries(Entries entries) throws IOException {
    return Listing.of(entries).items().stream().map(Listing.Item::entry).toList();
  }

  public static byte[] noise(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }

  public Members with(Entry entry) {
    return with(entry, new byte[0]);
  }

  public Members with(Entry entry, byte[] body) {
    members.add(Map.entry(entry, body));
    return this;
  }

  public Members file(Name name, byte[] body) {
    return with(Entry.file(name, 0644, body.length), body);
  }

  public byte[] tar() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (TarWriter tar = new TarWriter(bytes)) {
      into(tar);
    }
    return bytes.toByteArray();
  }

  @Override
  public void into(EntrySink sink) throws IOException {
    for (Map.Entry<Entry, byte[]> member : members) {
      sink.add(member.getKey(), new ByteArrayInputStream(member.getValue()));
    }
  }
}
