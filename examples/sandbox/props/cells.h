// The spatial hash of props. A tile's cells come and go together, so they share one plot, and it is
// the plots that are hashed.
#ifndef EXAMPLES_SANDBOX_CELLS_H
#define EXAMPLES_SANDBOX_CELLS_H

#include "props.h"

enum {
    PLOT_SIDE = TILE_SIDE / PROP_CELL_SIDE, // in cells
    BUCKET_BITS = 8,
};

typedef struct plot_entry {
    standing_prop item; // as it last stood, if it is shown
    prop record;        // as the document has it
    uint16_t next;      // in its cell, counting from 1, or 0
    bool shown;
    bool unsettled; // it is due to be grounded
} plot_entry;

typedef struct plot {
    struct plot *next; // in its bucket
    tile at;
    plot_entry *entries; // for free()
    uint32_t count;
    bool stale;   // the document's sheet has changed
    bool touched; // by this update
    // These are of the entries that are shown, as of the last plot_index.
    uint16_t first[PLOT_SIDE][PLOT_SIDE]; // [z][x], as plot_entry's `next`
    uint32_t shown_count;
    dynmesh_bounds bounds;
} plot;

// It starts as {0}.
typedef struct cells {
    plot *buckets[1 << BUCKET_BITS];
} cells;

void cells_clear(cells *self);

// NULL if there is none.
plot *cells_find(const cells *self, tile at);

// An empty plot, for a tile that has none.
plot *cells_add(cells *self, tile at);
void cells_remove(cells *self, tile at);

// Steps through the plots, from NULL to NULL.
plot *cells_next(const cells *self, const plot *previous);

// After its entries have changed.
void plot_index(plot *self);

// The props shown in the 3 by 3 cells around a point.
void cells_visit_near(const cells *self, vec3s point, props_visitor *visitor, void *user);

#endif
