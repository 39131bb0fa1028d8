#include "records.h"

#include <string.h>

// Records are compared, saved and sent as bytes.
_Static_assert(sizeof(vec3s) == 12 && sizeof(shape) == 16 && sizeof(prop) == 32, "no padding");

uint32_t record_size(sheet which) {
    static const uint32_t sizes[SHEET_COUNT] = {sizeof(vec3s), sizeof(shape), sizeof(prop)};
    return sizes[which];
}

uint32_t record_limit(sheet which) {
    static const uint32_t limits[SHEET_COUNT] = {HEIGHT_COUNT, MAX_SHAPES, MAX_PROPS};
    return limits[which];
}

// ---- Rules -------------------------------------------------------------------------------------

// Every comparison below is written so that a NaN fails it.

bool point_is_in_world(vec3s point) {
    return point.x >= -WORLD_REACH && point.x < WORLD_REACH && point.z >= -WORLD_REACH &&
           point.z < WORLD_REACH && fabsf(point.y) <= HEIGHT_REACH;
}

static const char *heights_fault(const vec3s *heights, uint32_t count) {
    if (count != HEIGHT_COUNT) {
        return "some heights are missing";
    }
    for (uint32_t z = 0; z < TILE_SIDE; z++) {
        for (uint32_t x = 0; x < TILE_SIDE; x++, heights++) {
            if (heights->x != (float)x || heights->z != (float)z) {
                return "a height is off the grid";
            }
            if (!point_is_in_world(*heights)) {
                return "a height is out of range";
            }
        }
    }
    return NULL;
}

// A metre's grace allows for rounding.
static bool shape_is_near(const shape *self, tile at) {
    float reach = shape_reach(self) + TILE_SIDE / 2.0F + 1;
    return fabsf(self->center.x - ((float)at.x + 0.5F) * TILE_SIDE) <= reach &&
           fabsf(self->center.z - ((float)at.z + 0.5F) * TILE_SIDE) <= reach &&
           fabsf(self->center.y) <= HEIGHT_REACH;
}

static const char *shapes_fault(tile at, const shape *shapes, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        float radius = fabsf(shapes[i].radius);
        if (!(radius > 0 && radius <= MAX_SHAPE_RADIUS)) {
            return "a shape's radius is out of range";
        }
        if (!shape_is_near(&shapes[i], at)) {
            return "a shape does not reach its tile";
        }
    }
    return NULL;
}

const char *prop_fault(const prop *self) {
    if (!point_is_in_world(self->position)) {
        return "the prop is outside the world";
    }
    if (!isfinite(self->yaw)) {
        return "the prop's yaw is not finite";
    }
    if (!(self->scale >= 0.25F && self->scale <= 4)) {
        return "the prop's scale is out of range";
    }
    return self->on_surface > 1 ? "the prop's on_surface is neither 0 nor 1" : NULL;
}

static const char *props_fault(tile at, const prop *props, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const char *fault = prop_fault(&props[i]);
        if (fault != NULL) {
            return fault;
        }
        if (!same_tile(tile_at(props[i].position.x, props[i].position.z), at)) {
            return "a prop is outside its tile";
        }
        for (uint32_t earlier = 0; earlier < i; earlier++) {
            if (props[earlier].id == props[i].id) {
                return "two props have one id";
            }
        }
    }
    return NULL;
}

const char *records_fault(sheet_key key, dynmesh_edit *candidate) {
    if (dynmesh_edit_layout(candidate)->index_format != DYNMESH_INDEX_NONE ||
        dynmesh_edit_read_submeshes(candidate, NULL) != NULL) {
        return "a sheet has no indices or submeshes";
    }
    uint32_t count = dynmesh_edit_vertex_count(candidate);
    if (count > record_limit(key.which)) {
        return "there are too many records";
    }
    const void *records = dynmesh_edit_read_vertices(candidate, 0, 0, count);
    switch (key.which) {
    case SHEET_HEIGHTS:
        return heights_fault(records, count);
    case SHEET_SHAPES:
        return shapes_fault(key.at, records, count);
    default:
        return props_fault(key.at, records, count);
    }
}

// ---- Differences -------------------------------------------------------------------------------

static const dynmesh_bounds nowhere = {{INFINITY, INFINITY, INFINITY},
                                       {-INFINITY, -INFINITY, -INFINITY}};

static bool is_somewhere(const dynmesh_bounds *region) {
    return region->min[0] <= region->max[0];
}

// NULL past the last.
static const void *record_at(sheet which, const dynmesh_snapshot *records, uint32_t place) {
    return place < records->vertex_count
               ? (const char *)records->vertices[0] + (size_t)place * record_size(which)
               : NULL;
}

static void include_record(sheet_key key, const void *record, dynmesh_bounds *region) {
    vec3s center = *(const vec3s *)record;
    float reach = 0;
    if (key.which == SHEET_HEIGHTS) {
        center.x += (float)key.at.x * TILE_SIDE;
        center.z += (float)key.at.z * TILE_SIDE;
    } else if (key.which == SHEET_SHAPES) {
        reach = fabsf(((const shape *)record)->radius) + SHAPE_FRINGE;
    }
    for (int axis = 0; axis < 3; axis++) {
        region->min[axis] = glm_min(region->min[axis], center.raw[axis] - reach);
        region->max[axis] = glm_max(region->max[axis], center.raw[axis] + reach);
    }
}

static bool holds_record(sheet which, const dynmesh_snapshot *records, const void *record) {
    for (uint32_t place = 0; place < records->vertex_count; place++) {
        if (memcmp(record_at(which, records, place), record, record_size(which)) == 0) {
            return true;
        }
    }
    return false;
}

typedef struct comparison {
    sheet_key key;
    const dynmesh_snapshot *sides[2];
    dynmesh_bounds changed;
    dynmesh_bounds shuffled; // props that only have another place in the sheet
} comparison;

static void compare_places(comparison *self, uint32_t first, uint32_t end) {
    sheet which = self->key.which;
    for (uint32_t place = first; place < end; place++) {
        const void *pair[2] = {record_at(which, self->sides[0], place),
                               record_at(which, self->sides[1], place)};
        if (pair[0] != NULL && pair[1] != NULL &&
            memcmp(pair[0], pair[1], record_size(which)) == 0) {
            continue;
        }
        for (int side = 0; side < 2; side++) {
            if (pair[side] != NULL) {
                bool kept =
                    which == SHEET_PROPS && holds_record(which, self->sides[1 - side], pair[side]);
                include_record(self->key, pair[side], kept ? &self->shuffled : &self->changed);
            }
        }
    }
}

bool records_compare(sheet_key key, const dynmesh_snapshot *before, const dynmesh_snapshot *after,
                     dynmesh_bounds *region) {
    comparison found = {key, {before, after}, nowhere, nowhere};
    for (dynmesh_range r = {0, 0}; dynmesh_next_change(after, 0, before->version, &r);) {
        compare_places(&found, r.first, r.first + r.count);
    }
    compare_places(&found, after->vertex_count, before->vertex_count); // those removed
    *region = is_somewhere(&found.changed) ? found.changed : found.shuffled;
    return is_somewhere(region);
}
