#include <hip/hip_runtime.h>

#include <cstdio>
#include <string>

std::string part1();

__global__ void twice(float* values) { values[threadIdx.x] *= 2; }

int main() { std::puts(part1().c_str()); }
