// The capsule is free before and after every substep: a move that cannot be freed is not made. Only
// a change of the world can bury it, and that is put right first.
#include "walker.h"

#include "body.h"

#define GRAVITY 20.0F
#define FOOT_GRIP 60.0F // how fast the level velocity follows the wish
#define AIR_GRIP 20.0F
#define SLIDE_SPEED 8.0F // downwards, on a slope that is too steep
// Together these keep a substep's move shorter than the radius, so it passes through nothing.
#define SUBSTEP (1.0F / 120)
#define TERMINAL_SPEED 30.0F
#define TOP_SPEED 20.0F

#define MAX_SECONDS 0.25F
#define STICK_SLOPE 1.3F  // the feet follow ground that falls away this steeply,
#define STICK_DEPTH 0.02F // and this much more
#define REST_PLAY 0.004F  // a body at rest stays put if its floor is this near

static vec3s within_world(vec3s feet) {
    float reach = WORLD_REACH - 1;
    return (vec3s){{glm_clamp(feet.x, -reach, reach), feet.y, glm_clamp(feet.z, -reach, reach)}};
}

static vec3s no_longer_than(vec3s vector, float limit) {
    float length = glms_vec3_norm(vector);
    return length > limit ? glms_vec3_scale(vector, limit / length) : vector;
}

static void steer(walker *self, vec3s wish, float seconds) {
    vec3s lack = {{wish.x - self->velocity.x, 0, wish.z - self->velocity.z}};
    float grip = self->grounded ? FOOT_GRIP : AIR_GRIP;
    self->velocity = glms_vec3_add(self->velocity, no_longer_than(lack, grip * seconds));
}

static fit try_move(const walker *self, const obstacles *around, vec3s move) {
    vec3s feet = within_world(glms_vec3_add(self->feet, move));
    return body_fit(around, feet, self->feet.y, self->grounded);
}

// A stride that reaches down for the floor. False if it finds none.
static bool walk(walker *self, const obstacles *around, vec3s stride) {
    float length = glms_vec3_norm(stride);
    stride.y = -(STICK_SLOPE * length + STICK_DEPTH);
    fit place = try_move(self, around, stride);
    if (place.answer != FIT_FREE || !place.floor) {
        return false;
    }
    if (length > 0 || fabsf(place.feet.y - self->feet.y) > REST_PLAY) {
        self->feet = place.feet;
    }
    return true;
}

static void fly(walker *self, const obstacles *around, vec3s stride, float seconds) {
    float before = self->velocity.y;
    float after = fmaxf(before - GRAVITY * seconds, -TERMINAL_SPEED);
    stride.y = (before + after) / 2 * seconds;
    fit place = try_move(self, around, stride);
    if (place.answer != FIT_FREE) {
        self->waiting |= place.answer == FIT_NOT_READY;
        place = try_move(self, around, (vec3s){{0, stride.y, 0}});
    }
    if (place.answer != FIT_FREE) {
        // Wedged between steep faces, which is as good as a floor to jump from.
        self->grounded = after <= 0;
        self->velocity.y = 0;
        return;
    }
    self->grounded = after <= 0 && place.floor;
    self->feet = place.feet;
    if (self->grounded || (place.ceiling && after > 0)) {
        after = 0;
    }
    self->velocity.y = place.slope ? fmaxf(after, -SLIDE_SPEED) : after;
}

static void substep(walker *self, const obstacles *around, vec3s wish, float seconds) {
    steer(self, wish, seconds);
    vec3s stride = {{self->velocity.x * seconds, 0, self->velocity.z * seconds}};
    if (!self->grounded || !walk(self, around, stride)) {
        fly(self, around, stride, seconds);
    }
}

// False if it has to wait.
static bool come_free(walker *self, const obstacles *around) {
    fit place = body_free(around, within_world(self->feet), self->roofed);
    if (place.answer != FIT_FREE) {
        return false;
    }
    self->feet = place.feet;
    return true;
}

void walker_step(walker *self, terrain *ground, const props *things, vec3s wish, bool jump,
                 float seconds) {
    obstacles around = {ground, things};
    self->waiting = !come_free(self, &around);
    if (self->waiting) {
        self->velocity = glms_vec3_zero();
        return;
    }
    if (jump && self->grounded) {
        self->velocity.y = sqrtf(2 * GRAVITY * WALKER_JUMP_HEIGHT);
        self->grounded = false;
    }
    wish.y = 0;
    wish = glms_vec3_isvalid(wish) ? no_longer_than(wish, TOP_SPEED) : glms_vec3_zero();
    // Equal substeps use up the whole frame, so the view does not judder on a remainder.
    seconds = fminf(fmaxf(seconds, 0), MAX_SECONDS);
    int count = (int)ceilf(seconds / SUBSTEP);
    for (int i = 0; i < count; i++) {
        substep(self, &around, wish, seconds / (float)count);
    }
    self->roofed = body_has_roof(&around, self->feet);
}
