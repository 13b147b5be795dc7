package dev.varve.library;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Stand-in vendors, stand-in bases and one store, which all the tests of a run share. */
final class Rehearsal implements AutoCloseable {
  private final Path folder = Files.createTempDirectory("varve-rehearsal");
  private final Internet internet = new Internet(folder.resolve("internet"));
  private final Map<StandInBase, String> bases = new EnumMap<>(StandInBase.class);

  /** Gives tests the rehearsal as a parameter, and closes it after the last. */
  static final class Shared implements ParameterResolver {
    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
      return parameter.getParameter().getType() == Rehearsal.class;
    }

    @Override
    public Rehearsal resolveParameter(ParameterContext parameter, ExtensionContext context) {
      return context
          .getRoot()
          .getStore(ExtensionContext.Namespace.GLOBAL)
          .getOrComputeIfAbsent(Rehearsal.class);
    }
  }

  private Rehearsal() throws IOException {
    StandInPackages.publish(internet);
  }

  Internet internet() {
    return internet;
  }

  /**
   * A build of a file in {@code images/}. It is copied, so that nothing is written beside it. Its
   * tests would need a real ROCm.
   */
  Trial shipped(String image, StandInBase base) throws IOException {
    Workdir workdir = sandbox();
    Files.copy(Path.of("images", image + ".yaml"), workdir.path("image.yaml"));
    Files.copy(Path.of("images", "manylinux-rocm.yaml"), workdir.path("manylinux-rocm.yaml"));
    return new Trial(workdir, internet.mirrors()).with("--base=" + base(base), "--no-tests");
  }

  /** A build of an image file with this text, after its base. */
  Trial written(StandInBase base, String yaml) throws IOException {
    Workdir workdir = sandbox();
    workdir.write("image.yaml", "base: " + base(base) + "\n" + yaml);
    return new Trial(workdir, internet.mirrors());
  }

  /** The same build on a machine of its own. */
  Trial withEmptyStore(Trial trial) throws IOException {
    trial
        .workdir()
        .environment()
        .put("VARVE_STORE", Files.createTempDirectory(folder, "store").toString());
    return trial;
  }

  /** The assignment that makes a layer trust the stand-in vendors' key. */
  String trust(String layer) {
    return layer + ".fingerprints=" + internet.server().fingerprint();
  }

  @Override
  public void close() throws IOException {
    internet.close();
    MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
  }

  private synchronized String base(StandInBase base) throws IOException {
    if (!bases.containsKey(base)) {
      bases.put(base, base.build(sandbox(), internet.server()));
    }
    return bases.get(base);
  }

  private Workdir sandbox() throws IOException {
    Workdir workdir = Workdir.in(Files.createTempDirectory(folder, "workdir"));
    workdir.environment().put("VARVE_STORE", folder.resolve("store").toString());
    return workdir;
  }
}
