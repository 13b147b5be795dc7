package dev.varve.library;

import static dev.varve.library.StandInBase.FEDORA_40;
import static dev.varve.library.StandInBase.UBUNTU_22_04;
import static dev.varve.library.StandInBase.UBUNTU_24_04;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.format.tar.Entry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The six vendor images as shipped, with only their base, addresses and pins changed. */
@ExtendWith(Rehearsal.Shared.class)
@Tag("long")
class VendorImagesIT {
  private static final String GITHUB = "https://github.com/";
  private static final Map<String, String> SUBMODULE = Map.of("VERSION", "1\n");
  private static final String RDNA =
      "gfx1030;gfx1100;gfx1101;gfx1102;gfx1150;gfx1151;gfx1200;gfx1201";

  private final Rehearsal rehearsal;
  private final Internet internet;

  VendorImagesIT(Rehearsal rehearsal) {
    this.rehearsal = rehearsal;
    this.internet = rehearsal.internet();
  }

  @Test
  void manylinuxRocmLockedGivesOneDigestFromTwoEmptyStoresOnAnOldSystem() throws IOException {
    Trial trial = onManylinux("manylinux-rocm");
    Workdir workdir = trial.workdir();
    workdir
        .varve(
            Stream.concat(Stream.of("lock", workdir.path("image.yaml")), trial.options().stream())
                .toArray())
        .succeeded();

    String first = rehearsal.withEmptyStore(trial).with("--locked").build().digest();
    Files.move(workdir.path("out"), workdir.path("first"));
    String second = rehearsal.withEmptyStore(trial).with("--locked").build().digest();

    assertThat(second)
        .as(workdir.varve("diff", workdir.path("first"), workdir.path("out")).out())
        .isEqualTo(first);
    assertThat(trial.run("rpm --verify rocm-core; rpm --query hipcc; echo ${BASH_VERSION%.*}"))
        .containsExactly("hipcc-1.1-1.x86_64", "4.4");
  }

  @Test
  void manylinuxRocm() throws IOException {
    Trial trial = onManylinux("manylinux-rocm");

    List<String> lines =
        trial.run(
            """
        cat /usr/local/share/received/{onednn,openmpi}
        paste -sd';' /opt/rocm/bin/target.lst
        command -v cmake gcc
        env
        """);

    assertThat(lines)
        .contains(
            "cmake from pip: 3.22.6",
            "CMAKE_BUILD_TYPE=Release",
            "ONEDNN_LIBRARY_TYPE=STATIC",
            "ONEDNN_BUILD_EXAMPLES=OFF",
            "ONEDNN_BUILD_GRAPH=OFF",
            "ONEDNN_BUILD_TESTS=OFF",
            "ONEDNN_ENABLE_PRIMITIVE=CONVOLUTION;REORDER",
            "ONEDNN_ENABLE_WORKLOAD=INFERENCE")
        .contains(
            "--prefix=/usr/local",
            RDNA,
            "/opt/cmake-3.22/bin/cmake",
            "/opt/rh/gcc-toolset-14/root/usr/bin/gcc")
        .contains(
            "AUDITWHEEL_PLAT=manylinux_2_28_x86_64",
            "ROCM_PATH=/opt/rocm",
            "PYTORCH_ROCM_ARCH=" + RDNA,
            "LIBRARY_PATH=/opt/rh/gcc-toolset-14/root/usr/lib/gcc/x86_64-redhat-linux/14");
    assertThat(lines)
        .filteredOn(line -> line.startsWith("LD_LIBRARY_PATH="))
        .singleElement()
        .asString()
        .contains("/usr/local/lib", "/opt/rocm/lib/llvm/lib")
        .doesNotContainPattern("[=:](:|$)");
    assertThat(trial.workdir().built().config().settings().path("Entrypoint"))
        .map(JsonNode::asText)
        .containsExactly("manylinux-entrypoint");
  }

