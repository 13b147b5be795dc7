// A convolution and a transform, with the time that each takes the first time.
#include <hip/hip_runtime_api.h>
#include <miopen/miopen.h>
#include <rocfft/rocfft.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

#define OK(call)         \
  if (int status = call) \
  std::printf("%s gives %d\n", #call, status), std::exit(1)

static void *buffer() {
  void *memory;
  OK(hipMallocAsync(&memory, 16 << 20, nullptr));
  return memory;
}

static miopenTensorDescriptor_t tensor(int n, int c, int h, int w) {
  miopenTensorDescriptor_t shape;
  OK(miopenCreateTensorDescriptor(&shape));
  OK(miopenSet4dTensorDescriptor(shape, miopenFloat, n, c, h, w));
  return shape;
}

// As PyTorch does it: a search that times each candidate, and then the best.
static void convolve() {
  miopenHandle_t miopen;
  miopenConvolutionDescriptor_t how;
  miopenConvAlgoPerf_t best;
  int found;
  float one = 1, zero = 0;
  OK(miopenCreate(&miopen));
  OK(miopenCreateConvolutionDescriptor(&how));
  OK(miopenInitConvolutionDescriptor(how, miopenConvolution, 3, 3, 2, 2, 1, 1));
  auto in = tensor(1, 3, 224, 224), filter = tensor(64, 3, 7, 7), out = tensor(1, 64, 112, 112);
  void *x = buffer(), *w = buffer(), *y = buffer(), *room = buffer();
  OK(miopenFindConvolutionForwardAlgorithm(miopen, in, x, filter, w, how, out, y, 1, &found, &best,
                                           room, 16 << 20, false));
  OK(miopenConvolutionForward(miopen, &one, in, x, filter, w, how, best.fwd_algo, &zero, out, y,
                              room, 16 << 20));
}

static void transform() {
  rocfft_plan plan;
  size_t length = 1000;
  void *data = buffer();
  OK(rocfft_setup());
  OK(rocfft_plan_create(&plan, rocfft_placement_inplace, rocfft_transform_type_complex_forward,
                        rocfft_precision_single, 1, &length, 1, nullptr));
  OK(rocfft_execute(plan, &data, nullptr, nullptr));
}

static void timed(const char *name, void call()) {
  auto start = std::chrono::steady_clock::now();
  call();
  OK(hipDeviceSynchronize());
  std::printf("%s: %.2f s\n", name,
              std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

int main() {
  OK(hipInit(0));
  timed("convolution", convolve);
  timed("transform", transform);
}
