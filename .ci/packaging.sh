# shellcheck shell=bash
# Stages that take the library in each way that an engine might. They work in a temporary folder,
# and the commands and build files that they use are the snippets in docs/integrating.md.

strict=(-Wall -Wextra -Wpedantic -Werror)

complain() {
    echo "$*" >&2
    return 1
}

# Makes $scratch, and in it $tree: a copy of the working tree, whether or not that is committed.
enter_scratch() {
    scratch=$(mktemp -d)
    trap 'wait; rm -rf "$scratch"' EXIT
    tree=$scratch/dynmesh
    export PREFIX=$scratch/prefix
    mkdir "$tree"
    tar -C "$root" --anchored --exclude=./.git --exclude='./build*' -c . | tar -C "$tree" -x
    cd "$scratch"
}

# snippet NAME prints the block of the page whose fence gives that name after the language.
snippet() {
    awk -v name="$1" '/^```/ { inside = $2 == name; next } inside { print; found = 1 }
        END { if (!found) print "No snippet is called " name "." >"/dev/stderr"; exit !found }' \
        "$root/docs/integrating.md"
}

# run_snippet FOLDER NAME
run_snippet() {
    local commands
    commands=$(snippet "$2")
    (cd "$1" && bash -eu -c "$commands")
}

# new_game FOLDER starts a user's project.
new_game() {
    mkdir -p "$1"
    cp "$root/.ci/consumer.c" "$1/game.c"
    cp "$root/tests/packaging/backends.c" "$1"
}

# play FOLDER NAME builds the game with a snippet, and runs it.
play() {
    new_game "$1"
    run_snippet "$1" "$2"
    "$1/game"
}

# together COMMAND... runs functions side by side, and fails if any does.
together() {
    local command job jobs=() status=0
    for command; do
        "$command" &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do
        wait "$job" || status=1
    done
    return "$status"
}

# Prints the dynmesh libraries that a program asks the loader for, which are their sonames.
loaded_by() {
    readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(libdynmesh.*\)\]/\1/p' | sort | xargs
}

# expect WHAT ACTUAL EXPECTED
expect() {
    [[ $2 == "$3" ]] || complain "$1: expected '$3', but found '$2'."
}

# use_from_cpp FLAG... builds and runs the C++ program with both compilers.
use_from_cpp() {
    local compiler
    for compiler in g++ clang++; do
        "$compiler" -std=c++17 -fno-exceptions -fno-rtti "${strict[@]}" \
            "$tree/tests/packaging/consumer.cpp" "$@" -o "$scratch/cpp"
        "$scratch/cpp"
    done
}

# ---- Installed -----------------------------------------------------------------------------------

