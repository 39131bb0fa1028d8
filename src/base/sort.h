#ifndef DYNMESH_BASE_SORT_H
#define DYNMESH_BASE_SORT_H

#include <stdbool.h>
#include <stddef.h>

// A heapsort, since qsort may allocate behind the host's allocator. `size` is at most 64.
void dynmesh__sort(void *items, size_t count, size_t size,
                   bool (*comes_before)(const void *a, const void *b));

#endif
