#include "body.h"

#define FLOOR_COSINE 0.643F // of 50 degrees
#define SLACK 0.001F        // an overlap that is let be: floats hold no less at the world's edge
#define SEARCH_PITCH 0.75F  // between the rings in which a buried capsule looks for room

enum { MAX_PUSHES = 10, SEARCH_RINGS = 16, SEARCH_SPOKES = 12 };

typedef struct touch {
    vec3s normal;
    float depth;
    bool bears; // it can be stood on
} touch;

typedef struct probe {
    vec3s feet;
    float level;
    touch deepest;
} probe;

static vec3s above(vec3s point, float height) {
    point.y += height;
    return point;
}

// ---- Props -------------------------------------------------------------------------------------

// The point of the capsule's axis that is nearest to anything at this height.
static vec3s spine_at(vec3s feet, float y) {
    feet.y = glm_clamp(y, feet.y + WALKER_RADIUS, feet.y + WALKER_HEIGHT - WALKER_RADIUS);
    return feet;
}

// How far along a segment the point nearest to an offset from its start is, from 0 to 1.
static float share_along(vec3s segment, vec3s offset) {
    float square = glms_vec3_norm2(segment);
    return square > 0 ? glm_clamp_zo(glms_vec3_dot(offset, segment) / square) : 0;
}

// The point of a collider's axis that is nearest to the capsule's. Since that is upright, the
// nearest as seen from above needs only one correction, for the capsule's ends.
static vec3s nearest_core(const dynmesh_capsule *collider, vec3s feet) {
    vec3s start = {{collider->a[0], collider->a[1], collider->a[2]}};
    vec3s axis = {{collider->b[0] - start.x, collider->b[1] - start.y, collider->b[2] - start.z}};
    float share = share_along((vec3s){{axis.x, 0, axis.z}}, glms_vec3_sub(feet, start));
    vec3s spine = spine_at(feet, start.y + share * axis.y);
    return glms_vec3_muladds(axis, share_along(axis, glms_vec3_sub(spine, start)), start);
}

static void touch_prop(void *user, const standing_prop *item) {
    probe *self = user;
    if (item->collider.radius == 0) {
        return;
    }
    vec3s core = nearest_core(&item->collider, self->feet);
    vec3s apart = glms_vec3_sub(spine_at(self->feet, core.y), core);
    float room = item->collider.radius + WALKER_RADIUS;
    if (!item->walkable) { // even its top pushes sideways
        room = sqrtf(fmaxf(room * room - apart.y * apart.y, 0));
        apart.y = 0;
    }
    float distance = glms_vec3_norm(apart);
    if (room - distance <= self->deepest.depth) {
        return;
    }
    vec3s normal = distance > SLACK ? glms_vec3_divs(apart, distance) : (vec3s){{1, 0, 0}};
    bool low = core.y + item->collider.radius <= self->level + WALKER_STEP_HEIGHT;
    self->deepest = (touch){
        .normal = normal,
        .depth = room - distance,
        .bears = normal.y >= FLOOR_COSINE || (low && normal.y > 0),
    };
}

// ---- Terrain -----------------------------------------------------------------------------------

// Whether a steep face ends within a step's height. One that goes on at 50 degrees is higher than
// that a radius beyond the contact.
static bool is_step(terrain *ground, const dynmesh_contact *contact, float level) {
    float run = WALKER_RADIUS / hypotf(contact->normal[0], contact->normal[2]);
    vec3s beyond = {{contact->position[0] - contact->normal[0] * run, level + WALKER_STEP_HEIGHT,
                     contact->position[2] - contact->normal[2] * run}};
    terrain_hit hit;
    return terrain_floor(ground, beyond, false, &hit) == TERRAIN_HIT &&
           hit.position.y <= beyond.y && hit.position.y >= level;
}

// False if the ground is not ready.
static bool touch_terrain(probe *self, terrain *ground, bool on_foot) {
    vec3s feet = self->feet;
    dynmesh_capsule capsule = {
        .a = {feet.x, feet.y + WALKER_RADIUS, feet.z},
        .b = {feet.x, feet.y + WALKER_HEIGHT - WALKER_RADIUS, feet.z},
        .radius = WALKER_RADIUS,
    };
    dynmesh_contact contact;
    uint32_t count = 0;
    if (terrain_contacts(ground, &capsule, 1, &contact, &count) == TERRAIN_NOT_READY) {
        return false;
    }
    if (count > 0 && contact.depth > self->deepest.depth) {
        vec3s normal = {{contact.normal[0], contact.normal[1], contact.normal[2]}};
        self->deepest = (touch){
            .normal = normal,
            .depth = contact.depth,
            .bears = normal.y >= FLOOR_COSINE ||
                     (on_foot && normal.y > 0 && is_step(ground, &contact, self->level)),
        };
    }
    return true;
}