# Meson's own commands and defaults, with no pkg-config, CMake or C++ compiler to be found.
stage_plain() {
    need library
    local header name
    enter_scratch
    PKG_CONFIG=false CMAKE=false CXX=false run_snippet "$tree" install
    meson test -C "$tree/build" --print-errorlogs

    for header in "$public"/*; do
        name=$(basename "$header")
        # A back end that needs an SDK installs its header only if it was built.
        if [[ $name =~ ^(vulkan|webgpu)\.h$ && ! -e $PREFIX/lib/libdynmesh-${name%.h}.so ]]; then
            test ! -e "$PREFIX/include/dynmesh/$name"
        else
            cmp "$header" "$PREFIX/include/dynmesh/$name"
        fi
    done
    play game link
    expect "The game loads" "$(loaded_by game/game)" libdynmesh.so.2
    "$symbols" exports "$PREFIX/lib/libdynmesh.so" "${core_headers[@]}"
}

# rejects FAULT SOURCE shows that the check of objects finds that fault in a line of C.
rejects() {
    local report
    echo "$2 int dynmesh_code(void) { return 0; }" | cc -c -fPIC -fcommon -x c - -o planted.o
    rm -f planted.a && ar rc planted.a planted.o
    if report=$("$symbols" objects planted.a 2>&1) || [[ $report != *"$1"* ]]; then
        complain "The check did not report '$1' for: $2"
    fi
}

check_symbols() {
    local name
    rejects 'writable global' 'int dynmesh_data = 1;'
    rejects 'writable global' 'int dynmesh_common;'
    rejects 'writable global' '_Thread_local int dynmesh_local;'
    rejects 'writable global' 'int dynmesh_next(void) { static int calls; return calls++; }'
    rejects 'writable global' 'const char *dynmesh_names[] = {"the pointer is not const"};'
    rejects 'writable global' 'static int meshes_made, more;
        int *dynmesh_pick(int first) { return first ? &meshes_made : &more; }'
    rejects 'unprefixed symbol' 'const int limit = 1;'
    rejects 'unprefixed symbol' '__attribute__((visibility("hidden"))) void helper(void) {}'
    # The shared libraries are linked from the same objects.
    "$symbols" objects "$PREFIX"/lib/libdynmesh{,-gl,-vulkan,-webgpu}.a

    "$symbols" exports "$PREFIX/lib/libdynmesh.so" "${core_headers[@]}"
    for name in gl vulkan webgpu; do
        "$symbols" exports "$PREFIX/lib/libdynmesh-$name.so" "$public/$name.h"
    done
}

# Links every back end through pkg-config, as shared libraries and then as archives.
use_installed_backends() {
    local flags packages=(dynmesh-gl dynmesh-vulkan dynmesh-webgpu)
    local link=(cc "${strict[@]}" -DWITH_SDKS "$tree/tests/packaging/backends.c" -o backends)
    local -x LD_LIBRARY_PATH=$PREFIX/lib:$webgpu_prefix/lib
    flags=$(pkg-config --cflags --libs "${packages[@]}")
    xargs "${link[@]}" <<<"$flags"
    ./backends
    expect "It loads" "$(loaded_by backends)" "$(echo libdynmesh{-gl,-vulkan,-webgpu,}.so.2)"

    rm "$PREFIX"/lib/*.so*
    flags=$(pkg-config --static --cflags --libs "${packages[@]}")
    xargs "${link[@]}" <<<"$flags"
    ./backends
}

# Every library, static and shared. Unoptimised, so that the compiler removes no unused global.
stage_installed() {
    need library packaging clang
    need_webgpu
    local flags
    enter_scratch
    meson setup build "$tree" --prefix="$PREFIX" --libdir=lib --default-library=both \
        --buildtype=plain -Dauto_features=disabled -D{gl,vulkan,webgpu}=enabled \
        -Dwebgpu_prefix="$webgpu_prefix"
    meson install -C build --quiet
    check_symbols

    play static link-static
    expect "The static game loads" "$(loaded_by static/game)" ''
    export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
    read -ra flags < <(pkg-config --cflags --libs dynmesh)
    use_from_cpp "${flags[@]}" "-Wl,-rpath,$PREFIX/lib"
    use_installed_backends
}

# ---- Fetched with git ----------------------------------------------------------------------------

commit_tree() {
    export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
    git -C "$tree" init --quiet --initial-branch=main
    git -C "$tree" add --all
    git -C "$tree" -c user.name=CI -c user.email=ci@example.invalid commit --quiet -m Snapshot
}

# Prints a snippet, aimed at the copy of the tree.
fetching_snippet() {
    snippet "$1" | sed "s|GIT_URL|file://$tree|; s|GIT_REVISION|$(git -C "$tree" rev-parse HEAD)|"
}

use_archive() {
    run_snippet "$tree" dist
    mkdir archive
    cp "$tree"/build/meson-dist/*.tar.xz archive
    run_snippet archive install-archive
    play archive-game link
    expect "The static game loads" "$(loaded_by archive-game/game)" ''
}

use_wrap() {
    local targets sought
    new_game wrap
    mkdir wrap/subprojects
    fetching_snippet dynmesh.wrap >wrap/subprojects/dynmesh.wrap
    snippet meson.build >wrap/meson.build
    echo "executable('backends', 'backends.c', dependencies: dependency('dynmesh-gl'))" \
        >>wrap/meson.build
    meson setup wrap/build wrap --wrap-mode=forcefallback | tee wrap/log
    meson compile -C wrap/build
    wrap/build/game
    wrap/build/backends

    targets=$(meson introspect --targets wrap/build | python3 -c 'import json, sys
print(*sorted(target["name"] for target in json.load(sys.stdin) if target["subproject"]))')
    expect "The subproject's targets" "$targets" 'backend-base dynmesh dynmesh-gl'
    sought=$(sed -nE 's/^dynmesh\| .* (\S+) found: (YES|NO).*/\1/p' wrap/log | xargs)
    expect "The subproject looked for" "$sought" 'threads m'
}

# build_with_cmake FOLDER [OPTION...]
build_with_cmake() {
    local targets
    new_game "$1"
    fetching_snippet CMakeLists.txt >"$1/CMakeLists.txt"
    cat >>"$1/CMakeLists.txt" <<'END'
add_executable(backends backends.c)
target_link_libraries(backends PRIVATE dynmesh::gl)
get_directory_property(targets DIRECTORY ${dynmesh_SOURCE_DIR} BUILDSYSTEM_TARGETS)
get_directory_property(folders DIRECTORY ${dynmesh_SOURCE_DIR} SUBDIRECTORIES)
get_property(packages GLOBAL PROPERTY PACKAGES_FOUND)
get_property(missing GLOBAL PROPERTY PACKAGES_NOT_FOUND)
list(REMOVE_ITEM packages Git) # which FetchContent looks for
file(WRITE ${CMAKE_BINARY_DIR}/contents "${targets}${folders} with ${packages}${missing}")
END
    cmake -G Ninja -S "$1" -B "$1/build" "${@:2}"
    cmake --build "$1/build"
    targets=$(<"$1/build/contents")
    expect "The subproject's targets and packages" "$targets" 'dynmesh with Threads'
}

