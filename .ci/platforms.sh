# shellcheck shell=bash
# Stages that run the library's tests on other platforms. A target is described by
# tests/platforms/TARGET.ini, and its builds are folders of $platforms.

platforms=$out/platforms
# Or cmocka.h guesses at uintptr_t, and for WebAssembly guesses wrong.
cmocka_define=-D_UINTPTR_T
launcher=() # comes before the commands that run tests
# The longest sweeps of failed allocations. They reach no code that depends on the platform.
long_sweeps=(faults_{cuts,normals,picker,topology})

# private_apt FOLDER ARGUMENT... runs apt-get with package lists of its own in that folder, so that
# the system's apt and dpkg are left as they were.
private_apt() (
    local apt=(apt-get -qq -o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1/cache"
        -o Dir::State::status=/dev/null -o "APT::Sandbox::User=$(id -un)")
    mkdir -p "$1/lists/partial" "$1/cache"
    cd "$1"
    shift
    "${apt[@]}" "$@"
)

# describe_cmocka FOLDER LINK_ARGUMENTS is the last step in making a cmocka, and marks it as whole.
describe_cmocka() {
    printf '%s\n' 'Name: cmocka' 'Description: cmocka for another platform' 'Version: 1.1' \
        "Cflags: -isystem $1/usr/include $cmocka_define" "Libs: $2" >"$1/cmocka.pc"
}

# unpack_cmocka TARGET ARCHITECTURE takes Debian's build.
unpack_cmocka() {
    local folder=$platforms/cmocka-$1 package
    local apt=(private_apt "$folder" -o "APT::Architecture=$2" -o "APT::Architectures=$2")
    [[ ! -f $folder/cmocka.pc ]] || return 0
    # As in `need`, one unreachable source fails the update.
    "${apt[@]}" update || true
    "${apt[@]}" download libcmocka0 libcmocka-dev
    for package in "$folder"/*.deb; do
        dpkg-deb --extract "$package" "$folder"
    done
    describe_cmocka "$folder" "$(echo "$folder"/usr/lib/*/libcmocka.so)"
}

fetch_cmocka_source() {
    local folder=$platforms/cmocka-source
    local apt=(private_apt "$folder" -o "Dir::Etc::SourceList=$folder/sources.list"
        -o Dir::Etc::SourceParts=-)
    [[ ! -f $folder/src/cmocka.c ]] || return 0
    mkdir -p "$folder"
    # The system's mirrors of this release, as sources of source.
    # shellcheck disable=SC2016 # apt expands these
    apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) main' \
        'Identifier: Packages' 'Component: main' | sort -u |
        grep -E ' (bookworm|(old)*stable) main$' >"$folder/sources.list"
    "${apt[@]}" update
    "${apt[@]}" source --download-only cmocka
    tar --extract --file "$folder"/cmocka_*.orig.tar.xz --strip-components 1 --directory "$folder"
}

# compile_cmocka TARGET ARCHIVER COMPILER... builds Debian's source, where Debian has no build.
compile_cmocka() {
    local folder=$platforms/cmocka-$1 source=$platforms/cmocka-source archiver=$2
    shift 2
    [[ ! -f $folder/cmocka.pc ]] || return 0
    fetch_cmocka_source
    mkdir -p "$folder/usr/include"
    cp "$source/include/cmocka.h" "$folder/usr/include"
    "$@" -c -w -O1 -DHAVE_{INTTYPES_H,SIGNAL_H,STRINGS_H,SNPRINTF,VSNPRINTF} \
        -DHAVE_GCC_THREAD_LOCAL_STORAGE "$cmocka_define" "-I$source/include" "$source/src/cmocka.c" \
        -o "$folder/cmocka.o"
    "$archiver" rcs "$folder/libcmocka.a" "$folder/cmocka.o"
    describe_cmocka "$folder" "$folder/libcmocka.a ${cmocka_libraries-}"
}

