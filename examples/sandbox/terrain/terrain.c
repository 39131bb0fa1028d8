// The host of a dynmesh_world. A chunk's data is snapshots of its sheets, so a capture copies
// nothing, and an edit swaps one snapshot for the next.
#include "mesher.h"
#include "support.h"
#include "terrain_tile.h"

#include <stdlib.h>
#include <string.h>

struct terrain {
    document *source;
    dynmesh_world *world;
    terrain_change *changes;
    uint32_t change_count;
    uint32_t change_capacity;
};

// ---- Reporting changes -------------------------------------------------------------------------

static void report(terrain *self, terrain_change change) {
    if (self->change_count == self->change_capacity) {
        self->change_capacity *= 2;
        terrain_change *larger = allocate(self->change_capacity, sizeof(*larger));
        memcpy(larger, self->changes, self->change_count * sizeof(*larger));
        free(self->changes);
        self->changes = larger;
    }
    self->changes[self->change_count++] = change;
}

// The change spans every y, since a height moves the whole of its column in the sheared lattice,
// and a shape can change which floor is the one below.
static void tile_published(void *user, const dynmesh_chunk *chunk) {
    dynmesh_bounds region = {.min[1] = -TERRAIN_CEILING, .max[1] = TERRAIN_CEILING};
    for (int axis = 0; axis < 3; axis += 2) {
        region.min[axis] = (float)chunk->origin[axis] + chunk->changed.min[axis];
        region.max[axis] = (float)chunk->origin[axis] + chunk->changed.max[axis];
    }
    report(user, (terrain_change){.at = {chunk->coord.x, chunk->coord.z}, .region = region});
}

static void tile_withdrawn(void *user, dynmesh_coord coord, void *data) {
    (void)data;
    report(user, (terrain_change){.at = {coord.x, coord.z}, .gone = true});
}

// ---- Loading -----------------------------------------------------------------------------------

static dynmesh_status load_tile(void *user, dynmesh_coord coord, void **data, size_t *size,
                                dynmesh_error *error) {
    (void)error;
    const terrain *self = user;
    const tile at = {coord.x, coord.z};
    terrain_tile *loaded = allocate(1, sizeof(*loaded));
    loaded->heights = document_read(self->source, at, SHEET_HEIGHTS);
    loaded->shapes = document_read(self->source, at, SHEET_SHAPES);
    *data = loaded;
    *size = (loaded->heights->vertex_count * sizeof(vec3s)) +
            (loaded->shapes->vertex_count * sizeof(shape));
    return DYNMESH_OK;
}

static void unload_tile(void *user, dynmesh_coord coord, void *data) {
    (void)user;
    (void)coord;
    terrain_tile *loaded = data;
    dynmesh_release(loaded->heights);
    dynmesh_release(loaded->shapes);
    free(loaded);
}

static void follow_document(void *user, const document_change *change) {
    terrain *self = user;
    if (change->which == SHEET_PROPS) {
        return;
    }
    terrain_tile *loaded = terrain_find_tile(self, change->at);
    if (loaded != NULL) {
        const dynmesh_snapshot **held =
            change->which == SHEET_HEIGHTS ? &loaded->heights : &loaded->shapes;
        dynmesh_release(*held);
        *held = dynmesh_retain(change->now);
    }
    // A little more, so that rounding cannot hide a shape from a tile that only just lists it.
    const double slack = 0.01;
    const dynmesh_bounds *box = &change->region;
    const double min[3] = {box->min[0] - slack, box->min[1], box->min[2] - slack};
    const double max[3] = {box->max[0] + slack, box->max[1], box->max[2] + slack};
    dynmesh_error error;
    if (dynmesh_world_mark_dirty(self->world, min, max, &error) != DYNMESH_OK) {
        complain("cannot show an edit: %s", error.message);
    }
}

// ---- Meshing -----------------------------------------------------------------------------------

