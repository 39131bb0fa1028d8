#include "nature.h"

#include "noise.h"

#define COUNT(array) ((uint32_t)(sizeof(array) / sizeof *(array)))

// From sRGB, as 0xRRGGBB, to linear.
static vec3s paint(uint32_t hex) {
    vec3s color;
    for (int i = 0; i < 3; i++) {
        color.raw[i] = powf((float)((hex >> (16 - 8 * i)) & 0xFF) / 255, 2.2F);
    }
    return color;
}

// ---- Tubes and lumps ---------------------------------------------------------------------------

typedef struct ring {
    vec3s center;
    float radius; // 0 closes an end
    vec3s color;
    float fringe; // every other point is drawn in and along by this share of the radius
} ring;

typedef struct tube {
    uint32_t sides;
    float roughness; // how far a point strays, as a share of its radius
    bool staggered;  // each ring is turned half a side from the last, for even triangles
} tube;

// `axes` are two across the tube and one along it.
static void add_ring(draft *out, tube style, const ring *at, const vec3s axes[3], float turn) {
    uint32_t dice = noise_hash((int32_t)draft_point_count(out), 0, 0);
    float stray = style.roughness * at->radius;
    for (uint32_t side = 0; side < (at->radius > 0 ? style.sides : 1); side++) {
        float angle = 2 * GLM_PIf * ((float)side + turn) / (float)style.sides;
        float pull = side % 2 == 1 ? at->fringe * at->radius : 0;
        float radius = at->radius - pull + noise_draw(&dice, -stray, stray);
        float along = 0.6F * pull + 0.6F * noise_draw(&dice, -stray, stray);
        vec3s position = glms_vec3_muladds(axes[0], radius * cosf(angle), at->center);
        position = glms_vec3_muladds(axes[1], radius * sinf(angle), position);
        position = glms_vec3_muladds(axes[2], along, position);
        draft_add_point(out, (draft_point){position, at->color});
    }
}

// Each ring is given by its points' numbers. One of a single point makes a fan.
static void join_rings(draft *out, dynmesh_range from, dynmesh_range to, uint32_t sides) {
    for (uint32_t side = 0; side < sides; side++) {
        uint32_t a = from.first + side % from.count;
        uint32_t b = from.first + (side + 1) % from.count;
        uint32_t c = to.first + side % to.count;
        uint32_t d = to.first + (side + 1) % to.count;
        if (a != b) {
            draft_add_triangle(out, a, b, c);
        }
        if (c != d) {
            draft_add_triangle(out, b, d, c);
        }
    }
}

// Every ring lies square to the line from the first to the last.
static void add_tube(draft *out, tube style, const ring *rings, uint32_t count) {
    vec3s along = glms_vec3_normalize(glms_vec3_sub(rings[count - 1].center, rings[0].center));
    vec3s across = glms_vec3_crossn(along, fabsf(along.z) < 0.9F ? GLMS_ZUP : GLMS_XUP);
    const vec3s axes[3] = {across, glms_vec3_cross(along, across), along};
    dynmesh_range last = {0, 0};
    float turn = 0.37F * (float)draft_point_count(out);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t first = draft_point_count(out);
        add_ring(out, style, &rings[i], axes, turn + (style.staggered ? 0.5F * (float)i : 0));
        dynmesh_range next = {first, draft_point_count(out) - first};
        if (last.count > 0) {
            join_rings(out, last, next, style.sides);
        }
        last = next;
    }
}

static void add_branch(draft *out, vec3s from, vec3s to, float radius, uint32_t color) {
    const ring rings[] = {{from, radius, paint(color), 0}, {to, 0.55F * radius, paint(color), 0}};
    add_tube(out, (tube){.sides = 5}, rings, COUNT(rings));
}

typedef struct lump {
    vec3s center;
    float radius;
    float half_height;
} lump;

// A rough ball of 2 * sides * (sides / 2) triangles, shaded from its underside to its top.
static void add_lump(draft *out, lump at, uint32_t sides, uint32_t under, uint32_t top) {
    ring rings[8];
    uint32_t last = sides / 2 + 1;
    for (uint32_t i = 0; i <= last; i++) {
        float angle = GLM_PIf * (float)i / (float)last;
        bool is_pole = i == 0 || i == last;
        float rise = -cosf(angle) * (is_pole ? 0.94F : 1);
        rings[i] = (ring){
            .center = {{at.center.x, at.center.y + at.half_height * rise, at.center.z}},
            .radius = is_pole ? 0 : at.radius * sinf(angle),
            .color = glms_vec3_lerp(paint(under), paint(top), ease(-0.9F, 1, rise)),
        };
    }
    add_tube(out, (tube){sides, 0.11F, true}, rings, last + 1);
}

