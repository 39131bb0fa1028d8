// One mesh mirrored on a recorder, behind a host that checks the vtable's rules and fails on cue.
#ifndef TESTS_GPU_RIG_H
#define TESTS_GPU_RIG_H

#include "gpu/scene.h"
#include "support/heap.h"

#include <dynmesh/testing.h>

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
    size_t live_copies;
    dynmesh_error error; // of the last upload
} rig;

// Takes over `mesh`.
void rig_open(rig *t, dynmesh_mesh *mesh, dynmesh_gpu_limits limits);

// Destroys everything, and checks that no copy and no memory is left.
void rig_close(rig *t);

// Clears the log, then uploads.
dynmesh_status rig_upload(rig *t);

// Uploads, and checks that the GPU then holds the current version.
void rig_sync(rig *t);

void rig_assert_shows(const rig *t, const dynmesh_mirror *mirror, const dynmesh_snapshot *version);

// The log, with a letter for each event: "cwwd" is a create, two ranges and a destroy.
void assert_log(const rig *t, const char *expected);
void assert_wrote(const rig *t, size_t event, uint32_t array, uint32_t first, uint32_t count);

#endif