// It borrows the snapshots.
static mesher_input input_for(dynmesh_coord coord, void *const data[27], const uint8_t levels[27]) {
    const terrain_tile *own = data[DYNMESH_NEIGHBOR(0, 0, 0)];
    mesher_input input = {.at = {coord.x, coord.z},
                          .level = levels[DYNMESH_NEIGHBOR(0, 0, 0)],
                          .shapes = own->shapes};
    for (int i = 0; i < 9; i++) {
        const terrain_tile *beside = data[DYNMESH_NEIGHBOR((i % 3) - 1, 0, (i / 3) - 1)];
        input.heights[i / 3][i % 3] = beside->heights;
    }
    return input;
}

static dynmesh_status capture_tile(void *user, const dynmesh_capture_args *args, void **input,
                                   dynmesh_error *error) {
    (void)user;
    (void)error;
    mesher_input *captured = allocate(1, sizeof(*captured));
    *captured = input_for(args->coord, args->data, args->levels);
    for (int i = 0; i < 9; i++) {
        dynmesh_retain(captured->heights[i / 3][i % 3]);
    }
    dynmesh_retain(captured->shapes);
    *input = captured;
    return DYNMESH_OK;
}

static void free_input(void *user, void *input) {
    (void)user;
    mesher_input *captured = input;
    for (int i = 0; i < 9; i++) {
        dynmesh_release(captured->heights[i / 3][i % 3]);
    }
    dynmesh_release(captured->shapes);
    free(captured);
}

static dynmesh_status build_tile(void *user, const dynmesh_build_args *args, dynmesh_error *error) {
    (void)user;
    return mesher_build(args->input, args->edit, error);
}

static dynmesh_status amend_tile(void *user, const dynmesh_amend_args *args, dynmesh_error *error) {
    (void)user;
    const mesher_input input = input_for(args->coord, args->data, args->levels);
    return mesher_amend(&input, &args->region, args->edit, error);
}

// ---- The terrain -------------------------------------------------------------------------------

terrain *terrain_create(const terrain_desc *desc) {
    terrain *self = allocate(1, sizeof(*self));
    const dynmesh_world_desc world = {
        .host = {.load = load_tile,
                 .capture = capture_tile,
                 .build = build_tile,
                 .amend = amend_tile,
                 .free_input = free_input,
                 .published = tile_published,
                 .withdrawn = tile_withdrawn,
                 .unload = unload_tile,
                 .user = self},
        .layout = mesher_layout(),
        .gpu = desc->gpu,
        .chunk_size = {TILE_SIDE, TILE_SIDE, TILE_SIDE},
        .margin = TILE_MARGIN,
        .grid = DYNMESH_GRID_2D,
        .discard_edits = true, // the document keeps them, and a tile is loaded from it
        .load_radius = desc->radius,
        .level_radii = {3, 5, 8},
        .independent_levels = true,
        .thread_count = desc->thread_count,
        .max_jobs = 16,
    };
    dynmesh_error error;
    if (dynmesh_world_create(&world, &self->world, &error) != DYNMESH_OK) {
        complain("cannot create the terrain: %s", error.message);
        free(self);
        return NULL;
    }
    self->source = desc->source;
    self->change_capacity = 16;
    self->changes = allocate(self->change_capacity, sizeof(*self->changes));
    document_listen(self->source, follow_document, self);
    return self;
}

void terrain_destroy(terrain *self) {
    if (self == NULL) {
        return;
    }
    document_stop_listening(self->source, self);
    dynmesh_world_destroy(self->world);
    free(self->changes);
    free(self);
}

bool terrain_update(terrain *self, vec3s eye) {
    self->change_count = 0;
    const double viewer[3] = {eye.x, eye.y, eye.z};
    dynmesh_error error;
    if (dynmesh_world_update(self->world, viewer, 1, &error) != DYNMESH_OK) {
        complain("cannot update the terrain: %s", error.message);
        return false;
    }
    return true;
}

dynmesh_world *terrain_world(const terrain *self) {
    return self->world;
}

const terrain_change *terrain_changes(const terrain *self, uint32_t *count) {
    *count = self->change_count;
    return self->changes;
}
