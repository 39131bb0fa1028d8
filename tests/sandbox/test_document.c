// Commands, undo and listeners, against a model with one big array and a full copy for each step.
#include "document.h"
#include "support/random.h"
#include "support/test.h"

enum { TILES = 4, CORNER = -2, SIDE = TILES * TILE_SIDE, ROOM = 256, MAX_STEPS = 128 };

typedef struct model_tile {
    uint32_t shape_count, prop_count;
    shape shapes[ROOM];
    prop props[ROOM];
} model_tile;

// What is past a count is zero, so that two can be compared as bytes.
typedef struct model {
    float heights[SIDE][SIDE];
    model_tile tiles[TILES * TILES];
} model;

static tile tile_of(int number) {
    return (tile){CORNER + number % TILES, CORNER + number / TILES};
}

static int number_of(tile at) {
    require(at.x >= CORNER && at.x < CORNER + TILES && at.z >= CORNER && at.z < CORNER + TILES);
    return (at.z - CORNER) * TILES + at.x - CORNER;
}

static bool same_bytes(const void *a, const void *b, size_t size) {
    return memcmp(a, b, size) == 0;
}

static uint32_t copy_sheet(document *world, tile at, sheet which, void *records, size_t room) {
    const dynmesh_snapshot *now = document_read(world, at, which);
    uint32_t count = now->vertex_count;
    size_t size = (size_t)count * now->layout.strides[0];
    require(size <= room);
    if (size > 0) {
        memcpy(records, now->vertices[0], size);
    }
    dynmesh_release(now);
    return count;
}

static void read_model(document *world, model *result) {
    memset(result, 0, sizeof *result);
    for (int n = 0; n < TILES * TILES; n++) {
        model_tile *t = &result->tiles[n];
        t->shape_count = copy_sheet(world, tile_of(n), SHEET_SHAPES, t->shapes, sizeof t->shapes);
        t->prop_count = copy_sheet(world, tile_of(n), SHEET_PROPS, t->props, sizeof t->props);
        vec3s grid[TILE_SIDE][TILE_SIDE] = {0};
        require(copy_sheet(world, tile_of(n), SHEET_HEIGHTS, grid, sizeof grid) == 1024);
        for (int z = 0; z < TILE_SIDE; z++) {
            for (int x = 0; x < TILE_SIDE; x++) {
                require(grid[z][x].x == (float)x && grid[z][x].z == (float)z);
                result->heights[n / TILES * TILE_SIDE + z][n % TILES * TILE_SIDE + x] =
                    grid[z][x].y;
            }
        }
    }
}

// ---- The model's commands ----------------------------------------------------------------------

static void model_dab(const model *old, const command *order, model *next) {
    for (int z = 1; z < SIDE - 1; z++) {
        for (int x = 1; x < SIDE - 1; x++) {
            double away = hypot(x + CORNER * TILE_SIDE - (double)order->position.x,
                                z + CORNER * TILE_SIDE - (double)order->position.z);
            if (away < order->radius) {
                double mean = 0;
                for (int i = 0; i < 9; i++) {
                    mean += old->heights[z + i / 3 - 1][x + i % 3 - 1] / 9.0;
                }
                double was = old->heights[z][x];
                const double goals[] = {was + 1, was - 1, mean, order->position.y};
                double share = order->amount * pow(1 - pow(away / order->radius, 2), 2);
                next->heights[z][x] = (float)(was + share * (goals[order->kind] - was));
            }
        }
    }
}

static void model_shape(const command *order, model *next) {
    float reach = order->radius + SHAPE_FRINGE + TILE_MARGIN;
    for (int n = 0; n < TILES * TILES; n++) {
        if (fabsf(((float)tile_of(n).x + 0.5F) * TILE_SIDE - order->position.x) < reach + 16 &&
            fabsf(((float)tile_of(n).z + 0.5F) * TILE_SIDE - order->position.z) < reach + 16) {
            model_tile *t = &next->tiles[n];
            require(t->shape_count < ROOM);
            t->shapes[t->shape_count++] = (shape){
                order->position, order->kind == COMMAND_DIG ? -order->radius : order->radius};
        }
    }
}

static int find_prop(const model_tile *t, uint32_t id) {
    int place = (int)t->prop_count - 1;
    while (place >= 0 && t->props[place].id != id) {
        place--;
    }
    return place;
}

static bool has_prop(const model_tile *t, const prop *item) {
    int place = find_prop(t, item->id);
    return place >= 0 && same_bytes(&t->props[place], item, sizeof *item);
}

