// The signed-distance field of the ground: negative in rock, and positive in air.
//
// It starts as the altitude above the heightfield. Each shape in turn is then blended in, and
// changes nothing at all beyond its radius and SHAPE_FRINGE. So two tiles with different lists of
// shapes get the same bits wherever they meet.
#ifndef EXAMPLES_SANDBOX_FIELD_H
#define EXAMPLES_SANDBOX_FIELD_H

#include "tile.h"

// How wide the fillets are. A shape changes the field's sign only this far beyond its radius.
#define FIELD_BLEND 1.5F

// Some of a tile's shapes, oldest first.
typedef struct field {
    const shape *shapes;
    uint32_t count;
    uint16_t chosen[MAX_SHAPES];
} field;

// `point` is in the world, and `altitude` is how far that is above the heightfield. `gradient` may
// be NULL. Otherwise it comes in as the altitude's, and goes out as the field's.
float field_at(const field *self, vec3s point, float altitude, vec3s *gradient);

#endif
