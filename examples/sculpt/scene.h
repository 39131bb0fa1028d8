// The model as dynmesh meshes, which both threads use.
#ifndef SCULPT_SCENE_H
#define SCULPT_SCENE_H

#include "model.h"

#include <dynmesh/normals.h>
#include <dynmesh/query.h>

// Each of sculpt's meshes has these two streams of three floats, and 32-bit indices.
enum { POSITION_STREAM = 0, NORMAL_STREAM = 1 };

typedef struct part {
    dynmesh_mesh *mesh;
    // For the thread that edits. Lines and points are only drawn, and have neither.
    dynmesh_picker *picker;
    dynmesh_normals *normals;
    vec3s color;
} part;

typedef struct scene {
    part *parts;
    uint32_t part_count;
    model_fit fit;
    bool is_terrain;
} scene;

// Makes one part from each of the model's meshes. Destroy the scene whether or not this succeeds.
bool scene_create(scene *self, const model *source);
void scene_destroy(scene *self);

// For a part whose mesh came from a file: whether it has the streams above, and then its picker and
// normals.
bool part_has_usual_layout(const part *self);
dynmesh_status part_make_editable(part *self, dynmesh_error *error);

// One snapshot for each part, all from one instant, so that no dab is seen in part. Any thread.
const dynmesh_snapshot **scene_acquire(const scene *self);
void scene_release(const scene *self, const dynmesh_snapshot **snapshots);

// Brings every picker to its mesh's committed version, at the cost of what has changed.
dynmesh_status scene_sync(const scene *self, dynmesh_error *error);

// The nearest hit on any part, as of the last sync.
dynmesh_status scene_cast_ray(const scene *self, const dynmesh_ray *ray, dynmesh_hit *nearest,
                              dynmesh_error *error);

// The commits and refusals of all the parts.
dynmesh_counters scene_count_commits(const scene *self);

#endif
