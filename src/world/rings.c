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
            can = can &&
                  !(chunk->job && (chunk->job->urgent || dm_switch_is(chunk, DM_SWITCH_CLOSED))) &&
                  chunk->retry_at <= world->updates;
            since = chunk->held_since && (!since || chunk->held_since < since) ? chunk->held_since
                                                                               : since;
        }
    }
    DM_AROUND(link, &first->ring) {
        ring_member(link)->held_since = since;
    }
    return can;
}

// A member with no marks is there only to close its switch.
static bool needs_ring_job(const dm_chunk *chunk) {
    return dm_switch_is(chunk, DM_SWITCH_CLOSING) || (!chunk->overdue && dm_has_marks(chunk));
}

static bool ring_can_be_amended(const dynmesh_world *world, dm_chunk *first) {
    bool can = true;
    DM_AROUND(link, &first->ring) {
        const dm_chunk *chunk = ring_member(link);
        can = can && (!needs_ring_job(chunk) || dynmesh__can_amend(world, chunk));
    }
    return can;
}

static dynmesh_job *rebuild_job(dynmesh_world *world, dm_chunk *chunk) {
    if (chunk->job) {
        dynmesh__cancel_job(world, chunk->job);
    }
    dynmesh_job *job = dynmesh__capture_job(world, chunk, dm_switch_is(chunk, DM_SWITCH_CLOSING));
    if (job) {
        job->urgent = true;
    }
    return job;
}

void dynmesh__close_switch(dm_chunk *member) {
    dynmesh_job *lead = member->job;
    DM_THROUGH(link, &member->level_switch->members) {
        dynmesh_job *job = DM_OWNER(link, dm_chunk, in_switch)->job;
        if (job && job != lead && !dm_is_linked(&job->ring)) {
            dm_splice(&lead->ring, &job->ring);
        }
    }
    member->level_switch->phase = DM_SWITCH_CLOSED;
}

// Ends the jobs made so far. A switch that they were to close is left to finish by itself.
static void undo_start(dynmesh_world *world, dm_chunk *first, dynmesh_job *lead) {
    while (lead && dm_is_linked(&lead->ring)) {
        dynmesh__end_job(world, DM_OWNER(lead->ring.next, dynmesh_job, ring));
    }
    if (lead) {
        dynmesh__end_job(world, lead);
    }
    DM_AROUND(link, &first->ring) {
        if (dm_switch_is(ring_member(link), DM_SWITCH_CLOSING)) {
            ring_member(link)->level_switch->edited_at = world->updates;
        }
    }
}

// Gives a job to every member that needs one, or to none. They all stay on the dirty list, for the
// caller to take off.
static bool start_ring(dynmesh_world *world, dm_chunk *first,
                       dynmesh_job *(*start)(dynmesh_world *, dm_chunk *)) {
    dynmesh_job *lead = NULL;
    DM_AROUND(link, &first->ring) {
        dm_chunk *chunk = ring_member(link);
        dynmesh_job *job = needs_ring_job(chunk) ? start(world, chunk) : NULL;
        if (job && lead) {
            dm_splice(&lead->ring, &job->ring);
        } else if (job) {
            lead = job;
        } else if (needs_ring_job(chunk)) { // that call may have made it overdue
            undo_start(world, first, lead);
            return false;
        } else if (chunk->overdue) {
            chunk->stale = true;
        }
    }
    DM_AROUND(link, &first->ring) {
        dm_chunk *chunk = ring_member(link);
        chunk->started = true;
        if (dm_switch_is(chunk, DM_SWITCH_CLOSING)) {
            dynmesh__close_switch(chunk);
        }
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
