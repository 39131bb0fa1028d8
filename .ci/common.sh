# shellcheck shell=bash
# What examples/run, tests/run and .ci/run share: the package lists, installing and configuring.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Prints the Debian packages for a purpose.
packages_for() {
    case $1 in
    library) echo gcc libc6-dev meson ninja-build pkg-config ;;
    examples)
        packages_for library
        echo libegl-dev libgl-dev libegl-mesa0 libgl1-mesa-dri
        echo libglfw3-dev libepoxy-dev libcglm-dev libassimp-dev libstb-dev libenet-dev libjansson-dev
        echo g++ libtinygltf-dev libre2-dev fonts-dejavu-core libbullet-dev
        ;;
    tests)
        packages_for examples
        echo libcmocka-dev libgles-dev assimp-testmodels glmark2-data xvfb xauth xdotool
        echo libvulkan-dev mesa-vulkan-drivers vulkan-validationlayers glslang-tools
        echo libogre-1.12-dev libglx-mesa0 libembree-dev libxxhash-dev libopenmesh-dev libode-dev
        echo python3-vtk9
        packages_for web
        ;;
    web)
        packages_for js
        echo chromium
        ;;
    js)
        echo clang lld wasi-libc libclang-rt-14-dev-wasm32
        # Node from elsewhere brings its own npm, and may conflict with Debian's.
        command -v node >/dev/null || echo nodejs
        command -v npm >/dev/null || echo npm
        ;;
    peers)
        packages_for library
        echo python3-vtk9
        command -v node >/dev/null || echo nodejs
        command -v npm >/dev/null || echo npm
        ;;
    clang) echo clang libclang-rt-dev lld llvm ;;
    format) echo clang-format ;;
    tidy) echo clang-tidy ;;
    shell) echo shellcheck ;;
    mypy) echo mypy ;;
    doxygen) echo doxygen python3 ;;
    cmocka) echo libcmocka-dev ;;
    aarch64) echo g++-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user ;;
    i686) echo g++-i686-linux-gnu libc6-dev-i386-cross ;;
    windows) echo g++-mingw-w64-x86-64-win32 wine wine64 xz-utils ;;
    clang-cl) echo clang clang-tools lld llvm cmake libwine-dev ;;
    wasi)
        echo clang lld llvm wasi-libc libclang-rt-14-dev-wasm32 xz-utils
        command -v node >/dev/null || echo nodejs
        ;;
    emscripten) echo emscripten cmake xz-utils ;;
    packaging) echo git cmake g++ xz-utils libvulkan-dev libogre-1.12-dev ;;
    coverage) echo gcovr ;;
    spin) echo spin ;;
    *)
        echo "No package list is called $1." >&2
        return 1
        ;;
    esac
}

