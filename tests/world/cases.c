// Edits, failures, rays and culling, one situation at a time.
#include "world/land.h"

#include <time.h>

static land *settled(void) {
    land *t = land_start(land_new());
    land_settle(t);
    return t;
}

static const dynmesh_ray down = {.direction = {0, -1, 0}};

TEST(an_edit_during_the_first_build_shows_whichever_job_ends_first) {
    for (uint32_t late = 0; late < 2; late++) {
        land *t = land_start(land_new());
        land_play(t, 10, &HOME);
        assert_int_equal(land_state(t, HOME), DYNMESH_CHUNK_PENDING);
        land_dig(t, HOME);
        assert_ok(land_frame(t));
        while (t->queue_count) {
            land_run(t, late ? t->queue_count - 1 : 0);
            assert_ok(land_frame(t));
        }
        land_settle(t);
        assert_int_equal(land_shown(t, HOME), 1);
        land_close(t);
    }
}

TEST(a_failed_job_leaves_the_old_mesh_and_is_tried_again) {
    land *t = settled();
    t->fail_every[MESH] = 1;
    land_dig(t, HOME);
    land_play(t, 1, NULL);
    assert_status(land_frame(t), DYNMESH_HOST_FAILED);
    assert_says(t->error, "on cue");
    land_play(t, 100, NULL);
    assert_int_equal(land_shown(t, HOME), 0);
    assert_in_range(land_counters(t).failures, 2 * 9, 8 * 9);
    t->fail_every[MESH] = 0;
    land_settle(t);
    assert_int_equal(land_shown(t, HOME), 1);
    land_close(t);
}

TEST(the_chunks_of_one_edit_switch_in_one_frame_whatever_the_limits) {
    for (int tight = 0; tight < 2; tight++) {
        land *t = land_new();
        t->desc.max_jobs = tight ? 2 : 16;
        t->desc.publish_budget = t->budget = tight ? 40 : 0;
        land_settle(land_start(t));
        land_dig(t, HOME);
        int switched = 0;
        for (int frame = 0; frame < 50; frame++) {
            assert_ok(land_frame(t));
            require(t->queue_count <= t->desc.max_jobs);
            while (t->queue_count > (frame < 15)) { // at first, one job is held back
                land_run(t, t->queue_count - 1);
            }
            switched = 0;
            for (int i = 0; i < 9; i++) {
                switched += land_shows_newest(t, AT(i % 3 - 1, 0, i / 3 - 1));
            }
            require(switched == 0 || (switched == 9 && frame >= 15));
        }
        assert_int_equal(switched, 9);
        land_close(t);
    }
}

TEST(a_ray_into_an_unbuilt_chunk_is_pending_rather_than_a_miss) {
    land *t = land_new();
    cell *hole = land_cell(t, AT(1, 0, 0));
    hole->truth = hole->disk = HOLLOW;
    land_play(land_start(t), 10, &HOME);
    dynmesh_world_hit hit;
    assert_status(dynmesh_world_cast_ray(t->world, t->viewers[0], &down, &hit, NULL),
                  DYNMESH_PENDING);
    assert_false(hit.local.found);
    land_settle(t);
    assert_ok(dynmesh_world_cast_ray(t->world, t->viewers[0], &down, &hit, NULL));
    require(hit.local.found && hit.distance == 3);
    assert_ok(dynmesh_world_cast_ray(t->world, (double[]){12, 4, 4}, &down, &hit, NULL));
    assert_false(hit.local.found);

    dynmesh_ray level = {.direction = {-1, 0, 0}};
    assert_status(dynmesh_world_cast_ray(t->world, t->viewers[0], &level, &hit, NULL),
                  DYNMESH_PENDING);
    require(hit.coord.x == -3 && hit.distance == 20 && hit.position[0] == -16);
    level.max_distance = 19;
    assert_ok(dynmesh_world_cast_ray(t->world, t->viewers[0], &level, &hit, NULL));
    assert_false(hit.local.found);
    land_close(t);
}