// ---- Trees -------------------------------------------------------------------------------------

enum { BARK = 0x7A5A40 };

static void make_pine(draft *out, bool far) {
    const ring trunk[] = {
        {{{0, -0.7F, 0}}, 0.4F, paint(BARK), 0},
        {{{0, 0.5F, 0}}, 0.27F, paint(BARK), 0},
        {{{0, 3, 0}}, 0.2F, paint(BARK), 0},
    };
    if (far) {
        add_tube(out, (tube){.sides = 3}, (ring[]){trunk[0], trunk[2]}, 2);
    } else {
        add_tube(out, (tube){7, 0.06F, false}, trunk, COUNT(trunk));
    }
    uint32_t tiers = far ? 3 : 6;
    for (uint32_t i = 0; i < tiers; i++) {
        float share = (float)i / (float)(tiers - 1);
        float hem = blend(1.7F, far ? 6.6F : 7.9F, share);
        float tip = blend(far ? 6.2F : 4.6F, 10, share);
        float radius = blend(far ? 2.4F : 2.55F, far ? 1.15F : 0.8F, share);
        vec3s fresh = glms_vec3_lerp(paint(0x3F8050), paint(0x62A058), far ? share / 3 : share);
        const ring tier[] = {
            {{{0, hem + 0.5F, 0}}, 0, paint(0x2A5540), 0},
            {{{0, hem, 0}}, radius, fresh, far ? 0 : 0.2F},
            {{{0, blend(hem, tip, 0.42F), 0}}, 0.47F * radius, paint(0x336E4A), 0},
            {{{0, tip, 0}}, 0, glms_vec3_scale(fresh, blend(0.3F, 0.75F, share)), 0},
        };
        if (far) {
            add_tube(out, (tube){6, 0.05F, false}, (ring[]){tier[0], tier[1], tier[3]}, 3);
        } else {
            add_tube(out, (tube){i < 3 ? 14 : 10, 0.07F, false}, tier, COUNT(tier));
        }
    }
}

static void make_oak(draft *out, bool far) {
    const uint32_t under = 0x3F7A38;
    const uint32_t top = 0x8DB846;
    const ring trunk[] = {
        {{{0, -0.7F, 0}}, 0.54F, paint(BARK), 0.15F},
        {{{0, 0.55F, 0}}, 0.4F, paint(BARK), 0},
        {{{0.1F, 2.2F, 0.05F}}, 0.33F, paint(BARK), 0},
        {{{0, 5, 0}}, 0.2F, paint(BARK), 0},
    };
    if (far) {
        add_tube(out, (tube){.sides = 3}, (ring[]){trunk[0], trunk[3]}, 2);
        add_lump(out, (lump){{{0, 5.7F, -0.4F}}, 2.7F, 2.2F}, 5, under, top);
        add_lump(out, (lump){{{1.5F, 4.5F, 0.7F}}, 2.2F, 1.7F}, 5, under, top);
        add_lump(out, (lump){{{-1.6F, 4.6F, 0.3F}}, 2.3F, 1.7F}, 5, under, top);
        return;
    }
    static const lump boughs[] = {
        {{{2, 4.5F, 0.5F}}, 1.75F, 1.35F},     {{{-1.9F, 4.8F, 0.9F}}, 1.8F, 1.4F},
        {{{-0.9F, 4.3F, -1.9F}}, 1.6F, 1.25F}, {{{0.2F, 4.2F, 2.1F}}, 1.4F, 1.1F},
        {{{1.3F, 5.3F, -1.5F}}, 1.5F, 1.2F},
    };
    add_tube(out, (tube){8, 0.07F, false}, trunk, COUNT(trunk));
    add_lump(out, (lump){{{0, 6, 0}}, 2.3F, 1.8F}, 9, under, top);
    for (uint32_t i = 0; i < COUNT(boughs); i++) {
        add_branch(out, (vec3s){{0.1F, 1.9F + 0.15F * (float)i, 0}}, boughs[i].center, 0.18F, BARK);
        add_lump(out, boughs[i], i < 2 ? 8 : 7, under, i % 2 == 0 ? top : 0x7AAE44);
    }
}

