// A mesh whose followers each catch up when the input says so, on a heap that may fail.
#include "calls.h"

#include "gpu/scene.h"
#include "mesh/draft.h"
#include "query/brute.h"

#include <dynmesh/patch.h>
#include <dynmesh/testing.h>

typedef struct party {
    const choices *choices;
    call_totals *totals;
    uint32_t most;
    test_heap mesh_heap;
    test_heap heap; // the followers'
    dynmesh_layout first_layout;
    dynmesh_mesh *mesh;
    model *current;
    dynmesh_recorder *recorder;
    dynmesh_gpu *gpu;
    dynmesh_mirror *mirror;
    uint64_t frame;
    dynmesh_picker *picker;
    dynmesh_patcher *writer, *reader;
    dynmesh_mesh *replica;
    const dynmesh_snapshot *sent; // what the replica holds
    dynmesh_history *history;
    model *recorded; // the mesh at the end of the history's last step
} party;

// A follower's call may fail only for want of memory.
static bool succeeds(party *p, dynmesh_status status) {
    bool short_of_memory = atomic_exchange(&p->heap.failures, 0) > 0;
    if (status) {
        assert_status(status, short_of_memory ? DYNMESH_OUT_OF_MEMORY : DYNMESH_OK);
        p->totals->shortages++;
    }
    return status == DYNMESH_OK;
}

static void assert_holds(dynmesh_mesh *mesh, model *m) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    uint64_t version = m->version;
    m->version = now->version;
    assert_matches_model(now, m);
    m->version = version;
    dynmesh_release(now);
}

static void replace_model(model **old, model *next) {
    model_free(*old);
    *old = next;
}

static void edit(party *p) {
    const choices *c = p->choices;
    draft *e = calloc(1, sizeof *e);
    require(e);
    e->choices = c;
    e->heap = &p->mesh_heap;
    e->most = p->most;
    e->is_rebuild = one_in(c, 8);
    e->model = e->is_rebuild ? model_new(&p->first_layout) : model_copy(p->current);
    assert_ok(
        (e->is_rebuild ? dynmesh_rebuild_begin : dynmesh_edit_begin)(p->mesh, &e->edit, NULL));
    for (uint32_t calls = 1 + choose(c, 3); calls > 0; calls--) {
        draft_step(e);
    }
    draft_repair(e);
    assert_status(dynmesh_edit_commit(e->edit, NULL), e->spoiled);
    if (e->spoiled) {
        model_free(e->model);
    } else {
        model_measure(e->model);
        replace_model(&p->current, e->model);
        p->totals->versions++;
    }
    free(e);
}

// ---- Catching up -------------------------------------------------------------------------------

static void read_copy(void *user, void *handle, uint32_t array, size_t size, void *bytes) {
    assert_ok(dynmesh_recorder_read(user, handle, array, 0, size, bytes, NULL));
}

static void upload(party *p, const dynmesh_snapshot *now) {
    uint64_t completed = p->frame > 1 ? p->frame - 1 : 0;
    dynmesh_recorder_set_frame(p->recorder, ++p->frame, completed);
    assert_ok(dynmesh_gpu_begin_frame(p->gpu, p->frame, completed, NULL));
    size_t budget = (size_t)64 * choose(p->choices, 16);
    bool flushed = succeeds(p, dynmesh_gpu_flush(p->gpu, budget, NULL));
    assert_ok(dynmesh_recorder_violation(p->recorder, NULL));
    dynmesh_recorder_draw(p->recorder);
    if (flushed && dynmesh_mirror_status(p->mirror) == DYNMESH_OK) {
        assert_shows(p->mirror, now, read_copy, p->recorder);
        p->totals->uploads++;
    }
}

static void pick(party *p, const dynmesh_snapshot *now) {
    if (now->layout.primitive == DYNMESH_TRIANGLES &&
        succeeds(p, dynmesh_picker_sync(p->picker, now, NULL, NULL))) {
        surface s = surface_of(p->mesh);
        check_queries(p->picker, &s, &(rng){choose(p->choices, 256)}, 1);
        surface_free(&s);
        p->totals->syncs++;
    }
}

static void replicate(party *p, const dynmesh_snapshot *now) {
    dynmesh_patch patch;
    if (succeeds(p, dynmesh_patch_write(p->writer, p->sent, now, &patch, NULL)) &&
        succeeds(p,
                 dynmesh_patch_apply(p->reader, p->replica, patch.bytes, patch.size, NULL, NULL))) {
        assert_holds(p->replica, p->current);
        dynmesh_release(p->sent);
        p->sent = dynmesh_retain(now);
        p->totals->patches++;
    }
}

