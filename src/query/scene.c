// What contacts and sweeps share: shapes, the search for triangles near one, and inner edges.
#include "scene.h"

#include <math.h>

// ---- Shapes ------------------------------------------------------------------------------------

static dynmesh_status read_rounded(const float *a, const float *b, const float *radius,
                                   const char *radius_name, dm_rounded *shape,
                                   dynmesh_error *error) {
    if (dynmesh__check_finite(radius, 1, radius_name, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    if (*radius < 0) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is negative: %g", radius_name,
                       (double)*radius);
    }
    *shape = (dm_rounded){dm_d3_load(a), dm_d3_load(b), *radius};
    return DYNMESH_OK;
}

dynmesh_status dynmesh__read_sphere(const dynmesh_sphere *sphere, dm_rounded *shape,
                                    dynmesh_error *error) {
    if (!sphere) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "sphere is NULL");
    }
    if (dynmesh__check_finite(sphere->center, 3, "the sphere's center", error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    return read_rounded(sphere->center, sphere->center, &sphere->radius, "the sphere's radius",
                        shape, error);
}

dynmesh_status dynmesh__read_capsule(const dynmesh_capsule *capsule, dm_rounded *shape,
                                     dynmesh_error *error) {
    if (!capsule) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "capsule is NULL");
    }
    if (dynmesh__check_finite(capsule->a, 3, "the capsule's a", error) ||
        dynmesh__check_finite(capsule->b, 3, "the capsule's b", error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    return read_rounded(capsule->a, capsule->b, &capsule->radius, "the capsule's radius", shape,
                        error);
}

dm_moving_box dynmesh__box_around(const dm_rounded *shape) {
    dm_moving_box box = {.start = 0};
    for (uint32_t axis = 0; axis < 3; axis++) {
        box.min.at[axis] = dm_lesser(shape->a.at[axis], shape->b.at[axis]) - shape->radius;
        box.max.at[axis] = dm_greater(shape->a.at[axis], shape->b.at[axis]) + shape->radius;
    }
    return box;
}

// ---- Searching ---------------------------------------------------------------------------------

typedef struct dm_arrival {
    double time;
    uint32_t child;
} dm_arrival;

// Leaves the earliest on top, and returns the stack's new height.
static uint32_t push_arrivals(const dm_node *node, const dm_moving_box *box, dm_arrival *stack,
                              uint32_t top) {
    for (uint32_t i = 0, bottom = top; i < 4; i++) {
        double start = box->start;
        double end = box->end;
        bool meets = node->children[i] != DYNMESH_NONE;
        for (uint32_t axis = 0; axis < 3 && meets; axis++) {
            meets = dm_clip_to_slab(box, axis, node->planes[axis][i], node->planes[3 + axis][i],
                                    &start, &end);
        }
        if (meets) {
            uint32_t at = top++;
            for (; at > bottom && stack[at - 1].time < start; at--) {
                stack[at] = stack[at - 1];
            }
            stack[at] = (dm_arrival){start, node->children[i]};
        }
    }
    return top;
}

static void search_leaf(const dm_scene_part *part, const dm_leaf *leaf, dm_search *search) {
    for (uint32_t lane = 0; lane < 4 && leaf->triangles[lane] != DYNMESH_NONE; lane++) {
        dm_d3 corners[3];
        for (uint32_t c = 0; c < 3; c++) {
            corners[c] = dm_part_vertex(part, leaf->corners[c][lane]);
        }
        double start = search->box.start;
        double end = search->box.end;
        bool meets = start <= end;
        for (uint32_t axis = 0; axis < 3 && meets; axis++) {
            double a = corners[0].at[axis];
            double b = corners[1].at[axis];
            double c = corners[2].at[axis];
            meets = dm_clip_to_slab(&search->box, axis, dm_lesser(a, dm_lesser(b, c)),
                                    dm_greater(a, dm_greater(b, c)), &start, &end);
        }
        if (meets) {
            const dm_facet facet = dynmesh__facet_of(corners);
            const dm_spot spot = dm_spot_in(part, leaf, lane);
            search->step(search, &facet, &spot);
        }
    }
}

void dynmesh__search_part(const dm_scene_part *part, dm_search *search) {
    const dm_bvh *index = &part->picker->index;
    dm_moving_box local = search->box;
    for (uint32_t axis = 0; axis < 3; axis++) {
        // A vertex on the far side is not quite where the tree has it.
        double pad = part->side[axis] * 0x1p-20 + fabs(part->low[axis]) * 0x1p-48 +
                     fabs(part->high[axis] - part->low[axis] - part->side[axis]);
        local.min.at[axis] -= part->low[axis] + pad;
        local.max.at[axis] -= part->low[axis] - pad;
    }
    dm_arrival stack[DM_TREE_STACK];
    stack[0] = (dm_arrival){local.start, index->root};
    for (uint32_t top = index->triangle_count ? 1 : 0; top;) {
        const dm_arrival next = stack[--top];
        local.end = search->box.end;
        if (next.time > local.end) {
            continue;
        }
        if (next.child & DM_LEAF) {
            search_leaf(part, dm_leaf_at(index, next.child), search);
        } else {
            top = push_arrivals(dm_node_at(index, next.child), &local, stack, top);
        }
    }
}

static void search_lone_scene(dm_scene *scene, dm_search *search) {
    dynmesh__search_part(&((dm_lone_scene *)scene)->part, search);
}

dm_lone_scene dynmesh__scene_of(const dynmesh_picker *picker) {
    return (dm_lone_scene){{.search = search_lone_scene}, {.picker = picker}};
}

// ---- Inner edges -------------------------------------------------------------------------------

typedef struct dm_edge_check {
    dm_search search;
    dm_scene *scene;
    const dm_rounded *shape;
    const dm_approach *approach;
    dm_rounded around; // the contact's point, and how near to it another triangle must come
} dm_edge_check;

static void stop_if_nearer(dm_search *search, const dm_facet *facet, const dm_spot *spot) {
    (void)spot;
    const dm_edge_check *check = (const dm_edge_check *)search;
    const dm_rounded *around = &check->around;
    // Only a triangle that leans towards the shape can be nearer to it.
    bool leans = false;
    for (uint32_t c = 0; c < 3; c++) {
        leans |= dm_d3_dot(check->approach->away, dm_d3_sub(facet->corners[c], around->a)) > 0;
    }
    if (leans &&
        dynmesh__approach_point(facet, around->a).squared <= around->radius * around->radius &&
        dynmesh__approach_segment(facet, check->shape->a, check->shape->b).squared <
            check->approach->squared * (1 - 1e-11)) {
        search->box.end = -1;
        check->scene->nearer = *facet;
        check->scene->has_nearer = true;
    }
}

bool dynmesh__is_inner_contact(dm_scene *scene, const dm_rounded *shape, const dm_facet *facet,
                               const dm_approach *approach) {
    if (dm_is_face_contact(facet, approach)) {
        return false;
    }
    // Where a corner lies on another triangle's edge, rounding leaves a small gap between them.
    double gap = 0x1p-20 * (sqrt(dm_d3_square(facet->edges[facet->longest])) + shape->radius);
    const dm_d3 point = dm_facet_point(facet, approach->weights);
    if (dm_d3_square(dm_d3_sub(point, scene->real_point)) +
            dm_d3_square(dm_d3_sub(approach->away, scene->real_away)) <
        1e-24 * approach->squared) {
        return false;
    }
    dm_edge_check check = {
        .scene = scene, .shape = shape, .approach = approach, .around = {point, point, gap}};
    check.search = (dm_search){dynmesh__box_around(&check.around), stop_if_nearer};
    if (scene->has_nearer) {
        const dm_facet nearer = scene->nearer;
        stop_if_nearer(&check.search, &nearer, NULL);
    }
    if (check.search.box.end >= 0) {
        scene->search(scene, &check.search);
    }
    if (check.search.box.end < 0) {
        return true;
    }
    scene->real_point = point;
    scene->real_away = approach->away;
    return false;
}
