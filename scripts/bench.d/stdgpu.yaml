description: Debian's stdgpu and its examples, compiled through the caches or directly. The layer lists its objects.
extends: spfft.yaml
layers:
  - name: libraries
    packages: [librocprim-dev, librocthrust-dev]
  - name: project
    sources: [{debian: stdgpu, suite: trixie}]
    run: |
      echo 'exec "$LAUNCHER" "$@" -cuid="${*: -1}"' >launch
      # Its tests, benchmarks and manual would download what they need.
      cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_HIP_ARCHITECTURES="$GPU_TARGETS" \
        -DCMAKE_CXX_COMPILER="$HIPCXX" -DCMAKE_HIP_COMPILER_LAUNCHER='bash;/src/launch' \
        -DSTDGPU_BACKEND=STDGPU_BACKEND_HIP -DSTDGPU_BUILD_{TESTS,BENCHMARKS}=OFF -DFETCHCONTENT_FULLY_DISCONNECTED=ON
      cmake --build build
      find build/examples -type f -executable -exec cp -t /usr/local/bin {} +
      find build/{src,examples} -name '*.o' -exec sha256sum {} + | sort >/objects
