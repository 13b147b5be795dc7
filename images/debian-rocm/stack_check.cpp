// Asks each library for a result that is known, and fails if one differs.
#include <mkl.h>

#include <cstdio>
#include <cstdlib>
#include <oneapi/dnnl/dnnl.hpp>
#include <vector>

using Floats = std::vector<float>;

bool has_gpu();
Floats square_on_gpu(Floats values);
Floats multiply_on_gpu(Floats matrices);

namespace {

// The product of two 2x2 matrices.
Floats multiply(const Floats& a, const Floats& b) {
  // MKL's default threading needs Intel's OpenMP runtime, which Debian does not have.
  mkl_set_threading_layer(MKL_THREADING_SEQUENTIAL);
  Floats product(4);
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 1, a.data(), 2, b.data(), 2, 0,
              product.data(), 2);
  return product;
}

// A 3x3 image under a 2x2 filter.
Floats convolve(Floats image, Floats filter) {
  using dnnl::memory;
  const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  const auto square = [&](memory::dim side, Floats& data) {
    return memory({{1, 1, side, side}, memory::data_type::f32, memory::format_tag::abcd}, cpu,
                  data.data());
  };
  Floats result(4);
  const memory source = square(3, image), weights = square(2, filter), target = square(2, result);
  const dnnl::convolution_forward::primitive_desc convolution(
      cpu, dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
      source.get_desc(), weights.get_desc(), target.get_desc(), {1, 1}, {0, 0}, {0, 0});
  dnnl::stream stream(cpu);
  dnnl::convolution_forward(convolution)
      .execute(stream,
               {{DNNL_ARG_SRC, source}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_DST, target}});
  stream.wait();
  return result;
}

bool check(const char* what, const Floats& found, const Floats& expected) {
  std::printf("%s:", what);
  for (const float value : found) {
    std::printf(" %g", value);
  }
  std::puts(found == expected ? " (right)" : " (WRONG)");
  return found == expected;
}

// A simulated GPU takes kernels and computes nothing, so there it is enough that the calls succeed.
bool check_gpu(const char* what, const Floats& found, const Floats& expected) {
  if (std::getenv("VARVE_SIMULATED_GPU") && !found.empty()) {
    std::printf("%s: dispatched\n", what);
    return true;
  }
  return check(what, found, expected);
}

}  // namespace

int main() {
  bool ok = check("MKL sgemm", multiply({1, 2, 3, 4}, {5, 6, 7, 8}), {19, 22, 43, 50});
  ok &= check("oneDNN convolution", convolve({1, 2, 3, 4, 5, 6, 7, 8, 9}, {1, 2, 3, 4}),
              {37, 47, 67, 77});
  if (has_gpu()) {
    ok &= check_gpu("HIP kernel", square_on_gpu({1, 2, 3}), {1, 4, 9});
    ok &= check_gpu("rocBLAS sgemm", multiply_on_gpu({1, 3, 2, 4, 5, 7, 6, 8, 0, 0, 0, 0}),
                    {1, 3, 2, 4, 5, 7, 6, 8, 19, 43, 22, 50});
  } else {
    std::puts("HIP kernel: not run, since there is no GPU");
  }
  return ok ? 0 : 1;
}
