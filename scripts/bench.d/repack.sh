# shellcheck shell=bash disable=SC2154 # scripts/bench sets checkout, work and shared
# Repacks two tags that Docker built a package apart, beside skopeo compressing one anew.

# Both go into the layout $work/tags, as gzip. The second has jq in its lowest layer.
build_two_tags() {
  local tag
  new_project
  fresh_runner
  for tag in old new; do
    [[ $tag == old ]] || list_packages ccache 'jq ccache'
    with_buildkit hip gfx1100
    quietly "repack-$tag" buildkit "${command[@]}"
    skopeo copy --quiet --src-tls-verify=false "docker://$registry/buildkit:hip" "oci:$work/tags:$tag"
  done
}

bench_repack() {
  local options=(--compression zstd --output) differences=$shared/differences.json
  [[ -d $work/tags ]] || build_two_tags
  clear_runner
  timed repack varve "${varve[@]}" repack "$work/tags:old" "${options[@]}" "$work/old"
  timed repack skopeo skopeo copy --quiet --dest-compress-format zstd "oci:$work/tags:old" "oci:$work/copy:latest"
  quietly repack-new varve "${varve[@]}" repack "$work/tags:new" "${options[@]}" "$work/new"

  # diff exits with 1 for any difference, so what it printed is what counts.
  "${varve[@]}" diff "$work/tags:new" "$work/new" --json >"$differences" || true
  [[ $(jq '.files + .configuration | length' "$differences") == 0 ]] || die "repack changed the image"
  "${varve[@]}" diff "$work/old" "$work/new" --json >"$differences" || true
  jq --exit-status 'any(.packages[]; .name | startswith("deb jq"))' "$differences" >/dev/null ||
    die "the second tag should add jq"
  record repack-new varve "$(jq '.pull / 100000 | round / 10' "$differences")"
  record repack-size varve "$(jq '.size / 1000000 | round' "$differences")"
  rm -r "$work"/{old,new,copy}
}
