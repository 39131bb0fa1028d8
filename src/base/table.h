// Arrays and bit sets with a row for each vertex or triangle. They share one block, and so they all
// grow or none does.
#ifndef DYNMESH_BASE_TABLE_H
#define DYNMESH_BASE_TABLE_H

#include "bitset.h"
#include "memory.h"

typedef struct dm_table {
    void *memory;
    size_t size;
    uint32_t capacity;
} dm_table;

// One of an array and a bit set. An array whose items have no size is left out.
typedef struct dm_column {
    void *array; // the address of the pointer to its items
    size_t item_size;
    dm_bitset *set;
} dm_column;

#define DM_ARRAY_COLUMN(pointer, wanted)                                                           \
    { &(pointer), (wanted) ? sizeof *(pointer) : 0, NULL }
#define DM_SET_COLUMN(bitset)                                                                      \
    { NULL, 0, &(bitset) }

// Makes room for `needed` rows and for `reserved`: exactly at first, and geometrically after that.
// Keeps the sets, and `kept` rows of the arrays. On failure nothing changes.
bool dynmesh__table_grow(const dynmesh_allocator *allocator, dm_table *table,
                         const dm_column *columns, size_t column_count, uint32_t kept,
                         uint32_t needed, uint32_t reserved);

static inline void dm_table_free(const dynmesh_allocator *allocator, dm_table *table) {
    dm_free(allocator, table->memory, table->size);
    *table = (dm_table){0};
}

// A list that grows. Its user knows the type of the items.
typedef struct dm_list {
    void *items;
    size_t count;
    size_t size; // of the allocation
} dm_list;

// Points at `more` new items at the end, or gives NULL and leaves the list as it was.
static inline void *dm_list_extend(const dynmesh_allocator *allocator, dm_list *list,
                                   size_t item_size, size_t more) {
    if (more > SIZE_MAX / 4 / item_size - list->count) {
        return NULL;
    }
    size_t needed = (list->count + more) * item_size;
    if (needed > list->size || !list->items) {
        void *grown = dynmesh__grow(allocator, list->items, 1, needed + 256, &list->size);
        if (!grown) {
            return NULL;
        }
        list->items = grown;
    }
    list->count += more;
    return (unsigned char *)list->items + needed - more * item_size;
}

// Empties the list first.
static inline void *dm_list_renew(const dynmesh_allocator *allocator, dm_list *list,
                                  size_t item_size, size_t count) {
    list->count = 0;
    return dm_list_extend(allocator, list, item_size, count);
}

static inline bool dm_list_add(const dynmesh_allocator *allocator, dm_list *list, uint32_t number) {
    uint32_t *item = dm_list_extend(allocator, list, sizeof *item, 1);
    if (item) {
        *item = number;
    }
    return item != NULL;
}

static inline void dm_list_free(const dynmesh_allocator *allocator, dm_list *list) {
    dm_free(allocator, list->items, list->size);
    *list = (dm_list){0};
}

#endif
