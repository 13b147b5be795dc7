cmake_minimum_required(VERSION 3.22)
project(onednn NONE)
include(record.cmake)
install(FILES ${record} DESTINATION lib64 RENAME libdnnl.a)
