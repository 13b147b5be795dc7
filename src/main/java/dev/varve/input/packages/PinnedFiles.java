package dev.varve.input.packages;

import dev.varve.Background;
import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.input.packages.Installer.Tools;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pin;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.Shell;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.commons.io.function.IOConsumer;

/** Moves pinned files between the network, the store and containers. */
record PinnedFiles(Tools tools) {
  private static final String FOLDER = "/varve/pins";
  private static final int PARALLEL_DOWNLOADS = 8;
  private static final Comparator<Pin> ORDER =
      Comparator.comparing(Pin::kind).thenComparing(Pin::name).thenComparing(Pin::file);

  static List<Pin> sorted(Collection<Pin> pins) {
    return pins.stream().distinct().sorted(ORDER).toList();
  }

  /** Where a file is staged. A lock file may say anything, and apt misreads a percent sign. */
  static String path(Pin pin) {
    return FOLDER + "/" + pin.sha256().hex() + "/" + pin.file().replaceAll("[/%\\s]|^\\.", "_");
  }

  /** Where the files of one kind are staged, in an order that does not depend on the lock's. */
  static List<String> paths(List<Pin> pins, Pin.Kind kind) {
    return sorted(pins).stream().filter(pin -> pin.kind() == kind).map(PinnedFiles::path).toList();
  }

  List<Pin> resolveKeys(Packages packages) throws IOException {
    List<Pin> keys = new ArrayList<>();
    for (Packages.Repository repository : packages.repositories()) {
      keys.add(tools.keys().resolve(repository));
    }
    return keys;
  }

  byte[] key(Packages.Repository repository, List<Pin> pins) throws IOException {
    for (Pin pin : pins) {
      if (pin.kind() == Pin.Kind.KEY && pin.name().equals(repository.name())) {
        return tools.store().read(pin.blob());
      }
    }
    throw new VarveException(
        "the lock has no key for repository " + repository.name() + "; run `varve lock --update`");
  }

  void stage(List<Pin> pins, Shell shell) throws IOException {
    if (pins.isEmpty()) {
      return;
    }
    fetchMissing(pins, pin -> fetch(pin, shell));
    Map<Name, Path> packages = new ConcurrentSkipListMap<>();
    Background.forEach(
        "verify",
        Runtime.getRuntime().availableProcessors(),
        pins.stream().filter(Pin::isInstalledBySystem).toList(),
        pin -> packages.put(Name.of(path(pin)), tools.store().file(pin.blob())));
    List<Pin> others = pins.stream().filter(pin -> !pin.isInstalledBySystem()).toList();
    shell.sandbox().copyIn("/", sink -> send(others, sink));
    if (!packages.isEmpty()) {
      shell.sandbox().lend(packages);
    }
  }

  private void send(List<Pin> pins, EntrySink sink) throws IOException {
    sink.addFolder(FOLDER);
    for (Pin pin : pins) {
      Name name = Name.of(path(pin));
      sink.add(Entry.directory(name.parent(), 0755));
      try (InputStream body = tools.store().open(pin.blob())) {
        sink.add(Entry.file(name, 0644, pin.size()), body);
        // The store checks the digest when the end is reached.
        body.transferTo(OutputStream.nullOutputStream());
      }
    }
  }

  /** Fetches one file. A package's {@code file:} address is a path in the container. */
  void fetch(Pin pin, Shell shell) throws IOException {
    if (pin.kind() == Pin.Kind.KEY) {
      tools.keys().fetch(pin);
    } else if (PackageUrls.isFile(pin.url())) {
      copyOut(pin, PackageUrls.path(pin.url()), shell);
    } else {
      tools.downloads().fetch(pin);
    }
  }

  /** Stores a container's file, which must be the pinned one. */
  void copyOut(Pin pin, String path, Shell shell) throws IOException {
    try (InputStream in = shell.sandbox().stream(Command.of("cat", "--", path))) {
      tools.store().put(pin.blob(), in);
    }
  }

  /** Stores a container's file. */
  Descriptor copyOut(String path, Shell shell) throws IOException {
    try (InputStream in = shell.sandbox().stream(Command.of("cat", "--", path))) {
      return tools.store().put(MediaTypes.BYTES, in::transferTo);
    }
  }

  /** Fetches side by side what the store lacks, and stops at the first failure. */
  void fetchMissing(List<Pin> pins, IOConsumer<Pin> fetcher) throws IOException {
    // The largest go first, so that none is left to run alone at the end.
    Background.forEach(
        "download",
        PARALLEL_DOWNLOADS,
        pins.stream().sorted(Comparator.comparing(Pin::size).reversed()).toList(),
        pin -> {
          if (!tools.store().has(pin.blob())) {
            fetcher.accept(pin);
          }
        });
  }
}