TEST(distant_chunks_have_the_same_borders_and_hits_as_near_ones) {
    static const int32_t places[] = {0, 10000000 / SIDE, -10000000 / SIDE, -DYNMESH_MAX_COORD};
    for (size_t i = 0; i < 2 * COUNT_OF(places); i++) {
        int32_t far = places[i / 2];
        land *t = land_new();
        t->desc.grid = i % 2 ? DYNMESH_GRID_2D : DYNMESH_GRID_3D;
        land_move(t, 0, AT(far, 0, -far));
        land_settle(land_start(t));
        double x = (double)far * SIDE;
        require(dynmesh_world_find(t->world, AT(far + 1, 0, -far)).origin[0] == x + SIDE);
        for (int step = -1; step <= 1; step++) {
            dynmesh_ray ray = {.origin = {(float)step / 1024, 0, 0}, .direction = {4, -3, 0}};
            dynmesh_world_hit hit;
            assert_ok(
                dynmesh_world_cast_ray(t->world, (double[]){x + 4, 4, 4 - x}, &ray, &hit, NULL));
            require(hit.local.found && (!step || hit.coord.x == far + (step > 0)));
            assert_float_equal((float)hit.distance, 5, 1e-5F);
            assert_float_equal(hit.local.distance, 5, 1e-5F);
            assert_float_equal((float)(hit.position[0] - x), SIDE + ray.origin[0], 1e-5F);
        }
        land_close(t);
    }
}

TEST(a_chunk_whose_save_fails_is_kept_and_survives_a_reload) {
    land *t = settled();
    land_dig(t, HOME);
    t->fail_every[SAVE] = 1;
    assert_status(dynmesh_world_save(t->world, &t->error), DYNMESH_HOST_FAILED);
    assert_says(t->error, "on cue");
    land_move(t, 0, AT(100, 0, 0));
    land_play(t, 50, NULL);
    assert_true(land_cell(t, HOME)->loaded);
    assert_int_equal(land_counters(t).unsaved, 1);
    t->fail_every[SAVE] = 0;
    land_play(t, 70, NULL);
    assert_false(land_cell(t, HOME)->loaded);
    assert_int_equal(land_counters(t).unsaved, 0);
    land_stop(t);
    land_move(t, 0, HOME);
    land_settle(land_start(t));
    assert_int_equal(land_shown(t, HOME), 1);
    land_close(t);
}

TEST(edits_before_one_update_merge_into_one_job_a_chunk) {
    land *t = settled();
    size_t requests = t->heap.requests;
    uint32_t readies = t->readies;
    for (int i = 0; i < 5; i++) {
        land_dig(t, HOME);
    }
    assert_int_equal(t->heap.requests, requests);
    assert_int_equal(land_counters(t).pending, 9);
    land_settle(t);
    assert_int_equal(t->readies - readies, 9);
    land_close(t);
}

TEST(an_edit_on_a_face_touches_both_sides_and_no_more) {
    land *t = land_new();
    t->desc.margin = 0;
    land_settle(land_start(t));
    const double face[3] = {0, 4, 4};
    assert_ok(dynmesh_world_mark_dirty(t->world, face, face, NULL));
    assert_int_equal(land_counters(t).pending, 2);
    assert_int_equal(land_counters(t).unsaved, 2);
    land_close(t);
}

TEST(edits_go_ahead_of_loads) {
    land *t = settled();
    land_move(t, 1, AT(50, 0, 0));
    land_dig(t, HOME);
    assert_ok(land_frame(t));
    require(t->queue_count > 9);
    for (uint32_t i = 0; i < t->queue_count; i++) {
        assert_int_equal(t->queue[i].urgent, i < 9);
    }
    land_close(t);
}

TEST(digging_every_frame_still_shows_progress) {
    for (uint32_t jobs = 2; jobs <= 16; jobs *= 8) {
        land *t = land_new();
        t->desc.max_jobs = jobs;
        land_cell(t, HOME)->truth = land_cell(t, HOME)->disk = HOLLOW + 1;
        land_settle(land_start(t));
        for (int frame = 0; frame < 200; frame++) {
            land_dig(t, HOME);
            assert_ok(land_frame(t));
            for (int i = 0; i < 2 && t->queue_count; i++) {
                land_run(t, 0);
            }
            assert_in_range(land_cell(t, HOME)->truth - land_shown(t, HOME), 1, 16);
        }
        land_settle(t);
        land_close(t);
    }
}

