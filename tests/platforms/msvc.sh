#!/usr/bin/env bash
# Checks the syntax of the library as MSVC would see it. This is clang in disguise, and not MSVC.
# usage: tests/platforms/msvc.sh SCRATCH_FOLDER WEBGPU_PREFIX
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
mkdir -p "$1/sdk"
scratch=$(realpath "$1")
webgpu=$(realpath "$2")
cd "$here/../.."

ln -sfn /usr/include/vulkan /usr/include/vk_video "$scratch/sdk"
echo "#pragma GCC poison $(grep -rhoE '\b__(builtin|atomic|sync)_\w+' src include | sort -u | xargs)" \
    >"$scratch/sdk/builtins.h"

# become NAME ARCHITECTURE [FLAG...] sets `compile` to the command for one compiler and target.
become() {
    local prelude=$scratch/$1.pch architecture=$2
    shift 2
    compile=(clang "--target=$architecture-pc-windows-msvc" -std=c11 -fms-compatibility-version=19.28
        -fgnuc-version=12 -ffreestanding -fno-ms-compatibility -idirafter /usr/share/mingw-w64/include
        -isystem "$scratch/sdk" -isystem "$webgpu/include" -Wall -Wextra -Wpedantic -Wgnu -Wvla
        -Wconversion -Wundef -Werror -Wno-language-extension-token -DDYNMESH_SHARED "$@")
    # Enumerations are signed here, and mingw leaves dllimport off IsProcessorFeaturePresent.
    compile+=(-Wno-sign-conversion -Wno-dll-attribute-on-redeclaration)
    "${compile[@]}" -x c-header "$here/msvc.h" -o "$prelude"
    compile+=(-include-pch "$prelude" -fsyntax-only)
}

check_library() {
    find src -name '*.c' -print0 | xargs -0 -P "$(nproc)" -n 16 "${compile[@]}" -DDYNMESH_BUILDING
    # Each alone, as a user of the DLL includes it.
    "${compile[@]}" -x c include/dynmesh/*.h
}

# must_catch FILE TEXT MISTAKE SOURCE puts a mistake in a copy of FILE, and checks SOURCE.
must_catch() {
    local copy=$scratch/planted text
    rm -rf "$copy"
    mkdir "$copy"
    cp -r src include "$copy"
    text=$(<"$1")
    printf '%s\n' "${text/"$2"/"$3"}" >"$copy/$1"
    if "${compile[@]}" -DDYNMESH_BUILDING "$copy/$4" 2>"$copy/log" ||
        ! grep -q "${1##*/}:.*\(error\|note\)" "$copy/log"; then
        echo "The check missed \"$3\" in place of \"$2\" in $1." >&2
        return 1
    fi
}

# MSVC has the AVX2 intrinsics with no flag.
become x64 x86_64 -mavx2
check_library
must_catch src/base/bits.h '_BitScanForward(&bit' '_BitScanForward(bit' src/base/bitset.c
must_catch src/base/bits.h 'static __forceinline' 'static __attribute__((always_inline))' \
    src/mesh/kernels/scalar.c
must_catch src/base/system.h '_ReadWriteBarrier()' '__atomic_load_n(&atomic->value, 2)' \
    src/base/system.c
must_catch src/mesh/kernels/avx2.c 'typedef __m256i' 'typedef __m256j' src/mesh/kernels/avx2.c

become x86 i686 -msse2
check_library
must_catch src/base/system.h '&atomic->value, 0, 0)' '&atomic->value, 0)' src/base/system.c

become arm64 aarch64
check_library
must_catch src/base/system.h '_InterlockedOr(' '_InterlockedNor(' src/base/system.c
must_catch src/mesh/kernels/neon.h 'vminq_s32(a, b)' 'vminq_s32(a)' src/mesh/kernels/lanes.c

become clang-cl x86_64 -DAS_CLANG_CL
check_library
echo "x64, x86, ARM64 and clang-cl are clean, and each planted mistake was caught."
