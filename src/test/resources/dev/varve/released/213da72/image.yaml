base: {rootfs: base.tar}
targets: [gfx1100]
env: {GREETING: hello}
layers:
  - name: dated
    packages:
      install: [dated]
      repositories:
        - name: tests
          url: http://127.0.0.1:18931
          suite: stable
          key: {url: "http://127.0.0.1:18931/key.asc", fingerprints: [6B065125E3EC7352645E1F1E25183E75D10F334E]}
    exclude: ["**/dpkg/status*", "**/var/cache", "**/var/lib/apt"]

  - name: kernels
    needs: []
    run: mkdir -p /opt/rocblas/library && touch /opt/rocblas/library/lazy_gfx{908,1100}.dat

  - name: tool
    needs: [dated, kernels]
    hip: true
    sources: [app]
    parameters: {mode: fast}
    runtime: [/tool/word]
    exclude: [/tool/doc]
    export: /tool/mode
    run: mkdir -p /tool/doc && echo "$PARAM_MODE" >/tool/mode && cp word /tool
