// The terrain following a real document, with no GPU.
#include "land.h"
#include "mesher.h"
#include "support/random.h"
#include "support/test.h"
#include "terrain.h"

#include <sched.h>

static const vec3s down = {{0, -1, 0}};

typedef struct rig {
    document *source;
    terrain *ground;
    vec3s eye;
} rig;

static dynmesh_world_counters counters(const rig *self) {
    return dynmesh_world_get_counters(terrain_world(self->ground));
}

static void settle(const rig *self) {
    do {
        require(terrain_update(self->ground, self->eye));
        sched_yield();
    } while (counters(self).pending > 0);
}

static rig watch(document *source, vec3s eye, uint32_t radius, uint32_t thread_count) {
    const terrain_desc desc = {.source = source, .radius = radius, .thread_count = thread_count};
    const rig self = {source, terrain_create(&desc), eye};
    require(self.ground != NULL);
    settle(&self);
    return self;
}

static void finish(const rig *self) {
    terrain_destroy(self->ground);
    document_destroy(self->source);
}

static vec3s moved(vec3s point, float x, float y, float z) {
    return glms_vec3_add(point, (vec3s){{x, y, z}});
}

static void run(const rig *self, command_kind kind, vec3s position, float radius) {
    const command order = {
        .kind = kind, .position = position, .radius = radius, .amount = kind < COMMAND_DIG ? 1 : 0};
    assert_null(document_run(self->source, &order));
    assert_null(document_run(self->source, &(command){.kind = COMMAND_END_STEP}));
}

static void undo(const rig *self) {
    assert_null(document_run(self->source, &(command){.kind = COMMAND_UNDO}));
}

static terrain_hit floor_at(const rig *self, vec3s point, bool on_surface) {
    terrain_hit hit;
    assert_int_equal(terrain_floor(self->ground, point, on_surface, &hit), TERRAIN_HIT);
    return hit;
}

static const dynmesh_snapshot *mesh_of(const rig *self, tile at) {
    const dynmesh_chunk chunk =
        dynmesh_world_find(terrain_world(self->ground), (dynmesh_coord){at.x, 0, at.z});
    require(chunk.state == DYNMESH_CHUNK_READY);
    return dynmesh_acquire(chunk.mesh);
}

static bool is_volume(const rig *self, vec3s point) {
    const dynmesh_snapshot *mesh = mesh_of(self, tile_at(point.x, point.z));
    const bool volume = mesher_is_volume(mesh);
    dynmesh_release(mesh);
    return volume;
}

// A corner of four tiles, with no shapes for two tiles around.
static vec3s plain_corner(void) {
    static shape shapes[MAX_SHAPES];
    for (int x = 0;; x--) {
        uint32_t count = 0;
        for (int i = 0; i < 16; i++) {
            count += land_shapes((tile){x - 2 + i % 4, 1 + i / 4}, shapes);
        }
        if (count == 0) {
            return (vec3s){{(float)(x * TILE_SIDE), 0, 3 * TILE_SIDE}};
        }
    }
}

// Its eye is on the ground, at a plain corner.
static rig start(uint32_t radius, uint32_t thread_count) {
    rig self = watch(document_create(), plain_corner(), radius, thread_count);
    self.eye = floor_at(&self, self.eye, true).position;
    return self;
}

// ---- Edits -------------------------------------------------------------------------------------

TEST(a_stroke_is_amended_in_place_within_one_update_and_so_is_its_undo) {
    const rig r = start(2, 1);
    const dynmesh_world_counters before = counters(&r);
    run(&r, COMMAND_RAISE, r.eye, 6);
    require(terrain_update(r.ground, r.eye));
    assert_float_equal(floor_at(&r, r.eye, true).position.y, r.eye.y + 1, 0.01F);
    assert_int_equal(counters(&r).amended - before.amended, 4);
    uint32_t count = 0;
    const terrain_change *changes = terrain_changes(r.ground, &count);
    assert_int_equal(count, 4);
    for (uint32_t i = 0; i < count; i++) {
        require(!changes[i].gone && changes[i].region.max[0] - changes[i].region.min[0] < 10);
    }
    undo(&r);
    require(terrain_update(r.ground, r.eye));
    require(floor_at(&r, r.eye, true).position.y == r.eye.y);
    assert_int_equal(counters(&r).amended - before.amended, 8);
    assert_int_equal(counters(&r).published - before.published, 8);
    require(terrain_update(r.ground, r.eye));
    terrain_changes(r.ground, &count);
    assert_int_equal(count, 0);
    finish(&r);
}

