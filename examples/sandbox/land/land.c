#include "land.h"

#include "land_form.h"

enum { SEED_FEATURES = 100, SEED_WOODS = 110, SEED_GROVES = 120, SEED_PROPS = 130 };

static vec3s on_ground(spot at) {
    return (vec3s){{at.x, land_height(at), at.z}};
}

static spot corner_of(tile at) {
    return (spot){(float)at.x * TILE_SIDE, (float)at.z * TILE_SIDE};
}

void land_heights(tile at, vec3s heights[TILE_SIDE * TILE_SIDE]) {
    spot corner = corner_of(at);
    for (int z = 0; z < TILE_SIDE; z++) {
        for (int x = 0; x < TILE_SIDE; x++) {
            float height = land_height((spot){corner.x + (float)x, corner.z + (float)z});
            heights[z * TILE_SIDE + x] = (vec3s){{(float)x, height, (float)z}};
        }
    }
}

// ---- Caves and arches --------------------------------------------------------------------------

enum {
    REGION_SIDE = 256,  // a whole number of tiles. Each region has at most one cave or arch.
    FEATURE_REACH = 48, // from its site, with fringe and margin
    CAVE_LINKS = 22,
    CAVE_ROOFED = 15, // metres in from the mouth
    ARCH_LINKS = 19,
    MAX_LINKS = 2 * (CAVE_LINKS + ARCH_LINKS),
};

#define CAVE_HEADING ((spot){-0.6F, -0.8F})
#define ARCH_HEADING ((spot){0.96F, 0.28F})

typedef struct chain {
    shape links[MAX_LINKS];
    uint32_t count;
} chain;

static void add_link(chain *self, spot at, float height, float radius) {
    self->links[self->count++] = (shape){{{at.x, height, at.z}}, radius};
}

// A level tunnel, straight at first, that bends into a chamber. Hollows in its walls and roof keep
// it from looking like a pipe.
static void add_cave(chain *self, spot mouth, spot heading) {
    // Overlapping balls blend into a tunnel wider than any of them, so they sit above its floor.
    float base = land_height(mouth) + 0.55F;
    spot left = {heading.z, -heading.x};
    uint32_t dice = noise_hash((int32_t)mouth.x, (int32_t)mouth.z, SEED_FEATURES);
    for (int i = 0; i < CAVE_LINKS; i++) {
        float along = 1.25F * (float)i;
        spot at = spot_ahead(spot_ahead(mouth, heading, along), left, 4 * ease(17, 30, along));
        float radius = 2.6F + 1.8F * ease(17, 26, along);
        add_link(self, at, base + radius, -radius);

        float side = i % 2 == 0 ? radius : -radius;
        float hollow = noise_draw(&dice, 1.2F, 1.9F);
        bool in_roof = i % 5 == 3;
        add_link(self, spot_ahead(at, left, side * (in_roof ? 0.4F : 1)),
                 base + (in_roof ? 1.75F * radius : hollow), -hollow);
    }
}

// Half of a ring, thin at its crown and buttressed on one side, with crags all along it.
static void add_arch(chain *self, spot middle, spot heading) {
    const float half_span = 8.5F;
    float first_foot = land_height(spot_ahead(middle, heading, -half_span));
    float last_foot = land_height(spot_ahead(middle, heading, half_span));
    spot left = {heading.z, -heading.x};
    uint32_t dice = noise_hash((int32_t)middle.x, (int32_t)middle.z, SEED_FEATURES);
    for (int i = 0; i < ARCH_LINKS; i++) {
        float t = 2 * (float)i / (ARCH_LINKS - 1) - 1;
        float across = 2 * t / (1 + t * t); // with `up`, a point of the unit circle
        float up = (1 - t * t) / (1 + t * t);
        spot at = spot_ahead(middle, heading, half_span * across);
        float ground = blend(first_foot, last_foot, (across + 1) / 2);
        float height = ground - 0.5F + (11 - 2.5F * across) * up;
        float radius = blend(2.1F - 0.5F * t, 1.15F, up * up);
        add_link(self, at, height, radius);

        float outwards = radius * (noise_draw(&dice, 0, 0.6F) + ease(-0.45F, -1, t));
        float sideways = radius * noise_draw(&dice, 0.4F, 1) * (i % 2 == 0 ? 1.0F : -1.0F);
        float crag = radius * noise_draw(&dice, 0.65F, 0.95F);
        at = spot_ahead(spot_ahead(at, heading, outwards * across), left, sideways);
        add_link(self, at, height + outwards * up, crag);
    }
}

