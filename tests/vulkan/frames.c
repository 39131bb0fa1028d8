// What frames see, and the barriers that make it so.
#include "pictures/painter.h"
#include "vulkan/engine.h"

#include <dynmesh/testing.h>

// ---- Conformance -------------------------------------------------------------------------------

static dynmesh_status kit_read(void *user, void *handle, uint32_t array, size_t size, void *bytes,
                               dynmesh_error *error) {
    (void)error;
    engine_read(user, handle, array, size, bytes);
    return DYNMESH_OK;
}

static dynmesh_status kit_begin(void *user, uint64_t frame, dynmesh_error *error) {
    (void)frame;
    (void)error;
    engine_begin(user);
    return DYNMESH_OK;
}

static dynmesh_status kit_end(void *user, uint64_t frame, dynmesh_error *error) {
    (void)frame;
    (void)error;
    engine_end_uploads(user);
    engine_submit(user);
    engine_wait(user);
    return DYNMESH_OK;
}

static void assert_conforms(engine e) {
    engine_open(&e);
    const dynmesh_conformance_desc desc = {.host = dynmesh_vulkan_host(e.vulkan),
                                           .read = kit_read,
                                           .begin_frame = kit_begin,
                                           .end_frame = kit_end,
                                           .user = &e};
    dynmesh_error error;
    if (dynmesh_conformance_check(&desc, &error)) {
        FAIL("%s", error.message);
    }
    engine_close(&e);
}

TEST(the_back_end_passes_the_conformance_kit) {
    assert_conforms((engine){0});
}

TEST(it_conforms_with_a_tiny_ring_tiny_blocks_and_memory_that_is_not_coherent) {
    spy.atom = 256;
    assert_conforms((engine){.staging_size = 1000, .block_size = 4096});
}

// ---- Random edits ------------------------------------------------------------------------------

enum { MESHES = 4, FRAMES = 30, MAX_VERSIONS = 2 * FRAMES + 1 };

typedef struct actor {
    dynmesh_mesh *mesh;
    dynmesh_mirror *mirror;
    const dynmesh_snapshot *versions[MAX_VERSIONS];
} actor;

static void edit_actor(actor *a, rng *r) {
    edit_at_random(a->mesh, r);
    const dynmesh_snapshot *version = dynmesh_acquire(a->mesh);
    require(version->version < MAX_VERSIONS);
    dynmesh_release(a->versions[version->version]);
    a->versions[version->version] = version;
}

static void play_frame(engine *e, actor *actors, size_t budget, rng *r) {
    for (size_t i = 0; i < MESHES; i++) {
        if (!random_one_in(r, 3)) {
            edit_actor(&actors[i], r);
        }
    }
    engine_begin(e);
    assert_ok(dynmesh_gpu_flush(e->gpu, budget, NULL));
    if (random_one_in(r, 2)) {
        actor *again = &actors[random_below(r, MESHES)];
        edit_actor(again, r);
        dynmesh_status status = dynmesh_upload_if_dirty(again->mirror, NULL, NULL);
        require(status == DYNMESH_OK || status == DYNMESH_RETRY);
    }
    engine_end_uploads(e);
    for (const actor *a = actors; a < actors + MESHES; a++) {
        engine_draw(e, a->mirror);
        if (!e->draws_only && dynmesh_mirror_drawable(a->mirror)) {
            engine_check(e, a->mirror, a->versions[dynmesh_mirror_version(a->mirror)]);
        }
    }
    engine_submit(e);
}

// Returns how many writes were retried.
static uint64_t play(engine e, size_t budget, rng *r) {
    engine_open(&e);
    actor actors[MESHES] = {{0}};
    for (actor *a = actors; a < actors + MESHES; a++) {
        a->mesh = make_mesh(random_layout(r), 0, 0);
        a->mirror = make_mirror(e.gpu, a->mesh);
        a->versions[0] = dynmesh_acquire(a->mesh);
    }
    for (int frame = 0; frame < FRAMES; frame++) {
        play_frame(&e, actors, budget, r);
    }
    do {
        assert_ok(engine_run_frame(&e, 0, NULL, NULL));
        require(e.frame < FRAMES + 2 * MESHES * (e.in_flight + 10));
    } while (dynmesh_gpu_get_counters(e.gpu).mirrors_behind);
    for (actor *a = actors; a < actors + MESHES; a++) {
        if (!e.draws_only) {
            engine_assert_current(&e, a->mirror, a->mesh);
        }
        for (size_t i = 0; i < MAX_VERSIONS; i++) {
            dynmesh_release(a->versions[i]);
        }
        dynmesh_destroy(a->mesh);
    }
    dynmesh_gpu_counters counters = dynmesh_gpu_get_counters(e.gpu);
    assert_in_range(spy.copies, 1, counters.writes);
    assert_int_equal(spy.regions, counters.ranges);
    assert_int_equal(spy.flushes, spy.atom ? counters.writes : 0);
    engine_close(&e);
    return counters.retries;
}

