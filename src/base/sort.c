#include "sort.h"

#include <string.h>

static void swap_items(unsigned char *a, unsigned char *b, size_t size) {
    unsigned char held[64];
    memcpy(held, a, size);
    memcpy(a, b, size);
    memcpy(b, held, size);
}

static void sift_down(unsigned char *items, size_t at, size_t count, size_t size,
                      bool (*comes_before)(const void *a, const void *b)) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child +=
            child + 1 < count && comes_before(items + child * size, items + (child + 1) * size);
        if (!comes_before(items + at * size, items + child * size)) {
            return;
        }
        swap_items(items + at * size, items + child * size, size);
    }
}

void dynmesh__sort(void *items, size_t count, size_t size,
                   bool (*comes_before)(const void *a, const void *b)) {
    unsigned char *bytes = items;
    for (size_t at = count / 2; at-- > 0;) {
        sift_down(bytes, at, count, size, comes_before);
    }
    for (; count > 1; count--) {
        swap_items(bytes, bytes + (count - 1) * size, size);
        sift_down(bytes, 0, count - 1, size, comes_before);
    }
}
