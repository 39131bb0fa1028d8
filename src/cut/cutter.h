// A cutter: working memory, and what carving keeps between calls.
#ifndef DYNMESH_CUT_CUTTER_H
#define DYNMESH_CUT_CUTTER_H

#include "../../include/dynmesh/cut.h"
#include "../../include/dynmesh/query.h"
#include "../../include/dynmesh/topology.h"
#include "../base/error.h"
#include "../base/table.h"

// Lists are known by number, so that each file can name its own, and all are freed together.
enum { DM_CUTTER_LISTS = 40 };

enum { DM_CUTTER_SCRATCH = 32 };

struct dynmesh_cutter {
    dynmesh_allocator allocator;
    dynmesh_cutter_desc desc;
    dynmesh_topology *topology; // these two are made by the first carve
    dynmesh_picker *picker;
    bool left_shaded; // the last carve marked its edit
    dm_list lists[DM_CUTTER_LISTS];
    dm_list scratch[DM_CUTTER_SCRATCH]; // of slicing and carving: outline.h names them
    dm_list pieces;                     // dynmesh_mesh *: those that the last call made
};

#endif
