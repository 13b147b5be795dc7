package dev.varve.gpu.rocm;

import dev.varve.format.tar.Name;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Tells by its name which GPU a library's kernel or tuning file serves. Shipping a file too many
 * costs bytes and one too few crashes a program, so whatever is not recognised is common.
 */
public final class KernelFiles {
  /** Enters the packaging key. Raise it whenever a name's slice changes. */
  public static final int RULES = 2;

  private static final Pattern FOLDER =
      Pattern.compile(
          "/(?:rocblas/(?:[^/]+/){0,8}?library|hipblaslt/library|hipsparselt/library"
              + "|(miopen/db)|aotriton\\.images|\\.kpack)/");

  /** A generic target, a processor, or a family with an x for each free digit. */
  private static final String SLICE =
      "(?<![a-z0-9])gfx(?:[6-9]|[1-5][0-9])(?:(?:-[0-9])?-generic|xx|[0-9a-f][0-9a-fx])";

  private static final Pattern WORD = Pattern.compile(SLICE + "(?![a-z0-9])");

  /** MIOpen joins on the number of compute units in hex: gfx90878 is a gfx908 with 120. */
  private static final Pattern WORD_WITH_UNITS =
      Pattern.compile(SLICE + "(?=[0-9a-f]{0,3}(?![a-z0-9]))");

  /** What MIOpen loads on every GPU that has no model of its own. */
  private static final Pattern DEFAULT_MODEL =
      Pattern.compile("/miopen/db/gfx908(_metadata)?\\.tn\\.model$");

  private static final Map<String, String> LIBRARIES =
      Map.of(
          "rocblas", "rocBLAS",
          "hipblaslt", "hipBLASLt",
          "hipsparselt", "hipSPARSELt",
          "aotriton.images", "AOTriton",
          ".kpack", "kpack");

  /** A library that cannot run on a GPU without a file for it in {@code folder}. */
  public record Library(String name, Name folder) {
    /** Whether a file is this library, going by its name. */
    public boolean isLoadedBy(Name file) {
      return file.fileName().startsWith("lib" + name.toLowerCase(Locale.ROOT));
    }
  }

  private KernelFiles() {}

  /** The library that needs a kernel file. MIOpen is none: it compiles what it does not find. */
  public static Optional<Library> library(Name name) {
    String path = "/" + name.text();
    Matcher folder = FOLDER.matcher(path);
    return folder.find()
        ? Optional.ofNullable(LIBRARIES.get(folder.group().split("/", 3)[1]))
            .map(library -> new Library(library, Name.of(path.substring(0, folder.end()))))
        : Optional.empty();
  }

  /** Whether the first rules put a file into the slice {@code gfx908} that is common now. */
  public static boolean isDefaultModel(Name name) {
    return DEFAULT_MODEL.matcher("/" + name.text()).find();
  }

  /** Whether a library loads this file by name at run time, from one of its kernel folders. */
  public static boolean isKernelFile(Name name) {
    return FOLDER.matcher("/" + name.text()).find();
  }

  /** The processor or family that alone needs a file; empty if every image needs it. */
  public static Optional<String> slice(Name name) {
    String path = "/" + name.text();
    if (!path.contains("gfx")) {
      return Optional.empty();
    }
    Matcher folder = FOLDER.matcher(path);
    // rocBLAS opens every fallback index at start-up, whichever folder it lies in.
    if (!folder.find() || path.endsWith("_fallback.dat") || isDefaultModel(name)) {
      return Optional.empty();
    }
    List<String> named =
        (folder.group(1) == null ? WORD : WORD_WITH_UNITS)
            .matcher(path.substring(folder.end()).toLowerCase(Locale.ROOT))
            .results()
            .map(MatchResult::group)
            .distinct()
            .toList();
    return named.size() == 1 ? Optional.of(named.get(0)) : Optional.empty();
  }

  /** Whether an image for {@code targets} takes a slice. An image that names none takes all. */
  public static boolean serves(String slice, Targets targets) {
    return slice.isEmpty()
        || targets.isEmpty()
        || targets.list().stream().anyMatch(target -> serves(slice, target));
  }

  static boolean serves(String slice, Target target) {
    // A stepping's files lie in its device's slice, and the runtime can be told to ignore it.
    String wanted = target.device();
    if (target.isPortable() || slice.equals(wanted) || slice.equals(target.processor())) {
      return true;
    }
    if (slice.endsWith("x")) {
      return target.isGeneric()
          ? slice.startsWith(target.family())
          : wanted.matches(slice.substring(0, 3) + slice.substring(3).replace('x', '.'));
    }
    Target built = Target.parse(slice);
    return mayInclude(built, target) || mayInclude(target, built);
  }

  /** A processor newer than Varve may belong to any generic target of its generation. */
  private static boolean mayInclude(Target generic, Target member) {
    return generic.isGeneric()
        && !member.isGeneric()
        && Processor.named(member.device())
            .map(known -> known.generic().equals(generic.processor()))
            .orElse(generic.family().equals(member.family()));
  }
}
