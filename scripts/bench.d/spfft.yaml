description: Debian's SpFFT, compiled through the caches or directly. The layer lists its objects.
parameters:
  launcher: {description: What each compile goes through; env for nothing., default: ccache}
base: {bootstrap: trixie}
layers:
  - name: hip
    packages: [ccache, cmake, g++, hipcc, libamdhip64-dev, make]
  - name: libraries
    packages: [libfftw3-dev, libhipfft-dev, librocfft-dev]
  - uses: opt-rocm
  - name: project
    hip: true
    ccache: true
    sources: [{debian: spfft, suite: trixie}]
    build-env:
      LAUNCHER: ${{ launcher }}
      # CMake's trial compiles go by these.
      CMAKE_C_COMPILER_LAUNCHER: ${{ launcher }}
      CMAKE_CXX_COMPILER_LAUNCHER: ${{ launcher }}
      CMAKE_HIP_COMPILER_LAUNCHER: ${{ launcher }}
    run: |
      # Both ways get one unit id for each source file, which is the last argument.
      echo 'exec "$LAUNCHER" "$@" -cuid="${*: -1}"' >launch
      cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_HIP_ARCHITECTURES="$GPU_TARGETS" \
        -DCMAKE_HIP_COMPILER_LAUNCHER='bash;/src/launch' \
        -DSPFFT_GPU_BACKEND=ROCM -DSPFFT_MPI=OFF -DSPFFT_OMP=OFF
      cmake --build build --target install
      find build/src -name '*.o' -exec sha256sum {} + | sort >/objects
