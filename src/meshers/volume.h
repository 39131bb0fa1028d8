// Smooth volumes, by marching cubes on the lattice of every 2^level-th sample.
//
// 1. A vertex lies between two adjacent samples, at every level: a longer edge is halved until it
//    is that short. So two chunks that both need a vertex work it out from the same samples.
// 2. A face or an edge of the chunk is sampled at the step of the finest chunk that shares it. The
//    cells that touch such a finer side are transition cells, and have no table.
// 3. In every cell, the surface crosses a face in lines that cut off the runs of solid samples
//    around that face's rim. That depends on the face alone, so the cells on its two sides agree.
#ifndef DYNMESH_MESHERS_VOLUME_H
#define DYNMESH_MESHERS_VOLUME_H

#include "meshing.h"

#define DM_SAMPLE_GAP 0x1p-10F // in cells
#define DM_HUB 3U

// A vertex between sample `at` and the next along `axis`. Or, if `axis` is DM_HUB, one in the
// middle of a loop of those, in the transition cell whose lowest corner is `at`.
typedef struct dm_crossing {
    uint16_t at[3];
    uint16_t axis;
    uint32_t link; // while a loop is traced, the next vertex. For a hub, its place in `loops`.
} dm_crossing;

typedef struct dm_volume {
    dm_meshing job;
    dm_floats field;
    float threshold;
    dm_array_view materials; // its origin is NULL if there are none
    uint32_t step;
    uint32_t lattice[3]; // cells along each axis, at this level
    dm_list crossings, indices;
    dm_list signs;
    dm_list numbers; // of the vertices on the three edges from each sample, in two lattice planes
    // For transition cells:
    uint32_t finer;  // a bit for each face and edge of the chunk that has a smaller step
    dm_list border;  // the vertices on the chunk's faces
    size_t faces[6]; // where each face's begin in `border`
    dm_list starts;  // of a cell's lines
    dm_list loops;   // for each hub, a count and that many vertices
} dm_volume;

static inline bool dm_is_solid(const dm_volume *volume, const int32_t at[3]) {
    return *dm_float_at(&volume->field, at) < volume->threshold;
}

// For an edge of `length` cells whose ends differ.
static inline dm_crossing dm_find_crossing(const dm_volume *volume, const int32_t from[3],
                                           uint32_t axis, uint32_t length) {
    dm_crossing found = {
        {(uint16_t)from[0], (uint16_t)from[1], (uint16_t)from[2]}, (uint16_t)axis, DYNMESH_NONE};
    for (const float *low = dm_float_at(&volume->field, from); length > 1;) {
        length /= 2;
        const float *middle = low + volume->field.steps[axis] * (ptrdiff_t)length;
        if ((*middle < volume->threshold) == (*low < volume->threshold)) {
            low = middle;
            found.at[axis] = (uint16_t)(found.at[axis] + length);
        }
    }
    return found;
}

// The numbers of the vertices on the three edges from a sample of the lattice.
static inline uint32_t *dm_numbers_at(const dm_volume *volume, uint32_t x, uint32_t y, uint32_t z) {
    return (uint32_t *)volume->numbers.items +
           3 * (((size_t)(z & 1) * (volume->lattice[1] + 1) + y) * (volume->lattice[0] + 1) + x);
}

// ---- transitions.c ----

// Sets `finer`. False if memory ran out.
bool dynmesh__begin_transitions(dm_volume *volume);

// Makes the vertices from `first` on known to the transition cells.
void dynmesh__share_crossings(dm_volume *volume, size_t first);

// `cell` is in the lattice.
bool dynmesh__is_transition(const dm_volume *volume, const uint32_t cell[3]);

// Meshes the transition cells between lattice planes z and z + 1. False if memory ran out.
bool dynmesh__mesh_transitions(dm_volume *volume, uint32_t z);

// ---- crossings.c ----

// Writes a vertex for each crossing, into an edit that has the right counts.
dynmesh_status dynmesh__write_crossings(dm_volume *volume);

#endif
