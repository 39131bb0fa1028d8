// One mesh, with readers, partial editors, updaters, rebuilders and an owner who destroys it.
// Follows src/mesh/{mesh,begin,commit,draft,update}.c, and names each step after its C function.
// Memory is sequentially consistent. Each #ifdef is a seeded bug, which `run` expects to be caught.
#include "memory.pml"

// Only for checking.
byte partial_edits_open;
byte newest_rebuild; // of those that have landed
byte newest_edit;    // the last version that a partial edit or the shortcut made

// ---- mesh.c ----

inline give_references_back() {
    check(no_double_free, mesh.references >= leaving);
    mesh.references = mesh.references - leaving;
    mesh.allocated = mesh.references > 0;
    leaving = 0
}

// Ends a step under the lock, and gives back `leaving` references unless there is garbage to free
// first. finish_leaving must follow.
inline dynmesh__leave_mesh() {
#ifdef LEAVE_BEFORE_GARBAGE
    give_references_back()
#else
    if :: !has_garbage -> give_references_back() :: else fi
#endif
}

inline finish_leaving() {
    dynmesh__free_garbage();
    if :: leaving -> d_step { under_lock; give_references_back() } :: else fi
}

inline dynmesh_retain(pointer) {
    check_readable(pointer);
    versions[pointer].references++
}

inline dynmesh_acquire(pointer) {
    d_step { dm_lock_take; pointer = mesh.current }
#ifdef COUNT_AFTER_UNLOCK
    d_step { dm_lock_give }
    d_step { dynmesh_retain(pointer); held[_pid] = pointer }
#else
    d_step { dynmesh_retain(pointer); held[_pid] = pointer; dm_lock_give }
#endif
}

// One atomic subtraction. Leaves the pointer NULL unless those were the last references.
inline drop_references(pointer, count) {
    check(no_use_after_free, versions[pointer].allocated && versions[pointer].references >= count);
    held[_pid] = (held[_pid] == pointer -> 0 : held[_pid]);
    versions[pointer].references = versions[pointer].references - count;
    pointer = (versions[pointer].references > 0 -> 0 : pointer)
}

// Under the lock, after drop_references. Each version has a reference to its mesh.
inline retire_if_last(pointer) {
    if :: pointer -> dynmesh__retire_version(pointer); pointer = 0; leaving++ :: else fi
}

// Leaves the pointer NULL.
inline dynmesh_release(pointer) {
#ifdef READ_COUNT_AGAIN
    d_step { held[_pid] = 0; versions[pointer].references-- }
    pointer = (versions[pointer].references > 0 -> 0 : pointer);
#else
    d_step { drop_references(pointer, 1) }
#endif
    if
    :: pointer ->
           d_step { under_lock; retire_if_last(pointer); dynmesh__leave_mesh() }
           finish_leaving()
    :: else
    fi
}

inline dynmesh_unfollow() {
    d_step {
        check(no_use_after_free, mesh.allocated);
        mesh.followers--;
        last = mesh.followers == 0
    }
    if
    :: last ->
           d_step {
               under_lock;
               last = mesh.current;
               mesh.current = 0;
               drop_references(last, 1);
               retire_if_last(last);
               leaving++;
               dynmesh__leave_mesh()
           }
           finish_leaving()
    :: else
    fi
}

inline dynmesh_destroy() {
    d_step { under_lock; mesh.closed = true }
    dynmesh_trim();
    dynmesh_unfollow()
}

inline dynmesh_create() { // what it leaves, since no other thread can see it sooner
    mesh.allocated = true;
    mesh.references = 2;
    mesh.followers = 1;
    mesh.rebuilds_begun = 1;
    mesh.rebuild_landed = 1;
    counted_allocate(versions, VERSIONS, mesh.current);
    versions[mesh.current].references = 1;
    for (slot : 0 .. SLOTS - 1) {
        counted_allocate(arrays, ARRAYS, at);
        arrays[at].references = 1;
        versions[mesh.current].arrays[slot] = at
    }
    skip
}

// ---- begin.c, draft.c and commit.c: the edit's fields are the variables of `writer` ----

inline start_editing() {
    mesh.editing = true;
    mesh.keeps_idle = true;
    partial_edits_open++;
    check(one_partial_edit_at_a_time, partial_edits_open == 1)
}

