// The queue of one flush: which groups are behind, and in which order they are served.
#include "device.h"

// A spare copy that is not used for this many flushes is given up.
#define DM_SPARE_COPY_FLUSHES 300U

dm_debt *dynmesh__debt_of_group(const dynmesh_group *group) {
    dm_debt *debts = group->gpu->debts;
    for (dm_debt *debt = debts; debt < debts + DM_MAX_DEBTS; debt++) {
        if (debt->mirror && debt->mirror->group == group) {
            return debt;
        }
    }
    return NULL;
}

static bool anyone_owes(const dynmesh_gpu *gpu) {
    bool owes = false;
    for (uint32_t i = 0; i < DM_MAX_DEBTS; i++) {
        owes = owes || gpu->debts[i].mirror;
    }
    return owes;
}

static uint64_t priority_delay(dynmesh_priority priority) {
    return priority == DYNMESH_PRIORITY_LOW ? 32 : priority == DYNMESH_PRIORITY_NORMAL ? 8 : 0;
}

// The flush in which the mirror is due, after every urgent mirror's unless it is urgent too.
static uint64_t rank_of_mirror(const dynmesh_mirror *mirror, bool in_debt) {
    // A group that spent bytes and then failed has had its turn, or it would keep the head for
    // ever.
    uint64_t wasted_in = mirror->group->wasted_in;
    uint64_t since = mirror->behind_since > wasted_in ? mirror->behind_since : wasted_in + 1;
    uint64_t due = since + priority_delay(in_debt ? DYNMESH_PRIORITY_LOW : mirror->priority);
    return mirror->priority == DYNMESH_PRIORITY_URGENT ? due : due | DM_NOT_URGENT;
}

// Returns the new length of the queue.
static size_t queue_mirror(dynmesh_gpu *gpu, size_t count, dynmesh_mirror *mirror, bool has_debts) {
    dynmesh_group *group = mirror->group;
    mirror->behind_since = mirror->behind_since ? mirror->behind_since : gpu->flushes;
    uint64_t rank = rank_of_mirror(mirror, has_debts && dynmesh__debt_of_group(group));
    if (group != &mirror->alone) {
        dm_listed_group *listed = (dm_listed_group *)group;
        if (listed->queued_in == gpu->flushes) {
            dm_turn *turn = &gpu->turns[listed->turn];
            uint64_t due = rank & ~DM_NOT_URGENT;
            uint64_t group_due = turn->rank & ~DM_NOT_URGENT;
            turn->rank = (due < group_due ? due : group_due) | (rank & turn->rank & DM_NOT_URGENT);
            return count;
        }
        listed->queued_in = gpu->flushes;
        listed->turn = count;
    }
    gpu->turns[count] = (dm_turn){group, rank};
    return count + 1;
}

// A radix sort. It keeps the order of equal ranks, and skips the bytes in which all ranks agree:
// usually all of them, or all but one.
static void sort_turns(dm_turn *turns, size_t count) {
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++) {
        differing |= turns[i].rank ^ turns[0].rank;
    }
    dm_turn *sorted = turns + count;
    for (uint32_t shift = 0; differing; differing >>= 8, shift += 8) {
        if ((differing & 255) == 0) {
            continue;
        }
        size_t starts[257] = {0};
        for (size_t i = 0; i < count; i++) {
            starts[(turns[i].rank >> shift & 255) + 1]++;
        }
        for (size_t digit = 1; digit < 256; digit++) {
            starts[digit] += starts[digit - 1];
        }
        for (size_t i = 0; i < count; i++) {
            sorted[starts[turns[i].rank >> shift & 255]++] = turns[i];
        }
        memcpy(turns, sorted, count * sizeof *turns);
    }
}

size_t dynmesh__queue_groups(dynmesh_gpu *gpu) {
    size_t count = 0;
    bool has_debts = anyone_owes(gpu);
    const dm_mirror_watch *watches = gpu->watches;
    for (size_t i = 0, end = gpu->mirror_count; i < end; i++) {
        if (dynmesh_current_version(watches[i].mesh) == watches[i].settled) {
            continue;
        }
        dynmesh_mirror *mirror = watches[i].mirror;
        if (watches[i].settled != DM_UNSETTLED || dm_is_behind(mirror)) {
            count = queue_mirror(gpu, count, mirror, has_debts);
            continue;
        }
        if (gpu->flushes > DM_SPARE_COPY_FLUSHES) {
            dynmesh__prune_copies(mirror, gpu->flushes - DM_SPARE_COPY_FLUSHES, NULL);
        }
        dynmesh__settle_mirror(mirror);
    }
    if (count > 1) {
        sort_turns(gpu->turns, count);
    }
    return count;
}
