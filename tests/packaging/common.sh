# shellcheck shell=bash
# Sourced by each test, whose one argument is the build folder.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

build=$(realpath "${1:?name the build folder}")
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
repository=${here%/tests/packaging}
# shellcheck disable=SC2034 # for the tests
chart=$repository/deploy/chart muster=$build/muster

# Where ./dev puts programs.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/muster
PATH=$cache/control-plane/bin:$cache/helm/bin:$cache/servers/bin:$PATH:/usr/sbin
PATH=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PATH

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

skip() {
  [[ -z ${CI:-} ]] || fail "$*"
  echo "Skipped: $*"
  exit 77
}

need() {
  local program
  for program in "$@"; do
    command -v "$program" >/dev/null || skip "$program is missing; see docs/installing.md"
  done
}

# Starts the test again with a loopback of its own, so that the chart's ports are free and every
# server ends with it.
isolate() {
  [[ -z ${MUSTER_TEST_IS_ISOLATED:-} ]] || { ip link set lo up && return; }
  need ip unshare
  local unshare=(unshare --net --pid --mount-proc --fork --kill-child)
  ((EUID == 0)) || unshare+=(--map-root-user)
  "${unshare[@]}" true || skip "this user may not make namespaces"
  MUSTER_TEST_IS_ISOLATED=1 exec "${unshare[@]}" "$0" "$build"
}

# Moves to an empty folder, out of reach of the user's clusters, proxies and settings of Helm.
enter_scratch() {
  scratch=$(mktemp -d)
  trap leave_scratch EXIT
  cd "$scratch"
  unset "${!HELM_@}" "${!KUBERNETES_@}" "${!XDG_@}" {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
  export HOME=$scratch KUBECONFIG=$scratch/admin.kubeconfig
}

leave_scratch() {
  local status=$? servers
  ((status == 0)) || find "$scratch" -maxdepth 1 -name '*.log' -exec tail -v -n 12 {} + | cut -c-400
  mapfile -t servers < <(jobs -p)
  { kill -KILL "${servers[@]}" && wait "${servers[@]}"; } 2>/dev/null || true
  rm -rf "$scratch"
}

# Takes what is checked, what is expected and what was found.
expect() {
  [[ $2 == "$3" ]] || { diff <(echo "$2") <(echo "$3") >&2 || fail "$1"; }
  echo "ok: $1"
}

# Takes what is checked, and a command that must succeed and print nothing.
expect_none() {
  local found
  found=$("${@:2}") || fail "$1: $found"
  expect "$1" "" "$found"
}

# Takes what is checked, and a command that must succeed within a minute.
eventually() {
  local limit=$((SECONDS + 60))
  until "${@:2}" &>"$scratch/last-try.log"; do
    ((SECONDS < limit)) || fail "$1. The last try of '${*:2}' printed: $(<"$scratch/last-try.log")"
    sleep 0.2
  done
  echo "ok: $1"
}

# Takes a pattern, and a command that must fail with it.
refused() {
  local answer
  ! answer=$("${@:2}" 2>&1) || fail "${*:2} succeeded"
  [[ $answer =~ $1 ]] || fail "${*:2} said: $answer"
  echo "ok: refused with $1"
}

# Turns manifests on standard input into one JSON array, with no server.
as_json() {
  kubectl patch --local --filename=- --type=merge --patch='{}' --output=json | jq --slurp .
}
