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

# new_lean_game FOLDER starts one that calls only the module query.
new_lean_game() {
    new_game "$1"
    sed -i '1i #define ONLY_PICKING' "$1/game.c"
}

# is_lean LIBRARY fails unless it has just the modules that the page's lean snippets ask for.
is_lean() {
    "$symbols" exports "$1" "$public"/{dynmesh,gpu,surface,query}.h "${@:2}"
}

# refuses MESSAGE COMMAND... fails unless the command fails, and says that.
refuses() {
    local report
    if report=$("${@:2}" 2>&1) || [[ $(tr -s ' \n' ' ' <<<"$report") != *"$1"* ]]; then
        complain "Expected '$1' from ${*:2}, but it said: $report"
    fi
}

# find_installed FOLDER PREFIX [LINE...] builds the game with find_package, and those lines added.
find_installed() {
    new_game "$1"
    { snippet find-package && printf '%s\n' "${@:3}"; } >"$1/CMakeLists.txt"
    PREFIX=$2 CMAKE_GENERATOR=Ninja run_snippet "$1" cmake-find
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
    # Unoptimised, for time. The stage `tests` builds with the default level.
    CFLAGS='-O0 -g0' PKG_CONFIG=false CMAKE=false CXX=false run_snippet "$tree" install
    # Those two need nothing that is hidden here, and the stage `tests` runs them.
    meson test -C "$tree/build" --print-errorlogs --no-suite={js,web}

    for header in "$public"/*; do
        name=$(basename "$header")
        # A back end that needs an SDK installs its header only if it was built.
        if [[ -e $PREFIX/include/dynmesh/$name || ! -d $root/src/backends/${name%.*} ||
            -e $PREFIX/lib/libdynmesh-${name%.*}.so ]]; then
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
    "$symbols" objects "$PREFIX"/lib/libdynmesh{,-gl,-vulkan,-webgpu,-sdl}.a

    "$symbols" exports "$PREFIX/lib/libdynmesh.so" "${core_headers[@]}"
    for name in gl vulkan webgpu sdl; do
        "$symbols" exports "$PREFIX/lib/libdynmesh-$name.so" "$public/$name.h"
    done
}

# Links every back end through pkg-config, as shared libraries and then as archives.
use_installed_backends() {
    local flags packages=(dynmesh-gl dynmesh-vulkan dynmesh-webgpu)
    local link=(cc "${strict[@]}" -DWITH_SDKS "$tree/tests/packaging/backends.c" -o backends)
    local -x LD_LIBRARY_PATH=$PREFIX/lib:$sdl_prefix/lib
    pkg-config --cflags --libs dynmesh-sdl dynmesh-ogre |
        xargs c++ "$tree/tests/packaging/engines.cpp" -o engines
    ./engines
    flags=$(pkg-config --cflags --libs "${packages[@]}")
    xargs "${link[@]}" <<<"$flags"
    ./backends
    expect "It loads" "$(loaded_by backends)" "$(echo libdynmesh{-gl,-vulkan,-webgpu,}.so.2)"

    rm "$PREFIX"/lib/*.so*
    flags=$(pkg-config --static --cflags --libs "${packages[@]}")
    xargs "${link[@]}" <<<"$flags"
    ./backends
}

# CMake finds what Meson installed, with the back ends as components.
find_meson_install() {
    find_installed found "$PREFIX" 'find_package(dynmesh 2 REQUIRED COMPONENTS cut gl vulkan webgpu)' \
        'add_executable(backends backends.c)' \
        'target_compile_definitions(backends PRIVATE WITH_SDKS)' \
        'target_link_libraries(backends PRIVATE dynmesh::gl dynmesh::vulkan dynmesh::webgpu)'
    found/build/game
    found/build/backends

    # shellcheck disable=SC2016 # CMake expands these
    echo 'find_package(dynmesh ${wanted} REQUIRED ${component})' >>found/CMakeLists.txt
    refuses 'installed without bullet' cmake found/build -Dcomponent=bullet
    refuses 'compatible with requested version "3"' cmake found/build -Dcomponent= -Dwanted=3
}

# Each module links with just those that src/modules.txt names, and the page names the same.
check_module_list() {
    local module needs needed objects
    while read -r module needs; do
        module=${module%:}
        objects=()
        for needed in base "$module" $needs; do
            objects+=(build/src/libdynmesh.so.*.p/"$needed"_*.o)
        done
        cc -shared -Wl,--no-undefined "${objects[@]}" -lm -pthread -o "$module.so"
        needs=$(sed 's/^mesh *//; s/ /, /g' <<<"$needs")
        grep -qE "^\\| \`$module\` \\|[^|]*\\| *$needs \\|" "$root/docs/integrating.md" ||
            complain "The page does not say that $module needs '$needs'."
    done < <(grep '^[a-z]' "$root/src/modules.txt")
}

