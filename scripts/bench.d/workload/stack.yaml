base: {bootstrap: trixie, components: [main, non-free]}
targets: [gfx90a, gfx1030, gfx1100]
command: [app]
layers:
  - {name: tools, packages: [ccache, cmake, g++, make]}
  - {name: hip, packages: [hipcc, libamdhip64-dev]}
  - {name: mkl, packages: [libmkl-dev]}
  - name: app
    needs: [hip]
    hip: true
    ccache: true
    sources: [{path: app}]
    cmake: {options: {CMAKE_CXX_COMPILER: clang++-17}}
