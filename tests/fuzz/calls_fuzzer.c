// libFuzzer's entry points for call sequences. At exit it prints how far the inputs got.
#define _POSIX_C_SOURCE 200112L

#include "calls.h"

#include <inttypes.h>
#include <stdio.h>

static call_totals totals;

static void print_totals(void) {
    for (dynmesh_status status = DYNMESH_OK; status < COUNT_OF(totals.alone.commits); status++) {
        if (totals.alone.commits[status] > 0) {
            fprintf(stderr, "%12u commits ended in %s\n", totals.alone.commits[status],
                    dynmesh_status_name(status));
        }
    }
    fprintf(stderr,
            "With followers: %" PRIu64 " commits, %" PRIu64 " uploads, %" PRIu64 " syncs, %" PRIu64
            " patches, %" PRIu64 " undos, and %" PRIu64 " calls out of memory.\n",
            totals.versions, totals.uploads, totals.syncs, totals.patches, totals.undos,
            totals.shortages);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc;
    (void)argv;
    // Outside a test, cmocka would otherwise exit without its message.
    return setenv("CMOCKA_TEST_ABORT", "1", 1) || atexit(print_totals);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    fuzz_calls(input, size, &totals);
    return 0;
}