TEST(a_dig_is_rebuilt_as_a_volume_and_its_undo_as_a_heightfield) {
    const rig r = start(2, 1);
    run(&r, COMMAND_DIG, r.eye, 4);
    settle(&r);
    require(is_volume(&r, r.eye));
    const terrain_hit pit = floor_at(&r, r.eye, true);
    assert_float_equal(pit.position.y, r.eye.y - 4, 0.1F);
    assert_false(pit.on_surface);
    undo(&r);
    settle(&r);
    require(!is_volume(&r, r.eye));
    require(floor_at(&r, r.eye, true).position.y == r.eye.y);
    assert_int_equal(counters(&r).amended, 0);
    finish(&r);
}

static void edit_at_random(const rig *self, rng *dice, float spread, uint32_t one_shape_in) {
    vec3s at = self->eye;
    at.x += random_between(dice, -spread, spread);
    at.z += random_between(dice, -spread, spread);
    terrain_hit hit;
    at = terrain_floor(self->ground, at, true, &hit) == TERRAIN_HIT ? hit.position : at;
    const bool is_shape = random_one_in(dice, one_shape_in);
    const uint32_t kind = is_shape ? COMMAND_DIG + random_below(dice, 2) : random_below(dice, 4);
    run(self, (command_kind)kind, at, random_between(dice, 2, is_shape ? 5 : MAX_BRUSH_RADIUS));
}

// At the level that the tile has now, which depends on where the viewer has been.
static void assert_up_to_date(const rig *self, tile at) {
    mesher_input input = {
        .at = at,
        .level =
            dynmesh_world_find(terrain_world(self->ground), (dynmesh_coord){at.x, 0, at.z}).level,
        .shapes = document_read(self->source, at, SHEET_SHAPES)};
    for (int i = 0; i < 9; i++) {
        const tile beside = {at.x + i % 3 - 1, at.z + i / 3 - 1};
        input.heights[i / 3][i % 3] = document_read(self->source, beside, SHEET_HEIGHTS);
    }
    dynmesh_mesh *fresh = NULL;
    dynmesh_edit *edit = NULL;
    assert_ok(dynmesh_create(&(dynmesh_desc){.layout = mesher_layout()}, &fresh, NULL));
    assert_ok(dynmesh_rebuild_begin(fresh, &edit, NULL));
    assert_ok(mesher_build(&input, edit, NULL));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    const dynmesh_snapshot *a = mesh_of(self, at);
    const dynmesh_snapshot *b = dynmesh_acquire(fresh);
    require(a->vertex_count == b->vertex_count && a->index_count == b->index_count);
    assert_memory_equal(a->vertices[0], b->vertices[0], a->vertex_count * sizeof(ground_vertex));
    assert_memory_equal(a->indices, b->indices, (size_t)a->index_count * a->layout.index_format);
    dynmesh_release(a);
    dynmesh_release(b);
    dynmesh_destroy(fresh);
    for (int i = 0; i < 9; i++) {
        dynmesh_release(input.heights[i / 3][i % 3]);
    }
    dynmesh_release(input.shapes);
}

TEST(after_many_edits_and_journeys_the_meshes_are_what_meshing_afresh_gives) {
    enum { RADIUS = 6 };
    rng dice = {4};
    const rig r = start(RADIUS, 2);
    for (int round = 0; round < 400; round++) {
        edit_at_random(&r, &dice, (RADIUS + 2) * TILE_SIDE, 12);
        if (random_one_in(&dice, 4)) {
            undo(&r);
        }
        const bool away = round >= 100 && round < 130;
        if (!random_one_in(&dice, 3)) {
            require(terrain_update(r.ground, moved(r.eye, away ? 200 : 0, 0, 0)));
        }
        if (random_one_in(&dice, 4) && !away) {
            settle(&r);
        }
    }
    settle(&r);
    const tile middle = tile_at(r.eye.x, r.eye.z);
    for (int z = -RADIUS; z <= RADIUS; z++) {
        for (int x = -RADIUS; x <= RADIUS; x++) {
            const tile at = {middle.x + x, middle.z + z};
            if (x * x + z * z <= RADIUS * RADIUS) {
                assert_up_to_date(&r, at);
            }
        }
    }
    require(counters(&r).amended > 100);
    finish(&r);
}

static bool was_reported(const rig *self, vec3s point) {
    uint32_t count = 0;
    const terrain_change *changes = terrain_changes(self->ground, &count);
    bool inside = false;
    for (uint32_t i = 0; i < count && !inside; i++) {
        inside = !changes[i].gone;
        for (int axis = 0; axis < 3; axis++) {
            inside &= point.raw[axis] >= changes[i].region.min[axis] &&
                      point.raw[axis] <= changes[i].region.max[axis];
        }
    }
    return inside;
}

