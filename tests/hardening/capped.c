#include "capped.h"

capped_heap capped;

static void *allocate(void *user, size_t size, size_t alignment) {
    capped.largest = size > capped.largest ? size : capped.largest;
    if (size > capped.cap || capped.heap.live_bytes > capped.cap - size) {
        capped.refusals++;
        return NULL;
    }
    capped.granted += size;
    return heap_allocator(user).allocate(user, size, alignment);
}

// A test_heap fills new memory with ones.
static void deallocate(void *user, void *memory, size_t size) {
    size_t touched = 0;
    for (size_t i = 0; i < size; i++) {
        touched += ((const unsigned char *)memory)[i] != 0xFF;
    }
    capped.touched += touched;
    heap_allocator(user).deallocate(user, memory, size);
}

dynmesh_allocator capped_allocator(void) {
    return (dynmesh_allocator){allocate, deallocate, &capped.heap};
}

void restart_figures(void) {
    capped.largest = capped.refusals = 0;
    capped.granted = capped.touched = 0;
}

void assert_refused_at_once(void) {
    assert_in_range(capped.largest, 0, SMALL);
    assert_in_range(capped.granted, 0, SMALL);
    assert_in_range(capped.touched, 0, SMALL);
}

int reset_capped(void **state) {
    (void)state;
    capped = (capped_heap){.cap = 16 << 20};
    return 0;
}

int check_capped(void **state) {
    (void)state;
    assert_heap_empty(&capped.heap);
    return 0;
}
