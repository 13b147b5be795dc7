package dev.varve.sandbox.imagetest;

import com.google.common.base.Strings;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.SetMultimap;
import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.DeviceCode;
import dev.varve.gpu.elf.Elf;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.gpu.rocm.Target;
import dev.varve.gpu.rocm.Targets;
import dev.varve.inspect.Binary;
import dev.varve.inspect.Contents;
import dev.varve.inspect.Excerpts;
import dev.varve.inspect.check.CheckedImage;
import dev.varve.inspect.check.TargetProof;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Decides from an image's files what the load test tries on one GPU. */
final class LoadPlan {
  private static final String KERNELS = "kernels";
  private static final String KERNEL_FILES = "kernel files";
  private static final String SHELL = "/bin/sh";

  private static final Pattern CODE_OBJECT = Pattern.compile(".*\\.(co|hsaco)");
  private static final Pattern FEATURE = Pattern.compile("(xnack|sramecc)([+-])");
  private static final Pattern SITE =
      Pattern.compile("/(python3(?:\\.\\d+t?)?)/(?:site|dist)-packages/");

  private final CheckedImage image;
  private final Contents contents;
  private final Predicate<Name> scope;
  private final Target gpu;
  private final Targets alone;
  private final List<Probe> probes = new ArrayList<>();

  /** Libraries that are known not to serve this GPU, and that the image does not count on. */
  private final Set<Name> spared = new HashSet<>();

  private LoadPlan(CheckedImage image, Predicate<Name> scope, Target gpu) {
    this.image = image;
    this.contents = image.contents();
    this.scope = scope;
    this.gpu = gpu;
    this.alone = new Targets(List.of(gpu));
  }

  /** {@code scope} chooses among binaries. Kernel files go with their library. */
  static List<Probe> of(CheckedImage image, Predicate<Name> scope, Target gpu) {
    LoadPlan plan = new LoadPlan(image, scope, gpu);
    plan.kernelFolders();
    plan.codeObjects();
    plan.binaries();
    return plan.probes;
  }

  private void binaries() {
    List<LibraryCalls> exercises = LibraryCalls.all(gpu);
    for (Map.Entry<Name, Binary> file : contents.binaries().entrySet()) {
      Name name = file.getKey();
      if (!scope.test(name) || spared.contains(name) || KernelFiles.isKernelFile(name)) {
        continue;
      }
      DeviceCode.Finding code = file.getValue().code();
      Elf elf = image.linkages().get(name);
      if (elf == null) {
        // Whatever the loader made of a damaged library, it would not be its kernels.
        if (code instanceof DeviceCode.Unknown damaged && isLoadable(name)) {
          probes.add(
              new Probe.Known(
                  KERNELS, name, TestResult.Outcome.FAILED, "it is damaged: " + damaged.reason()));
        } else if (code instanceof DeviceCode.Found found && name.fileName().endsWith(".a")) {
          archive(name, found);
        }
        continue;
      }
      if (code instanceof DeviceCode.Found
          || (code instanceof DeviceCode.Unknown && usesHip(name))) {
        kernels(name, elf, code);
      }
      for (var calls : exercises) {
        if (calls.appliesTo(name, contents)) {
          withHip(
              calls.name(),
              name,
              "calls",
              Stream.concat(Stream.of(path(name)), calls.words().stream()));
        }
      }
    }
  }

  private boolean isLoadable(Name name) {
    return name.fileName().matches(".*\\.so[.\\d]*|.*\\.(co|hsaco)") || image.isReached(name);
  }

  private boolean usesHip(Name file) {
    return image.load(file).libraries().keySet().stream().anyMatch(LoadPlan::isHip);
  }

  private void archive(Name file, DeviceCode.Found code) {
    Optional<String> failure = TargetProof.failure(file, code, alone);
    if (failure.isPresent()) {
      probes.add(new Probe.Known(KERNELS, file, TestResult.Outcome.FAILED, failure.get()));
    } else {
      withHip(KERNELS, file, "bundles", Stream.of(path(file)));
    }
  }

  private void kernels(Name file, Elf elf, DeviceCode.Finding code) {
    Optional<String> suspicion =
        code instanceof DeviceCode.Found found
            ? TargetProof.failure(file, found, alone)
                .map(any -> "it was built for " + found.targets())
            : Optional.of(((DeviceCode.Unknown) code).reason());
    if (elf.isProgram()) {
      probes.add(
          new Probe.Launch(
              KERNELS, file, List.of(path(file), KERNELS), List.of(), false, suspicion));
      return;
    }
    Optional<Name> python = python(file);
    List<String> command = List.of(python.map(LoadPlan::path).orElse(SHELL), KERNELS, path(file));
    boolean plugin = elf.soname().isEmpty() && python.isEmpty();
    launch(new Probe.Launch(KERNELS, file, command, offPath(file), plugin, suspicion));
  }

  /** An extension module takes symbols from its interpreter. */
  private Optional<Name> python(Name file) {
    Matcher site = SITE.matcher(path(file));
    return site.find()
        ? nearest(
            file,
            program -> program.fileName().matches(Pattern.quote(site.group(1)) + "(\\.\\d+)?"))
        : Optional.empty();
  }

