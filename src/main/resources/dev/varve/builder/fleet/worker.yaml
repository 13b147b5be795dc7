description: What a fleet's worker needs besides Varve itself.
base: {bootstrap: trixie}
layers:
  - name: worker
    packages:
      [ca-certificates, crun, debian-archive-keyring, default-jre-headless, git, git-lfs, gpg, mmdebstrap, mount]
