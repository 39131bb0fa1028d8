// Which triangles hang together, and making meshes of them.
#ifndef DYNMESH_CUT_ISLANDS_H
#define DYNMESH_CUT_ISLANDS_H

#include "soup.h"

enum {
    DM_ISLAND_OF_PLACE = DM_SOUP_LISTS,
    DM_ISLAND_RECORDS,
    DM_ISLAND_CAVITIES,
    DM_ISLAND_FACES,
    DM_ISLAND_ENDS,
    DM_ISLAND_LISTS,
};

typedef struct dm_island_box {
    dm_d3 min, max;
} dm_island_box;

typedef struct dm_island {
    uint32_t owner; // the island that a cavity stays with, or else itself
    uint32_t piece;
    bool open;
    double volume;
    dm_island_box box;
    dm_d3 probe; // the middle of its largest triangle
} dm_island;

// The soup's faces, sorted into groups. Within a group they keep their order.
typedef struct dm_face_groups {
    const uint32_t *faces;
    const uint32_t *starts; // of each group, and then the end of the last
    uint32_t count;
} dm_face_groups;

// Measures the islands, and sets the owner of each cavity. Returns false if out of memory.
bool dynmesh__house_cavities(const dm_soup *soup, const dm_face_groups *groups, dm_island *islands);

// Groups the faces by piece: an island with its cavities. Returns false if out of memory.
bool dynmesh__find_pieces(const dm_soup *soup, dm_face_groups *pieces);

// Empties `pieces` and the cutter's list of them, and checks the arguments.
dynmesh_status dynmesh__begin_pieces(dynmesh_cutter *cutter, const dynmesh_snapshot *source,
                                     dynmesh_pieces *pieces, dynmesh_error *error);

// Adds a mesh for each piece of `source` to the cutter's list, with this index format.
dynmesh_status dynmesh__add_pieces(dynmesh_cutter *cutter, const dynmesh_snapshot *source,
                                   dynmesh_index_format format, dynmesh_error *error);

// Hands the meshes over, or destroys them if `status` is a failure. Returns `status`.
dynmesh_status dynmesh__end_pieces(dynmesh_cutter *cutter, dynmesh_status status,
                                   dynmesh_pieces *pieces, dynmesh_error *error);

#endif
