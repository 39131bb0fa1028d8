// A mesh the naive way: every version is a full copy, and every question is a full scan.
#ifndef TESTS_MESH_MODEL_H
#define TESTS_MESH_MODEL_H

#include "support/test.h"

enum {
    MODEL_MAX_COUNT = 6144, // vertices, and indices
    MODEL_MAX_SUBMESHES = 5,
    MODEL_MAX_BLOCKS = MODEL_MAX_COUNT / 16,
};

// A set of statuses. Where a commit has several faults, the contract lets it name any.
typedef uint32_t status_set;
#define ONLY(status) ((status_set)1 << (status))

typedef struct model {
    dynmesh_layout layout; // with the defaults filled in
    uint64_t version;
    uint64_t shaded_version;
    bool rewired; // since then
    // One past the lowest element that has changed since `shaded_version`, or 0 if none has.
    uint32_t unshaded[DYNMESH_MAX_ARRAYS];
    uint32_t vertex_count;
    uint32_t index_count;
    uint32_t submesh_count;
    unsigned char *bytes[DYNMESH_MAX_ARRAYS];
    dynmesh_submesh submeshes[MODEL_MAX_SUBMESHES];
    dynmesh_bounds bounds;
    uint32_t changed_at[DYNMESH_MAX_ARRAYS][MODEL_MAX_BLOCKS];
} model;

uint32_t primitive_size(const dynmesh_layout *layout);
uint32_t stream_count(const dynmesh_layout *layout);
// 0 for an array that the layout lacks.
size_t element_size(const dynmesh_layout *layout, uint32_t array);
// The grain of dynmesh_next_change, as the header states it.
uint32_t block_size(uint32_t array);
// Reads one coordinate bit by bit, in double precision.
double naive_coordinate(const dynmesh_position *position, const unsigned char *vertex, int axis);

model *model_new(const dynmesh_layout *layout);
model *model_copy(const model *from);
void model_free(model *m);

uint32_t model_count(const model *m, uint32_t array);
unsigned char *model_element(const model *m, uint32_t array, uint32_t element);
uint32_t model_index(const model *m, uint32_t place);
void model_set_index(model *m, uint32_t place, uint32_t value);
void model_resize(model *m, uint32_t vertex_count, uint32_t index_count);
void model_set_index_format(model *m, dynmesh_index_format format);
// Records that the next version changes these elements.
void model_stamp(model *m, uint32_t array, uint32_t first, uint32_t count);
void model_stamp_all(model *m, uint32_t version);
// Records that this version is shaded.
void model_shade(model *m, uint64_t version);
// Moves each vertex to remap[vertex], which must be a permutation.
void model_remap(model *m, const uint32_t *remap);

bool model_is_finite(const model *m, uint32_t vertex);
// What submeshes are ranges of: indices, or vertices if there is no index format.
uint32_t model_corner_count(const model *m);
// Every reason to refuse this version. Empty if it is valid.
status_set model_faults(const model *m);
// Sets the bounds, and each submesh's span and bounds, of a valid version.
void model_measure(model *m);

void assert_same_bounds(const dynmesh_bounds *actual, const dynmesh_bounds *expected);
// Holds dynmesh_changed_bounds, in both orders, against a scan of the two versions' models.
void assert_changed_bounds(const dynmesh_snapshot *from, const model *a, const dynmesh_snapshot *to,
                           const model *b);
void assert_matches_model(const dynmesh_snapshot *snapshot, const model *m);
// Patches `follower`, an older version, with only what dynmesh_next_change reports. Fails unless
// that is enough to reach `m`, and is no more than the blocks that changed.
void assert_follows(model *follower, const dynmesh_snapshot *snapshot, const model *m);

#endif
