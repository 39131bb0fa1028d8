// dynmesh meshes the lattice as if it were square, and then each vertex is moved into place.
//
// Sample (x, k, z) is k + 0.5 above the heightfield, so it is in rock if k is negative, unless a
// shape says otherwise. The lattice holds only signs. Each vertex and its normal come from the
// field itself, since on a steep slope the shear makes edges too long to interpolate along.
#include "volume.h"

#include "field.h"
#include "support.h"

#include <dynmesh/meshers.h>
#include <stdlib.h>
#include <string.h>

enum {
    K_REACH = (2 * HEIGHT_REACH) + MAX_SHAPE_RADIUS + SHAPE_FRINGE,
    ROCK = -1,
    AIR = 1,
    MAX_REFINEMENTS = 12,
};

#define TOLERANCE 0.004F // of the field at a vertex
#define END_GAP 0.01F    // keeps a vertex off the samples, where triangles would have no area

// Values of k, both included. It is empty if `low` is above `high`.
typedef struct span {
    int low, high;
} span;

typedef struct column {
    span touched; // where a shape may have changed a sign
    field nearby; // the shapes that reach the column or its edges
} column;

typedef struct volume {
    const mesher_input *input;
    const tile_heights *land;
    int z; // of the row
    column row[TILE_SAMPLES];
    span layers;                                                 // those of `signs` that are filled
    int8_t signs[(2 * K_REACH) + 3][TILE_SAMPLES][TILE_SAMPLES]; // [k][z][x]
} volume;

// From a sample in the row to the one that is `step` from it.
typedef struct edge {
    int x, k, z;
    int step[3];
} edge;

typedef struct spot {
    vec3s local;
    vec3s world;
    float altitude;
} spot;

// ---- The lattice -------------------------------------------------------------------------------

static float height_at(const volume *self, int x, int z) {
    return self->land->samples[z + 1][x + 1].y;
}

static float rise_along(const volume *self, edge line) {
    return height_at(self, line.x + line.step[0], line.z + line.step[2]) -
           height_at(self, line.x, line.z);
}

// Whole metres are summed first, so that both tiles at a border get the same bits.
static spot along(const volume *self, edge line, float t) {
    const float dx = (float)line.step[0] * t;
    const float dz = (float)line.step[2] * t;
    const float altitude = (float)line.k + 0.5F + ((float)line.step[1] * t);
    const float y = height_at(self, line.x, line.z) + (rise_along(self, line) * t) + altitude;
    const tile at = self->input->at;
    return (spot){
        .local = {{(float)line.x + dx, y, (float)line.z + dz}},
        .world = {{(float)((at.x * TILE_SIDE) + line.x) + dx, y,
                   (float)((at.z * TILE_SIDE) + line.z) + dz}},
        .altitude = altitude,
    };
}

static float value_along(const volume *self, edge line, float t) {
    const spot here = along(self, line, t);
    return field_at(&self->row[line.x].nearby, here.world, here.altitude, NULL);
}

