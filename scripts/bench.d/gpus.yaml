description: Debian's rocRAND, whose HIP files are compiled by GPU or directly. The layer lists its objects.
parameters:
  launcher: {description: What each compile goes through; env for none., default: ccache}
base: {bootstrap: trixie}
layers:
  - name: hip
    packages: [ccache, cmake, g++, hipcc, libamdhip64-dev, make]
  - name: libraries
    packages: [rocm-cmake]
  - uses: opt-rocm
  - name: project
    hip: true
    ccache: true
    sources: [{debian: rocrand, suite: trixie}]
    build-env:
      LAUNCHER: ${{ launcher }}
    run: |
      # Both ways get one unit id for each source file, which is the last argument.
      echo 'exec "$LAUNCHER" "$@" -cuid="${*: -1}"' >launch
      cmake -B build -DCMAKE_CXX_COMPILER=hipcc -DCMAKE_CXX_COMPILER_LAUNCHER='bash;/src/launch' \
        -DBUILD_HIPRAND=OFF -DAMDGPU_TARGETS="$GPU_TARGETS" -DGPU_TARGETS="$GPU_TARGETS"
      cmake --build build --target install
      find build/library -name '*.o' -exec sha256sum {} + | sort >/objects
