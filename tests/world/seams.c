// Queries at the borders, edges and corners of chunks, against one picker over the same triangles.
#include "support/random.h"
#include "support/test.h"

#include <dynmesh/world.h>
#include <math.h>

// Each chunk has 2 by 2 cells of ground, and sometimes a wall in its low x face.
enum { REACH = 3, MOST_FLOATS = 10 * 9 };

typedef struct country {
    dynmesh_world *world;
    dynmesh_grid grid;
    double size;
    int32_t home;     // the chunk in the middle, along x and z
    double origin[3]; // its origin
    bool flat;        // ground that lies in the face between two layers, and no walls
} country;

static float *add_quad(float *to, float corners[4][3]) {
    static const int order[6] = {0, 2, 1, 1, 2, 3};
    for (int i = 0; i < 6; i++, to += 3) {
        memcpy(to, corners[order[i]], sizeof corners[0]);
    }
    return to;
}

// For a chunk that is (x, z) from home. Returns how many vertices it wrote.
static uint32_t chunk_vertices(const country *c, int x, int y, int z, float *xyz) {
    float *to = xyz;
    float side = (float)c->size;
    // In 3D, flat ground is the top of one layer and the bottom of the next by turns.
    int layer = c->flat && c->grid == DYNMESH_GRID_3D && (x + z) % 2 ? -1 : 0;
    for (int cell = 0; cell < 4 && y == layer; cell++) {
        float corners[4][3];
        for (int i = 0; i < 4; i++) {
            int u = cell % 2 + i % 2;
            int v = cell / 2 + i / 2;
            rng r = {(uint64_t)(2 * x + u + 99) * 1000 + (uint64_t)(2 * z + v + 99)};
            corners[i][0] = side / 2 * (float)u;
            corners[i][1] = c->flat ? side * (float)-layer : side / 8 * (float)random_below(&r, 4);
            corners[i][2] = side / 2 * (float)v;
        }
        to = add_quad(to, corners);
    }
    if (!c->flat && y == 0 && (x + 2 * z) % 3 == 0) {
        to = add_quad(to, (float[4][3]){{0, 0, 0}, {0, side, 0}, {0, 0, side}, {0, side, side}});
    }
    return (uint32_t)(to - xyz) / 3;
}

static dynmesh_status load(void *user, dynmesh_coord coord, void **data, size_t *size,
                           dynmesh_error *error) {
    (void)coord, (void)error;
    *data = user;
    *size = 1;
    return DYNMESH_OK;
}

static dynmesh_status capture(void *user, const dynmesh_capture_args *args, void **input,
                              dynmesh_error *error) {
    (void)args, (void)error;
    *input = user;
    return DYNMESH_OK;
}

static dynmesh_status build(void *user, const dynmesh_build_args *args, dynmesh_error *error) {
    (void)error;
    const country *c = user;
    float xyz[MOST_FLOATS];
    uint32_t count =
        chunk_vertices(c, args->coord.x - c->home, args->coord.y, args->coord.z - c->home, xyz);
    dynmesh_edit_resize(args->edit, count, 0);
    return count ? dynmesh_edit_copy_vertices(args->edit, 0, 0, count, xyz, 0) : DYNMESH_OK;
}

static void open_country(country *c) {
    bool layered = c->grid == DYNMESH_GRID_3D;
    const dynmesh_world_desc desc = {
        .host = {.load = load, .capture = capture, .build = build, .user = c},
        .grid = c->grid,
        .chunk_size = {c->size, c->size, c->size},
        .first_layer = layered ? -1 : 0,
        .layer_count = layered ? 3 : 0,
        .load_radius = 6};
    c->origin[0] = c->origin[2] = c->home * c->size;
    assert_ok(dynmesh_world_create(&desc, &c->world, NULL));
    for (int i = 0; i < 200; i++) {
        assert_ok(dynmesh_world_update(c->world, c->origin, 1, NULL));
    }
    assert_int_equal(dynmesh_world_get_counters(c->world).pending, 0);
}

