// One mesh mirrored on a recorder, with frames and faults on cue.
#ifndef TESTS_GPU_RIG_H
#define TESTS_GPU_RIG_H

#include "gpu/scene.h"
#include "support/heap.h"

#include <dynmesh/testing.h>

#define POINT_SIZE ((size_t)12)

typedef struct rig {
    test_heap heap; // the dynmesh_gpu's
    dynmesh_recorder *recorder;
    dynmesh_gpu_host inner;
    dynmesh_gpu *gpu;
    dynmesh_mesh *mesh;
    dynmesh_mirror *mirror;
    // Given in place of the recorder's answers, unless DYNMESH_OK.
    dynmesh_status create_answer;
    dynmesh_status write_answer;
    dynmesh_status finish_answer;
    uint32_t most_vertices; // a larger copy is refused, unless this is 0
    // A write for a mirror whose user is this mesh gets `picky_answer`, if it would end a version.
    const dynmesh_mesh *picky_about;
    dynmesh_status picky_answer;
    size_t live_copies;
    size_t callbacks; // other than finish
    size_t finishes;
    bool unfinished; // there has been a create, write or destroy since the last finish
    dynmesh_mesh *added[128];
    size_t added_count;
    uint64_t frame;
    uint64_t in_flight;  // the earlier frames that have not completed when one begins
    dynmesh_error error; // of the last upload or flush
} rig;

// Takes over `mesh`.
void rig_open(rig *t, dynmesh_mesh *mesh, dynmesh_gpu_limits limits);

// Destroys everything, and checks that no rule was broken, and no copy or memory is left.
void rig_close(rig *t);

// Clears the log, then uploads.
dynmesh_status rig_upload(rig *t);

// Uploads, and checks that the GPU then holds the current version.
void rig_sync(rig *t);

// Begins the next frame, clears the log, flushes and draws.
dynmesh_status rig_frame(rig *t, size_t budget);

// Another mirror, of a new mesh of points that rig_close destroys.
dynmesh_mirror *rig_add(rig *t, uint32_t vertex_count, dynmesh_mesh **mesh);

uint64_t rig_bytes(const rig *t); // that the log says were written
void read_recorder(void *recorder, void *handle, uint32_t array, size_t size, void *bytes);
void assert_no_violation(const dynmesh_recorder *recorder);
void rig_assert_current(const rig *t, const dynmesh_mirror *mirror, dynmesh_mesh *mesh);
void rig_assert_shows(const rig *t, const dynmesh_mirror *mirror, const dynmesh_snapshot *version);

// The log, with a letter for each event: "cwwd" is a create, two ranges and a destroy.
void assert_log(const rig *t, const char *expected);
void assert_wrote(const rig *t, size_t event, uint32_t array, uint32_t first, uint32_t count);

// Gives each of the first `count` vertices of a mesh of points this x, in an edit that is left
// open.
dynmesh_edit *paint(dynmesh_mesh *mesh, uint32_t count, float x);
void repaint(dynmesh_mesh *mesh, uint32_t count, float x); // and commits it

#endif