# Starts one wine for the rest of the stage, with a Windows folder that goes when the stage ends.
start_wine() {
    WINEPREFIX=$(mktemp -d)
    export WINEPREFIX WINEDEBUG=fixme-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
    trap 'wineserver -k; wineserver -w; rm -rf "$WINEPREFIX"' EXIT
    # Debian's wine cannot start if the kernel puts its heap, at random, on a page that Windows
    # reserves. Some containers do not allow a fixed layout, and there that stays a rare failure.
    if setarch -R true 2>/dev/null; then
        launcher=(setarch -R)
    fi
    wineserver -p
    # Into a file, since its services outlive it and would hold a pipe open.
    "${launcher[@]}" wineboot --init >"$platforms/wineboot.log" 2>&1
}

# cross_configure TARGET BUILD [OPTION...]
cross_configure() {
    local machine=$root/tests/platforms/$1.ini build=$platforms/$2
    # The target's cmocka is all that pkg-config finds. Meson may ask again when it builds.
    export PKG_CONFIG_LIBDIR=$platforms/cmocka-$1
    shift 2
    configure "$build" --cross-file "$machine" "${library_only[@]}" -Ddebug=false \
        -Doptimization=1 "$@"
}

# prepare_build BUILD installs what a build needs, and sets it up.
prepare_build() {
    need library
    mkdir -p "$platforms"
    case $1 in
    x86-64)
        need cmocka
        # Shared, so that the stage `fastmath` can put other libraries in its place.
        CC=gcc configure "$platforms/$1" "${library_only[@]}" -Ddefault_library=shared \
            -Ddebug=false -Doptimization=1
        ;;
    i686)
        need i686
        unpack_cmocka i686 i386
        cross_configure i686 "$1"
        ;;
    aarch64)
        need aarch64
        unpack_cmocka aarch64 arm64
        cross_configure aarch64 "$1"
        ;;
    windows)
        need windows
        compile_cmocka windows x86_64-w64-mingw32-ar x86_64-w64-mingw32-gcc-win32
        start_wine
        # A DLL, so that the stage `clangcl` can put another in its place.
        cross_configure windows "$1" -Ddefault_library=shared
        export WINEPATH=$platforms/$1/src # for the tests that a script starts
        ;;
    wasi)
        need wasi
        local shims=$root/tests/platforms/wasi
        export PATH=$shims:$PATH
        mkdir -p "$platforms/cmocka-wasi/usr/include"
        cp -u "$shims/setjmp.h" "$platforms/cmocka-wasi/usr/include"
        cmocka_libraries=-lwasi-emulated-signal \
            compile_cmocka wasi llvm-ar wasi-cc "-I$shims" -D_WASI_EMULATED_SIGNAL
        cross_configure wasi "$1"
        ;;
    emscripten)
        need emscripten
        # Emscripten's tools need Debian's modules, which a node from elsewhere does not look for.
        export NODE_PATH=/usr/share/nodejs
        compile_cmocka emscripten emar emcc -pthread
        cross_configure emscripten "$1" -Doptimization=0
        ;;
    esac
}

# run_tests BUILD [arguments for meson test] builds and runs them. A skip counts as a failure.
run_tests() {
    local build=$platforms/$1
    shift
    rm -f "$build"/meson-logs/testlog*.txt # a wrapper adds its name to the log's
    "${launcher[@]}" meson test --print-errorlogs --timeout-multiplier 5 -C "$build" \
        --no-suite recompiled "$@"
    if grep -E '^\[ +SKIPPED +\]|^Skipped: +[1-9]' "$build"/meson-logs/testlog*.txt; then
        echo "Size those tests to the platform, in place of skipping them." >&2
        return 1
    fi
}

# tests_but BUILD [NAME...] prints the names of its tests, without those and the long sweeps.
tests_but() {
    meson introspect --tests "$platforms/$1" | python3 -c 'import json, sys
print(*{test["name"] for test in json.load(sys.stdin)} - set(sys.argv), sep="\n")' \
        "${@:2}" "${long_sweeps[@]}"
}

