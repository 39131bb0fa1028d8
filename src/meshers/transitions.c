// The cells beside a finer chunk. Such a cell's faces are divided as finely as their other sides
// need, the surface's lines on those faces are joined into loops, and each loop is filled.
#include "volume.h"

static const uint32_t dm_sides_apart[3] = {1, 3, 9};

// The step of the part of the chunk that runs through `at` along the axes that `along` has bits
// for.
static uint32_t step_through(const dm_volume *volume, const int32_t at[3], uint32_t along) {
    uint32_t side = DM_MIDDLE;
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (!(along >> axis & 1)) {
            side -= at[axis] == 0 ? dm_sides_apart[axis] : 0;
            side += at[axis] == (int32_t)volume->job.counts[axis] ? dm_sides_apart[axis] : 0;
        }
    }
    return volume->job.steps[side];
}

// A bit for each of the chunk's finer faces and edges that a cell lies against.
static uint32_t finer_sides_of(const dm_volume *volume, const uint32_t cell[3]) {
    static const uint32_t lower[3] = {0x1249249, 0x1C0E07, 0x1FF}; // the sides at -1 on each axis
    uint32_t sides = volume->finer;
    for (uint32_t axis = 0; axis < 3; axis++) {
        sides &= cell[axis] == 0 ? ~0U : ~lower[axis];
        sides &= cell[axis] == volume->lattice[axis] - 1
                     ? ~0U
                     : ~(lower[axis] << 2 * dm_sides_apart[axis]);
    }
    return sides;
}

static bool is_on_border(const dm_volume *volume, const uint32_t cell[3], uint32_t axis) {
    return cell[axis] == 0 || cell[axis] == volume->lattice[axis] - 1;
}

bool dynmesh__is_transition(const dm_volume *volume, const uint32_t cell[3]) {
    return finer_sides_of(volume, cell) != 0;
}

static bool has_one_sign(const dm_volume *volume, const dm_sample_box *box, uint32_t step,
                         bool solid) {
    int32_t at[3];
    for (at[2] = box->low[2]; at[2] <= box->high[2]; at[2] += (int32_t)step) {
        for (at[1] = box->low[1]; at[1] <= box->high[1]; at[1] += (int32_t)step) {
            for (at[0] = box->low[0]; at[0] <= box->high[0]; at[0] += (int32_t)step) {
                if (dm_is_solid(volume, at) != solid) {
                    return false;
                }
            }
        }
    }
    return true;
}

// Whether any of the surface is in a transition cell, which lies against these sides.
static bool needs_loops(const dm_volume *volume, const dm_sample_box *cell, uint32_t sides) {
    const bool solid = dm_is_solid(volume, cell->low);
    for (; sides; sides &= sides - 1) {
        const uint32_t side = dm_lowest_bit(sides);
        const uint32_t ways[3] = {side % 3, side / 3 % 3, side / 9};
        dm_sample_box part;
        for (uint32_t axis = 0; axis < 3; axis++) {
            part.low[axis] = ways[axis] == 2 ? cell->high[axis] : cell->low[axis];
            part.high[axis] = ways[axis] == 0 ? cell->low[axis] : cell->high[axis];
        }
        if (!has_one_sign(volume, &part, volume->job.steps[side], solid)) {
            return true;
        }
    }
    return !has_one_sign(volume, cell, volume->step, solid);
}

// ---- Vertices on the chunk's faces -------------------------------------------------------------

bool dynmesh__begin_transitions(dm_volume *volume) {
    for (uint32_t side = 0; side < DM_SIDES; side++) {
        const bool is_corner = side % 3 != 1 && side / 3 % 3 != 1 && side / 9 != 1;
        volume->finer |= (uint32_t)(!is_corner && volume->job.steps[side] < volume->step) << side;
    }
    if (!volume->finer) {
        return true;
    }
    const uint32_t *counts = volume->job.counts;
    size_t count = 0;
    for (uint32_t face = 0; face < 6; face++) {
        volume->faces[face] = count;
        count += (size_t)2 * (counts[(face / 2 + 1) % 3] + 1) * (counts[(face / 2 + 2) % 3] + 1);
    }
    uint32_t *border =
        dm_list_renew(&volume->job.allocator, &volume->border, sizeof *border, count);
    return border && memset(border, 0xFF, count * sizeof *border);
}