TEST(the_visible_chunks_are_those_in_the_frustum) {
    land *t = land_new();
    land_move(t, 0, AT(1 << 28, 0, 0));
    land_settle(land_start(t));
    dynmesh_frustum ahead = {{{1, 0, 0, -5}}}; // from just inside the next chunk along x
    dynmesh_chunk chunks[5] = {0};
    dynmesh_list_result found;
    assert_status(dynmesh_world_visible(t->world, NULL, t->viewers[0], 0, NULL, &found, &t->error),
                  DYNMESH_BAD_ARGUMENT);
    assert_says(t->error, "frustum is NULL");
    assert_status(dynmesh_world_visible(t->world, &ahead, NULL, 0, NULL, &found, NULL),
                  DYNMESH_BAD_ARGUMENT);
    for (uint32_t room = 0; room <= 5; room++) {
        assert_ok(dynmesh_world_visible(t->world, &ahead, t->viewers[0], room, room ? chunks : NULL,
                                        &found, NULL));
        require(found.total == 4 && found.count == (room < 4 ? room : 4));
        assert_null(chunks[found.count].drawable);
    }
    for (int i = 0; i < 4; i++) {
        require(chunks[i].drawable && chunks[i].coord.x > 1 << 28);
    }
    land_close(t);
}

static void dig_when_first_ready(void *user, const dynmesh_chunk *chunk) {
    land *t = user;
    assert_status(dynmesh_world_update(t->world, NULL, 0, NULL), DYNMESH_BAD_ARGUMENT);
    land_cell(t, chunk->coord)->ready = true;
    if (land_cell(t, chunk->coord)->truth == 0) {
        land_dig(t, chunk->coord);
    }
}

TEST(a_ready_callback_may_edit_but_not_update) {
    land *t = land_new();
    t->desc.host.published = dig_when_first_ready;
    t->desc.max_jobs = 3;
    land_settle(land_start(t));
    assert_int_equal(land_counters(t).unsaved, 13);
    land_close(t);
}

TEST(a_world_needs_neither_a_gpu_nor_threads) {
    land *t = land_new();
    dynmesh_world_desc desc = t->desc;
    desc.gpu = NULL;
    desc.host.submit = NULL;
    assert_ok(dynmesh_world_create(&desc, &t->world, NULL));
    land_play(t, 5, NULL);
    land_dig(t, HOME);
    assert_ok(land_frame(t));
    dynmesh_chunk chunk = dynmesh_world_find(t->world, HOME);
    require(chunk.state == DYNMESH_CHUNK_READY && !chunk.drawable);
    assert_int_equal(dynmesh_current_version(chunk.mesh), 2);
    assert_int_equal(land_counters(t).pending, 0);
    land_move(t, 0, AT(50, 0, 0));
    land_play(t, 5, NULL);
    assert_false(land_cell(t, HOME)->loaded);
    land_close(t);
}

TEST(bad_descriptions_are_refused) {
    land *t = land_new();
    dynmesh_world_desc bad[11];
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        bad[i] = t->desc;
    }
    bad[0].host.load = NULL;
    bad[1].host.build = NULL;
    bad[2].grid = (dynmesh_grid)2;
    bad[3].chunk_size[0] = -1;
    bad[4].margin = -1;
    bad[5].load_radius = DYNMESH_MAX_RADIUS + 1;
    bad[6].unload_radius = 1;
    bad[7].level_radii[0] = bad[7].level_radii[1] = 2;
    bad[8].layout.strides[0] = 13;
    bad[9].allocator.deallocate = NULL;
    bad[10].discard_edits = true; // as well as host.save
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        if (!dynmesh_world_create(&bad[i], &t->world, &t->error)) {
            FAIL("description %zu was accepted", i);
        }
        require(!t->world && t->error.message[0]);
    }
    assert_status(dynmesh_world_create(NULL, &t->world, NULL), DYNMESH_BAD_ARGUMENT);
    land_close(t);
}

