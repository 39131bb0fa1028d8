// What mesh.pml works on: the mesh, its versions and arrays, and src/mesh/spares.c.
// A pointer is an index into a pool, and 0 is NULL. Freed addresses are given out again.

#define SLOTS    2 // one vertex stream and the indices
#define VERSIONS 7
#define ARRAYS   12
#define THREADS  4

// A property is a name that stays false, so that a failed assertion prints it.
#define check(property, condition) assert(property || (condition))
hidden byte held_is_never_written, held_is_never_freed, no_use_after_free, no_double_free,
            no_leak, versions_only_rise, edit_lands_on_its_base, newest_rebuild_wins,
            no_edit_is_lost, one_partial_edit_at_a_time, pools_are_large_enough;

typedef Array { bool allocated; bool half_written; byte references; byte version }
typedef Version { bool allocated; byte references; byte number; byte next; byte arrays[SLOTS] }
typedef Mesh {
    bool allocated; bool locked; bool closed; bool editing; bool keeps_idle; bool idle_edit;
    byte version; byte references; byte followers; byte current; byte edited;
    byte rebuilds_begun; byte rebuild_landed; byte rebuilds_passed; byte idle_versions;
    byte spares[SLOTS] // max_spares is 1
}
typedef Garbage { short arrays; byte versions; bool edit } // a bit for each pointer

Mesh mesh;
Array arrays[ARRAYS];
Version versions[VERSIONS];
byte edits_allocated;

byte held[THREADS]; // only for checking: each thread's snapshot, or its edit's base

hidden byte slot, at, thread, loser, idle; // none lasts longer than a step

#define has_garbage (garbage.arrays || garbage.versions || garbage.edit)

// ---- The lock ----

// Starts a step that takes the lock and gives it back. That loses no behaviour if the step uses at
// most one of the atomics that other threads use without the lock.
#define under_lock !mesh.locked -> check(no_use_after_free, mesh.allocated)
#define dm_lock_take under_lock; mesh.locked = true
#define dm_lock_give check(no_use_after_free, mesh.allocated); mesh.locked = false

// ---- Checks ----

inline check_array_is_not_held(property, array) {
    for (thread : 0 .. THREADS - 1) {
        check(property, versions[held[thread]].arrays[0] != array &&
                        versions[held[thread]].arrays[1] != array)
    }
    skip
}

inline check_version_is_not_held(property, pointer) {
    for (thread : 0 .. THREADS - 1) { check(property, held[thread] != pointer) }
    skip
}

inline write_array(array, unfinished) {
    check(no_use_after_free, arrays[array].allocated);
    check_array_is_not_held(held_is_never_written, array);
    arrays[array].half_written = unfinished
}

inline check_readable(pointer) {
    check(no_use_after_free, versions[pointer].allocated && versions[pointer].references > 0);
    for (slot : 0 .. SLOTS - 1) {
        at = versions[pointer].arrays[slot];
        check(no_use_after_free, arrays[at].allocated);
        check(held_is_never_written, !arrays[at].half_written)
    }
    skip
}

inline check_all_is_freed() {
    check(no_leak, !mesh.allocated && edits_allocated == 0);
    for (at : 1 .. ARRAYS - 1) { check(no_leak, !arrays[at].allocated) }
    for (at : 1 .. VERSIONS - 1) { check(no_leak, !versions[at].allocated) }
    skip
}

// ---- Allocating and freeing: the counted allocator takes the lock ----

#define counted_allocate(pool, size, pointer)                                                      \
    pointer = 1;                                                                                   \
    do                                                                                             \
    :: pool[pointer].allocated -> pointer++; check(pools_are_large_enough, pointer < size)         \
    :: else -> break                                                                               \
    od;                                                                                            \
    pool[pointer].allocated = true

inline free_array(array) { // dynmesh__array_destroy
    check(no_double_free, arrays[array].allocated);
    check_array_is_not_held(held_is_never_freed, array);
    arrays[array].allocated = false;
    arrays[array].version = 0
}

