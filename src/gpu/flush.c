// A flush: sharing one frame's byte budget among the groups that are behind.
//
// Nothing starves, because the queue is by age and its head always moves. If the head fits the
// budget, nothing behind it may overshoot, so the debt ends and it gets a whole budget. If it does
// not fit, half of the allowance is set aside for it, and it also gets what the others leave.
//
// An overshoot is a debt of the mirror that wrote it. That mirror's group queues as if its priority
// were low, and pays the debt from its own share before its next large update. Whatever a flush
// leaves unspent pays debts too.
#include "device.h"

#include "../base/sort.h"

// Streaming is not worth it if it would send more than this many times the edit.
#define DM_STREAMING_RATIO 4U
// A spare copy that is not used for this many flushes is given up.
#define DM_SPARE_COPY_FLUSHES 300U

typedef struct dm_flush {
    dynmesh_gpu *gpu;
    uint64_t budget;
    uint64_t left;
    size_t turn_count;
    bool overshot;
    bool keeps_place;      // among the debts, for a large write that the host has asked to retry
    dynmesh_status status; // the first failure, or device loss
    dynmesh_error *error;
} dm_flush;

// ---- Debts --------------------------------------------------------------------------------------

static dm_debt *debt_of_group(const dynmesh_group *group) {
    dm_debt *debts = group->gpu->debts;
    for (dm_debt *debt = debts; debt < debts + DM_MAX_DEBTS; debt++) {
        if (debt->mirror && debt->mirror->group == group) {
            return debt;
        }
    }
    return NULL;
}

// The smallest debt of at least `least` bytes, or NULL. With 0, a free place comes first.
static dm_debt *smallest_debt(dynmesh_gpu *gpu, uint64_t least) {
    dm_debt *smallest = NULL;
    for (dm_debt *debt = gpu->debts; debt < gpu->debts + DM_MAX_DEBTS; debt++) {
        if (debt->bytes >= least && (!smallest || debt->bytes < smallest->bytes)) {
            smallest = debt;
        }
    }
    return smallest;
}

// A write that must be retried keeps the last free place from those behind it. Otherwise it could
// not be offered again until a debt was paid, and would lose its turn in the host's own queue.
static bool has_place_for_debt(const dm_flush *flush) {
    uint32_t places = 0;
    for (uint32_t i = 0; i < DM_MAX_DEBTS; i++) {
        places += flush->gpu->debts[i].bytes == 0;
    }
    return places > (flush->keeps_place ? 1U : 0U);
}

// Returns how much of `bytes` it took.
static uint64_t pay_debt(dm_flush *flush, dm_debt *debt, uint64_t bytes) {
    uint64_t paid = debt->bytes < bytes ? debt->bytes : bytes;
    *debt = paid < debt->bytes ? (dm_debt){debt->mirror, debt->bytes - paid} : (dm_debt){0};
    flush->left -= paid;
    return paid;
}

static void pay_debts_with_the_rest(dm_flush *flush) {
    for (dm_debt *debt; flush->left && (debt = smallest_debt(flush->gpu, 1));) {
        (void)pay_debt(flush, debt, flush->left);
    }
}

// ---- The queue ----------------------------------------------------------------------------------

static uint64_t priority_delay(dynmesh_priority priority) {
    return priority == DYNMESH_PRIORITY_LOW ? 32 : priority == DYNMESH_PRIORITY_NORMAL ? 8 : 0;
}

static void queue_mirror(dm_flush *flush, dynmesh_mirror *mirror) {
    dynmesh_gpu *gpu = flush->gpu;
    dynmesh_group *group = mirror->group;
    mirror->behind_since = mirror->behind_since ? mirror->behind_since : gpu->flushes;
    if (group->queued_in != gpu->flushes) {
        group->queued_in = gpu->flushes;
        group->turn = flush->turn_count++;
        gpu->turns[group->turn] =
            (dm_turn){.group = group, .due = UINT64_MAX, .order = group->turn};
    }
    dm_turn *turn = &gpu->turns[group->turn];
    dynmesh_priority priority = debt_of_group(group) ? DYNMESH_PRIORITY_LOW : mirror->priority;
    // A group that spent bytes and then failed has had its turn, or it would keep the head for
    // ever.
    uint64_t since =
        mirror->behind_since > group->wasted_in ? mirror->behind_since : group->wasted_in + 1;
    uint64_t due = since + priority_delay(priority);
    turn->due = due < turn->due ? due : turn->due;
    turn->urgent = turn->urgent || mirror->priority == DYNMESH_PRIORITY_URGENT;
}

