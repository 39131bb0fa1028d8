// The thread that sculpts. Its lock only paces it: the meshes need none.
#ifndef SCULPT_WORKER_H
#define SCULPT_WORKER_H

#include "strokes.h"

typedef struct worker worker;

// NULL on failure. The scene must outlive the worker.
worker *worker_start(const scene *target, stroke_style style);

// Finishes the dabs that were asked for, and frees the worker.
void worker_stop(worker *self);

// Asks for `count` dabs, in place of any still waiting, so a slow worker builds up no backlog.
void worker_request(worker *self, uint32_t count);

// Returns once every dab asked for is done.
void worker_wait(worker *self);

// Its radius is 0 before the first.
dab worker_last_dab(worker *self);

#endif