inline claim_mesh() {
    d_step {
        under_lock;
#ifdef IGNORE_EDITING
        open = !mesh.closed;
#else
        open = !mesh.closed && !(partial && mesh.editing);
#endif
        if
        :: open ->
               edits_allocated = edits_allocated + !mesh.idle_edit; // complete_opening
               mesh.idle_edit = false;
               dm_take_idle_version(next);
               mesh.references++;
               base = mesh.current;
               dynmesh_retain(base);
               held[_pid] = base;
               began_at = mesh.version;
               if
               :: partial -> start_editing()
               :: else -> mesh.rebuilds_begun++; rebuild_number = mesh.rebuilds_begun
               fi
        :: else
        fi
    }
}

inline dynmesh__edit_open() {
    claim_mesh();
    if // complete_opening
    :: open && !next -> d_step { under_lock; counted_allocate(versions, VERSIONS, next) }
    :: else
    fi;
    if :: open && !partial -> dynmesh_release(base) :: else fi
}

inline start_draft(which) {
    d_step {
        under_lock;
        slot = which;
        obtain_array(drafts[slot], partial);
        written[slot] = drafts[slot];
        write_array(written[slot], true)
    }
}

inline prepare_edit() { // dynmesh__draft_finish makes the last write
    d_step {
        if :: base -> check_readable(base) :: else fi; // dynmesh__catch_up and measure_bounds
        for (slot : 0 .. SLOTS - 1) {
            if :: written[slot] -> write_array(written[slot], false); written[slot] = 0 :: else fi
        }
        skip
    }
}

#define misses_an_edit (rebuild_number <= mesh.rebuilds_passed)
#define is_overtaken (rebuild_number < mesh.rebuild_landed)
#ifdef IGNORE_BASE
#define find_obstacle (mesh.closed || !base && (is_overtaken || misses_an_edit))
#elif defined(IGNORE_REBUILD_ORDER)
#define find_obstacle (mesh.closed || (base -> base != mesh.current : misses_an_edit))
#elif defined(IGNORE_PARTIAL_EDITS)
#define find_obstacle (mesh.closed || (base -> base != mesh.current : is_overtaken))
#else
#define find_obstacle \
    (mesh.closed || (base -> base != mesh.current : is_overtaken || misses_an_edit))
#endif

inline publish_edit() { // all but the last store
    check(edit_lands_on_its_base, !partial || began_at == versions[mesh.current].number);
    check(newest_rebuild_wins, partial || rebuild_number > newest_rebuild);
    newest_rebuild = (partial -> newest_rebuild : rebuild_number);
#ifndef NUMBER_BEFORE_LOCK
    number = mesh.version + 1;
#endif
    check(versions_only_rise, number == versions[mesh.current].number + 1);
    check(no_edit_is_lost, newest_edit <= began_at);
    newest_edit = (partial -> number : newest_edit);
    for (slot : 0 .. SLOTS - 1) {
        at = (drafts[slot] -> drafts[slot] : versions[base].arrays[slot]); // dm_candidate_array
        check(no_use_after_free, arrays[at].allocated);
        versions[next].arrays[slot] = at;
        arrays[at].references++;
        arrays[at].version = (drafts[slot] -> number : arrays[at].version);
        drafts[slot] = 0
    }
    versions[next].number = number;
    versions[next].references = 1;
    mesh.references++;
    mesh.rebuild_landed = (base -> mesh.rebuild_landed : rebuild_number);
    mesh.rebuilds_passed = (base -> mesh.rebuilds_begun : mesh.rebuilds_passed);
    replaced = mesh.current;
    mesh.current = next;
    next = 0
}

inline publish_all() {
#ifdef NUMBER_BEFORE_LOCK
    number = mesh.version + 1;
#endif
    d_step {
        dm_lock_take;
        if :: find_obstacle -> number = mesh.version :: else -> publish_edit() fi
    }
    d_step { mesh.version = number; number = 0; dm_lock_give }
}

