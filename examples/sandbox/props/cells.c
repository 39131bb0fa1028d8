#include "cells.h"

#include "support.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(TILE_SIDE % PROP_CELL_SIDE == 0, "no cell lies in two tiles");
_Static_assert(MAX_PROPS < UINT16_MAX, "a cell's links have 16 bits");

enum { BUCKET_COUNT = 1 << BUCKET_BITS };

static uint32_t bucket_of(tile at) {
    return ((uint32_t)at.x * 0x9E3779B1U + (uint32_t)at.z * 0x6A09E667U) >> (32 - BUCKET_BITS);
}

static bool is_at(const plot *self, tile at) {
    return self->at.x == at.x && self->at.z == at.z;
}

static void unlink_plot(plot **link) {
    plot *gone = *link;
    *link = gone->next;
    free(gone->entries);
    free(gone);
}

void cells_clear(cells *self) {
    for (uint32_t i = 0; i < BUCKET_COUNT; i++) {
        while (self->buckets[i] != NULL) {
            unlink_plot(&self->buckets[i]);
        }
    }
}

plot *cells_find(const cells *self, tile at) {
    plot *found = self->buckets[bucket_of(at)];
    while (found != NULL && !is_at(found, at)) {
        found = found->next;
    }
    return found;
}

plot *cells_add(cells *self, tile at) {
    plot **bucket = &self->buckets[bucket_of(at)];
    plot *added = allocate(1, sizeof *added);
    added->at = at;
    added->next = *bucket;
    *bucket = added;
    return added;
}

void cells_remove(cells *self, tile at) {
    for (plot **link = &self->buckets[bucket_of(at)]; *link != NULL; link = &(*link)->next) {
        if (is_at(*link, at)) {
            unlink_plot(link);
            return;
        }
    }
}

plot *cells_next(const cells *self, const plot *previous) {
    plot *next = previous != NULL ? previous->next : NULL;
    uint32_t bucket = previous != NULL ? bucket_of(previous->at) + 1 : 0;
    while (next == NULL && bucket < BUCKET_COUNT) {
        next = self->buckets[bucket++];
    }
    return next;
}

// Which of its tile's columns or rows of cells holds a coordinate.
static uint32_t place_in_plot(float coordinate) {
    return (uint32_t)(int32_t)floorf(coordinate / PROP_CELL_SIDE) % PLOT_SIDE;
}

void plot_index(plot *self) {
    memset(self->first, 0, sizeof self->first);
    self->shown_count = 0;
    for (uint32_t i = 0; i < self->count; i++) {
        plot_entry *entry = &self->entries[i];
        if (!entry->shown) {
            continue;
        }
        vec3s position = entry->item.record.position;
        uint16_t *first = &self->first[place_in_plot(position.z)][place_in_plot(position.x)];
        entry->next = *first;
        *first = (uint16_t)(i + 1);
        if (self->shown_count++ == 0) {
            self->bounds = entry->item.bounds;
        }
        glm_vec3_minv(self->bounds.min, entry->item.bounds.min, self->bounds.min);
        glm_vec3_maxv(self->bounds.max, entry->item.bounds.max, self->bounds.max);
    }
}

static void visit_cell(const cells *self, float x, float z, props_visitor *visitor, void *user) {
    const plot *home = cells_find(self, tile_at(x, z));
    uint16_t link = home != NULL ? home->first[place_in_plot(z)][place_in_plot(x)] : 0;
    for (; link != 0; link = home->entries[link - 1].next) {
        visitor(user, &home->entries[link - 1].item);
    }
}

void cells_visit_near(const cells *self, vec3s point, props_visitor *visitor, void *user) {
    float column = floorf(point.x / PROP_CELL_SIDE);
    float row = floorf(point.z / PROP_CELL_SIDE);
    for (int z = -1; z <= 1; z++) {
        for (int x = -1; x <= 1; x++) {
            visit_cell(self, (column + (float)x) * PROP_CELL_SIDE,
                       (row + (float)z) * PROP_CELL_SIDE, visitor, user);
        }
    }
}
