#include "worker.h"

#include "support.h"

#include <dynmesh/patch.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { QUEUE_ROOM = 32 };

typedef struct task {
    enum { TASK_GESTURE, TASK_UNDO, TASK_REDO } kind;
    gesture hand;
} task;

struct worker {
    const scene *target;
    bool vertical;
    dynmesh_history *history;
    pthread_t thread;
    pthread_mutex_t lock; // guards the rest
    pthread_cond_t changed;
    task queue[QUEUE_ROOM]; // a ring, in which [taken, sent) wait
    uint64_t sent;
    uint64_t taken;
    uint64_t done;
    bool stopping;
    dynmesh_sphere cursor;
};

// Sleeps until there is a task. False when it is time to stop.
static bool take(worker *self, task *next) {
    pthread_mutex_lock(&self->lock);
    while (self->taken == self->sent && !self->stopping) {
        pthread_cond_wait(&self->changed, &self->lock);
    }
    bool any = self->taken < self->sent;
    if (any) {
        *next = self->queue[self->taken++ % QUEUE_ROOM];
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

// The brush knows nothing of undo: a step is whatever has been committed since the last record.
static void end_stroke(dynmesh_history *history) {
    dynmesh_error error;
    if (dynmesh_history_record(history, &error) != DYNMESH_OK) {
        complain("cannot record a stroke: %s", error.message);
    }
}

// The pickers, normals and mirrors need no telling, since they follow the new versions.
static void step(dynmesh_history *history, bool back) {
    dynmesh_error error;
    dynmesh_status status =
        back ? dynmesh_history_undo(history, &error) : dynmesh_history_redo(history, &error);
    if (status != DYNMESH_OK && status != DYNMESH_NO_STEP) {
        complain("cannot %s: %s", back ? "undo" : "redo", error.message);
    }
}

static void *work(void *argument) {
    worker *self = argument;
    brush *tool = brush_create(self->target, self->vertical);
    uint64_t stroke = NO_STROKE;
    for (task next; take(self, &next);) {
        if (stroke != NO_STROKE && stroke != next.hand.stroke) {
            end_stroke(self->history);
        }
        stroke = next.hand.stroke;
        dynmesh_sphere cursor = {.radius = 0};
        dynmesh_error error;
        if (next.kind != TASK_GESTURE) {
            step(self->history, next.kind == TASK_UNDO);
        } else if (brush_apply(tool, &next.hand, &cursor, &error) != DYNMESH_OK) {
            // The meshes are as they were, so sculpting can go on.
            complain("a dab was refused: %s", error.message);
        }
        finish(self, &cursor);
    }
    brush_destroy(tool);
    return NULL;
}

static dynmesh_history *create_history(const scene *target) {
    dynmesh_history *history;
    dynmesh_error error;
    dynmesh_status status = dynmesh_history_create(NULL, &history, &error);
    for (uint32_t i = 0; i < target->part_count && status == DYNMESH_OK; i++) {
        status = dynmesh_history_add_mesh(history, target->parts[i].mesh, &error);
    }
    if (status != DYNMESH_OK) {
        complain("cannot keep a history: %s", error.message);
        dynmesh_history_destroy(history);
        return NULL;
    }
    return history;
}

worker *worker_start(const scene *target, bool vertical) {
    dynmesh_history *history = create_history(target);
    if (history == NULL) {
        return NULL;
    }
    worker *self = allocate(1, sizeof *self);
    *self = (worker){
        .target = target,
        .vertical = vertical,
        .history = history,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    int failure = pthread_create(&self->thread, NULL, work, self);
    if (failure != 0) {
        complain("cannot start a thread: %s", strerror(failure));
        dynmesh_history_destroy(history);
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
    dynmesh_history_destroy(self->history);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static void enqueue(worker *self, const task *next, bool may_replace) {
    pthread_mutex_lock(&self->lock);
    const task *last = &self->queue[(self->sent - 1) % QUEUE_ROOM];
    if (may_replace && self->taken < self->sent && last->kind == TASK_GESTURE &&
        last->hand.stroke == next->hand.stroke) {
        self->sent--;
    }
    while (self->sent - self->taken == QUEUE_ROOM) {
        pthread_cond_wait(&self->changed, &self->lock);
    }
    self->queue[self->sent++ % QUEUE_ROOM] = *next;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

void worker_send(worker *self, const gesture *hand) {
    enqueue(self, &(task){TASK_GESTURE, *hand}, false);
}

void worker_send_latest(worker *self, const gesture *hand) {
    enqueue(self, &(task){TASK_GESTURE, *hand}, true);
}

void worker_undo(worker *self) {
    enqueue(self, &(task){.kind = TASK_UNDO}, false);
}

void worker_redo(worker *self) {
    enqueue(self, &(task){.kind = TASK_REDO}, false);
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
