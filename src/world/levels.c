// Changing the levels of stitched chunks, a few at a time. state.h says what a switch is.
#include "state.h"

#define DM_SWITCH_SIZE 32U     // members, past which a switch takes no more chunks' changes
#define DM_SWITCH_HURRY 16U    // updates after one edit, when the next takes the unfinished along
#define DM_SWITCH_PATIENCE 64U // updates that it waits for a refused member, which then rests

static dm_chunk *switch_member(dm_link *link) {
    return DM_OWNER(link, dm_chunk, in_switch);
}

static void await_switch(dm_chunk *chunk, dm_switch *change) {
    dm_unlink(&chunk->in_switch);
    dm_splice(&change->waiters, &chunk->in_switch);
}

// ---- First meshes ------------------------------------------------------------------------------

// Whether any mesh has been made, or is being made, for a chunk's present level.
static bool level_is_in_use(const dynmesh_world *world, const dm_chunk *chunk) {
    for (int32_t side = 0; side < DM_NEIGHBORS; side++) {
        const dm_chunk *user = dynmesh__find_chunk(world, dm_neighbor(chunk->coord, side));
        if (user && (user->meshed || user->job)) {
            return true;
        }
    }
    return false;
}

bool dynmesh__settle_levels(dynmesh_world *world, dm_chunk *chunk) {
    for (int32_t side = 0; dm_is_stitched(world) && side < DM_NEIGHBORS; side++) {
        dm_chunk *neighbor = dynmesh__find_chunk(world, dm_neighbor(chunk->coord, side));
        if (neighbor && neighbor->changes_level) {
            await_switch(chunk, neighbor->level_switch);
            return false;
        }
        if (neighbor && neighbor->level != neighbor->wanted_level &&
            !level_is_in_use(world, neighbor)) {
            neighbor->level = neighbor->wanted_level;
        }
    }
    return true;
}

// ---- Beginning and ending ----------------------------------------------------------------------

// A chunk that keeps this one from changing level now, or NULL. `own` is the switch that would take
// the change, or NULL for a new one.
static const dm_chunk *obstacle_to_change(const dynmesh_world *world, const dm_chunk *chunk,
                                          const dm_switch *own) {
    const dm_chunk *obstacle = NULL;
    for (int32_t side = 0; side < DM_NEIGHBORS; side++) {
        const dm_chunk *neighbor = dynmesh__find_chunk(world, dm_neighbor(chunk->coord, side));
        if (neighbor && neighbor->level_switch && neighbor->level_switch != own) {
            return neighbor;
        }
        if (neighbor && !neighbor->level_switch &&
            (neighbor->meshed ? neighbor->overdue || neighbor->switch_at > world->updates
                              : neighbor->job || dm_is_linked(&neighbor->dirty))) {
            obstacle = neighbor;
        }
    }
    return obstacle;
}

// Returns how many members that adds.
static uint32_t add_change(dynmesh_world *world, dm_switch *change, dm_chunk *chunk) {
    uint32_t added = 0;
    chunk->changes_level = true;
    chunk->next_level = chunk->wanted_level;
    for (int32_t side = 0; side < DM_NEIGHBORS; side++) {
        dm_chunk *member = dynmesh__find_chunk(world, dm_neighbor(chunk->coord, side));
        if (member && member->meshed && !member->level_switch) {
            member->level_switch = change;
            member->shown = false;
            member->retry_at = member->held_since ? member->retry_at : 0; // it was only deferred
            dm_unlink(&member->in_switch);
            dm_splice(&change->members, &member->in_switch);
            dynmesh__requeue_chunk(world, member);
            added++;
        }
    }
    return added;
}

// Neighbours that change together share most of their members, so a switch takes several.
bool dynmesh__begin_switch(dynmesh_world *world, dm_chunk *chunk) {
    const dm_chunk *obstacle = obstacle_to_change(world, chunk, NULL);
    if (obstacle) {
        if (obstacle->level_switch) {
            await_switch(chunk, obstacle->level_switch);
        }
        return false;
    }
    dm_switch *change = dm_allocate(&world->desc.allocator, sizeof *change);
    if (!change) {
        dynmesh__note_no_memory(world, chunk);
        return false;
    }
    *change = (dm_switch){.phase = DM_SWITCH_OPEN};
    dm_link_init(&change->waiters);
    dm_link_init(&change->members);
    dm_link_init(&change->listed);
    dm_splice(&world->switches, &change->listed);
    uint32_t count = add_change(world, change, chunk);
    for (dm_link *link = change->members.next; link != &change->members && count < DM_SWITCH_SIZE;
         link = link->next) {
        dm_chunk *member = switch_member(link);
        if (!member->changes_level && dm_has_wrong_level(member) &&
            !obstacle_to_change(world, member, change)) {
            count += add_change(world, change, member);
        }
    }
    return true;
}

static bool is_hopeless(const dynmesh_world *world, const dm_chunk *member) {
    return member->meshed && member->held_since &&
           world->updates > member->held_since + DM_SWITCH_PATIENCE;
}

