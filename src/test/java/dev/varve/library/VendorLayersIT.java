package dev.varve.library;

import static dev.varve.library.StandInBase.MANYLINUX;
import static dev.varve.library.StandInBase.UBUNTU_22_04;
import static dev.varve.library.StandInBase.UBUNTU_24_04;
import static dev.varve.library.StandInPackages.RADEON;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.tar.Entry;
import dev.varve.testing.SignedRepository;
import dev.varve.testing.TestPackage;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The shipped rocm, mkl and miopen-kdb layers, with real apt, dnf and pip. */
@ExtendWith(Rehearsal.Shared.class)
@Tag("long")
class VendorLayersIT {
  private static final String ROCM = "layers: [{uses: rocm}]";
  private static final String KERNELS =
      """
      layers:
        - name: pytorch
          run: |
            mkdir /usr/lib/python3/dist-packages/torch
            echo 'class version: hip = "6.3.42131"' >/usr/lib/python3/dist-packages/torch/__init__.py
        - uses: miopen-kdb
      """;

  private final Rehearsal rehearsal;
  private final Internet internet;

  VendorLayersIT(Rehearsal rehearsal) {
    this.rehearsal = rehearsal;
    this.internet = rehearsal.internet();
  }

  @ParameterizedTest
  @EnumSource(names = {"MANYLINUX", "UBUNTU_24_04"})
  void installsRocmAndMklInPreferenceToTheDistributionsPackages(StandInBase base)
      throws IOException {
    Trial trial =
        rehearsal
            .written(base, "layers: [{uses: rocm}, {uses: mkl}]")
            .set(rehearsal.trust("rocm"), rehearsal.trust("mkl"));

    assertThat(
            trial.run(
                """
        test ! -e /usr/bin/hipcc
        hipcc
        amdclang++
        ls "$MKLROOT/include"
        cat "$MKLROOT/share/doc/mkl/licensing/license.txt"
        grep -rhoE 'https?://[^/]+' /etc/apt/sources.list.d /etc/yum.repos.d --exclude=distribution.repo |
          cut -d. -f2- | sort -u
        """))
        .containsExactly(
            "AMD's hipcc 7.2.0",
            "AMD's amdclang++",
            "mkl.h",
            "Intel's terms",
            "radeon.com",
            "repos.intel.com");
  }

  @ParameterizedTest
  @EnumSource(names = {"MANYLINUX", "UBUNTU_22_04"})
  void putsKernelsIntoTorchWithoutInstallingTheirPackage(StandInBase base) throws IOException {
    Trial trial =
        rehearsal
            .written(base, KERNELS)
            .set(rehearsal.trust("miopen-kdb"))
            .with("--targets=gfx90a:xnack+,gfx1100");

    assertThat(trial.build().succeeded().err())
        .contains("no kernel database for gfx1100", "torch.version.hip is 6.3.42131");
    assertThat(trial.workdir().entries("miopen-kdb"))
        .filteredOn(entry -> entry.type() == Entry.Type.FILE)
        .map(entry -> entry.name().text())
        .containsExactly("usr/lib/python3/dist-packages/torch/share/miopen/db/gfx90a.kdb");
  }

