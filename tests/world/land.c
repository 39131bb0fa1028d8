#include "world/land.h"

#include <math.h>
#include <sched.h>

typedef struct vertex {
    float position[3];
    uint32_t counter, digest;
} vertex;

typedef struct input {
    cell *cell;
    uint32_t counters[27];
} input;

static bool same(dynmesh_coord a, dynmesh_coord b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static dynmesh_coord neighbor(dynmesh_coord c, int i) {
    return AT(c.x + i % 3 - 1, c.y + i / 3 % 3 - 1, c.z + i / 9 - 1);
}

static bool exists(const land *t, dynmesh_coord c) {
    if (t->desc.grid == DYNMESH_GRID_2D) {
        return c.y == 0;
    }
    return !t->desc.layer_count || (uint32_t)(c.y - t->desc.first_layer) < t->desc.layer_count;
}

cell *land_cell(land *t, dynmesh_coord coord) {
    rng hash = {(uint32_t)coord.x * 73856093U ^ (uint32_t)coord.y * 19349663U ^ (uint32_t)coord.z};
    size_t i = random_below(&hash, COUNT_OF(t->table));
    while (t->table[i] && !same(t->table[i]->coord, coord)) {
        i = (i + 1) % COUNT_OF(t->table);
    }
    if (!t->table[i]) {
        require(t->cell_count < MAX_CELLS);
        t->table[i] = &t->cells[t->cell_count++];
        t->table[i]->coord = coord;
    }
    return t->table[i];
}

static uint32_t digest(const uint32_t *counters, const uint8_t *levels) {
    uint32_t sum = 0;
    for (int i = 0; i < 27; i++) {
        sum = sum * 1000003U + counters[i] * 16 + levels[i];
    }
    return sum;
}

// ---- Callbacks ---------------------------------------------------------------------------------

static bool fails(land *t, int callback, dynmesh_error *error) {
    unsigned call = ++t->calls[callback];
    unsigned every = t->fail_every[callback];
    if (!every || call % every) {
        return false;
    }
    memcpy(error->message, "on cue", sizeof "on cue");
    return true;
}

bool land_is_home(dynmesh_coord coord) {
    return same(coord, HOME);
}

bool land_is_west(dynmesh_coord coord) {
    return coord.x < 50;
}

static dynmesh_status answer(land *t, int callback, dynmesh_coord coord, dynmesh_error *error) {
    if (fails(t, callback, error)) {
        return callback == LOAD ? t->load_failure : DYNMESH_HOST_FAILED;
    }
    return t->refuses && t->refuses(coord) ? t->refusal[callback] : DYNMESH_OK;
}

static dynmesh_status on_load(void *user, dynmesh_coord coord, void **data, size_t *size,
                              dynmesh_error *error) {
    land *t = user;
    cell *c = land_cell(t, coord);
    require(exists(t, coord) && !c->loaded);
    if (t->meddle) {
        t->meddle(t, coord);
    }
    dynmesh_status status = answer(t, LOAD, coord, error);
    if (status) {
        return status;
    }
    c->loaded = true;
    c->live = c->disk;
    *data = c;
    *size = DATA_SIZE;
    return DYNMESH_OK;
}

static dynmesh_status on_capture(void *user, const dynmesh_capture_args *args, void **result,
                                 dynmesh_error *error) {
    land *t = user;
    dynmesh_status status = answer(t, CAPTURE, args->coord, error);
    if (status) {
        return status;
    }
    input copy = {.cell = land_cell(t, args->coord)};
    for (int i = 0; i < 27; i++) {
        const cell *c = args->data[i];
        dynmesh_coord at = neighbor(args->coord, i);
        require(exists(t, at) ? c && c->loaded && same(c->coord, at) : !c);
        copy.counters[i] = c ? c->live : 0;
    }
    *result = malloc(sizeof copy);
    require(*result);
    memcpy(*result, &copy, sizeof copy);
    copy.cell->inputs++;
    t->captured = args->coord;
    return DYNMESH_OK;
}

static void add_quad(const dynmesh_build_args *args, const input *in) {
    static const uint16_t indices[6] = {0, 2, 1, 1, 2, 3};
    vertex quad[4];
    for (int i = 0; i < 4; i++) {
        quad[i] = (vertex){{i & 1 ? SIDE : 0, 1, i & 2 ? SIDE : 0},
                           in->counters[13],
                           digest(in->counters, args->levels)};
    }
    for (int i = 0; i < 27; i++) {
        uint32_t *nine = &quad[1 + i / 9].counter;
        *nine = (i % 9 ? *nine : 0) | (uint32_t)args->levels[i] << 3 * (i % 9);
    }
    // A failure spoils the edit, which is for the world to notice.
    dynmesh_edit_resize(args->edit, 4, 6);
    dynmesh_edit_copy_vertices(args->edit, 0, 0, 4, quad, 0);
    dynmesh_edit_copy_indices(args->edit, 0, 6, indices);
}

static dynmesh_status on_build(void *user, const dynmesh_build_args *args, dynmesh_error *error) {
    land *t = user;
    const input *in = args->input;
    t->meshing++;
    while (t->gate_shut) {
        sched_yield();
    }
    if (in->counters[13] != HOLLOW) {
        add_quad(args, in);
    }
    dynmesh_status status = answer(t, MESH, args->coord, error);
    t->meshing--;
    return status;
}

dynmesh_status land_amend(void *user, const dynmesh_amend_args *args, dynmesh_error *error) {
    uint32_t counters[27];
    for (int i = 0; i < 27; i++) {
        const cell *c = args->data[i];
        require(exists(user, neighbor(args->coord, i)) ? c && c->loaded : !c);
        counters[i] = c ? c->live : 0;
    }
    cell *own = land_cell(user, args->coord);
    own->region = args->region;
    if (counters[13] == HOLLOW || !dynmesh_edit_vertex_count(args->edit)) {
        return DYNMESH_NEEDS_REBUILD;
    }
    vertex *first = dynmesh_edit_write_vertices(args->edit, 0, 0, 1);
    if (first) {
        first->counter = counters[13];
        first->digest = digest(counters, args->levels);
    }
    if (first && own->amends_badly) {
        memset(first->position, 0xFF, sizeof first->position);
    }
    return answer(user, AMEND, args->coord, error);
}

static void on_free_input(void *user, void *in) {
    (void)user;
    ((input *)in)->cell->inputs--;
    free(in);
}

static void on_published(void *user, const dynmesh_chunk *chunk) {
    land *t = user;
    require(chunk->mesh && chunk->data == land_cell(t, chunk->coord));
    require(chunk->state == DYNMESH_CHUNK_EMPTY || chunk->state == DYNMESH_CHUNK_READY);
    t->readies++;
    land_cell(t, chunk->coord)->ready = true;
    if (t->meddle) {
        t->meddle(t, chunk->coord);
    }
}

static void on_withdrawn(void *user, dynmesh_coord coord, void *data) {
    cell *c = data;
    require(c->ready && same(c->coord, coord) && land_state(user, coord) == DYNMESH_CHUNK_ABSENT);
    c->ready = false;
}

static dynmesh_status on_save(void *user, dynmesh_coord coord, void *data, dynmesh_error *error) {
    cell *c = data;
    require(c->loaded && same(c->coord, coord));
    dynmesh_status status = answer(user, SAVE, coord, error);
    if (status) {
        return status;
    }
    c->disk = c->live;
    return DYNMESH_OK;
}

static void on_unsaved(void *user, dynmesh_coord coord, void *data) {
    land *t = user;
    cell *c = data;
    require(t->closing && c->loaded && same(c->coord, coord));
    c->disk = c->live;
    t->rescues++;
}

static void on_unload(void *user, dynmesh_coord coord, void *data) {
    land *t = user;
    cell *c = data;
    require(c->loaded && same(c->coord, coord));
    assert_int_equal(c->inputs, 0);
    assert_int_equal(c->disk, c->truth);
    require(t->closing || c->drawn <= t->completed);
    c->loaded = false;
    t->unloads++;
}

static void on_submit(void *user, dynmesh_job *job, bool urgent) {
    land *t = user;
    require(t->queue_count < MAX_QUEUED);
    t->queue[t->queue_count++] = (queued){job, t->captured, urgent};
}

static dynmesh_status on_create(void *user, const dynmesh_gpu_create_args *args, void **handle,
                                dynmesh_error *error) {
    const land *t = user;
    return t->recording.create(t->recording.user, args, handle, error);
}

static dynmesh_status on_write(void *user, const dynmesh_gpu_write_args *args,
                               dynmesh_error *error) {
    land *t = user;
    const cell *c = args->mirror_user;
    if (t->write_refusal && t->refuses && t->refuses(c->coord)) {
        t->write_refused = true;
        return t->write_refusal;
    }
    return t->recording.write(t->recording.user, args, error);
}

static void on_show(void *user, const dynmesh_gpu_show_args *args) {
    const land *t = user;
    t->recording.show(t->recording.user, args);
}

static void on_destroy(void *user, const dynmesh_gpu_destroy_args *args) {
    const land *t = user;
    t->recording.destroy(t->recording.user, args);
}

// ---- Driving it --------------------------------------------------------------------------------

land *land_new(void) {
    land *t = calloc(1, sizeof *t);
    require(t);
    t->desc = (dynmesh_world_desc){
        .host = {.load = on_load,
                 .capture = on_capture,
                 .build = on_build,
                 .free_input = on_free_input,
                 .published = on_published,
                 .withdrawn = on_withdrawn,
                 .save = on_save,
                 .unsaved = on_unsaved,
                 .unload = on_unload,
                 .submit = on_submit,
                 .user = t},
        .layout = {.strides = {sizeof(vertex)}, .index_format = DYNMESH_INDEX_16},
        .grid = DYNMESH_GRID_2D,
        .chunk_size = {SIDE, SIDE, SIDE},
        .margin = SIDE,
        .load_radius = 2,
        .max_jobs = 16,
        .allocator = heap_allocator(&t->heap),
    };
    t->load_failure = DYNMESH_HOST_FAILED;
    assert_ok(dynmesh_recorder_create(NULL, &t->recorder, NULL));
    t->recording = dynmesh_recorder_host(t->recorder);
    dynmesh_gpu_desc gpu = {.host = {.create = on_create,
                                     .write = on_write,
                                     .show = on_show,
                                     .destroy = on_destroy,
                                     .user = t,
                                     .limits = t->recording.limits}};
    assert_ok(dynmesh_gpu_create(&gpu, &t->desc.gpu, NULL));
    land_move(t, 0, HOME);
    return t;
}

land *land_start(land *t) {
    assert_ok(dynmesh_world_create(&t->desc, &t->world, NULL));
    return t;
}

void land_stop(land *t) {
    t->closing = true;
    dynmesh_world_destroy(t->world);
    t->closing = false;
    t->world = NULL;
    assert_int_equal(t->meshing, 0);
    unsigned meshed = t->calls[MESH];
    land_run_all(t, NULL);
    assert_int_equal(t->calls[MESH], meshed);
}

void land_close(land *t) {
    land_stop(t);
    for (uint32_t i = 0; i < t->cell_count; i++) {
        require(!t->cells[i].loaded && !t->cells[i].ready && !t->cells[i].inputs);
    }
    dynmesh_recorder_set_frame(t->recorder, t->frame, t->frame);
    dynmesh_gpu_destroy(t->desc.gpu);
    assert_ok(dynmesh_recorder_violation(t->recorder, NULL));
    dynmesh_recorder_destroy(t->recorder);
    assert_heap_empty(&t->heap);
    free(t);
}

static void center(dynmesh_coord coord, double *point) {
    point[0] = (coord.x + 0.5) * SIDE;
    point[1] = (coord.y + 0.5) * SIDE;
    point[2] = (coord.z + 0.5) * SIDE;
}

void land_move(land *t, uint32_t viewer, dynmesh_coord coord) {
    center(coord, t->viewers[viewer]);
    t->viewer_count = viewer < t->viewer_count ? t->viewer_count : viewer + 1;
}

double land_distance(const land *t, dynmesh_coord coord) {
    double nearest = 1e300;
    double point[3];
    center(coord, point);
    for (uint32_t i = 0; i < t->viewer_count; i++) {
        double sum = 0;
        for (int axis = 0; axis < 3; axis += t->desc.grid == DYNMESH_GRID_2D ? 2 : 1) {
            double chunks = (point[axis] - t->viewers[i][axis]) / SIDE;
            sum += chunks * chunks;
        }
        nearest = fmin(nearest, sum);
    }
    return nearest;
}

void land_dig(land *t, dynmesh_coord coord) {
    cell *c = dynmesh_world_find(t->world, coord).data;
    require(c && c->loaded);
    c->live++;
    c->truth++;
    double point[3];
    center(coord, point);
    assert_ok(dynmesh_world_mark_dirty(t->world, point, point, NULL));
}

// The levels that a chunk's committed mesh, or the one that is drawn, was made for.
static bool read_levels(land *t, dynmesh_coord coord, bool drawn, uint8_t levels[27]) {
    const dynmesh_chunk chunk = dynmesh_world_find(t->world, coord);
    if (drawn ? !chunk.drawable : chunk.state != DYNMESH_CHUNK_READY) {
        return false;
    }
    vertex quad[4];
    if (drawn) {
        assert_ok(dynmesh_recorder_read(t->recorder, chunk.drawable->handle, 0, 0, sizeof quad,
                                        quad, NULL));
    } else {
        const dynmesh_snapshot *mesh = dynmesh_acquire(chunk.mesh);
        memcpy(quad, mesh->vertices[0], sizeof quad);
        dynmesh_release(mesh);
    }
    for (int i = 0; i < 27; i++) {
        levels[i] = quad[1 + i / 9].counter >> 3 * (i % 9) & 7;
    }
    return true;
}

// All the meshes around a chunk must have been made for the same level of it.
static void assert_stitched(land *t, bool drawn) {
    uint32_t count = t->cell_count;
    for (uint32_t i = 0; i < count; i++) {
        t->cells[i].level_users = 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint8_t levels[27];
        bool has_mesh = t->cells[i].ready && read_levels(t, t->cells[i].coord, drawn, levels);
        for (int side = 0; has_mesh && side < 27; side++) {
            dynmesh_coord at = neighbor(t->cells[i].coord, side);
            cell *c = exists(t, at) ? land_cell(t, at) : &t->cells[i];
            if (c->level_users++ && c->level != levels[side]) {
                FAIL("frame %d: %s meshes differ over the level of %d %d %d", (int)t->frame,
                     drawn ? "drawn" : "committed", at.x, at.y, at.z);
            }
            c->level = levels[side];
        }
    }
}

dynmesh_status land_frame(land *t) {
    t->completed = t->frame > IN_FLIGHT ? t->frame - IN_FLIGHT : 0;
    dynmesh_recorder_clear(t->recorder);
    dynmesh_recorder_set_frame(t->recorder, ++t->frame, t->completed);
    assert_ok(dynmesh_gpu_begin_frame(t->desc.gpu, t->frame, t->completed, NULL));
    dynmesh_status status =
        dynmesh_world_update(t->world, (const double *)t->viewers, t->viewer_count, &t->error);
    assert_status(t->error.status, status);
    dynmesh_status flushed = dynmesh_gpu_flush(t->desc.gpu, t->budget, NULL);
    assert_status(flushed, flushed == t->write_refusal ? flushed : DYNMESH_OK);
    dynmesh_recorder_draw(t->recorder);
    for (cell *c = t->cells; c < t->cells + t->cell_count; c++) {
        if (c->loaded && dynmesh_world_find(t->world, c->coord).drawable) {
            c->drawn = t->frame;
        }
    }
    if (t->desc.level_radii[0] && !t->desc.independent_levels) {
        assert_stitched(t, false);
        if (!t->write_refused) {
            assert_stitched(t, true);
        }
    }
    return status;
}

void land_run(land *t, uint32_t index) {
    dynmesh_job *job = t->queue[index].job;
    t->queue[index] = t->queue[--t->queue_count];
    dynmesh_job_run(job);
}

void land_run_all(land *t, const dynmesh_coord *held) {
    for (uint32_t i = t->queue_count; i--;) {
        if (!held || t->queue[i].urgent || !same(t->queue[i].coord, *held)) {
            land_run(t, i);
        }
    }
}

void land_play(land *t, uint32_t frames, const dynmesh_coord *held) {
    while (frames--) {
        land_frame(t);
        land_run_all(t, held);
    }
}

// ---- The model ---------------------------------------------------------------------------------

dynmesh_world_counters land_counters(const land *t) {
    return dynmesh_world_get_counters(t->world);
}

dynmesh_chunk_state land_state(const land *t, dynmesh_coord coord) {
    return dynmesh_world_find(t->world, coord).state;
}

static vertex drawn_vertex(land *t, dynmesh_coord coord) {
    const dynmesh_drawable *drawable = dynmesh_world_find(t->world, coord).drawable;
    require(drawable);
    vertex v;
    assert_ok(dynmesh_recorder_read(t->recorder, drawable->handle, 0, 0, sizeof v, &v, NULL));
    return v;
}

uint32_t land_shown(land *t, dynmesh_coord coord) {
    return drawn_vertex(t, coord).counter;
}

static uint8_t level_at(const land *t, dynmesh_coord coord, uint32_t slack) {
    const uint32_t *radii = t->desc.level_radii;
    uint8_t level = 0;
    while (radii[level] && sqrt(land_distance(t, coord)) > radii[level] + slack) {
        level++;
    }
    return level;
}

bool land_shows_newest(land *t, dynmesh_coord coord) {
    uint32_t counters[27];
    for (int i = 0; i < 27; i++) {
        dynmesh_coord at = neighbor(coord, i);
        counters[i] = exists(t, at) ? land_cell(t, at)->truth : 0;
    }
    dynmesh_chunk chunk = dynmesh_world_find(t->world, coord);
    if (counters[13] == HOLLOW) {
        return chunk.state == DYNMESH_CHUNK_EMPTY && !chunk.drawable;
    }
    uint8_t levels[27];
    if (chunk.state != DYNMESH_CHUNK_READY || !read_levels(t, coord, true, levels)) {
        return false;
    }
    for (int i = 0; t->desc.independent_levels && i < 27; i++) {
        require(levels[i] == levels[13]);
    }
    return chunk.level == levels[13] && chunk.level >= level_at(t, coord, 2) &&
           chunk.level <= level_at(t, coord, 0) &&
           drawn_vertex(t, coord).digest == digest(counters, levels);
}

static void assert_none_missing(const land *t, const double *viewer) {
    int r = (int)t->desc.load_radius;
    int n = 2 * r + 1;
    for (int i = 0; i < n * n * n; i++) {
        dynmesh_coord c = AT((int)floor(viewer[0] / SIDE) + i % n - r,
                             (int)floor(viewer[1] / SIDE) + i / n % n - r,
                             (int)floor(viewer[2] / SIDE) + i / n / n - r);
        if (exists(t, c) && land_distance(t, c) <= r * r &&
            land_state(t, c) < DYNMESH_CHUNK_EMPTY) {
            FAIL("chunk %d %d %d is in range but not meshed", c.x, c.y, c.z);
        }
    }
}

static void assert_as_from_scratch(land *t) {
    uint32_t reach = t->desc.unload_radius ? t->desc.unload_radius : t->desc.load_radius + 2;
    uint64_t in_range = 0;
    uint64_t loaded = 0;
    for (const cell *c = t->cells; c < t->cells + t->cell_count; c++) {
        loaded += c->loaded;
        require(c->ready == (land_state(t, c->coord) >= DYNMESH_CHUNK_EMPTY));
        if (land_state(t, c->coord) == DYNMESH_CHUNK_ABSENT) {
            continue;
        }
        in_range++;
        require(land_distance(t, c->coord) <= reach * reach);
        if (!land_shows_newest(t, c->coord)) {
            FAIL("chunk %d %d %d is out of date", c->coord.x, c->coord.y, c->coord.z);
        }
    }
    assert_int_equal(land_counters(t).chunks, in_range);
    assert_int_equal(land_counters(t).loaded, loaded);
    for (uint32_t i = 0; i < t->viewer_count && !t->desc.max_memory; i++) {
        assert_none_missing(t, t->viewers[i]);
    }
}

void land_settle(land *t) {
    uint32_t limit = t->desc.thread_count ? UINT32_MAX : 5000;
    for (uint32_t quiet = 0, frames = 0; quiet < IN_FLIGHT + 3; frames++) {
        require(frames < limit);
        land_play(t, 1, NULL);
        quiet = land_counters(t).pending || land_counters(t).jobs ? 0 : quiet + 1;
        if (t->desc.thread_count) {
            sched_yield();
        }
    }
    assert_as_from_scratch(t);
}