// White, with dark bands, and a little bowed.
static void add_birch_trunk(draft *out, uint32_t white) {
    static const float heights[] = {-0.7F, 0.3F,  0.8F, 0.9F,  1,    1.7F,
                                    1.78F, 1.86F, 2.5F, 2.62F, 2.7F, 5.5F};
    ring rings[COUNT(heights)];
    for (uint32_t i = 0; i < COUNT(rings); i++) {
        float y = heights[i];
        vec3s color = paint(i % 3 == 0 ? 0x4A443E : white);
        rings[i] = (ring){{{0.1F * sinf(y), y, 0}}, 0.21F - 0.022F * y, color, 0};
    }
    add_tube(out, (tube){.sides = 5, .roughness = 0.08F}, rings, COUNT(rings));
}

static void make_birch(draft *out, bool far) {
    const uint32_t white = 0xF2EEE0;
    const uint32_t under = 0x7C9A3A;
    const uint32_t top = 0xD0CC52;
    if (far) {
        add_branch(out, (vec3s){{0, -0.7F, 0}}, (vec3s){{0, 4.5F, 0}}, 0.22F, white);
        add_lump(out, (lump){{{0, 6.3F, 0}}, 1.5F, 2.1F}, 5, under, top);
        add_lump(out, (lump){{{0, 4.8F, 0}}, 2, 1.7F}, 5, under, 0xB4B84A);
        return;
    }
    static const lump boughs[] = {
        {{{1.05F, 4.9F, 0.3F}}, 1.1F, 1.3F},
        {{{-0.9F, 4.3F, 0.6F}}, 1, 1.15F},
        {{{-0.3F, 5.1F, -1}}, 1.05F, 1.3F},
    };
    add_birch_trunk(out, white);
    add_lump(out, (lump){{{0, 6.4F, 0}}, 1.4F, 2}, 8, under, top);
    for (uint32_t i = 0; i < COUNT(boughs); i++) {
        add_branch(out, (vec3s){{0.03F, 2.7F, 0}}, boughs[i].center, 0.07F, white);
        add_lump(out, boughs[i], 7, under, top);
    }
}

// ---- On the ground -----------------------------------------------------------------------------

// A lump with slices taken off it, for broad flat faces, and with `cap` for the colour of its top.
static void add_stone(draft *out, lump at, uint32_t sides, uint32_t cap) {
    uint32_t first = draft_point_count(out);
    add_lump(out, at, sides, 0x77757A, 0x9A968E);
    for (uint32_t p = first; p < draft_point_count(out); p++) {
        draft_point *point = &draft_points(out)[p];
        vec3s size = {{at.radius, at.half_height, at.radius}};
        vec3s unit = glms_vec3_div(glms_vec3_sub(point->position, at.center), size);
        uint32_t dice = (uint32_t)(100 * at.radius);
        for (int slice = 0; slice < 9; slice++) {
            float angle = 2.4F * (float)slice;
            float rise = slice == 0 ? 5 : noise_draw(&dice, -0.1F, 1.1F);
            vec3s normal = glms_vec3_normalize((vec3s){{cosf(angle), rise, sinf(angle)}});
            float excess = glms_vec3_dot(unit, normal) - noise_draw(&dice, 0.68F, 0.84F);
            unit = glms_vec3_muladds(normal, -fmaxf(excess, 0), unit);
        }
        point->position = glms_vec3_muladd(unit, size, at.center);
        point->color = glms_vec3_lerp(point->color, paint(cap), ease(0.5F, 0.7F, unit.y));
    }
}

static void make_rock(draft *out, bool far) {
    add_stone(out, (lump){{{0, 0.15F, 0}}, 0.95F, 0.8F}, far ? 5 : 11, 0xB5B1A8);
}

static void make_boulder(draft *out, bool far) {
    add_stone(out, (lump){{{0, 0.45F, 0}}, 1.6F, 1.55F}, far ? 6 : 12, 0x7E9A4C);
    if (!far) {
        add_stone(out, (lump){{{1.05F, 0.05F, 0.8F}}, 0.6F, 0.6F}, 7, 0xB5B1A8);
        add_stone(out, (lump){{{-0.9F, 0, -1}}, 0.45F, 0.42F}, 6, 0xB5B1A8);
    }
}