has_apt() {
    command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

# Prints the packages for the given purposes that are not known to be installed.
missing_packages() {
    local purpose list package
    for purpose; do
        list=$(packages_for "$purpose") || return
        for package in $list; do
            if ! dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q ' installed$'; then
                echo "$package"
            fi
        done
    done
}

# Installs what the given purposes need. Without apt it names the packages, and lets the build find
# out whether their equivalents are there.
need() {
    local list missing as_root=(env DEBIAN_FRONTEND=noninteractive)
    list=$(missing_packages "$@") || return
    [[ -n $list ]] || return 0
    mapfile -t missing < <(sort -u <<<"$list")
    if ! has_apt; then
        echo "This needs your system's equivalents of these Debian packages: ${missing[*]}" >&2
        return 0
    fi
    if [[ $EUID != 0 ]]; then
        if ! command -v sudo >/dev/null; then
            echo "As root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo "${as_root[@]}")
    fi
    # CI's stages run side by side, and apt does not.
    as_root=(flock "$root/.ci/common.sh" "${as_root[@]}")
    echo "Installing with apt-get: ${missing[*]}" >&2
    # One unreachable source fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# Debian has no WebGPU implementation, so the tests take one from conda-forge.
webgpu_packages=(wgpu-native=27.0.4.0 webgpu-headers=0.0.0.2024.11.12.bac5208)
webgpu_prefix=$root/build-webgpu

# Nor has it SDL3, which conda-forge links to its own libiconv.
sdl_packages=(sdl3=3.4.18 libiconv=1.18)
sdl_prefix=$root/build-sdl

# Nor has it Embree 4. That needs a newer C++ library, which only its own benchmark loads.
embree4_packages=(embree=4.4.1 tbb=2023.1.0 libstdcxx=16.2.0 libgcc=16.2.0)
embree4_prefix=$root/build-embree4

# has_fetched PREFIX PACKAGE...
has_fetched() {
    [[ -f $1/packages && $(<"$1/packages") == "${*:2}" ]]
}

# fetch_packages PREFIX PACKAGE... puts these conda-forge packages there, and none of their
# dependencies.
fetch_packages() {
    if has_fetched "$@"; then
        return 0
    fi
    echo "Fetching from conda-forge with micromamba, into $1: ${*:2}" >&2
    rm -rf "$1"
    micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge \
        --no-deps "${@:2}" >&2 || return
    echo "${*:2}" >"$1/packages"
}

# Succeeds if those three are here or can be fetched, and otherwise says what to install.
can_get_webgpu() {
    if ! command -v micromamba >/dev/null && ! {
        has_fetched "$webgpu_prefix" "${webgpu_packages[@]}" &&
            has_fetched "$sdl_prefix" "${sdl_packages[@]}" &&
            has_fetched "$embree4_prefix" "${embree4_packages[@]}"
    }; then
        echo "The WebGPU and SDL tests need micromamba on the PATH, to fetch their libraries." \
            "Install it with your package manager, or as the Mamba manual says under" \
            "\"Micromamba Installation\"." >&2
        return 1
    fi
}

# Puts wgpu-native in $webgpu_prefix. Its dependencies are left out, because conda's libgcc and
# libstdc++ would then be loaded in place of those that the system's Mesa was built for.
need_webgpu() {
    can_get_webgpu || return
    fetch_packages "$webgpu_prefix" "${webgpu_packages[@]}"
}

# Puts SDL3 in $sdl_prefix, likewise.
need_sdl() {
    can_get_webgpu || return
    fetch_packages "$sdl_prefix" "${sdl_packages[@]}"
}

# Installs the packages of .ci/npm/package.json in build-npm. A link at the top of the checkout lets
# any script in it import them, and import `dynmesh` as a user does.
need_npm() {
    local folder=$root/build-npm lock=$root/.ci/npm/package-lock.json
    if ! cmp -s "$lock" "$folder/installed"; then
        mkdir -p "$folder"
        cp "$root/.ci/npm/package.json" "$lock" "$folder"
        (cd "$folder" && npm ci --no-audit --no-fund --ignore-scripts --loglevel error >&2) || return
        cp "$lock" "$folder/installed"
    fi
    [[ -L $folder/node_modules/dynmesh ]] || ln -s ../../src/bindings/js "$folder/node_modules/dynmesh"
    [[ -e $root/node_modules ]] || ln -sfn build-npm/node_modules "$root/node_modules"
}

# configure FOLDER [OPTION...] sets a build folder up, unless it already is with these options.
configure() {
    local folder=$1 again=()
    shift
    if [[ -f $folder/setup-options && $(<"$folder/setup-options") == "$root $*" ]]; then
        return 0
    fi
    if [[ -f $folder/meson-private/coredata.dat ]]; then
        again=(--reconfigure)
    fi
    meson setup ${again[@]+"${again[@]}"} "$@" "$folder" "$root" || return
    echo "$root $*" >"$folder/setup-options"
}

# configure_everything FOLDER [OPTION...] is configure with every feature required.
configure_everything() {
    need_webgpu || return
    need_sdl || return
    fetch_packages "$embree4_prefix" "${embree4_packages[@]}" || return
    configure "$@" -Dauto_features=enabled -Dwebgpu=enabled "-Dwebgpu_prefix=$webgpu_prefix" \
        -Dsdl=enabled "-Dsdl_prefix=$sdl_prefix" -Dembree4=enabled "-Dembree4_prefix=$embree4_prefix"
}
