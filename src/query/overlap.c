// The queries that give lists. Each walks the triangles near its shape's box, and tests them.
#include "../base/sort.h"
#include "scene.h"

#include <float.h>
#include <math.h>

typedef struct dm_listing {
    const dynmesh_picker *picker;
    dynmesh_bounds box;
    dm_rounded shape;
    void *items;
    uint32_t capacity;
    dynmesh_list_result *found;
} dm_listing;

typedef void dm_lane_step(dm_listing *list, const dm_leaf *leaf, uint32_t lane);

// ---- The walk ----------------------------------------------------------------------------------

static bool slot_meets_box(const dm_node *node, uint32_t i, const dynmesh_bounds *box) {
    bool meets = node->children[i] != DYNMESH_NONE;
    for (uint32_t axis = 0; axis < 3; axis++) {
        meets = meets && node->planes[axis][i] <= box->max[axis] &&
                node->planes[3 + axis][i] >= box->min[axis];
    }
    return meets;
}

static void walk_listing(dm_listing *list, dm_lane_step *step) {
    const dm_bvh *index = &list->picker->index;
    uint32_t stack[DM_TREE_STACK];
    stack[0] = index->root;
    for (uint32_t top = index->leaves.live ? 1 : 0; top;) {
        uint32_t child = stack[--top];
        if (child & DM_LEAF) {
            const dm_leaf *leaf = dm_leaf_at(index, child);
            for (uint32_t lane = 0; lane < 4 && leaf->triangles[lane] != DYNMESH_NONE; lane++) {
                step(list, leaf, lane);
            }
            continue;
        }
        const dm_node *node = dm_node_at(index, child);
        for (uint32_t i = 0; i < 4; i++) {
            if (slot_meets_box(node, i, &list->box)) {
                stack[top++] = node->children[i];
            }
        }
    }
}

// Makes the list empty, then refuses what is NULL.
static dynmesh_status begin_listing(const dm_listing *list, const char *items_name,
                                    dynmesh_error *error) {
    if (list->found) {
        *list->found = (dynmesh_list_result){.version = list->picker ? list->picker->version
                                                                     : DYNMESH_NO_VERSION};
    }
    if (!list->picker || !list->found) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", list->found ? "picker" : "found");
    }
    if (!list->items && list->capacity) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL, but capacity is %u", items_name,
                       list->capacity);
    }
    return DYNMESH_OK;
}

static void list_number(dm_listing *list, uint32_t number) {
    list->found->total++;
    if (list->found->count < list->capacity) {
        ((uint32_t *)list->items)[list->found->count++] = number;
    }
}

// ---- Spheres -----------------------------------------------------------------------------------

static bool sphere_holds_vertex(const dm_listing *list, uint32_t vertex) {
    dm_d3 position = dm_d3_load(dm_position_at(&list->picker->index, vertex));
    return dm_d3_square(dm_d3_sub(position, list->shape.a)) <=
           list->shape.radius * list->shape.radius;
}

static void list_if_in_sphere(dm_listing *list, const dm_leaf *leaf, uint32_t lane) {
    bool meets = sphere_holds_vertex(list, leaf->corners[0][lane]);
    if (!meets) {
        const dm_facet facet = dynmesh__facet_at(&list->picker->index, leaf, lane);
        meets = dynmesh__approach_point(&facet, list->shape.a).squared <=
                list->shape.radius * list->shape.radius;
    }
    if (meets) {
        list_number(list, leaf->triangles[lane]);
    }
}

// The walk reaches every triangle of a vertex in the sphere, and exactly one heads its list.
static void list_corners_in_sphere(dm_listing *list, const dm_leaf *leaf, uint32_t lane) {
    for (uint32_t c = 0; c < 3; c++) {
        uint32_t vertex = leaf->corners[c][lane];
        if (list->picker->index.lists.first[vertex] == 3 * leaf->triangles[lane] + c &&
            sphere_holds_vertex(list, vertex)) {
            list_number(list, vertex);
        }
    }
}