static void queue_mirrors(dm_flush *flush) {
    const dynmesh_gpu *gpu = flush->gpu;
    for (size_t i = 0; i < gpu->mirror_count; i++) {
        if (dynmesh_current_version(gpu->watches[i].mesh) == gpu->watches[i].settled) {
            continue;
        }
        dynmesh_mirror *mirror = gpu->watches[i].mirror;
        if (gpu->flushes > DM_SPARE_COPY_FLUSHES && !dynmesh__is_behind(mirror)) {
            dynmesh__prune_copies(mirror, gpu->flushes - DM_SPARE_COPY_FLUSHES, NULL);
        }
        if (dynmesh__is_behind(mirror)) {
            queue_mirror(flush, mirror);
        } else {
            dynmesh__settle_mirror(mirror);
        }
    }
}

static bool turn_comes_before(const void *a, const void *b) {
    const dm_turn *left = a;
    const dm_turn *right = b;
    if (left->urgent != right->urgent) {
        return left->urgent;
    }
    return left->due != right->due ? left->due < right->due : left->order < right->order;
}

// ---- Serving ------------------------------------------------------------------------------------

static dynmesh_status note_outcome(dm_flush *flush, dynmesh_status status,
                                   const dynmesh_error *cause) {
    bool failed = status && status != DYNMESH_PENDING && status != DYNMESH_RETRY;
    if (failed && (!flush->status || status == DYNMESH_DEVICE_LOST)) {
        flush->status = status;
        if (flush->error) {
            *flush->error = *cause;
        }
    }
    return status;
}

static bool begin_turn(dm_flush *flush, const dm_turn *turn) {
    dynmesh_error cause;
    return !note_outcome(flush, dynmesh__round_begin(turn->group, &cause), &cause);
}

// Lets a round that has begun write `share` bytes of what is left.
static dynmesh_status run_turn(dm_flush *flush, const dm_turn *turn, bool in_place,
                               uint64_t share) {
    dm_allowance allowance = {.bytes = share,
                              .may_overshoot = turn->may_overshoot && !flush->overshot &&
                                               has_place_for_debt(flush)};
    dynmesh_error cause;
    dynmesh_status status = dynmesh__round_run(turn->group, in_place, &allowance, &cause);
    if (allowance.overshot_by) {
        *smallest_debt(flush->gpu, 0) = (dm_debt){allowance.overshot_by, allowance.spent - share};
        flush->overshot = true;
    }
    flush->keeps_place = flush->keeps_place || (turn->large && status == DYNMESH_RETRY);
    flush->left -= share - allowance.bytes;
    return note_outcome(flush, status, &cause);
}

// Spends `share` bytes on the group's debts and then on its update. Returns whether the group could
// use more.
static bool run_large_turn(dm_flush *flush, const dm_turn *turn, uint64_t share) {
    for (dm_debt *debt; share && (debt = debt_of_group(turn->group));) {
        share -= pay_debt(flush, debt, share);
    }
    if (share == 0) {
        return true;
    }
    if (!begin_turn(flush, turn)) {
        return false;
    }
    bool in_place = flush->gpu->host.limits.whole_arrays ||
                    dynmesh__round_cost(turn->group, false) >
                        dynmesh__round_cost(turn->group, true) * DM_STREAMING_RATIO;
    return run_turn(flush, turn, in_place, share) == DYNMESH_PENDING;
}

// Uploads for the group if that fits what is left. Returns whether it has to wait for bytes.
static bool serve_if_it_fits(dm_flush *flush, const dm_turn *turn) {
    dynmesh_group *group = turn->group;
    group->known_cost = 0;
    if (!begin_turn(flush, turn)) {
        return false;
    }
    uint64_t cost = dynmesh__round_cost(group, true);
    if (cost <= flush->left) {
        (void)run_turn(flush, turn, true, flush->left);
        return false;
    }
    group->known_cost = cost;
    if (!dynmesh__round_started(group)) {
        dynmesh__round_drop(group);
    }
    return true;
}

// Serves the groups that can finish in this flush, and marks those that never could.
static void serve_small(dm_flush *flush) {
    uint64_t set_aside = 0;
    bool small_waits = false;
    bool large_waits = false;
    for (size_t i = 0; i < flush->turn_count && flush->status != DYNMESH_DEVICE_LOST; i++) {
        dm_turn *turn = &flush->gpu->turns[i];
        dynmesh_group *group = turn->group;
        if (turn->urgent || flush->budget == UINT64_MAX) {
            dynmesh_error cause;
            (void)note_outcome(flush, dynmesh__catch_up_group(group, &cause), &cause);
            continue;
        }
        if (flush->left == 0) {
            break;
        }
        // Costs seldom fall, so behind the first group that waits the last cost is trusted. A long
        // queue is then costed once, and not in every flush.
        bool too_dear = (small_waits || large_waits) && group->known_cost > flush->left;
        if (!too_dear && !serve_if_it_fits(flush, turn)) {
            continue;
        }
        turn->large = group->known_cost > flush->budget || dynmesh__round_started(group);
        turn->may_overshoot = !small_waits;
        small_waits = small_waits || !turn->large;
        if (turn->large && !large_waits) {
            uint64_t half = flush->left - flush->left / 2;
            if (group->refused) { // ask at once, so that nothing is kept for another refusal
                turn->large = run_large_turn(flush, turn, half);
            } else {
                set_aside = half;
                flush->left -= half;
            }
            large_waits = turn->large;
        }
    }
    flush->left += set_aside;
}

