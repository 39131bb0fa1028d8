// The thread that picks, sculpts and undoes. Its lock guards its queue: the meshes need none.
#ifndef SCULPT_WORKER_H
#define SCULPT_WORKER_H

#include "brush.h"

typedef struct worker worker;

// NULL on failure. The scene must outlive the worker. `vertical` is for brush_create.
worker *worker_start(const scene *target, bool vertical);

// Finishes the gestures that were sent, and frees the worker.
void worker_stop(worker *self);

// Queues a gesture, waiting for room if the worker is far behind.
void worker_send(worker *self, const gesture *hand);

// As send, but takes the place of a gesture of the same stroke that waits last in the queue. So a
// slow worker skips dabs rather than fall behind, and still sees every press and release.
void worker_send_latest(worker *self, const gesture *hand);

// Each queues one step: a whole stroke, on all the meshes that it moved. With none, nothing
// happens.
void worker_undo(worker *self);
void worker_redo(worker *self);

// Returns once everything sent is done.
void worker_wait(worker *self);

// Where the last gesture met the surface. Its radius is 0 if it did not.
dynmesh_sphere worker_cursor(worker *self);

#endif
