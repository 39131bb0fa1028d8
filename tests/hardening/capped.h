// An allocator with a cap, which tells how much was asked of it and how much of that was written.
// It is for one thread.
#ifndef TESTS_HARDENING_CAPPED_H
#define TESTS_HARDENING_CAPPED_H

#include "support/heap.h"
#include "support/test.h"

// A refusal may cost this much in bookkeeping, whatever the counts were.
enum { SMALL = 32 << 10 };

typedef struct capped_heap {
    size_t cap;       // of the bytes that are live at once
    size_t largest;   // request, granted or not
    size_t refusals;  // requests over the cap
    uint64_t granted; // bytes, in all
    uint64_t touched; // bytes that had been written, in the blocks that were freed
    test_heap heap;
} capped_heap;

extern capped_heap capped;
dynmesh_allocator capped_allocator(void);

// Forgets the figures so far. The cap and the live blocks stay.
void restart_figures(void);
// Nothing large was asked for, given or written since the figures were restarted.
void assert_refused_at_once(void);

// The cap is 16 MiB at the start of each of these tests, and nothing is live at the end.
int reset_capped(void **state);
int check_capped(void **state);
#define CAPPED_TEST(name) cmocka_unit_test_setup_teardown(name, reset_capped, check_capped)

#endif