// With home's origin at zero.
static dynmesh_picker *unsplit(const country *c) {
    enum { ROW = 2 * REACH + 1 };
    static float xyz[2 * ROW * ROW * MOST_FLOATS];
    size_t floats = 0;
    for (int i = 0; i < 2 * ROW * ROW; i++) {
        const int at[3] = {i / ROW / 2 - REACH, i / ROW % 2 - 1, i % ROW - REACH};
        size_t end = floats + (size_t)3 * chunk_vertices(c, at[0], at[1], at[2], xyz + floats);
        for (; floats < end; floats++) {
            xyz[floats] += (float)(at[floats % 3] * c->size);
        }
    }
    dynmesh_mesh *mesh;
    dynmesh_picker *picker;
    const dynmesh_desc desc = {.vertices = {xyz}, .vertex_count = (uint32_t)(floats / 3)};
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    assert_ok(dynmesh_picker_create(NULL, &picker, NULL));
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    assert_ok(dynmesh_picker_sync(picker, now, NULL, NULL));
    dynmesh_release(now);
    dynmesh_destroy(mesh);
    return picker;
}

// Within a chunk of home's origin, and mostly on a border or a line of the ground's cells.
static float coordinate(const country *c, rng *r) {
    double chunks = random_one_in(r, 3) ? random_between(r, -1, 1) : random_below(r, 5) / 2.0 - 1;
    return (float)(chunks * c->size);
}

static void require_same_hit(const dynmesh_world_hit *got, const dynmesh_hit *expected,
                             const country *c, double tolerance) {
    require(got->local.found == expected->found);
    if (fabs(got->distance - expected->distance) > tolerance) {
        FAIL("%.9g, not %.9g, in chunks of %g around %d", got->distance, (double)expected->distance,
             c->size, c->home);
    }
    require(fabsf(got->local.fraction - expected->fraction) <= tolerance);
    for (int axis = 0; axis < 3 && expected->found && tolerance == 0; axis++) {
        require(fabsf(got->local.normal[axis] - expected->normal[axis]) < 1e-6F);
        require(fabs(got->position[axis] - c->origin[axis] - expected->position[axis]) < 1e-4);
    }
}

static bool compare_cast(const country *c, const dynmesh_picker *peer, dynmesh_ray ray) {
    dynmesh_hit expected;
    dynmesh_world_hit got;
    assert_ok(dynmesh_picker_cast_ray(peer, &ray, &expected, NULL));
    assert_ok(dynmesh_world_cast_ray(c->world, c->origin, &ray, &got, NULL));
    require_same_hit(&got, &expected, c, 0);
    for (int limit = 0; limit < 2 && expected.found; limit++) {
        *(limit ? &ray.min_distance : &ray.max_distance) = (float)got.distance;
        assert_ok(dynmesh_world_cast_ray(c->world, c->origin, &ray, &got, NULL));
        require_same_hit(&got, &expected, c, 0);
    }
    return expected.found;
}

static bool compare_ray(const country *c, const dynmesh_picker *peer, rng *r) {
    dynmesh_ray ray = {.max_distance = (float)(1.9 * c->size),
                       .cull_back_faces = random_one_in(r, 4)};
    for (int axis = 0; axis < 3; axis++) {
        ray.origin[axis] = coordinate(c, r);
        ray.direction[axis] = (axis == 1 ? 0 : coordinate(c, r)) - ray.origin[axis];
    }
    ray.direction[0] += (float)(!ray.direction[0] && !ray.direction[1] && !ray.direction[2]);
    const bool found = compare_cast(c, peer, ray);
    ray.skip_grazes = true;
    compare_cast(c, peer, ray);
    return found;
}

