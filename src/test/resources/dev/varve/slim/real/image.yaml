description: Debian's ROCm libraries, and a program that checks their bundles with no GPU.
base: {bootstrap: forky}
layers:
  - name: hip
    packages: [ccache, cmake, g++, hipcc, libamdhip64-dev, make]
  - name: libraries
    packages:
      - {when: system.codename == 'trixie', then: librccl-dev}
      - librocblas-dev
      - librocsolver-dev
      - librocsparse-dev
  - name: check
    sources: [bundles.c, check.sh, version.c]
    run: |
      mkdir /opt/check && cp check.sh version.c /opt/check && cd /opt/check
      gcc -rdynamic /src/bundles.c -lamd_comgr -o bundles
      printf '#include <hip/hip_runtime.h>\nstatic __global__ void k() {}\nvoid NAME() { k<<<1, 1>>>(); }\n' >k.hip
      for name in one two; do
        hipcc -fPIC -c -DNAME=$name --offload-arch=gfx1030,gfx1100,gfx90a $COMPRESS k.hip -o $name.o
      done
      hipcc --offload-arch=gfx1100 -shared one.o two.o -o libown.so
    build-env:
      COMPRESS: ${{ if(system.codename == 'trixie', '', '--offload-compress') }}
