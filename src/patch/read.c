// Applying a patch, from top to bottom: check its sizes, check its base, write it to an edit, and
// check the result. Nothing is allocated for a size that has not been checked.
#include "patcher.h"

static dynmesh_status check_result_size(const dynmesh_patcher *patcher, const dm_content *result,
                                        dynmesh_error *error) {
    if (result->submesh_count > DYNMESH_MAX_SUBMESHES) {
        return DM_FAIL(error, DYNMESH_TOO_LARGE, "the patch has %u submeshes, and the limit is %u",
                       result->submesh_count, DYNMESH_MAX_SUBMESHES);
    }
    if (dm_content_size(result) > patcher->max_mesh_size) {
        return DM_FAIL(error, DYNMESH_TOO_LARGE,
                       "the patch makes a mesh of %llu bytes, and max_mesh_size is %llu",
                       (unsigned long long)dm_content_size(result),
                       (unsigned long long)patcher->max_mesh_size);
    }
    return DYNMESH_OK;
}

static dynmesh_status check_result_digest(const dm_parsed *patch, uint64_t digest,
                                          dynmesh_error *error) {
    if (digest != patch->header.to_digest) {
        return DM_FAIL(error, DYNMESH_DAMAGED, "the patch's elements do not match its digest");
    }
    return DYNMESH_OK;
}

// Finds and checks the content of a full patch.
static dynmesh_status read_whole(const dynmesh_patcher *patcher, const dm_parsed *patch,
                                 dynmesh_layout *layout, dm_content *content,
                                 dynmesh_error *error) {
    const dm_header *header = &patch->header;
    dynmesh__get_layout(patch->layout, layout);
    dynmesh__shape_content(layout, header->vertex_count, header->index_count, header->submesh_count,
                           content);
    content->packed_submeshes = patch->submeshes;
    if (dm_content_size(content) != (uint64_t)(patch->end - patch->submeshes)) {
        return DM_FAIL(error, DYNMESH_DAMAGED,
                       "the patch's counts need %llu bytes, but it has %llu for them",
                       (unsigned long long)dm_content_size(content),
                       (unsigned long long)(patch->end - patch->submeshes));
    }
    // With no stride for them, its counts would take no bytes, and so would pass any limit.
    if (!content->strides[0] || (header->index_count && !content->strides[DYNMESH_INDICES])) {
        return DM_FAIL(error, DYNMESH_DAMAGED, "the patch's layout has no room for its elements");
    }
    const unsigned char *at = patch->elements;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        content->arrays[array] = content->strides[array] ? at : NULL;
        at += (size_t)content->counts[array] * content->strides[array];
    }
    dynmesh_status status = check_result_size(patcher, content, error);
    return status ? status : check_result_digest(patch, dynmesh__digest_afresh(content), error);
}

static dynmesh_status unpack_submeshes(const dynmesh_patcher *patcher, const dm_parsed *patch,
                                       dynmesh_submesh **submeshes, dynmesh_error *error) {
    uint32_t count = patch->header.submesh_count;
    *submeshes = count ? dm_allocate(&patcher->allocator, count * sizeof **submeshes) : NULL;
    if (count && !*submeshes) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for %u submeshes", count);
    }
    const unsigned char *at = patch->submeshes;
    for (uint32_t i = 0; i < count; i++) {
        dynmesh_submesh submesh = {.first = (uint32_t)dm_get(&at, 4)};
        submesh.count = (uint32_t)dm_get(&at, 4);
        submesh.tag = (uint32_t)dm_get(&at, 4);
        (*submeshes)[i] = submesh;
    }
    return DYNMESH_OK;
}

static void free_submeshes(const dynmesh_patcher *patcher, const dm_parsed *patch,
                           dynmesh_submesh *submeshes) {
    dm_free(&patcher->allocator, submeshes, patch->header.submesh_count * sizeof *submeshes);
}

// ---- Filling an edit ---------------------------------------------------------------------------

// An edit's own failures spoil it, so they are left for prepare to report.
static void copy_into_edit(dynmesh_edit *edit, uint32_t array, uint32_t first, uint32_t count,
                           const unsigned char *elements) {
    (void)(array == DYNMESH_INDICES
               ? dynmesh_edit_copy_indices(edit, first, count, elements)
               : dynmesh_edit_copy_vertices(edit, array, first, count, elements, 0));
}

