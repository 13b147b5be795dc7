base: {rootfs: base.tar}
targets: [gfx1100]
env: {GREETING: hello}
layers:
  - name: tiny
    packages:
      install: [tiny]
      repositories:
        - name: tests
          url: http://127.0.0.1:18931
          suite: stable
          key: {url: "http://127.0.0.1:18931/key.asc", fingerprints: [95964CC43B16F6E34A94A965703B6E105281A82A]}
    exclude: ["**/dpkg/status*", "**/var/cache", "**/var/lib/apt"]

  - name: kernels
    needs: []
    run: mkdir -p /opt/rocblas/library && touch /opt/rocblas/library/lazy_gfx{908,1100}.dat

  - name: tool
    needs: [tiny]
    parameters: {mode: fast}
    paths: {PATH: /tool}
    runtime: [/tool/libtool.so]
    export: /tool/mode
    run: mkdir /tool && echo "$PARAM_MODE" >/tool/mode && touch /tool/libtool.so && ln -s gone /tool/link

  - {name: cpu, needs: [], hip: true, run: touch /cpu}
