// The models that props can have. It needs no GPU.
#ifndef EXAMPLES_SANDBOX_CATALOG_H
#define EXAMPLES_SANDBOX_CATALOG_H

#include "tile.h"

enum { MAX_MODELS = 64 };

// Which collider a prop gets. Its size comes from the model's bounds.
typedef enum prop_class {
    CLASS_TREE, // an upright capsule, which blocks
    CLASS_ROCK, // a sphere, which can be stood on
    CLASS_LOG,  // a capsule lying along its longer side, likewise
    CLASS_BUSH, // none
} prop_class;

// The position is at location 0, the normal at 1 and the colour at 2.
typedef struct prop_vertex {
    vec3s position;
    vec3s normal;
    uint8_t color[4]; // UNORM8, sRGB
} prop_vertex;

// The ground is at y = 0, and roots and the like reach below it.
typedef struct prop_model {
    char name[32];
    uint32_t kind; // prop_kind(name)
    prop_class category;
    bool leans; // with the slope, rather than standing upright
    dynmesh_mesh *mesh;
    dynmesh_mesh *far_mesh; // with fewer triangles, or NULL
    dynmesh_bounds bounds;  // of `mesh`
    dynmesh_bounds solid;   // of the part that collides: a tree's trunk, and all of anything else
} prop_model;

typedef struct catalog {
    prop_model models[MAX_MODELS];
    uint32_t count;
} catalog;

// The generated models, among them "pine", "oak", "rock", "log" and "bush", and then the .gltf and
// .glb files of `folder`, which may be NULL, by name. A file replaces the generated model of the
// same name. A file that cannot be used is skipped with a message, but a folder that cannot be read
// or has no such files is a failure. Destroy the catalog whether or not this succeeds.
bool catalog_create(catalog *self, const char *folder);
void catalog_destroy(catalog *self);

// The model's place in the catalog. A kind that it lacks gets the rock's.
uint32_t catalog_find(const catalog *self, uint32_t kind);

#endif