TEST(bad_arguments_are_refused_and_change_nothing) {
    land *t = settled();
    const double *eye = t->viewers[0];
    const uint64_t nan_bits = 0x7FF8000000000000U;
    double nan[3] = {0};
    memcpy(nan, &nan_bits, sizeof nan_bits);
    static const double crowd[3 * (DYNMESH_MAX_VIEWERS + 1)];
    dynmesh_world_hit hit;
    require(dynmesh_world_update(NULL, eye, 1, NULL));
    require(dynmesh_world_update(t->world, NULL, 1, NULL));
    require(dynmesh_world_update(t->world, nan, 1, NULL));
    require(dynmesh_world_update(t->world, (double[]){1e30, 0, 0}, 1, NULL));
    require(dynmesh_world_update(t->world, crowd, DYNMESH_MAX_VIEWERS + 1, NULL));
    require(dynmesh_world_mark_dirty(t->world, nan, eye, NULL));
    require(dynmesh_world_mark_dirty(t->world, eye, crowd, NULL));
    require(dynmesh_world_mark_dirty(t->world, NULL, eye, NULL));
    assert_status(dynmesh_world_cast_ray(t->world, nan, &down, &hit, NULL), DYNMESH_BAD_ARGUMENT);
    assert_status(dynmesh_world_cast_ray(t->world, eye, &(dynmesh_ray){0}, &hit, NULL),
                  DYNMESH_BAD_ARGUMENT);
    assert_int_equal(land_counters(t).pending, 0);
    assert_int_equal(land_counters(t).chunks, 13);
    assert_ok(dynmesh_world_mark_dirty(t->world, (double[]){-1e300, -1e300, -1e300},
                                       (double[]){1e300, 1e300, 1e300}, NULL));
    assert_int_equal(land_counters(t).pending, 13);
    land_settle(t);
    land_close(t);
}

// ---- Saving ------------------------------------------------------------------------------------

static uint32_t dig_everywhere(land *t) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < t->cell_count; i++) {
        if (t->cells[i].loaded) {
            land_dig(t, t->cells[i].coord);
            count++;
        }
    }
    return count;
}

// The host's unload checks that each edit was saved or rescued before it.
TEST(destroying_hands_over_each_edit_that_it_could_not_save) {
    const dynmesh_status answers[] = {DYNMESH_RETRY, DYNMESH_HOST_FAILED, DYNMESH_OK};
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        land *t = land_new();
        t->desc.save_timeout_ms = answers[i] == DYNMESH_RETRY ? 5 : UINT32_MAX;
        t->desc.host.save = answers[i] ? t->desc.host.save : NULL;
        t->refuses = land_is_west;
        t->refusal[SAVE] = answers[i];
        land_move(t, 1, AT(100, 0, 0));
        land_settle(land_start(t));
        uint32_t half = dig_everywhere(t) / 2;
        land_stop(t);
        assert_int_equal(t->rescues, answers[i] ? half : 2 * half);
        if (answers[i] == DYNMESH_RETRY) {
            // The chunks share one timeout, and each round that saves nothing takes a millisecond.
            assert_in_range(t->calls[SAVE], 2 * half + 1, (1 + 30) * half);
        } else if (answers[i]) {
            assert_int_equal(t->calls[SAVE], (1 + 3) * half);
        }
        land_close(t);
    }
}

// A host that writes a copy of one chunk at a time, in the background.
static struct {
    cell *writing;
    uint32_t copy;
    double takes, began; // in seconds
} writer;

static double seconds(void) {
#ifdef _WIN32
    // MinGW has no timespec_get. On Windows, clock also counts the time spent asleep.
    return (double)clock() / CLOCKS_PER_SEC;
#else
    struct timespec now;
    require(timespec_get(&now, TIME_UTC));
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
#endif
}

static dynmesh_status save_in_background(void *user, dynmesh_coord coord, void *data,
                                         dynmesh_error *error) {
    (void)user;
    (void)coord;
    (void)error;
    cell *c = data;
    if (!writer.writing) {
        writer.writing = c;
        writer.copy = c->live;
        writer.began = seconds();
    } else if (writer.writing == c && seconds() - writer.began >= writer.takes) {
        c->disk = writer.copy;
        writer.writing = NULL;
        return DYNMESH_OK;
    }
    return DYNMESH_RETRY;
}

TEST(destroying_waits_for_a_host_that_saves_in_the_background) {
    land *t = land_new();
    t->desc.host.save = save_in_background;
    writer.takes = 0.002;
    land_settle(land_start(t));
    require(dig_everywhere(t) > 20);
    land_stop(t);
    assert_int_equal(t->rescues, 0);
    land_close(t);
}

