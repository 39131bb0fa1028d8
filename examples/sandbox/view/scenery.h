// Instanced drawing of all that stands on the terrain: props, players and the brush's ball.
//
// Things are queued, drawn any number of times with a prop program of looks.h, and cleared.
#ifndef EXAMPLES_SANDBOX_SCENERY_H
#define EXAMPLES_SANDBOX_SCENERY_H

#include "looks.h"
#include "net.h"
#include "props.h"

typedef struct scenery scenery;

// Mirrors and uploads the models. The gpu must outlive it. NULL on failure.
scenery *scenery_create(dynmesh_gpu *gpu, const catalog *models);
void scenery_destroy(scenery *self);

// Empties the queue. What is added next is placed relative to `eye`, and has its far mesh if it is
// further from there than `detail_range` times its scale.
void scenery_begin(scenery *self, vec3s eye, float detail_range);

void scenery_add_prop(scenery *self, const standing_prop *item);
void scenery_add_player(scenery *self, const net_player *player);
void scenery_add_ball(scenery *self, vec3s center, float radius);

// With the program in use.
void scenery_draw(scenery *self);

// Sets up the lit program. `glow` is a display colour, and how much of it to mix in.
void scenery_use_program(const looks *programs, vec4s glow, float opacity);

#endif
