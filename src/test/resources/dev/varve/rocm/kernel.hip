// One empty kernel, named by -DNAME, so that one source makes many translation units.
#include <hip/hip_runtime.h>

extern "C" __global__ void NAME() {}
