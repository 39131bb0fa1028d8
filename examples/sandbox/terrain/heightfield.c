// The mesher for a tile with no shapes. Vertices are in rows, so a brush writes one range in each.
#include "mesher_parts.h"

enum { MAX_STEP = 1 << (LEVEL_COUNT - 1) };

// Which samples are vertices at one level, and their numbers.
typedef struct grid {
    int step;
    uint16_t before[TILE_SAMPLES][TILE_SAMPLES + 1]; // how many vertices precede each sample
} grid;

// Samples from `first` to `last`, both included.
typedef struct interval {
    int first, last;
} interval;

static bool is_vertex(const grid *self, int x, int z) {
    const bool on_edge = x == 0 || z == 0 || x == TILE_SIDE || z == TILE_SIDE;
    return on_edge || ((x | z) & (self->step - 1)) == 0;
}

// Returns how many vertices there are.
static uint32_t number_vertices(grid *self, uint32_t level) {
    self->step = level < LEVEL_COUNT ? 1 << level : MAX_STEP;
    uint16_t count = 0;
    for (int z = 0; z < TILE_SAMPLES; z++) {
        for (int x = 0; x < TILE_SAMPLES; x++) {
            self->before[z][x] = count;
            count += is_vertex(self, x, z);
        }
        self->before[z][TILE_SAMPLES] = count;
    }
    return count;
}

static void write_row(const grid *self, const tile_heights *land, interval xs, int z,
                      dynmesh_edit *edit) {
    const uint32_t first = self->before[z][xs.first];
    const uint32_t count = self->before[z][xs.last + 1] - first;
    ground_vertex *out = dynmesh_edit_overwrite_vertices(edit, 0, first, count);
    for (int x = xs.first; out != NULL && x <= xs.last; x++) {
        if (is_vertex(self, x, z)) {
            const vec3s position = {{(float)x, height_at(land, x, z), (float)z}};
            *out++ = make_ground_vertex(position, gradient_at(land, x, z), 0);
        }
    }
}

static void write_vertices(const grid *self, const mesher_input *input, interval xs, interval zs,
                           dynmesh_edit *edit) {
    tile_heights land;
    gather_heights(input, &land);
    for (int z = zs.first; z <= zs.last; z++) {
        write_row(self, &land, xs, z, edit);
    }
}

// Writes a fan over the cell whose low corner is (x, z), and returns the end of it.
static uint16_t *write_cell(const grid *self, int x, int z, uint16_t *out) {
    static const int sides[4][2] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}}; // anticlockwise from above
    // A coarse cell's hub is off the tile's edges, or it would be in line with their vertices.
    const int inset = self->step > 1 ? self->step : 0;
    const uint16_t hub = self->before[z == 0 ? inset : z][x == 0 ? inset : x];
    uint16_t previous = self->before[z][x];
    for (int i = 0; i < 4 * self->step; i++) {
        x += sides[i / self->step][0];
        z += sides[i / self->step][1];
        if (!is_vertex(self, x, z)) {
            continue;
        }
        const uint16_t next = self->before[z][x];
        if (previous != hub && next != hub) {
            *out++ = hub;
            *out++ = previous;
            *out++ = next;
        }
        previous = next;
    }
    return out;
}

bool mesher_build_heightfield(const mesher_input *input, dynmesh_edit *edit) {
    grid cells;
    const uint32_t vertex_count = number_vertices(&cells, input->level);
    // By Euler's formula, for a disc with this many vertices on its rim.
    const uint32_t index_count = 3 * ((2 * vertex_count) - (4 * TILE_SIDE) - 2);
    dynmesh_edit_resize(edit, vertex_count, index_count);
    const interval all = {0, TILE_SIDE};
    write_vertices(&cells, input, all, all, edit);
    uint16_t *out = dynmesh_edit_overwrite_indices(edit, 0, index_count);
    if (out == NULL) {
        return false;
    }
    for (int z = 0; z < TILE_SIDE; z += cells.step) {
        for (int x = 0; x < TILE_SIDE; x += cells.step) {
            out = write_cell(&cells, x, z, out);
        }
    }
    return finish_mesh(edit, MESH_HEIGHTFIELD);
}

// A height is also in the normals of the samples beside it.
static interval dependents(const dynmesh_bounds *region, int axis) {
    return (interval){(int)glm_clamp(ceilf(region->min[axis]) - 1, 0, TILE_SAMPLES),
                      (int)glm_clamp(floorf(region->max[axis]) + 1, -1, TILE_SIDE)};
}

void mesher_update_heightfield(const mesher_input *input, const dynmesh_bounds *region,
                               dynmesh_edit *edit) {
    const interval xs = dependents(region, 0);
    const interval zs = dependents(region, 2);
    if (xs.first <= xs.last && zs.first <= zs.last) {
        grid cells;
        number_vertices(&cells, input->level);
        write_vertices(&cells, input, xs, zs, edit);
    }
}
