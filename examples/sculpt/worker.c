#include "worker.h"

#include "support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct worker {
    const scene *target;
    strokes script;
    pthread_t thread;
    pthread_mutex_t lock; // guards the rest
    pthread_cond_t changed;
    uint32_t waiting;
    bool busy;
    bool stopping;
    dab last;
};

// Sleeps until there is a dab to do. False when it is time to stop.
static bool take_request(worker *self) {
    pthread_mutex_lock(&self->lock);
    while (self->waiting == 0 && !self->stopping) {
        pthread_cond_wait(&self->changed, &self->lock);
    }
    bool taken = self->waiting > 0;
    if (taken) {
        self->waiting--;
        self->busy = true;
    }
    pthread_mutex_unlock(&self->lock);
    return taken;
}

static void finish_request(worker *self, const dab *touch) {
    pthread_mutex_lock(&self->lock);
    self->last = *touch;
    self->busy = false;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

static void *work(void *argument) {
    worker *self = argument;
    brush *tool = brush_create(self->target);
    while (take_request(self)) {
        dab touch = strokes_next(&self->script, self->target);
        dynmesh_error error;
        if (brush_apply(tool, &touch, &error) != DYNMESH_OK) {
            // The meshes are as they were, so sculpting can go on.
            complain("a dab was refused: %s", error.message);
        }
        finish_request(self, &touch);
    }
    brush_destroy(tool);
    return NULL;
}

worker *worker_start(const scene *target, stroke_style style) {
    worker *self = allocate(1, sizeof *self);
    *self = (worker){
        .target = target,
        .script = {.style = style},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    int failure = pthread_create(&self->thread, NULL, work, self);
    if (failure != 0) {
        complain("cannot start a thread: %s", strerror(failure));
        free(self);
        return NULL;
    }
    return self;
}

void worker_stop(worker *self) {
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->thread, NULL);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

void worker_request(worker *self, uint32_t count) {
    pthread_mutex_lock(&self->lock);
    self->waiting = count;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

void worker_wait(worker *self) {
    pthread_mutex_lock(&self->lock);
    while (self->waiting > 0 || self->busy) {
        pthread_cond_wait(&self->changed, &self->lock);
    }
    pthread_mutex_unlock(&self->lock);
}

dab worker_last_dab(worker *self) {
    pthread_mutex_lock(&self->lock);
    dab last = self->last;
    pthread_mutex_unlock(&self->lock);
    return last;
}
