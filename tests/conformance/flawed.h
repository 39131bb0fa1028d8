// A host in plain memory that queues its writes until the frame ends, with one flaw of your choice.
#ifndef TESTS_CONFORMANCE_FLAWED_H
#define TESTS_CONFORMANCE_FLAWED_H

#include <dynmesh/testing.h>

typedef enum flaw {
    NO_FLAW,
    HESITATES, // no flaw either: it answers DYNMESH_RETRY twice before each call that it takes
    CANNOT_CREATE,
    REPEATS_A_HANDLE,
    ANSWERS_OUT_OF_MEMORY,
    RETRIES_FOR_EVER,
    WRITES_THEN_RETRIES,
    DROPS_THE_LAST_WORD,
    IGNORES_32_BIT_INDICES,
    IGNORES_16_BIT_INDICES,
    STOPS_AT_THE_INDEX_COUNT,
    HAS_FOUR_STREAMS,
    REFUSES_POINTS,
    IGNORES_LATER_WRITES,
    DISCARDS_THE_COPY,
    DISCARDS_THE_ARRAY,
    IGNORES_OFFSETS,
    TAKES_256_RANGES,
    KEEPS_ITS_FIRST_SIZE,
    KEEPS_THE_POINTER,
    RUNS_ITS_QUEUE_BACKWARDS,
    NEEDS_A_DRAWABLE,
    WRITES_THE_NEWEST_COPY,
    DESTROY_CLEARS_A_NEIGHBOUR,
    SHOW_CLEARS_THE_COPY,
    STAGES_ONE_MEGABYTE,
} flaw;

// Runs the kit on such a host, and fails the test if the kit leaves a copy or a frame behind.
dynmesh_status check_flawed_host(flaw kind, dynmesh_gpu_limits limits, dynmesh_allocator allocator,
                                 dynmesh_error *error);

#endif
