# Writes down what CMake was given, and installs that as share/received/PROJECT.
set(CMAKE_CXX_COMPILER "$ENV{CXX}" CACHE STRING "")
foreach(language C CXX)
  if(CMAKE_${language}_COMPILER)
    execute_process(COMMAND ${CMAKE_${language}_COMPILER} OUTPUT_VARIABLE says
                    COMMAND_ERROR_IS_FATAL ANY)
    string(APPEND text "${language} compiler: ${says}")
  endif()
endforeach()

get_cmake_property(names CACHE_VARIABLES)
foreach(name IN LISTS names)
  string(APPEND text "${name}=${${name}}\n")
endforeach()
string(APPEND text "cmake from pip: $ENV{CMAKE_FROM_PIP}\n")

set(record "${CMAKE_BINARY_DIR}/${PROJECT_NAME}")
file(WRITE "${record}" "${text}")
install(FILES "${record}" DESTINATION share/received)
