// Slices and carves by planes that often coincide, of closed meshes that may cross themselves.
#include "calls.h"

#include "cut/rig.h"

static float choose_coordinate(const choices *c) {
    static const float nudges[] = {1e-7F, 1e-6F, 1e-5F, 1e-3F, 0.37F, 1e6F, -1e30F};
    float whole = (float)choose(c, 9) / 2;
    return one_in(c, 8) ? whole + nudges[choose(c, COUNT_OF(nudges))] : whole;
}

static void choose_convex(const choices *c, dynmesh_convex *shape) {
    dynmesh_bounds box;
    for (int k = 0; k < 3; k++) {
        box.min[k] = choose_coordinate(c);
        box.max[k] = box.min[k] + choose_coordinate(c);
    }
    dynmesh_convex_box(&box, shape);
    if (one_in(c, 4)) {
        dynmesh_convex_ball(box.min, choose_coordinate(c), choose(c, 40), shape);
    }
    for (uint32_t more = choose(c, 3); more > 0; more--) {
        dynmesh_plane *plane = &shape->planes[shape->plane_count++];
        for (int k = 0; k < 3; k++) {
            plane->point[k] = choose_coordinate(c);
            plane->normal[k] = choose_coordinate(c) - (k ? 2 : 2.25F);
        }
    }
}

// A ball whose vertices are scattered, with those that shared a position still together.
static dynmesh_mesh *make_tangle(const choices *c, setting s) {
    dynmesh_mesh *ball = model_of_round(s, 4, 0, 1, 0);
    dynmesh_edit *edit;
    assert_ok(dynmesh_edit_begin(ball, &edit, NULL));
    float(*rows)[8] = dynmesh_edit_write_vertices(edit, 0, 0, 25);
    require(rows);
    for (uint32_t i = 0; i < 25; i++) {
        uint32_t twin = i < 5 ? 0 : i >= 20 ? 20 : i % 5 == 4 ? i - 4 : i;
        for (int k = 0; k < 3; k++) {
            rows[i][k] = twin == i ? (float)choose(c, 5) : rows[twin][k];
        }
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
    return ball;
}

void drive_cuts(const choices *c, uint32_t steps, call_totals *totals) {
    setting s = {.storage = (storage)choose(c, UNINDEXED)};
    s.turned = one_in(c, 2);
    bool tangled = one_in(c, 3);
    s.storage = tangled ? FLOATS : s.storage;
    dynmesh_mesh *mesh = tangled        ? make_tangle(c, s)
                         : one_in(c, 2) ? model_of_round(s, 8, 2, 2, 1)
                                        : model_of_box(s, 4, 4, 4);
    dynmesh_cutter *cutter = new_cutter();
    for (uint32_t step = 0; step < steps; step++) {
        dynmesh_convex shape;
        choose_convex(c, &shape);
        place_shape(s, &shape);
        if (one_in(c, 4)) {
            dynmesh_mesh *sides[2];
            slice_mesh(cutter, mesh, shape.planes[shape.plane_count - 1], CAPS, sides);
            const survey found[2] = {survey_of(s, sides[0]), survey_of(s, sides[1])};
            require(found[0].closed && found[1].closed);
            bool larger = found[1].area > found[0].area;
            dynmesh_destroy(mesh);
            dynmesh_destroy(sides[!larger]);
            mesh = sides[larger];
        } else {
            totals->carves += carve_mesh(cutter, mesh, &shape, CAPS);
            require(survey_of(s, mesh).closed);
        }
    }
    dynmesh_cutter_destroy(cutter);
    dynmesh_destroy(mesh);
}
