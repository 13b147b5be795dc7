package dev.varve.library;

import dev.varve.testing.SignedRepository;
import dev.varve.testing.TestPackage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/** Small packages with the names and addresses of the vendors' and the distributions'. */
final class StandInPackages {
  static final String RADEON = "https://repo.radeon.com";
  private static final String PYPI = "https://pypi.org/simple/";

  private StandInPackages() {}

  static void publish(Internet internet) throws IOException {
    distribution(internet.server());
    rocm(internet);
    mkl(internet);
    python(internet);
  }

  /** A script that prints one line. */
  static String saying(String text) {
    return "#!/bin/sh\necho \"" + text + "\"\n";
  }

  /**
   * The kernel database for one GPU. What it needs is in no repository, so it cannot be installed.
   */
  private static TestPackage kernels(String gpu) {
    return TestPackage.of("miopen-hip-" + gpu + "kdb", "3.4.0")
        .needs("miopen-hip")
        .file("/opt/rocm-6.4.0/share/miopen/db/" + gpu + ".kdb", gpu);
  }

  private static void distribution(SignedRepository server) throws IOException {
    // Newer than AMD's, so only a priority makes AMD's win.
    TestPackage hipcc = program("hipcc", "/usr/bin/hipcc");
    Stream<TestPackage> named =
        Stream.of(
                "automake",
                "bzip2",
                "file",
                "g++",
                "gcc",
                "git",
                "libatomic1",
                "libc6-dev",
                "libquadmath0",
                "libtool",
                "patch",
                "perl",
                "pkg-config",
                "python3-dev")
            .map(name -> TestPackage.of(name, "99"));
    Stream<TestPackage> programs =
        Stream.of(
            hipcc, program("autoconf", "/usr/bin/autoreconf"), program("flex", "/usr/bin/flex"));
    server.deb(
        "distribution/deb",
        "stable",
        "Distribution",
        Stream.concat(named, programs).toArray(TestPackage[]::new));
    server.rpm(
        "distribution/rpm",
        hipcc,
        TestPackage.of("gcc-c++", "8.5"),
        TestPackage.of("libatomic", "8.5"),
        TestPackage.of("libquadmath", "8.5"),
        program("gcc-toolset-14-gcc", "/opt/rh/gcc-toolset-14/root/usr/bin/gcc"),
        TestPackage.of("rocblas", "6.0.2"),
        TestPackage.of("rocblas-devel", "6.0.2").needs("rocblas"),
        TestPackage.of("rocm-hip", "6.0.2"),
        TestPackage.of("rocm-hip-devel", "6.0.2").needs("rocm-hip"));
  }

  private static TestPackage program(String name, String path) {
    return TestPackage.of(name, "99").file(path, saying("the distribution's " + name));
  }

  private static void rocm(Internet internet) throws IOException {
    internet.key(RADEON + "/rocm/rocm.gpg.key");
    internet.deb(
        RADEON + "/rocm/apt/7.2", "noble", sdk("7.2.0", "dev").toArray(TestPackage[]::new));
    List<TestPackage> jammy = new ArrayList<>(sdk("6.4.0", "dev").toList());
    jammy.add(
        TestPackage.of("rocm-ml-sdk", "6.4.0")
            .needs("rocm-hip-sdk")
            .file("/opt/rocm-6.4.0/lib/libMIOpen.so", ""));
    for (String gpu : List.of("gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx1030")) {
      jammy.add(kernels(gpu));
    }
    internet.deb(RADEON + "/rocm/apt/6.4", "jammy", jammy.toArray(TestPackage[]::new));
    internet.rpm(
        RADEON + "/rocm/el8/7.2/main",
        sdk("7.2.0", "devel", "libdrm-amdgpu").toArray(TestPackage[]::new));
    internet.rpm(RADEON + "/graphics/7.2/el/8/main/x86_64", TestPackage.of("libdrm-amdgpu", "2.4"));
    internet.rpm(RADEON + "/rocm/el8/6.4/main", kernels("gfx90a"), kernels("gfx942").unsigned());
  }

  /**
   * The dependencies are the real ones' as far as they lead to a compiler or to OpenMP, and the
   * links come from the packages' scripts.
   *
   * @param dev how this kind of system names a package of headers
   */
  static Stream<TestPackage> sdk(String version, String dev, String... librariesNeed) {
    String root = "/opt/rocm-" + version;
    String compiler = "rocm-hip-runtime-" + dev;
    return Stream.of(
        TestPackage.of("rocm-hip-sdk", version)
            .needs(version.startsWith("7.1") ? "rocm-core" : compiler, "rocm-hip-libraries"),
        TestPackage.of(compiler, version).needs("hipcc", "rocm-core"),
        TestPackage.of("rocm-openmp-sdk", version).needs("openmp-extras-" + dev),
        TestPackage.of("openmp-extras-" + dev, version)
            .needs("rocm-core")
            .file(root + "/lib/llvm/include/omp.h", ""),
        TestPackage.of("rocm-core", version)
            .file(root + "/.info/version", version)
            .afterInstall("update-alternatives --install /opt/rocm rocm " + root + " $(date +%s)"),
        TestPackage.of("rocm-hip-libraries", version)
            .needs(
                Stream.concat(Stream.of("rocm-core"), Stream.of(librariesNeed))
                    .toArray(String[]::new))
            .file(root + "/lib/libamdhip64.so", ""),
        TestPackage.of("hipcc", "1.1")
            .file(
                root + "/bin/hipcc",
                saying("AMD's hipcc " + version)
                    + "case $* in *-fopenmp*) test -e /opt/rocm/lib/llvm/include/omp.h ;; esac\n")
            .file(root + "/lib/llvm/bin/clang++", saying("AMD's ${0##*/}"))
            .afterInstall(
                """
       cd %s
       ln -s lib/llvm llvm
       ln -s ../lib/llvm/bin/clang++ bin/amdclang
       ln -s ../lib/llvm/bin/clang++ bin/amdclang++
       """
                    .formatted(root)));
  }