TEST(an_edit_made_while_its_chunk_is_being_saved_is_saved_too) {
    for (int leaves = 0; leaves < 2; leaves++) {
        land *t = land_new();
        t->desc.host.save = save_in_background;
        writer.takes = 0;
        land_settle(land_start(t));
        land_dig(t, HOME);
        assert_status(dynmesh_world_save(t->world, NULL), DYNMESH_RETRY);
        land_dig(t, HOME);
        if (leaves) {
            t->viewer_count = 0;
            land_play(t, 20, NULL);
            assert_false(land_cell(t, HOME)->loaded);
        } else {
            assert_status(dynmesh_world_save(t->world, NULL), DYNMESH_RETRY);
            assert_ok(dynmesh_world_save(t->world, NULL));
        }
        assert_int_equal(land_cell(t, HOME)->disk, 2);
        land_close(t);
    }
}

TEST(a_chunk_that_is_marked_while_it_loads_is_saved) {
    for (int leaves = 0; leaves < 2; leaves++) {
        land *t = land_new();
        t->refuses = land_is_home;
        t->refusal[LOAD] = DYNMESH_RETRY;
        land_play(land_start(t), 3, NULL);
        assert_ok(dynmesh_world_mark_dirty(t->world, t->viewers[0], t->viewers[0], NULL));
        t->viewer_count = !leaves;
        land_play(t, 10, NULL);
        t->refuses = NULL;
        land_play(t, 3, NULL);
        assert_ok(dynmesh_world_save(t->world, NULL));
        assert_int_equal(t->calls[SAVE], 1);
        assert_int_equal(land_cell(t, HOME)->loaded, !leaves);
        land_close(t);
    }
}

TEST(edits_that_cannot_be_saved_outlast_a_memory_limit_and_a_lost_device) {
    for (int has_save = 0; has_save < 2; has_save++) {
        land *t = land_new();
        t->desc.host.save = has_save ? t->desc.host.save : NULL;
        t->desc.load_radius = t->desc.unload_radius = 3;
        t->desc.max_memory = (size_t)110 * DATA_SIZE;
        t->refuses = land_is_west;
        t->refusal[SAVE] = DYNMESH_RETRY;
        land_settle(land_start(t));
        uint32_t edited = dig_everywhere(t);
        land_move(t, 0, AT(100, 0, 0));
        land_play(t, 2, NULL);
        dynmesh_gpu_report_lost(t->desc.gpu);
        // Nothing stays pending, since the range closes in to make room for them.
        land_settle(t);
        assert_true(land_shows_newest(t, AT(100, 0, 0)));
        assert_int_equal(land_counters(t).unsaved, edited);
        land_move(t, 0, HOME);
        land_settle(t);
        assert_int_equal(land_shown(t, HOME), 1);
        t->refuses = NULL;
        land_close(t);
    }
}

// ---- Edits beside a chunk that the host refuses ------------------------------------------------

static uint32_t newest_in_block(land *t) {
    uint32_t count = 0;
    for (int i = 0; i < 9; i++) {
        count += land_shows_newest(t, AT(i % 3 - 1, 0, i / 3 - 1));
    }
    return count;
}

TEST(a_short_refusal_does_not_split_an_edit) {
    for (int i = 0; i < 4; i++) {
        land *t = settled();
        t->refuses = land_is_home;
        t->refusal[i % 2 ? CAPTURE : MESH] = i / 2 ? DYNMESH_RETRY : DYNMESH_HOST_FAILED;
        land_dig(t, HOME);
        for (int frame = 0; frame < 20; frame++) {
            t->refuses = frame < 4 ? t->refuses : NULL;
            land_play(t, 1, NULL);
            assert_int_equal(newest_in_block(t) % 9, 0);
        }
        assert_int_equal(newest_in_block(t), 9);
        land_close(t);
    }
}

TEST(a_chunk_that_is_always_refused_holds_its_neighbors_back_once_and_briefly) {
    for (int i = 0; i < 4; i++) {
        land *t = settled();
        t->refuses = land_is_home;
        t->refusal[i % 2 ? CAPTURE : MESH] = i / 2 ? DYNMESH_RETRY : DYNMESH_HOST_FAILED;
        for (int dig = 0; dig < 8; dig++) {
            land_dig(t, HOME);
            land_play(t, dig ? 2 : 12, NULL);
            assert_int_equal(newest_in_block(t), 8);
            assert_int_equal(land_shown(t, HOME), 0);
        }
        t->refuses = NULL;
        land_settle(t);
        // It changes with the others again.
        land_dig(t, HOME);
        assert_ok(land_frame(t));
        while (t->queue_count) {
            assert_int_equal(newest_in_block(t), 0);
            land_run(t, 0);
            assert_ok(land_frame(t));
        }
        assert_int_equal(newest_in_block(t), 9);
        land_close(t);
    }
}

