# shellcheck shell=bash disable=SC2154 # scripts/bench sets checkout, work, shared and round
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

# The bytes are the same in every round.
compare_two_tags() {
  local differences=$shared/differences.json
  quietly repack-new varve "${varve[@]}" repack "oci:$work/tags:new" --compression zstd --output "$work/new"

  # diff exits with 1 for any difference, so what it printed is what counts.
  "${varve[@]}" diff "oci:$work/tags:new" "oci:$work/new" --json >"$differences" || true
  [[ $(jq '.files + .configuration | length' "$differences") == 0 ]] || die "repack changed the image"
  "${varve[@]}" diff "oci:$work/old" "oci:$work/new" --json >"$differences" || true
  jq --exit-status 'any(.packages[]; .name | startswith("deb jq"))' "$differences" >/dev/null ||
    die "the second tag should add jq"
  record repack-new varve "$(jq '.pull / 100000 | round / 10' "$differences")"
  record repack-size varve "$(jq '.size / 1000000 | round' "$differences")"
  rm -r "$work/new"
}

bench_repack() {
  [[ -d $work/tags ]] || build_two_tags
  clear_runner
  timed repack varve "${varve[@]}" repack "oci:$work/tags:old" --compression zstd --output "$work/old"
  timed repack skopeo skopeo copy --quiet --dest-compress-format zstd "oci:$work/tags:old" "oci:$work/copy:latest"
  ((round > 1)) || compare_two_tags
  rm -r "$work"/{old,copy}
}
