// Reads bytes as a sequence of calls, makes them, and holds the results against the naive model.
#ifndef TESTS_FUZZ_CALLS_H
#define TESTS_FUZZ_CALLS_H

#include "mesh/driver.h"
#include "topology/twins.h"

// How far inputs got. Start from zero.
typedef struct call_totals {
    outcomes alone;    // commits in the lives of tests/mesh/driver.h
    uint64_t versions; // made in front of followers
    uint64_t uploads;  // each of these four was checked
    uint64_t syncs;
    uint64_t patches;
    uint64_t undos;
    uint64_t shortages; // followers' calls that ran out of memory
    uint64_t carves;    // that changed a mesh
    tally topology;
} call_totals;

// Any bytes are a valid input. Each of these fails as a cmocka assertion does.
void fuzz_calls(const uint8_t *input, size_t size, call_totals *totals);
// Edits a mesh in front of a mirror, a picker, a replica and a history.
void drive_followers(const choices *c, uint32_t most, uint32_t steps, call_totals *totals);
// Slices and carves a closed mesh, which must stay closed.
void drive_cuts(const choices *c, uint32_t steps, call_totals *totals);

#endif
