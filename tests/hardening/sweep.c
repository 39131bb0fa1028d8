#include "sweep.h"

test_heap scarce;
dynmesh_error scarce_error;

static size_t turn;
static size_t failures_seen;
static int refusals; // of the attempt in progress

void sweep(void (*scenario)(void), size_t least) {
    size_t requests = 0;
    for (int lasting = 0; lasting < 2; lasting++) {
        for (turn = 1;; turn += lasting ? CASE_STEP : 1) {
            scarce = (test_heap){.fail_at = turn, .keep_failing = lasting};
            scenario();
            assert_heap_empty(&scarce);
            if (scarce.failures == 0) {
                break;
            }
        }
        require(turn - 1 > least);
        requests = lasting ? requests : turn - 1;
    }
    print_message("%u allocations failed\n", (unsigned)requests);
}

void end_shortage(void) {
    scarce.fail_at = 0;
}

void begin_attempt(void) {
    failures_seen = scarce.failures;
    refusals = 0;
}

bool is_refused(dynmesh_status status, uint32_t statuses) {
    assert_status(scarce_error.status, status);
    if (status == DYNMESH_OK) {
        scarce.fail_at = turn;
        return false;
    }
    if (!(statuses >> status & 1) || scarce.failures == failures_seen) {
        FAIL("with request %u failing, got %s: %s", (unsigned)turn, dynmesh_status_name(status),
             scarce_error.message);
    }
    assert_says(scarce_error, "out of memory");
    failures_seen = scarce.failures;
    if (++refusals == 2) {
        end_shortage();
    }
    return true;
}
