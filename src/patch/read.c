// Applying a patch, from top to bottom: check its sizes, check its base, write it to an edit, and
// check the result. Nothing is allocated for a size that has not been checked.
#include "read.h"

#include "../mesh/shaded.h"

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

static void shape_whole(const dm_parsed *patch, dynmesh_layout *layout, dm_content *content) {
    const dm_header *header = &patch->header;
    dynmesh__get_layout(patch->layout, layout);
    dynmesh__shape_content(layout, header->vertex_count, header->index_count, header->submesh_count,
                           content);
    content->packed_submeshes = patch->submeshes;
}

// The content's size is known to be the patch's.
static void find_whole_arrays(const dm_parsed *patch, dm_content *content) {
    const unsigned char *at = patch->elements;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        content->arrays[array] = content->strides[array] ? at : NULL;
        at += (size_t)content->counts[array] * content->strides[array];
    }
}

dynmesh_status dynmesh__read_whole(const dynmesh_patcher *patcher, const dm_parsed *patch,
                                   dm_content *content, dynmesh_error *error) {
    const dm_header *header = &patch->header;
    dynmesh_layout layout;
    shape_whole(patch, &layout, content);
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
    find_whole_arrays(patch, content);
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
    dm_keep_shaded(edit);
    for (uint32_t stream = 0; stream < base->stream_count; stream++) {
        result.arrays[stream] = dynmesh_edit_read_vertices(edit, stream, 0, header->vertex_count);
    }
    result.arrays[DYNMESH_INDICES] = dynmesh_edit_read_indices(edit, 0, header->index_count);
    result.submeshes = base->submeshes;
    result.packed_submeshes = patch->submeshes;
    result.mesh_id = patch->submeshes ? 0 : base->mesh_id;
    result.submeshes_version = base->submeshes_version;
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

// Swaps the partial edit for a rebuild of the same version. The rebuild requires that version, so
// it replaces all that came before and is stale after any other commit.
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

// Whether to pass over a patch for being older than the last one applied. The patcher is at the
// mesh's version.
static bool is_late_repeat(dynmesh_patcher *patcher, const dm_header *header) {
    if (patcher->begun.to_digest == patcher->digest) {
        patcher->applied = patcher->begun;
    }
    return patcher->applied.to_digest == patcher->digest &&
           dm_is_older(header, &patcher->applied) &&
           (patcher->skip_older || !dm_would_change(header, patcher->digest));
}

// `whole` is the checked content of a full patch, or NULL.
static dynmesh_status begin_parsed(dynmesh_patcher *patcher, dynmesh_mesh *mesh,
                                   const dm_parsed *patch, const dm_content *whole,
                                   dynmesh_edit **edit, dynmesh_error *error) {
    dynmesh_status status = dynmesh_edit_begin(mesh, edit, error);
    status = status ? status : dynmesh__follow_digest(patcher, dynmesh_edit_base(*edit), error);
    if (!status && is_late_repeat(patcher, &patch->header)) {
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
    dm_content whole;
    status = patch.layout ? dynmesh__read_whole(patcher, &patch, &whole, error) : DYNMESH_OK;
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

// ---- Steps of a load ---------------------------------------------------------------------------

dynmesh_status dynmesh__create_from_whole(const dynmesh_patcher *patcher, const dm_parsed *patch,
                                          const dynmesh_load_desc *options, dynmesh_mesh **mesh,
                                          dynmesh_error *error) {
    dynmesh_desc desc = {.max_spares = options->max_spares,
                         .allocator = options->allocator,
                         .no_spares = options->no_spares,
                         .check_writes = options->check_writes};
    dm_content content;
    shape_whole(patch, &desc.layout, &content);
    find_whole_arrays(patch, &content);
    if (options->layout && !suits_layout(&content, options->layout)) {
        return DM_FAIL(error, DYNMESH_BAD_LAYOUT, "its layout is not the one that was asked for");
    }
    dynmesh_submesh *submeshes;
    dynmesh_status status = unpack_submeshes(patcher, patch, &submeshes, error);
    if (status) {
        return status;
    }
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS; stream++) {
        desc.vertices[stream] = content.arrays[stream];
    }
    desc.indices = content.arrays[DYNMESH_INDICES];
    desc.submeshes = submeshes;
    desc.vertex_count = content.vertex_count;
    desc.index_count = content.index_count;
    desc.submesh_count = content.submesh_count;
    status = dynmesh_create(&desc, mesh, error);
    free_submeshes(patcher, patch, submeshes);
    if (status) {
        return status;
    }
    const dynmesh_snapshot *made = dynmesh_acquire(*mesh);
    bool resolved = suits_layout(&content, &made->layout);
    dynmesh_release(made);
    return resolved ? DYNMESH_OK
                    : DM_FAIL(error, DYNMESH_DAMAGED, "the patch's layout has defaults left open");
}

dynmesh_status dynmesh__commit_difference(dynmesh_patcher *patcher, dynmesh_mesh *mesh,
                                          const dm_parsed *patch, dynmesh_error *error) {
    patcher->begun = patcher->applied = (dm_header){.sequence = DM_NO_SEQUENCE};
    dynmesh_edit *edit;
    dynmesh_status status = begin_parsed(patcher, mesh, patch, NULL, &edit, error);
    return status ? status : dynmesh_edit_commit(edit, error);
}