static dynmesh_status set_counts(const dynmesh_patcher *patcher, const dm_parsed *patch,
                                 dynmesh_edit *edit, dynmesh_error *error) {
    (void)dynmesh_edit_resize(edit, patch->header.vertex_count, patch->header.index_count);
    if (!patch->submeshes) {
        return DYNMESH_OK;
    }
    dynmesh_submesh *submeshes;
    dynmesh_status status = unpack_submeshes(patcher, patch, &submeshes, error);
    if (!status) {
        (void)dynmesh_edit_set_submeshes(edit, submeshes, patch->header.submesh_count);
        free_submeshes(patcher, patch, submeshes);
    }
    return status;
}

// Steps over one array's runs, and copies them if there is an edit. False if they are malformed.
static bool walk_runs(const unsigned char **at, const unsigned char *end, const dm_content *result,
                      uint32_t array, uint32_t old_count, dynmesh_edit *edit) {
    uint64_t done = 0;
    uint64_t covered = old_count; // every element below this has a value
    for (uint32_t count, gap; dynmesh__get_varint(at, end, &count);) {
        if (count == 0) {
            return covered >= result->counts[array];
        }
        uint64_t size = (uint64_t)count * result->strides[array];
        if (!dynmesh__get_varint(at, end, &gap) || done + gap + count > result->counts[array] ||
            done + gap > covered || size > (uint64_t)(end - *at)) {
            return false;
        }
        if (edit) {
            copy_into_edit(edit, array, (uint32_t)(done + gap), count, *at);
        }
        *at += size;
        done += (uint64_t)gap + count;
        covered = done > covered ? done : covered;
    }
    return false;
}

static dynmesh_status walk_arrays(const dm_parsed *patch, const dynmesh_snapshot *base,
                                  const dm_content *result, dynmesh_edit *edit,
                                  dynmesh_error *error) {
    const unsigned char *at = patch->elements;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        uint32_t old_count = array == DYNMESH_INDICES ? base->index_count : base->vertex_count;
        if (result->strides[array] && !walk_runs(&at, patch->end, result, array, old_count, edit)) {
            return DM_FAIL_AT(error, DYNMESH_DAMAGED, array, DYNMESH_NONE,
                              "the patch's runs do not agree with its counts and its size");
        }
    }
    if (at != patch->end) {
        return DM_FAIL(error, DYNMESH_DAMAGED, "the patch has bytes after its last run");
    }
    return DYNMESH_OK;
}

// The patcher is at the edit's base.
static dynmesh_status fill_difference(const dynmesh_patcher *patcher, const dm_parsed *patch,
                                      dynmesh_edit *edit, dynmesh_error *error) {
    const dm_header *header = &patch->header;
    const dynmesh_snapshot *base = dynmesh_edit_base(edit);
    if (header->from_digest != patcher->digest) {
        return DM_FAIL(error, DYNMESH_NEEDS_FULL,
                       "the patch is for content %016llx, but the mesh holds %016llx: ask for a "
                       "full patch",
                       (unsigned long long)header->from_digest,
                       (unsigned long long)patcher->digest);
    }
    if (!patch->submeshes && header->submesh_count != base->submesh_count) {
        return DM_FAIL(error, DYNMESH_DAMAGED, "the patch counts %u submeshes, but holds none",
                       header->submesh_count);
    }
    dm_content result;
    dynmesh__shape_content(&base->layout, header->vertex_count, header->index_count,
                           header->submesh_count, &result);
    dynmesh_status status = check_result_size(patcher, &result, error);
    status = status ? status : walk_arrays(patch, base, &result, NULL, error);
    status = status ? status : set_counts(patcher, patch, edit, error);
    status = status ? status : walk_arrays(patch, base, &result, edit, error);
    status = status ? status : dynmesh_edit_prepare(edit, error);
    if (status) {
        return status;
    }
    for (uint32_t stream = 0; stream < base->stream_count; stream++) {
        result.arrays[stream] = dynmesh_edit_read_vertices(edit, stream, 0, header->vertex_count);
    }
    result.arrays[DYNMESH_INDICES] = dynmesh_edit_read_indices(edit, 0, header->index_count);
    result.submeshes = base->submeshes;
    result.packed_submeshes = patch->submeshes;
    return check_result_digest(
        patch, dynmesh__digest_nearby(patcher, &result, &(dm_suspects){.edit = edit}), error);
}