// Looks again at the probes in reported regions, as props do, and then checks all of them.
static uint32_t follow_probes(const rig *self, vec3s *probes, uint32_t count) {
    uint32_t moves = 0;
    do {
        require(terrain_update(self->ground, self->eye));
        for (uint32_t i = 0; i < count; i++) {
            if (was_reported(self, probes[i])) {
                const float y = floor_at(self, probes[i], true).position.y;
                moves += y != probes[i].y;
                probes[i].y = y;
            }
        }
    } while (counters(self).pending > 0);
    for (uint32_t i = 0; i < count; i++) {
        assert_float_equal(floor_at(self, probes[i], true).position.y, probes[i].y, 0.001F);
    }
    return moves;
}

TEST(the_ground_changes_only_in_the_regions_that_are_reported_at_any_level) {
    rng dice = {5};
    rig r = start(10, 0);
    const rig site = r;
    vec3s probes[30 * 30];
    for (int away = 0; away <= 8; away += 4) {
        r.eye = moved(site.eye, (float)(away * TILE_SIDE), 0, 0);
        settle(&r);
        for (int i = 0; i < 30 * 30; i++) {
            const int row = i / 30;
            const vec3s at =
                moved(site.eye, 2.1F * (float)(i % 30 - 15), 0, 2.1F * (float)(row - 15));
            probes[i] = floor_at(&r, at, true).position;
        }
        uint32_t moves = 0;
        for (int round = 0; round < 12; round++) {
            edit_at_random(&site, &dice, 25, 3);
            moves += follow_probes(&r, probes, COUNT_OF(probes));
            undo(&r);
            moves += follow_probes(&r, probes, COUNT_OF(probes));
        }
        require(moves > 100);
    }
    finish(&r);
}

TEST(ground_that_is_not_meshed_is_not_ready_and_ground_left_behind_is_gone) {
    const rig r = start(2, 0);
    const vec3s far = moved(r.eye, 1000, 0, 0);
    const dynmesh_capsule body = {{far.x, 0, far.z}, {far.x, 1, far.z}, 0.5F};
    terrain_hit hit;
    dynmesh_contact contact;
    uint32_t count = 1;
    assert_int_equal(terrain_floor(r.ground, far, true, &hit), TERRAIN_NOT_READY);
    assert_int_equal(terrain_floor(r.ground, far, false, &hit), TERRAIN_NOT_READY);
    assert_int_equal(terrain_cast(r.ground, far, down, 500, &hit), TERRAIN_NOT_READY);
    assert_int_equal(terrain_contacts(r.ground, &body, 1, &contact, &count), TERRAIN_NOT_READY);
    assert_int_equal(count, 0);
    const uint64_t meshed = counters(&r).chunks;
    uint64_t gone = 0;
    for (int frame = 0; frame < 20; frame++) {
        require(terrain_update(r.ground, far));
        const terrain_change *changes = terrain_changes(r.ground, &count);
        for (uint32_t i = 0; i < count; i++) {
            gone += changes[i].gone;
        }
    }
    assert_int_equal(gone, meshed);
    assert_int_equal(terrain_floor(r.ground, far, true, &hit), TERRAIN_HIT);
    assert_int_equal(terrain_floor(r.ground, r.eye, true, &hit), TERRAIN_NOT_READY);
    finish(&r);
}

// ---- Queries -----------------------------------------------------------------------------------

TEST(a_ray_glides_over_a_hill_and_across_borders) {
    const rig r = start(2, 0);
    for (int i = 0; i < 4; i++) {
        run(&r, COMMAND_RAISE, r.eye, 8);
    }
    settle(&r);
    terrain_hit last = {0};
    for (int i = -400; i <= 400; i++) {
        terrain_hit hit;
        const vec3s aim = {{(float)i / 50, -50, (float)i / 80}};
        assert_int_equal(terrain_cast(r.ground, moved(r.eye, 0, 50, 0), aim, 99, &hit),
                         TERRAIN_HIT);
        const float step = glms_vec3_distance(hit.position, last.position);
        require(i == -400 || (step > 0.01F && step < 0.06F));
        require(i == -400 || glms_vec3_distance(hit.normal, last.normal) < 0.02F);
        require(hit.on_surface && hit.normal.y > 0.3F);
        last = hit;
    }
    assert_int_equal(terrain_cast(r.ground, moved(r.eye, 0, 50, 0), down, 40, &last), TERRAIN_MISS);
    assert_int_equal(terrain_floor(r.ground, (vec3s){{NAN, 0, 0}}, true, &last), TERRAIN_MISS);
    finish(&r);
}