inline free_version(pointer) {
    check(no_double_free, versions[pointer].allocated);
    check_version_is_not_held(held_is_never_freed, pointer);
    versions[pointer].allocated = false;
    versions[pointer].next = 0
}

inline dynmesh__free_garbage() {
    if
    :: has_garbage -> d_step {
           under_lock; // counted_deallocate
           for (at : 1 .. ARRAYS - 1) {
               if :: garbage.arrays >> at & 1 -> free_array(at) :: else fi
           }
           for (at : 1 .. VERSIONS - 1) {
               if :: garbage.versions >> at & 1 -> free_version(at) :: else fi
           }
           check(no_double_free, edits_allocated >= garbage.edit);
           edits_allocated = edits_allocated - garbage.edit;
           garbage.arrays = 0; garbage.versions = 0; garbage.edit = false
       }
    :: else
    fi
}

// ---- Spares: all under the lock ----

inline discard_array(array) {
    check(no_double_free, !(garbage.arrays >> array & 1));
    garbage.arrays = garbage.arrays | 1 << array
}

inline dynmesh__prune_spares() {
    if
    :: mesh.spares[slot] && !(mesh.edited >> slot & 1) ->
           discard_array(mesh.spares[slot]);
           mesh.spares[slot] = 0
    :: mesh.spares[slot] && (mesh.edited >> slot & 1) -> // is_worth_keeping reads `current`
           check(no_use_after_free, versions[mesh.current].allocated)
    :: else
    fi
}

inline dynmesh__shelve_array(array) {
    check(no_use_after_free, arrays[array].allocated);
    check(no_double_free, mesh.spares[slot] != array);
    if
    :: arrays[mesh.spares[slot]].version > arrays[array].version -> loser = array
    :: else -> loser = mesh.spares[slot]; mesh.spares[slot] = array
    fi;
    if :: loser -> discard_array(loser) :: else fi;
    dynmesh__prune_spares()
}

inline dynmesh__shelve_version(pointer) {
    // The C leaves these until start_candidate. Clearing them now makes fewer states.
    check_version_is_not_held(held_is_never_written, pointer);
    versions[pointer].number = 0;
    versions[pointer].arrays[0] = 0;
    versions[pointer].arrays[1] = 0;
    idle = 0;
    at = mesh.idle_versions;
    do
    :: at -> check(no_double_free, at != pointer); idle++; at = versions[at].next
    :: else -> break
    od;
    if
    :: mesh.keeps_idle && idle <= 1 ->
           versions[pointer].next = mesh.idle_versions;
           mesh.idle_versions = pointer
    :: else -> garbage.versions = garbage.versions | 1 << pointer
    fi
}

inline dynmesh__retire_version(pointer) {
    check(no_double_free, versions[pointer].arrays[0]); // cleared when shelved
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
    dynmesh__shelve_version(pointer)
}

inline dm_take_idle_version(pointer) {
    pointer = mesh.idle_versions;
    mesh.idle_versions = versions[pointer].next;
    versions[pointer].next = 0;
    if
    :: pointer ->
           check(no_use_after_free, versions[pointer].allocated);
           check_version_is_not_held(held_is_never_written, pointer) // the taker will write it
    :: else
    fi
}

inline obtain_array(array, partial) {
    if // dynmesh__take_spare
    :: partial && !mesh.closed -> mesh.edited = mesh.edited | 1 << slot
    :: else
    fi;
    array = mesh.spares[slot];
    mesh.spares[slot] = 0;
    if :: !array -> counted_allocate(arrays, ARRAYS, array) :: else fi // dynmesh__array_create
}

// ---- Spares: this takes the lock ----

inline dynmesh_trim() {
    d_step {
        under_lock;
        do
        :: mesh.idle_versions ->
               garbage.versions = garbage.versions | 1 << mesh.idle_versions;
               mesh.idle_versions = versions[mesh.idle_versions].next
        :: else -> break
        od;
        garbage.edit = mesh.idle_edit;
        mesh.idle_edit = false;
        mesh.keeps_idle = false;
        mesh.edited = 0;
        for (slot : 0 .. SLOTS - 1) { dynmesh__prune_spares() }
        skip
    }
    dynmesh__free_garbage()
}