static bool is_in_the_middle_row(dynmesh_coord coord) {
    return coord.z == 0;
}

static uint32_t newest_beside_the_middle_row(land *t) {
    uint32_t count = 0;
    for (int32_t i = 0; i < 6; i++) {
        count += land_shows_newest(t, AT(i % 3 - 1, 0, i < 3 ? -1 : 1));
    }
    return count;
}

TEST(chunks_that_the_gpu_always_refuses_hold_their_neighbors_back_once) {
    for (int i = 0; i < 2; i++) {
        land *t = settled();
        t->refuses = is_in_the_middle_row;
        t->write_refusal = i ? DYNMESH_RETRY : DYNMESH_HOST_FAILED;
        land_dig(t, HOME);
        land_play(t, 6, NULL);
        assert_int_equal(newest_in_block(t), 0); // a short refusal does not split the edit
        land_play(t, i ? 64 : 8, NULL);
        for (int dig = 0; dig < 8; dig++) {
            assert_int_equal(newest_beside_the_middle_row(t), 6);
            assert_int_equal(land_counters(t).pending, 3);
            land_dig(t, HOME);
            land_play(t, 3, NULL);
        }
        t->refuses = NULL;
        land_settle(t);
        // They change with the others again.
        t->refuses = land_is_home;
        land_dig(t, HOME);
        land_play(t, 6, NULL);
        assert_int_equal(newest_in_block(t), 0);
        t->refuses = NULL;
        land_settle(t);
        land_close(t);
    }
}

TEST(digging_in_every_frame_does_not_stop_new_chunks_from_being_published) {
    land *t = land_new();
    t->desc.publish_budget = 200; // two chunks' worth
    land_settle(land_start(t));
    land_move(t, 1, AT(50, 0, 0));
    for (int frame = 0; frame < 14; frame++) {
        land_dig(t, HOME);
        land_play(t, 1, NULL);
    }
    assert_int_equal(land_state(t, AT(50, 0, 0)), DYNMESH_CHUNK_READY);
    assert_int_equal(land_counters(t).pending, 9); // those that are being dug
    land_close(t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_edit_during_the_first_build_shows_whichever_job_ends_first),
        cmocka_unit_test(a_failed_job_leaves_the_old_mesh_and_is_tried_again),
        cmocka_unit_test(the_chunks_of_one_edit_switch_in_one_frame_whatever_the_limits),
        cmocka_unit_test(a_ray_into_an_unbuilt_chunk_is_pending_rather_than_a_miss),
        cmocka_unit_test(distant_chunks_have_the_same_borders_and_hits_as_near_ones),
        cmocka_unit_test(a_chunk_whose_save_fails_is_kept_and_survives_a_reload),
        cmocka_unit_test(edits_before_one_update_merge_into_one_job_a_chunk),
        cmocka_unit_test(an_edit_on_a_face_touches_both_sides_and_no_more),
        cmocka_unit_test(edits_go_ahead_of_loads),
        cmocka_unit_test(digging_every_frame_still_shows_progress),
        cmocka_unit_test(the_visible_chunks_are_those_in_the_frustum),
        cmocka_unit_test(a_ready_callback_may_edit_but_not_update),
        cmocka_unit_test(a_world_needs_neither_a_gpu_nor_threads),
        cmocka_unit_test(bad_descriptions_are_refused),
        cmocka_unit_test(bad_arguments_are_refused_and_change_nothing),
        cmocka_unit_test(destroying_hands_over_each_edit_that_it_could_not_save),
        cmocka_unit_test(destroying_waits_for_a_host_that_saves_in_the_background),
        cmocka_unit_test(an_edit_made_while_its_chunk_is_being_saved_is_saved_too),
        cmocka_unit_test(a_chunk_that_is_marked_while_it_loads_is_saved),
        cmocka_unit_test(edits_that_cannot_be_saved_outlast_a_memory_limit_and_a_lost_device),
        cmocka_unit_test(a_short_refusal_does_not_split_an_edit),
        cmocka_unit_test(a_chunk_that_is_always_refused_holds_its_neighbors_back_once_and_briefly),
        cmocka_unit_test(chunks_that_the_gpu_always_refuses_hold_their_neighbors_back_once),
        cmocka_unit_test(digging_in_every_frame_does_not_stop_new_chunks_from_being_published),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