  @Test
  void bringsACompilerOpenMpAndCppHeadersThatTheSdkOf71Lacks() throws IOException {
    internet.rpm(
        RADEON + "/rocm/el8/7.1/main",
        StandInPackages.sdk("7.1.0", "devel").toArray(TestPackage[]::new));
    internet.rpm(RADEON + "/graphics/7.1/el/8/main/x86_64");
    Trial trial =
        rehearsal
            .written(MANYLINUX, "layers: [{uses: rocm}, {name: query, run: rpm -qa}]")
            .set(rehearsal.trust("rocm"), "rocm.version=7.1.0");

    assertThat(trial.run("hipcc -fopenmp; rpm --query gcc-c++"))
        .containsExactly("AMD's hipcc 7.1.0", "gcc-c++-8.5-1.x86_64");
    assertThat(trial.workdir().entries("query")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"MANYLINUX, 0", "UBUNTU_24_04, 1"})
  void installsRocm10ForTheTargetsAlone(StandInBase base, String patch) throws IOException {
    String host = "https://stable.repo.amd.com/rocm";
    String[] gpus = {"gfx942", "gfx1200", "gfx1250"};
    internet.key(host + "/gpg/packages.gpg");
    if (base == MANYLINUX) {
      internet.rpm(
          host + "/core/packages/rhel8/x86_64",
          StandInPackages.perGpu("10.2", patch, "devel", gpus));
    } else {
      internet.deb(
          host + "/core/packages/ubuntu2404",
          "stable",
          StandInPackages.perGpu("10.2", patch, "dev", gpus));
    }
    Trial trial =
        rehearsal
            .written(base, ROCM)
            .set(rehearsal.trust("rocm"), "rocm.version=10.2.0")
            .with("--targets=gfx1200,gfx1250-strict");
    String script =
        "hipcc; ls \"$HIP_DEVICE_LIB_PATH\"; cd /opt/rocm/core; ls .kpack; ls -d include";

    assertThat(trial.build().succeeded().err().contains("gave ROCm 10.2."))
        .isEqualTo(!patch.equals("0"));
    assertThat(trial.run(script))
        .containsExactly(
            "AMD's hipcc 10.2." + patch,
            "ocml.bc",
            "blas_lib_gfx1200.kpack",
            "blas_lib_gfx1250.kpack",
            "include");
    assertThat(trial.with("--runtime").run("cd /opt/rocm/core; test ! -e include; ls .kpack"))
        .containsExactly("blas_lib_gfx1200.kpack", "blas_lib_gfx1250.kpack");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rocm", "mkl", "miopen-kdb"})
  void refusesAKeyThatIsNotTheVendors(String layer) throws IOException {
    Trial trial = rehearsal.written(UBUNTU_22_04, "layers: [{uses: " + layer + "}]");

    assertThat(trial.build().failedWith(1)).contains(internet.server().fingerprint());
  }

  @Test
  void refusesRepositoriesThatThePinnedKeyDidNotSign() throws IOException {
    try (SignedRepository other = new SignedRepository()) {
      String[] otherKey = {
        "rocm.key=" + other.key("key").url(), "rocm.fingerprints=" + other.fingerprint()
      };

      assertThat(rehearsal.written(UBUNTU_24_04, ROCM).set(otherKey).build().failedWith(1))
          .contains("is not signed");
      assertThat(rehearsal.written(MANYLINUX, ROCM).set(otherKey).build().failedWith(1))
          .contains("GPG check FAILED");
    }
  }

  @Test
  void refusesAnUnsignedRpm() throws IOException {
    internet.rpm(
        RADEON + "/rocm/el8/7.1.1/main", TestPackage.of("rocm-hip-sdk", "7.1.1").unsigned());
    internet.rpm(RADEON + "/graphics/7.1.1/el/8/main/x86_64");
    Trial installing =
        rehearsal.written(MANYLINUX, ROCM).set(rehearsal.trust("rocm"), "rocm.version=7.1.1");
    Trial unpacking =
        rehearsal
            .written(MANYLINUX, KERNELS)
            .set(rehearsal.trust("miopen-kdb"))
            .with("--targets=gfx942");

    assertThat(installing.build().failedWith(1))
        .contains("rocm-hip-sdk-7.1.1-1.x86_64.rpm is not signed");
    assertThat(unpacking.build().failedWith(1))
        .contains("miopen-hip-gfx942kdb-3.4.0-1.x86_64.rpm is not signed");
  }

  /** A deb has no signature of its own: the signed index holds its hash. */
  @Test
  void refusesADebThatTheSignedIndexDoesNotDescribe() throws IOException {
    String repository = RADEON + "/rocm/apt/7.1.1";
    internet.deb(repository, "noble", TestPackage.of("rocm-hip-sdk", "7.1.1"));
    internet.file(
        repository + "/pool/rocm-hip-sdk_7.1.1_amd64.deb", "Another file".getBytes(UTF_8));
    Trial trial =
        rehearsal.written(UBUNTU_24_04, ROCM).set(rehearsal.trust("rocm"), "rocm.version=7.1.1");

    assertThat(trial.build().failedWith(1))
        .contains("rocm-hip-sdk_7.1.1_amd64.deb")
        .containsIgnoringCase("expected");
  }

  @ParameterizedTest
  @CsvSource({
    "7.13.0, https://repo.amd.com/rocm/tarball",
    "7.14.1, https://repo.amd.com/rocm/tarball-multi-arch",
    "10.0.0, https://stable.repo.amd.com/rocm/core/tarball"
  })
  void unpacksTheRocksTarball(String version, String folder) throws IOException {
    String sha256 =
        internet.archive(
            folder + "/therock-dist-linux-gfx110X-all-" + version + ".tar.gz",
            "./",
            Map.of(
                "bin/hipcc",
                StandInPackages.saying(version),
                "lib/llvm/amdgcn/bitcode/ocml.bc",
                ""));
    Trial trial =
        rehearsal
            .written(UBUNTU_24_04, ROCM)
            .set(
                "rocm.from=tarball",
                "rocm.version=" + version,
                "rocm.family=gfx110X-all",
                "rocm.sha256=" + sha256);

    assertThat(trial.run("hipcc; realpath \"$ROCM_PATH\"; ls \"$HIP_DEVICE_LIB_PATH\""))
        .containsExactly(version, "/opt/rocm-" + version, "ocml.bc");
  }

  @Test
  void installsTheRocksPythonPackagesForTheTargets() throws IOException {
    String index = "https://repo.amd.com/rocm/whl-multi-arch/";
    StringBuilder extras = new StringBuilder();
    for (String extra : List.of("libraries", "devel", "device-gfx942", "device-gfx1100")) {
      internet.wheel(index, PythonProject.empty("rocm-sdk-" + extra, "7.14.0"));
      extras.append(
          "Provides-Extra: %1$s\nRequires-Dist: rocm-sdk-%1$s; extra == '%1$s'\n".formatted(extra));
    }
    internet.wheel(index, PythonProject.empty("setuptools", "80.0"));
    internet.sdist(
        index,
        new PythonProject(
            "rocm",
            "7.14.0",
            extras.toString(),
            List.of("rocm-sdk"),
            """
        import os, sys
        def main():
            root = os.path.dirname(__path__[0]) + "/_rocm_sdk_devel"
            if sys.argv[1:] == ["init"]:
                os.makedirs(root + "/bin")
                os.link(__file__, root + "/bin/hipcc")
            elif sys.argv[1:] == ["path", "--root"]:
                print(root)
        """));
    Trial trial =
        rehearsal
            .written(UBUNTU_24_04, ROCM)
            .set("rocm.from=pip", "rocm.version=7.14.0")
            .with("--targets=gfx942:xnack+");

    assertThat(
            trial.run(
                """
        stat --format='%h links' "$ROCM_PATH/bin/hipcc"
        cd -P "$ROCM_PATH/.." && ls -d rocm_sdk_*[^o]
        """))
        .containsExactly(
            "2 links", "rocm_sdk_devel", "rocm_sdk_device_gfx942", "rocm_sdk_libraries");
  }
}
