// From sheets to triangles, for one tile. Any thread.
//
// A tile with no shapes is a heightfield. Its inside is coarser at each level of detail, but its
// edges keep every sample, so tiles of any two levels meet vertex to vertex.
//
// A tile with shapes is a signed-distance field, meshed by marching cubes in full at every level.
// The lattice is sheared to follow the heights, half a step off the surface. Where no shape
// reaches, it therefore gives the heightfield's own vertices and normals, and the two kinds meet
// exactly.
#ifndef EXAMPLES_SANDBOX_MESHER_H
#define EXAMPLES_SANDBOX_MESHER_H

#include "tile.h"

enum { LEVEL_COUNT = 4 }; // level n has a vertex every 2^n metres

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
    uint32_t level;
    const dynmesh_snapshot *heights[3][3]; // [z][x], with the tile's own in the middle
    const dynmesh_snapshot *shapes;
} mesher_input;

// Each fills a rebuild, and returns false only when out of memory.
bool mesher_build_heightfield(const mesher_input *input, dynmesh_edit *edit);
bool mesher_build_volume(const mesher_input *input, dynmesh_edit *edit);

// Which of the two made a mesh. Both give it one submesh, whose tag tells.
bool mesher_is_volume(const dynmesh_snapshot *mesh);

// In a partial edit of a heightfield of the same level, writes just the vertices that depend on the
// heights in `region`, which is relative to the tile. The result is what a rebuild would give.
void mesher_update_heightfield(const mesher_input *input, const dynmesh_bounds *region,
                               dynmesh_edit *edit);

#endif
