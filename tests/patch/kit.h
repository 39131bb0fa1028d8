// What the patch tests share: a log of patches, comparisons, and random edits with a model.
#ifndef TESTS_PATCH_KIT_H
#define TESTS_PATCH_KIT_H

#include "mesh/fixture.h"
#include "mesh/generate.h"
#include "support/random.h"

#include <dynmesh/patch.h>

enum { MOST_PATCHES = 64 };

// Patches end to end. Start from zero, and free `bytes`.
typedef struct patch_log {
    unsigned char *bytes;
    size_t size;
    uint32_t count;
    size_t starts[MOST_PATCHES + 1];
} patch_log;

// These allocate from `heap`.
dynmesh_patcher *new_patcher(void);
dynmesh_patcher *new_skipping_patcher(void);
dynmesh_history *new_history(size_t max_memory);

// Each returns the new patch's number.
uint32_t log_write(patch_log *log, dynmesh_patcher *patcher, const dynmesh_snapshot *from,
                   const dynmesh_snapshot *to);
// Writes the patch from `*sent`, which may be NULL, to the current version, and holds that instead.
uint32_t log_send(patch_log *log, dynmesh_patcher *patcher, dynmesh_mesh *mesh,
                  const dynmesh_snapshot **sent);
// Appends a copy of an earlier patch.
uint32_t log_repeat(patch_log *log, uint32_t number);
size_t log_patch_size(const patch_log *log, uint32_t number);
// Checks `used` too, and that a refusal leaves the version alone.
dynmesh_status log_apply(const patch_log *log, uint32_t number, dynmesh_patcher *patcher,
                         dynmesh_mesh *mesh, dynmesh_error *error);
dynmesh_mesh *load_whole(dynmesh_patcher *patcher, const void *bytes, size_t size);
// An exact allocation, so that a sanitizer sees a read past the end. Free it.
unsigned char *copy_of(const void *bytes, size_t size);

const unsigned char *snapshot_array(const dynmesh_snapshot *snapshot, uint32_t array);
void assert_same_layout(const dynmesh_layout *actual, const dynmesh_layout *expected);
// The mesh has this layout and content, bounds included, whatever its version.
void assert_holds(dynmesh_mesh *mesh, const model *m);
void assert_same_content(dynmesh_mesh *mesh, const dynmesh_snapshot *expected);

dynmesh_mesh *mesh_of(const model *m);
// Commits all of a model's content.
void rebuild_as(dynmesh_mesh *mesh, const model *m);
// The journal of a mesh that is made as each step's model in turn.
patch_log log_of_models(model *(*make)(uint32_t number, uint32_t step), uint32_t number,
                        uint32_t steps);
// Of any layout, with up to `most` vertices and indices.
model *random_model(rng *r, uint32_t most);
// Makes one random commit, and the same change to the model.
void change_at_random(dynmesh_mesh *mesh, model *m, rng *r, uint32_t most);

#endif
