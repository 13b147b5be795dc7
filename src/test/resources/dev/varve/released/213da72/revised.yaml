extends: image.yaml
layers:
  - {name: tree, needs: [], caches: {tree: /tree}, run: touch /tree/made /made}
  - {name: compiled, needs: [], ccache: true, run: touch /compiled}
  - {name: secret, needs: [], secrets: [token], run: touch /secret}
  - {name: products, needs: [], sources: [built], run: cp kernel.o /}
  - {name: marked, needs: [], run: touch /marked && setfattr -n user.a%b -v 1 /marked}