TEST(the_floor_is_on_top_of_new_rock_but_below_an_overhang_and_inside_a_cave) {
    const rig r = start(2, 0);
    run(&r, COMMAND_BUILD, moved(r.eye, 0, 12, 0), 3);
    run(&r, COMMAND_DIG, moved(r.eye, 0, -14, 0), 4);
    settle(&r);
    const terrain_hit sheltered = floor_at(&r, moved(r.eye, 0, 99, 0), true);
    require(sheltered.position.y == r.eye.y && sheltered.on_surface);
    // From each of these heights to the floor for it.
    static const float cases[][2] = {{99, 15}, {11, 15}, {5, 0}, {-3, 0}, {-12, -18}, {-30, -18}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const terrain_hit hit = floor_at(&r, moved(r.eye, 0, cases[i][0], 0), false);
        assert_float_equal(hit.position.y, r.eye.y + cases[i][1], 0.05F);
        require(hit.on_surface == (cases[i][1] == 0));
    }
    run(&r, COMMAND_BUILD, r.eye, 3);
    settle(&r);
    assert_float_equal(floor_at(&r, r.eye, true).position.y, r.eye.y + 3, 0.2F);
    finish(&r);
}

TEST(a_point_on_a_floor_stays_there) {
    rng dice = {6};
    const rig r = start(2, 0);
    for (int i = 0; i < 40; i++) {
        const vec3s at = moved(r.eye, 0, random_between(&dice, -12, 12), 0);
        const rig site = {r.source, r.ground, at};
        edit_at_random(&site, &dice, 10, 1);
        run(&r, at.y < r.eye.y ? COMMAND_DIG : COMMAND_BUILD, moved(at, (float)(i % 9), 0, 0), 2);
    }
    settle(&r);
    for (int i = 0; i < 6000; i++) {
        vec3s at = r.eye;
        for (int axis = 0; axis < 3; axis++) {
            // Whole numbers put the rays through vertices and along the tiles' borders.
            const float offset = random_between(&dice, -14, 14);
            at.raw[axis] += random_one_in(&dice, 3) ? roundf(offset) : offset;
        }
        const vec3s first = floor_at(&r, at, false).position;
        assert_float_equal(floor_at(&r, first, false).position.y, first.y, 0.002F);
    }
    finish(&r);
}

TEST(a_capsule_sunk_at_a_corner_of_four_tiles_is_pushed_out) {
    const rig r = start(2, 0);
    const vec3s up = floor_at(&r, r.eye, true).normal;
    dynmesh_capsule body = {
        {r.eye.x, r.eye.y + 0.2F, r.eye.z}, {r.eye.x, r.eye.y + 2, r.eye.z}, 0.5F};
    dynmesh_contact contacts[100];
    uint32_t count = 0;
    assert_int_equal(terrain_contacts(r.ground, &body, 100, contacts, &count), TERRAIN_HIT);
    require(count >= 1);
    for (uint32_t i = 0; i < count; i++) { // the tiles' inner edges give no tilted contact
        require(glm_vec3_dot(contacts[i].normal, (vec3){up.x, up.y, up.z}) > 0.95F);
    }
    assert_float_equal(contacts[0].depth, 0.5F - 0.2F * up.y, 0.02F);
    require(glm_vec3_distance(contacts[0].position, (vec3){r.eye.x, r.eye.y, r.eye.z}) < 0.2F);
    body.a[1] += 1;
    assert_int_equal(terrain_contacts(r.ground, &body, 4, contacts, &count), TERRAIN_MISS);
    finish(&r);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stroke_is_amended_in_place_within_one_update_and_so_is_its_undo),
        cmocka_unit_test(a_dig_is_rebuilt_as_a_volume_and_its_undo_as_a_heightfield),
        cmocka_unit_test(after_many_edits_and_journeys_the_meshes_are_what_meshing_afresh_gives),
        cmocka_unit_test(the_ground_changes_only_in_the_regions_that_are_reported_at_any_level),
        cmocka_unit_test(ground_that_is_not_meshed_is_not_ready_and_ground_left_behind_is_gone),
        cmocka_unit_test(a_ray_glides_over_a_hill_and_across_borders),
        cmocka_unit_test(the_floor_is_on_top_of_new_rock_but_below_an_overhang_and_inside_a_cave),
        cmocka_unit_test(a_point_on_a_floor_stays_there),
        cmocka_unit_test(a_capsule_sunk_at_a_corner_of_four_tiles_is_pushed_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
