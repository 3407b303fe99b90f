# shellcheck shell=bash
# What the checks share. Source it: it moves to the root of the checkout, and cleans up at the end.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null || true; rm -rf "$scratch"' EXIT

step() {
    printf '\n[%4d s] %s\n' "$SECONDS" "$*"
    "$@"
}

# Installs the Debian packages that are missing.
debian() {
    dpkg -s "$@" >/dev/null 2>&1 && return
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "$@" >/dev/null
}

# build PACKAGE...: builds their libraries, commands and examples. Within .ci/run it asks for the whole
# workspace, whose features are those of the tests, so that nothing is built twice.
build() {
    local packages=("${@/#/--package=}")
    [ -z "${BW_WHOLE_WORKSPACE:-}" ] || packages=(--workspace)
    PYO3_BUILD_EXTENSION_MODULE=1 cargo build -q --locked "${packages[@]}" --lib --bins --examples
}

node_tools() {
    command -v npm >/dev/null || debian nodejs npm
    [ "$root/node_modules/.package-lock.json" -nt "$root/package-lock.json" ] || npm ci --silent --prefix "$root"
}

# Puts a toolchain that has this target first in PATH.
use_target() {
    local toolchain
    toolchain=$("$root/.ci/toolchain" "$1")
    export PATH=$toolchain/bin:$PATH
}

# start_server NAME COMMAND...: runs a server that says "listening on ADDRESS", and sets `address`.
start_server() {
    local log=$scratch/$1.log
    shift
    "$@" >"$log" &
    timeout 60 sh -c "until grep -q 'listening on' '$log'; do sleep 0.1; done"
    # shellcheck disable=SC2034
    address=$(sed -n 's/.*listening on \([0-9.:]*\).*/\1/p' "$log")
}

# generate_all LANGUAGE: runs `bw defs generate` for every set of definitions that loads, in the
# fixtures and in the corpus if it is there. Each gets a folder in $scratch/LANGUAGE.
generate_all() {
    local language=$1 tree folder dialect roots streaming
    one() { "$target/debug/bw" defs generate "$language" -q -o "$scratch/$language/$1" "${@:2}" >/dev/null; }
    for tree in defs-fixtures/reference/vectors/defs/*/expected.json; do
        tree=$(dirname "$tree")
        roots=$(cat "$tree/paths.txt" 2>/dev/null || echo res)
        streaming=
        [[ $tree != *-streaming ]] || streaming=Grid.converter
        # shellcheck disable=SC2046,SC2086
        one "${tree##*/}" $(printf -- "-r $tree/%s " $roots) --self-streaming=$streaming
    done
    folder=defs-fixtures/macro
    one arena -r defs-fixtures/arena/res
    one mirror -r defs-fixtures/mirror --dialect stargate
    one game -r $folder/game -r $folder/engine --self-streaming=Grid.converter
    one flat -r $folder/flat --client-types Door,Spawner
    one hostile -r $folder/hostile
    one stargate -r $folder/stargate --dialect stargate
    one tanks -r $folder/tanks --dialect tanks
    [ -d ../shared/corpus ] || return 0
    while read -r folder dialect; do
        one "$folder" -r "../shared/corpus/$folder/res" --dialect "$dialect"
    done < <(sed -n 's/^ *("\(.*\)", "\(.*\)"),$/\1 \2/p' "$root/tests/corpus_sets.rs")
}