// ---- Fitting -----------------------------------------------------------------------------------

static void push(fit *self, const touch *by, bool on_foot) {
    vec3s normal = by->normal;
    float sideways = normal.x * normal.x + normal.z * normal.z;
    if (by->bears) {
        // A step's side is nearly upright where it is first met, and soon curves away.
        self->feet.y += by->depth / fmaxf(normal.y, 0.4F);
        self->floor = true;
    } else if (normal.y >= 0 || (on_foot && sideways > 0.1F)) {
        self->feet.x += normal.x * by->depth / sideways;
        self->feet.z += normal.z * by->depth / sideways;
        self->slope |= normal.y > 0.2F;
    } else {
        self->feet = glms_vec3_muladds(normal, by->depth, self->feet);
        self->ceiling |= normal.y < -0.5F;
    }
}

// Triangles push from both sides, so only the floor tells whether a point is in rock.
static fit_answer check_open(terrain *ground, vec3s feet) {
    vec3s knees = above(feet, WALKER_RADIUS);
    terrain_hit hit;
    terrain_answer answer = terrain_floor(ground, knees, false, &hit);
    if (answer == TERRAIN_NOT_READY) {
        return FIT_NOT_READY;
    }
    return answer == TERRAIN_HIT && hit.position.y <= knees.y ? FIT_FREE : FIT_STUCK;
}

fit body_fit(const obstacles *around, vec3s feet, float level, bool on_foot) {
    fit result = {.answer = FIT_STUCK, .feet = feet};
    for (int i = 0; i <= MAX_PUSHES; i++) {
        probe test = {.feet = result.feet, .level = level};
        props_visit_near(around->things, result.feet, touch_prop, &test);
        if (!touch_terrain(&test, around->ground, on_foot)) {
            result.answer = FIT_NOT_READY;
            break;
        }
        if (test.deepest.depth <= SLACK) {
            bool leapt = glms_vec3_distance(feet, result.feet) > WALKER_RADIUS / 2;
            result.answer = leapt ? check_open(around->ground, result.feet) : FIT_FREE;
            break;
        }
        push(&result, &test.deepest, on_foot);
    }
    return result;
}

// ---- Digging out -------------------------------------------------------------------------------

bool body_has_roof(const obstacles *around, vec3s feet) {
    terrain_hit hit;
    return terrain_cast(around->ground, above(feet, WALKER_RADIUS), (vec3s){{0, 1, 0}},
                        2 * HEIGHT_REACH, &hit) == TERRAIN_HIT;
}

static fit fit_on_floor(const obstacles *around, vec3s point) {
    terrain_hit hit;
    if (terrain_floor(around->ground, point, false, &hit) != TERRAIN_HIT) {
        return (fit){.answer = FIT_STUCK};
    }
    // The floor may be that of a bubble, too small for the capsule even to touch.
    fit place = body_fit(around, hit.position, hit.position.y, true);
    if (place.answer == FIT_FREE) {
        place.answer = check_open(around->ground, place.feet);
    }
    return place;
}

// Tries the floor of the capsule's own column, and then those of wider and wider rings.
static fit search(const obstacles *around, vec3s feet, bool needs_roof) {
    for (int ring = 0; ring <= SEARCH_RINGS; ring++) {
        for (int spoke = 0; spoke < (ring == 0 ? 1 : SEARCH_SPOKES); spoke++) {
            float angle = GLM_PIf * (float)(2 * spoke + ring) / SEARCH_SPOKES;
            float radius = SEARCH_PITCH * (float)ring;
            vec3s offset = {{radius * cosf(angle), WALKER_RADIUS, radius * sinf(angle)}};
            fit place = fit_on_floor(around, glms_vec3_add(feet, offset));
            if (place.answer == FIT_FREE && (!needs_roof || body_has_roof(around, place.feet))) {
                return place;
            }
        }
    }
    return (fit){.answer = FIT_STUCK};
}

fit body_free(const obstacles *around, vec3s feet, bool roofed) {
    fit place = {.answer = check_open(around->ground, feet)};
    if (place.answer == FIT_FREE) {
        place = body_fit(around, feet, feet.y, true);
    }
    if (place.answer == FIT_STUCK && roofed) {
        place = search(around, feet, true);
    }
    return place.answer == FIT_STUCK ? search(around, feet, false) : place;
}
