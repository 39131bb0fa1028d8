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

// Shell's sort, since most lists here are very short, and it needs no memory either.
void dynmesh__sort_numbers(uint32_t *numbers, size_t count) {
    size_t gap = 1;
    while (gap < count / 3) {
        gap = 2 * gap + gap / 4 + 1;
    }
    for (; gap > 0; gap = gap > 1 && gap < 5 ? 1 : (size_t)((uint64_t)gap * 4 / 9)) {
        for (size_t i = gap; i < count; i++) {
            uint32_t number = numbers[i];
            size_t at = i;
            for (; at >= gap && numbers[at - gap] > number; at -= gap) {
                numbers[at] = numbers[at - gap];
            }
            numbers[at] = number;
        }
    }
}