  @Test
  void ctranslate2Rocm(@TempDir Path wheels) throws IOException {
    Map<String, String> files = Projects.files("ctranslate2");
    files.putAll(PythonProject.empty("ctranslate2", "4.8.1").contents("python/contents/"));
    String spdlog = GITHUB + "gabime/spdlog.git";
    String commit =
        internet.git(
            GITHUB + "OpenNMT/CTranslate2",
            files,
            new Internet.Submodule("third_party/spdlog", spdlog, internet.git(spdlog, SUBMODULE)));
    Trial trial =
        onManylinux("ctranslate2-rocm").set("commit=" + commit).with("--export=" + wheels);

    assertThat(trial.run("cat /usr/local/share/received/ctranslate2"))
        .contains(
            "C compiler: AMD's amdclang",
            "CXX compiler: AMD's amdclang++",
            "cmake from pip: 3.22.6",
            "CMAKE_BUILD_TYPE=Release",
            "CMAKE_CXX_FLAGS=-msse4.1 -Wno-deprecated-literal-operator",
            "CMAKE_HIP_FLAGS=-Wno-deprecated-literal-operator",
            "CMAKE_HIP_ARCHITECTURES=" + RDNA,
            "BUILD_CLI=OFF",
            "OPENMP_RUNTIME=COMP",
            "WITH_DNNL=ON",
            "WITH_HIP=ON");
    String name = "ctranslate2-4.8.1-cp%1$s-cp%1$s-manylinux_2_28_x86_64.whl";
    assertThat(wheels.toFile().list())
        .containsExactlyInAnyOrder(
            Stream.of(39, 310, 311, 312, 313, 314).map(name::formatted).toArray(String[]::new));
    try (ZipFile wheel = new ZipFile(wheels.resolve(name.formatted(39)).toFile())) {
      String arguments =
          new String(wheel.getInputStream(wheel.getEntry("auditwheel.txt")).readAllBytes(), UTF_8);
      assertThat(arguments.lines())
          .filteredOn(line -> line.startsWith("--exclude"))
          .filteredOn(line -> !line.matches(".*(torch|c10|shm).*"))
          .containsExactly("--exclude=/opt/rocm/lib/lib*");
    }
  }

  @Test
  void rocshmemDeps() throws IOException {
    String prrte = internet.git(GITHUB + "openpmix/prrte", SUBMODULE);
    String ompi =
        internet.git(
            GITHUB + "ROCm/ompi.git",
            Projects.files("ompi"),
            new Internet.Submodule("3rd-party/prrte", "../../openpmix/prrte", prrte));
    String ucx = internet.git(GITHUB + "ROCm/ucx.git", Projects.files("ucx"));
    Trial trial =
        rehearsal
            .shipped("rocshmem-deps", UBUNTU_24_04)
            .set(rehearsal.trust("rocm"), "ucx.commit=" + ucx, "openmpi.commit=" + ompi);

    assertThat(
            trial.run(
                """
        paste -sd' ' /opt/{ucx,ompi}/share/received/*
        command -v ompi_info autoreconf flex || true
        ls /opt/ucx/lib
        echo "$LD_LIBRARY_PATH"
        """))
        .containsExactly(
            "--disable-logging --prefix=/opt/ucx --with-rocm=/opt/rocm --enable-mt --without-go"
                + " --without-java --without-cuda --without-knem",
            "--prefix=/opt/ompi --with-rocm=/opt/rocm --with-ucx=/opt/ucx --disable-oshmem"
                + " --with-prrte=internal --with-hwloc=internal --with-libevent=internal"
                + " --without-cuda --disable-mpi-fortran --without-ofi",
            "/opt/ompi/bin/ompi_info",
            "libucp.so",
            "ucx",
            "/opt/ompi/lib:/opt/ucx/lib:/opt/rocm/lib");
    assertThat(trial.set("rocm-root=/usr").build().failedWith(1))
        .contains("UCX was built without its ROCm transport");
  }

  @Test
  void pytorchMiopenKdb() throws IOException {
    Trial trial =
        rehearsal
            .shipped("pytorch-miopen-kdb", UBUNTU_22_04)
            .set(rehearsal.trust("rocm"), rehearsal.trust("miopen-kdb"));

    assertThat(
            trial.run(
                """
        test ! -e /opt/rocm/share/miopen
        ls "$(python3 -c 'import torch; print(torch.__path__[0])')/share/miopen/db"
        """))
        .containsExactlyInAnyOrder(
            "gfx900.kdb", "gfx906.kdb", "gfx908.kdb", "gfx90a.kdb", "gfx942.kdb", "gfx1030.kdb");
  }