static bool suits_layout(const dm_content *content, const dynmesh_layout *layout) {
    dynmesh_layout theirs = *layout;
    unsigned char bytes[DM_PATCH_LAYOUT];
    theirs.index_format = (dynmesh_index_format)content->strides[DYNMESH_INDICES];
    dynmesh__put_layout(&theirs, bytes);
    return memcmp(bytes, content->layout, sizeof bytes) == 0;
}

// Swaps the partial edit for a rebuild of the same version.
static dynmesh_status fill_whole(const dynmesh_patcher *patcher, const dm_parsed *patch,
                                 const dm_content *content, dynmesh_mesh *mesh, dynmesh_edit **edit,
                                 dynmesh_error *error) {
    if (!suits_layout(content, dynmesh_edit_layout(*edit))) {
        return DM_FAIL(error, DYNMESH_BAD_LAYOUT,
                       "the patch has another layout than the mesh: load it as a new mesh");
    }
    dynmesh_edit_abort(*edit);
    dynmesh_status status = dynmesh_rebuild_begin(mesh, edit, error);
    if (status) {
        return status;
    }
    (void)dynmesh_edit_require_version(*edit, patcher->version);
    (void)dynmesh_edit_set_index_format(*edit,
                                        (dynmesh_index_format)content->strides[DYNMESH_INDICES]);
    status = set_counts(patcher, patch, *edit, error);
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS && !status; array++) {
        if (content->strides[array]) {
            copy_into_edit(*edit, array, 0, content->counts[array], content->arrays[array]);
        }
    }
    return status ? status : dynmesh_edit_prepare(*edit, error);
}

// ---- Applying ----------------------------------------------------------------------------------

// Content alone cannot tell: after A to B to A, the first patch would apply again.
static bool was_overtaken(const dm_header *header, const dm_header *last) {
    return last->sequence != DM_NO_SEQUENCE && last->source == header->source &&
           header->sequence <= last->sequence;
}

// `whole` is the checked content of a full patch, or NULL.
static dynmesh_status begin_parsed(dynmesh_patcher *patcher, dynmesh_mesh *mesh,
                                   const dm_parsed *patch, const dm_content *whole,
                                   dynmesh_edit **edit, dynmesh_error *error) {
    dynmesh_status status = dynmesh_edit_begin(mesh, edit, error);
    status = status ? status : dynmesh__follow_digest(patcher, dynmesh_edit_base(*edit), error);
    if (!status && patcher->begun.to_digest == patcher->digest) {
        patcher->applied = patcher->begun;
    }
    if (!status && patcher->applied.to_digest == patcher->digest &&
        was_overtaken(&patch->header, &patcher->applied)) {
        return DYNMESH_OK;
    }
    if (!status && patch->header.to_digest != patcher->digest) {
        status = whole ? fill_whole(patcher, patch, whole, mesh, edit, error)
                       : fill_difference(patcher, patch, *edit, error);
    }
    if (status) {
        dynmesh_edit_abort(*edit);
        *edit = NULL;
        return status;
    }
    patcher->begun = patch->header;
    return DYNMESH_OK;
}

dynmesh_status dynmesh_patch_begin(dynmesh_patcher *patcher, dynmesh_mesh *mesh, const void *bytes,
                                   size_t size, size_t *used, dynmesh_edit **edit,
                                   dynmesh_error *error) {
    size_t ignored;
    used = used ? used : &ignored;
    *used = 0;
    if (edit) {
        *edit = NULL;
    }
    if (!patcher || !mesh || !edit || (!bytes && size)) {
        const char *missing = !patcher ? "patcher" : !mesh ? "mesh" : !edit ? "edit" : "bytes";
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", missing);
    }
    dm_parsed patch;
    dynmesh_status status = dynmesh__parse_patch(bytes, size, &patch, error);
    if (status) {
        return status;
    }
    dynmesh_layout layout;
    dm_content whole;
    status = patch.layout ? read_whole(patcher, &patch, &layout, &whole, error) : DYNMESH_OK;
    status = status
                 ? status
                 : begin_parsed(patcher, mesh, &patch, patch.layout ? &whole : NULL, edit, error);
    *used = status == DYNMESH_DAMAGED ? 0 : patch.size;
    return status ? status : dm_succeed(error);
}

dynmesh_status dynmesh_patch_apply(dynmesh_patcher *patcher, dynmesh_mesh *mesh, const void *bytes,
                                   size_t size, size_t *used, dynmesh_error *error) {
    dynmesh_edit *edit;
    dynmesh_status status = dynmesh_patch_begin(patcher, mesh, bytes, size, used, &edit, error);
    return status ? status : dynmesh_edit_commit(edit, error);
}

