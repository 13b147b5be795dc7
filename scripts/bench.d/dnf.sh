# shellcheck shell=bash disable=SC2154 # scripts/bench sets checkout, work, shared, logs and varve
# The cold build with dnf, on rpms that are made of the files of the workload's debs.

# LOCK: prints the layer, name, address and hash of each deb that stack.yaml installs.
pinned_debs() {
  awk '/^[a-z]/ { layers = $1 == "layers:" }
    /^  [a-z]/ { layer = substr($1, 1, length($1) - 1) }
    $1 == "name:" { name = $2 }
    $1 == "url:" { url = $2 }
    $1 == "sha256:" && layers && layer != "blas" { print layer, name, url, substr($2, 8) }' "$1"
}

# FOLDER LAYER NAME URL HASH: makes one rpm, with Enterprise Linux 8's payload and no scripts.
# A package that the recipe names requires the rest of its layer, which FOLDER/debs lists.
make_rpm() {
  local top=$1/$3.build
  mkdir -p "$top"
  /usr/lib/apt/apt-helper -qq -o APT::Sandbox::User=root download-file "$4" "$top/deb" "SHA256:$5"
  {
    printf '%s\n' "Name: $3" 'Version: 1' 'Release: 1' "Summary: $3" 'License: none' 'AutoReqProv: no'
    if grep -qE "packages: .*[[ ]${3//+/[+]}[],]" "$1/stack.yaml"; then
      awk -v layer="$2" '$1 == layer { print "Requires:", $2 }' "$1/debs"
    fi
    printf '%s\n' %description %install "dpkg-deb --extract $top/deb %{buildroot}" %files '/*'
  } >"$top/spec"
  rpmbuild --quiet --nodeps --define "_topdir $top" --define "_dbpath $top/db" \
    --define '_binary_payload w2.xzdio' \
    --define '__os_install_post %{nil}' --define '_build_id_links none' -bb "$top/spec"
  mv "$top"/RPMS/*/*.rpm "$1"
  rm -rf "$top"
}

# FOLDER: signs its rpms with a new key, and indexes them.
sign_repository() (
  export GNUPGHOME=$work/gnupg
  install -d -m 700 "$GNUPGHOME"
  trap 'gpgconf --kill gpg-agent' EXIT
  gpg --batch --quiet --passphrase '' --quick-generate-key Benchmark rsa2048 sign never
  gpg --export --armor >"$1/key.asc"
  rpmsign --define '_gpg_name Benchmark' --define "__gpg $(type -P gpg)" --addsign "$1"/*.rpm >/dev/null
  createrepo_c --quiet --no-database --general-compress-type gz "$1"
)

# DEBS FOLDER: makes a repository of the debs listed, with the tests' dnf base beside it.
make_repository() {
  local draft=$logs/rpms.partial
  rm -rf "$logs"/rpms*
  mkdir "$draft"
  cp "$1" "$draft/debs"
  cp "$work/context/stack.yaml" "$draft"
  xargs -L 1 -P "$(nproc)" bash -euc "$(declare -f make_rpm)"'; make_rpm "$@"' make_rpm "$draft" <"$1"
  sign_repository "$draft"
  bash -euo pipefail "$checkout/src/test/resources/dev/varve/testing/enterprise-base.sh" "$draft/base.tar"
  mv "$draft" "$2"
}

# FOLDER: serves it on loopback until the benchmark ends, and sets $rpm_server to its address.
serve_rpms() {
  local pid
  : >"$shared/rpm-server"
  setpriv --pdeathsig TERM python3 -u -m http.server --bind 127.0.0.1 --directory "$1" 0 \
    >>"$shared/rpm-server" 2>&1 &
  pid=$!
  until [[ $(<"$shared/rpm-server") =~ http://127\.0\.0\.1:[0-9]+ ]]; do
    kill -0 "$pid" 2>/dev/null || die "the rpms' server did not start: $(<"$shared/rpm-server")"
    sleep 0.1
  done
  rpm_server=${BASH_REMATCH[0]}
}

# Makes $shared/dnf-base, which knows the repository. The rpms take minutes, and are kept.
prepare_dnf() {
  local rpms
  need rpmbuild:rpm createrepo_c:createrepo-c gpg-agent python3
  new_project
  lock_project
  pinned_debs "$work/context/stack.lock" >"$work/debs"
  rpms=$logs/rpms-$(cksum <"$work/debs" | cut -d ' ' -f 1)
  if [[ ! -d $rpms ]]; then
    say "Making rpms in $rpms"
    make_repository "$work/debs" "$rpms" >&2
  fi
  serve_rpms "$rpms"
  cat >"$work/dnf-base.yaml" <<YAML
base: rootfs:$rpms/base.tar
layers:
  - name: repository
    sources: [{path: $rpms/key.asc}]
    run: |
      printf '[bench]\nname=Benchmark\nbaseurl=$rpm_server\ngpgcheck=1\n' >/etc/yum.repos.d/bench.repo
      mkdir -p /etc/rpm
      echo '%__transaction_unshare %{nil}' >/etc/rpm/macros.unprivileged
      rpm --import key.asc
YAML
  quietly dnf-base varve "${varve[@]}" build "$work/dnf-base.yaml" --runner native --output "$shared/dnf-base"
}

# The workload on that base. BuildKit's cache mounts hold dnf's lists, and no package that is installed.
new_dnf_project() {
  new_project
  skopeo copy --quiet --dest-tls-verify=false "oci:$shared/dnf-base:latest" "docker://$registry/base"
  sed -i 's|/var/lib/apt/lists|/var/cache/dnf|' "$work/context/Dockerfile"
  printf '%s\n' '#!/bin/sh' 'exec dnf install --assumeyes --setopt=install_weak_deps=False "$@"' \
    >"$work/context/install-packages"
  if [[ ! -f $work/dnf.lock ]]; then
    fresh_runner
    quietly dnf-lock varve "${varve[@]}" lock "$work/context/stack.yaml" --runner native --base "$registry/base"
    cp "$work/context/stack.lock" "$work/dnf.lock"
  fi
  sed -E "s,127\.0\.0\.1:[0-9]+/base\b,$registry/base," "$work/dnf.lock" >"$work/context/stack.lock"
}

bench_dnf() {
  local tool
  [[ -v rpm_server ]] || prepare_dnf
  for tool in native engine buildkit; do
    new_dnf_project
    cold cold-dnf "$tool"
  done
}