TEST(each_frame_in_flight_sees_one_committed_version_of_each_mesh) {
    uint64_t retries = 0;
    for (uint32_t seed = 0; seed < 16; seed++) {
        rng r = {seed};
        spy.atom = random_one_in(&r, 2) ? 256 : 0;
        const engine e = {.staging_size = 2000 + random_below(&r, 20000),
                          .block_size = 32768,
                          .in_flight = 2 + (seed & 1),
                          .late = seed & 2,
                          .draws_only = seed % 5 == 0,
                          .no_frames = seed % 3 == 0};
        retries += play(e, seed & 4 ? 3000 : 0, &r);
    }
    assert_true(retries > 0);
}

TEST(a_dozen_frames_can_be_in_flight) {
    play((engine){.staging_size = 60000, .in_flight = 12, .late = true}, 3000, &(rng){99});
}

// ---- Barriers ----------------------------------------------------------------------------------

TEST(a_frame_has_one_barrier_pair_or_none_and_one_copy_command_for_its_writes) {
    engine e = {.draws_only = true};
    engine_open(&e);
    dynmesh_mesh *mesh = make_drawn_mesh(1000);
    const dynmesh_mirror *mirror = NULL;
    for (int i = 0; i < 20; i++) {
        mirror = make_mirror(e.gpu, mesh);
    }
    assert_ok(engine_run_frame(&e, 0, mirror, NULL));
    assert_int_equal(spy.barriers, 2);
    assert_int_equal(spy.copies, 1);

    assert_ok(engine_run_frame(&e, 0, mirror, NULL));
    assert_int_equal(spy.barriers, 2);

    spy.regions = 0;
    move_vertex(mesh, 0, 1);
    move_vertex(mesh, 900, 1);
    assert_ok(engine_run_frame(&e, 0, mirror, NULL));
    assert_int_equal(spy.barriers, 4);
    assert_int_equal(spy.copies, 2);
    assert_int_equal(spy.regions, 40);
    dynmesh_destroy(mesh);
    engine_close(&e);
}

static void draw_two_frames(engine *e, dynmesh_mesh *mesh) {
    const dynmesh_mirror *mirror = make_mirror(e->gpu, mesh);
    assert_ok(engine_run_frame(e, 0, mirror, NULL));
    move_vertex(mesh, 0, 1);
    assert_ok(engine_run_frame(e, 0, mirror, NULL));
    assert_int_equal(spy.barriers, 4);
}

static void write_twice(engine *e, dynmesh_mesh *mesh, bool replace) {
    dynmesh_mirror *mirror = make_mirror(e->gpu, mesh);
    engine_begin(e);
    assert_ok(dynmesh_upload_if_dirty(mirror, NULL, NULL));
    if (replace) {
        dynmesh_mirror_destroy(mirror);
        mirror = make_mirror(e->gpu, mesh);
    }
    move_vertex(mesh, 0, 1);
    assert_ok(dynmesh_upload_if_dirty(mirror, NULL, NULL));
    engine_end_uploads(e);
    engine_draw(e, mirror);
    engine_submit(e);
    assert_int_equal(spy.barriers, 3);
}

static void write_one_copy_twice(engine *e, dynmesh_mesh *mesh) {
    write_twice(e, mesh, false);
}

static void write_reused_space(engine *e, dynmesh_mesh *mesh) {
    write_twice(e, mesh, true);
}

