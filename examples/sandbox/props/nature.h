// The generated models: trees, rocks, a log and bushes.
#ifndef EXAMPLES_SANDBOX_NATURE_H
#define EXAMPLES_SANDBOX_NATURE_H

#include "draft.h"

enum { NATURE_COUNT = 8 };

typedef struct nature_recipe {
    const char *name;
    prop_class category;
    // Adds the model to an empty draft. With `far` it has a few dozen triangles.
    void (*make)(draft *out, bool far);
} nature_recipe;

extern const nature_recipe nature_recipes[NATURE_COUNT];

#endif