static void make_log(draft *out, bool far) {
    const float y = 0.27F;
    const vec3s bark = paint(BARK);
    const vec3s sapwood = paint(0xE6C590);
    const vec3s heartwood = paint(0xB98C58);
    const ring rings[] = {
        {{{-1.66F, y, 0}}, 0, heartwood, 0},   {{{-1.68F, y, 0}}, 0.31F, sapwood, 0},
        {{{-1.7F, y, 0}}, 0.33F, bark, 0},     {{{-1.68F, y, 0}}, 0.39F, bark, 0},
        {{{-0.8F, y, 0.03F}}, 0.36F, bark, 0}, {{{0, y, 0.04F}}, 0.36F, bark, 0},
        {{{0.8F, y, -0.02F}}, 0.34F, bark, 0}, {{{1.68F, y, 0}}, 0.34F, bark, 0},
        {{{1.7F, y, 0}}, 0.29F, bark, 0},      {{{1.68F, y, 0}}, 0.27F, sapwood, 0},
        {{{1.66F, y, 0}}, 0, heartwood, 0},
    };
    if (far) {
        add_tube(out, (tube){.sides = 5}, (ring[]){rings[0], rings[3], rings[7], rings[10]}, 4);
        return;
    }
    add_tube(out, (tube){9, 0.03F, false}, rings, COUNT(rings));
    for (uint32_t p = 0; p < draft_point_count(out); p++) {
        draft_point *point = &draft_points(out)[p];
        float moss =
            ease(0.4F, 0.6F, point->position.y) * ease(1.6F, 0.5F, fabsf(point->position.x + 0.4F));
        point->color = glms_vec3_lerp(point->color, paint(0x6F9440), moss);
    }
    // The stub is short, because the collider is as thick as the bounds.
    const ring stub[] = {
        {{{0.7F, y, 0}}, 0.14F, bark, 0},
        {{{0.98F, 0.6F, 0.33F}}, 0.09F, bark, 0},
        {{{0.99F, 0.61F, 0.34F}}, 0, sapwood, 0},
    };
    add_tube(out, (tube){.sides = 6}, stub, COUNT(stub));
}

static void add_shrub(draft *out, bool far, uint32_t under, uint32_t top) {
    static const lump clumps[] = {
        {{{0, 0.55F, 0}}, 0.8F, 0.75F},
        {{{0.7F, 0.28F, 0.2F}}, 0.58F, 0.55F},
        {{{-0.55F, 0.3F, 0.45F}}, 0.6F, 0.56F},
        {{{-0.2F, 0.22F, -0.7F}}, 0.52F, 0.5F},
    };
    if (far) {
        add_lump(out, (lump){{{0, 0.4F, 0}}, 1.2F, 0.9F}, 5, under, top);
    }
    for (uint32_t i = 0; i < COUNT(clumps) && !far; i++) {
        add_lump(out, clumps[i], i == 0 ? 8 : 6, under, top);
    }
}

static void make_bush(draft *out, bool far) {
    add_shrub(out, far, 0x3A7238, 0x74AC48);
}

// A flower sits on some of the upper points of the leaves.
static void make_blossom(draft *out, bool far) {
    add_shrub(out, far, 0x356B40, far ? 0x74985C : 0x5C9C50);
    uint32_t leaf_count = far ? 0 : draft_point_count(out);
    uint32_t dice = 0;
    for (uint32_t p = 0; p < leaf_count; p++) {
        vec3s at = draft_points(out)[p].position;
        if (at.y < 0.3F || glms_vec3_norm(at) < 0.85F || noise_draw(&dice, 0, 1) < 0.2F) {
            continue;
        }
        const ring flower[] = {
            {glms_vec3_scale(at, 0.95F), 0, paint(0xD8608C), 0},
            {glms_vec3_scale(at, 1.03F), 0.12F, paint(p % 3 == 0 ? 0xFFD0E0 : 0xF77FAE), 0},
            {glms_vec3_scale(at, 1.06F), 0, paint(0xFFEFC8), 0},
        };
        add_tube(out, (tube){.sides = 5}, flower, COUNT(flower));
    }
}

const nature_recipe nature_recipes[NATURE_COUNT] = {
    {"pine", CLASS_TREE, make_pine},       {"oak", CLASS_TREE, make_oak},
    {"birch", CLASS_TREE, make_birch},     {"rock", CLASS_ROCK, make_rock},
    {"boulder", CLASS_ROCK, make_boulder}, {"log", CLASS_LOG, make_log},
    {"bush", CLASS_BUSH, make_bush},       {"blossom", CLASS_BUSH, make_blossom},
};
