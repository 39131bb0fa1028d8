// Refusals, lifetimes and threads.
#include "fixture.h"

#include <pthread.h>

static const vec ORIGIN = {0, 0, 0};

// The arguments of every query.
typedef struct question {
    dynmesh_ray ray;
    dynmesh_sphere sphere;
    dynmesh_bounds box;
    dynmesh_capsule capsule;
    float translation[3];
} question;

typedef enum kind {
    RAY,
    ANY_RAY,
    CLOSEST,
    SWEPT_CAPSULE,
    SWEPT_SPHERE,
    SPHERE,
    VERTICES,
    BOX,
    CAPSULE,
    KINDS
} kind;

typedef struct answer {
    dynmesh_status status;
    dynmesh_error error;
    uint64_t version;
    uint32_t total;
    uint32_t first; // triangle or vertex
} answer;

static question question_at(float x, float z) {
    return (question){.ray = {.origin = {x, 9, z}, .direction = {0, -1, 0}, .max_distance = 1000},
                      .sphere = {{x, 0, z}, 2},
                      .box = {{x - 1, -1, z - 1}, {x + 1, 1, z + 1}},
                      .capsule = {{x, -1, z}, {x, 1, z}, 1},
                      .translation = {0, -1, 0}};
}

static answer ask_for_hit(const dynmesh_picker *picker, kind k, const question *q) {
    answer a;
    dynmesh_hit hit;
    memset(&hit, 1, sizeof hit);
    if (k == CLOSEST) {
        a.status = dynmesh_picker_closest_point(picker, q ? q->ray.origin : NULL,
                                                q ? q->ray.max_distance : 0, &hit, &a.error);
    } else if (k == SWEPT_SPHERE) {
        a.status = dynmesh_picker_cast_sphere(picker, q ? &q->sphere : NULL,
                                              q ? q->translation : NULL, &hit, &a.error);
    } else if (k == SWEPT_CAPSULE) {
        a.status = dynmesh_picker_cast_capsule(picker, q ? &q->capsule : NULL,
                                               q ? q->translation : NULL, &hit, &a.error);
    } else {
        a.status = (k == RAY ? dynmesh_picker_cast_ray : dynmesh_picker_cast_ray_any)(
            picker, q ? &q->ray : NULL, &hit, &a.error);
    }
    return (answer){a.status, a.error, hit.version, hit.found, hit.triangle};
}

// With no question, the shape is NULL.
static answer ask(const dynmesh_picker *picker, kind k, const question *q) {
    if (k <= SWEPT_SPHERE) {
        return ask_for_hit(picker, k, q);
    }
    answer a;
    dynmesh_list_result found = {.version = 9, .count = 9, .total = 9};
    dynmesh_contact contact = {.triangle = DYNMESH_NONE};
    if (k == CAPSULE) {
        a.status = dynmesh_picker_capsule_contacts(picker, q ? &q->capsule : NULL, 1, &contact,
                                                   &found, &a.error);
    } else if (k == BOX) {
        a.status = dynmesh_picker_triangles_in_box(picker, q ? &q->box : NULL, 1, &contact.triangle,
                                                   &found, &a.error);
    } else {
        a.status =
            (k == SPHERE ? dynmesh_picker_triangles_in_sphere : dynmesh_picker_vertices_in_sphere)(
                picker, q ? &q->sphere : NULL, 1, &contact.triangle, &found, &a.error);
    }
    return (answer){a.status, a.error, found.version, found.total, contact.triangle};
}

static void assert_refused(answer a, const char *cause) {
    assert_status(a.status, DYNMESH_BAD_ARGUMENT);
    assert_says(a.error, cause);
    require(a.total == 0 && a.first == DYNMESH_NONE);
}

