# shellcheck shell=bash disable=SC2034 # objects.sh reads what varve_link sets
# Brings to the compile cache what CMake runs without a compiler's launcher.

# Writes the files that varve_cmake gives to CMake.
varve_prepare_cmake() {
  # A shell that is running may have the old file mapped.
  rm -f /varve/ccache.d/hook.so
  /.varve/toolbox cmake_hook >/varve/ccache.d/hook.so
  varve_write_program /varve/ccache.d/cmake varve_cmake varve_takes_hook varve_may_include
  cat >/varve/ccache.d/launcher.cmake <<'CMAKE'
# A target takes its launcher when it is declared, but CMake reads the variable only when it enables HIP.
set(CMAKE_HIP_COMPILER_LAUNCHER ccache CACHE STRING "Compiler launcher for HIP.")
CMAKE
  cat >/varve/ccache.d/include.cmake <<'CMAKE'
# Sources anywhere else were not searched, and a build tree there may be used where these files are gone.
if("${CMAKE_SOURCE_DIR}/" MATCHES "^/src/" AND "${CMAKE_BINARY_DIR}/" MATCHES "^/src/")
  set(CMAKE_PROJECT_INCLUDE /varve/ccache.d/project.cmake CACHE FILEPATH "")
  set(CMAKE_PROJECT_CMAKE_TRY_COMPILE_INCLUDE /varve/ccache.d/project.cmake CACHE FILEPATH "")
  set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CMAKE_PROJECT_CMAKE_TRY_COMPILE_INCLUDE CACHE STRING "")
endif()
CMAKE
  cat >/varve/ccache.d/project.cmake <<'CMAKE'
# CMake obeys this property even where it has no variable for it.
if(CMAKE_VERSION VERSION_GREATER 3.23 AND NOT DEFINED CMAKE_HIP_LINKER_LAUNCHER AND NOT DEFINED ENV{CMAKE_HIP_LINKER_LAUNCHER})
  set(VARVE_HIP_LINKER_LAUNCHER /varve/ccache.d/link)
  define_property(TARGET PROPERTY HIP_LINKER_LAUNCHER INITIALIZE_FROM_VARIABLE VARVE_HIP_LINKER_LAUNCHER)
endif()
if(CMAKE_CXX_COMPILER MATCHES "/hipcc$" AND NOT CMAKE_CXX_LINKER_LAUNCHER)
  set(CMAKE_CXX_LINKER_LAUNCHER /varve/ccache.d/link)
endif()
# FindHIP knows no launcher. It writes a script for each object, which CMake reads once the project is configured.
if(CMAKE_VERSION VERSION_GREATER 3.19 AND NOT COMMAND varve_launch_find_hip)
  cmake_policy(PUSH)
  cmake_policy(VERSION 3.19)
  function(varve_launch_find_hip)
    if(COMMAND hip_add_library AND CMAKE_HIP_COMPILER_LAUNCHER STREQUAL "ccache")
      file(GLOB_RECURSE scripts "${CMAKE_BINARY_DIR}/*_generated_*.cmake.pre-gen")
      foreach(script IN LISTS scripts)
        file(READ "${script}" text)
        string(REPLACE "COMMAND \"\${__CC}\"\n    -c\n" "COMMAND ccache \"\${__CC}\"\n    -c\n" text "${text}")
        file(WRITE "${script}" "${text}")
      endforeach()
    endif()
  endfunction()
  cmake_policy(POP)
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL varve_launch_find_hip)
endif()
CMAKE
}

# PROGRAM: whether hook.c can be preloaded into it.
varve_takes_hook() {
  local path
  [[ ${VARVE_OBSERVES-} && -z ${LD_PRELOAD+set} ]] && path=$(type -P -- "$1") &&
    grep -qa /ld-linux-x86-64 <(head -c 4096 -- "$path")
}

# ARGUMENT...: succeeds only if the project has no use for the variables in include.cmake. It would find
# them set, and could then neither set them in the cache nor add to them.
varve_may_include() {
  local found=0
  [[ ! " $*" =~ \ -C|--preset|--toolchain|TOOLCHAIN_FILE && -z ${CMAKE_TOOLCHAIN_FILE-} ]] || return
  grep -rqsiE --include=CMakeLists.txt --include='*.cmake' --include='*.cmake.in' \
    'CMAKE_(PROJECT_INCLUDE|TRY_COMPILE_PLATFORM_VARIABLES)' /src || found=$?
  ((found == 1))
}

# PROGRAM ARGUMENT...: becomes CMake, for the key 'cmake' and for a script that calls it by that name.
varve_cmake() {
  local modes=' (-[EPN]|--(build|install|open|workflow|find-package|list-presets|system-information|version|help))'
  local scripts=(-C /varve/ccache.d/launcher.cmake)
  if (($# == 1)) || [[ " ${*:2}" =~ $modes || -z ${VARVE_OBSERVES-} || ${CMAKE_HIP_COMPILER_LAUNCHER-} != ccache ]]; then
    exec "$@"
  fi
  ! varve_may_include "${@:2}" || scripts+=(-C /varve/ccache.d/include.cmake)
  ! varve_takes_hook "$1" || export LD_PRELOAD=/varve/ccache.d/hook.so
  exec "$1" "${scripts[@]}" "${@:2}"
}

# COMPILER ARGUMENT...: links a program, or takes it from the cache. Any other command just runs.
varve_link() {
  local word previous='' program=a.out rule='' work trial='' entry='' outputs=() settings=(link) status=0
  unset OLDPWD
  for word; do
    [[ $previous != -o ]] || program=$word
    [[ ! $word =~ ^(-Wl,)?--dependency-file=([^,]+)$ ]] || rule=${BASH_REMATCH[2]}
    [[ ! $word =~ ^CMakeFiles/cmTC_[[:alnum:]]+\.dir/[^/]+\.o$ ]] || trial=$word
    previous=$word
  done
  # A trial's object has a random path, so its content is in the key, and it counts as an output.
  outputs=("$program" ${rule:+"$rule"} ${trial:+"$trial"})
  [[ ${1##*/} =~ $VARVE_COMPILER_NAMES && ! " $* " =~ \ -(c|r|shared)\  ]] || exec "$@"
  varve_may_keep "$@" || exec "$@"
  varve_add_variables ''
  varve_name_entry commands "${settings[@]}" "$@" || exec "$@"
  if varve_recall /dev/null "${outputs[@]}" '&1' '&2' '&3' 3>/dev/null; then
    exec chmod +x -- "$program"
  fi
  varve_make_work_folder || exec "$@"
  export CCACHE_DISABLE=1 VARVE_LAUNCHED=1
  varve_observe_whole "$@"
  # A large program would push many objects out.
  [[ -x $program && $(wc -c <"$program") -lt 64000000 ]] || entry=''
  [[ -z $trial ]] || touch -- "$trial"
  varve_finish_command "$status"
}
