// One mesh, with readers, partial editors, rebuilders and an owner who destroys it.
// Follows src/mesh/{mesh,begin,commit,draft}.c, and names each step after its C function.
// Memory is sequentially consistent. Each #ifdef is a seeded bug, which `run` expects to be caught.
#include "memory.pml"

// Only for checking.
byte partial_edits_open;
byte newest_rebuild; // of those that have landed
byte newest_edit;    // the last version that a partial edit made

// ---- mesh.c ----

inline dynmesh__mesh_release() {
    d_step {
        check(no_use_after_free, mesh.allocated);
        mesh.references--;
        mesh.allocated = mesh.references > 0
    }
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

inline drop_arrays(pointer) { // the loop in dynmesh_release
    for (slot : 0 .. SLOTS - 1) {
        at = versions[pointer].arrays[slot];
        check(no_use_after_free, arrays[at].allocated);
        arrays[at].references--;
        if
#ifdef SHELVE_SHARED_ARRAY
        :: true -> dynmesh__shelve_array(at)
#else
        :: arrays[at].references == 0 -> dynmesh__shelve_array(at)
        :: else
#endif
        fi
    }
    skip
}

// Leaves the pointer NULL.
inline dynmesh_release(pointer) {
    if
    :: pointer -> d_step {
           check(no_use_after_free, versions[pointer].allocated);
           held[_pid] = (held[_pid] == pointer -> 0 : held[_pid]);
           versions[pointer].references--;
#ifndef READ_COUNT_AGAIN
           pointer = (versions[pointer].references > 0 -> 0 : pointer)
#endif
       }
#ifdef READ_COUNT_AGAIN
       pointer = (versions[pointer].references > 0 -> 0 : pointer)
#endif
    :: else
    fi;
    if
    :: pointer ->
           d_step {
               under_lock;
               check(no_double_free, versions[pointer].arrays[0]); // cleared when shelved
               drop_arrays(pointer);
               dynmesh__shelve_version(pointer);
               pointer = 0
           }
#ifdef RELEASE_MESH_BEFORE_GARBAGE
           dynmesh__mesh_release();
           dynmesh__free_garbage()
#else
           dynmesh__free_garbage();
           dynmesh__mesh_release()
#endif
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
           d_step { under_lock; last = mesh.current; mesh.current = 0 }
           dynmesh_release(last);
           dynmesh__mesh_release()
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
               edits_allocated = edits_allocated + !mesh.idle_edit; // dynmesh__edit_open
               mesh.idle_edit = false;
               base = mesh.current;
               dynmesh_retain(base);
               held[_pid] = base;
               began_at = mesh.version;
               if
               :: partial ->
                      mesh.editing = true;
                      mesh.keeps_idle = true;
                      partial_edits_open++;
                      check(one_partial_edit_at_a_time, partial_edits_open == 1)
               :: else -> mesh.rebuilds_begun++; rebuild_number = mesh.rebuilds_begun
               fi
        :: else
        fi
    }
}

inline dynmesh__edit_open() {
    claim_mesh();
    if
    :: open ->
           dynmesh__take_version(next);
           d_step { check(no_use_after_free, mesh.allocated); mesh.references++ }
           if :: !partial -> dynmesh_release(base) :: else fi
    :: else
    fi
}

inline write_array(array, unfinished) {
    check(no_use_after_free, arrays[array].allocated);
    check_array_is_not_held(held_is_never_written, array);
    arrays[array].half_written = unfinished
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
    dynmesh_release(base);
    dynmesh_release(replaced);
    d_step {
        under_lock;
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
        next = 0; began_at = 0; rebuild_number = 0; open = false
    }
    dynmesh__free_garbage();
    dynmesh__mesh_release()
}

// ---- The threads ----

// A follower lets go as early as it may, so that its edit or snapshot can outlive the handle.
inline unfollow_after_last_call() {
    if :: follows && rounds == 1 -> dynmesh_unfollow() :: else fi
}

// A partial edit writes one array and shares the other with its base. A rebuild writes both.
proctype writer(bool partial; byte rounds; bool follows) {
    Garbage garbage;
    bool open;
    byte base, next, replaced, last, rebuild_number, number, began_at;
    byte drafts[SLOTS], written[SLOTS];
    do
    :: rounds > 0 ->
           dynmesh__edit_open();
           unfollow_after_last_call();
           if
           :: open ->
                  if
                  :: partial -> start_draft(0)
                  :: partial -> start_draft(1)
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
    byte snapshot, last, seen;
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
// leaves it no choice. The last two are large, and are searched only when they are named.
#ifdef CAST
#define may_cast(n) (CAST == n)
#else
#define may_cast(n) (n <= 8)
#endif

#define editing(rounds)    run writer(true, rounds, follows)
#define rebuilding(rounds) run writer(false, rounds, follows)
#define reading(rounds)    run reader(rounds, follows)
#define dynmesh_follow(threads) mesh.followers = mesh.followers + threads; follows = true

init {
    Garbage garbage;
    byte last;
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
        :: may_cast(9) -> editing(2); rebuilding(1); reading(1)
        :: may_cast(10) -> dynmesh_follow(3); editing(1); rebuilding(1); reading(1)
        fi
    }
    if :: trims -> dynmesh_trim() :: else fi;
    follows || _nr_pr == 1;
    dynmesh_destroy();
    _nr_pr == 1;
    d_step { check_all_is_freed() }
}
