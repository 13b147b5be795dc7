"""Loads the library named on the command line, and calls its operator."""

import sys

import torch

torch.ops.load_library(sys.argv[1])
squares = torch.ops.example.square(torch.tensor([1.0, 2.0, 3.0])).tolist()
print("PyTorch", torch.__version__, "says", squares)
assert squares == [1, 4, 9]
