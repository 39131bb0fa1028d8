// The conformance kit's rig: it makes legal calls on a host, and models what each copy must hold.
//
// The first failure is kept in `status`, and every later step does nothing, so that a rule reads as
// a plain list of steps.
#ifndef DYNMESH_TESTING_CONFORMANCE_H
#define DYNMESH_TESTING_CONFORMANCE_H

#include "../../include/dynmesh/testing.h"

#define DM_KIT_COPIES 3U
#define DM_KIT_MAX_RANGES 512U // in one array of one write
#define DM_KIT_ALL_ARRAYS ((1U << DYNMESH_MAX_ARRAYS) - 1)

// A copy to ask for. The rig lowers the counts to what the host's limits allow.
typedef struct dm_kit_shape {
    dynmesh_layout layout;
    uint32_t vertex_count;
    uint32_t index_count;
    bool half_full; // until dynmesh__kit_fill
} dm_kit_shape;

// Elements to give new values. The rig widens or drops ranges as the host's limits demand.
typedef struct dm_kit_stroke {
    uint32_t arrays; // a bit for each
    uint32_t from;   // in eighths of the count
    uint32_t to;
    bool dotted;     // every third element only, each in a range of its own
    bool unfinished; // a part of an update, so it comes without a drawable
} dm_kit_stroke;

typedef struct dm_kit_array {
    uint32_t element_size;
    size_t written;       // the bytes from the start that have a defined value
    unsigned char *model; // those values
    unsigned char *sent;  // what the ranges of a write point into
} dm_kit_array;

typedef struct dm_kit_copy {
    bool exists;
    bool whole; // it holds a version
    void *handle;
    dm_kit_shape shape; // with the counts that fill it
    uint32_t vertex_count;
    uint32_t index_count;
    dm_kit_array arrays[DYNMESH_MAX_ARRAYS];
    dynmesh_drawable drawable;
    dynmesh_submesh submesh;
    unsigned char *memory; // room to read one array back, then the arrays
    size_t memory_size;
} dm_kit_copy;

// What a callback is lent, apart from the data.
typedef struct dm_kit_loan {
    dynmesh_layout layout;
    dynmesh_drawable drawable;
    dynmesh_submesh submesh;
    dynmesh_gpu_range ranges[DYNMESH_MAX_ARRAYS * DM_KIT_MAX_RANGES];
} dm_kit_loan;

typedef struct dm_kit {
    dynmesh_conformance_desc desc; // with its defaults filled in
    dynmesh_status status;
    dynmesh_error *error;
    const char *rule;
    uint64_t frame;
    bool in_frame;
    bool unfinished; // the host is owed a finish
    bool scribbles;  // over all that a callback was lent, as soon as it returns
    uint32_t random;
    dm_kit_copy copies[DM_KIT_COPIES];
    dm_kit_loan loan;
} dm_kit;

// These begin a frame if none is open.
void dynmesh__kit_create(dm_kit *kit, uint32_t slot, const dm_kit_shape *shape);
void dynmesh__kit_write(dm_kit *kit, uint32_t slot, dm_kit_stroke stroke);
// Raises the counts to the capacity, and writes the elements that this adds.
void dynmesh__kit_fill(dm_kit *kit, uint32_t slot);
// DYNMESH_NONE shows nothing.
void dynmesh__kit_show(dm_kit *kit, uint32_t slot);

// Ends the frame, and compares every copy that holds a version with its model.
void dynmesh__kit_verify(dm_kit *kit);

// Ends the frame first. Works after a failure too.
void dynmesh__kit_destroy(dm_kit *kit, uint32_t slot);

#endif
