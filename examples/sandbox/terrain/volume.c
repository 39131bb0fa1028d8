// The mesher for a tile with shapes: marching cubes, two rows of columns at a time.
//
// Sample (x, k, z) is k + 0.5 above the heightfield, so it is in rock if k is negative, unless a
// shape says otherwise. The lattice gives only signs. Each vertex and its normal come from the
// field itself, since on a steep slope the shear makes edges too long to interpolate along.
#include "cube.h"
#include "field.h"
#include "mesher_parts.h"

#include <stdlib.h>

enum {
    K_REACH = (2 * HEIGHT_REACH) + MAX_SHAPE_RADIUS + SHAPE_FRINGE,
    K_COUNT = (2 * K_REACH) + 3,
    K_ZERO = K_REACH + 1, // where k = 0 is stored
    MAX_REFINEMENTS = 12,
};

#define TOLERANCE 0.004F // of the field at a vertex
#define END_GAP 0.01F    // keeps a vertex off the samples, where triangles would have no area

// Values of k, both included. It is empty if `low` is above `high`.
typedef struct span {
    int low, high;
} span;

static const span no_span = {K_COUNT, -K_COUNT};

typedef struct column {
    int x, z;
    span touched; // where a shape may have changed a sign
    bool rock[K_COUNT];
    uint32_t vertices[K_COUNT][3]; // on the edges that start at each sample, by axis
    field nearby;                  // the shapes that reach the column or its edges
} column;

typedef struct volume {
    const mesher_input *input;
    dynmesh_edit *edit;
    bool failed;
    tile_heights land;
    column rows[2][TILE_SAMPLES];
} volume;

// From sample k of one column to the next sample up, or to sample k of another.
typedef struct edge {
    const column *from;
    const column *to;
    int k;
} edge;

typedef struct spot {
    vec3s local;
    vec3s world;
    float altitude;
} spot;

// ---- Signs -------------------------------------------------------------------------------------

