// A picker's life, and what its queries share.
#include "scene.h"
#include "tree.h"

#include <math.h>

dynmesh_status dynmesh_picker_create(const dynmesh_picker_desc *desc, dynmesh_picker **picker,
                                     dynmesh_error *error) {
    if (!picker) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "picker is NULL");
    }
    *picker = NULL;
    const dynmesh_picker_desc defaults = {.reserved = {0}};
    desc = desc ? desc : &defaults;
    dynmesh_allocator allocator;
    if (DM_CHECK_RESERVED(desc, "dynmesh_picker_desc", error) ||
        dynmesh__choose_allocator(&desc->allocator, &allocator, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    *picker = dm_allocate(&allocator, sizeof **picker);
    if (!*picker) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a picker");
    }
    **picker = (dynmesh_picker){
        .index = {.root = DYNMESH_NONE}, .version = DYNMESH_NO_VERSION, .allocator = allocator};
    return dm_succeed(error);
}

void dynmesh_picker_destroy(dynmesh_picker *picker) {
    if (picker) {
        const dynmesh_allocator *allocator = &picker->allocator;
        dynmesh__free_index(allocator, &picker->index);
        dm_free(allocator, picker->submeshes.spans, dm_submesh_map_size(&picker->submeshes));
        dm_free(allocator, picker, sizeof *picker);
    }
}

dynmesh_picker_counters dynmesh_picker_get_counters(const dynmesh_picker *picker) {
    dynmesh_picker_counters counters = {0};
    if (picker) {
        counters = picker->counters;
        counters.bytes_held = sizeof *picker + dynmesh__index_size(&picker->index) +
                              dm_submesh_map_size(&picker->submeshes);
    }
    return counters;
}

dynmesh_status dynmesh__begin_hit(const dynmesh_picker *picker, dynmesh_hit *hit,
                                  dynmesh_error *error) {
    if (hit) {
        *hit = dm_miss(picker ? picker->version : DYNMESH_NO_VERSION);
    }
    if (!picker || !hit) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", picker ? "hit" : "picker");
    }
    return DYNMESH_OK;
}

void dynmesh__finish_hit(const dynmesh_picker *picker, const dm_leaf *leaf, uint32_t lane,
                         const double weights[3], double distance, const double towards[3],
                         dynmesh_hit *hit) {
    const float *corners[3];
    DM_UNROLL
    for (uint32_t c = 0; c < 3; c++) {
        hit->vertices[c] = leaf->corners[c][lane];
        hit->weights[c] = (float)weights[c];
        corners[c] = dm_position_at(&picker->index, hit->vertices[c]);
    }
    double u[3];
    double v[3];
    DM_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        u[axis] = (double)corners[1][axis] - corners[0][axis];
        v[axis] = (double)corners[2][axis] - corners[0][axis];
        hit->position[axis] =
            (float)(corners[0][axis] + weights[1] * u[axis] + weights[2] * v[axis]);
    }
    const double cross[3] = {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2],
                             u[0] * v[1] - u[1] * v[0]};
    double squared = cross[0] * cross[0] + cross[1] * cross[1] + cross[2] * cross[2];
    double scale = squared > 0 ? 1 / sqrt(squared) : 0;
    DM_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        hit->normal[axis] = (float)(squared > 0 ? cross[axis] * scale : towards[axis]);
    }
    hit->version = picker->version;
    hit->found = true;
    hit->triangle = leaf->triangles[lane];
    hit->submesh = dynmesh__find_submesh(&picker->submeshes, hit->triangle);
    hit->distance = distance < FLT_MAX ? (float)distance : FLT_MAX;
}

dynmesh_status dynmesh__check_finite(const float *values, uint32_t count, const char *name,
                                     dynmesh_error *error) {
    for (uint32_t i = 0; i < count; i++) {
        if (!dm_is_finite(&values[i])) {
            return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is not finite: it has %g", name,
                           (double)values[i]);
        }
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh__settle_reach(const float *max_distance, float *reach,
                                     dynmesh_error *error) {
    const uint32_t infinity = 0x7F800000U;
    uint32_t bits;
    memcpy(&bits, max_distance, sizeof bits);
    if (bits << 1 == 0 || bits == infinity) {
        *reach = bits == infinity ? FLT_MAX : 0;
        return DYNMESH_OK;
    }
    if (bits > infinity) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "max_distance is %g: it must not be %s",
                       (double)*max_distance, bits << 1 > infinity << 1 ? "NaN" : "negative");
    }
    *reach = *max_distance;
    return DYNMESH_OK;
}