# Every library, static and shared. Unoptimised, so that the compiler removes no unused global.
stage_installed() {
    need library packaging clang
    need_webgpu
    need_sdl
    local flags
    enter_scratch
    meson setup build "$tree" --prefix="$PREFIX" --libdir=lib --default-library=both \
        --buildtype=plain -Dauto_features=disabled -D{gl,vulkan,webgpu,sdl,ogre}=enabled \
        -Dwebgpu_prefix="$webgpu_prefix" -Dsdl_prefix="$sdl_prefix"
    meson install -C build --quiet
    check_symbols
    check_module_list
    find_meson_install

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

# Static, so CMake also has to find what the library links.
use_archive() {
    run_snippet "$tree" dist
    mkdir archive
    cp "$tree"/build/meson-dist/*.tar.xz archive
    run_snippet archive install-archive
    play archive-game link
    expect "The static game loads" "$(loaded_by archive-game/game)" ''

    mv "$PREFIX" moved
    find_installed archive-found "$scratch/moved"
    archive-found/build/game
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

    new_lean_game wrap
    { echo "project('game', 'c')" && snippet meson-lean && snippet meson.build | tail -1; } \
        >wrap/meson.build
    meson setup lean-wrap wrap --wrap-mode=forcefallback
    meson compile -C lean-wrap
    lean-wrap/game
    is_lean lean-wrap/subprojects/dynmesh/src/libdynmesh.so
}

# Each way of choosing modules refuses the same mistakes.
check_refusals() {
    local option message
    while read -r option message; do
        refuses "$message" meson setup refused-meson "$tree" "-D$option"
        refuses "$message" cmake -G Ninja -S "$tree" -B refused-cmake -DDYNMESH_MODULES=all \
            -DDYNMESH_WITHOUT= "-DDYNMESH_$(sed -E 's/^[a-z]+/\U&/' <<<"$option")"
        refuses "$message" "$tree/src/amalgamate.py" refused-files "--$option"
    done <<'END'
modules=gpu,picking module is called picking
without=topology cut needs topology
without=mesh build needs the module mesh
END
}

# build_with_cmake FOLDER [OPTION...]
build_with_cmake() {
    local targets
    new_game "$1"
    fetching_snippet CMakeLists.txt >"$1/CMakeLists.txt"
    cat >>"$1/CMakeLists.txt" <<'END'
add_executable(backends backends.c)
target_link_libraries(backends PRIVATE dynmesh::dynmesh) # which has had OpenGL since 1.0
get_directory_property(targets DIRECTORY ${dynmesh_SOURCE_DIR} BUILDSYSTEM_TARGETS)
get_directory_property(folders DIRECTORY ${dynmesh_SOURCE_DIR} SUBDIRECTORIES)
get_property(packages GLOBAL PROPERTY PACKAGES_FOUND)
get_property(missing GLOBAL PROPERTY PACKAGES_NOT_FOUND)
list(REMOVE_ITEM packages Git Threads) # FetchContent looks for Git
file(WRITE ${CMAKE_BINARY_DIR}/contents "${targets}${folders}${packages}${missing}")
END
    cmake -G Ninja -S "$1" -B "$1/build" "${@:2}"
    cmake --build "$1/build"
    targets=$(<"$1/build/contents")
    expect "The subproject's targets and packages" "$targets" 'dynmesh;dynmesh-default;dynmesh-gl'
}

# Without threads: the game checks that a world's jobs then run inside the update.
fetch_with_cmake() {
    CFLAGS="$CFLAGS -DEXPECT_NO_THREADS" build_with_cmake cmake -DDYNMESH_THREADS=OFF
    cmake/build/game
    cmake/build/backends
    expect "The static game loads" "$(loaded_by cmake/build/game)" ''
    expect "Its calls to pthreads" "$(nm --undefined-only cmake/build/game | grep -c pthread)" 0
}

# The same files, sonames and symbols as the stage `installed` finds after Meson.
install_with_cmake() {
    local name prefix=$scratch/cmake-prefix
    local -x CMAKE_PREFIX_PATH=$sdl_prefix
    cmake -G Ninja -S "$tree" -B "$tree/build-cmake" -DDYNMESH_{VULKAN,SDL}=ON -DCMAKE_C_FLAGS_RELEASE=
    PREFIX=$prefix run_snippet "$tree" cmake-install
    "$symbols" exports "$prefix/lib/libdynmesh.so" "${core_headers[@]}"
    for name in gl vulkan sdl; do
        "$symbols" exports "$prefix/lib/libdynmesh-$name.so" "$public/$name.h"
    done
    find_installed cmake-found "$prefix" 'find_package(dynmesh 2 REQUIRED COMPONENTS cut vulkan sdl)' \
        'add_executable(backends backends.c)' 'target_link_libraries(backends PRIVATE dynmesh::gl)' \
        'target_link_libraries(game PRIVATE dynmesh::sdl)'
    cmake-found/build/game
    cmake-found/build/backends
    expect "It loads" "$(loaded_by cmake-found/build/backends)" "$(echo libdynmesh{-gl,}.so.2)"
}

# A static engine, with a lean dynmesh inside, is installed. A game then needs only that.
export_engine() {
    new_lean_game engine
    sed 's/^int main(/int engine_run(/' engine/game.c >engine/engine.c
    ln -s "$tree" engine/dynmesh
    snippet engine | sed "/add_subdirectory/e cat lean.cmake" >engine/CMakeLists.txt
    snippet engine-config.cmake >engine/engine-config.cmake
    cmake -G Ninja -S engine -B engine/build "-DCMAKE_INSTALL_PREFIX=$scratch/engine-prefix"
    cmake --build engine/build --target install
    rm -r engine
    cc -shared -Wl,--whole-archive engine-prefix/lib/libdynmesh.a -Wl,--no-whole-archive -o lean.so
    is_lean lean.so

    mkdir on-engine
    echo 'int engine_run(void); int main(void) { return engine_run(); }' >on-engine/game.c
    printf '%s\n' 'cmake_minimum_required(VERSION 3.14)' 'project(game C)' \
        'find_package(engine REQUIRED)' 'add_executable(game game.c)' \
        'target_link_libraries(game PRIVATE engine::engine)' >on-engine/CMakeLists.txt
    PREFIX=$scratch/engine-prefix CMAKE_GENERATOR=Ninja run_snippet on-engine cmake-find
    on-engine/build/game
}

use_cmake() {
    fetch_with_cmake
    install_with_cmake
    snippet cmake-lean >lean.cmake
    export_engine
}

use_meson() {
    use_archive
    use_wrap
    check_refusals
}

stage_fetched() {
    need library packaging
    need_sdl
    enter_scratch
    commit_tree
    export CFLAGS='-O0 -g0' # for time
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

use_lean_files() {
    new_lean_game lean
    run_snippet "$tree" amalgamate-lean
    mkdir lean/dynmesh
    cp "$tree"/lean/* lean/dynmesh
    cc -shared -fPIC "${strict[@]}" -Wl,--no-undefined lean/dynmesh/dynmesh.c -lm -o lean/lean.so
    is_lean lean/lean.so "$public/gl.h"
    cc -Ilean lean/game.c "$scratch/lean/lean.so" -o lean/game
    lean/game
}

use_copied_sources() {
    mkdir -p copied/dynmesh
    cp -r "$tree"/{src,include} copied/dynmesh
    play copied copied
    new_lean_game copied
    run_snippet copied copied-lean
    run_snippet copied copied
    copied/game
}

use_vendored() {
    use_two_files
    hide_two_files
    use_lean_files
}

# The stage `fastmath` has the warnings that need an optimiser.
check_warnings() {
    local compiler standard source=two/dynmesh/dynmesh.c
    for compiler in gcc clang x86_64-w64-mingw32-gcc; do
        for standard in gnu17 c11; do
            "$compiler" "-std=$standard" "${strict[@]}" -fsyntax-only "$source"
        done
    done
    # As in a precompiled header. It defines `near`, `far`, `min` and `max`.
    x86_64-w64-mingw32-gcc -include windows.h "${strict[@]}" -fsyntax-only "$source"
}

stage_vendored() {
    need library packaging clang windows
    enter_scratch
    run_snippet "$tree" amalgamate
    mkdir -p two/dynmesh
    cp "$tree"/build/dynmesh.{c,h,hpp} two/dynmesh
    together use_vendored check_warnings use_copied_sources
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
        --buildtype=plain -Dauto_features=disabled -Dgl=enabled -Dmodules=gpu,query
    meson install -C build --quiet
    is_lean "$PREFIX/bin/libdynmesh-2.dll"
    "$symbols" exports "$PREFIX/bin/libdynmesh-gl-2.dll" "$public/gl.h"

    read -ra flags < <(PKG_CONFIG_LIBDIR=$PREFIX/lib/pkgconfig pkg-config --cflags --libs dynmesh)
    x86_64-w64-mingw32-gcc -c -DONLY_PICKING "$root/.ci/consumer.c" "${flags[@]}" -o game.o
    imports_marked game.o
    x86_64-w64-mingw32-gcc game.o "${flags[@]}" -static-libgcc -o "$PREFIX/bin/game.exe"

    CMAKE_TOOLCHAIN_FILE=$scratch/mingw.cmake find_installed found "$PREFIX"
    imports_marked found/build/CMakeFiles/game.dir/game.c.obj
}

dll_from_cmake() {
    local built=cmake/build/_deps/dynmesh-build
    build_with_cmake cmake -DBUILD_SHARED_LIBS=ON -DDYNMESH_MODULES=gpu,query \
        --toolchain "$scratch/mingw.cmake"
    is_lean "$built/libdynmesh-2.dll"
    "$symbols" exports "$built/libdynmesh-gl-2.dll" "$public/gl.h"
    imports_marked cmake/build/CMakeFiles/game.dir/game.c.obj
}

# Both builds export just the public functions from a DLL, and tell their users to import them.
stage_dll() {
    need library packaging windows
    enter_scratch
    commit_tree
    printf 'set(%s)\n' 'CMAKE_SYSTEM_NAME Windows' 'CMAKE_C_COMPILER x86_64-w64-mingw32-gcc' >mingw.cmake
    export CFLAGS=-DONLY_PICKING # the stages `windows` and `clangcl` build whole DLLs
    together dll_from_meson dll_from_cmake
}