static span joined(span a, span b) {
    return (span){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

static column *column_at(volume *self, int x, int z) {
    return &self->rows[z & 1][x];
}

static bool is_rock(const column *self, int k) {
    return k >= self->touched.low && k <= self->touched.high ? self->rock[K_ZERO + k] : k < 0;
}

// Whole metres are summed first, so that both tiles at a border get the same bits.
static spot along(const volume *self, edge line, float t) {
    const column *from = line.from;
    const float dx = (float)(line.to->x - from->x) * t;
    const float dz = (float)(line.to->z - from->z) * t;
    const float altitude = (float)line.k + 0.5F + (line.to == from ? t : 0);
    const float y = glm_lerp(height_at(&self->land, from->x, from->z),
                             height_at(&self->land, line.to->x, line.to->z), t) +
                    altitude;
    const tile at = self->input->at;
    return (spot){
        .local = {{(float)from->x + dx, y, (float)from->z + dz}},
        .world = {{(float)((at.x * TILE_SIDE) + from->x) + dx, y,
                   (float)((at.z * TILE_SIDE) + from->z) + dz}},
        .altitude = altitude,
    };
}

static float value_along(const volume *self, edge line, float t) {
    const spot here = along(self, line, t);
    return field_at(&line.from->nearby, here.world, here.altitude, NULL);
}

// The samples within `half` of a height above sample 0.
static span samples_around(float middle, float half) {
    return (span){(int)glm_clamp(ceilf(middle - half), -K_REACH, K_REACH),
                  (int)glm_clamp(floorf(middle + half), -K_REACH, K_REACH)};
}

static void choose_shapes(const volume *self, column *out) {
    const dynmesh_snapshot *sheet = self->input->shapes;
    const vec3s foot = along(self, (edge){out, out, 0}, 0).world;
    field *nearby = &out->nearby;
    nearby->shapes = sheet->vertices[0];
    nearby->count = 0;
    out->touched = no_span;
    for (uint32_t i = 0; i < sheet->vertex_count && i < MAX_SHAPES; i++) {
        const vec3s offset = glms_vec3_sub(nearby->shapes[i].center, foot);
        const float radius = fabsf(nearby->shapes[i].radius);
        const float aside = (offset.x * offset.x) + (offset.z * offset.z);
        if (aside < glm_pow2(radius + SHAPE_FRINGE + 1)) {
            nearby->chosen[nearby->count++] = (uint16_t)i;
        }
        const float chord = glm_pow2(radius + FIELD_BLEND) - aside;
        if (chord > 0) {
            out->touched = joined(out->touched, samples_around(offset.y, sqrtf(chord)));
        }
    }
}

static void sample_column(volume *self, int x, int z) {
    column *out = column_at(self, x, z);
    out->x = x;
    out->z = z;
    choose_shapes(self, out);
    for (int k = out->touched.low; k <= out->touched.high; k++) {
        out->rock[K_ZERO + k] = value_along(self, (edge){out, out, k}, 0) < 0;
    }
}

// The layers from k to k + 1 in which a sign can change are the heightfield's own, -1, and those
// that have a touched sample. This steps through them from below -K_REACH, and ends at K_COUNT.
static int next_layer(span touched, int k) {
    const int shaped = k < touched.low - 1 ? touched.low - 1 : k + 1;
    const int next = shaped <= touched.high ? shaped : K_COUNT;
    return k < -1 && next > -1 ? -1 : next;
}

static int first_layer(span touched) {
    return next_layer(touched, -K_COUNT);
}

// ---- Vertices ----------------------------------------------------------------------------------

// Where the field is zero, by false position. Halving the end that stays keeps it from stalling.
// On an edge that no shape has changed, the first guess is exactly the heightfield.
static float find_crossing(const volume *self, edge line) {
    float kept = 0;
    float kept_value = value_along(self, line, 0);
    float t = 1;
    float value = value_along(self, line, 1);
    for (int i = 0; i < MAX_REFINEMENTS && fabsf(value) > TOLERANCE && value != kept_value; i++) {
        const float guess = glm_lerp(t, kept, value / (value - kept_value));
        const float found = value_along(self, line, guess);
        if ((found < 0) != (value < 0)) {
            kept = t;
            kept_value = value;
        } else {
            kept_value /= 2;
        }
        t = guess;
        value = found;
    }
    return t;
}

static uint32_t add_vertex(volume *self, ground_vertex vertex) {
    uint32_t number = 0;
    ground_vertex *out = dynmesh_edit_append_vertices(self->edit, 1, &number);
    if (out != NULL) {
        *out = vertex;
    }
    self->failed |= out == NULL;
    return number;
}

static ground_vertex vertex_on(const volume *self, edge line) {
    const float rise = height_at(&self->land, line.to->x, line.to->z) -
                       height_at(&self->land, line.from->x, line.from->z);
    const float gap = END_GAP / glm_max(1, fabsf(rise) / 4);
    const float t = glm_clamp(find_crossing(self, line), gap, 1 - gap);
    const spot here = along(self, line, t);
    vec3s gradient = glms_vec3_lerp(gradient_at(&self->land, line.from->x, line.from->z),
                                    gradient_at(&self->land, line.to->x, line.to->z), t);
    field_at(&line.from->nearby, here.world, here.altitude, &gradient);
    return make_ground_vertex(here.local, gradient, -here.altitude);
}

// Puts a vertex on each edge between two columns that the surface crosses. For the upright edges
// they are the same column.
static void cross_edges(volume *self, column *from, const column *to, int axis) {
    const span touched = joined(from->touched, to->touched);
    for (int k = first_layer(touched); k < K_COUNT; k = next_layer(touched, k)) {
        if (is_rock(from, k) != is_rock(to, from == to ? k + 1 : k)) {
            from->vertices[K_ZERO + k][axis] =
                add_vertex(self, vertex_on(self, (edge){from, to, k}));
        }
    }
}

// ---- Triangles ---------------------------------------------------------------------------------

static uint32_t add_middle(volume *self, const uint32_t *ring, uint32_t count) {
    vec3s position = glms_vec3_zero();
    vec3s normal = glms_vec3_zero();
    float depth = 0;
    for (uint32_t i = 0; i < count; i++) {
        const ground_vertex *corner = dynmesh_edit_read_vertices(self->edit, 0, ring[i], 1);
        if (corner == NULL) {
            return 0;
        }
        position = glms_vec3_add(position, corner->position);
        for (int axis = 0; axis < 3; axis++) {
            normal.raw[axis] += (float)corner->normal[axis];
        }
        depth += (float)corner->depth * GROUND_DEPTH_RANGE / INT16_MAX;
    }
    const float share = (float)count;
    return add_vertex(self,
                      make_ground_vertex(glms_vec3_divs(position, share), normal, depth / share));
}

// A polygon of six or more can cross one face twice. A fan from its corner could then lie in that
// face, on top of the next cell's, so it gets a vertex in the middle.
static void add_polygon(volume *self, const uint32_t *ring, uint32_t count) {
    const bool large = count >= 6;
    const uint32_t hub = large ? add_middle(self, ring, count) : ring[0];
    const uint32_t first = large ? 0 : 1;
    const uint32_t end = count - first;
    uint32_t *out = dynmesh_edit_append_indices(self->edit, 3 * (end - first), NULL);
    for (uint32_t i = first; out != NULL && i < end; i++) {
        *out++ = hub;
        *out++ = ring[i];
        *out++ = ring[i + 1 < count ? i + 1 : 0];
    }
}

// `posts` has the column of each corner.
static void mesh_cell(volume *self, const column *const posts[CUBE_CORNERS], int k) {
    unsigned rock = 0;
    for (int corner = 0; corner < CUBE_CORNERS; corner++) {
        rock |= (unsigned)is_rock(posts[corner], k + (corner >> 1 & 1)) << corner;
    }
    if (rock == 0 || rock == UINT8_MAX) {
        return;
    }
    cube_polygon polygons[4];
    const uint32_t count = cube_polygons(rock, polygons);
    for (const cube_polygon *polygon = polygons; polygon < polygons + count; polygon++) {
        uint32_t ring[CUBE_EDGES] = {0};
        for (uint32_t i = 0; i < polygon->count; i++) {
            const cube_edge crossed = polygon->edges[i];
            const int layer = k + (crossed.corner >> 1 & 1);
            ring[i] = posts[crossed.corner]->vertices[K_ZERO + layer][crossed.axis];
        }
        add_polygon(self, ring, polygon->count);
    }
}

static void mesh_stack(volume *self, int x, int z) {
    const column *posts[CUBE_CORNERS];
    span touched = no_span;
    for (int corner = 0; corner < CUBE_CORNERS; corner++) {
        posts[corner] = column_at(self, x + (corner & 1), z + (corner >> 2));
        touched = joined(touched, posts[corner]->touched);
    }
    for (int k = first_layer(touched); k < K_COUNT; k = next_layer(touched, k)) {
        mesh_cell(self, posts, k);
    }
}

// Samples row z, and meshes the cells between it and the row before.
static void mesh_row(volume *self, int z) {
    for (int x = 0; x < TILE_SAMPLES; x++) {
        sample_column(self, x, z);
        column *here = column_at(self, x, z);
        cross_edges(self, here, here, 1);
        if (x > 0) {
            cross_edges(self, column_at(self, x - 1, z), here, 0);
        }
        if (z > 0) {
            cross_edges(self, column_at(self, x, z - 1), here, 2);
        }
        if (x > 0 && z > 0) {
            mesh_stack(self, x - 1, z - 1);
        }
    }
}

bool mesher_build_volume(const mesher_input *input, dynmesh_edit *edit) {
    // It is large, but only the layers that are visited are ever written or read.
    volume *self = malloc(sizeof(*self));
    if (self == NULL) {
        return false;
    }
    self->input = input;
    self->edit = edit;
    self->failed = dynmesh_edit_set_index_format(edit, DYNMESH_INDEX_32) != DYNMESH_OK;
    gather_heights(input, &self->land);
    for (int z = 0; z < TILE_SAMPLES && !self->failed; z++) {
        mesh_row(self, z);
    }
    free(self);
    if (dynmesh_edit_vertex_count(edit) <= UINT16_MAX) {
        dynmesh_edit_set_index_format(edit, DYNMESH_INDEX_16);
    }
    return finish_mesh(edit, MESH_VOLUME);
}