TEST(numbers_that_make_no_sense_are_refused_by_name) {
    dynmesh_mesh *mesh = make_grid(4, 1, ORIGIN, 0);
    follower f;
    follower_start(&f, mesh);
    question q = question_at(2, 2);
    const struct {
        kind first, last;
        float *field;
        const char *name;
        float also_bad;
    } cases[] = {{RAY, ANY_RAY, &q.ray.origin[2], "origin", INFINITY},
                 {RAY, ANY_RAY, &q.ray.direction[1], "direction", 0},
                 {RAY, ANY_RAY, &q.ray.min_distance, "min_distance", -1},
                 {RAY, CLOSEST, &q.ray.max_distance, "max_distance", -1},
                 {CLOSEST, CLOSEST, &q.ray.origin[2], "point", INFINITY},
                 {SWEPT_CAPSULE, SWEPT_SPHERE, &q.translation[2], "translation", INFINITY},
                 {SWEPT_CAPSULE, SWEPT_CAPSULE, &q.capsule.radius, "radius", -1},
                 {SWEPT_SPHERE, VERTICES, &q.sphere.center[2], "center", INFINITY},
                 {SWEPT_SPHERE, VERTICES, &q.sphere.radius, "radius", -1},
                 {BOX, BOX, &q.box.min[2], "box", 4},
                 {BOX, BOX, &q.box.max[2], "box", INFINITY},
                 {CAPSULE, CAPSULE, &q.capsule.a[2], "capsule's a", INFINITY},
                 {CAPSULE, CAPSULE, &q.capsule.b[2], "capsule's b", INFINITY},
                 {CAPSULE, CAPSULE, &q.capsule.radius, "radius", -1}};
    for (size_t i = 0; i < 3 * COUNT_OF(cases); i++) {
        const float bad[] = {NAN, -INFINITY, cases[i / 3].also_bad};
        for (kind k = cases[i / 3].first; k <= cases[i / 3].last; k++) {
            q = question_at(2, 2);
            require(ask(f.picker, k, &q).total > 0);
            *cases[i / 3].field = bad[i % 3];
            assert_refused(ask(f.picker, k, &q), cases[i / 3].name);
        }
    }
    q.ray.reserved[1] = 1;
    assert_refused(ask(f.picker, RAY, &q), "reserved");
    follower_end(&f);
    dynmesh_destroy(mesh);
}

TEST(null_arguments_are_refused_by_name) {
    follower f;
    follower_start(&f, NULL);
    const question q = question_at(0, 0);
    for (kind k = RAY; k < KINDS; k++) {
        assert_refused(ask(NULL, k, &q), "picker is NULL");
        assert_refused(ask(f.picker, k, NULL), "is NULL");
    }
    dynmesh_error error;
    dynmesh_list_result found;
    const dynmesh_status bad = DYNMESH_BAD_ARGUMENT;
    assert_status(dynmesh_picker_cast_ray(f.picker, &q.ray, NULL, &error), bad);
    assert_says(error, "hit is NULL");
    dynmesh_hit hit;
    assert_status(dynmesh_picker_cast_sphere(f.picker, &q.sphere, NULL, &hit, &error), bad);
    assert_says(error, "translation is NULL");
    assert_status(dynmesh_picker_triangles_in_box(f.picker, &q.box, 0, NULL, NULL, &error), bad);
    assert_says(error, "found is NULL");
    assert_status(dynmesh_picker_capsule_contacts(f.picker, &q.capsule, 1, NULL, &found, &error),
                  bad);
    assert_says(error, "contacts is NULL");
    assert_status(dynmesh_picker_sync(f.picker, NULL, NULL, &error), bad);
    assert_says(error, "snapshot is NULL");
    assert_status(dynmesh_picker_create(NULL, NULL, &error), bad);
    assert_says(error, "picker is NULL");
    dynmesh_picker_destroy(NULL);
    follower_end(&f);
}

