#!/usr/bin/env bash
# The Debian package and `cmake --install`, away from the checkout.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
need cmake cpack dpkg-deb dpkg-shlibdeps file jq kubectl objdump
enter_scratch

cpack --config "$build/CPackConfig.cmake" -G DEB >cpack.log
package=(muster*.deb)
expect "the package has the program's version" "$("$muster" --version)" "$(dpkg-deb --field "${package[@]}" Version)"
dpkg-deb --extract "${package[@]}" unpacked
cmake --install "$build" --prefix installed >install.log

depends=$(dpkg-deb --field "${package[@]}" Depends | tr ',|' '\n' | awk '{print $1}' | sort --unique)
libraries=$(objdump --private-headers unpacked/usr/bin/muster | awk '$1 == "NEEDED" {print $2}')
for library in ${libraries:?}; do
  # Depends may name a package by what it provides.
  dpkg-query --search "*/$library" | cut -d : -f 1 | xargs dpkg-query --status | grep -E '^(Package|Provides):' |
    tr ', ' '\n' | grep --line-regexp --fixed-strings "$depends" >/dev/null || fail "nothing in Depends has $library"
done
echo "ok: Depends covers every library"

for prefix in "$PWD/unpacked/usr" "$PWD/installed"; do
  echo "In $prefix"
  expect "there are no headers or libraries" "bin/kubectl-muster bin/muster share/doc share/muster" \
    "$(cd "$prefix" && echo */*)"
  expect_none "no link dangles" find "$prefix" -xtype l
  expect "the plugin's link can be moved" muster "$(readlink "$prefix/bin/kubectl-muster")"
  expect_none "the chart is whole" diff --recursive "$chart" "$prefix/share/muster/deploy/chart"
  expect "kubectl muster schedules the example" "Finished Pending Running Running Running" \
    "$(PATH=$prefix/bin:$PATH kubectl muster simulate -f "$prefix/share/muster/examples/demo" -o json |
      jq --raw-output '[.workloads[].state] | sort | join(" ")')"
done