// Ends a step and, if there was one, undoes it. A redo may follow.
static void travel(party *p) {
    uint64_t steps = dynmesh_history_get_counters(p->history).undo_steps;
    if (!succeeds(p, dynmesh_history_record(p->history, NULL))) {
        return;
    }
    if (dynmesh_history_get_counters(p->history).undo_steps > steps &&
        succeeds(p, dynmesh_history_undo(p->history, NULL))) {
        assert_holds(p->mesh, p->recorded);
        p->totals->undos++;
        if (one_in(p->choices, 2) || !succeeds(p, dynmesh_history_redo(p->history, NULL))) {
            replace_model(&p->current, model_copy(p->recorded));
        }
    }
    replace_model(&p->recorded, model_copy(p->current));
}

static void step(party *p) {
    const choices *c = p->choices;
    edit(p);
    if (one_in(c, 8)) {
        p->heap.fail_at = p->heap.requests + 1 + choose(c, 8);
    }
    if (one_in(c, 4)) {
        travel(p);
    }
    assert_holds(p->mesh, p->current);
    void (*const catch_up[])(party *, const dynmesh_snapshot *) = {upload, pick, replicate};
    const dynmesh_snapshot *now = dynmesh_acquire(p->mesh);
    for (size_t i = 0; i < COUNT_OF(catch_up); i++) {
        if (!one_in(c, 3)) {
            catch_up[i](p, now);
        }
    }
    dynmesh_release(now);
}

// ---- A life ------------------------------------------------------------------------------------

static void start_meshes(party *p) {
    const choices *c = p->choices;
    dynmesh_type type = (dynmesh_type)(one_in(c, 2) ? choose(c, DYNMESH_UINT_BITS + 1) : 0);
    dynmesh_layout layout = choose_layout(c, type);
    p->current = choose_model(c, &layout, p->most);
    p->recorded = model_copy(p->current);
    p->first_layout = p->current->layout;
    dynmesh_desc desc = model_desc(p->current);
    desc.allocator = heap_allocator(&p->mesh_heap);
    assert_ok(dynmesh_create(&desc, &p->mesh, NULL));
    desc.allocator = heap_allocator(&p->heap);
    assert_ok(dynmesh_create(&desc, &p->replica, NULL));
    p->sent = dynmesh_acquire(p->mesh);
}

static void start_followers(party *p) {
    const choices *c = p->choices;
    const dynmesh_allocator heap = heap_allocator(&p->heap);
    dynmesh_recorder_desc recorder = {.limits.range_cost = 16 * choose(c, 4)};
    recorder.limits.frozen_arrays = one_in(c, 4) ? choose(c, 1U << DYNMESH_MAX_ARRAYS) : 0;
    recorder.limits.idle_writes_only = one_in(c, 3);
    recorder.limits.whole_arrays = one_in(c, 6);
    assert_ok(dynmesh_recorder_create(&recorder, &p->recorder, NULL));
    const dynmesh_gpu_desc gpu = {dynmesh_recorder_host(p->recorder), .allocator = heap};
    assert_ok(dynmesh_gpu_create(&gpu, &p->gpu, NULL));
    p->mirror = make_mirror(p->gpu, p->mesh);
    assert_ok(dynmesh_picker_create(&(dynmesh_picker_desc){.allocator = heap}, &p->picker, NULL));
    assert_ok(dynmesh_patcher_create(&(dynmesh_patcher_desc){.allocator = heap}, &p->writer, NULL));
    assert_ok(dynmesh_patcher_create(&(dynmesh_patcher_desc){.allocator = heap}, &p->reader, NULL));
    assert_ok(
        dynmesh_history_create(&(dynmesh_history_desc){.allocator = heap}, &p->history, NULL));
    assert_ok(dynmesh_history_add_mesh(p->history, p->mesh, NULL));
}

void drive_followers(const choices *c, uint32_t most, uint32_t steps, call_totals *totals) {
    party p = {.choices = c, .totals = totals, .most = most};
    start_meshes(&p);
    start_followers(&p);
    for (uint32_t i = 0; i < steps; i++) {
        step(&p);
    }
    dynmesh_destroy(p.mesh);
    dynmesh_destroy(p.replica);
    dynmesh_release(p.sent);
    dynmesh_history_destroy(p.history);
    dynmesh_patcher_destroy(p.writer);
    dynmesh_patcher_destroy(p.reader);
    dynmesh_picker_destroy(p.picker);
    dynmesh_recorder_set_frame(p.recorder, p.frame, p.frame);
    dynmesh_gpu_destroy(p.gpu);
    assert_ok(dynmesh_recorder_violation(p.recorder, NULL));
    dynmesh_recorder_destroy(p.recorder);
    model_free(p.current);
    model_free(p.recorded);
    assert_heap_empty(&p.heap);
    assert_heap_empty(&p.mesh_heap);
}