static bool model_prop(const command *order, model *next) {
    if (order->kind != COMMAND_PLACE) {
        model_tile *t = &next->tiles[number_of(tile_at(order->position.x, order->position.z))];
        int place = find_prop(t, order->subject.id);
        if (place < 0) {
            return false;
        }
        t->props[place] = t->props[--t->prop_count];
    }
    if (order->kind != COMMAND_REMOVE) {
        vec3s to = order->subject.position;
        model_tile *t = &next->tiles[number_of(tile_at(to.x, to.z))];
        if (find_prop(t, order->subject.id) >= 0) {
            return false;
        }
        require(t->prop_count < ROOM);
        t->props[t->prop_count++] = order->subject;
    }
    return true;
}

// Heights may differ by rounding, and props in their order.
static void assert_close(const model *actual, const model *expected) {
    for (int i = 0; i < SIDE * SIDE; i++) {
        require(fabsf(actual->heights[i / SIDE][i % SIDE] - expected->heights[i / SIDE][i % SIDE]) <
                1e-4F);
    }
    for (int n = 0; n < TILES * TILES; n++) {
        const model_tile *a = &actual->tiles[n];
        const model_tile *b = &expected->tiles[n];
        require(a->shape_count == b->shape_count && a->prop_count == b->prop_count);
        require(same_bytes(a->shapes, b->shapes, sizeof a->shapes));
        for (uint32_t i = 0; i < b->prop_count; i++) {
            require(has_prop(a, &b->props[i]));
        }
    }
}

// ---- The model's regions -----------------------------------------------------------------------

typedef struct news {
    bool changed[TILES * TILES][SHEET_COUNT];
    dynmesh_bounds regions[TILES * TILES][SHEET_COUNT];
} news;

static void add_ball(news *self, int n, sheet which, vec3s center, float radius) {
    dynmesh_bounds *region = &self->regions[n][which];
    for (int axis = 0; axis < 3; axis++) {
        bool first = !self->changed[n][which];
        region->min[axis] = fminf(first ? INFINITY : region->min[axis], center.raw[axis] - radius);
        region->max[axis] = fmaxf(first ? -INFINITY : region->max[axis], center.raw[axis] + radius);
    }
    self->changed[n][which] = true;
}

// Adds what `a` has and `b` lacks.
static void add_differences(news *self, const model *a, const model *b) {
    for (int z = 0; z < SIDE; z++) {
        for (int x = 0; x < SIDE; x++) {
            const vec3s point = {{(float)(x + CORNER * TILE_SIDE), a->heights[z][x],
                                  (float)(z + CORNER * TILE_SIDE)}};
            if (point.y != b->heights[z][x]) {
                add_ball(self, z / TILE_SIDE * TILES + x / TILE_SIDE, SHEET_HEIGHTS, point, 0);
            }
        }
    }
    for (int n = 0; n < TILES * TILES; n++) {
        const model_tile *t = &a->tiles[n];
        for (uint32_t i = 0; i < t->shape_count; i++) {
            if (!same_bytes(&t->shapes[i], &b->tiles[n].shapes[i], sizeof(shape))) {
                add_ball(self, n, SHEET_SHAPES, t->shapes[i].center,
                         fabsf(t->shapes[i].radius) + SHAPE_FRINGE);
            }
        }
        for (uint32_t i = 0; i < t->prop_count; i++) {
            if (!has_prop(&b->tiles[n], &t->props[i])) {
                add_ball(self, n, SHEET_PROPS, t->props[i].position, 0);
            }
        }
    }
}

typedef struct ear {
    document *world;
    news heard;
    uint32_t count;
    model at_first_call;
} ear;

static void hear(void *user, const document_change *change) {
    ear *self = user;
    int n = number_of(change->at);
    require(!self->heard.changed[n][change->which]);
    self->heard.changed[n][change->which] = true;
    self->heard.regions[n][change->which] = change->region;
    const dynmesh_snapshot *now = document_read(self->world, change->at, change->which);
    require(now == change->now);
    dynmesh_release(now);
    if (self->count++ == 0) {
        read_model(self->world, &self->at_first_call);
    }
}

static void assert_heard(ear *self, const model *before, const model *after) {
    news expected = {0};
    add_differences(&expected, before, after);
    add_differences(&expected, after, before);
    require(same_bytes(&self->heard, &expected, sizeof expected));
    require(self->count == 0 || same_bytes(&self->at_first_call, after, sizeof *after));
    self->heard = (news){0};
    self->count = 0;
}

// ---- A random game -----------------------------------------------------------------------------

typedef struct game {
    ear host, guest;
    model before, expected, after;
    model steps[MAX_STEPS];
    uint64_t digests[MAX_STEPS];
    int step, last_step;
} game;

static void model_end_step(game *self, uint64_t digest) {
    if (!same_bytes(&self->before, &self->steps[self->step], sizeof(model))) {
        self->last_step = ++self->step;
        require(self->step < MAX_STEPS);
        self->steps[self->step] = self->before;
        self->digests[self->step] = digest;
    }
}