TEST(a_failed_create_gives_no_picker) {
    test_heap heap = {.fail_at = 1};
    dynmesh_picker_desc desc = {.allocator = heap_allocator(&heap)};
    dynmesh_picker *picker = (dynmesh_picker *)&heap;
    assert_status(dynmesh_picker_create(&desc, &picker, NULL), DYNMESH_OUT_OF_MEMORY);
    assert_null(picker);
    desc.reserved[3] = 1;
    assert_status(dynmesh_picker_create(&desc, &picker, NULL), DYNMESH_BAD_ARGUMENT);
    assert_heap_empty(&heap);
}

TEST(a_new_picker_finds_nothing_at_no_version) {
    dynmesh_picker *picker;
    assert_ok(dynmesh_picker_create(NULL, &picker, NULL));
    const question q = question_at(0, 0);
    for (kind k = RAY; k < KINDS; k++) {
        answer a = ask(picker, k, &q);
        require(a.status == DYNMESH_OK && a.total == 0 && a.version == DYNMESH_NO_VERSION);
    }
    dynmesh_picker_destroy(picker);
}

TEST(lines_and_points_are_refused_and_the_picker_stays_as_it_was) {
    dynmesh_mesh *mesh = make_grid(4, 1, ORIGIN, 1);
    follower f;
    follower_start(&f, mesh);
    for (dynmesh_primitive p = DYNMESH_LINES; p <= DYNMESH_POINTS; p++) {
        dynmesh_mesh *other;
        assert_ok(dynmesh_create(&(dynmesh_desc){.layout = {.primitive = p}}, &other, NULL));
        const dynmesh_snapshot *now = dynmesh_acquire(other);
        dynmesh_error error;
        assert_status(dynmesh_picker_sync(f.picker, now, NULL, &error), DYNMESH_BAD_LAYOUT);
        assert_says(error, p == DYNMESH_LINES ? "lines" : "points");
        require(check_queries(f.picker, &f.now, &(rng){p}, 10) > 0);
        dynmesh_release(now);
        dynmesh_destroy(other);
    }
    follower_end(&f);
    dynmesh_destroy(mesh);
}

typedef struct asker {
    const dynmesh_picker *picker;
    uint64_t digest; // of every answer
} asker;

static void *ask_everything(void *argument) {
    asker *self = argument;
    rng r = {1};
    for (uint32_t i = 0; i < 1000; i++) {
        vec at = random_vec(&r, 10);
        const question q = question_at((float)at.x, (float)at.z);
        answer a = ask(self->picker, (kind)(i % KINDS), &q);
        self->digest = ((self->digest * 31 + a.status) * 31 + a.total) * 31 + a.first;
    }
    return NULL;
}

TEST(many_threads_get_the_same_answers_without_the_mesh_or_any_allocation) {
    dynmesh_mesh *mesh = make_grid(20, 1, (vec){-10, 0, -10}, 1);
    follower f;
    follower_start(&f, mesh);
    asker alone = {f.picker, 0};
    ask_everything(&alone);
    surface_free(&f.now);
    dynmesh_destroy(mesh);
    size_t requests = f.heap.requests;
    asker askers[8];
    pthread_t threads[COUNT_OF(askers)];
    for (size_t i = 0; i < COUNT_OF(askers); i++) {
        askers[i] = (asker){f.picker, 0};
        require(pthread_create(&threads[i], NULL, ask_everything, &askers[i]) == 0);
    }
    for (size_t i = 0; i < COUNT_OF(askers); i++) {
        require(pthread_join(threads[i], NULL) == 0);
        assert_int_equal(askers[i].digest, alone.digest);
    }
    assert_int_equal(f.heap.requests, requests);
    follower_end(&f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_that_make_no_sense_are_refused_by_name),
        cmocka_unit_test(null_arguments_are_refused_by_name),
        cmocka_unit_test(a_failed_create_gives_no_picker),
        cmocka_unit_test(a_new_picker_finds_nothing_at_no_version),
        cmocka_unit_test(lines_and_points_are_refused_and_the_picker_stays_as_it_was),
        cmocka_unit_test(many_threads_get_the_same_answers_without_the_mesh_or_any_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
