package dev.varve.inspect.database;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** One installed package as rpm stores it: an index of tags, and then their data. */
public final class RpmHeader {
  /** The largest that is read. Those of packages with 100,000 files take about 20 MB. */
  public static final int MAX_SIZE = 64 << 20;

  private static final int NAME = 1000;
  private static final int VERSION = 1001;
  private static final int RELEASE = 1002;
  private static final int EPOCH = 1003;
  private static final int SIZE = 1009;
  private static final int ARCH = 1022;
  private static final int SOURCE_RPM = 1044;
  private static final int DIR_INDEXES = 1116;
  private static final int BASE_NAMES = 1117;
  private static final int DIR_NAMES = 1118;
  private static final int LONG_SIZE = 5009;
  private static final int MODULE = 5096;

  private static final Pattern SOURCE_FILE =
      Pattern.compile("(.+)-([^-]+-[^-]+)\\.(?:no)?src\\.rpm");

  private record Field(int offset, int count) {}

  private final Map<Integer, Field> fields = new HashMap<>();
  private final ByteBuffer data;

  public RpmHeader(ByteBuffer blob) {
    int tags = blob.getInt(0);
    data = blob.slice(8 + 16 * tags, blob.getInt(4));
    for (int at = 8; at < 8 + 16 * tags; at += 16) {
      fields.put(blob.getInt(at), new Field(blob.getInt(at + 8), blob.getInt(at + 12)));
    }
  }

  InstalledPackage identity() {
    String epoch = fields.containsKey(EPOCH) ? number(EPOCH, 0) + ":" : "";
    String file = fields.containsKey(SOURCE_RPM) ? text(SOURCE_RPM) : "";
    Matcher source = SOURCE_FILE.matcher(file);
    return new InstalledPackage(
        "rpm",
        text(NAME),
        epoch + text(VERSION) + "-" + text(RELEASE),
        text(ARCH),
        source.matches() ? source.group(1) + " " + epoch + source.group(2) : "",
        fields.containsKey(MODULE) ? text(MODULE) : "");
  }

  public long installedSize() {
    if (fields.containsKey(LONG_SIZE)) {
      return data.getLong(field(LONG_SIZE).offset());
    }
    return fields.containsKey(SIZE) ? Integer.toUnsignedLong(number(SIZE, 0)) : 0;
  }

  List<String> files() {
    List<String> folders = texts(DIR_NAMES);
    List<String> names = texts(BASE_NAMES);
    return IntStream.range(0, names.size())
        .mapToObj(i -> folders.get(number(DIR_INDEXES, i)) + names.get(i))
        .toList();
  }

  private int number(int tag, int index) {
    return data.getInt(field(tag).offset() + 4 * index);
  }

  private String text(int tag) {
    return String.join("", texts(tag));
  }

  private List<String> texts(int tag) {
    List<String> texts = new ArrayList<>();
    for (int at = field(tag).offset(); texts.size() < field(tag).count(); at++) {
      int start = at;
      while (data.get(at) != 0) {
        at++;
      }
      texts.add(UTF_8.decode(data.slice(start, at - start)).toString());
    }
    return texts;
  }

  private Field field(int tag) {
    return fields.getOrDefault(tag, new Field(0, 0));
  }
}
