#!/bin/sh
# other_header.sh PREFIX builds the back end with the webgpu.h in PREFIX/include and no
# implementation, and checks that it then asks for none.
set -eu
prefix=$(realpath "$1")
root=$(realpath "$(dirname "$0")/../..")
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT

meson setup "$build" "$root" --buildtype=plain -Dwerror=true -Dauto_features=disabled \
    -Dmodules=gpu -Dwebgpu=enabled -Dwebgpu_prefix="$prefix"
meson compile -C "$build" dynmesh-webgpu
readelf -d "$build/src/backends/webgpu/libdynmesh-webgpu.so" >"$build/needs"
if grep wgpu "$build/needs" "$build/meson-private/dynmesh-webgpu.pc"; then
    echo "The back end asks for an implementation." >&2
    exit 1
fi
c++ -std=c++17 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -isystem "$prefix/include" \
    -x c++ "$root/include/dynmesh/webgpu.h"
