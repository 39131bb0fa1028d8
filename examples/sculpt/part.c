#include "part.h"

#include "support.h"

#include <stdlib.h>
#include <string.h>

enum { FIXED_STREAM = 2, TANGENT_STREAM = 3 };

void part_source_free(part_source *self) {
    free(self->shape.positions);
    free(self->shape.indices);
    free(self->normals);
    free(self->tangents);
    free(self->colors);
    for (int set = 0; set < MOST_UV_SETS; set++) {
        free(self->uvs[set]);
    }
}

// ---- Laying out --------------------------------------------------------------------------------

typedef struct draft {
    dynmesh_layout layout;
    const void *values[DYNMESH_MAX_ATTRIBUTES]; // each attribute's, tightly packed
    uint32_t attribute_count;
} draft;

static void add_attribute(draft *self, dynmesh_semantic semantic, uint8_t components,
                          uint8_t stream, const void *values) {
    if (values != NULL) {
        uint32_t *stride = &self->layout.strides[stream];
        self->values[self->attribute_count] = values;
        self->layout.attributes[self->attribute_count++] =
            (dynmesh_attribute){semantic, DYNMESH_FLOAT32, components, stream, (uint16_t)*stride};
        *stride += components * (uint32_t)sizeof(float);
    }
}

// The sets of UVs start the fixed stream, in order. dynmesh computes tangents from the set that the
// layout lists first, so the list is turned to put the normal map's there.
static void add_uvs(draft *self, const part_source *source) {
    uint32_t first = self->attribute_count;
    for (int set = 0; set < MOST_UV_SETS; set++) {
        add_attribute(self, DYNMESH_TEXCOORD, 2, FIXED_STREAM, source->uvs[set]);
    }
    uint32_t mapped = first + source->normal_map_set;
    if (mapped < self->attribute_count) {
        dynmesh_attribute *listed = self->layout.attributes;
        listed[first].offset = listed[mapped].offset;
        listed[mapped].offset = 0;
        self->values[first] = source->uvs[source->normal_map_set];
        self->values[mapped] = source->uvs[0];
    }
}

uint32_t part_find_uvs(const dynmesh_layout *layout, uint32_t set) {
    for (uint32_t i = 0; i < DYNMESH_MAX_ATTRIBUTES; i++) {
        const dynmesh_attribute *listed = &layout->attributes[i];
        if (listed->semantic == DYNMESH_TEXCOORD && listed->offset == set * sizeof(vec2s)) {
            return i;
        }
    }
    return DYNMESH_NONE;
}

static void *interleave(const draft *self, uint32_t stream, uint32_t vertex_count) {
    size_t stride = self->layout.strides[stream];
    char *bytes = allocate(vertex_count, stride > 0 ? stride : 1);
    for (uint32_t i = 0; i < self->attribute_count; i++) {
        const dynmesh_attribute *listed = &self->layout.attributes[i];
        size_t size = listed->components * sizeof(float);
        for (size_t v = 0; v < vertex_count && listed->stream == stream; v++) {
            memcpy(bytes + v * stride + listed->offset, (const char *)self->values[i] + v * size,
                   size);
        }
    }
    return bytes;
}

// ---- Creating ----------------------------------------------------------------------------------

// The positions, normals, tangents and indices in the sculpting space.
static part_source place_source(const part_source *source, const placement *place) {
    uint32_t count = source->shape.vertex_count;
    part_source placed = {.shape = source->shape, .normals = allocate(count, sizeof(vec3s))};
    placed.shape.positions = allocate(count, sizeof(vec3s));
    placed.tangents = source->tangents != NULL ? allocate(count, sizeof(vec4s)) : NULL;
    for (uint32_t v = 0; v < count; v++) {
        placed.shape.positions[v] = placement_position(place, source->shape.positions[v]);
        if (source->normals != NULL) {
            placed.normals[v] = placement_normal(place, source->normals[v]);
        }
        if (source->tangents != NULL) {
            placed.tangents[v] = placement_tangent(place, source->tangents[v]);
        }
    }
    uint32_t index_count = source->shape.index_count;
    placed.shape.indices = allocate(index_count, sizeof(uint32_t));
    memcpy(placed.shape.indices, source->shape.indices, index_count * sizeof(uint32_t));
    if (source->shape.primitive == DYNMESH_TRIANGLES && placement_determinant(place) < 0) {
        model_turn_triangles(placed.shape.indices, index_count);
    }
    return placed;
}

static dynmesh_status create_mesh(part *self, const part_source *source, dynmesh_error *error) {
    part_source placed = place_source(source, &self->place);
    draft plan = {.layout = {.strides = {sizeof(vec3s)},
                             .index_format = DYNMESH_INDEX_32,
                             .primitive = source->shape.primitive}};
    add_attribute(&plan, DYNMESH_NORMAL, 3, NORMAL_STREAM, placed.normals);
    add_attribute(&plan, DYNMESH_TANGENT, 4, TANGENT_STREAM, placed.tangents);
    add_uvs(&plan, source);
    add_attribute(&plan, DYNMESH_COLOR, 4, FIXED_STREAM, source->colors);
    if (source->normals != NULL) { // so it came from a file
        add_attribute(&plan, DYNMESH_CUSTOM, 3, FIXED_STREAM, source->shape.positions);
        add_attribute(&plan, DYNMESH_CUSTOM, 3, FIXED_STREAM, source->normals);
        add_attribute(&plan, DYNMESH_CUSTOM, 4, FIXED_STREAM, source->tangents);
    }
    void *fixed = interleave(&plan, FIXED_STREAM, source->shape.vertex_count);
    dynmesh_desc desc = {
        .layout = plan.layout,
        .vertices = {placed.shape.positions, placed.normals,
                     plan.layout.strides[FIXED_STREAM] > 0 ? fixed : NULL, placed.tangents},
        .vertex_count = placed.shape.vertex_count,
        .indices = placed.shape.indices,
        .index_count = placed.shape.index_count,
    };
    dynmesh_status status = dynmesh_create(&desc, &self->mesh, error);
    free(fixed);
    part_source_free(&placed);
    return status;
}