static bool compare_shape(const country *c, const dynmesh_picker *peer, rng *r) {
    dynmesh_capsule capsule = {.radius = (float)c->size / 8 * (float)random_below(r, 3)};
    float move[3];
    for (int axis = 0; axis < 3; axis++) {
        capsule.a[axis] = capsule.b[axis] = coordinate(c, r) / (axis == 1 ? 4.0F : 1.0F);
        move[axis] = coordinate(c, r);
    }
    bool ball = random_one_in(r, 2);
    capsule.b[1] += ball ? 0 : (float)c->size / 4;
    dynmesh_hit expected;
    dynmesh_world_hit got;
    const dynmesh_sphere sphere = {{capsule.a[0], capsule.a[1], capsule.a[2]}, capsule.radius};
    assert_ok(dynmesh_picker_cast_capsule(peer, &capsule, move, &expected, NULL));
    assert_ok(ball ? dynmesh_world_cast_sphere(c->world, c->origin, &sphere, move, &got, NULL)
                   : dynmesh_world_cast_capsule(c->world, c->origin, &capsule, move, &got, NULL));
    // Far from zero, a sweep leaves room for rounding the origin too.
    require_same_hit(&got, &expected, c, c->home ? 1e-3 : 0);

    enum { ROOM = 32 };
    dynmesh_contact contacts[ROOM];
    dynmesh_world_contact across[ROOM];
    dynmesh_list_result all;
    dynmesh_list_result found;
    assert_ok(dynmesh_picker_capsule_contacts(peer, &capsule, ROOM, contacts, &all, NULL));
    assert_ok(
        dynmesh_world_capsule_contacts(c->world, c->origin, &capsule, ROOM, across, &found, NULL));
    assert_int_equal(found.total, all.total);
    for (uint32_t i = 0; i < found.count; i++) {
        require(across[i].contact.depth == contacts[i].depth);
        require(!c->flat || fabsf(across[i].contact.normal[1]) > 0.999999F);
    }
    return expected.found;
}

TEST(a_world_answers_exactly_as_one_picker_over_the_same_triangles) {
    rng r = {1};
    for (int n = 0; n < 16; n++) {
        country c = {.grid = n % 2 ? DYNMESH_GRID_2D : DYNMESH_GRID_3D,
                     .size = n / 2 % 2 ? 11.25 : 32,
                     .home = n / 4 % 2 ? -1000000 : 0,
                     .flat = n / 8};
        open_country(&c);
        dynmesh_picker *peer = unsplit(&c);
        int rays = 0;
        int sweeps = 0;
        for (int i = 0; i < OR_FEWER(4000); i++) {
            rays += compare_ray(&c, peer, &r);
            sweeps += i % 4 == 0 && compare_shape(&c, peer, &r);
        }
        require(rays > OR_FEWER(1000) && sweeps > OR_FEWER(200));
        dynmesh_picker_destroy(peer);
        dynmesh_world_destroy(c.world);
    }
}

// The float for 0.7 is less than the double, and that for 10.3 is more.
TEST(nothing_slips_between_chunks_whose_size_is_not_a_float) {
    rng r = {2};
    for (int n = 0; n < 8; n++) {
        country c = {.grid = n % 2 ? DYNMESH_GRID_2D : DYNMESH_GRID_3D,
                     .size = n / 2 % 2 ? 10.3 : 0.7,
                     .home = n / 4 ? 500000000 : 0,
                     .flat = true};
        open_country(&c);
        for (int i = 0; i < 4000; i++) {
            dynmesh_ray ray = {.direction = {0, -1, 0}};
            double eye[3] = {0, c.size * (i % 3 ? 0.5 : 1e-4), 0};
            for (int axis = 0; axis < 3; axis += 2) {
                ray.direction[axis] = i % 2 ? random_between(&r, -1, 1) : 0;
                eye[axis] = (c.home + (int)random_below(&r, 3) - 1) * c.size +
                            c.size * 1e-8 * random_between(&r, -3, 3) -
                            ray.direction[axis] * eye[1];
            }
            dynmesh_world_hit hit;
            assert_ok(dynmesh_world_cast_ray(c.world, eye, &ray, &hit, NULL));
            require(hit.local.found && fabs(hit.position[1]) < 1e-6);
            const float move[3] = {9 * ray.direction[0], -9, 9 * ray.direction[2]};
            const dynmesh_sphere point = {.radius = 0};
            assert_ok(dynmesh_world_cast_sphere(c.world, eye, &point, move, &hit, NULL));
            require(hit.local.found && fabs(9 * hit.local.fraction - eye[1]) < 1e-4);
        }
        dynmesh_world_destroy(c.world);
    }
}

