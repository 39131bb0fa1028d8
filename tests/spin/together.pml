// dynmesh_edit_commit_all against dynmesh_acquire_all, on two meshes. Mesh 0 has the lower address.
// Each step is one access, and what happens to memory is left to mesh.pml.
// Each #ifdef is a seeded bug, which `run` expects to be caught.

// A property is a name that stays false, so that a failed assertion prints it.
#define check(property, condition) assert(property || (condition))
hidden byte all_or_none, lock_is_given_by_its_holder;

byte holder[2];  // of the lock, or 0
byte holds[2];
byte current[2]; // a bit for each commit that the version includes

#define ALONE 4 // the bit of the commit to one mesh
#define agree(a, b) (((a) & ~ALONE) == ((b) & ~ALONE))

inline dm_lock_take(mesh) {
    d_step { holder[mesh] == 0 -> holder[mesh] = _pid }
}

inline dm_lock_give(mesh) {
    d_step { check(lock_is_given_by_its_holder, holder[mesh] == _pid); holder[mesh] = 0 }
}

inline claim_mesh(mesh) {
    d_step { holder[mesh] == 0 -> base[mesh] = current[mesh] }
}

inline find_obstacle(mesh) {
    refused = refused || base[mesh] != current[mesh]
}

inline publish_edit(mesh) {
    if :: !refused -> current[mesh] = base[mesh] | mark :: else fi
}

// dynmesh_edit_commit_all, of edits listed with mesh `first` first. DYNMESH_BUSY is left out, so
// that two of these can meet at the locks, as rebuilds can.
proctype commit_all(byte mark; byte first) {
    byte base[2];
    bool refused;
    claim_mesh(first);
    claim_mesh(1 - first);
#ifndef COMMIT_LOCKS_AS_LISTED
    first = 0; // sort_by_mesh
#endif
    dm_lock_take(first); // publish_all
    find_obstacle(first);
#ifdef PUBLISH_BEFORE_ALL_ARE_CHECKED
    publish_edit(first);
#endif
    dm_lock_take(1 - first);
    find_obstacle(1 - first);
    publish_edit(first);
    publish_edit(1 - first);
    dm_lock_give(first);
    dm_lock_give(1 - first)
}

// dynmesh_edit_commit, which can make one edit of a pair stale.
proctype commit(byte mark; byte mesh) {
    byte base[2];
    bool refused;
    claim_mesh(mesh);
    dm_lock_take(mesh); // publish_all
    find_obstacle(mesh);
    publish_edit(mesh);
    dm_lock_give(mesh)
}

// dynmesh_acquire_all, of a list that is out of order and has mesh 1 in it twice.
#define listed(i) (1 - (i) % 2)
proctype acquire_all() {
    byte snapshots[3], i;
#ifdef ACQUIRE_ONE_BY_ONE
    for (i : 0 .. 2) {
        dm_lock_take(listed(i));
        snapshots[i] = current[listed(i)];
        dm_lock_give(listed(i))
    }
#else
#ifdef ACQUIRE_LOCKS_AS_LISTED
    dm_lock_take(1);
    dm_lock_take(0);
#else
    dm_lock_take(0); // after dynmesh__sort
    dm_lock_take(1);
#endif
    for (i : 0 .. 2) {
        snapshots[i] = current[listed(i)]; // dynmesh_retain
        holds[listed(i)]++
    }
    for (i : 0 .. 2) {
        holds[listed(i)]--;
        if :: holds[listed(i)] == 0 -> dm_lock_give(listed(i)) :: else fi
    }
#endif
    check(all_or_none, agree(snapshots[0], snapshots[1]) && snapshots[0] == snapshots[2])
}

init {
    atomic {
        run commit_all(1, 0);
        run commit_all(2, 1);
        if :: run commit(ALONE, 0) :: run commit(ALONE, 1) fi;
        run acquire_all();
        run acquire_all()
    }
    _nr_pr == 1;
    check(all_or_none, agree(current[0], current[1]))
}
