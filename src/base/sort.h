#ifndef DYNMESH_BASE_SORT_H
#define DYNMESH_BASE_SORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A heapsort, since qsort may allocate behind the host's allocator. `size` is at most 64.
void dynmesh__sort(void *items, size_t count, size_t size,
                   bool (*comes_before)(const void *a, const void *b));

// In rising order.
void dynmesh__sort_numbers(uint32_t *numbers, size_t count);

#endif
