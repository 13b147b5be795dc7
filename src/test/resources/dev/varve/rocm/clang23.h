// What the HIP headers of forky expect, and Clang 23 no longer provides.
extern "C" __attribute__((device)) double __ocml_floor_f64(double),
    __ocml_rint_f64(double), __ocml_ceil_f64(double);
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
