package dev.varve.builder.repack;

import static dev.varve.testing.TestImage.bodiless;
import static dev.varve.testing.TestImage.file;

import dev.varve.Varve;
import dev.varve.format.tar.Bytes;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.testing.TestImage;
import dev.varve.testing.TestImage.Member;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/** Layers that an engine accepts, whose few names meet in every way. */
final class RandomLayers {
  /** A folder of this name may have no entry. Engines then give it their own time and mode. */
  static final String IMPLIED = "implied";

  private static final List<Name> NAMES =
      Stream.of("a", "a.b", "caf\351", "long".repeat(30), IMPLIED).map(Name::ofLatin1).toList();

  /** Version 2, with CAP_NET_RAW permitted and effective. */
  private static final Bytes CAPABILITY =
      Bytes.of(HexFormat.of().parseHex("0100000200200000000000000000000000000000"));

  private final Random random;
  private final List<Member> members = new ArrayList<>();
  private final List<Entry> files = new ArrayList<>();
  private final List<Name> folders = new ArrayList<>();

  private RandomLayers(Random random) {
    this.random = random;
  }

  /** Its lowest layer has a package that is large enough for a blob, and owns some of the names. */
  static TestImage image(long seed) throws IOException {
    Random random = new Random(seed);
    TestImage image =
        new TestImage()
            .layer(
                file(IMPLIED + "-big", 17 << 20),
                file(
                    "var/lib/dpkg/info/big.list",
                    "/implied-big\n/a\n/a/a\n/a.b/a\n/a/a.b/a\n/implied/a\n"));
    for (int left = 2 + random.nextInt(14); left > 0; left--) {
      RandomLayers layer = new RandomLayers(random);
      layer.fill(Name.ROOT, 0);
      layer.addDetour();
      image.layer(layer.members.toArray(Member[]::new));
    }
    return image;
  }

  private void fill(Name folder, int depth) {
    List<Name> names = new ArrayList<>(NAMES);
    Collections.shuffle(names, random);
    for (Name last : names) {
      Name name = folder.resolve(last);
      switch (random.nextInt(depth == 0 ? 30 : depth < 3 ? 16 : 10)) {
        case 0, 1, 2 -> addFile(name);
        case 3 -> members.add(bodiless(Entry.whiteout(name)));
        case 4 -> add(Entry.symlink(name, pick(NAMES).bytes()), new byte[0]);
        case 5, 6 -> addLink(name);
        case 7 -> addSpecial(name);
        case 8, 9, 10 -> {}
        default -> addFolder(name, depth);
      }
    }
  }

  private void addFolder(Name name, int depth) {
    if (!name.fileName().equals(IMPLIED)) {
      if (random.nextInt(12) == 0) {
        members.add(bodiless(Entry.whiteout(name)));
      }
      members.add(bodiless(varied(Entry.directory(name, 0755))));
      folders.add(name);
    }
    if (random.nextInt(8) == 0) {
      members.add(bodiless(Entry.opaque(name)));
    }
    fill(name, depth + 1);
  }

  private void addFile(Name name) {
    byte[] body = new byte[pick(List.of(0, 1, 512, 3000))];
    random.nextBytes(body);
    Entry file = Entry.file(name, 0644, body.length);
    add(
        random.nextInt(4) == 0 ? file.withXattrs(Map.of("security.capability", CAPABILITY)) : file,
        body);
  }

  private void addSpecial(Name name) {
    Entry.Type type = pick(List.of(Entry.Type.FIFO, Entry.Type.CHARACTER));
    int major = type == Entry.Type.FIFO ? 0 : 1;
    add(
        new Entry(name, type, 0600, 0, 0, 0, Bytes.EMPTY, major, 3 * major, Map.of(), 0),
        new byte[0]);
  }

  /** Its header may disagree with the file's. */
  private void addLink(Name name) {
    if (!files.isEmpty()) {
      Entry file = pick(files);
      Entry link = file.linkedAs(name);
      members.add(bodiless(random.nextInt(4) == 0 ? varied(link).withXattrs(Map.of()) : link));
      files.add(file.withName(name));
    }
  }

  /** It leads through a link of its own layer, and may replace a file that has other names. */
  private void addDetour() {
    if (!folders.isEmpty()) {
      Name way = Name.of("way");
      Name folder = pick(folders);
      Name last = pick(NAMES);
      add(Entry.symlink(way, folder.bytes()), new byte[0]);
      // Docker fails if a folder is gone whose time it has yet to set.
      if (folders.stream().noneMatch(other -> other.startsWith(folder.resolve(last)))) {
        addFile(way.resolve(last));
      }
    }
  }

  private void add(Entry entry, byte[] body) {
    Entry varied = varied(entry);
    members.add(new Member(varied, body));
    if (entry.type() == Entry.Type.FILE) {
      files.add(varied);
    }
  }

  private Entry varied(Entry entry) {
    return entry
        .withMode(pick(List.of(0644, 0700, 04755, 01777)))
        .withOwner(random.nextInt(3), random.nextInt(3))
        .withMtime(Varve.EPOCH.getEpochSecond() + random.nextInt(-9000, 9000));
  }

  private <T> T pick(List<T> from) {
    return from.get(random.nextInt(from.size()));
  }
}
