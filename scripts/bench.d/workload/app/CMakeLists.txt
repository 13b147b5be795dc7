cmake_minimum_required(VERSION 3.21)
project(app LANGUAGES CXX)
find_package(hip REQUIRED)

file(GLOB parts part*.cpp)
add_library(parts STATIC ${parts})
target_compile_options(parts PRIVATE -xc++)

add_executable(app main.hip)
set_source_files_properties(main.hip PROPERTIES LANGUAGE CXX)
target_link_libraries(app PRIVATE parts hip::device)
install(TARGETS app)
