#!/usr/bin/env bash
# Usage, from the root of the sources: lint.sh tidy|compile BUILD [FILE...]
#
# Runs clang-tidy, or the compiler with no precompiled header, on the files of
# BUILD/compile_commands.json: on those named, or else on all. It skips a file that has passed with
# the same text, headers, flags, rules and tools.
set -euo pipefail
shopt -s inherit_errexit

check=${1:?name the check} build=$(realpath "${2:?name the build folder}") root=$(pwd -P)
passes=${XDG_CACHE_HOME:-$HOME/.cache}/muster/lint

# Prints what every result depends on.
print_rules() {
  echo "$check"
  cat "$0"
  dpkg-query --show clang-22 clang-tidy-22
  find . -name node_modules -prune -o -name .clang-tidy -print0 | sort -z | xargs -0 tail -v -n +1
}

# Prints each file and the command that compiles it, less its output and its precompiled header. Of
# the files that the build makes, only the unity files hold code that people wrote.
print_files() {
  jq --join-output --arg root "$root/" --arg build "$build/" '.[]
    | select(.file | (startswith($build) | not) or contains("/Unity/"))
    | select((.file | ltrimstr($root) | IN($ARGS.positional[])) or $ARGS.positional == [])
    | .file, "\u0000", (.command | gsub(" (-o|-Xclang) (\"[^\"]*\"|\\S+)| -c(?= )"; "")), "\u0000"
  ' compile_commands.json --args "$@"
}

# Takes a file and its command.
check_file() {
  local key output
  # The rewritten file holds every header whole, with its comments, since NOLINT is one. The root's
  # path is left out, so that a pass counts in another clone.
  key=$({ echo "$rules $2" && bash -c "$2 -E -frewrite-includes"; } | sed "s|$root||g" | sha256sum)
  [[ ! -e $passes/${key%% *} ]] || return 0
  if [[ $check == tidy ]]; then
    output=$(LD_PRELOAD=libmimalloc.so.2 clang-tidy-22 -p . --quiet "$1" 2>&1)
  else
    output=$(bash -c "$2 -fsyntax-only" 2>&1)
  fi || { echo "$output" && return 1; }
  touch "$passes/${key%% *}"
  echo "Passed $check: ${1#"$root"/}"
}

mkdir -p "$passes"
rules=$(print_rules | sha256sum)
export check passes root rules
export -f check_file
cd "$build"
# Files are chosen by their paths, so under other paths none would be.
jq --exit-status --arg build "$build" 'all(.directory | startswith($build))' compile_commands.json >/dev/null ||
  { echo "$build was configured under another path. Delete it." >&2 && exit 1; }
print_files "${@:3}" | xargs -0 -r -n 2 -P "$(nproc)" bash -euo pipefail -c 'check_file "$@"' _
