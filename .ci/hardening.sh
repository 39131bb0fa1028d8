# shellcheck shell=bash
# Stages that try to break the library.

# The patch reader, for $DYNMESH_FUZZ_SECONDS or 15. An input that fails is left in build-ci/fuzz:
# give it to patch-fuzzer to see the failure again.
stage_fuzz() {
    need tests clang
    local build=$out/fuzz
    CC=clang configure "$build" "${library_only[@]}" -Doptimization=1 \
        -Db_sanitize=address,undefined -Db_lundef=false \
        '-Dc_args=-fsanitize=fuzzer-no-link -fno-sanitize-recover=all'
    meson compile -C "$build" patch-seeds patch-fuzzer
    mkdir -p "$build/corpus"
    "$build/tests/fuzz/patch-seeds" "$build/corpus"
    UBSAN_OPTIONS=print_stacktrace=1 "$build/tests/fuzz/patch-fuzzer" "$build/corpus" \
        "-max_total_time=${DYNMESH_FUZZ_SECONDS:-15}" -rss_limit_mb=1024 -malloc_limit_mb=32 \
        -timeout=20 -verbosity=0 -print_final_stats=1 "-artifact_prefix=$build/"
}
