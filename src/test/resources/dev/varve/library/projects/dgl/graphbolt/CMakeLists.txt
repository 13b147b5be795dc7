cmake_minimum_required(VERSION 3.24)
project(graphbolt NONE)
find_file(MIOPEN libMIOpen.so PATH_SUFFIXES lib REQUIRED)
foreach(name libhipcxx rocThrust hipCollections hipCUB)
  find_file(${name} ${name} PATH_SUFFIXES share/received REQUIRED)
endforeach()

if(NOT PYTHON_INTERP)
  find_program(PYTHON_INTERP python3)
endif()
execute_process(
  COMMAND ${PYTHON_INTERP} -c "import torch; print(torch.__version__.split('+')[0], end='')"
  OUTPUT_VARIABLE torch COMMAND_ERROR_IS_FATAL ANY)

include(../record.cmake)
add_custom_target(library ALL ${CMAKE_COMMAND} -E copy ${record} libgraphbolt_pytorch_${torch}.so)
