#include "pilot.h"

#include "view.h"

// In metres a second.
#define FLYING_SPEED 26.0F
#define WALKING_SPEED 4.5F
#define RUNNING_SPEED 9.0F

#define CLEARANCE 0.8F // between a flying eye and the ground
#define SKIM_DEPTH 2.5F
#define LONGEST_HOP 0.5F // so that a slow frame cannot carry the eye past that depth

void pilot_look_at(pilot *self, vec3s target) {
    vec3s to = glms_vec3_sub(target, self->eye);
    self->yaw = atan2f(-to.x, -to.z);
    self->pitch = atan2f(to.y, hypotf(to.x, to.z));
}

vec3s pilot_heading(const pilot *self, float ahead, float right) {
    float sine = sinf(self->yaw);
    float cosine = cosf(self->yaw);
    return (vec3s){{right * cosine - ahead * sine, 0, -right * sine - ahead * cosine}};
}

vec3s pilot_direction(const pilot *self, const float point[2], float aspect) {
    // From the origin, so that it is as steady at the edge of the world as in the middle.
    camera lens = view_camera(glms_vec3_zero(), self->yaw, self->pitch, aspect);
    return camera_direction(&lens, point);
}

camera pilot_camera(const pilot *self, float aspect) {
    return view_camera(self->eye, self->yaw, self->pitch, aspect);
}

// With Ctrl down, S means save.
static float key_axis(const display_input *input, int more, int less) {
    return input->control ? 0 : (float)(input->down[more] - input->down[less]);
}

static vec3s wished_heading(const pilot *self, const display_input *input) {
    return pilot_heading(self, key_axis(input, 'W', 'S'), key_axis(input, 'D', 'A'));
}

static void hop(pilot *self, terrain *ground, vec3s move) {
    vec3s eye = glms_vec3_add(self->eye, move);
    // It skims the ground. Deeper in, it has left a cave through the wall, and may fly on.
    terrain_hit floor;
    if (terrain_floor(ground, eye, false, &floor) == TERRAIN_HIT &&
        eye.y > floor.position.y - SKIM_DEPTH) {
        eye.y = fmaxf(eye.y, floor.position.y + CLEARANCE);
    }
    self->eye = glms_vec3_clamp(eye, -WORLD_REACH, WORLD_REACH);
    self->eye.y = glm_clamp(eye.y, -HEIGHT_REACH, HEIGHT_REACH + TILE_SIDE);
}

static void fly(pilot *self, const display_input *input, terrain *ground, float seconds) {
    vec3s move = wished_heading(self, input);
    move.y = key_axis(input, ' ', DISPLAY_SHIFT);
    move = glms_vec3_scale_as(move, FLYING_SPEED * seconds);
    int count = 1 + (int)(glms_vec3_norm(move) / LONGEST_HOP);
    for (int i = 0; i < count; i++) {
        hop(self, ground, glms_vec3_divs(move, (float)count));
    }
}

static void walk(pilot *self, const display_input *input, terrain *ground, const props *things,
                 float seconds) {
    vec3s before = self->body.feet;
    float speed = input->down[DISPLAY_SHIFT] ? RUNNING_SPEED : WALKING_SPEED;
    vec3s wish = glms_vec3_scale_as(wished_heading(self, input), speed);
    walker_step(&self->body, ground, things, wish, input->down[' '] || input->pressed[' '],
                seconds);
    self->eye = self->body.feet;
    self->eye.y += WALKER_EYE_HEIGHT;
    self->walked += hypotf(self->eye.x - before.x, self->eye.z - before.z);
}

static void change_mode(pilot *self, terrain *ground) {
    terrain_hit floor;
    if (self->walking) {
        self->walking = false;
    } else if (terrain_floor(ground, self->eye, false, &floor) == TERRAIN_HIT) {
        self->walking = true;
        self->body = (walker){.feet = floor.position};
    }
}

void pilot_update(pilot *self, const display_input *input, terrain *ground, const props *things,
                  float seconds) {
    const float *turn = self->walking ? input->motion : input->drag;
    self->yaw = fmodf(self->yaw - 2 * turn[0], 2 * GLM_PIf);
    self->pitch = glm_clamp(self->pitch - 2 * turn[1], -1.55F, 1.55F);
    if (input->pressed['F']) {
        change_mode(self, ground);
    }
    if (self->walking) {
        walk(self, input, ground, things, seconds);
    } else {
        fly(self, input, ground, seconds);
    }
}
