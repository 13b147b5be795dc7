# shellcheck shell=bash disable=SC2154 # scripts/bench sets checkout, work, logs, round, rounds and varve
# Each command on a small input and on a large one, which is the image of slim.yaml where it takes an image.

# CASE ARGUMENT...: times Varve on the input of this size.
wide() {
  local name=$1
  shift
  timed "$name-$size" varve "${varve[@]}" "$@"
}

# The small image has the same base, and one small package in each layer.
width_recipes() {
  local library=librocblas
  cp "$checkout/scripts/bench.d/slim.yaml" "$inputs/image.yaml"
  if [[ $size == small ]]; then
    sed -i 's/\[ccache.*\]/[make]/; s/\[librocblas.*\]/[libjq1]/' "$inputs/image.yaml"
    library=libjq
  fi
  sed '/name: hip/a\    runtime: needed' "$inputs/image.yaml" >"$inputs/needed.yaml"
  echo "    runtime: [needed, '**/$library.so*']" >>"$inputs/needed.yaml"
  printf 'FROM given\nRUN echo one >/one\nCOPY image.yaml /two\n' >"$inputs/Dockerfile"
}

width_image() {
  wide lock lock "$inputs/image.yaml" --runner native
  quietly "image-$size" varve "${varve[@]}" build "$inputs/image.yaml" --runner native --output "$inputs/image"
}

# Its layers are in the store already.
width_needed() {
  cp "$inputs/image.lock" "$inputs/needed.lock"
  wide needed build "$inputs/needed.yaml" --runner native --runtime --targets gfx1100 --output "$inputs/needed"
  rm -r "$inputs/needed"
}

width_reading() {
  clear_runner
  wide inspect inspect "oci:$inputs/image"
  wide verify verify "oci:$inputs/image"
}

# No blob is shared, so diff reads all of both images. It exits with 1, since their layers differ.
width_repacking() {
  clear_runner
  wide repacking repack "oci:$inputs/image" --output "$inputs/repacked"
  clear_runner
  timed "diff-$size" varve sh -c '"$@" || [ $? = 1 ]' sh "${varve[@]}" diff "oci:$inputs/image" "oci:$inputs/repacked"
  rm -r "$inputs/repacked"
}

width_testing() {
  clear_runner
  wide test test "oci:$inputs/image" --runner native --targets gfx1100 --no-dispatch -- true
}

width_dockerfile() {
  local options=("$inputs/Dockerfile" --build-context "given=oci-layout://$inputs/image" --runner native)
  clear_runner
  wide from-plan plan "${options[@]}"
  wide from-build build "${options[@]}" --output "$inputs/image"
}

# FOLDERS: each is a library of ten files, which include the project's own headers.
width_init() {
  local project=$inputs/project folder file
  cp -R "$checkout/scripts/bench.d/workload/app" "$project"
  for ((folder = 0; folder < $1; folder++)); do
    mkdir -p "$project/rocprim/part$folder"
    for file in {1..5}; do
      echo "__global__ void kernel$file();" >"$project/rocprim/part$folder/$file.h"
      echo "#include <rocprim/part$folder/$file.h>" >"$project/rocprim/part$folder/$file.cpp"
    done
    echo "add_library(part$folder 1.cpp 2.cpp 3.cpp 4.cpp 5.cpp)" >"$project/rocprim/part$folder/CMakeLists.txt"
    echo "add_subdirectory(rocprim/part$folder)" >>"$project/CMakeLists.txt"
  done
  wide init init "$project"
}

# MEGABYTES: a wheel of that size, which unpacks to a third more. Python is in the store already.
width_pip() {
  local tree=$inputs/wheel info=wide-1.dist-info
  mkdir -p "$tree/$info" "$inputs/wheels"
  head -c "$1MB" /dev/urandom | base64 >"$tree/wide.dat"
  printf 'Metadata-Version: 2.1\nName: wide\nVersion: 1\n' >"$tree/$info/METADATA"
  printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >"$tree/$info/WHEEL"
  printf '%s,,\n' wide.dat "$info"/{METADATA,WHEEL,RECORD} >"$tree/$info/RECORD"
  (cd "$tree" && zip -q -1 -r -m "$inputs/wheels/wide-1-py3-none-any.whl" .)
  cat >"$inputs/pip.yaml" <<YAML
base: {bootstrap: forky}
layers:
  - {name: python, packages: [python3-venv]}
  - {name: wheel, sources: [wheels], pip: {packages: ['./*.whl'], venv: /opt/venv}}
YAML
  quietly python varve "${varve[@]}" build "$inputs/pip.yaml" --runner native --only python
  wide pip build "$inputs/pip.yaml" --runner native --output "$inputs/pip"
}

width_table() {
  local name
  for name in lock needed inspect verify repacking diff test from-plan from-build init pip; do
    row "$name" s "$name-large/varve" "$name-small/varve"
    row "$name: memory" MB "$name-large-memory/varve" "$name-small-memory/varve"
  done | table Large Small
}

bench_width() {
  local inputs=$work/width size
  local -A folders=([small]=20 [large]=2000) megabytes=([small]=10 [large]=1000)
  need zip
  for size in small large; do
    mkdir "$inputs"
    clear_runner
    width_recipes
    width_image
    width_needed
    width_reading
    width_repacking
    width_testing
    width_dockerfile
    width_init "${folders[$size]}"
    clear_runner
    width_pip "${megabytes[$size]}"
    rm -r "$inputs"
  done
  ((round < rounds)) || width_table | tee "$logs/width.md"
}
