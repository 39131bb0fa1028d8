# shellcheck shell=bash
# How much of src/, back ends aside, the library's own tests reach.
#
# Each branch of the source that x86-64 compiles is counted once, and none is excluded:
# - Nothing is optimised or inlined, not even what asks for always_inline. So a function in a header
#   has the same branches in each file that uses it, and gcovr adds up their counts.
# - Only the library as it ships is read, and the same kernels as the kernels' test compiles them.
#   Builds with tiny blocks have other code on some lines, so they are left out.
# - The counters are atomic, since some tests have threads.

coverage_flags=(--coverage -fprofile-update=atomic -fprofile-filter-files=src/
    -Dalways_inline=unused)

# Reads gcovr's summary, prints each module's figures, and fails below 95% of branches.
judge_coverage() {
    python3 -c 'import collections, json, sys
sums = collections.defaultdict(collections.Counter)
for file in json.load(sys.stdin)["files"]:
    for key in "line_covered", "line_total", "branch_covered", "branch_total":
        sums[file["filename"].split("/")[-2]][key] += file[key]
sums["total"] = total = sum(sums.values(), collections.Counter())
for name, counts in sums.items():
    print(name.ljust(8), end="")
    for kind, plural in ("line", "lines"), ("branch", "branches"):
        covered, of = counts[kind + "_covered"], counts[kind + "_total"]
        print(f"  {covered:5} of {of:5} {plural} {covered / of:7.2%}", end="")
    print()
if total["branch_covered"] * 100 < total["branch_total"] * 95:
    sys.exit("Under 95% of branches are covered.")'
}

# Leaves the branches that were missed in build-ci/coverage/branches.txt.
stage_coverage() {
    need tests coverage
    local build=$out/coverage
    if grep -rnE '(GCOVR?|LCOV)_EXCL' src; then
        echo "Nothing in src/ may be excluded from coverage." >&2
        return 1
    fi
    CC=gcc configure "$build" "${library_only[@]}" -Doptimization=0 -Ddebug=false \
        "-Dc_args=${coverage_flags[*]}" -Dc_link_args=--coverage
    find "$build" -name '*.gcda' -delete
    meson test -C "$build" --print-errorlogs --timeout-multiplier 5 \
        --no-suite cpp --no-suite examples --no-suite recompiled
    gcovr -j "$(nproc)" --root "$root" --filter "$root/src/" --exclude "$root/src/backends/" \
        --branches --txt "$build/branches.txt" --json-summary "$build/summary.json" \
        "$build/src" "$build/tests/kernels"
    judge_coverage <"$build/summary.json"
}
