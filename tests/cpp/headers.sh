#!/bin/sh
# headers.sh COMPILER [FLAG...] checks that each public header compiles alone as C++17, and that
# dynmesh.hpp does so beside the amalgamated dynmesh.h too.
set -eu
root=$(dirname "$0")/../..
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
set -- "$@" -std=c++17 -fno-exceptions -fno-rtti -Wall -Wextra -Wpedantic -Werror -fsyntax-only

# Prints the SDK's header, for a back end that needs one.
sdk_of() {
    case $1 in
    */vulkan.h) echo vulkan/vulkan_core.h ;;
    */sdl.h) echo SDL3/SDL_gpu.h ;;
    */webgpu.h) echo webgpu.h ;;
    esac
}

"$root/src/amalgamate.py" "$folder"
for header in "$root"/include/dynmesh/* "$folder/dynmesh.hpp"; do
    sdk=$(sdk_of "$header")
    if [ -n "$sdk" ] && ! echo "#include <$sdk>" | "$@" -x c++ - 2>/dev/null; then
        echo "Left out $header, for lack of $sdk."
    else
        # Twice, to try its include guard.
        printf '#include "%s"\n' "$header" "$header" | "$@" -x c++ -
    fi
done
