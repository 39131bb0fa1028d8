// The model as dynmesh meshes, which both threads use.
#ifndef SCULPT_SCENE_H
#define SCULPT_SCENE_H

#include "file.h"
#include "part.h"
#include "support.h"

#include <jansson.h>

// The member of a scene's `gltf` that lists, in words, what of the model's file is not kept.
#define SCENE_LOSSES "notKept"

typedef struct scene {
    part *parts;
    uint32_t part_count;
    bool is_terrain;
    // The nodes, materials, textures and names, as a glTF document without any arrays. Each node
    // has a mesh of its own, with no primitives: those are the parts.
    json_t *gltf;
    buffer *images; // a PNG or JPEG file for each of its images
    uint32_t image_count;
} scene;

scene scene_create(void);
void scene_destroy(scene *self);

// Adds an empty part, for the caller to fill in. Pointers to the earlier ones may move.
part *scene_add_part(scene *self);

// Likewise, for a mesh that has only a colour: all such parts share one node.
part *scene_add_plain_part(scene *self, vec3s color, const placement *place);

// Adds a material of one linear colour, and returns its number.
uint32_t scene_add_color(scene *self, vec3s color);

// Takes over the bytes.
void scene_add_image(scene *self, buffer image);

PRINTF_LIKE(2) void scene_note_loss(scene *self, const char *format, ...);

// One snapshot for each part, all from one instant, so that no dab is seen in part. Any thread.
const dynmesh_snapshot **scene_acquire(const scene *self);
void scene_release(const scene *self, const dynmesh_snapshot **snapshots);

// Brings every picker and surface to its mesh's committed version, at the cost of what has changed.
dynmesh_status scene_sync(const scene *self, dynmesh_error *error);

// The nearest hit on any part, as of the last sync.
dynmesh_status scene_cast_ray(const scene *self, const dynmesh_ray *ray, dynmesh_hit *nearest,
                              dynmesh_error *error);

// `edits` has an entry for each part, NULL unless it is open. This opens one, if it is not yet.
dynmesh_status scene_begin_edit(const scene *self, dynmesh_edit **edits, uint32_t index,
                                dynmesh_error *error);

// Commits the open edits together if `status` is DYNMESH_OK, and otherwise aborts them and returns
// it. Every entry is then NULL.
dynmesh_status scene_end_edits(const scene *self, dynmesh_edit **edits, dynmesh_status status,
                               dynmesh_error *error);

uint64_t scene_count_triangles(const scene *self);

// The commits and refusals of all the parts.
dynmesh_counters scene_count_commits(const scene *self);

#endif