inline dynmesh__edit_close() {
    d_step {
        if
        :: replaced && base -> drop_references(replaced, 2); base = 0 // they are the same version
        :: replaced && !base -> drop_references(replaced, 1)
        :: !replaced && base -> replaced = base; base = 0; drop_references(replaced, 1)
        :: else
        fi
    }
    d_step {
        under_lock;
        retire_if_last(replaced);
        for (slot : 0 .. SLOTS - 1) {
            if
            :: drafts[slot] -> dynmesh__shelve_array(drafts[slot]); drafts[slot] = 0 // shelve_draft
            :: else -> dynmesh__prune_spares()
            fi
        }
        if :: next -> dynmesh__shelve_version(next) :: else fi;
        mesh.editing = mesh.editing && !partial;
        partial_edits_open = partial_edits_open - partial;
#ifdef KEEP_EDIT_AFTER_DESTROY
        garbage.edit = mesh.idle_edit;
#else
        garbage.edit = !mesh.keeps_idle || mesh.idle_edit;
#endif
        mesh.idle_edit = mesh.idle_edit || !garbage.edit;
        next = 0; began_at = 0; rebuild_number = 0; open = false;
        leaving++;
        dynmesh__leave_mesh()
    }
    finish_leaving()
}

// ---- update.c: the shortcut replaces the array in slot 0, with no edit and no base ----

inline claim_stream() {
    d_step {
        under_lock;
        check(no_use_after_free, versions[mesh.current].allocated);
        open = !mesh.closed && !mesh.editing;
        if
        :: open ->
               began_at = versions[mesh.current].number;
#ifdef COUNT_READERS_TOO_SOON
               shared = versions[mesh.current].references > 1;
#endif
               slot = 0;
               obtain_array(drafts[0], true);
               write_array(drafts[0], true); // fill_stream begins
               start_editing();
               mesh.references++
        :: else
        fi
    }
}

// The rest of unshared_version, once it has seen a reader. That reader may have let go since.
inline copy_version() {
    dm_take_idle_version(next);
    if
    :: next ->
           versions[next].number = versions[mesh.current].number;
           versions[next].references = 1;
           for (slot : 0 .. SLOTS - 1) {
               at = versions[mesh.current].arrays[slot];
               versions[next].arrays[slot] = at;
               arrays[at].references++
           }
           replaced = mesh.current;
           mesh.current = next;
           drop_references(replaced, 1);
           if
#ifndef TRUST_READER_TO_RETIRE
           :: replaced -> dynmesh__retire_version(replaced) // the copy takes over its reference
#else
           :: replaced -> mesh.references++
#endif
           :: else -> mesh.references++
           fi;
           replaced = 0
    :: else
    fi
}

inline publish_stream() {
    check_version_is_not_held(held_is_never_written, next);
    check(edit_lands_on_its_base, began_at == versions[next].number);
    check(versions_only_rise, began_at == mesh.version);
    newest_edit = began_at + 1;
    versions[next].number = began_at + 1;
    arrays[drafts[0]].version = began_at + 1;
    arrays[drafts[0]].references = 1;
    at = versions[next].arrays[0];
    versions[next].arrays[0] = drafts[0];
    arrays[at].references--;
    if :: arrays[at].references == 0 -> dynmesh__shelve_array(at) :: else fi;
    mesh.rebuilds_passed = mesh.rebuilds_begun;
    mesh.version = versions[mesh.current].number // dm_announce_version
}

#ifdef UPDATE_IGNORES_REBUILD
#define lands (!mesh.closed)
#else
#define lands (!mesh.closed && versions[mesh.current].number == began_at)
#endif

// The second hold of the lock is up to three steps, because it uses three atomics.
inline take_shortcut() {
    claim_stream();
    if
    :: open ->
           d_step {
               dm_lock_take;
               write_array(drafts[0], false); // fill_stream has ended
#if !defined(CHANGE_SHARED_VERSION) && !defined(COUNT_READERS_TOO_SOON)
               shared = lands && versions[mesh.current].references > 1; // unshared_version
#endif
               next = (lands && !shared -> mesh.current : 0)
           }
           if :: shared -> d_step { copy_version(); shared = false } :: else fi;
           d_step {
               slot = 0;
               if :: next -> publish_stream() :: else -> dynmesh__shelve_array(drafts[0]) fi;
               mesh.editing = false;
               partial_edits_open--;
               updated = next != 0;
               next = 0; drafts[0] = 0; began_at = 0; open = false;
               dm_lock_give;
               leaving++;
               dynmesh__leave_mesh()
           }
           finish_leaving()
    :: else
    fi
}

// ---- The threads ----