static bool suits_cave(spot mouth, spot heading) {
    float floor_height = land_height(mouth);
    return floor_height > SEA_LEVEL + 2 && floor_height < 40 && land_slope(mouth) < 0.6F &&
           land_height(spot_ahead(mouth, heading, CAVE_ROOFED)) > floor_height + 8 &&
           land_height(spot_ahead(mouth, heading, 26)) > floor_height + 13;
}

static bool suits_arch(spot middle) {
    float height = land_height(middle);
    return height > SEA_LEVEL - 2 && height < 30 && land_slope(middle) < 0.25F;
}

// Tries a few sites. All are far enough inside the region that no other's tiles are reached.
static void add_wild_feature(chain *self, int32_t column, int32_t row) {
    static const spot headings[] = {{0.8F, 0.6F}, {-0.6F, 0.8F}, {-0.8F, -0.6F}, {0.6F, -0.8F}};
    uint32_t dice = noise_hash(column, row, SEED_FEATURES);
    bool wants_arch = noise_draw(&dice, 0, 1) < 0.2F;
    const float room = REGION_SIDE / 2.0F - FEATURE_REACH;
    for (int attempt = 0; attempt < 24 && self->count == 0; attempt++) {
        spot site = {(float)column * REGION_SIDE, (float)row * REGION_SIDE};
        site.x += noise_draw(&dice, -room, room);
        site.z += noise_draw(&dice, -room, room);
        spot heading = headings[attempt % 4];
        if (wants_arch && suits_arch(site)) {
            add_arch(self, site, heading);
        } else if (!wants_arch && suits_cave(site, heading)) {
            add_cave(self, site, heading);
        }
    }
}

// Regions are centred on multiples of their side, so the whole valley lies in one.
static chain features_around(tile at) {
    spot corner = corner_of(at);
    int32_t column = (int32_t)floorf(corner.x / REGION_SIDE + 0.5F);
    int32_t row = (int32_t)floorf(corner.z / REGION_SIDE + 0.5F);
    chain result = {0};
    if (column == 0 && row == 0) {
        add_cave(&result, CAVE_SPOT, CAVE_HEADING);
        add_arch(&result, ARCH_SPOT, ARCH_HEADING);
    } else {
        add_wild_feature(&result, column, row);
    }
    return result;
}

static bool reaches(const shape *ball, tile at) {
    spot corner = corner_of(at);
    float reach = fabsf(ball->radius) + SHAPE_FRINGE + TILE_MARGIN;
    return ball->center.x + reach >= corner.x && ball->center.x - reach < corner.x + TILE_SIDE &&
           ball->center.z + reach >= corner.z && ball->center.z - reach < corner.z + TILE_SIDE;
}

uint32_t land_shapes(tile at, shape shapes[MAX_SHAPES]) {
    chain features = features_around(at);
    uint32_t count = 0;
    for (uint32_t i = 0; i < features.count; i++) {
        if (reaches(&features.links[i], at)) {
            shapes[count++] = features.links[i];
        }
    }
    return count;
}

landmarks land_marks(void) {
    vec3s mouth = on_ground(CAVE_SPOT);
    spot inside = spot_ahead(CAVE_SPOT, CAVE_HEADING, CAVE_ROOFED);
    return (landmarks){
        .meadow = on_ground(MEADOW_SPOT),
        .cave_mouth = mouth,
        .cave_inside = {{inside.x, mouth.y, inside.z}},
        .arch = on_ground(ARCH_SPOT),
        .lake = on_ground(LAKE_SPOT),
    };
}

// ---- Props -------------------------------------------------------------------------------------

enum { PLOTS = 6 }; // along a tile's side. Each plot has at most one prop, away from its edges.

#define FAR_SHORE ((spot){45, -130})