// Where a vertex's number is kept, or NULL if it is on no face of the chunk.
static uint32_t *slot_on_border(const dm_volume *volume, const dm_crossing *crossing) {
    const uint16_t *at = crossing->at;
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (axis != crossing->axis && (at[axis] == 0 || at[axis] == volume->job.counts[axis])) {
            uint32_t u = (axis + 1) % 3;
            uint32_t v = (axis + 2) % 3;
            return (uint32_t *)volume->border.items + volume->faces[2 * axis + (at[axis] != 0)] +
                   2 * ((size_t)at[v] * (volume->job.counts[u] + 1) + at[u]) +
                   (crossing->axis == v);
        }
    }
    return NULL;
}

void dynmesh__share_crossings(dm_volume *volume, size_t first) {
    const dm_crossing *crossings = volume->crossings.items;
    for (size_t i = first; volume->finer && i < volume->crossings.count; i++) {
        uint32_t *slot = slot_on_border(volume, &crossings[i]);
        if (slot) {
            *slot = (uint32_t)i;
        }
    }
}

// Gives DYNMESH_NONE if memory ran out, as the next one does.
static uint32_t add_crossing(dm_volume *volume, dm_crossing crossing) {
    dm_crossing *added =
        dm_list_extend(&volume->job.allocator, &volume->crossings, sizeof *added, 1);
    if (!added) {
        return DYNMESH_NONE;
    }
    *added = crossing;
    return (uint32_t)volume->crossings.count - 1;
}

static uint32_t vertex_on_edge(dm_volume *volume, const int32_t from[3], uint32_t axis,
                               uint32_t length) {
    const dm_crossing crossing = dm_find_crossing(volume, from, axis, length);
    uint32_t *slot = slot_on_border(volume, &crossing);
    if (!slot) {
        return dm_numbers_at(volume, (uint32_t)from[0] / length, (uint32_t)from[1] / length,
                             (uint32_t)from[2] / length)[axis];
    }
    if (*slot == DYNMESH_NONE) {
        *slot = add_crossing(volume, crossing);
    }
    return *slot;
}

// ---- Lines and loops ---------------------------------------------------------------------------

static uint32_t *link_from(const dm_volume *volume, uint32_t vertex) {
    return &((dm_crossing *)volume->crossings.items)[vertex].link;
}

// Walks round a square from its lowest corner, first along `u`, and links each vertex where it
// enters the solid to the one where it leaves.
static bool trace_square(dm_volume *volume, const int32_t corner[3], uint32_t u, uint32_t v,
                         uint32_t size) {
    int32_t at[3] = {corner[0], corner[1], corner[2]};
    bool solid = dm_is_solid(volume, at);
    uint32_t first_exit = DYNMESH_NONE;
    uint32_t entry = DYNMESH_NONE;
    for (uint32_t side = 0; side < 4; side++) {
        const uint32_t axis = side % 2 ? v : u;
        const uint32_t step = step_through(volume, at, 1U << axis);
        for (uint32_t walked = 0; walked < size; walked += step) {
            const int32_t before[3] = {at[0], at[1], at[2]};
            at[axis] += side < 2 ? (int32_t)step : -(int32_t)step;
            if (dm_is_solid(volume, at) == solid) {
                continue;
            }
            solid = !solid;
            uint32_t vertex = vertex_on_edge(volume, side < 2 ? before : at, axis, step);
            if (vertex == DYNMESH_NONE ||
                (solid && !dm_list_add(&volume->job.allocator, &volume->starts, vertex))) {
                return false;
            }
            if (solid) {
                entry = vertex;
            } else {
                *(entry == DYNMESH_NONE ? &first_exit : link_from(volume, entry)) = vertex;
            }
        }
    }
    if (first_exit != DYNMESH_NONE) {
        *link_from(volume, entry) = first_exit;
    }
    return true;
}

