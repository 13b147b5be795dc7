extends: image.yaml
layers:
  - {name: sources, needs: [], sources: [app], run: cp word /word}
  - {name: tree, needs: [], caches: {tree: /tree}, run: touch /tree/made /made}
  - {name: hip, needs: [kernels], hip: true, run: ls /opt/rocblas/library >/seen}
  - {name: exclude, needs: [], exclude: [/a/doc], run: mkdir -p /a/doc}
  - {name: secret, needs: [], secrets: [token], run: touch /secret}
  - {name: model, needs: [], run: "mkdir -p /miopen/db && touch /miopen/db/gfx908{.tn.model,78.db}"}
