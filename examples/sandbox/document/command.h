// One thing that a player asks for. Commands are the only way in which the world changes.
#ifndef EXAMPLES_SANDBOX_COMMAND_H
#define EXAMPLES_SANDBOX_COMMAND_H

#include "tile.h"

enum { MAX_BRUSH_RADIUS = 24 };

typedef enum command_kind {
    // One dab of a round brush on the heights. `radius` is from 1 to MAX_BRUSH_RADIUS, and `amount`
    // from 0 to 1: metres at the centre for the first two, and a share of the way for the others.
    COMMAND_RAISE,
    COMMAND_LOWER,
    COMMAND_SMOOTH,
    COMMAND_FLATTEN, // towards position.y
    // One shape. `radius` is from 1 to MAX_SHAPE_RADIUS.
    COMMAND_DIG,
    COMMAND_BUILD,
    // The prop to move or remove is the one with subject.id in the tile of `position`.
    COMMAND_PLACE, // adds `subject`, unless its tile has a prop with that id
    COMMAND_MOVE,  // it becomes `subject`
    COMMAND_REMOVE,
    // A step is all that is undone at once. The players share one history.
    COMMAND_END_STEP,
    COMMAND_UNDO,
    COMMAND_REDO,
    COMMAND_KIND_COUNT,
} command_kind;

// What its kind does not use is zero.
typedef struct command {
    command_kind kind;
    vec3s position;
    float radius;
    float amount;
    prop subject;
} command;

// NULL, or what is wrong: a kind that is unknown, or a number that is out of range or not finite.
const char *command_fault(const command *self);

#endif
