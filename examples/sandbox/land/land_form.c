#include "land_form.h"

enum {
    SEED_HILLS = 10,
    SEED_RANGES = 20,
    SEED_RIDGES = 30,
    SEED_BENDS = 40,
    SEED_TURF = 50,
    SEED_SPURS = 60,
};

#define MEADOW_HEIGHT 4.5F

static float hills(spot at) {
    float wild = 11 + 62 * noise_rolling(at.x / 150, at.z / 150, 4, SEED_HILLS);
    // The valley's hills are lower, so that they hide no mountain, and they hold no other lake.
    float valley = ease(210, 70, spot_distance(at, MEADOW_SPOT));
    return blend(wild, 4 + 0.45F * wild, valley);
}

// From 0 in the lowlands to 1 in the heart of a range.
static float highland(spot at) {
    float wild = ease(0, 0.45F, noise_at(at.x / 640, at.z / 640, SEED_RANGES)) *
                 ease(130, 300, spot_distance(at, MEADOW_SPOT));
    static const spot peaks[] = {{-35, -228}, {135, -235}, {-215, -110}, {190, 170}};
    float low = 1 - wild;
    for (size_t i = 0; i < sizeof peaks / sizeof *peaks; i++) {
        low *= ease(10, 145, spot_distance(at, peaks[i]));
    }
    return 1 - low;
}

static float with_mountains(float height, spot at) {
    float share = highland(at);
    if (share > 0) {
        float ridges = noise_ridged(at.x / 125, at.z / 125, 5, SEED_RIDGES);
        height = blend(height, 8 + 0.3F * height + 80 * ridges, share);
    }
    return height;
}

static float with_lake(float height, spot bent) {
    float reach = spot_distance(bent, LAKE_SPOT);
    float bed = -5 + 8.5F * ease(8, 62, reach);
    return blend(height, bed, ease(92, 30, reach));
}

// Steep enough for the cave to have a roof soon after its mouth.
static float knoll(spot at, float roughness) {
    float reach = spot_distance(at, KNOLL_SPOT);
    if (reach > 45) {
        return 0;
    }
    // Spurs and gullies, but not across the cave's mouth.
    float spurs = 20 * noise_rolling(at.x / 15, at.z / 15, 3, SEED_SPURS);
    reach += glm_clamp(spurs, -9, 9) * ease(3, 15, spot_distance(at, CAVE_SPOT));
    return (9 + 3 * roughness) * ease(29, 19, reach) + 8 * ease(25, 2, reach);
}

float land_height(spot at) {
    // Circles drawn on this bent map have bays and headlands.
    spot bent = {at.x + 24 * noise_at(at.x / 47, at.z / 47, SEED_BENDS),
                 at.z + 24 * noise_at(at.x / 47, at.z / 47, SEED_BENDS + 1)};
    float turf = noise_at(at.x / 11, at.z / 11, SEED_TURF);
    float height = with_lake(with_mountains(hills(at), at), bent);
    float level = 1 - ease(21, 56, spot_distance(at, MEADOW_SPOT)) *
                          ease(8, 36, spot_distance(at, CAVE_SPOT));
    return blend(height, MEADOW_HEIGHT, level) + knoll(at, turf) + 0.45F * turf;
}

float land_slope(spot at) {
    float east = land_height((spot){at.x + 1, at.z}) - land_height((spot){at.x - 1, at.z});
    float south = land_height((spot){at.x, at.z + 1}) - land_height((spot){at.x, at.z - 1});
    return sqrtf(east * east + south * south) / 2;
}
