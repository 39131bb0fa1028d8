#include "support/heap.h"

#include "support/test.h"

// Stands right before the memory. The block ends right after it, so ASan sees any overrun.
typedef struct header {
    void *block;
    size_t size;
} header;

#ifdef _WIN32
#include <malloc.h>
#define allocate_block(size) _aligned_malloc(size, 128)
#define free_block _aligned_free
#else
int posix_memalign(void **memory, size_t alignment, size_t size);

static void *allocate_block(size_t size) {
    void *block = NULL;
    return posix_memalign(&block, 128, size) == 0 ? block : NULL;
}
#define free_block free
#endif

static void *allocate(void *user, size_t size, size_t alignment) {
    test_heap *heap = user;
    size_t request = ++heap->requests;
    if (size == 0 || alignment == 0 || alignment > 64 || (alignment & (alignment - 1))) {
        heap->misuses++;
        return NULL;
    }
    bool fails = heap->fail_at &&
                 (request == heap->fail_at || (heap->keep_failing && request > heap->fail_at));
    // Aligned as asked and no better, so that relying on more shows.
    size_t skip = 128 + alignment;
    unsigned char *block = fails ? NULL : allocate_block(skip + size);
    if (!block) {
        heap->failures++;
        return NULL;
    }
    memcpy(block + skip - sizeof(header), &(header){block, size}, sizeof(header));
    memset(block + skip, 0xFF, size); // NaN as a float, and out of range as an index
    heap->live_blocks++;
    heap->live_bytes += size;
    return block + skip;
}

static void deallocate(void *user, void *memory, size_t size) {
    test_heap *heap = user;
    header head;
    memcpy(&head, (unsigned char *)memory - sizeof head, sizeof head);
    heap->misuses += head.size != size;
    heap->live_blocks--;
    heap->live_bytes -= head.size;
    free_block(head.block);
}

dynmesh_allocator heap_allocator(test_heap *heap) {
    return (dynmesh_allocator){allocate, deallocate, heap};
}

void assert_heap_empty(test_heap *heap) {
    assert_int_equal(heap->live_blocks, 0);
    assert_int_equal(heap->live_bytes, 0);
    assert_int_equal(heap->misuses, 0);
}
