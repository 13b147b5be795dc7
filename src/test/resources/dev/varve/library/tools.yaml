description: The test base that has both apt and dnf, with the real tools that stand-in projects use.
layers:
  - name: tools
    network: true
    run: |
      apt-get -o Acquire::Check-Valid-Until=false update
      apt-get install --yes --no-install-recommends cmake make ninja-build
      rm -r /var/lib/apt/lists/* /var/cache/apt/* /etc/apt/sources.list*
      mkdir /etc/apt/sources.list.d
