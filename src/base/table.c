#include "table.h"

static uint64_t column_size(const dm_column *column, uint32_t capacity) {
    dm_bitset shape;
    uint64_t size = column->set ? dynmesh__bitset_shape(&shape, capacity) * sizeof(uint64_t)
                                : (uint64_t)column->item_size * capacity;
    return (size + DM_ALIGN - 1) / DM_ALIGN * DM_ALIGN;
}

static void move_set(dm_bitset *set, void *memory, uint32_t old_capacity, uint32_t capacity) {
    dm_bitset moved;
    moved.words = memset(memory, 0, dynmesh__bitset_shape(&moved, capacity) * sizeof(uint64_t));
    if (old_capacity) {
        dm_bitset_add_all(&moved, set, old_capacity);
    }
    *set = moved;
}

static void move_array(const dm_column *column, void *memory, uint32_t kept) {
    if (kept) {
        const void *old;
        memcpy(&old, column->array, sizeof old);
        memcpy(memory, old, kept * column->item_size);
    }
    memcpy(column->array, &memory, sizeof memory);
}

bool dynmesh__table_grow(const dynmesh_allocator *allocator, dm_table *table,
                         const dm_column *columns, size_t column_count, uint32_t kept,
                         uint32_t needed, uint32_t reserved) {
    if (table->memory && dm_max(needed, reserved) <= table->capacity) {
        return true;
    }
    uint32_t capacity = dm_max(dm_max(needed, reserved), 1);
    if (table->memory && needed > reserved) {
        capacity = dm_max(capacity, dm_min(table->capacity / 2 * 3 + 64, DYNMESH_MAX_COUNT));
    }
    uint64_t size = 0;
    for (size_t i = 0; i < column_count; i++) {
        size += column_size(&columns[i], capacity);
    }
    unsigned char *memory = size <= SIZE_MAX / 2 ? dm_allocate(allocator, (size_t)size) : NULL;
    if (!memory) {
        return false;
    }
    unsigned char *rest = memory;
    for (const dm_column *column = columns; column < columns + column_count; column++) {
        if (column->set) {
            move_set(column->set, rest, table->capacity, capacity);
        } else if (column->item_size) {
            move_array(column, rest, dm_min(kept, table->capacity));
        }
        rest += column_size(column, capacity);
    }
    dm_table_free(allocator, table);
    *table = (dm_table){memory, (size_t)size, capacity};
    return true;
}