static span joined(span a, span b) {
    return (span){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

// The samples within `half` of a height above sample 0.
static span samples_around(float middle, float half) {
    return (span){(int)glm_clamp(ceilf(middle - half), -K_REACH, K_REACH),
                  (int)glm_clamp(floorf(middle + half), -K_REACH, K_REACH)};
}

static void choose_shapes(volume *self, int x) {
    column *out = &self->row[x];
    const dynmesh_snapshot *sheet = self->input->shapes;
    const vec3s foot = along(self, (edge){.x = x, .z = self->z}, 0).world;
    field *nearby = &out->nearby;
    nearby->shapes = sheet->vertices[0];
    nearby->count = 0;
    out->touched = (span){K_REACH, -K_REACH};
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

static void enter_row(volume *self, int z) {
    self->z = z;
    for (int x = 0; x < TILE_SAMPLES; x++) {
        choose_shapes(self, x);
    }
}

// ---- Signs -------------------------------------------------------------------------------------

static int8_t *layer_at(volume *self, int k) {
    return (int8_t *)self->signs[K_REACH + 1 + k];
}

// Makes the layers reach past `touched`, with the signs that they have where there is no shape.
static void add_layers(volume *self, span touched) {
    while (self->layers.low >= touched.low) {
        memset(layer_at(self, --self->layers.low), ROCK, sizeof(self->signs[0]));
    }
    while (self->layers.high <= touched.high) {
        memset(layer_at(self, ++self->layers.high), AIR, sizeof(self->signs[0]));
    }
}

static void sample_signs(volume *self) {
    self->layers = (span){0, -1};
    add_layers(self, self->layers);
    for (int z = 0; z < TILE_SAMPLES; z++) {
        enter_row(self, z);
        for (int x = 0; x < TILE_SAMPLES; x++) {
            const span touched = self->row[x].touched;
            add_layers(self, touched);
            for (int k = touched.low; k <= touched.high; k++) {
                const float value = value_along(self, (edge){.x = x, .k = k, .z = z}, 0);
                layer_at(self, k)[(z * TILE_SAMPLES) + x] = value < 0 ? ROCK : AIR;
            }
        }
    }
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

// The gradient of y minus the height: a normal whose y is 1.
static vec3s gradient_at(const volume *self, int x, int z) {
    return (vec3s){{(height_at(self, x - 1, z) - height_at(self, x + 1, z)) / 2, 1,
                    (height_at(self, x, z - 1) - height_at(self, x, z + 1)) / 2}};
}

static int16_t snorm(float value) {
    return (int16_t)((glm_clamp(value, -1, 1) * INT16_MAX) + copysignf(0.5F, value));
}

static ground_vertex vertex_on(const volume *self, edge line) {
    const float gap = END_GAP / glm_max(1, fabsf(rise_along(self, line)) / 4);
    const float t = glm_clamp(find_crossing(self, line), gap, 1 - gap);
    const spot here = along(self, line, t);
    vec3s gradient =
        glms_vec3_lerp(gradient_at(self, line.x, line.z),
                       gradient_at(self, line.x + line.step[0], line.z + line.step[2]), t);
    field_at(&self->row[line.x].nearby, here.world, here.altitude, &gradient);
    const float length = glms_vec3_norm(gradient);
    const vec3s normal = length > 1e-6F ? glms_vec3_divs(gradient, length) : (vec3s){{0, 1, 0}};
    return (ground_vertex){
        .position = here.local,
        .normal = {snorm(normal.x), snorm(normal.y), snorm(normal.z)},
        .depth = snorm(-here.altitude / GROUND_DEPTH_RANGE),
    };
}

// Each vertex comes half way along the edge that it belongs on.
static void place_vertices(volume *self, dynmesh_edit *edit) {
    const uint32_t count = dynmesh_edit_vertex_count(edit);
    ground_vertex *vertices = dynmesh_edit_write_vertices(edit, 0, 0, count);
    for (uint32_t i = 0; vertices != NULL && i < count; i++) {
        const vec3s at = vertices[i].position;
        edge line = {.x = (int)at.x, .k = self->layers.low + (int)at.y, .z = (int)at.z};
        for (int axis = 0; axis < 3; axis++) {
            line.step[axis] = at.raw[axis] > floorf(at.raw[axis]);
        }
        if (line.z != self->z) {
            enter_row(self, line.z);
        }
        vertices[i] = vertex_on(self, line);
    }
}

void volume_mesh(const mesher_input *input, const tile_heights *land, dynmesh_edit *edit) {
    volume *self = allocate(1, sizeof(*self));
    self->input = input;
    self->land = land;
    sample_signs(self);
    const dynmesh_volume_desc desc = {
        .cells = {.counts = {TILE_SIDE, (uint32_t)(self->layers.high - self->layers.low),
                             TILE_SIDE},
                  .widen = true},
        .field = {.data = layer_at(self, self->layers.low),
                  .type = DYNMESH_INT8,
                  .strides = {1, sizeof(self->signs[0]), TILE_SAMPLES}},
    };
    if (dynmesh_mesh_volume(edit, &desc, NULL) == DYNMESH_OK) {
        place_vertices(self, edit);
    }
    free(self);
}
