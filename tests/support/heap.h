// A thread-safe allocator that counts, checks sizes, fills new memory with junk and fails on cue.
#ifndef TESTS_SUPPORT_HEAP_H
#define TESTS_SUPPORT_HEAP_H

#include <dynmesh/dynmesh.h>
#include <stdatomic.h>

// Start from zero.
typedef struct test_heap {
    atomic_size_t requests; // failed ones too
    atomic_size_t failures;
    atomic_size_t live_blocks;
    atomic_size_t live_bytes;
    atomic_size_t misuses; // zero sizes, bad alignments, and frees with the wrong size
    size_t fail_at;        // the request that fails, counting from 1; 0 for none
    bool keep_failing;     // and all the later ones
} test_heap;

dynmesh_allocator heap_allocator(test_heap *heap);

// Fails the test if anything leaked or the allocator was misused.
void assert_heap_empty(test_heap *heap);

#endif
