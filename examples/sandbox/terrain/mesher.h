// From sheets to triangles, for one tile, by dynmesh's meshers. Any thread.
//
// A tile with no shapes is a heightfield. Its inside is coarser at each level of detail, but its
// edges keep every sample, so tiles of any two levels meet vertex to vertex.
//
// A tile with shapes is a signed-distance field, meshed in full at every level.
// The lattice is sheared to follow the heights, half a step off the surface. Where no shape
// reaches, it therefore gives the heightfield's own vertices and normals, and the two kinds meet
// exactly.
#ifndef EXAMPLES_SANDBOX_MESHER_H
#define EXAMPLES_SANDBOX_MESHER_H

#include "tile.h"

#define GROUND_DEPTH_RANGE 16.0F // metres, at a depth of 1

typedef struct ground_vertex {
    vec3s position;    // x and z are relative to the tile
    int16_t normal[3]; // SNORM16
    int16_t depth;     // SNORM16: metres below the heightfield, over 16. Negative on built rock.
} ground_vertex;

// The position is at location 0, and the normal and depth are a vec4 at location 1.
dynmesh_layout mesher_layout(void);

typedef struct mesher_input {
    tile at;
    uint32_t level;                        // level n has a vertex every 2^n metres
    const dynmesh_snapshot *heights[3][3]; // [z][x], with the tile's own in the middle
    const dynmesh_snapshot *shapes;
} mesher_input;

// Fills a rebuild.
dynmesh_status mesher_build(const mesher_input *input, dynmesh_edit *edit, dynmesh_error *error);

// In a partial edit of a mesh of the same level, follows a change to the heights in `region`, which
// is relative to the tile. Only heightfields can: otherwise it gives DYNMESH_NEEDS_REBUILD.
dynmesh_status mesher_amend(const mesher_input *input, const dynmesh_bounds *region,
                            dynmesh_edit *edit, dynmesh_error *error);

bool mesher_is_volume(const dynmesh_snapshot *mesh);

#endif
