description: Debian's rocRAND, compiled through the caches or directly. The layer lists its objects.
extends: spfft.yaml
layers:
  - name: libraries
    packages: [rocm-cmake]
  - name: project
    sources: [{debian: rocrand, suite: trixie}]
    run: |
      echo 'exec "$LAUNCHER" "$@" -cuid="${*: -1}"' >launch
      cmake -B build -DCMAKE_CXX_COMPILER=hipcc -DCMAKE_CXX_COMPILER_LAUNCHER='bash;/src/launch' \
        -DBUILD_HIPRAND=OFF -DAMDGPU_TARGETS="$GPU_TARGETS" -DGPU_TARGETS="$GPU_TARGETS"
      cmake --build build --target install
      find build/{library,tools} -name '*.o' -exec sha256sum {} + | sort >/objects
