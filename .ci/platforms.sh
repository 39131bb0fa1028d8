# shellcheck shell=bash
# Stages that run the library's tests on other platforms.

# Unpacks cmocka for arm64 into a folder, with package lists of its own: the system's apt and dpkg
# are left as they were.
unpack_arm64_cmocka() (
    local package apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1/cache" -o Dir::State::status=/dev/null)
    mkdir -p "$1/lists/partial" "$1/cache"
    cd "$1"
    "${apt[@]}" update
    "${apt[@]}" download libcmocka0 libcmocka-dev
    for package in ./*.deb; do
        dpkg-deb --extract "$package" .
    done
)

stage_neon() {
    need library aarch64 tidy
    local build=$out/neon sysroot=$out/arm64 kernel
    local libraries=$sysroot/usr/lib/aarch64-linux-gnu
    [[ -e $libraries/libcmocka.so ]] || unpack_arm64_cmocka "$sysroot"
    cat >"$sysroot/cross.ini" <<END
[binaries]
c = 'aarch64-linux-gnu-gcc'
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
exe_wrapper = ['qemu-aarch64', '-L', '/usr/aarch64-linux-gnu', '-E', 'LD_LIBRARY_PATH=$libraries']
[properties]
sys_root = '$sysroot'
pkg_config_libdir = '$libraries/pkgconfig'
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
    configure "$build" --cross-file "$sysroot/cross.ini" "${library_only[@]}"
    build_and_test "$build"

    # The scalar path would pass those tests too. qemu logs the functions that it runs, which shows
    # that the public API reaches NEON.
    aarch64-linux-gnu-gcc -static -pthread -Iinclude .ci/consumer.c "$build/src/libdynmesh.a" -lm \
        -o "$build/consumer"
    qemu-aarch64 -d in_asm -D "$build/consumer.log" "$build/consumer"
    kernel=dynmesh__neon_floats
    if ! grep -qx "IN: $kernel" "$build/consumer.log"; then
        echo "$kernel did not run." >&2
        return 1
    fi

    # The tidy stage sees only the x86 side of each #if.
    project_files -path 'src/*neon*.c' | tidy "$build" --extra-arg=--target=aarch64-linux-gnu
}
