package dev.varve.sandbox;

import dev.varve.format.tar.Bytes;
import dev.varve.format.tar.EntrySink;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * GNU tar escapes {@code %} and {@code =} in the names of attributes. Engines, and so layers, do
 * not.
 */
public final class GnuTar {
  private GnuTar() {}

  public static EntrySink escaping(EntrySink sink) {
    return renaming(name -> name.replace("%", "%25").replace("=", "%3D"), sink);
  }

  static EntrySink unescaping(EntrySink sink) {
    return renaming(name -> name.replace("%3D", "=").replace("%25", "%"), sink);
  }

  private static EntrySink renaming(UnaryOperator<String> change, EntrySink sink) {
    return (entry, body) -> {
      Map<String, Bytes> renamed = new HashMap<>();
      entry.xattrs().forEach((name, value) -> renamed.put(change.apply(name), value));
      sink.add(renamed.isEmpty() ? entry : entry.withXattrs(renamed), body);
    };
  }
}