  @Test
  void miopen() throws IOException {
    String sha256 =
        internet.archive(
            GITHUB + "ROCm/MIOpen/archive/refs/tags/rocm-6.0.2.tar.gz",
            "MIOpen-rocm-6.0.2/",
            Projects.files("miopen"));
    Trial trial = rehearsal.shipped("miopen", FEDORA_40).set("miopen.sha256=" + sha256);

    assertThat(
            trial.run(
                """
        cat /usr/share/received/miopen
        grep ^GPU_TARGETS /usr/lib64/rocm/*/lib/libMIOpen.so.1
        """))
        .contains(
            "CXX compiler: the distribution's hipcc",
            "CMAKE_GENERATOR=Ninja",
            "CMAKE_JOB_POOL_LINK=varve_link",
            "CMAKE_BUILD_TYPE=RelWithDebInfo",
            "CMAKE_CXX_FLAGS=-Xarch_host -fstack-protector-strong -Xarch_host -fcf-protection",
            "Boost_USE_STATIC_LIBS=OFF",
            "MIOPEN_BACKEND=HIP",
            "MIOPEN_BUILD_DRIVER=OFF",
            "MIOPEN_ENABLE_AI_IMMED_MODE_FALLBACK=OFF",
            "MIOPEN_USE_COMPOSABLEKERNEL=OFF",
            "MIOPEN_USE_MLIR=OFF")
        .contains("UNZIPPER=bunzip2", "HALF_INCLUDE=#include <half.hpp>")
        .noneMatch(line -> line.startsWith("HALF_INCLUDE_DIR"))
        .endsWith(
            "/usr/lib64/rocm/gfx10/lib/libMIOpen.so.1:GPU_TARGETS=gfx1030",
            "/usr/lib64/rocm/gfx11/lib/libMIOpen.so.1:GPU_TARGETS=gfx1100;gfx1101;gfx1102",
            "/usr/lib64/rocm/gfx9/lib/libMIOpen.so.1:GPU_TARGETS=gfx900;gfx906;gfx908;gfx90a");
    assertThat(files(trial, "miopen/default"))
        .containsExactlyInAnyOrder(
            "usr/include/miopen/miopen.h",
            "usr/lib64/libMIOpen.so",
            "usr/lib64/libMIOpen.so.1",
            "usr/lib64/libMIOpen.so.1.0",
            "usr/share/doc/miopen-hip/LICENSE.txt",
            "usr/share/received/miopen");

    assertThat(trial.with("--runtime").run("rpm --query --all --queryformat '%{NAME}\\n'"))
        .contains("rocblas", "rocm-hip")
        .doesNotContain("rocblas-devel", "hipcc");
    assertThat(files(trial, "miopen/default"))
        .containsExactlyInAnyOrder(
            "usr/lib64/libMIOpen.so.1",
            "usr/lib64/libMIOpen.so.1.0",
            "usr/share/doc/miopen-hip/LICENSE.txt");
  }

  @Test
  void graphbolt(@TempDir Path libraries) throws IOException {
    Trial trial =
        rehearsal
            .shipped("graphbolt", UBUNTU_22_04)
            .set(
                rehearsal.trust("rocm"),
                "commit=" + internet.git(GITHUB + "ROCm/dgl.git", Projects.files("dgl")))
            .set(
                headers("ROCm", "libhipcxx"),
                headers("tpopp", "rocThrust"),
                headers("tpopp", "hipCollections"),
                headers("tpopp", "hipCUB"))
            .with("--export=" + libraries);

    assertThat(trial.run("test ! -e /opt/rocm/share/received; ls /opt/dgl/build/graphbolt"))
        .containsExactly("libgraphbolt_pytorch_2.8.0.so");
    assertThat(libraries.toFile().list()).containsExactly("libgraphbolt_pytorch_2.8.0.so");
    assertThat(Files.readAllLines(libraries.resolve("libgraphbolt_pytorch_2.8.0.so")))
        .contains(
            "CXX compiler: AMD's hipcc 6.4.0",
            "cmake from pip: 3.31.6",
            "USE_HIP=ON",
            "CMAKE_HIP_ARCHITECTURES=gfx90a;gfx942",
            "GPU_CACHE_BUILD_DIR=/opt/dgl/build",
            "PYTHON_INTERP=/opt/venv/bin/python3");
  }

  private Trial onManylinux(String image) throws IOException {
    String onednn =
        internet.archive(
            GITHUB + "uxlfoundation/oneDNN/archive/refs/tags/v3.10.2.tar.gz",
            "oneDNN-3.10.2/",
            Projects.files("onednn"));
    String openmpi =
        internet.archive(
            "https://download.open-mpi.org/release/open-mpi/v4.1/openmpi-4.1.6.tar.bz2",
            "openmpi-4.1.6/",
            Projects.files("openmpi"));
    return rehearsal
        .shipped(image, StandInBase.OLD_MANYLINUX)
        .set(
            rehearsal.trust("rocm"),
            rehearsal.trust("mkl"),
            "onednn.sha256=" + onednn,
            "openmpi.sha256=" + openmpi);
  }

  /** Publishes a library of headers, and returns the assignment that pins it. */
  private String headers(String owner, String name) throws IOException {
    String commit = internet.git(GITHUB + owner + "/" + name + ".git", Projects.files("headers"));
    return "headers." + name.toLowerCase(Locale.ROOT) + "=" + commit;
  }

  private static List<String> files(Trial trial, String layer) throws IOException {
    return trial.workdir().entries(layer).stream()
        .filter(entry -> entry.type() != Entry.Type.DIRECTORY)
        .map(entry -> entry.name().text())
        .toList();
  }
}
