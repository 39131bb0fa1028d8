// The commands that change the ground. An edit's failure spoils it, and is left for the commit.
#include "document_state.h"

// The tiles from `low` to `high`, inclusive.
typedef struct tile_span {
    tile low, high;
} tile_span;

static tile_span tiles_around(vec3s center, float reach) {
    return (tile_span){tile_at(center.x - reach, center.z - reach),
                       tile_at(center.x + reach, center.z + reach)};
}

// ---- Heights -----------------------------------------------------------------------------------

enum { WINDOW_TILES = 3 };

_Static_assert(2 * (MAX_BRUSH_RADIUS + 1) <= (WINDOW_TILES - 1) * TILE_SIDE, "a dab fits");

// The heights around a dab as they were before it, read as one grid.
typedef struct window {
    tile corner;
    const dynmesh_snapshot *tiles[WINDOW_TILES][WINDOW_TILES]; // [z][x]
} window;

// `x` and `z` count from the corner.
static float old_height(const window *self, int x, int z) {
    const vec3s *heights = self->tiles[z / TILE_SIDE][x / TILE_SIDE]->vertices[0];
    return heights[z % TILE_SIDE * TILE_SIDE + x % TILE_SIDE].y;
}

// Relative to the middle, so that level ground gives exactly 0.
static float mean_around(const window *self, int x, int z) {
    float sum = 0;
    for (int dz = -1; dz <= 1; dz++) {
        for (int dx = -1; dx <= 1; dx++) {
            sum += old_height(self, x + dx, z + dz) - old_height(self, x, z);
        }
    }
    return sum / 9;
}

// How far a dab of full strength would move a height.
static float pull(const window *self, const command *order, int x, int z) {
    switch (order->kind) {
    case COMMAND_RAISE:
        return 1;
    case COMMAND_LOWER:
        return -1;
    case COMMAND_SMOOTH:
        return mean_around(self, x, z);
    default:
        return order->position.y - old_height(self, x, z);
    }
}

// From 1 at the centre to 0 at the rim, and level at both.
static float falloff(const command *order, int world_x, int world_z) {
    float dx = (float)world_x - order->position.x;
    float dz = (float)world_z - order->position.z;
    float inside = 1 - (dx * dx + dz * dz) / (order->radius * order->radius);
    return inside > 0 ? inside * inside : 0;
}

static void dab_tile(document *self, const window *old, const command *order, tile at) {
    uint32_t places[HEIGHT_COUNT];
    float values[HEIGHT_COUNT];
    uint32_t count = 0;
    for (int place = 0; place < HEIGHT_COUNT; place++) {
        int world_x = at.x * TILE_SIDE + place % TILE_SIDE;
        int world_z = at.z * TILE_SIDE + place / TILE_SIDE;
        float strength = order->amount * falloff(order, world_x, world_z);
        if (strength > 0) {
            int x = world_x - old->corner.x * TILE_SIDE;
            int z = world_z - old->corner.z * TILE_SIDE;
            float was = old_height(old, x, z);
            places[count] = (uint32_t)place;
            values[count] =
                glm_clamp(was + strength * pull(old, order, x, z), -HEIGHT_REACH, HEIGHT_REACH);
            count += values[count] != was;
        }
    }
    if (count > 0) {
        dynmesh_edit *edit = document_edit(self, at, SHEET_HEIGHTS);
        vec3s *heights = dynmesh_edit_write_vertex_list(edit, 0, places, count);
        for (uint32_t i = 0; heights != NULL && i < count; i++) {
            heights[places[i]].y = values[i];
        }
    }
}

void brush_heights(document *self, const command *order) {
    tile_span span = tiles_around(order->position, order->radius + 1); // smoothing reads one more
    window old = {.corner = span.low};
    for (tile at = span.low; at.z <= span.high.z; at.z++) {
        for (at.x = span.low.x; at.x <= span.high.x; at.x++) {
            old.tiles[at.z - span.low.z][at.x - span.low.x] =
                document_read(self, at, SHEET_HEIGHTS);
        }
    }
    for (tile at = span.low; at.z <= span.high.z; at.z++) {
        for (at.x = span.low.x; at.x <= span.high.x; at.x++) {
            if (tile_is_in_world(at)) {
                dab_tile(self, &old, order, at);
            }
        }
    }
    for (int i = 0; i < WINDOW_TILES * WINDOW_TILES; i++) {
        dynmesh_release(old.tiles[i / WINDOW_TILES][i % WINDOW_TILES]);
    }
}

// ---- Shapes ------------------------------------------------------------------------------------

// A button held still would otherwise fill a tile with copies of one shape.
static bool adds_nothing(const dynmesh_snapshot *shapes, const shape *ball) {
    if (shapes->vertex_count == 0) {
        return false;
    }
    const shape *latest = (const shape *)shapes->vertices[0] + shapes->vertex_count - 1;
    return (latest->radius < 0) == (ball->radius < 0) &&
           glms_vec3_distance(latest->center, ball->center) + fabsf(ball->radius) <=
               fabsf(latest->radius);
}

// Neighbours must agree on a shape or they would not meet, so it goes to all its tiles or none.
const char *brush_shape(document *self, const command *order) {
    const shape ball = {order->position,
                        order->kind == COMMAND_DIG ? -order->radius : order->radius};
    tile_span span = tiles_around(ball.center, shape_reach(&ball));
    if (!tile_is_in_world(span.low) || !tile_is_in_world(span.high)) {
        return "that is too near the edge of the world";
    }
    bool needless = true;
    bool full = false;
    for (tile at = span.low; at.z <= span.high.z; at.z++) {
        for (at.x = span.low.x; at.x <= span.high.x; at.x++) {
            const dynmesh_snapshot *shapes = document_read(self, at, SHEET_SHAPES);
            needless = needless && adds_nothing(shapes, &ball);
            full = full || shapes->vertex_count == MAX_SHAPES;
            dynmesh_release(shapes);
        }
    }
    if (needless || full) {
        return needless ? NULL : "this ground is full: it takes no more digging or building";
    }
    for (tile at = span.low; at.z <= span.high.z; at.z++) {
        for (at.x = span.low.x; at.x <= span.high.x; at.x++) {
            dynmesh_edit *edit = document_edit(self, at, SHEET_SHAPES);
            shape *added = dynmesh_edit_append_vertices(edit, 1, NULL);
            if (added != NULL) {
                *added = ball;
            }
        }
    }
    return NULL;
}
