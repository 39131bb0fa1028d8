// What the tests of pieces share: a cutter, and a model to add boxes to.
#ifndef TESTS_CUT_PIECES_H
#define TESTS_CUT_PIECES_H

#include "contracts/contract.h"
#include "support/heap.h"
#include "support/random.h"

#include <dynmesh/cut.h>
#include <math.h>

#define assert_near(a, b, error)                                                                   \
    (fabs((double)(a) - (double)(b)) <= (error)                                                    \
         ? (void)0                                                                                 \
         : FAIL("%s is %.12g, not %.12g", #a, (double)(a), (double)(b)))

static dynmesh_cutter *cutter;
static test_heap heap;
static float model[200000][3]; // triangles with no indices
static uint32_t model_count;
static const dynmesh_snapshot *held;

static inline int set_up(void **state) {
    (void)state;
    const dynmesh_cutter_desc desc = {.allocator = heap_allocator(&heap)};
    model_count = 0;
    return (int)dynmesh_cutter_create(&desc, &cutter, NULL);
}

static inline int tear_down(void **state) {
    (void)state;
    dynmesh_release(held);
    held = NULL;
    dynmesh_cutter_destroy(cutter);
    assert_heap_empty(&heap);
    return 0;
}

#define CUTTER_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

// The snapshot lasts until the next is made.
static inline const dynmesh_snapshot *hold(const dynmesh_desc *desc) {
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(desc, &mesh, NULL));
    dynmesh_release(held);
    held = dynmesh_acquire(mesh);
    dynmesh_destroy(mesh);
    return held;
}

static inline const dynmesh_snapshot *hold_model(void) {
    return hold(&(dynmesh_desc){.vertices = {model}, .vertex_count = model_count});
}

static inline void add_point(float x, float y, float z) {
    memcpy(model[model_count++], (float[]){x, y, z}, sizeof model[0]);
}

// Half its size is given. With an odd number of negative sizes it faces inwards.
static inline void add_box(float x, float y, float z, float dx, float dy, float dz) {
    for (const char *c = "046062137175015054267273023031457476"; *c; c++) {
        add_point(x + (*c & 1 ? dx : -dx), y + (*c & 2 ? dy : -dy), z + (*c & 4 ? dz : -dz));
    }
}

static inline void add_cube(float x, float y, float z, float half) {
    add_box(x, y, z, half, half, half);
}

// By 45 degrees about z and then by about 37 about x.
static inline void turn_model(void) {
    for (uint32_t i = 0; i < model_count; i++) {
        double x = (model[i][0] - model[i][1]) * sqrt(0.5);
        double y = (model[i][0] + model[i][1]) * sqrt(0.5);
        double z = model[i][2];
        model[i][0] = (float)x;
        model[i][1] = (float)(0.8 * y - 0.6 * z);
        model[i][2] = (float)(0.6 * y + 0.8 * z);
    }
}

static inline dynmesh_solid solid_of(const dynmesh_snapshot *source) {
    dynmesh_solid solid;
    assert_ok(dynmesh_measure_solid(cutter, source, &solid, NULL));
    return solid;
}

static const dynmesh_snapshot *parts[4096];
static uint32_t part_count;

// Replaces `parts` with snapshots of the pieces, and destroys the meshes.
static inline void take_parts(const dynmesh_pieces *pieces) {
    while (part_count) {
        dynmesh_release(parts[--part_count]);
    }
    require(pieces->count <= COUNT_OF(parts));
    for (; part_count < pieces->count; part_count++) {
        parts[part_count] = dynmesh_acquire(pieces->meshes[part_count]);
        dynmesh_destroy(pieces->meshes[part_count]);
    }
}

static inline void drop_parts(void) {
    take_parts(&(dynmesh_pieces){0});
}

static inline uint32_t separate(const dynmesh_snapshot *source) {
    dynmesh_pieces pieces;
    uint32_t count;
    assert_ok(dynmesh_count_islands(cutter, source, &count, NULL));
    assert_ok(dynmesh_separate(cutter, source, &pieces, NULL));
    assert_int_equal(pieces.count, count);
    take_parts(&pieces);
    return count;
}

// Fails each of the call's allocations in turn, with a new cutter each time.
static inline void sweep_allocations(dynmesh_status (*call)(dynmesh_cutter *)) {
    dynmesh_status status = DYNMESH_OUT_OF_MEMORY;
    for (size_t request = 2; status; request++) {
        test_heap failing = {.fail_at = request};
        dynmesh_cutter *own;
        const dynmesh_cutter_desc desc = {.allocator = heap_allocator(&failing)};
        assert_ok(dynmesh_cutter_create(&desc, &own, NULL));
        status = call(own);
        require(status || request > 2);
        if (status) {
            assert_status(status, DYNMESH_OUT_OF_MEMORY);
            assert_ok(call(own));
        }
        status = failing.failures ? DYNMESH_OUT_OF_MEMORY : status;
        dynmesh_cutter_destroy(own);
        assert_heap_empty(&failing);
    }
}

// In no direction does any of the points reach further than the hull, by more than `error`.
static inline void assert_hull_holds(const float *hull, uint32_t count, const float *points,
                                     uint32_t point_count, size_t stride, double error) {
    rng r = {7};
    for (int i = 0; i < 200; i++) {
        double d[3] = {random_between(&r, -1, 1), random_between(&r, -1, 1),
                       random_between(&r, -1, 1)};
        double reach[2] = {-1e300, -1e300};
        for (size_t k = 0; k < (size_t)count + point_count; k++) {
            const float *p = k < count ? hull + 3 * k : points + stride * (k - count);
            reach[k >= count] = fmax(reach[k >= count], p[0] * d[0] + p[1] * d[1] + p[2] * d[2]);
        }
        assert_near(reach[0], reach[1], error);
    }
}

#endif