static bool trace_face(dm_volume *volume, const dm_sample_box *cell, uint32_t axis, bool upper) {
    const uint32_t u = (axis + 2 - upper) % 3; // anticlockwise, seen from outside the cell
    const uint32_t v = 3 - axis - u;
    int32_t at[3] = {0};
    at[axis] = upper ? cell->high[axis] : cell->low[axis];
    const uint32_t step = step_through(volume, at, 7 ^ 1U << axis);
    for (at[v] = cell->low[v]; at[v] < cell->high[v]; at[v] += (int32_t)step) {
        for (at[u] = cell->low[u]; at[u] < cell->high[u]; at[u] += (int32_t)step) {
            if (!trace_square(volume, at, u, v, step)) {
                return false;
            }
        }
    }
    return true;
}

// A loop is filled from a hub inside the cell, so that no new edge lies in a face, where the next
// cell could have it too. A loop of two is one line there and back, and needs no filling.
static bool fill_loop(dm_volume *volume, const dm_sample_box *cell, uint32_t start) {
    const dynmesh_allocator *allocator = &volume->job.allocator;
    const uint32_t place = (uint32_t)volume->loops.count;
    bool fits = dm_list_add(allocator, &volume->loops, 0);
    for (uint32_t vertex = start; fits && *link_from(volume, vertex) != DYNMESH_NONE;) {
        uint32_t *link = link_from(volume, vertex);
        fits = dm_list_add(allocator, &volume->loops, vertex);
        vertex = *link;
        *link = DYNMESH_NONE;
    }
    if (!fits) {
        return false;
    }
    uint32_t *loop = (uint32_t *)volume->loops.items + place;
    const uint32_t count = *loop++ = (uint32_t)volume->loops.count - place - 1;
    if (count < 3) {
        volume->loops.count = place;
        return true;
    }
    const int32_t *low = cell->low;
    const uint32_t hub = add_crossing(
        volume,
        (dm_crossing){{(uint16_t)low[0], (uint16_t)low[1], (uint16_t)low[2]}, DM_HUB, place});
    uint32_t *to = dm_list_extend(allocator, &volume->indices, sizeof *to, (size_t)3 * count);
    for (uint32_t i = 0; to && i < count; i++) {
        *to++ = hub;
        *to++ = loop[i];
        *to++ = loop[i + 1 < count ? i + 1 : 0];
    }
    return to && hub != DYNMESH_NONE;
}

static bool mesh_transition(dm_volume *volume, const uint32_t cell[3]) {
    dm_sample_box box;
    for (uint32_t axis = 0; axis < 3; axis++) {
        box.low[axis] = (int32_t)(cell[axis] * volume->step);
        box.high[axis] = box.low[axis] + (int32_t)volume->step;
    }
    const uint32_t sides = finer_sides_of(volume, cell);
    if (!sides || !needs_loops(volume, &box, sides)) {
        return true;
    }
    volume->starts.count = 0;
    bool fits = true;
    for (uint32_t face = 0; fits && face < 6; face++) {
        fits = trace_face(volume, &box, face / 2, face % 2);
    }
    for (size_t i = 0; fits && i < volume->starts.count; i++) {
        fits = fill_loop(volume, &box, ((const uint32_t *)volume->starts.items)[i]);
    }
    return fits;
}

bool dynmesh__mesh_transitions(dm_volume *volume, uint32_t z) {
    uint32_t cell[3] = {0, 0, z};
    for (; volume->finer && cell[1] < volume->lattice[1]; cell[1]++) {
        bool whole_row = is_on_border(volume, cell, 1) || is_on_border(volume, cell, 2);
        uint32_t apart = whole_row ? 1 : dm_max(volume->lattice[0] - 1, 1);
        for (cell[0] = 0; cell[0] < volume->lattice[0]; cell[0] += apart) {
            if (!mesh_transition(volume, cell)) {
                return false;
            }
        }
    }
    return true;
}
