// Seeded commands of every kind, around the middle of tile (0, 0).
#ifndef TESTS_SANDBOX_RANDOM_EDITS_H
#define TESTS_SANDBOX_RANDOM_EDITS_H

#include "command.h"
#include "support/random.h"

// Some will be refused. Props have few ids, so that a move or a removal often finds one.
static inline command random_command(rng *random, float spread) {
    command order = {.kind = (command_kind)random_below(random, COMMAND_KIND_COUNT)};
    if (order.kind >= COMMAND_END_STEP) {
        return order;
    }
    order.position.x = 16 + random_between(random, -spread, spread);
    order.position.y = random_between(random, 0, 20);
    order.position.z = 16 + random_between(random, -spread, spread);
    if (order.kind <= COMMAND_FLATTEN) {
        order.radius = random_between(random, 6, 12);
        order.amount = random_between(random, 0.1F, 1);
    } else if (order.kind <= COMMAND_BUILD) {
        order.radius = random_between(random, 1, 4);
    } else {
        order.subject = (prop){.position = order.position, .scale = 1, .kind = prop_kind("oak")};
        order.subject.yaw = random_between(random, 0, 3);
        order.subject.id = 900000 + random_below(random, 4);
    }
    return order;
}

static inline command raise_at(float x, float z, float radius) {
    return (command){.kind = COMMAND_RAISE, .position = {{x, 0, z}}, .radius = radius, .amount = 1};
}

#endif
