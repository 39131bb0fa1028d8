// The meshes that patches are applied to.
#include "target.h"

static const struct {
    dynmesh_layout layout;
    uint32_t vertex_count;
    uint32_t index_count;
    uint32_t submesh_count;
} starters[STARTER_COUNT] = {
    {{.strides = {12}}, 0, 0, 0},
    {{.index_format = DYNMESH_INDEX_16}, 8, 9, 2},
    {{.index_format = DYNMESH_INDEX_32}, 200, 300, 1}, // several pieces of the digest
    {{.strides = {4, 8, 20},
      .index_format = DYNMESH_INDEX_16,
      .primitive = DYNMESH_LINES,
      .position = {.type = DYNMESH_FLOAT16, .stream = 1},
      .attributes = {{.semantic = DYNMESH_COLOR, .type = DYNMESH_UNORM8},
                     {.semantic = DYNMESH_NORMAL, .stream = 2, .offset = 4}}},
     20,
     12,
     2},
    {{.strides = {4},
      .primitive = DYNMESH_POINTS,
      .position = {.type = DYNMESH_INT_BITS,
                   .first_bit = {0, 11, 22},
                   .bit_count = {11, 11, 10},
                   .scale = {0.5F, -2, 1},
                   .bias = {1, 2, 3}}},
     40,
     0,
     1},
    {{.strides = {1028}, .position = {.components = 2, .offset = 1020}}, 3, 0, 0}, // over a piece
};

dynmesh_mesh *fuzz_starter(uint32_t number, dynmesh_allocator allocator) {
    dynmesh_desc desc = {
        .layout = starters[number].layout,
        .vertex_count = starters[number].vertex_count,
        .index_count = starters[number].index_count,
        .submeshes = (dynmesh_submesh[]){{.count = 6, .tag = 1}, {.first = 6, .tag = 2}},
        .submesh_count = starters[number].submesh_count,
        .allocator = allocator,
    };
    static uint8_t vertices[4096];
    if (vertices[1] == 0) {
        for (size_t i = 0; i < sizeof vertices; i++) {
            vertices[i] = (uint8_t)(i % 61); // small enough to be finite in every type
        }
    }
    for (size_t i = 0; i < DYNMESH_MAX_STREAMS; i++) {
        desc.vertices[i] = i == 0 || desc.layout.strides[i] ? vertices : NULL;
    }
    uint16_t narrow[300];
    uint32_t wide[300];
    for (uint32_t i = 0; i < desc.index_count; i++) {
        wide[i] = narrow[i] = (uint16_t)(i / 2);
    }
    if (desc.index_count > 0) {
        desc.indices = desc.layout.index_format == DYNMESH_INDEX_16 ? (void *)narrow : wide;
    }
    dynmesh_mesh *mesh;
    require(dynmesh_create(&desc, &mesh, NULL) == DYNMESH_OK);
    return mesh;
}