// From 0 in the open to 1 deep in a wood.
static float woodland(spot at, float height) {
    float woods = noise_rolling(at.x / 85, at.z / 85, 2, SEED_WOODS);
    float from_meadow = spot_distance(at, MEADOW_SPOT);
    // Woods ring the meadow and line the lake's far shore.
    woods +=
        0.05F * ease(170, 60, from_meadow) + 0.22F * ease(95, 35, spot_distance(at, FAR_SHORE));
    // The view from the meadow stays open to the cave, the arch and the water.
    float open = ease(24, 36, from_meadow) * ease(24, 34, spot_distance(at, ARCH_SPOT)) *
                 ease(10, 18, spot_distance(at, CAVE_SPOT));
    return ease(0, 0.08F, woods) * ease(52, 34, height) * open;
}

static const char *tree_for(spot at, float height, uint32_t *dice) {
    float grove = noise_at(at.x / 60, at.z / 60, SEED_GROVES);
    if (height + 22 * grove + noise_draw(dice, -5, 5) > 14) {
        return "pine";
    }
    return noise_draw(dice, 0, 1) < 0.3F + grove ? "birch" : "oak";
}

// The name of what stands in a plot, or NULL.
static const char *choose(spot at, float height, uint32_t *dice) {
    float wood = woodland(at, height);
    float edge = 4 * wood * (1 - wood);
    bool is_green = height > SEA_LEVEL + 1.5F && height < 48;
    float trees = is_green ? 0.004F + 0.56F * wood : 0;
    float near_meadow = ease(70, 35, spot_distance(at, MEADOW_SPOT));
    float bushes = trees + (is_green ? 0.022F + 0.16F * edge + 0.11F * near_meadow : 0);
    float logs = bushes + (is_green ? 0.025F * wood : 0);
    float rocks = logs + (is_green ? 0.018F : 0.05F) + 0.08F * near_meadow;
    float roll = noise_draw(dice, 0, 1);
    bool is_common = noise_draw(dice, 0, 1) < 0.6F;
    if (roll >= rocks || land_slope(at) > (roll < trees ? 0.75F : 0.5F)) {
        return NULL;
    }
    return roll < trees    ? tree_for(at, height, dice)
           : roll < bushes ? (is_common ? "bush" : "blossom")
           : roll < logs   ? "log"
                           : (is_common ? "rock" : "boulder");
}

static bool is_vacant(spot at, const chain *features) {
    for (uint32_t i = 0; i < features->count; i++) {
        const shape *ball = &features->links[i];
        if (spot_distance(at, (spot){ball->center.x, ball->center.z}) < fabsf(ball->radius) + 3) {
            return false;
        }
    }
    // The ways from the meadow to the cave and the arch stay clear.
    return spot_distance(at, MEADOW_SPOT) > 22 &&
           spot_distance(at, spot_ahead(CAVE_SPOT, CAVE_HEADING, -9)) > 7 &&
           spot_distance(at, spot_ahead(MEADOW_SPOT, ARCH_SPOT, 0.72F)) > 8;
}

uint32_t land_props(tile at, prop props[MAX_PROPS]) {
    const float plot_side = (float)TILE_SIDE / PLOTS;
    chain features = features_around(at);
    uint32_t count = 0;
    for (int32_t plot = 0; plot < PLOTS * PLOTS; plot++) {
        int32_t column = plot % PLOTS;
        int32_t row = plot / PLOTS;
        uint32_t dice = noise_hash(at.x * PLOTS + column, at.z * PLOTS + row, SEED_PROPS);
        spot place = corner_of(at);
        place.x += plot_side * ((float)column + noise_draw(&dice, 0.15F, 0.85F));
        place.z += plot_side * ((float)row + noise_draw(&dice, 0.15F, 0.85F));
        vec3s position = on_ground(place);
        bool has_room = position.y > SEA_LEVEL + 0.4F && is_vacant(place, &features);
        const char *name = has_room ? choose(place, position.y, &dice) : NULL;
        if (name != NULL) {
            float yaw = noise_draw(&dice, 0, 2 * GLM_PIf);
            float scale = noise_draw(&dice, 0.75F, 1.3F);
            // No two in the world are equal, so that a prop can be moved to any tile.
            uint32_t id = (uint32_t)(at.z * 1024 + at.x) * PLOTS * PLOTS + (uint32_t)plot + 1;
            props[count++] = (prop){position, yaw, scale, prop_kind(name), id, 1};
        }
    }
    return count;
}