use_cmake() {
    local shared
    for shared in OFF ON; do
        build_with_cmake "cmake-$shared" "-DBUILD_SHARED_LIBS=$shared"
        "cmake-$shared/build/game"
        "cmake-$shared/build/backends"
    done
    expect "The static game loads" "$(loaded_by cmake-OFF/build/game)" ''
    expect "The shared game loads" "$(loaded_by cmake-ON/build/game)" libdynmesh.so.2
    "$symbols" exports cmake-ON/build/_deps/dynmesh-build/libdynmesh.so "${core_headers[@]}" \
        "$public/gl.h"
}

use_meson() {
    use_archive
    use_wrap
}

stage_fetched() {
    need library packaging
    enter_scratch
    commit_tree
    export CFLAGS=-O0 # for time: `plain` has built it optimised
    together use_meson use_cmake
}

# ---- Vendored ------------------------------------------------------------------------------------

use_two_files() {
    local library=two/dynmesh.o
    play two two-files
    cc "${strict[@]}" -Itwo two/backends.c "$library" -lm -pthread -o two/backends
    two/backends
    use_from_cpp -Itwo "$library" -lm -pthread
    "$symbols" objects "$library"
}

# A host's shared library exports the public functions at most, and none if it so chooses.
hide_two_files() {
    cc -shared -fPIC two/dynmesh/dynmesh.c -lm -pthread -o host.so
    "$symbols" exports host.so "${core_headers[@]}" "$public/gl.h"

    run_snippet two private
    cc -shared -fPIC -Itwo two/game.c two/dynmesh.o -lm -pthread -o private.so
    expect "The host exports" "$(nm --dynamic --defined-only --just-symbols private.so)" main
}

use_copied_sources() {
    mkdir -p copied/dynmesh
    cp -r "$tree"/{src,include} copied/dynmesh
    play copied copied
}

use_vendored() {
    use_two_files
    hide_two_files
    use_copied_sources
}

check_warnings() {
    local compiler standard source=two/dynmesh/dynmesh.c
    for compiler in gcc clang x86_64-w64-mingw32-gcc; do
        for standard in gnu17 c11 c17; do
            "$compiler" "-std=$standard" "${strict[@]}" -fsyntax-only "$source"
        done
    done
    # As in a precompiled header. It defines `near`, `far`, `min` and `max`.
    x86_64-w64-mingw32-gcc -include windows.h "${strict[@]}" -fsyntax-only "$source"
    # gcc gives some warnings only when it optimises, and here it can inline across modules.
    gcc -O2 "${strict[@]}" -Itwo "$source" "$root/.ci/consumer.c" -lm -pthread -o optimised
    ./optimised
}

stage_vendored() {
    need library packaging clang windows
    enter_scratch
    run_snippet "$tree" amalgamate
    mkdir -p two/dynmesh
    cp "$tree"/build/dynmesh.{c,h,hpp} two/dynmesh
    together use_vendored check_warnings
}

# ---- Windows -------------------------------------------------------------------------------------

# imports_marked OBJECT fails unless all its calls to the library were declared dllimport.
imports_marked() {
    local wanted
    wanted=$(x86_64-w64-mingw32-nm --undefined-only --just-symbols "$1")
    grep -qx __imp_dynmesh_create <<<"$wanted" || complain "$1 does not import from the DLL."
}

dll_from_meson() {
    local flags
    cat >mingw.ini <<END
[binaries]
c = 'x86_64-w64-mingw32-gcc'
ar = 'x86_64-w64-mingw32-ar'
strip = 'x86_64-w64-mingw32-strip'
[host_machine]
system = 'windows'
cpu_family = 'x86_64'
cpu = 'x86_64'
endian = 'little'
END
    meson setup build "$tree" --cross-file mingw.ini --prefix="$PREFIX" --libdir=lib \
        --buildtype=plain -Dauto_features=disabled -Dgl=enabled
    meson install -C build --quiet
    "$symbols" exports "$PREFIX/bin/libdynmesh-2.dll" "${core_headers[@]}"
    "$symbols" exports "$PREFIX/bin/libdynmesh-gl-2.dll" "$public/gl.h"

    read -ra flags < <(PKG_CONFIG_LIBDIR=$PREFIX/lib/pkgconfig pkg-config --cflags --libs dynmesh)
    x86_64-w64-mingw32-gcc -c "$root/.ci/consumer.c" "${flags[@]}" -o game.o
    imports_marked game.o
    x86_64-w64-mingw32-gcc game.o "${flags[@]}" -static-libgcc -o "$PREFIX/bin/game.exe"
}

dll_from_cmake() {
    build_with_cmake cmake -DBUILD_SHARED_LIBS=ON -DCMAKE_SYSTEM_NAME=Windows \
        -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc
    "$symbols" exports cmake/build/_deps/dynmesh-build/libdynmesh.dll "${core_headers[@]}" \
        "$public/gl.h"
    imports_marked cmake/build/CMakeFiles/game.dir/game.c.obj
}

# Both builds export just the public functions from a DLL, and tell their users to import them.
stage_dll() {
    need library packaging windows
    enter_scratch
    commit_tree
    together dll_from_meson dll_from_cmake
}
