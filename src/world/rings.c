// Chunks that were marked together: joining them in rings, and starting each ring's jobs at once.
#include "state.h"

static dm_chunk *ring_member(dm_link *link) {
    return DM_OWNER(link, dm_chunk, ring);
}

// Renames the smaller ring, so that a mark beside a large ring does not cost that ring.
static void merge_rings(dynmesh_world *world, dm_chunk *a, dm_chunk *b) {
    const dm_link *in_a = a->ring.next;
    const dm_link *in_b = b->ring.next;
    while (in_a != &a->ring && in_b != &b->ring) {
        in_a = in_a->next;
        in_b = in_b->next;
    }
    dm_chunk *smaller = in_b == &b->ring ? b : a;
    uint64_t name = (smaller == a ? b : a)->ring_name;
    DM_AROUND(link, &smaller->ring) {
        ring_member(link)->ring_name = name;
        world->counters.chunks_visited++;
    }
    dm_splice(&a->ring, &b->ring);
}

void dynmesh__join_ring(dynmesh_world *world, dm_chunk **first, dm_chunk *chunk) {
    if (chunk->overdue) {
        chunk->stale = true;
        dynmesh__requeue_chunk(world, chunk);
        return;
    }
    if (!dm_is_linked(&chunk->dirty)) {
        dm_splice(&world->dirty, &chunk->dirty);
        chunk->ring_name = ++world->stamps;
        // An earlier version that is still on its way to the GPU now holds an edit up.
        (void)dynmesh_mirror_set_priority(chunk->mirror, DYNMESH_PRIORITY_HIGH, NULL);
        dynmesh__requeue_chunk(world, chunk);
    }
    if (!*first) {
        *first = chunk;
    } else if ((*first)->ring_name != chunk->ring_name) {
        merge_rings(world, *first, chunk);
    }
}

// Also gives every member the time of the ring's first refusal, so that its patience runs out once,
// however many members are refused in turn.
static bool ring_can_start(dynmesh_world *world, dm_chunk *first, uint64_t pass) {
    bool can = true;
    uint64_t since = 0;
    DM_AROUND(link, &first->ring) {
        dm_chunk *chunk = ring_member(link);
        chunk->stamp = pass;
        world->counters.chunks_visited++;
        if (!chunk->overdue) {
            can = can && !(chunk->job && chunk->job->urgent) && chunk->retry_at <= world->updates;
            since = chunk->held_since && (!since || chunk->held_since < since) ? chunk->held_since
                                                                               : since;
        }
    }
    DM_AROUND(link, &first->ring) {
        ring_member(link)->held_since = since;
    }
    return can;
}

static bool ring_can_be_amended(const dynmesh_world *world, dm_chunk *first) {
    bool can = true;
    DM_AROUND(link, &first->ring) {
        can = can && (ring_member(link)->overdue || dynmesh__can_amend(world, ring_member(link)));
    }
    return can;
}

static dynmesh_job *rebuild_job(dynmesh_world *world, dm_chunk *chunk) {
    if (chunk->job) {
        dynmesh__cancel_job(world, chunk->job);
    }
    return dynmesh__capture_job(world, chunk);
}

// Gives a job to every member that is not overdue, or to none. They all stay on the dirty list, for
// the caller to take off.
static bool start_ring(dynmesh_world *world, dm_chunk *first,
                       dynmesh_job *(*start)(dynmesh_world *, dm_chunk *)) {
    dynmesh_job *lead = NULL;
    DM_AROUND(link, &first->ring) {
        dm_chunk *chunk = ring_member(link);
        dynmesh_job *job = chunk->overdue ? NULL : start(world, chunk);
        if (chunk->overdue) { // perhaps only since that call
            chunk->stale = true;
        } else if (!job) {
            for (dm_link *made = &first->ring; made != link; made = made->next) {
                if (ring_member(made)->job) {
                    dynmesh__end_job(world, ring_member(made)->job);
                }
            }
            return false;
        } else if (lead) {
            dm_splice(&lead->ring, &job->ring);
        } else {
            lead = job;
        }
    }
    DM_AROUND(link, &first->ring) {
        ring_member(link)->started = true;
    }
    return true;
}

void dynmesh__start_rings(dynmesh_world *world) {
    uint64_t pass = ++world->stamps;
    DM_THROUGH(link, &world->dirty) {
        dm_chunk *chunk = DM_OWNER(link, dm_chunk, dirty);
        if (chunk->stamp != pass && ring_can_start(world, chunk, pass) &&
            !(ring_can_be_amended(world, chunk) && start_ring(world, chunk, dynmesh__amend_job))) {
            (void)start_ring(world, chunk, rebuild_job);
        }
        if (chunk->started) {
            chunk->started = false;
            dm_unlink(&chunk->dirty);
            dm_unlink(&chunk->ring);
            dynmesh__requeue_chunk(world, chunk);
        }
    }
}
