cmake_minimum_required(VERSION 3.21)
project(app LANGUAGES CXX)
find_package(hip REQUIRED)

add_executable(app main.hip)
set_source_files_properties(main.hip PROPERTIES LANGUAGE CXX)
target_link_libraries(app PRIVATE hip::device)
install(TARGETS app)

file(GLOB parts part*.cpp)
if(parts)
  add_library(parts OBJECT ${parts})
  target_link_libraries(app PRIVATE parts)
endif()
