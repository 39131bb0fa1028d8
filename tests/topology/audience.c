#include "audience.h"

#include "flat.h"

#include <dynmesh/patch.h>
#include <dynmesh/testing.h>

enum { MOST_STEPS = 512 };

struct audience {
    dynmesh_mesh *mesh, *replica;
    const dynmesh_snapshot *sent;
    dynmesh_patcher *writer, *reader;
    dynmesh_recorder *recorder;
    dynmesh_gpu *gpu;
    dynmesh_mirror *mirror;
    dynmesh_history *history;
    uint64_t digests[MOST_STEPS]; // after each number of steps
};

uint64_t digest_of_mesh(dynmesh_mesh *mesh) {
    dynmesh_patcher *patcher;
    assert_ok(dynmesh_patcher_create(NULL, &patcher, NULL));
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    uint64_t digest;
    assert_ok(dynmesh_patch_digest(patcher, now, &digest, NULL));
    dynmesh_release(now);
    dynmesh_patcher_destroy(patcher);
    return digest;
}

static void assert_gpu_holds(const audience *a, uint32_t array, const void *bytes, size_t size) {
    void *held = zeroed(size, 1);
    if (size) {
        assert_ok(dynmesh_recorder_read(a->recorder, dynmesh_mirror_drawable(a->mirror)->handle,
                                        array, 0, size, held, NULL));
        require(memcmp(held, bytes, size) == 0);
    }
    free(held);
}

static void follow(audience *a) {
    const dynmesh_snapshot *now = dynmesh_acquire(a->mesh);
    dynmesh_patch patch;
    assert_ok(dynmesh_patch_write(a->writer, a->sent, now, &patch, NULL));
    assert_ok(a->replica
                  ? dynmesh_patch_apply(a->reader, a->replica, patch.bytes, patch.size, NULL, NULL)
                  : dynmesh_patch_load(a->reader, patch.bytes, patch.size, NULL, &a->replica, NULL,
                                       NULL));
    require(digest_of_mesh(a->replica) == digest_of_mesh(a->mesh));
    dynmesh_release(a->sent);
    a->sent = now;

    assert_ok(dynmesh_upload_if_dirty(a->mirror, &(dynmesh_upload_result){0}, NULL));
    assert_ok(dynmesh_recorder_violation(a->recorder, NULL));
    dynmesh_recorder_clear(a->recorder);
    if (now->index_count) {
        const dynmesh_drawable *drawable = dynmesh_mirror_drawable(a->mirror);
        require(drawable && drawable->index_count == now->index_count &&
                drawable->layout->index_format == now->layout.index_format);
        for (uint32_t s = 0; s < now->submesh_count; s++) {
            require(drawable->submeshes[s].first == now->submeshes[s].first &&
                    drawable->submeshes[s].count == now->submeshes[s].count);
        }
        for (uint32_t s = 0; s < now->stream_count; s++) {
            assert_gpu_holds(a, s, now->vertices[s],
                             (size_t)now->vertex_count * now->layout.strides[s]);
        }
        assert_gpu_holds(a, DYNMESH_INDICES, now->indices,
                         (size_t)now->index_count * now->layout.index_format);
    }
}

void audience_check(audience *a) {
    follow(a);
    assert_ok(dynmesh_history_record(a->history, NULL));
    uint64_t steps = dynmesh_history_get_counters(a->history).undo_steps;
    require(steps < MOST_STEPS);
    a->digests[steps] = digest_of_mesh(a->mesh);
}

audience *audience_create(dynmesh_mesh *mesh) {
    audience *a = zeroed(1, sizeof *a);
    a->mesh = mesh;
    assert_ok(dynmesh_patcher_create(NULL, &a->writer, NULL));
    assert_ok(dynmesh_patcher_create(NULL, &a->reader, NULL));
    assert_ok(dynmesh_recorder_create(NULL, &a->recorder, NULL));
    assert_ok(dynmesh_gpu_create(&(dynmesh_gpu_desc){.host = dynmesh_recorder_host(a->recorder)},
                                 &a->gpu, NULL));
    assert_ok(
        dynmesh_mirror_create(a->gpu, &(dynmesh_mirror_desc){.mesh = mesh}, &a->mirror, NULL));
    assert_ok(dynmesh_history_create(&(dynmesh_history_desc){.max_memory = (size_t)1 << 30},
                                     &a->history, NULL));
    assert_ok(dynmesh_history_add_mesh(a->history, mesh, NULL));
    audience_check(a);
    return a;
}

void audience_undo_and_destroy(audience *a) {
    for (uint64_t steps = dynmesh_history_get_counters(a->history).undo_steps; steps-- > 0;) {
        assert_ok(dynmesh_history_undo(a->history, NULL));
        require(digest_of_mesh(a->mesh) == a->digests[steps]);
        follow(a);
    }
    dynmesh_history_destroy(a->history);
    dynmesh_mirror_destroy(a->mirror);
    dynmesh_gpu_destroy(a->gpu);
    dynmesh_recorder_destroy(a->recorder);
    dynmesh_patcher_destroy(a->writer);
    dynmesh_patcher_destroy(a->reader);
    dynmesh_release(a->sent);
    dynmesh_destroy(a->replica);
    free(a);
}
