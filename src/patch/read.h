// What applying one patch shares with loading a journal.
#ifndef DYNMESH_PATCH_READ_H
#define DYNMESH_PATCH_READ_H

#include "patcher.h"

// Whether a patch leads to a version of its source that is no later than the one `last` led to.
static inline bool dm_is_older(const dm_header *header, const dm_header *last) {
    return last->sequence != DM_NO_SEQUENCE && last->source == header->source &&
           header->sequence <= last->sequence;
}

// Whether a patch can be applied to the content that has this digest, and would change it.
static inline bool dm_would_change(const dm_header *header, uint64_t digest) {
    return header->to_digest != digest &&
           (header->flags & DM_PATCH_FULL || header->from_digest == digest);
}

// Finds the content of a full patch, and checks its size and its digest.
dynmesh_status dynmesh__read_whole(const dynmesh_patcher *patcher, const dm_parsed *patch,
                                   dm_content *content, dynmesh_error *error);

// Makes a mesh from a full patch that has been checked, and that must suit any layout in
// `options`. The caller destroys `*mesh`, even after a failure.
dynmesh_status dynmesh__create_from_whole(const dynmesh_patcher *patcher, const dm_parsed *patch,
                                          const dynmesh_load_desc *options, dynmesh_mesh **mesh,
                                          dynmesh_error *error);

// Commits a partial patch, whatever was applied before it.
dynmesh_status dynmesh__commit_difference(dynmesh_patcher *patcher, dynmesh_mesh *mesh,
                                          const dm_parsed *patch, dynmesh_error *error);

#endif
