#include "volume.h"

#include <dynmesh/meshers.h>
#include <dynmesh/world.h>

enum { VOLUME_TAG = 1 }; // of a volume's one submesh

dynmesh_layout mesher_layout(void) {
    return (dynmesh_layout){
        .strides = {sizeof(ground_vertex)},
        .index_format = DYNMESH_INDEX_16,
        .attributes = {{.semantic = DYNMESH_NORMAL,
                        .type = DYNMESH_SNORM16,
                        .components = 4,
                        .offset = offsetof(ground_vertex, normal)}},
    };
}

bool mesher_is_volume(const dynmesh_snapshot *mesh) {
    return mesh->submesh_count > 0 && mesh->submeshes[0].tag == VOLUME_TAG;
}

static dynmesh_status gather_heights(const mesher_input *input, tile_heights *land,
                                     dynmesh_error *error) {
    void *sheets[27] = {NULL};
    for (int i = 0; i < 9; i++) {
        sheets[DYNMESH_NEIGHBOR((i % 3) - 1, 0, (i / 3) - 1)] =
            (void *)input->heights[i / 3][i % 3]->vertices[0];
    }
    const dynmesh_gather_desc desc = {.chunks = sheets,
                                      .cells = {TILE_SIDE, 0, TILE_SIDE},
                                      .sample_size = sizeof(vec3s),
                                      .at_corners = true};
    return dynmesh_gather_samples(&desc, sizeof(land->samples), land->samples, error);
}

// Amends `region`, or with NULL meshes the whole tile.
static dynmesh_status mesh_heightfield(const mesher_input *input, const dynmesh_bounds *region,
                                       dynmesh_edit *edit, dynmesh_error *error) {
    tile_heights land;
    const dynmesh_status status = gather_heights(input, &land, error);
    if (status != DYNMESH_OK) {
        return status;
    }
    // Its neighbours count as level 0, so that its edges keep every sample.
    const uint8_t levels[27] = {[DYNMESH_NEIGHBOR(0, 0, 0)] = (uint8_t)input->level};
    const dynmesh_heightfield_desc desc = {
        .cells = {.counts = {TILE_SIDE, 0, TILE_SIDE}, .levels = levels},
        .heights = {.data = &land.samples[0][0].y,
                    .type = DYNMESH_FLOAT32,
                    .margin = 1,
                    .strides = {sizeof(vec3s), 0, sizeof(land.samples[0])}},
    };
    return region != NULL ? dynmesh_amend_heightfield(edit, &desc, region, error)
                          : dynmesh_mesh_heightfield(edit, &desc, error);
}

dynmesh_status mesher_build(const mesher_input *input, dynmesh_edit *edit, dynmesh_error *error) {
    if (input->shapes->vertex_count == 0) {
        return mesh_heightfield(input, NULL, edit, error);
    }
    tile_heights land;
    const dynmesh_status status = gather_heights(input, &land, error);
    if (status != DYNMESH_OK) {
        return status;
    }
    volume_mesh(input, &land, edit);
    const dynmesh_submesh whole = {.count = dynmesh_edit_index_count(edit), .tag = VOLUME_TAG};
    dynmesh_edit_set_submeshes(edit, &whole, 1);
    return dynmesh_edit_status(edit, error);
}

dynmesh_status mesher_amend(const mesher_input *input, const dynmesh_bounds *region,
                            dynmesh_edit *edit, dynmesh_error *error) {
    // An undo can take away a volume's last shape.
    if (input->shapes->vertex_count > 0 || mesher_is_volume(dynmesh_edit_base(edit))) {
        return DYNMESH_NEEDS_REBUILD;
    }
    return mesh_heightfield(input, region, edit, error);
}
