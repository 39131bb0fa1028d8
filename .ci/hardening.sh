# shellcheck shell=bash
# Stages that try to break the library.

# fuzz FOLDER NAME [OPTION...] runs NAME-fuzzer from its seeds, and prints its output at the end.
fuzz() {
    local build=$1 name=$2 status=0
    shift 2
    mkdir -p "$build/$name-corpus"
    {
        "$build/tests/fuzz/$name-seeds" "$build/$name-corpus" &&
            "$build/tests/fuzz/$name-fuzzer" "$build/$name-corpus" "$@" \
                "-max_total_time=${DYNMESH_FUZZ_SECONDS:-10}" -rss_limit_mb=1024 \
                -malloc_limit_mb=32 -timeout=20 -verbosity=0 -print_final_stats=1 \
                "-artifact_prefix=$build/$name-"
    } >"$build/$name.log" 2>&1 || status=1
    cat "$build/$name.log"
    return "$status"
}

# The patch reader and call sequences, side by side and with tiny blocks, for $DYNMESH_FUZZ_SECONDS
# or 10. An input that fails is left in build-ci/fuzz: give it to its fuzzer to see that again.
stage_fuzz() {
    need tests clang
    local build=$out/fuzz status=0 flags=(-DDYNMESH_TINY_BLOCKS "${sanitized_flags[@]}"
        -fsanitize=fuzzer-no-link "-fsanitize-coverage-allowlist=$root/tests/fuzz/guides.txt")
    CC=clang configure "$build" "${library_only[@]}" "${sanitized[@]}" \
        -Db_sanitize=address,undefined "-Dc_args=${flags[*]@Q}"
    meson compile -C "$build" {patch,calls}-{seeds,fuzzer}
    export UBSAN_OPTIONS=print_stacktrace=1
    fuzz "$build" patch &
    fuzz "$build" calls -max_len=2048 -entropic=0 || status=1
    wait $! || status=1
    return "$status"
}

# The default allocator, with 128 MiB of address space. It uses the build of the tests stage, which
# has run the tests of each limit.
stage_limits() {
    need tests
    CC=gcc configure_everything build-tests -Dwerror=true
    meson compile -C build-tests exhaustion
    (ulimit -v 131072 && build-tests/tests/hardening/exhaustion)
}
