// torch.ops.example.square. Debian's PyTorch has only CPU tensors, so square.hip does the copying.
#include <ATen/core/Tensor.h>
#include <torch/library.h>

void square_in_place(float* values, int64_t count);

static at::Tensor square(const at::Tensor& input) {
  at::Tensor result = input.clone(at::MemoryFormat::Contiguous);
  square_in_place(result.data_ptr<float>(), result.numel());
  return result;
}

TORCH_LIBRARY(example, library) { library.def("square", square); }
