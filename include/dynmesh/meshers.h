// Meshers: from your array of blocks, distances or heights, into an edit of your layout.
//
// Words:
//   cell    one box of the grid. Cell (0, 0, 0) starts at the mesh's origin, and y is up.
//   sample  one element of your array. Blocks have a sample for each cell. Distances and heights
//           have one at each corner of a cell, which is one more than the cells along each axis.
//   margin  samples of the neighbouring chunks, around a chunk's own
//   level   of detail: at level n, the mesh has one cell for 2^n of yours along each axis
//
// These are plain functions. They keep nothing, need no world, and may run on any threads at once.
// A mesher replaces all that its edit holds, and leaves the commit to you. The same samples give
// the same bytes. A failure spoils the edit.
//
// The layout has indexed triangles, which are anticlockwise seen from outside. A mesher writes the
// position and the attributes that it names below, in whatever types they have. Other bytes are 0.
#ifndef DYNMESH_MESHERS_H
#define DYNMESH_MESHERS_H

#include "dynmesh.h"

#ifdef __cplusplus
extern "C" {
#endif

#define DYNMESH_MAX_CELLS_PER_AXIS 4096U
#define DYNMESH_MAX_CELLS 0x2000000U // in one call

// ---- Samples -----------------------------------------------------------------------------------

// Your array. It holds every sample whatever the level, and needs no alignment.
typedef struct dynmesh_samples {
    const void *data; // the array's first sample, which is in the margin if there is one
    dynmesh_type type;
    // On every side. With 1, chunks match at their borders, and no mesher reads more. With 0 the
    // mesh stands alone.
    uint32_t margin;
    // From a sample to the next along x, y and z. Leave all three 0 for a packed array[z][y][x].
    // Heights have no y, so theirs is array[z][x].
    size_t strides[3];
    // Of the array, from `data` on. Give it, and a wrong type, margin or count is refused: a packed
    // array must be exactly this large. With 0 nothing is checked.
    size_t size;
    uint64_t reserved[2];
} dynmesh_samples;

// For a world's chunks that each hold a packed array[z][y][x] of their own samples.
typedef struct dynmesh_gather_desc {
    void *const *chunks; // 27 arrays, as in dynmesh_capture_args.data. Any may be NULL.
    uint32_t cells[3];   // of one chunk, which has a sample for each. For heights, cells[1] is 0.
    uint32_t sample_size;
    // The samples are at corners, so those on the far sides are also taken from the neighbours.
    bool at_corners;
    const void *fill; // one sample, to stand in for a NULL chunk's. Default: zeros.
    size_t offset;    // of the array in each chunk's data, if that is a struct
    uint64_t reserved[2];
} dynmesh_gather_desc;

// Copies the middle chunk and a margin of 1 to a packed array. That has 2 more samples than `cells`
// along each axis, or 3 more with `at_corners`, and `size` must be its size.
DYNMESH_API dynmesh_status dynmesh_gather_samples(const dynmesh_gather_desc *desc, size_t size,
                                                  void *samples, dynmesh_error *error);

// What every mesher is told about the chunk.
typedef struct dynmesh_cells {
    uint32_t counts[3]; // along x, y and z. A heightfield does not look at y.
    float size;         // of a cell, in the mesh's units. Default 1.
    // The levels of the chunk and its neighbours, as in dynmesh_build_args.levels. NULL: all 0.
    // A level counts as the highest one for which 2^level divides every count, if that is lower.
    const uint8_t *levels;
    // Lets a mesh with 16-bit indices change to 32-bit ones when it has over 65,535 vertices.
    // Otherwise one with over 65,536 is DYNMESH_TOO_LARGE.
    bool widen;
    dynmesh_allocator allocator; // for memory that is freed before the call returns
    uint64_t reserved[2];
} dynmesh_cells;

// ---- Blocks ------------------------------------------------------------------------------------

// What a block id stands for.
typedef struct dynmesh_block_kind {
    uint16_t material;
    bool transparent; // like water or glass: the faces behind it are kept
    uint8_t reserved;
} dynmesh_block_kind;

// A place for a whole number, in a vertex of the position's stream.
typedef struct dynmesh_bit_field {
    uint16_t first_bit; // from the lowest bit of the vertex's first byte
    uint16_t bit_count; // up to 32. With 0 the number is not written.
} dynmesh_bit_field;

// The numbers and tags of the two submeshes that a mesh of blocks always has. Either may be empty.
#define DYNMESH_OPAQUE_BLOCKS 0U
#define DYNMESH_TRANSPARENT_BLOCKS 1U

typedef struct dynmesh_blocks_desc {
    dynmesh_cells cells;
    dynmesh_samples blocks; // DYNMESH_UINT8 or _UINT16: an id for each cell, where 0 is air
    // By id, so the first is not used. An id beyond them is refused, with its place in the message.
    // NULL: every block is opaque, and its material is its id.
    const dynmesh_block_kind *kinds;
    uint32_t kind_count;
    bool occlusion; // work out ambient occlusion, for opaque blocks
    // Optional: places for the numbers of DYNMESH_CUSTOM, for vertices too small to have that.
    dynmesh_bit_field material_bits, face_bits, occlusion_bits;
    uint64_t reserved[4];
} dynmesh_blocks_desc;

// Meshes the faces that are not against an opaque block, or against a block with the same id.
// Faces with the same id and occlusion are merged into rectangles, of 4 vertices and 6 indices.
//
//   DYNMESH_NORMAL    along an axis
//   DYNMESH_TEXCOORD  the first one: in cells from the rectangle's corner, so a texture repeats on
//                     each block. Seen from outside, u goes right, and on the sides v goes up.
//   DYNMESH_CUSTOM    the first one, of integers or floats, has as many as it holds of: the
//                     material; the face, from 0 to 5 for -x, +x, -y, +y, -z and +z; and the
//                     occlusion, from 0 in the open to 3 in a corner.
//
// Above level 0, a coarse cell that has any opaque block is filled with its highest one.
// Transparent blocks keep their detail, so water stays level. With a margin, that leaves no hole
// beside a chunk of any level, so only the chunk's own level is read.
//
// A position or a material that the vertex cannot hold gives DYNMESH_BAD_LAYOUT.
DYNMESH_API dynmesh_status dynmesh_mesh_blocks(dynmesh_edit *edit, const dynmesh_blocks_desc *desc,
                                               dynmesh_error *error);

// ---- Smooth volumes ----------------------------------------------------------------------------

typedef struct dynmesh_volume_desc {
    dynmesh_cells cells;
    // DYNMESH_FLOAT32, _INT8, _UINT8, _INT16 or _UINT16. A sample below `threshold` is solid, and
    // the others are air. A signed distance is best, but any field will do.
    dynmesh_samples field;
    float threshold;
    // Optional, and DYNMESH_UINT8: the material at each corner. Only solid ones are read.
    dynmesh_samples materials;
    uint64_t reserved[4];
} dynmesh_volume_desc;

// Meshes the surface between solid and air. It is closed and manifold, except where it leaves the
// chunk. There the neighbour's mesh has the same vertices and edges, whatever the two levels are.
// Vertices stay 1/1024 of a cell away from samples, so that every triangle has an area. At level 0
// each lies between two adjacent samples, and level ground is cut as a heightfield's is.
//
//   DYNMESH_NORMAL  the field's gradient, of length 1
//   DYNMESH_COLOR   with `materials`: their weights near the vertex, which sum to 1. The layout's
//                   first colour has one component for each of the first materials, its second for
//                   the next ones, and so on, up to 16. A material beyond those is refused.
//
// A sample that is NaN or infinite gives DYNMESH_BAD_POSITION, with its place in the message.
DYNMESH_API dynmesh_status dynmesh_mesh_volume(dynmesh_edit *edit, const dynmesh_volume_desc *desc,
                                               dynmesh_error *error);

// ---- Heightfields ------------------------------------------------------------------------------

typedef struct dynmesh_heightfield_desc {
    dynmesh_cells cells;
    dynmesh_samples heights; // of the same types as a volume's field
    float height_scale;      // the y of a height of 1. Default 1.
    // Optional, and DYNMESH_UINT8: a sample for each cell, which is left out unless that is 0.
    dynmesh_samples holes;
    uint64_t reserved[4];
} dynmesh_heightfield_desc;

// A cell is cut in two from its lowest x and z to its highest. A border has the vertices of the
// finer of its two chunks, and a hole has the same rim at every level. Vertices are in rows.
//
//   DYNMESH_NORMAL    from the heights beside the vertex
//   DYNMESH_TEXCOORD  the first one: x and z, from 0 to 1 across the chunk
//
// A height that is NaN or infinite gives DYNMESH_BAD_POSITION, with its place in the message.
DYNMESH_API dynmesh_status dynmesh_mesh_heightfield(dynmesh_edit *edit,
                                                    const dynmesh_heightfield_desc *desc,
                                                    dynmesh_error *error);

// After a brush, in a partial edit of a mesh that dynmesh_mesh_heightfield made with the same
// cells and levels. `region` holds the samples that have changed, in the mesh's space, and its y is
// ignored. This reads only the samples near it, and writes only the vertices that depend on them.
// The result is what meshing again would give, and other bytes of the vertices are kept. An edit
// that has already changed the triangles is refused.
//
// If `holes` is given and a hole has opened or closed in the region, it gives DYNMESH_NEEDS_REBUILD
// and leaves the edit as it was. So a world's `amend` can return what this returns.
DYNMESH_API dynmesh_status dynmesh_amend_heightfield(dynmesh_edit *edit,
                                                     const dynmesh_heightfield_desc *desc,
                                                     const dynmesh_bounds *region,
                                                     dynmesh_error *error);

#ifdef __cplusplus
}
#endif

#endif