// In spatial order, the vertices under a brush are neighbours in memory too.
dynmesh_status part_create(part *self, const part_source *source, dynmesh_error *error) {
    bool created = create_mesh(self, source, error) == DYNMESH_OK &&
                   dynmesh_reorder(self->mesh, 0, NULL, error) == DYNMESH_OK;
    return created ? part_make_editable(self, error) : error->status;
}

void part_destroy(part *self) {
    dynmesh_picker_destroy(self->picker);
    dynmesh_topology_destroy(self->topology);
    dynmesh_normals_destroy(self->normals);
    dynmesh_destroy(self->mesh);
}

static dynmesh_layout layout_of(const part *self) {
    const dynmesh_snapshot *now = dynmesh_acquire(self->mesh);
    dynmesh_layout layout = now->layout;
    dynmesh_release(now);
    return layout;
}

bool part_has_usual_layout(const part *self) {
    dynmesh_layout layout = layout_of(self);
    const dynmesh_position *position = &layout.position;
    const dynmesh_attribute *normal = &layout.attributes[0];
    return layout.index_format == DYNMESH_INDEX_32 &&
           layout.strides[POSITION_STREAM] == sizeof(vec3s) &&
           layout.strides[NORMAL_STREAM] == sizeof(vec3s) && position->stream == POSITION_STREAM &&
           position->type == DYNMESH_FLOAT32 && position->components == 3 &&
           normal->semantic == DYNMESH_NORMAL && normal->stream == NORMAL_STREAM &&
           normal->type == DYNMESH_FLOAT32 && normal->components == 3;
}

static dynmesh_status create_topology(part *self, dynmesh_error *error) {
    dynmesh_topology_desc desc = {.surface = dynmesh_normals_surface(self->normals), .widen = true};
    return dynmesh_topology_create(&desc, &self->topology, error);
}

// By default the normals keep seams smooth and hard edges hard, as the mesh has them. This first
// update only fills in the normals and tangents that are zero.
dynmesh_status part_make_editable(part *self, dynmesh_error *error) {
    dynmesh_layout layout = layout_of(self);
    if (layout.primitive != DYNMESH_TRIANGLES) {
        return DYNMESH_OK;
    }
    bool has_tangents = dynmesh_find_attribute(&layout, DYNMESH_TANGENT, 0) != DYNMESH_NONE;
    dynmesh_normals_desc desc = {.tangents = has_tangents, .flip_v = has_tangents};
    dynmesh_edit *edit = NULL;
    if (dynmesh_picker_create(NULL, &self->picker, error) != DYNMESH_OK ||
        dynmesh_normals_create(&desc, &self->normals, error) != DYNMESH_OK ||
        create_topology(self, error) != DYNMESH_OK ||
        dynmesh_edit_begin(self->mesh, &edit, error) != DYNMESH_OK ||
        dynmesh_normals_update(self->normals, edit, NULL, error) != DYNMESH_OK) {
        dynmesh_edit_abort(edit);
        return error->status;
    }
    return dynmesh_edit_commit(edit, error);
}

// ---- Asking ------------------------------------------------------------------------------------

uint32_t list_capacity(const buffer *room) {
    return (uint32_t)(room->room / sizeof(uint32_t));
}

bool list_fitted(buffer *room, uint32_t count) {
    if (count <= list_capacity(room)) {
        return true;
    }
    free(room->bytes);
    *room = (buffer){allocate(count, 2 * sizeof(uint32_t)), .room = count * (2 * sizeof(uint32_t))};
    return false;
}

list part_ask(const part *self, question what, uint32_t vertex, buffer *room) {
    const dynmesh_surface *surface = dynmesh_normals_surface(self->normals);
    uint32_t count;
    do {
        uint32_t *items = (uint32_t *)room->bytes;
        uint32_t capacity = list_capacity(room);
        count = what == COPIES ? dynmesh_surface_twins(surface, vertex, capacity, items)
                : what == NEIGHBORS
                    ? dynmesh_surface_neighbors(surface, vertex, true, capacity, items)
                    : dynmesh_surface_triangles(surface, vertex, what == ALL_TRIANGLES, capacity,
                                                items);
    } while (!list_fitted(room, count));
    return (list){(const uint32_t *)room->bytes, count};
}

uint32_t part_find_vertex(const part *self, const dynmesh_snapshot *now, vec3s position) {
    const dynmesh_bounds *box = &now->bounds;
    for (int axis = 0; axis < 3; axis++) {
        if (position.raw[axis] < box->min[axis] || position.raw[axis] > box->max[axis]) {
            return DYNMESH_NONE;
        }
    }
    dynmesh_sphere there = {{position.x, position.y, position.z}, 0};
    uint32_t vertex = DYNMESH_NONE;
    dynmesh_list_result found;
    if (self->picker != NULL) {
        (void)dynmesh_picker_vertices_in_sphere(self->picker, &there, 1, &vertex, &found, NULL);
    }
    return vertex;
}
