# credentials.lock is this file's lock as it was written when locks kept credentials.
base: {rootfs: empty.tar}
system: debian:13
layers:
  - name: plain
    parameters: {git: {default: "ssh://git@a.test/x.git"}}
    build-env: {SCOPE: "https://a.test:8443/@scope"}
    sources:
      - {git: "${{ git }}", commit: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb}
      - {git: "git@a.test:y.git", commit: cccccccccccccccccccccccccccccccccccccccc}
    pip: {packages: [plain], index-url: "https://a.test/simple"}
    check: curl "https://me:$TOKEN@a.test"
  - name: private
    needs: []
    parameters: {url: {default: "https://me:s3cret@a.test"}}
    packages:
      install: [tool]
      repositories:
        - name: vendor
          url: ${{ url }}/apt
          suite: stable
          key: {url: "${{ url }}/key", fingerprints: 0123456789ABCDEF0123456789ABCDEF01234567}
  - name: above
    needs: [private]
    edits: [{files: a, find: b, replace: "https://me:s3cret@a.test"}]
    pip: {packages: [wheel], index-url: "https://me:s3cret@a.test/simple"}
