// Loading a journal: read it to its end, then apply the patches that lead to its last content.
#include "journal.h"

// A full patch starts the mesh again, whatever its layout.
static dynmesh_status load_patch(dynmesh_patcher *patcher, const dm_parsed *patch,
                                 const dynmesh_load_desc *desc, dynmesh_mesh **mesh,
                                 dynmesh_error *error) {
    if (!patch->layout) {
        return dynmesh__commit_difference(patcher, *mesh, patch, error);
    }
    dynmesh_destroy(*mesh);
    *mesh = NULL;
    return dynmesh__create_from_whole(patcher, patch, desc, mesh, error);
}

// Stops with `*number` at the patch that fails, or at the end. `info` grows to the longest start of
// the journal that gives the mesh as it stands, so what it describes is known to load on its own.
static dynmesh_status load_entries(dynmesh_patcher *patcher, const dm_journal *journal,
                                   const unsigned char *bytes, const dynmesh_load_desc *desc,
                                   dynmesh_mesh **mesh, dynmesh_journal_info *info,
                                   uint32_t *number, dynmesh_error *error) {
    uint32_t applied = DYNMESH_NONE;
    for (*number = 0; *number < journal->count; ++*number) {
        const dm_journal_entry *entry = &journal->entries[*number];
        if (entry->applies) {
            dynmesh_status status = load_patch(patcher, &entry->patch, desc, mesh, error);
            if (status) {
                return status;
            }
            patcher->begun = entry->patch.header;
            applied = *number;
        }
        if (entry->held == applied) {
            info->size = (size_t)(entry->patch.end - bytes);
            info->patch_count = *number + 1;
        }
    }
    return DYNMESH_OK;
}

// The layout in `desc`, if there is one, has its defaults filled in.
static dynmesh_status load_journal(dynmesh_patcher *patcher, const unsigned char *bytes,
                                   size_t size, const dynmesh_load_desc *desc, dynmesh_mesh **mesh,
                                   dynmesh_journal_info *info, dynmesh_error *error) {
    dm_journal journal;
    dynmesh_error cause;
    uint32_t number;
    dynmesh_status ending = dynmesh__read_journal(patcher, bytes, size, &journal, &cause);
    dynmesh_error load_cause;
    dynmesh_status status =
        load_entries(patcher, &journal, bytes, desc, mesh, info, &number, &load_cause);
    size_t offset = number ? (size_t)(journal.entries[number - 1].patch.end - bytes) : 0;
    dm_free_journal(patcher, &journal);
    if (status) {
        cause = load_cause;
    } else {
        info->cut = ending == DYNMESH_TRUNCATED;
        status = info->cut && *mesh ? DYNMESH_OK : ending;
    }
    if (!status) {
        dynmesh_trim(*mesh);
        return dm_succeed(error);
    }
    dynmesh_destroy(*mesh);
    *mesh = NULL;
    dynmesh__report(error, status, cause.array, cause.element, "patch %u, at byte %llu: %s", number,
                    (unsigned long long)offset, cause.message);
    if (error) {
        error->item = number;
    }
    return status;
}

// An empty mesh checks the layout, and fills in its defaults.
static dynmesh_status resolve_required_layout(const dynmesh_load_desc *desc, dynmesh_layout *layout,
                                              dynmesh_error *error) {
    dynmesh_mesh *trial;
    const dynmesh_desc empty = {.layout = *desc->layout, .allocator = desc->allocator};
    dynmesh_status status = dynmesh_create(&empty, &trial, error);
    if (!status) {
        const dynmesh_snapshot *made = dynmesh_acquire(trial);
        *layout = made->layout;
        dynmesh_release(made);
        dynmesh_destroy(trial);
    }
    return status;
}

dynmesh_status dynmesh_patch_load(dynmesh_patcher *patcher, const void *bytes, size_t size,
                                  const dynmesh_load_desc *desc, dynmesh_mesh **mesh,
                                  dynmesh_journal_info *journal, dynmesh_error *error) {
    dynmesh_journal_info ignored;
    journal = journal ? journal : &ignored;
    *journal = (dynmesh_journal_info){0};
    if (mesh) {
        *mesh = NULL;
    }
    if (!patcher || !mesh || (!bytes && size)) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL",
                       !patcher ? "patcher" : (!mesh ? "mesh" : "bytes"));
    }
    dynmesh_load_desc resolved = desc ? *desc : (dynmesh_load_desc){0};
    dynmesh_layout layout;
    dynmesh_status status = DM_CHECK_RESERVED(&resolved, "dynmesh_load_desc", error);
    if (!status && resolved.layout) {
        status = resolve_required_layout(&resolved, &layout, error);
        resolved.layout = &layout;
    }
    return status ? status : load_journal(patcher, bytes, size, &resolved, mesh, journal, error);
}
