package dev.varve.inspect.database;

import dev.varve.format.tar.Name;
import java.io.IOException;
import java.nio.BufferOverflowException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** rpm's database, in SQLite or Berkeley DB. */
public final class RpmDatabase {
  private static final Pattern FILE =
      Pattern.compile("(?:var/lib|usr/lib/sysimage)/rpm/(rpmdb\\.sqlite|Packages|Packages\\.db)");

  private RpmDatabase() {}

  public static boolean is(Name name) {
    return FILE.matcher(name.text()).matches();
  }

  /** Each package with its files. {@code copy} holds the bytes of the image's file {@code name}. */
  public static Map<InstalledPackage, List<String>> read(Name name, FileChannel copy)
      throws IOException {
    Map<InstalledPackage, List<String>> packages = new TreeMap<>();
    Consumer<ByteBuffer> headers =
        blob -> {
          // Berkeley DB's record 0 is a counter, and imported keys pose as packages.
          if (blob.limit() > Integer.BYTES) {
            RpmHeader header = new RpmHeader(blob);
            if (!header.identity().name().equals("gpg-pubkey")) {
              packages.put(header.identity(), header.files());
            }
          }
        };
    try {
      ByteBuffer file = copy.map(FileChannel.MapMode.READ_ONLY, 0, copy.size());
      switch (name.fileName()) {
        case "rpmdb.sqlite" -> SqliteTable.read(file, "Packages", 1, headers);
        case "Packages" -> BerkeleyHash.read(file, headers);
        default -> throw new IOException("Varve does not read the ndb format");
      }
    } catch (IndexOutOfBoundsException
        | IllegalArgumentException
        | BufferUnderflowException
        | BufferOverflowException e) {
      // The readers leave it to ByteBuffer to check each offset that the file states.
      throw new IOException("an offset is out of range", e);
    }
    return packages;
  }
}
