#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void twice(float* values) { values[threadIdx.x] *= 2; }

int main() { std::puts("built"); }
