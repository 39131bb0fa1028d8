// libFuzzer's entry points. At exit it prints how far the inputs got.
#include "target.h"

#include <stdio.h>
#include <stdlib.h>

static unsigned long long by_status[DYNMESH_NEEDS_FULL + 1], committing, journals;

static void print_outcomes(void) {
    fprintf(stderr, "Inputs that committed: %llu. That loaded as several patches: %llu.\n",
            committing, journals);
    for (dynmesh_status status = DYNMESH_OK; status <= DYNMESH_NEEDS_FULL; status++) {
        if (by_status[status] > 0) {
            fprintf(stderr, "%12llu ended in %s\n", by_status[status], dynmesh_status_name(status));
        }
    }
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc;
    (void)argv;
    return atexit(print_outcomes);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    fuzz_outcome outcome = fuzz_patches(input, size);
    require(outcome.status <= DYNMESH_NEEDS_FULL);
    by_status[outcome.status]++;
    committing += outcome.commits > 0;
    journals += outcome.loaded > 1;
    return 0;
}
