// Seeded lives of a device, over every mix of host limits, budgets, frames in flight and faults.
#include "gpu/world.h"

#define FRAMES 60
#define MOST_VERTICES 5000U // fewer than edit_at_random can make

// The heap fails at most once, so whatever failed must work the second time.
#define ASSERT_OK_TWICE(call) assert_true(!(call) || !(call))

static const dynmesh_snapshot *current_version(dynmesh_mesh *mesh) {
    const dynmesh_snapshot *version = dynmesh_acquire(mesh);
    dynmesh_release(version); // the world's history retains it
    return version;
}

static void edit_pair(world *w) {
    dynmesh_edit *edits[2];
    for (size_t i = 0; i < 2; i++) {
        uint32_t count = current_version(w->meshes[i])->vertex_count;
        uint32_t painted = 1 + random_below(&w->r, random_one_in(&w->r, 2) ? 20 : count);
        edits[i] = paint(w->meshes[i], painted, (float)w->history_count);
        if (random_one_in(&w->r, 5)) {
            assert_ok(dynmesh_edit_resize(edits[i], 20 + random_below(&w->r, 600), 0));
        }
    }
    assert_ok(dynmesh_edit_commit_all(edits, 2, NULL));
    world_note_version(w, w->meshes[0]);
    world_note_version(w, w->meshes[1]);
}

static void edit_meshes(world *w) {
    for (uint32_t edits = random_below(&w->r, 4); edits > 0; edits--) {
        uint32_t mesh = random_below(&w->r, MESHES);
        if (mesh < 2) {
            edit_pair(w);
        } else {
            edit_at_random(w->meshes[mesh], &w->r);
            world_note_version(w, w->meshes[mesh]);
        }
    }
}

static void follow(seat *s, dynmesh_mesh *mesh) {
    dynmesh_mirror_set_mesh(s->mirror, mesh);
    s->follows = mesh;
    s->let_go = s->in_step = false;
    world_offer(s, current_version(mesh));
}

static void regroup(seat *s, dynmesh_group *group) {
    ASSERT_OK_TWICE(dynmesh_mirror_set_group(s->mirror, group, NULL));
    s->group = group;
    s->in_step = false;
}

static void fill_seat(world *w, seat *s, dynmesh_mesh *mesh, dynmesh_group *group) {
    dynmesh_mirror_desc desc = {.user = s, .group = group};
    ASSERT_OK_TWICE(dynmesh_mirror_create(w->gpu, &desc, &s->mirror, NULL));
    s->group = group;
    follow(s, mesh);
}

static void renew_group(world *w, dynmesh_group **group) {
    for (seat *s = w->seats; s < w->seats + SEATS; s++) {
        s->group = s->group == *group ? NULL : s->group;
    }
    dynmesh_group_destroy(*group);
    ASSERT_OK_TWICE(dynmesh_group_create(w->gpu, group, NULL));
}

static void meddle(world *w, seat *s) {
    dynmesh_mesh *mesh = w->meshes[random_below(&w->r, MESHES)];
    dynmesh_group **group = &w->groups[random_below(&w->r, GROUPS)];
    if (!s->mirror) {
        fill_seat(w, s, mesh, random_one_in(&w->r, 2) ? *group : NULL);
        return;
    }
    switch (random_below(&w->r, 16)) {
    case 0:
        dynmesh_mirror_destroy(s->mirror);
        assert_null(s->told.handle);
        memset(s, 0, sizeof *s);
        break;
    case 1:
    case 2:
        follow(s, mesh);
        break;
    case 3:
        world_offer(s, w->history[random_below(&w->r, (uint32_t)w->history_count)]);
        dynmesh_mirror_set_snapshot(s->mirror, s->wanted);
        s->follows = NULL;
        s->let_go = false;
        break;
    case 4:
        dynmesh_mirror_detach(s->mirror);
        s->follows = NULL;
        s->let_go = true;
        break;
    case 5:
    case 6:
        regroup(s, random_one_in(&w->r, 3) ? NULL : *group);
        break;
    case 7:
        s->priority = (dynmesh_priority)random_below(&w->r, 4);
        assert_ok(dynmesh_mirror_set_priority(s->mirror, s->priority, NULL));
        break;
    case 8:
        if (dynmesh_upload_if_dirty(s->mirror, NULL, NULL) == DYNMESH_DEVICE_LOST) {
            world_forget_draws(w, NULL);
        }
        dynmesh_recorder_draw(w->recorder);
        break;
    case 9:
        if (random_one_in(&w->r, 3)) {
            renew_group(w, group);
        }
        break;
    default:
        break;
    }
}

// Any of the latest copies: drawn, hidden, spare, retired or gone.
static void fail_late(world *w) {
    uint64_t created = dynmesh_gpu_get_counters(w->gpu).copies_created;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the recorder numbers its handles from 1
    void *handle = (void *)(uintptr_t)(created - random_below(&w->r, 10));
    (void)dynmesh_recorder_corrupt(w->recorder, handle, NULL);
    dynmesh_gpu_report_failure(w->gpu, handle);
    world_forget_draws(w, handle);
}