# test_all_but BUILD [NAME...] runs those tests.
test_all_but() {
    local others
    prepare_build "$1"
    mapfile -t others < <(tests_but "$@")
    run_tests "$1" "${others[@]}"
}

stage_i686() {
    test_all_but i686
}

stage_aarch64() {
    need tidy
    # Those take longest under qemu, and the quicker tests of their modules run the same NEON code.
    test_all_but aarch64 cuts journals levels quality schedules seams simulation sweeps sync
    # The tidy stage sees only the x86 side of each #if.
    echo src/mesh/kernels/lanes.c |
        tidy "$platforms/aarch64" --extra-arg=--target=aarch64-linux-gnu
}

stage_windows() {
    test_all_but windows
    "$symbols" exports "$platforms/windows/src/libdynmesh-2.dll" "${core_headers[@]}"
}

# Only MSVC takes these branches, and this is all that checks them: their syntax, by clang-cl.
check_msvc_branches() {
    local target wine=/usr/include/wine/wine
    for target in x86_64 i686 aarch64; do
        clang-cl-14 "--target=$target-pc-windows-msvc" /Zs /W4 /WX /arch:AVX2 -D_UCRT \
            -Wno-unused-command-line-argument -imsvc "$wine/msvcrt" -imsvc "$wine/windows" \
            /FItests/platforms/clang-cl/as_msvc.h src/base/bitset.c src/mesh/{mesh.c,kernels/avx2.c}
    done
}

# CMake and clang-cl build the DLLs. Then the tests that mingw built run on those.
stage_clangcl() {
    need clang-cl
    prepare_build windows
    local build=$platforms/clang-cl names
    cmake -G Ninja -S tests/platforms/clang-cl -B "$build" -DBUILD_SHARED_LIBS=ON \
        --toolchain "$root/tests/platforms/clang-cl/toolchain.cmake"
    cmake --build "$build"
    "$symbols" exports "$build/dynmesh-2.dll" "${core_headers[@]}"
    "$symbols" exports "$build/dynmesh-gl-2.dll" "$public/gl.h"
    "${launcher[@]}" wine "$build/backends.exe"
    check_msvc_branches

    # This takes the place of every other WINEPATH, so mingw's DLL cannot be found.
    cp "$build/dynmesh-2.dll" "$build/libdynmesh-2.dll"
    mapfile -t names < <(tests_but windows)
    run_tests windows --wrapper "env WINEPATH=${build@Q}" "${names[@]}"
}

# WASI has no threads, so the programs that start some run under Emscripten.
stage_wasm() {
    local threaded=(threads sources contract sequences history schedules)
    test_all_but wasi "${threaded[@]}"
    prepare_build emscripten
    run_tests emscripten "${threaded[@]}" storms workers vectors

    # With its defaults, Emscripten has no threads.
    local game=$platforms/emscripten-game
    src/amalgamate.py "$game/dynmesh"
    emcc "${strict[@]}" -DEXPECT_NO_THREADS -sEXIT_RUNTIME "-I$game" "$game/dynmesh/dynmesh.c" \
        .ci/consumer.c -o "$game/game.js"
    node --no-experimental-fetch "$game/game.js"
    emcmake cmake -G Ninja -S . -B "$game/cmake"
    ! grep -e -pthread "$game/cmake/build.ninja" || complain "CMake asks Emscripten for threads."
}

# Each platform writes its journals, and then reads those of all.
stage_exchange() {
    local build builds=(x86-64 i686 aarch64 windows wasi) files=()
    rm -f "$platforms"/*.patches
    for build in "${builds[@]}"; do
        prepare_build "$build"
        files+=("$platforms/$build.patches")
        run_tests "$build" exchange --test-args "write ${files[-1]@Q}"
        test -s "${files[-1]}"
    done
    for build in "${builds[@]}"; do
        run_tests "$build" exchange --test-args "read ${files[*]@Q}"
    done
}
