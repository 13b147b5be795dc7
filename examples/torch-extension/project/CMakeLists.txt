cmake_minimum_required(VERSION 3.21)
project(square LANGUAGES C CXX)

set(PYTHON_INTERP python3 CACHE STRING "The interpreter whose PyTorch to build against")
execute_process(
  COMMAND ${PYTHON_INTERP} -c "import torch; print(torch.utils.cmake_prefix_path, end='')"
  OUTPUT_VARIABLE torch_prefix
  COMMAND_ERROR_IS_FATAL ANY)
find_package(Torch REQUIRED HINTS ${torch_prefix})

# hip::device turns GPU_TARGETS into the compiler's flags.
find_package(hip REQUIRED)

add_library(kernel OBJECT square.hip)
set_source_files_properties(square.hip PROPERTIES LANGUAGE CXX)
set_target_properties(kernel PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(kernel PRIVATE hip::device)

add_library(square SHARED operator.cpp)
# hipcc would take it for HIP, in which PyTorch's headers need rocThrust.
target_compile_options(square PRIVATE -xc++)
target_compile_features(square PRIVATE cxx_std_17)
target_link_libraries(square PRIVATE kernel torch)