// ---- Loading -----------------------------------------------------------------------------------

static dynmesh_status create_from_whole(dynmesh_patcher *patcher, const dm_parsed *patch,
                                        const dm_content *content, dynmesh_desc *desc,
                                        dynmesh_mesh **mesh, dynmesh_error *error) {
    dynmesh_submesh *submeshes;
    dynmesh_status status = unpack_submeshes(patcher, patch, &submeshes, error);
    if (status) {
        return status;
    }
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS; stream++) {
        desc->vertices[stream] = content->arrays[stream];
    }
    desc->indices = content->arrays[DYNMESH_INDICES];
    desc->submeshes = submeshes;
    desc->vertex_count = content->vertex_count;
    desc->index_count = content->index_count;
    desc->submesh_count = content->submesh_count;
    status = dynmesh_create(desc, mesh, error);
    free_submeshes(patcher, patch, submeshes);
    if (status) {
        return status;
    }
    const dynmesh_snapshot *made = dynmesh_acquire(*mesh);
    bool settled = suits_layout(content, &made->layout);
    dynmesh_release(made);
    patcher->begun = patch->header;
    return settled ? DYNMESH_OK
                   : DM_FAIL(error, DYNMESH_DAMAGED, "the patch's layout has defaults left open");
}

// A full patch starts the mesh again, whatever its layout, unless it is a late repeat.
static dynmesh_status load_next(dynmesh_patcher *patcher, const dm_parsed *patch,
                                const dynmesh_layout *required, dynmesh_desc *desc,
                                dynmesh_mesh **mesh, dynmesh_error *error) {
    if (patch->layout) {
        dm_content whole;
        dynmesh_status status = read_whole(patcher, patch, &desc->layout, &whole, error);
        if (status || (*mesh && was_overtaken(&patch->header, &patcher->begun))) {
            return status;
        }
        if (required && !suits_layout(&whole, required)) {
            return DM_FAIL(error, DYNMESH_BAD_LAYOUT,
                           "its layout is not the one that was asked for");
        }
        dynmesh_destroy(*mesh);
        *mesh = NULL;
        return create_from_whole(patcher, patch, &whole, desc, mesh, error);
    }
    if (!*mesh) {
        return DM_FAIL(error, DYNMESH_NEEDS_FULL, "a journal must start with a full patch");
    }
    dynmesh_edit *edit;
    dynmesh_status status = begin_parsed(patcher, *mesh, patch, NULL, &edit, error);
    return status ? status : dynmesh_edit_commit(edit, error);
}

// An empty mesh checks the layout, and fills in its defaults.
static dynmesh_status settle_required_layout(const dynmesh_load_desc *desc, dynmesh_layout *layout,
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
    const dynmesh_load_desc defaults = {0};
    desc = desc ? desc : &defaults;
    dynmesh_layout layout;
    const dynmesh_layout *required = desc->layout ? &layout : NULL;
    dynmesh_status status = DM_CHECK_RESERVED(desc, "dynmesh_load_desc", error);
    status = status || !required ? status : settle_required_layout(desc, &layout, error);
    if (status) {
        return status;
    }
    dynmesh_desc made = {.max_spares = desc->max_spares,
                         .allocator = desc->allocator,
                         .no_spares = desc->no_spares,
                         .check_writes = desc->check_writes};
    const unsigned char *at = bytes;
    dynmesh_error cause;
    do {
        dm_parsed patch;
        status = dynmesh__parse_patch(at, size - journal->size, &patch, &cause);
        status = status ? status : load_next(patcher, &patch, required, &made, mesh, &cause);
        if (!status) {
            at = patch.end;
            journal->size += patch.size;
            journal->patch_count++;
        }
    } while (!status && journal->size < size);
    journal->cut = status == DYNMESH_TRUNCATED;
    if (!status || (journal->cut && *mesh)) {
        dynmesh_trim(*mesh);
        return dm_succeed(error);
    }
    dynmesh_destroy(*mesh);
    *mesh = NULL;
    dynmesh__report(error, status, cause.array, cause.element, "patch %u, at byte %llu: %s",
                    journal->patch_count, (unsigned long long)journal->size, cause.message);
    if (error) {
        error->item = journal->patch_count;
    }
    return status;
}
