#!/usr/bin/env bash
# The linter skips a file only if it has passed with the same text, headers, flags and rules.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/../packaging/common.sh"
need clang++-22 clang-tidy-22 jq
enter_scratch

# Takes flags for the compiler.
configure() {
  mkdir -p build
  jq --null-input --arg here "$(pwd -P)" --arg flags "$*" '[{directory: "\($here)/build", file: "\($here)/a.cpp",
    command: "clang++-22 \($flags) -o a.o -c \($here)/a.cpp"}]' >build/compile_commands.json
}
use_rule() { echo "{Checks: '-*,$1', WarningsAsErrors: '*', HeaderFilterRegex: '.*'}" >.clang-tidy; }
lint() { "$repository/scripts/lint.sh" "$1" build "${@:2}"; }

configure
use_rule modernize-use-nullptr
echo 'int* const kNone = 0; // NOLINT' >a.h
printf '#include "a.h"\ntypedef int Count;\n#ifdef OLD\nint* old = 0;\n#endif\n' >a.cpp
expect "a new file is checked" "Passed tidy: a.cpp" "$(lint tidy)"
expect "it is not checked twice" "" "$(lint tidy)"
expect "a pass of one check does not count for the other" "Passed compile: a.cpp" "$(lint compile a.cpp)"

sed -i 's| // NOLINT||' a.h
refused "a.h.*use nullptr" lint tidy
refused "a.h.*use nullptr" lint tidy
sed -i 's|$| // NOLINT|' a.h
expect "the earlier pass counts again" "" "$(lint tidy)"

configure -DOLD
refused "a.cpp.*use nullptr" lint tidy
configure
use_rule modernize-use-using
refused "use 'using'" lint tidy

echo 'struct Known {};' >precompiled.h
echo 'Known known;' >>a.cpp
configure -Xclang -include -Xclang "$PWD/precompiled.h"
refused "unknown type name 'Known'" lint compile a.cpp
expect "only the files that are named are checked" "" "$(lint compile b.cpp)"