  /** TheRock's packages, with their real names, dependencies and links as far as rocBLAS. */
  static TestPackage[] perGpu(String series, String patch, String dev, String... gpus) {
    String version = series + "." + patch;
    String root = "/opt/rocm/core-" + series;
    Function<String, TestPackage> named = name -> TestPackage.of("amdrocm" + name, version);
    List<TestPackage> all = new ArrayList<>();
    all.add(
        named
            .apply("-runtime" + series)
            .file(root + "/.info/version", version)
            .file(root + "/bin/hipcc", saying("AMD's hipcc " + version))
            .file(root + "/lib/llvm/amdgcn/bitcode/ocml.bc", ""));
    all.add(named.apply("-runtime-" + dev + series).file(root + "/include/hip/hip_runtime.h", ""));
    for (String gpu : gpus) {
      String end = series + "-" + gpu;
      all.add(named.apply("-blas" + end).file(root + "/.kpack/blas_lib_" + gpu + ".kpack", gpu));
      all.add(
          named
              .apply("-core" + end)
              .needs("amdrocm-runtime" + series, "amdrocm-blas" + end)
              .afterInstall(
                  """
                  update-alternatives --install /opt/rocm/core core %1$s 1
                  for name in bin lib; do
                    update-alternatives --install /opt/rocm/$name rocm-$name %1$s/$name 1
                  done
                  """
                      .formatted(root)));
      all.add(named.apply(end).needs("amdrocm-core" + end));
      all.add(
          named
              .apply("-core-" + dev + end)
              .needs("amdrocm-core" + end, "amdrocm-runtime-" + dev + series));
      all.add(named.apply("-core-sdk" + end).needs("amdrocm-core-" + dev + end));
    }
    return all.toArray(TestPackage[]::new);
  }

  private static void mkl(Internet internet) throws IOException {
    internet.key("https://yum.repos.intel.com/intel-gpg-keys/GPG-PUB-KEY-INTEL-SW-PRODUCTS.PUB");
    String root = "/opt/intel/oneapi/mkl/2025.3";
    Function<String, TestPackage> library =
        name ->
            TestPackage.of(name, "2025.3.0")
                .file(root + "/lib/libmkl_rt.so.2", "")
                .file(root + "/share/doc/mkl/licensing/license.txt", "Intel's terms\n")
                .afterInstall("ln -s 2025.3 /opt/intel/oneapi/mkl/latest");
    BiFunction<String, String, TestPackage> headers =
        (name, needs) ->
            TestPackage.of(name, "2025.3.0").needs(needs).file(root + "/include/mkl.h", "");
    // On apt the release is part of the name. On dnf it is the version of a name that never
    // changes.
    internet.deb(
        "https://apt.repos.intel.com/oneapi",
        "all",
        library.apply("intel-oneapi-mkl-2025.3"),
        headers.apply("intel-oneapi-mkl-devel-2025.3", "intel-oneapi-mkl-2025.3"));
    internet.rpm(
        "https://yum.repos.intel.com/oneapi",
        library.apply("intel-oneapi-mkl"),
        headers.apply("intel-oneapi-mkl-devel", "intel-oneapi-mkl"),
        TestPackage.of("intel-oneapi-mkl-devel", "2026.0.0"));
  }

  private static void python(Internet internet) throws IOException {
    internet.wheel(PYPI, PythonProject.empty("pybind11", "2.11.1"));
    internet.wheel(PYPI, PythonProject.empty("sphinx", "8.0"));
    internet.wheel(PYPI, PythonProject.empty("wheel", "0.45.1"));
    internet.wheel(PYPI, cmake("3.22.6"));
    internet.wheel(PYPI, cmake("3.31.6"));
    internet.wheel(
        "https://download.pytorch.org/whl/rocm6.4/",
        new PythonProject(
            "torch",
            "2.8.0+rocm6.4",
            "",
            List.of(),
            """
            __version__ = "2.8.0+rocm6.4"
            class version:
                hip = "6.4.43482"
            """));
  }

  /** Runs the base's real CMake, and tells it which wheel was called. */
  private static PythonProject cmake(String version) {
    return new PythonProject(
        "cmake",
        version,
        "",
        List.of("cmake", "cpack", "ctest"),
        """
        import os, sys
        def main():
            program = "/usr/bin/" + os.path.basename(sys.argv[0])
            os.execve(program, [program, *sys.argv[1:]], {**os.environ, "CMAKE_FROM_PIP": "%s"})
        """
            .formatted(version));
  }
}
