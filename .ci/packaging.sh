# shellcheck shell=bash
# Stages that take the library in each way that an engine might.

# Meson's own commands with no optional dependency to be found, then a program that uses the result.
stage_plain() {
    need library
    local build=$out/plain flags header name
    local prefix=$build/prefix
    rm -rf "$build"
    PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$build/nothing CMAKE=false \
        meson setup --prefix "$prefix" --libdir lib "$build"
    meson test -C "$build" --print-errorlogs
    meson install -C "$build"

    read -ra flags < <(PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig pkg-config --cflags --libs dynmesh)
    for header in include/dynmesh/*.h; do
        name=$(basename "$header" .h)
        # A back end that needs an SDK installs its header only if it was built.
        if [[ $name =~ ^(vulkan|webgpu)$ && ! -e $prefix/lib/libdynmesh-$name.so ]]; then
            test ! -e "$prefix/$header"
        else
            cmp "$header" "$prefix/$header"
        fi
    done
    cc -std=c11 -Wall -Wextra -Wpedantic -Werror .ci/consumer.c "${flags[@]}" -o "$build/consumer"
    LD_LIBRARY_PATH=$prefix/lib "$build/consumer"
}