// A follower lets go as early as it may, so that its edit or snapshot can outlive the handle.
inline unfollow_after_last_call() {
    if :: follows && rounds == 1 -> dynmesh_unfollow() :: else fi
}

// A partial edit writes one array and shares the other with its base. A rebuild writes both.
// An updater is dynmesh_update_vertices: it tries the shortcut, and then a partial edit.
proctype writer(bool partial, updates; byte rounds; bool follows) {
    Garbage garbage;
    bool open, shared, updated;
    byte base, next, replaced, last, leaving, rebuild_number, number, began_at;
    byte drafts[SLOTS], written[SLOTS];
    do
    :: rounds > 0 ->
           if :: updates -> take_shortcut() :: else fi;
           if :: updated -> updated = false :: else -> dynmesh__edit_open() fi;
           unfollow_after_last_call();
           if
           :: open ->
                  if
                  :: partial -> start_draft(0)
                  :: partial && !updates -> start_draft(1)
                  :: else -> start_draft(0); start_draft(1)
                  fi;
#ifdef PUBLISH_BEFORE_WRITTEN
                  publish_all();
                  prepare_edit();
#else
                  prepare_edit();
                  if
                  :: publish_all() // dynmesh_edit_commit
                  :: skip          // dynmesh_edit_abort, or a commit that is not valid
                  fi;
#endif
                  dynmesh__edit_close()
           :: else
           fi;
           rounds--
    :: else -> break
    od
}

proctype reader(byte rounds; bool follows) {
    Garbage garbage;
    byte snapshot, last, leaving, seen;
    do
    :: rounds > 0 ->
           d_step { // dynmesh_version
               check(no_use_after_free, mesh.allocated);
               check(versions_only_rise, mesh.version >= seen);
               seen = mesh.version
           }
           dynmesh_acquire(snapshot);
           unfollow_after_last_call();
           d_step {
               check_readable(snapshot);
               check(versions_only_rise, versions[snapshot].number >= seen);
               seen = (rounds > 1 -> versions[snapshot].number : 0)
           }
           dynmesh_release(snapshot);
           rounds--
    :: else -> break
    od
}

// Every thread at once is too much to search, so the owner picks one of several casts. -DCAST=n
// leaves it no choice. The last three are large, and are searched only when they are named.
#ifdef CAST
#define may_cast(n) (CAST == n)
#else
#define may_cast(n) (n <= 12)
#endif

#define editing(rounds)    run writer(true, false, rounds, follows)
#define updating(rounds)   run writer(true, true, rounds, follows)
#define rebuilding(rounds) run writer(false, false, rounds, follows)
#define reading(rounds)    run reader(rounds, follows)
#define dynmesh_follow(threads) mesh.followers = mesh.followers + threads; follows = true

init {
    Garbage garbage;
    byte last, leaving;
    bool trims;
    bool follows; // the other threads do, so the owner destroys the mesh without waiting for them
    atomic {
        d_step { dynmesh_create() }
        if
        :: may_cast(1) -> editing(3); reading(2)
        :: may_cast(2) -> editing(2); reading(1); reading(1)
        :: may_cast(3) -> editing(2); rebuilding(1)
        :: may_cast(4) -> editing(1); rebuilding(1); reading(1)
        :: may_cast(5) -> rebuilding(1); rebuilding(1); reading(1)
        :: may_cast(6) -> editing(1); editing(1); trims = true
        :: may_cast(7) -> dynmesh_follow(2); editing(2); reading(1)
        :: may_cast(8) -> dynmesh_follow(2); editing(1); rebuilding(1)
        :: may_cast(9) -> updating(3); reading(2)
        :: may_cast(10) -> updating(2); rebuilding(1)
        :: may_cast(11) -> updating(1); editing(1); trims = true
        :: may_cast(12) -> dynmesh_follow(2); updating(2); reading(2)
        :: may_cast(13) -> editing(2); rebuilding(1); reading(1)
        :: may_cast(14) -> dynmesh_follow(3); editing(1); rebuilding(1); reading(1)
        :: may_cast(15) -> updating(2); rebuilding(1); reading(1)
        fi
    }
    if :: trims -> dynmesh_trim() :: else fi;
    follows || _nr_pr == 1;
    dynmesh_destroy();
    _nr_pr == 1;
    d_step { check_all_is_freed() }
}
