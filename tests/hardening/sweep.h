// Runs a scenario once for each allocation that it makes, with that one failing.
#ifndef TESTS_HARDENING_SWEEP_H
#define TESTS_HARDENING_SWEEP_H

#include "support/heap.h"
#include "support/test.h"

// What a scenario allocates from, and where its attempts report.
extern test_heap scarce;
extern dynmesh_error scarce_error;

// Fails each request once, and then each with all that follow it. No run may leak, and there must
// be over `least` requests.
void sweep(void (*scenario)(void), size_t least);

// Lets every later request of this run succeed.
void end_shortage(void);

// Makes a call until it succeeds, and `check` after each refusal. A lasting shortage may refuse it
// twice, is lifted for the third try, and then goes on.
#define ATTEMPT(call, check) ATTEMPT_WITH(1U << DYNMESH_OUT_OF_MEMORY, call, check)
// `statuses` has a bit for each status that may stand for a shortage.
#define ATTEMPT_WITH(statuses, call, check)                                                        \
    for (begin_attempt(); is_refused(call, statuses);) {                                           \
        check;                                                                                     \
    }                                                                                              \
    (void)0

void begin_attempt(void);
bool is_refused(dynmesh_status status, uint32_t statuses);

#endif