static void cause_fault(world *w) {
    uint32_t kind = random_below(&w->r, 40);
    if (kind < 13) {
        dynmesh_status answer = kind == 0  ? DYNMESH_DEVICE_LOST
                                : kind < 6 ? DYNMESH_HOST_FAILED
                                           : DYNMESH_RETRY;
        dynmesh_event_type callback = (dynmesh_event_type)random_below(&w->r, 2);
        assert_ok(dynmesh_recorder_inject(w->recorder, callback, 1 + random_below(&w->r, 3), answer,
                                          NULL));
    } else if (kind < 17) {
        fail_late(w);
    } else if (kind == 17 && random_one_in(&w->r, 2)) {
        dynmesh_recorder_lose_device(w->recorder);
        dynmesh_gpu_report_lost(w->gpu);
        world_forget_draws(w, NULL);
    } else if (kind < 22) {
        w->heap.fail_at = w->heap.requests + 1;
    }
}

static void open_world(world *w) {
    assert_ok(
        dynmesh_recorder_create(&(dynmesh_recorder_desc){.limits = w->limits}, &w->recorder, NULL));
    dynmesh_gpu_desc desc = {dynmesh_recorder_host(w->recorder),
                             .allocator = heap_allocator(&w->heap)};
    desc.host.show = world_on_show;
    ASSERT_OK_TWICE(dynmesh_gpu_create(&desc, &w->gpu, NULL));
    for (size_t i = 0; i < MESHES; i++) {
        w->meshes[i] = i < 2 ? make_mesh((dynmesh_layout){.primitive = DYNMESH_POINTS}, 300, 0)
                             : make_mesh(random_layout(&w->r), 60, 0);
        world_note_version(w, w->meshes[i]);
    }
    for (size_t i = 0; i < GROUPS; i++) {
        renew_group(w, &w->groups[i]);
    }
    for (size_t i = 0; i < MESHES; i++) {
        fill_seat(w, &w->seats[i], w->meshes[i], i < 2 ? w->groups[0] : NULL);
    }
}

static void close_world(world *w) {
    dynmesh_recorder_set_frame(w->recorder, w->frame, w->frame);
    dynmesh_gpu_destroy(w->gpu);
    assert_no_violation(w->recorder);
    dynmesh_recorder_destroy(w->recorder);
    assert_heap_empty(&w->heap);
    for (size_t i = 0; i < w->history_count; i++) {
        dynmesh_release(w->history[i]);
    }
    for (size_t i = 0; i < MESHES; i++) {
        dynmesh_destroy(w->meshes[i]);
    }
}

// Only a mesh that cannot fit excuses its mirror, so those are aimed at one that can.
static void converge(world *w) {
    assert_ok(dynmesh_recorder_inject(w->recorder, DYNMESH_EVENT_CREATE, 0, DYNMESH_OK, NULL));
    assert_ok(dynmesh_recorder_inject(w->recorder, DYNMESH_EVENT_WRITE, 0, DYNMESH_OK, NULL));
    for (seat *s = w->seats; s < w->seats + SEATS; s++) {
        if (s->mirror && w->limits.max_vertex_count && s->wanted->vertex_count > MOST_VERTICES) {
            follow(s, w->meshes[0]);
        }
    }
    for (int frames = 0; !world_frame(w); frames++) {
        require(frames < 2000);
    }
}

static void live(world *w, bool faults) {
    open_world(w);
    for (int frame = 0; frame < FRAMES; frame++) {
        edit_meshes(w);
        meddle(w, &w->seats[random_below(&w->r, SEATS)]);
        if (faults) {
            cause_fault(w);
        }
        (void)world_frame(w);
    }
    converge(w);
    close_world(w);
}

static uint32_t take_digit(uint32_t *number, uint32_t base) {
    uint32_t digit = *number % base;
    *number /= base;
    return digit;
}

TEST(every_frame_draws_whole_versions_and_all_converge_once_faults_stop) {
    const uint32_t frozen[] = {0, 1U << DYNMESH_INDICES, 1};
    const size_t budgets[] = {0, 1500, 12000};
    const uint64_t in_flight[] = {0, 1, MAX_IN_FLIGHT};
    for (uint32_t seed = 0; seed < 2 * 2 * 3 * 2 * 3 * 3 * 2; seed += CASE_STEP) {
        uint32_t mix = seed;
        world w = {.r = {seed}};
        w.limits.idle_writes_only = take_digit(&mix, 2);
        w.limits.whole_arrays = take_digit(&mix, 2);
        w.limits.frozen_arrays = frozen[take_digit(&mix, 3)];
        if (take_digit(&mix, 2)) {
            w.limits.max_vertex_count = MOST_VERTICES;
            w.limits.max_buffer_size = (size_t)MOST_VERTICES * 32;
            w.limits.max_index_16 = MOST_VERTICES - 1;
        }
        w.limits.one_write_per_frame = w.limits.whole_arrays && random_one_in(&w.r, 2);
        w.limits.exact_counts = random_one_in(&w.r, 4);
        w.limits.range_cost = random_below(&w.r, 3) * 400;
        w.budget = budgets[take_digit(&mix, 3)];
        w.in_flight = in_flight[take_digit(&mix, 3)];
        live(&w, take_digit(&mix, 2));
    }
}

TEST(every_allocation_of_a_busy_device_can_fail) {
    size_t fail_at = 0;
    for (bool failed = true; failed;) {
        world w = {.r = {7}, .heap.fail_at = ++fail_at, .budget = 12000, .in_flight = 1};
        live(&w, false);
        failed = w.heap.failures > 0;
    }
    assert_true(fail_at > 30);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_frame_draws_whole_versions_and_all_converge_once_faults_stop),
        cmocka_unit_test(every_allocation_of_a_busy_device_can_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