static dynmesh_status list_sphere(dm_listing *list, const dynmesh_sphere *sphere,
                                  const char *items_name, dm_lane_step *step,
                                  dynmesh_error *error) {
    if (begin_listing(list, items_name, error) ||
        dynmesh__read_sphere(sphere, &list->shape, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    // The box needs no padding: rounding never carries a bound past a float, as positions are.
    const dm_moving_box box = dynmesh__box_around(&list->shape);
    for (uint32_t i = 0; i < 3; i++) {
        list->box.min[i] = dm_saturated(box.min.at[i]);
        list->box.max[i] = dm_saturated(box.max.at[i]);
    }
    walk_listing(list, step);
    return dm_succeed(error);
}

dynmesh_status dynmesh_picker_triangles_in_sphere(const dynmesh_picker *picker,
                                                  const dynmesh_sphere *sphere, uint32_t capacity,
                                                  uint32_t *triangles, dynmesh_list_result *found,
                                                  dynmesh_error *error) {
    dm_listing list = {.picker = picker, .items = triangles, .capacity = capacity, .found = found};
    return list_sphere(&list, sphere, "triangles", list_if_in_sphere, error);
}

dynmesh_status dynmesh_picker_vertices_in_sphere(const dynmesh_picker *picker,
                                                 const dynmesh_sphere *sphere, uint32_t capacity,
                                                 uint32_t *vertices, dynmesh_list_result *found,
                                                 dynmesh_error *error) {
    dm_listing list = {.picker = picker, .items = vertices, .capacity = capacity, .found = found};
    return list_sphere(&list, sphere, "vertices", list_corners_in_sphere, error);
}

// ---- Boxes -------------------------------------------------------------------------------------

static void list_if_in_box(dm_listing *list, const dm_leaf *leaf, uint32_t lane) {
    const dm_facet facet = dynmesh__facet_at(&list->picker->index, leaf, lane);
    if (dynmesh__facet_meets_box(&facet, &list->box)) {
        list_number(list, leaf->triangles[lane]);
    }
}

dynmesh_status dynmesh_picker_triangles_in_box(const dynmesh_picker *picker,
                                               const dynmesh_bounds *box, uint32_t capacity,
                                               uint32_t *triangles, dynmesh_list_result *found,
                                               dynmesh_error *error) {
    dm_listing list = {.picker = picker, .items = triangles, .capacity = capacity, .found = found};
    if (begin_listing(&list, "triangles", error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    if (!box) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "box is NULL");
    }
    if (dynmesh__check_finite(box->min, 3, "the box's min", error) ||
        dynmesh__check_finite(box->max, 3, "the box's max", error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    for (uint32_t i = 0; i < 3; i++) {
        if (box->min[i] > box->max[i]) {
            return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                           "the box's size is negative: %c runs from %g to %g", "xyz"[i],
                           (double)box -> min[i], (double)box -> max[i]);
        }
    }
    list.box = *box;
    walk_listing(&list, list_if_in_box);
    return dm_succeed(error);
}

// ---- Capsules ----------------------------------------------------------------------------------

// Ties go by number, so that the answer does not depend on how the tree came to be.
static bool is_deeper_contact(const void *left, const void *right) {
    const dynmesh_contact *a = left;
    const dynmesh_contact *b = right;
    return a->depth > b->depth || (a->depth == b->depth && a->triangle < b->triangle);
}

// Until the walk ends, the caller's array is a heap with the shallowest contact on top.
static void keep_contact(void *context, const dm_spot *spot, const dynmesh_contact *contact) {
    (void)spot;
    dm_listing *list = context;
    list->found->total++;
    dynmesh_contact *heap = list->items;
    uint32_t count = list->found->count;
    uint32_t at = 0;
    if (count < list->capacity) {
        at = list->found->count++;
        for (; at && is_deeper_contact(&heap[(at - 1) / 2], contact); at = (at - 1) / 2) {
            heap[at] = heap[(at - 1) / 2];
        }
    } else if (count && is_deeper_contact(contact, &heap[0])) {
        for (uint32_t below = 1; below < count; at = below, below = 2 * at + 1) {
            below += below + 1 < count && is_deeper_contact(&heap[below], &heap[below + 1]);
            if (is_deeper_contact(&heap[below], contact)) {
                break;
            }
            heap[at] = heap[below];
        }
    } else {
        return;
    }
    heap[at] = *contact;
}

typedef struct dm_contact_search {
    dm_search search;
    dm_scene *scene;
    const dm_rounded *shape;
    dm_contact_step *step;
    void *context;
} dm_contact_search;

// For a segment that touches the triangle: gives the direction that frees it, and returns how far.
static double push_to_front(const dm_rounded *shape, const dm_facet *facet, dm_d3 *normal) {
    *normal = dynmesh__facet_front(facet, dm_d3_sub(shape->b, shape->a));
    double a = dm_d3_dot(*normal, dm_d3_sub(shape->a, facet->corners[0]));
    double b = dm_d3_dot(*normal, dm_d3_sub(shape->b, facet->corners[0]));
    return shape->radius - dm_lesser(dm_lesser(a, b), 0);
}

static void offer_contact(dm_search *search, const dm_facet *facet, const dm_spot *spot) {
    dm_contact_search *self = (dm_contact_search *)search;
    const dm_rounded *shape = self->shape;
    const dm_approach approach = dynmesh__approach_segment(facet, shape->a, shape->b);
    if (approach.squared > shape->radius * shape->radius) {
        return;
    }
    const dm_d3 position = dm_facet_point(facet, approach.weights);
    double distance = sqrt(approach.squared);
    double depth = dm_greater(shape->radius - distance, 0);
    dm_d3 normal;
    // Any nearer, and the direction of `away` may be rounding alone.
    if (distance <= shape->radius * 1e-9) {
        depth = push_to_front(shape, facet, &normal);
    } else if (!dynmesh__is_inner_contact(self->scene, shape, facet, &approach)) {
        normal = dm_d3_scale(approach.away, 1 / distance);
    } else {
        return;
    }
    uint32_t triangle = spot->leaf->triangles[spot->lane];
    dynmesh_contact contact = {.triangle = triangle,
                               .submesh = dynmesh__find_submesh(&spot->picker->submeshes, triangle),
                               .depth = dm_saturated(depth)};
    for (uint32_t i = 0; i < 3; i++) {
        contact.position[i] = dm_saturated(position.at[i]);
        contact.normal[i] = (float)normal.at[i];
    }
    self->step(self->context, spot, &contact);
}

void dynmesh__find_contacts(dm_scene *scene, const dm_rounded *shape, dm_contact_step *step,
                            void *context) {
    dm_contact_search search = {.search = {dynmesh__box_around(shape), offer_contact},
                                .scene = scene,
                                .shape = shape,
                                .step = step,
                                .context = context};
    scene->search(scene, &search.search);
}

dynmesh_status dynmesh_picker_capsule_contacts(const dynmesh_picker *picker,
                                               const dynmesh_capsule *capsule, uint32_t capacity,
                                               dynmesh_contact *contacts,
                                               dynmesh_list_result *found, dynmesh_error *error) {
    dm_listing list = {.picker = picker, .items = contacts, .capacity = capacity, .found = found};
    if (begin_listing(&list, "contacts", error) ||
        dynmesh__read_capsule(capsule, &list.shape, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    dm_lone_scene lone = dynmesh__scene_of(picker);
    dynmesh__find_contacts(&lone.scene, &list.shape, keep_contact, &list);
    if (found->count) {
        dynmesh__sort(contacts, found->count, sizeof *contacts, is_deeper_contact);
    }
    return dm_succeed(error);
}