// The layer is silent with every barrier, and reports the hazard without that one.
static void assert_needed(void (*scene)(engine *, dynmesh_mesh *), unsigned barrier,
                          const char *hazard) {
    for (unsigned drop = 0; drop < 2; drop++) {
        engine e = {.draws_only = true, .no_frames = true};
        engine_open(&e);
        dynmesh_mesh *mesh = make_drawn_mesh(3);
        spy.dropped_barrier = drop * barrier;
        test_lab.expected = drop ? hazard : NULL;
        test_lab.expected_messages = 0;
        scene(&e, mesh);
        test_lab.expected = NULL;
        dynmesh_destroy(mesh);
        engine_close(&e);
        assert_int_equal(test_lab.expected_messages > 0, drop);
    }
}

TEST(the_layer_reports_a_missing_barrier_after_the_uploads) {
    assert_needed(draw_two_frames, 4, "SYNC-HAZARD-READ-AFTER-WRITE");
}

TEST(the_layer_reports_a_missing_barrier_after_the_last_frames_draws) {
    assert_needed(draw_two_frames, 3, "SYNC-HAZARD-WRITE-AFTER-");
}

TEST(two_writes_to_one_copy_in_a_frame_do_not_race) {
    assert_needed(write_one_copy_twice, 2, "SYNC-HAZARD-WRITE-AFTER-WRITE");
}

TEST(a_write_to_space_that_was_written_and_freed_in_the_frame_does_not_race) {
    assert_needed(write_reused_space, 2, "SYNC-HAZARD-WRITE-AFTER-WRITE");
}

// ---- Pixels ------------------------------------------------------------------------------------

// A red triangle with a corner at the top left, and then at the top right.
static void swing_corner(dynmesh_mesh **meshes, uint32_t frame) {
    dynmesh_mesh *mesh = meshes[0];
    const float positions[] = {frame % 2 ? 1.0F : -1.0F, 1, 0, -1, 0, 0, 1, 0, 0};
    const unsigned char colors[] = {255, 0, 0, 255, 255, 0, 0, 255, 255, 0, 0, 255};
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_copy_vertices(edit, 0, 0, 3, positions, 0));
    assert_ok(dynmesh_edit_copy_vertices(edit, 1, 0, 3, colors, 0));
    assert_ok(dynmesh_edit_copy_indices(edit, 0, 3, (const uint16_t[]){0, 1, 2}));
    assert_ok(dynmesh_edit_commit(edit, NULL));
}

TEST(each_picture_shows_its_own_frames_edit) {
    enum { PICTURES = 5 };
    static unsigned char pixels[PICTURES][PICTURE_SIDE][PICTURE_SIDE][4];
    uint64_t versions[PICTURES];
    dynmesh_mesh *mesh = make_drawn_mesh(3);
    film reel = {.meshes = &mesh,
                 .mesh_count = 1,
                 .frame_count = PICTURES,
                 .advance = swing_corner,
                 .pictures = (unsigned char *)pixels,
                 .versions = versions};
    assert_true(paint_vulkan(&reel));
    for (uint32_t i = 0; i < PICTURES; i++) {
        assert_int_equal(versions[i], i + 2);
        assert_int_equal(pixels[i][20][5][0], i % 2 ? 0 : 255);
        assert_int_equal(pixels[i][20][PICTURE_SIDE - 5][0], i % 2 ? 255 : 0);
    }
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_back_end_passes_the_conformance_kit),
        cmocka_unit_test(it_conforms_with_a_tiny_ring_tiny_blocks_and_memory_that_is_not_coherent),
        cmocka_unit_test(each_frame_in_flight_sees_one_committed_version_of_each_mesh),
        cmocka_unit_test(a_dozen_frames_can_be_in_flight),
        cmocka_unit_test(a_frame_has_one_barrier_pair_or_none_and_one_copy_command_for_its_writes),
        cmocka_unit_test(the_layer_reports_a_missing_barrier_after_the_uploads),
        cmocka_unit_test(the_layer_reports_a_missing_barrier_after_the_last_frames_draws),
        cmocka_unit_test(two_writes_to_one_copy_in_a_frame_do_not_race),
        cmocka_unit_test(a_write_to_space_that_was_written_and_freed_in_the_frame_does_not_race),
        cmocka_unit_test(each_picture_shows_its_own_frames_edit),
    };
    return run_in_lab(VK_API_VERSION_1_0, tests, COUNT_OF(tests));
}
