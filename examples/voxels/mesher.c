#include "mesher.h"

#include <string.h>

// The distance between neighbouring blocks of an input, along each axis.
static const ptrdiff_t strides[3] = {1, PADDED_SIDE, (ptrdiff_t)PADDED_SIDE *PADDED_SIDE};
// Anticlockwise in (u, v).
static const int corners[4][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};

// The faces that look one way in one plane. A cell is 0, or a block in its low byte and each
// corner's openness in two bits above that, so that only faces which look alike are merged.
typedef struct slice {
    int face, depth;
    int axis, u_axis, v_axis;               // u cross v points along the axis
    uint16_t cells[CHUNK_SIDE][CHUNK_SIDE]; // by v, u
} slice;

dynmesh_layout mesher_layout(void) {
    return (dynmesh_layout){
        .strides = {sizeof(voxel_vertex)},
        .index_format = DYNMESH_INDEX_16,
        .position = {.type = DYNMESH_UINT8},
        .attributes = {{DYNMESH_CUSTOM, DYNMESH_UINT8, 4, 0, offsetof(voxel_vertex, block)}},
    };
}

static bool is_opaque(uint8_t block) {
    return block > BLOCK_WATER;
}

// `front` is the block that the face looks into.
static uint16_t shade_face(const slice *plane, uint8_t block, const uint8_t *front) {
    int cell = block;
    for (int c = 0; c < 4; c++) {
        ptrdiff_t u = (corners[c][0] * 2 - 1) * strides[plane->u_axis];
        ptrdiff_t v = (corners[c][1] * 2 - 1) * strides[plane->v_axis];
        int sides = is_opaque(front[u]) + is_opaque(front[v]);
        int openness = sides == 2 ? 0 : 3 - sides - is_opaque(front[u + v]);
        cell |= (block == BLOCK_WATER ? 3 : openness) << (8 + 2 * c);
    }
    return (uint16_t)cell;
}

// Fills the cells, which are all 0, and tells whether any face shows.
static bool find_faces(const mesher_input *input, int tag, slice *plane) {
    const uint8_t *first = (const uint8_t *)input + strides[0] + strides[1] + strides[2];
    ptrdiff_t outwards = (plane->face % 2 * 2 - 1) * strides[plane->axis];
    ptrdiff_t step = strides[plane->u_axis];
    bool any = false;
    for (int v = 0; v < CHUNK_SIDE; v++) {
        const uint8_t *at =
            first + plane->depth * strides[plane->axis] + v * strides[plane->v_axis];
        for (int u = 0; u < CHUNK_SIDE; u++, at += step) {
            if (tag == TAG_WATER ? *at == BLOCK_WATER && at[outwards] == BLOCK_AIR
                                 : is_opaque(*at) && !is_opaque(at[outwards])) {
                plane->cells[v][u] = shade_face(plane, *at, at + outwards);
                any = true;
            }
        }
    }
    return any;
}

static bool add_quad(dynmesh_edit *edit, const slice *plane, uint16_t cell, const int start[2],
                     const int size[2]) {
    // One quad early, because some APIs reserve the highest 16-bit index.
    if (dynmesh_edit_vertex_count(edit) + 4 == UINT16_MAX + 1U) {
        dynmesh_edit_set_index_format(edit, DYNMESH_INDEX_32);
    }
    voxel_vertex *quad = dynmesh_edit_append_vertices(edit, 4, NULL);
    if (!quad) {
        return false;
    }
    int positive = plane->face % 2;
    for (int i = 0; i < 4; i++) {
        int c = positive ? i : 3 - i;
        quad[i].position[plane->axis] = (uint8_t)(plane->depth + positive);
        quad[i].position[plane->u_axis] = (uint8_t)(start[0] + corners[c][0] * size[0]);
        quad[i].position[plane->v_axis] = (uint8_t)(start[1] + corners[c][1] * size[1]);
        quad[i].block = (uint8_t)cell;
        quad[i].face = (uint8_t)plane->face;
        quad[i].openness = (uint8_t)(cell >> (8 + 2 * c) & 3);
    }
    return true;
}

