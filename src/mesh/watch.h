// A watchlist's entries. Followers use the public calls: see dynmesh_watchlist in dynmesh.h.
//
// A mesh's lock guards its chain of watchers, and a list's lock guards that list's two rings. A
// commit takes the mesh's lock first.
#ifndef DYNMESH_MESH_WATCH_H
#define DYNMESH_MESH_WATCH_H

#include "../../include/dynmesh/dynmesh.h"

typedef struct dm_watcher dm_watcher;

// Under the mesh's lock: queues each watcher of a chain that is not queued yet.
void dynmesh__tell_watchers(dm_watcher *chain);

#endif
