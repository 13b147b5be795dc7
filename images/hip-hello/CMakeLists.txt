cmake_minimum_required(VERSION 3.21)
project(hip_hello LANGUAGES CXX)

# Debian keeps ROCm under /usr, where CMake's own HIP language does not look for it.
# So hipcc is the C++ compiler, and hip::device turns GPU_TARGETS into its flags.
find_package(hip REQUIRED)

add_executable(hip-hello hello.hip)
set_source_files_properties(hello.hip PROPERTIES LANGUAGE CXX)
target_link_libraries(hip-hello PRIVATE hip::device)

list(JOIN GPU_TARGETS " " targets)
target_compile_definitions(hip-hello PRIVATE "BUILT_FOR=\"${targets}\"")

install(TARGETS hip-hello)