// Grows a rectangle of equal cells from (u, v), first along u, and clears them.
static void take_rectangle(slice *plane, int u, int v, int size[2]) {
    uint16_t *row = &plane->cells[v][u];
    size[0] = size[1] = 1;
    while (u + size[0] < CHUNK_SIDE && row[size[0]] == row[0]) {
        size[0]++;
    }
    size_t bytes = (size_t)size[0] * sizeof *row;
    while (v + size[1] < CHUNK_SIDE && memcmp(&plane->cells[v + size[1]][u], row, bytes) == 0) {
        memset(&plane->cells[v + size[1]++][u], 0, bytes);
    }
    memset(row, 0, bytes);
}

// Leaves the cells all 0 if it succeeds.
static bool merge_faces(slice *plane, dynmesh_edit *edit) {
    for (int v = 0; v < CHUNK_SIDE; v++) {
        for (int u = 0; u < CHUNK_SIDE; u++) {
            uint16_t cell = plane->cells[v][u];
            if (cell == 0) {
                continue;
            }
            int size[2];
            take_rectangle(plane, u, v, size);
            if (!add_quad(edit, plane, cell, (int[]){u, v}, size)) {
                return false;
            }
        }
    }
    return true;
}

static bool add_faces(const mesher_input *input, int tag, dynmesh_edit *edit) {
    slice plane = {0};
    for (plane.face = 0; plane.face < 6; plane.face++) {
        plane.axis = plane.face / 2;
        plane.u_axis = (plane.axis + 1) % 3;
        plane.v_axis = (plane.axis + 2) % 3;
        for (plane.depth = 0; plane.depth < CHUNK_SIDE; plane.depth++) {
            if (find_faces(input, tag, &plane) && !merge_faces(&plane, edit)) {
                return false;
            }
        }
    }
    return true;
}

static void add_indices(dynmesh_edit *edit) {
    uint32_t count = dynmesh_edit_vertex_count(edit);
    bool wide = dynmesh_edit_layout(edit)->index_format == DYNMESH_INDEX_32;
    void *indices = dynmesh_edit_append_indices(edit, count / 4 * 6, NULL);
    const voxel_vertex *vertices = dynmesh_edit_read_vertices(edit, 0, 0, count);
    if (!indices || !vertices) {
        return;
    }
    static const uint32_t order[6] = {0, 1, 2, 0, 2, 3};
    for (uint32_t first = 0, at = 0; first < count; first += 4) {
        // Splitting along the brighter diagonal keeps a corner's shadow in its corner.
        const voxel_vertex *quad = &vertices[first];
        uint32_t turn = quad[0].openness + quad[2].openness < quad[1].openness + quad[3].openness;
        for (int i = 0; i < 6; i++, at++) {
            uint32_t index = first + (order[i] + turn) % 4;
            if (wide) {
                ((uint32_t *)indices)[at] = index;
            } else {
                ((uint16_t *)indices)[at] = (uint16_t)index;
            }
        }
    }
}

dynmesh_status mesher_fill(const mesher_input *input, dynmesh_edit *edit) {
    dynmesh_submesh submeshes[] = {{.tag = TAG_OPAQUE}, {.tag = TAG_WATER}};
    if (input && add_faces(input, TAG_OPAQUE, edit)) {
        uint32_t opaque = dynmesh_edit_vertex_count(edit) / 4 * 6;
        if (memchr(input, BLOCK_WATER, sizeof *input)) {
            add_faces(input, TAG_WATER, edit);
        }
        add_indices(edit);
        submeshes[TAG_OPAQUE].count = submeshes[TAG_WATER].first = opaque;
        submeshes[TAG_WATER].count = dynmesh_edit_vertex_count(edit) / 4 * 6 - opaque;
    }
    // A call that fails spoils the edit, so this one reports any failure above.
    return dynmesh_edit_set_submeshes(edit, submeshes, 2);
}
