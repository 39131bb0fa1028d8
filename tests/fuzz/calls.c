#include "calls.h"

enum { BYTES_PER_STEP = 16, MOST_STEPS = 128 };

typedef struct tape {
    const uint8_t *at;
    size_t left;
} tape;

// Takes only the bytes that the bound needs, so that one mutated byte changes one choice.
static uint32_t next_choice(void *user, uint32_t bound) {
    tape *t = user;
    uint32_t value = 0;
    for (uint32_t range = bound - 1; range > 0 && t->left > 0; range >>= 8, t->left--) {
        value = value << 8 | *t->at++;
    }
    return value % bound;
}

void fuzz_calls(const uint8_t *input, size_t size, call_totals *totals) {
    // With tiny blocks, a few hundred elements make trees of several levels.
    static const uint32_t sizes[] = {12, 40, 100, 600};
    tape t = {input, size};
    const choices c = {next_choice, &t};
    uint32_t steps =
        size / BYTES_PER_STEP < MOST_STEPS ? (uint32_t)(size / BYTES_PER_STEP) : MOST_STEPS;
    uint32_t kind = choose(&c, 4);
    uint32_t most = sizes[choose(&c, COUNT_OF(sizes))];
    if (kind == 3) {
        drive_cuts(&c, steps / 2, totals);
    } else if (kind == 2) {
        drive_shape(&c, steps, &totals->topology);
    } else if (kind == 1) {
        drive_followers(&c, most, steps / 3, totals);
    } else {
        drive_mesh(&c, most, steps, &totals->alone);
    }
}
