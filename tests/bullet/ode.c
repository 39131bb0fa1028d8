// The manual's recipe for other engines, on ODE.
#include "support/test.h"

#include <math.h>
#include <ode/ode.h>

enum { CELLS = 16, SIDE = CELLS + 1, BALLS = 2 };
#define RADIUS 0.25
#define LONGEST_EDGE 1.5F

typedef struct yard {
    dynmesh_mesh *mesh;
    const dynmesh_snapshot *held; // whose arrays ODE is reading
    dTriMeshDataID data;
    dGeomID floor;
    dWorldID world;
    dJointGroupID contacts;
    dGeomID balls[BALLS];
} yard;

static dynmesh_mesh *make_floor(void) {
    float xyz[SIDE * SIDE][3];
    uint32_t indices[CELLS * CELLS][6];
    for (uint32_t z = 0; z < SIDE; z++) {
        for (uint32_t x = 0; x < SIDE; x++) {
            uint32_t v = z * SIDE + x;
            memcpy(xyz[v], (float[]){(float)x, 0, (float)z}, sizeof xyz[v]);
            if (x < CELLS && z < CELLS) {
                uint32_t square[] = {v, v + SIDE, v + 1, v + 1, v + SIDE, v + SIDE + 1};
                memcpy(indices[z * CELLS + x], square, sizeof square);
            }
        }
    }
    dynmesh_desc desc = {.layout.index_format = DYNMESH_INDEX_32,
                         .vertices = {xyz},
                         .indices = indices,
                         .vertex_count = SIDE * SIDE,
                         .index_count = 6 * CELLS * CELLS};
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    return mesh;
}

static dTriMeshDataID cook(const dynmesh_snapshot *now) {
    dTriMeshDataID data = dGeomTriMeshDataCreate();
    dGeomTriMeshDataBuildSingle(data, now->vertices[0], 12, (int)now->vertex_count, now->indices,
                                (int)now->index_count, 12);
    return data;
}

static void wake_near(yard *y, const dynmesh_bounds *box) {
    for (int i = 0; i < BALLS; i++) {
        dReal ball[6];
        dGeomGetAABB(y->balls[i], ball);
        bool touches = true;
        for (size_t axis = 0; axis < 3; axis++) {
            touches = touches && ball[2 * axis] <= box->max[axis] + LONGEST_EDGE &&
                      ball[2 * axis + 1] >= box->min[axis] - LONGEST_EDGE;
        }
        if (touches) {
            dBodyEnable(dGeomGetBody(y->balls[i]));
        }
    }
}

// ODE finds its contacts afresh at each step, so there are none to drop.
static void follow(yard *y) {
    const dynmesh_snapshot *now = dynmesh_acquire(y->mesh);
    dynmesh_bounds changed;
    if (!dynmesh_changed_bounds(y->held, now, &changed)) {
        dynmesh_release(now);
        return;
    }
    dTriMeshDataID data = cook(now);
    dGeomTriMeshSetData(y->floor, data);
    dGeomSetPosition(y->floor, 0, 0, 0); // has ODE measure its box again
    wake_near(y, &changed);
    dGeomTriMeshDataDestroy(y->data);
    dynmesh_release(y->held);
    y->data = data;
    y->held = now;
}

static void touch_floor(yard *y, dGeomID ball) {
    dContact found[8] = {0};
    int count = dCollide(ball, y->floor, COUNT_OF(found), &found[0].geom, sizeof found[0]);
    for (int i = 0; i < count; i++) {
        found[i].surface.mu = 1;
        dJointAttach(dJointCreateContact(y->world, y->contacts, &found[i]), dGeomGetBody(ball),
                     NULL);
    }
}

static void play(yard *y, int seconds) {
    for (int step = 0; step < 240 * seconds; step++) {
        follow(y);
        for (int i = 0; i < BALLS; i++) {
            touch_floor(y, y->balls[i]);
        }
        dWorldQuickStep(y->world, 1.0 / 240);
        dJointGroupEmpty(y->contacts);
    }
}

static yard open_yard(void) {
    require(dInitODE2(0) && dAllocateODEDataForThread(dAllocateMaskAll));
    yard y = {.mesh = make_floor(), .world = dWorldCreate(), .contacts = dJointGroupCreate(0)};
    dWorldSetGravity(y.world, 0, -10, 0);
    dWorldSetAutoDisableFlag(y.world, 1);
    y.held = dynmesh_acquire(y.mesh);
    y.data = cook(y.held);
    y.floor = dCreateTriMesh(NULL, y.data, NULL, NULL, NULL);
    for (int i = 0; i < BALLS; i++) {
        y.balls[i] = dCreateSphere(NULL, RADIUS);
        dGeomSetBody(y.balls[i], dBodyCreate(y.world));
        dGeomSetPosition(y.balls[i], 2.3 + 10 * i, 1, 2.3 + 10 * i);
    }
    return y;
}

static void close_yard(yard *y) {
    for (int i = 0; i < BALLS; i++) {
        dGeomDestroy(y->balls[i]);
    }
    dGeomDestroy(y->floor);
    dGeomTriMeshDataDestroy(y->data);
    dJointGroupDestroy(y->contacts);
    dWorldDestroy(y->world);
    dCloseODE();
    dynmesh_release(y->held);
    dynmesh_destroy(y->mesh);
}

static bool sleeps_at(dGeomID ball, double floor) {
    return !dBodyIsEnabled(dGeomGetBody(ball)) &&
           fabs(dGeomGetPosition(ball)[1] - floor - RADIUS) < 0.02;
}

TEST(a_sleeping_ball_follows_its_floor_down_and_falls_when_that_is_removed) {
    yard y = open_yard();
    play(&y, 3);
    require(sleeps_at(y.balls[0], 0) && sleeps_at(y.balls[1], 0));

    dynmesh_edit *edit;
    assert_ok(dynmesh_edit_begin(y.mesh, &edit, NULL));
    float(*xyz)[3] = dynmesh_edit_write_vertices(edit, 0, 0, 6 * SIDE);
    for (int i = 0; i < 6 * SIDE; i++) {
        xyz[i][1] = -1;
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
    follow(&y);
    require(sleeps_at(y.balls[1], 0));
    play(&y, 3);
    require(sleeps_at(y.balls[0], -1));

    assert_ok(dynmesh_edit_begin(y.mesh, &edit, NULL));
    assert_ok(dynmesh_edit_resize(edit, SIDE * SIDE, 3 * CELLS * CELLS));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    play(&y, 1);
    require(sleeps_at(y.balls[0], -1) && dGeomGetPosition(y.balls[1])[1] < -3);
    close_yard(&y);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sleeping_ball_follows_its_floor_down_and_falls_when_that_is_removed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
