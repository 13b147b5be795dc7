package dev.varve.gpu.rocm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.tar.Name;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KernelFilesTest {
  @ParameterizedTest
  @CsvSource({
    "opt/rocm/lib/rocblas/library/TensileLibrary_lazy_gfx90a.dat, gfx90a",
    "opt/rocm/lib/rocblas/library/TensileLibrary_Type_HH_fallback_gfx1100.hsaco, gfx1100",
    "usr/lib/x86_64-linux-gnu/rocblas/2.47.0/library/Kernels.so-000-gfx90a-xnack+.hsaco, gfx90a",
    "opt/rocm/lib/hipblaslt/library/gfx942/extop.co, gfx942",
    "opt/rocm/lib/hipsparselt/library/TensileLibrary_gfx950.co, gfx950",
    "opt/rocm/lib/rocblas/library/TensileLibrary_gfx11-generic.co, gfx11-generic",
    "opt/rocm/lib/rocblas/library/TensileLibrary_gfx1350.co, gfx1350",
    "opt/rocm/share/miopen/db/gfx90878.db, gfx908",
    "opt/rocm/share/miopen/db/gfx90a68.HIP.fdb.txt, gfx90a",
    "opt/rocm/share/miopen/db/gfx942130.db, gfx942",
    "site-packages/torch/share/miopen/db/gfx1030_36.db, gfx1030",
    "site-packages/torch/lib/aotriton.images/amd-gfx11xx/flash/attn.aks2, gfx11xx",
    "opt/rocm/lib/rocblas/library/gfx1250-strict/TensileLibrary_lazy_gfx1250-strict.dat, gfx1250",
    "opt/rocm/.kpack/blas_lib_gfx120X.kpack, gfx120x",
    "opt/rocm/lib/rocblas/library/TensileLibrary_Type_HH_fallback.dat, ''",
    "opt/rocm/lib/rocblas/library/gfx90a/TensileLibrary_Type_HH_fallback.dat, ''",
    "opt/rocm/lib/rocblas/library/TensileLibrary.dat, ''",
    "opt/rocm/lib/hipblaslt/library/hipblasltTransform.hsaco, ''",
    "opt/rocm/lib/rocblas/library/shared_gfx90a_gfx942.co, ''",
    "opt/rocm/lib/rocblas/library/gfx90878.co, ''",
    "opt/gfx90a/rocblas/library/TensileLibrary.dat, ''",
    "opt/rocm/include/ck/gfx90a.hpp, ''"
  })
  void slicesOnlyWhatItRecognises(String path, String slice) {
    assertThat(KernelFiles.slice(Name.of(path)).orElse("")).isEqualTo(slice);
  }

  @ParameterizedTest
  @CsvSource({
    "gfx90a, gfx90a:xnack+;gfx1100, true",
    "gfx90a, '', true",
    "'', gfx1100, true",
    "gfx1101, gfx1100, false",
    "gfx11xx, gfx1151, true",
    "gfx110x, gfx1151, false",
    "gfx11xx, gfx11-generic, true",
    "gfx11xx, gfx1030, false",
    "gfx11-generic, gfx1102, true",
    "gfx11-generic, gfx1159, true",
    "gfx9-generic, gfx942, false",
    "gfx1101, gfx11-generic, true",
    "gfx1010, gfx10-3-generic, false",
    "gfx1250, gfx1250-strict, true",
    "gfx125x, gfx1250-strict, true",
    "gfx12-5-generic, gfx1250-strict, true",
    "gfx12-generic, gfx1250, false",
    "gfx90a, amdgcnspirv, true"
  })
  void keepsEverySliceThatATargetMayLoad(String slice, String targets, boolean kept) {
    assertThat(KernelFiles.serves(slice, Targets.parse(targets))).isEqualTo(kept);
  }
}
