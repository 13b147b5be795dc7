cmake_minimum_required(VERSION 3.21)
project(stack_check LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 17)

find_package(hip REQUIRED)
find_package(rocblas REQUIRED)
find_package(dnnl CONFIG REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_path(MKL_INCLUDE_DIR mkl.h PATH_SUFFIXES mkl REQUIRED)
find_library(MKL_LIBRARY mkl_rt REQUIRED)

# hipcc is the C++ compiler, and hip::device turns GPU_TARGETS into its flags.
add_library(gpu OBJECT gpu.hip)
set_source_files_properties(gpu.hip PROPERTIES LANGUAGE CXX)
target_link_libraries(gpu PRIVATE hip::device roc::rocblas)

add_executable(stack-check stack_check.cpp)
target_include_directories(stack-check PRIVATE ${MKL_INCLUDE_DIR})
# A static oneDNN leaves its OpenMP runtime, which is GCC's, to whoever links it.
target_link_libraries(stack-check PRIVATE gpu hip::device roc::rocblas DNNL::dnnl gomp ${MKL_LIBRARY})

add_executable(mpi-check mpi_check.c)
target_link_libraries(mpi-check PRIVATE MPI::MPI_C)

install(TARGETS stack-check mpi-check)
