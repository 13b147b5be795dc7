package dev.varve.inspect.check;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import dev.varve.InputException;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.Archives;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.Symbols;
import dev.varve.inspect.Binary;
import dev.varve.inspect.LayerIndex;
import dev.varve.inspect.database.DistInfo;
import dev.varve.recipe.FindingKind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A wheel as it would lie in an image's Python, and whether pip would put it there at all. */
final class InstalledWheel {
  /** NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl */
  private static final Pattern FILE_NAME =
      Pattern.compile("[^-]+-.+-([^-]+)-([^-]+)-([^-]+)\\.whl");

  private static final Pattern PYTHON = Pattern.compile("python3\\.(\\d+)t?");
  private static final Pattern PYTHON_TAG = Pattern.compile("(?:cp|py)3(\\d+)");
  private static final Pattern MANYLINUX = Pattern.compile("manylinux_2_(\\d+)_");
  private static final Pattern GLIBC = Pattern.compile("GLIBC_2\\.(\\d+)");

  private final String name;
  private final CheckedImage image;
  private final CheckedLayer layer;
  private final List<Finding> misfits = new ArrayList<>();

  InstalledWheel(Path wheel, CheckedImage image, Path scratch) throws IOException {
    this.name = String.valueOf(wheel.getFileName());
    this.image = image;
    Matcher tags = FILE_NAME.matcher(name);
    if (!tags.matches()) {
      throw new InputException(
          name + " is not named as a wheel is: NAME-VERSION-PYTHON-ABI-PLATFORM.whl");
    }
    Name site =
        python(tags.group(1), tags.group(2))
            .map(this::sitePackages)
            .orElse(Name.of("site-packages"));
    platform(tags.group(3));
    // The mark of a local install makes its files the user's own.
    byte[] origin = Json.bytes(Map.of("url", wheel.toUri().toString()));
    Entries files = sink -> Archives.read(wheel, marking(origin, sink.below(site)));
    LayerIndex index = LayerIndex.read(files, List.of(), scratch);
    layer = new CheckedLayer(name, index, Set.of(), Optional.of(CheckedLayer.Made.UNKNOWN));
  }

  CheckedLayer layer() {
    return layer;
  }

  /** Why pip would refuse it. */
  List<Finding> misfits() {
    return misfits;
  }

  /** The first interpreter that the wheel's tags fit. */
  private Optional<Name> python(String tag, String abi) {
    List<Name> all =
        image.contents().binaries().keySet().stream()
            .filter(file -> PYTHON.matcher(file.fileName()).matches())
            .toList();

    Optional<Name> fitting =
        all.stream()
            .filter(
                file -> Splitter.on('.').splitToStream(tag).anyMatch(one -> fits(one, abi, file)))
            .findFirst();
    if (fitting.isEmpty()) {
      String has = all.isEmpty() ? "no Python 3" : Joiner.on(", ").join(all);
      misfit("python", "%s is for %s-%s, and the image has %s".formatted(name, tag, abi, has));
    }
    return fitting;
  }

  private static boolean fits(String tag, String abi, Name python) {
    int minor = numbers(PYTHON, python.fileName()).findFirst().orElseThrow();
    boolean freeThreaded = python.fileName().endsWith("t");
    boolean orLater = tag.startsWith("py") || abi.equals("abi3");
    boolean version =
        tag.equals("py3")
            || numbers(PYTHON_TAG, tag).anyMatch(one -> one == minor || (orLater && one < minor));
    return version && (abi.equals("none") || abi.endsWith("t") == freeThreaded);
  }

  /** Beside the other packages of that Python, since a wheel may look for their libraries there. */
  private Name sitePackages(Name python) {
    Name own =
        python.parent().parent().resolve(Name.of("lib/" + python.fileName() + "/site-packages"));
    Function<Name, Boolean> hasTorch =
        site -> image.contents().resolve(site.resolve(Name.of("torch"))).isPresent();
    return image.contents().excerpts().keySet().stream()
        .flatMap(file -> DistInfo.owning(file, "RECORD").stream())
        .map(DistInfo::site)
        .filter(site -> site.parent().fileName().equals(python.fileName()))
        .max(Comparator.comparing(hasTorch))
        .orElse(own);
  }

  private void platform(String tag) {
    Optional<Name> libc = image.linker().anywhere("libc.so.6").flatMap(image.contents()::resolve);
    Optional<Symbols> symbols =
        libc.map(file -> image.contents().binaries().get(file)).flatMap(Binary::symbols);
    List<String> versions = symbols.map(Symbols::versions).orElse(List.of());
    int glibc = versions.stream().flatMap(version -> numbers(GLIBC, version)).reduce(0, Math::max);

    boolean tooOld =
        numbers(MANYLINUX, tag)
            .min(Comparator.naturalOrder())
            .filter(minor -> minor > glibc)
            .isPresent();
    if (!tag.equals("any") && (!tag.matches(".*(?<!musl)linux[_\\d]*_x86_64.*") || tooOld)) {
      misfit(
          "platform",
          "%s is for %s, and the image is x86-64 Linux with the symbols of glibc 2.%d"
              .formatted(name, tag, glibc));
    }
  }

  private static Stream<Integer> numbers(Pattern pattern, String text) {
    return pattern
        .matcher(text)
        .results()
        .flatMap(found -> Stream.ofNullable(Ints.tryParse(found.group(1))));
  }

  private void misfit(String subject, String message) {
    misfits.add(Finding.error(FindingKind.CANNOT_START, subject, name, message));
  }

  private static EntrySink marking(byte[] origin, EntrySink installed) {
    return (entry, body) -> {
      installed.add(entry, body);
      if (DistInfo.owning(entry.name(), "RECORD").isPresent()) {
        installed.addFile(entry.name().parent().text() + "/direct_url.json", origin);
      }
    };
  }
}
