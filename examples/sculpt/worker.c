#include "worker.h"

#include "support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { QUEUE_ROOM = 32 };

struct worker {
    const scene *target;
    bool vertical;
    pthread_t thread;
    pthread_mutex_t lock; // guards the rest
    pthread_cond_t changed;
    gesture queue[QUEUE_ROOM]; // a ring, in which [taken, sent) wait
    uint64_t sent;
    uint64_t taken;
    uint64_t done;
    bool stopping;
    dynmesh_sphere cursor;
};

// Sleeps until there is a gesture. False when it is time to stop.
static bool take(worker *self, gesture *hand) {
    pthread_mutex_lock(&self->lock);
    while (self->taken == self->sent && !self->stopping) {
        pthread_cond_wait(&self->changed, &self->lock);
    }
    bool any = self->taken < self->sent;
    if (any) {
        *hand = self->queue[self->taken++ % QUEUE_ROOM];
    }
    pthread_mutex_unlock(&self->lock);
    return any;
}

static void finish(worker *self, const dynmesh_sphere *cursor) {
    pthread_mutex_lock(&self->lock);
    self->cursor = *cursor;
    self->done++;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

static void *work(void *argument) {
    worker *self = argument;
    brush *tool = brush_create(self->target, self->vertical);
    for (gesture hand; take(self, &hand);) {
        dynmesh_sphere cursor;
        dynmesh_error error;
        if (brush_apply(tool, &hand, &cursor, &error) != DYNMESH_OK) {
            // The meshes are as they were, so sculpting can go on.
            complain("a dab was refused: %s", error.message);
        }
        finish(self, &cursor);
    }
    brush_destroy(tool);
    return NULL;
}

worker *worker_start(const scene *target, bool vertical) {
    worker *self = allocate(1, sizeof *self);
    *self = (worker){
        .target = target,
        .vertical = vertical,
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

static void enqueue(worker *self, const gesture *hand, bool may_replace) {
    pthread_mutex_lock(&self->lock);
    if (may_replace && self->taken < self->sent &&
        self->queue[(self->sent - 1) % QUEUE_ROOM].stroke == hand->stroke) {
        self->sent--;
    }
    while (self->sent - self->taken == QUEUE_ROOM) {
        pthread_cond_wait(&self->changed, &self->lock);
    }
    self->queue[self->sent++ % QUEUE_ROOM] = *hand;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

void worker_send(worker *self, const gesture *hand) {
    enqueue(self, hand, false);
}

void worker_send_latest(worker *self, const gesture *hand) {
    enqueue(self, hand, true);
}

void worker_wait(worker *self) {
    pthread_mutex_lock(&self->lock);
    while (self->done < self->sent) {
        pthread_cond_wait(&self->changed, &self->lock);
    }
    pthread_mutex_unlock(&self->lock);
}

dynmesh_sphere worker_cursor(worker *self) {
    pthread_mutex_lock(&self->lock);
    dynmesh_sphere cursor = self->cursor;
    pthread_mutex_unlock(&self->lock);
    return cursor;
}
