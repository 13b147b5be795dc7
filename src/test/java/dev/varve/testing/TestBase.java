package dev.varve.testing;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.base.Suppliers;
import dev.varve.oci.Digest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** A Debian trixie with the tools that tests use. It is bootstrapped once for each user. */
public final class TestBase {
  private static final String PACKAGES = "attr,docker-registry,libcap2-bin,make,python3";
  private static final String ID = Digest.of(PACKAGES).brief();
  private static final Supplier<Path> ROOTFS = Suppliers.memoize(TestBase::bootstrap);
  private static final Supplier<String> IMAGE = Suppliers.memoize(TestBase::load);

  private TestBase() {}

  /** The root file system, as a plain tar. */
  public static Path rootfs() {
    return ROOTFS.get();
  }

  /** Its name in {@link TestEngine}. */
  public static String image() {
    return IMAGE.get();
  }

  static Path cache() {
    String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", "");
    return (cache.isEmpty() ? Path.of(System.getProperty("user.home"), ".cache") : Path.of(cache))
        .resolve("varve-test");
  }

  private static Path bootstrap() {
    Path tar = cache().resolve("trixie-" + ID + ".tar");
    try {
      Files.createDirectories(cache());
      try (FileChannel lock = FileChannel.open(cache().resolve("base.lock"), CREATE, WRITE)) {
        lock.lock();
        if (!Files.exists(tar)) {
          Path partial = cache().resolve("partial.tar");
          Files.deleteIfExists(partial);
          List<String> line =
              new ArrayList<>(List.of("mmdebstrap", "--variant=apt", "--include=" + PACKAGES));
          if (Boolean.parseBoolean(System.getenv("VARVE_ALLOW_EXPIRED"))) {
            line.add("--aptopt=Acquire::Check-Valid-Until \"false\"");
          }
          line.addAll(List.of("trixie", partial.toString()));
          TestEngine.run(line);
          Files.move(partial, tar);
        }
      }
      return tar;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String load() {
    String name = "localhost/varve-test-base:" + ID;
    if (TestEngine.docker("images", "--quiet", name).isEmpty()) {
      TestEngine.docker("import", rootfs().toString(), name);
    }
    return name;
  }
}
