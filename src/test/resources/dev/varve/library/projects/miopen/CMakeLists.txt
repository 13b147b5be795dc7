cmake_minimum_required(VERSION 3.22)
project(miopen NONE)

# These fail, or name what is absent, until the layer's edits are made.
include(cmake/ClangTidy.cmake)
set(UNZIPPER lbunzip2 bunzip2 CACHE STRING "")
find_path(HALF_INCLUDE_DIR half/half.hpp)
file(STRINGS src/tensor.cpp line)
set(HALF_INCLUDE "${line}" CACHE STRING "")
add_subdirectory(test)
add_subdirectory(speedtests)

function(check_cxx_compiler_flag)
endfunction()
if(${MIOPEN_hip_VERSION_FLAT} GREATER_EQUAL 500723302)
endif()

include(record.cmake)
foreach(name libMIOpen.so libMIOpen.so.1)
  install(FILES ${record} DESTINATION ${CMAKE_INSTALL_LIBDIR} RENAME ${name})
endforeach()
# Like the real library, it is compiled and holds no device code.
install(FILES /bin/true DESTINATION ${CMAKE_INSTALL_LIBDIR} RENAME libMIOpen.so.1.0)
install(FILES ${record} DESTINATION include/miopen RENAME miopen.h)
install(FILES ${record} DESTINATION share/doc/miopen-hip RENAME LICENSE.txt)
install(FILES ${record} DESTINATION share/miopen/db RENAME gfx90878.db)
install(FILES ${record} DESTINATION bin RENAME install_precompiled_kernels.sh)