TEST(a_sweep_is_pending_only_if_it_reaches_a_missing_chunk_before_it_hits) {
    country c = {.grid = DYNMESH_GRID_3D, .size = 8, .flat = true};
    open_country(&c);
    const dynmesh_sphere ball = {{4, 3, 4}, 1};
    dynmesh_world_hit hit;
    dynmesh_error error;
    assert_status(
        dynmesh_world_cast_sphere(c.world, c.origin, &ball, (float[]){1e30F, 0, 0}, &hit, &error),
        DYNMESH_PENDING);
    assert_says(error, "(7, 0, 0)");
    require(!hit.local.found && fabs(hit.distance - 51) < 1e-6 &&
            fabs(hit.position[0] - 55) < 1e-6);
    assert_ok(
        dynmesh_world_cast_sphere(c.world, c.origin, &ball, (float[]){1e3F, -99, 0}, &hit, NULL));
    require(hit.local.found);
    assert_ok(
        dynmesh_world_cast_sphere(c.world, c.origin, &ball, (float[]){0, 1e9F, 0}, &hit, NULL));
    require(!hit.local.found);
    // Neither a vast shape nor a remote one takes long.
    const dynmesh_sphere vast = {.radius = 1e9F};
    const float down[3] = {0, -1, 0};
    const double remote[3] = {1e300, 4, 0};
    const dynmesh_ray back = {.direction = {-1, 0, 0}};
    assert_status(dynmesh_world_cast_sphere(c.world, c.origin, &vast, down, &hit, NULL),
                  DYNMESH_PENDING);
    assert_status(dynmesh_world_cast_ray(c.world, remote, &back, &hit, NULL), DYNMESH_PENDING);
    assert_ok(dynmesh_world_cast_sphere(c.world, remote, &ball, (float[3]){0}, &hit, NULL));
    require(!hit.local.found);

    dynmesh_world_cast_sphere(c.world, c.origin, NULL, down, &hit, &error);
    assert_says(error, "sphere is NULL");
    dynmesh_world_cast_capsule(c.world, c.origin, NULL, down, &hit, &error);
    assert_says(error, "capsule is NULL");
    dynmesh_world_cast_sphere(c.world, NULL, &ball, down, &hit, &error);
    assert_says(error, "origin is NULL");
    dynmesh_world_cast_sphere(c.world, c.origin, &ball, NULL, &hit, &error);
    assert_says(error, "translation is NULL");
    dynmesh_world_cast_sphere(NULL, c.origin, &ball, down, &hit, &error);
    assert_says(error, "world is NULL");
    dynmesh_world_cast_capsule(c.world, c.origin, NULL, down, NULL, &error);
    assert_says(error, "hit is NULL");
    dynmesh_world_destroy(c.world);
}

TEST(a_hit_on_the_face_of_a_missing_chunk_is_pending_if_it_could_be_a_graze) {
    country c = {.grid = DYNMESH_GRID_3D, .size = 8, .flat = true};
    open_country(&c);
    dynmesh_ray ray = {.origin = {52, 4, 3}, .direction = {1, -1, 0}};
    dynmesh_world_hit hit;
    assert_ok(dynmesh_world_cast_ray(c.world, c.origin, &ray, &hit, NULL));
    require(hit.local.found && hit.position[0] == 56);
    ray.skip_grazes = true;
    assert_status(dynmesh_world_cast_ray(c.world, c.origin, &ray, &hit, NULL), DYNMESH_PENDING);
    dynmesh_world_destroy(c.world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_world_answers_exactly_as_one_picker_over_the_same_triangles),
        cmocka_unit_test(nothing_slips_between_chunks_whose_size_is_not_a_float),
        cmocka_unit_test(a_sweep_is_pending_only_if_it_reaches_a_missing_chunk_before_it_hits),
        cmocka_unit_test(a_hit_on_the_face_of_a_missing_chunk_is_pending_if_it_could_be_a_graze),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
