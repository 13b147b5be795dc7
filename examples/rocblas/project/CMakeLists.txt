cmake_minimum_required(VERSION 3.21)
project(blas_check LANGUAGES CXX)

# hip::device turns GPU_TARGETS into the compiler's flags.
find_package(hip REQUIRED)
find_package(rocblas REQUIRED)

add_executable(blas-check blas_check.cpp)
target_link_libraries(blas-check PRIVATE hip::device roc::rocblas)
install(TARGETS blas-check)