// One at a time, so that few versions are pinned and few hidden copies exist.
static void serve_large(dm_flush *flush) {
    for (size_t i = 0; i < flush->turn_count && flush->status != DYNMESH_DEVICE_LOST; i++) {
        const dm_turn *turn = &flush->gpu->turns[i];
        if (turn->large && run_large_turn(flush, turn, flush->left)) {
            return;
        }
    }
}

// ---- The public calls ---------------------------------------------------------------------------

// Detached mirrors keep their snapshots until the host's finish has succeeded.
static void let_go_if_detached(const dynmesh_group *group) {
    for (dynmesh_mirror *mirror = group->members; mirror; mirror = mirror->next_member) {
        if (mirror->lets_go) {
            dynmesh__settle_mirror(mirror);
        }
    }
}

static void count_if_behind(const dynmesh_mirror *mirror) {
    if (dynmesh__is_behind(mirror)) {
        dynmesh_gpu_counters *counters = &mirror->gpu->counters;
        uint64_t lag = mirror->behind_since ? mirror->gpu->flushes - mirror->behind_since + 1 : 1;
        counters->mirrors_behind++;
        counters->longest_lag = lag > counters->longest_lag ? lag : counters->longest_lag;
    }
}

static void count_lag(const dm_flush *flush) {
    dynmesh_gpu *gpu = flush->gpu;
    gpu->counters.mirrors_behind = gpu->counters.longest_lag = 0;
    if (flush->status == DYNMESH_DEVICE_LOST) { // those that were not queued are behind too
        for (size_t i = 0; i < gpu->mirror_count; i++) {
            count_if_behind(gpu->watches[i].mirror);
        }
        return;
    }
    for (size_t i = 0; i < flush->turn_count; i++) {
        for (const dynmesh_mirror *mirror = gpu->turns[i].group->members; mirror;
             mirror = mirror->next_member) {
            count_if_behind(mirror);
        }
    }
}

dynmesh_status dynmesh_gpu_flush(dynmesh_gpu *gpu, size_t budget, dynmesh_error *error) {
    if (!gpu) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "gpu is NULL");
    }
    dm_flush flush = {.gpu = gpu, .budget = budget ? budget : UINT64_MAX, .error = error};
    flush.left = flush.budget;
    gpu->flushes++;
    gpu->before_draws = !gpu->flushed;
    gpu->flushed = true;

    queue_mirrors(&flush);
    dynmesh__sort(gpu->turns, flush.turn_count, sizeof *gpu->turns, turn_comes_before);
    serve_small(&flush);
    serve_large(&flush);
    pay_debts_with_the_rest(&flush);
    flush.status = dynmesh__finish_call(gpu, flush.status, error);
    for (size_t i = 0; i < flush.turn_count; i++) {
        let_go_if_detached(gpu->turns[i].group);
    }
    count_lag(&flush);

    gpu->before_draws = false;
    return flush.status ? flush.status : dm_succeed(error);
}

dynmesh_status dynmesh_upload_if_dirty(dynmesh_mirror *mirror, dynmesh_upload_result *result,
                                       dynmesh_error *error) {
    dynmesh_status status = DYNMESH_OK;
    bool uploaded = false;
    if (!mirror) {
        status = DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "mirror is NULL");
    } else if (dynmesh__is_behind(mirror)) {
        uint64_t switches = mirror->switches;
        status = dynmesh__catch_up_group(mirror->group, error);
        status = dynmesh__finish_call(mirror->gpu, status, error);
        let_go_if_detached(mirror->group);
        uploaded = mirror->switches != switches && mirror->drawable.version != DYNMESH_NO_VERSION;
    } else if (mirror->needs_data) {
        status = DM_FAIL(error, DYNMESH_NEEDS_DATA,
                         "mirror \"%s\" has nothing on the GPU, and no mesh or snapshot to upload",
                         mirror->name);
    }
    if (result) {
        *result = (dynmesh_upload_result){.uploaded = uploaded,
                                          .version = dynmesh_mirror_version(mirror)};
    }
    return status ? status : dm_succeed(error);
}