static bool model_run(game *self, const command *order) {
    self->expected = self->before;
    if (order->kind <= COMMAND_FLATTEN) {
        model_dab(&self->before, order, &self->expected);
    } else if (order->kind <= COMMAND_BUILD) {
        model_shape(order, &self->expected);
    } else if (order->kind <= COMMAND_REMOVE) {
        return model_prop(order, &self->expected);
    } else {
        model_end_step(self, document_digest(self->host.world));
        int goal = self->step + (order->kind == COMMAND_REDO) - (order->kind == COMMAND_UNDO);
        if (goal < 0 || goal > self->last_step) {
            return false;
        }
        self->step = goal;
        self->expected = self->steps[goal];
    }
    return true;
}

static vec3s random_point(rng *r) {
    float x = random_between(r, -38, 38);
    float y = random_between(r, -30, 30);
    return (vec3s){{x, y, random_between(r, -38, 38)}};
}

static command random_command(rng *r, const model *now, command_kind previous) {
    command order = {.kind = (command_kind)random_below(r, COMMAND_KIND_COUNT)};
    if (previous >= COMMAND_UNDO && !random_one_in(r, 4)) {
        order.kind = random_one_in(r, 2) ? COMMAND_UNDO : COMMAND_REDO;
    }
    order.position = random_point(r);
    order.radius =
        random_between(r, 1, order.kind <= COMMAND_FLATTEN ? MAX_BRUSH_RADIUS : MAX_SHAPE_RADIUS);
    order.amount = random_one_in(r, 10) ? 0 : random_between(r, 0, 1);
    order.subject = (prop){.position = random_point(r), .scale = 1};
    order.subject.id = random_below(r, 4);
    const model_tile *t = &now->tiles[number_of(tile_at(order.position.x, order.position.z))];
    if (order.kind != COMMAND_PLACE && t->prop_count > 0 && !random_one_in(r, 5)) {
        order.subject.id = t->props[random_below(r, t->prop_count)].id;
        order.subject.position = random_one_in(r, 2) ? order.position : order.subject.position;
    }
    return order;
}

static void play(game *self, const command *order) {
    document *world = self->host.world;
    uint64_t revision = document_revision(world);
    uint64_t digest = document_digest(world);
    bool accepted = model_run(self, order);
    assert_int_equal(document_run(world, order) == NULL, accepted);
    read_model(world, &self->after);
    assert_close(&self->after, accepted ? &self->expected : &self->before);
    assert_heard(&self->host, &self->before, &self->after);
    bool changed = !same_bytes(&self->before, &self->after, sizeof(model));
    assert_int_equal(document_revision(world) > revision, changed);
    assert_int_equal(document_digest(world) != digest, changed);
    if (order->kind >= COMMAND_UNDO) {
        require(same_bytes(&self->after, &self->steps[self->step], sizeof(model)));
        require(document_digest(world) == self->digests[self->step]);
    }
    self->before = self->after;
}

static void catch_up(game *self, document_feed *feed) {
    buffer set = {0};
    read_model(self->guest.world, &self->expected);
    bool differs = !same_bytes(&self->expected, &self->before, sizeof(model));
    assert_int_equal(document_feed_next(feed, &set), differs);
    require(differs ? document_merge(self->guest.world, set.bytes, set.size, NULL) : set.size == 0);
    read_model(self->guest.world, &self->after);
    require(same_bytes(&self->after, &self->before, sizeof(model)));
    require(document_digest(self->guest.world) == document_digest(self->host.world));
    assert_heard(&self->guest, &self->expected, &self->after);
    free(set.bytes);
}

TEST(a_host_and_its_guest_follow_the_model_and_report_exact_regions) {
    for (uint64_t seed = 1; seed <= 4; seed++) {
        rng r = {seed};
        game *self = calloc(1, sizeof *self);
        require(self != NULL);
        self->host.world = document_create();
        self->guest.world = document_create();
        document_listen(self->host.world, hear, &self->host);
        document_listen(self->guest.world, hear, &self->guest);
        document_feed *feed = document_feed_create(self->host.world);
        read_model(self->host.world, &self->before);
        self->steps[0] = self->before;
        self->digests[0] = document_digest(self->host.world);
        command order = {0};
        for (int i = 0; i < 400; i++) {
            order = random_command(&r, &self->before, order.kind);
            play(self, &order);
            if (random_one_in(&r, 3)) {
                catch_up(self, feed);
            }
        }
        document_feed_destroy(feed);
        document_destroy(self->host.world);
        document_destroy(self->guest.world);
        free(self);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_and_its_guest_follow_the_model_and_report_exact_regions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
