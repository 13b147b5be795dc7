package dev.varve.testing;

import com.google.common.base.Suppliers;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.sandbox.RootfsLayer;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.logging.Logger;

/** A Debian trixie with the tools that tests use. It is bootstrapped once for each user. */
public final class TestBase {
  private static final String PACKAGES = "attr,docker-registry,libcap2-bin,make,python3";
  private static final String ID = Digest.of(PACKAGES).brief();
  private static final Supplier<String> IMAGE = Suppliers.memoize(TestBase::load);

  private static final Supplier<RootfsLayer> LAYER = Suppliers.memoize(TestBase::describe);

  // JUnit would warn of each of the base's links when it removes a store in which that lies
  // unpacked.
  private static final Logger CLEAN_UP = Logger.getLogger("org.junit.jupiter.engine.extension");

  static {
    CLEAN_UP.setLevel(Level.SEVERE);
  }

  private TestBase() {}

  /** The root file system, as a plain tar. */
  public static Path rootfs() {
    return TestCache.file("trixie-" + ID + ".tar", TestBase::bootstrap);
  }

  /** It as a layer. */
  public static RootfsLayer layer() {
    return LAYER.get();
  }

  private static RootfsLayer describe() {
    try (InputStream in = Files.newInputStream(rootfs())) {
      Descriptor blob = Descriptor.of(MediaTypes.LAYER, Digest.of(in), Files.size(rootfs()));
      return new RootfsLayer(blob, blob.digest(), any -> Files.newInputStream(rootfs()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Its name in {@link TestEngine}. */
  public static String image() {
    return IMAGE.get();
  }

  public static Path cache() {
    String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", "");
    return (cache.isEmpty() ? Path.of(System.getProperty("user.home"), ".cache") : Path.of(cache))
        .resolve("varve-test");
  }

  private static void bootstrap(Path tar) {
    List<String> line =
        new ArrayList<>(List.of("mmdebstrap", "--variant=apt", "--include=" + PACKAGES));
    if (Boolean.parseBoolean(System.getenv("VARVE_ALLOW_EXPIRED"))) {
      line.add("--aptopt=Acquire::Check-Valid-Until \"false\"");
    }
    line.addAll(List.of("trixie", tar.toString()));
    TestEngine.run(line);
  }

  private static String load() {
    String name = "localhost/varve-test-base:" + ID;
    Path tar = rootfs();
    // A second import would move the name to another id, under the tests that use the first.
    TestCache.exclusively(
        "import",
        () -> {
          if (TestEngine.docker("images", "--quiet", name).isEmpty()) {
            TestEngine.docker("import", tar.toString(), name);
          }
        });
    return name;
  }
}