  /** Its program may have loaded these already, as Python has for PyTorch's extensions. */
  private List<String> offPath(Name library) {
    return image.load(library).misses().stream()
        .flatMap(miss -> image.linker().anywhere(miss.library()).stream())
        .map(found -> path(found.parent()))
        .distinct()
        .toList();
  }

  private void kernelFolders() {
    SetMultimap<KernelFiles.Library, Name> expected = LinkedHashMultimap.create();
    Set<KernelFiles.Library> libraries = new LinkedHashSet<>();
    // A package's list still names a file that has been deleted.
    Stream<Name> listed =
        Maps.filterKeys(contents.excerpts(), Excerpts::listsPaths).values().stream()
            .flatMap(List::stream)
            .filter(path -> path.contains("/library/"))
            .map(path -> contents.locate(contents.parse(path)));
    for (Name file : Stream.concat(contents.nodes().keySet().stream(), listed).toList()) {
      Optional<String> slice = KernelFiles.slice(file);
      for (KernelFiles.Library library : KernelFiles.library(file).stream().toList()) {
        libraries.add(library);
        if (slice.isEmpty() || (KernelFiles.serves(slice.get(), alone) && fitsFeatures(file))) {
          expected.put(library, file);
        }
      }
    }
    libraries.forEach(library -> kernelFolder(library, new TreeSet<>(expected.get(library))));
  }

  private void kernelFolder(KernelFiles.Library library, SortedSet<Name> files) {
    List<Name> users =
        image.linkages().keySet().stream().filter(library::isLoadedBy).filter(scope).toList();
    if (users.isEmpty()) {
      return;
    }
    Optional<Name> gone =
        files.stream().filter(file -> contents.resolve(file).isEmpty()).findFirst();
    if (gone.isPresent()) {
      known(library.folder(), TestResult.Outcome.FAILED, gone.get() + " is missing");
    } else if (files.stream().allMatch(file -> KernelFiles.slice(file).isEmpty())) {
      boolean optional = users.stream().allMatch(image::doesWithout);
      spared.addAll(optional ? users : List.of());
      String why = library.name() + " has no kernels for " + gpu.processor();
      known(
          library.folder(),
          optional ? TestResult.Outcome.UNTESTED : TestResult.Outcome.FAILED,
          optional ? why + ", and the image does without it" : why);
    } else {
      Predicate<Name> loads =
          file ->
              KernelFiles.slice(file).isPresent() && CODE_OBJECT.matcher(file.fileName()).matches();
      modules(library.folder(), files.stream().filter(loads).toList());
    }
  }

  private boolean fitsFeatures(Name file) {
    return FEATURE
        .matcher(file.fileName())
        .results()
        .allMatch(
            feature ->
                Objects.equals(gpu.features().get(feature.group(1)), feature.group(2).equals("+")));
  }

  /** Those outside the libraries' kernel folders. */
  private void codeObjects() {
    ListMultimap<Name, Name> byFolder = MultimapBuilder.treeKeys().arrayListValues().build();
    for (Map.Entry<Name, Binary> file : contents.binaries().entrySet()) {
      if (file.getValue().code() instanceof DeviceCode.Standalone code
          && code.targets().cover(gpu)
          && scope.test(file.getKey())) {
        byFolder.put(file.getKey().parent(), file.getKey());
      }
    }
    byFolder.keySet().forEach(folder -> modules(folder, byFolder.get(folder)));
  }

  private void modules(Name folder, List<Name> files) {
    if (!files.isEmpty()) {
      withHip(KERNEL_FILES, folder, "modules", files.stream().map(LoadPlan::path));
    }
  }

  private void withHip(String name, Name subject, String verb, Stream<String> arguments) {
    Optional<Name> hip = nearest(subject, file -> isHip(file.fileName()));
    if (hip.isEmpty()) {
      probes.add(
          new Probe.Known(
              name,
              subject,
              TestResult.Outcome.FAILED,
              "the image has no HIP runtime, libamdhip64"));
      return;
    }
    List<String> command =
        Stream.concat(Stream.of(SHELL, verb, path(hip.get())), arguments).toList();
    List<String> searched = offPath(image.linkages().containsKey(subject) ? subject : hip.get());
    launch(new Probe.Launch(name, subject, command, searched, false, Optional.empty()));
  }

  private void launch(Probe.Launch probe) {
    boolean preloads =
        contents.file(probe.command().get(0)).filter(image.linkages()::containsKey).isPresent();
    String why = SHELL + " is linked statically, and cannot load it";
    var untested = new Probe.Known(probe.name(), probe.subject(), TestResult.Outcome.UNTESTED, why);
    probes.add(preloads ? probe : untested);
  }

  private void known(Name folder, TestResult.Outcome outcome, String detail) {
    probes.add(new Probe.Known(KERNEL_FILES, folder, outcome, detail));
  }

  /** Of the files that fit, the one whose path has most in common with another's. */
  private Optional<Name> nearest(Name to, Predicate<Name> fits) {
    return image.linkages().keySet().stream()
        .filter(fits)
        .max(
            Comparator.comparingInt(file -> Strings.commonPrefix(file.text(), to.text()).length()));
  }

  private static boolean isHip(String library) {
    return library.startsWith("libamdhip64");
  }

  private static String path(Name name) {
    return "/" + name.text();
  }
}
