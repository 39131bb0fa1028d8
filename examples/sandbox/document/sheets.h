// Where a document keeps its sheets: a table of the edited ones, and a cache of the land's. Private
// to the document.
#ifndef EXAMPLES_SANDBOX_SHEETS_H
#define EXAMPLES_SANDBOX_SHEETS_H

#include "records.h"

#include <dynmesh/patch.h>

enum { LAND_CACHE_SIDE = 32 }; // in tiles

typedef struct edited_sheet edited_sheet;

struct edited_sheet {
    sheet_key key;
    uint32_t number; // from 0, in the order of opening
    dynmesh_mesh *mesh;
    const dynmesh_snapshot *now; // as of the last sheets_refresh
    uint64_t digest;             // of `now`
    uint64_t land_digest;        // of what it was before any edit
    uint64_t revision;           // of its last change
    bool in_history;
    edited_sheet *next_in_bucket;
    edited_sheet *older, *newer; // by revision, so that a feed visits only what has changed
};

typedef struct land_sheet {
    tile at;
    const dynmesh_snapshot *records; // or NULL
} land_sheet;

// It starts as all zeros.
typedef struct sheets {
    edited_sheet **buckets;
    uint32_t bucket_count; // 0, or a power of two
    uint32_t count;
    edited_sheet *newest;
    uint64_t revision;
    uint64_t digest; // a sum over the sheets that differ from the land
    dynmesh_patcher *digester;
    land_sheet land[SHEET_COUNT][LAND_CACHE_SIDE][LAND_CACHE_SIDE]; // wrapping around
} sheets;

void sheets_destroy(sheets *self);

// For dynmesh_release.
const dynmesh_snapshot *sheets_read(sheets *self, sheet_key key);

// Finds a sheet, or starts it from the land. The pointer lasts as long as the table.
edited_sheet *sheets_open(sheets *self, sheet_key key);

// Takes in what has been committed to a sheet's mesh. Returns whether its records changed, and
// where.
bool sheets_refresh(sheets *self, edited_sheet *item, dynmesh_bounds *region);

// For a call that can fail only for want of memory. Like allocate(), it exits if that happens.
void must_succeed(dynmesh_status status);

#endif