static void end_switch(dynmesh_world *world, dm_switch *change) {
    DM_THROUGH(link, &change->members) {
        dm_chunk *member = switch_member(link);
        if (member->job && member->job->switches) {
            dynmesh__cancel_job(world, member->job);
        }
        member->level = dm_agreed_level(member, NULL);
        member->switch_at = is_hopeless(world, member) ? world->updates + DM_SWITCH_PATIENCE : 0;
        if (member->meshed && !member->job && !dm_has_marks(member)) {
            dm_forget_refusals(member);
        }
        member->changes_level = false;
        member->level_switch = NULL;
        dm_unlink(link);
        dynmesh__requeue_chunk(world, member);
    }
    DM_THROUGH(link, &change->waiters) {
        dm_unlink(link);
        dynmesh__requeue_chunk(world, switch_member(link));
    }
    dm_unlink(&change->listed);
    dm_free(&world->desc.allocator, change, sizeof *change);
}

// ---- Moving on ---------------------------------------------------------------------------------

static bool has_finished_job(const dm_chunk *member) {
    const dynmesh_job *job = member->job;
    return job && job->switches && dm_atomic_load(&job->done) && !job->error.status;
}

static bool is_ready_to_switch(const dm_chunk *member) {
    return has_finished_job(member) && !dm_has_marks(member);
}

// Edits cancel their chunks' jobs, so steady editing would keep a switch open for ever. Instead the
// edit's ring is given all the members that are not ready, and makes them at the new levels.
static void hand_to_edit(dynmesh_world *world, dm_switch *change) {
    dm_chunk *first = NULL;
    DM_THROUGH(link, &change->members) {
        dm_chunk *member = switch_member(link);
        if (member->meshed && (!is_ready_to_switch(member) || dm_is_linked(&member->dirty))) {
            dynmesh__join_ring(world, &first, member);
        }
    }
    change->phase = DM_SWITCH_CLOSING;
}

static void advance_open_switch(dynmesh_world *world, dm_switch *change) {
    dm_chunk *ready = NULL;
    bool edited = false;
    bool unfinished = false; // for another reason than that
    bool overdue = false;
    bool hopeless = false;
    change->phase = DM_SWITCH_OPEN;
    DM_THROUGH(link, &change->members) {
        dm_chunk *member = switch_member(link);
        if (member->held_since && !dm_is_linked(&member->dirty) && has_finished_job(member)) {
            dm_forget_refusals(member);
            if (dm_has_marks(member)) { // those made while it was overdue have put it in no ring
                dynmesh__join_ring(world, &(dm_chunk *){NULL}, member);
            }
        }
        if (!member->meshed) {
            continue;
        }
        bool is_edited = dm_is_linked(&member->dirty) && dm_has_marks(member);
        bool is_ready = is_ready_to_switch(member);
        ready = is_ready ? member : ready;
        edited = edited || is_edited;
        unfinished = unfinished || !(is_edited || is_ready);
        overdue = overdue || member->overdue;
        hopeless = hopeless || is_hopeless(world, member);
    }
    if (edited && !change->edited_at) {
        change->edited_at = world->updates;
    }
    if (hopeless || !(ready || edited || unfinished)) {
        end_switch(world, change);
    } else if (!edited && !unfinished) {
        dynmesh__close_switch(ready);
    } else if (edited && !overdue &&
               (!unfinished || world->updates > change->edited_at + DM_SWITCH_HURRY)) {
        hand_to_edit(world, change);
    }
}

// A closed switch that has no jobs left has failed, and begins again.
static void advance_closed_switch(dynmesh_world *world, dm_switch *change) {
    DM_THROUGH(link, &change->members) {
        if (switch_member(link)->job && switch_member(link)->job->switches) {
            return;
        }
    }
    change->phase = DM_SWITCH_OPEN;
    change->edited_at = world->updates;
    DM_THROUGH(link, &change->members) {
        dynmesh__requeue_chunk(world, switch_member(link));
    }
}

static void advance_landed_switch(dynmesh_world *world, dm_switch *change) {
    const dm_chunk *behind = NULL;
    bool edited = false;
    DM_THROUGH(link, &change->members) {
        dm_chunk *member = switch_member(link);
        member->shown = member->shown || !dm_is_uploading(member);
        behind = member->shown ? behind : member;
        edited = edited || member->job;
    }
    if (!behind) {
        end_switch(world, change);
    } else if (edited) { // the others are in its group
        (void)dynmesh_mirror_set_priority(behind->mirror, DYNMESH_PRIORITY_HIGH, NULL);
    }
}

void dynmesh__advance_switches(dynmesh_world *world) {
    DM_THROUGH(link, &world->switches) {
        dm_switch *change = DM_OWNER(link, dm_switch, listed);
        if (change->phase == DM_SWITCH_LANDED) {
            advance_landed_switch(world, change);
        } else if (change->phase == DM_SWITCH_CLOSED) {
            advance_closed_switch(world, change);
        } else {
            advance_open_switch(world, change);
        }
    }
}

void dynmesh__switch_dirty_chunks(dynmesh_world *world) {
    DM_THROUGH(link, &world->dirty) {
        dm_chunk *chunk = DM_OWNER(link, dm_chunk, dirty);
        if (dm_is_stitched(world) && dm_has_wrong_level(chunk) &&
            !dm_is_linked(&chunk->in_switch)) {
            (void)dynmesh__begin_switch(world, chunk);
        }
    }
}

void dynmesh__end_switches(dynmesh_world *world) {
    DM_THROUGH(link, &world->switches) {
        end_switch(world, DM_OWNER(link, dm_switch, listed));
    }
}
