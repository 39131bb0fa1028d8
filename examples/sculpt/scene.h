// The model as dynmesh meshes, which both threads use.
#ifndef SCULPT_SCENE_H
#define SCULPT_SCENE_H

#include "model.h"
#include "normals.h"

typedef struct part {
    dynmesh_mesh *mesh;
    normals *normals; // for whichever thread edits the mesh
    vec3s color;
} part;

typedef struct scene {
    part *parts;
    uint32_t part_count;
} scene;

// Makes one part from each of the model's meshes. Destroy the scene whether or not this succeeds.
bool scene_create(scene *self, const model *source);
void scene_destroy(scene *self);

// The commits and refusals of all the parts.
dynmesh_counters scene_count_commits(const scene *self);

#endif
