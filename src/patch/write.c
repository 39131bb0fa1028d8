// Writing a patch: the changes since a version say where to look, and comparing says what differs.
#include "patcher.h"

typedef struct dm_writer {
    dynmesh_patcher *patcher;
    size_t size;
    bool out_of_memory;
    bool differs;
    // Of the array being written:
    const unsigned char *elements;
    size_t stride;
    dynmesh_range run;     // not yet written, since the next element may extend it
    uint32_t previous_end; // of the last run that was
} dm_writer;

// Where up to `size` more bytes can go, or NULL.
static unsigned char *writer_room(dm_writer *writer, uint64_t size) {
    dynmesh_patcher *patcher = writer->patcher;
    unsigned char *buffer = NULL;
    if (!writer->out_of_memory && size <= SIZE_MAX - writer->size) {
        buffer = dynmesh__grow(&patcher->allocator, patcher->buffer, 1, writer->size + (size_t)size,
                               &patcher->buffer_capacity);
    }
    if (!buffer) {
        writer->out_of_memory = true;
        return NULL;
    }
    patcher->buffer = buffer;
    return buffer + writer->size;
}

static void write_bytes(dm_writer *writer, const void *bytes, size_t size) {
    unsigned char *at = size ? writer_room(writer, size) : NULL;
    if (at) {
        memcpy(at, bytes, size);
        writer->size += size;
    }
}

static void write_submeshes(dm_writer *writer, const dm_content *content) {
    unsigned char *at = writer_room(writer, (uint64_t)content->submesh_count * DM_PATCH_SUBMESH);
    for (uint32_t i = 0; at && i < content->submesh_count; i++) {
        dm_put_submesh(&at, &content->submeshes[i]);
        writer->size += DM_PATCH_SUBMESH;
    }
}

static void write_whole(dm_writer *writer, const dm_content *content) {
    (void)writer_room(writer, DM_PATCH_LAYOUT + dm_content_size(content));
    write_bytes(writer, content->layout, DM_PATCH_LAYOUT);
    write_submeshes(writer, content);
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        write_bytes(writer, content->arrays[array],
                    (size_t)content->counts[array] * content->strides[array]);
    }
    writer->differs = true;
}

// ---- Runs --------------------------------------------------------------------------------------

static void finish_run(dm_writer *writer) {
    const dynmesh_range run = writer->run;
    if (run.count == 0) {
        return;
    }
    unsigned char numbers[2 * DM_PATCH_VARINT];
    unsigned char *at = numbers;
    dm_put_varint(&at, run.count);
    dm_put_varint(&at, run.first - writer->previous_end);
    write_bytes(writer, numbers, (size_t)(at - numbers));
    write_bytes(writer, writer->elements + run.first * writer->stride, run.count * writer->stride);
    writer->previous_end = run.first + run.count;
    writer->differs = true;
}

static void add_to_run(dm_writer *writer, uint32_t first, uint32_t count) {
    if (writer->run.first + writer->run.count != first) {
        finish_run(writer);
        writer->run = (dynmesh_range){first, 0};
    }
    writer->run.count += count;
}

static bool elements_differ(const unsigned char *a, const unsigned char *b, size_t stride) {
    if (stride == 2) {
        return memcmp(a, b, 2) != 0;
    }
    for (size_t at = 0; at < stride; at += 4) {
        if (memcmp(a + at, b + at, 4) != 0) {
            return true;
        }
    }
    return false;
}

static void compare_elements(dm_writer *writer, const unsigned char *old, uint32_t first,
                             uint32_t end) {
    enum { BLOCK = 64 };
    size_t stride = writer->stride;
    for (; first < end; first += BLOCK) {
        uint32_t stop = dm_min(first + BLOCK, end);
        if (!memcmp(old + first * stride, writer->elements + first * stride,
                    (stop - first) * stride)) {
            continue;
        }
        for (uint32_t i = first; i < stop; i++) {
            if (elements_differ(old + i * stride, writer->elements + i * stride, stride)) {
                add_to_run(writer, i, 1);
            }
        }
    }
}

static void write_runs(dm_writer *writer, const dm_content *from, const dm_content *to,
                       uint32_t array, const dm_suspects *suspects) {
    writer->elements = to->arrays[array];
    writer->stride = to->strides[array];
    writer->run = (dynmesh_range){0, 0};
    writer->previous_end = 0;
    uint32_t common = dm_min(from->counts[array], to->counts[array]);
    for (dynmesh_range r = {0, 0};
         dynmesh_next_change(suspects->snapshot, array, suspects->since, &r);) {
        compare_elements(writer, from->arrays[array], r.first, dm_min(r.first + r.count, common));
    }
    add_to_run(writer, common, to->counts[array] - common);
    finish_run(writer);
    write_bytes(writer, "", 1);
    writer->differs = writer->differs || from->counts[array] != to->counts[array];
}

static bool submeshes_differ(const dm_content *a, const dm_content *b) {
    if (a->mesh_id == b->mesh_id && a->submeshes_version == b->submeshes_version) {
        return false;
    }
    bool differ = a->submesh_count != b->submesh_count;
    for (uint32_t i = 0; i < a->submesh_count && !differ; i++) {
        differ = a->submeshes[i].first != b->submeshes[i].first ||
                 a->submeshes[i].count != b->submeshes[i].count ||
                 a->submeshes[i].tag != b->submeshes[i].tag;
    }
    return differ;
}

// ---- The whole ---------------------------------------------------------------------------------

static dynmesh_status write_difference(dm_writer *writer, const dynmesh_snapshot *const ends[2],
                                       const dm_content contents[2], dm_header *header,
                                       dynmesh_error *error) {
    dynmesh_patcher *patcher = writer->patcher;
    bool same_mesh = ends[0]->mesh_id == ends[1]->mesh_id;
    size_t newer = same_mesh && ends[0]->version > ends[1]->version ? 0 : 1;
    const dynmesh_snapshot *older = ends[1 - newer];
    const dm_suspects suspects = {NULL, ends[newer],
                                  same_mesh ? older->version : DYNMESH_NO_VERSION};

    uint64_t digests[2];
    bool knows_older = patcher->mesh_id == older->mesh_id && patcher->version == older->version;
    digests[1 - newer] = patcher->digest;
    dynmesh_status status = dynmesh__follow_digest(patcher, ends[newer], error);
    if (status) {
        return status;
    }
    digests[newer] = patcher->digest;
    if (!knows_older) {
        digests[1 - newer] = dynmesh__digest_nearby(patcher, &contents[1 - newer], &suspects);
    }
    header->from_digest = digests[0];
    header->to_digest = digests[1];

    if (submeshes_differ(&contents[0], &contents[1])) {
        header->flags = DM_PATCH_SUBMESHES;
        writer->differs = true;
        write_submeshes(writer, &contents[1]);
    }
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        if (contents[1].strides[array]) {
            write_runs(writer, &contents[0], &contents[1], array, &suspects);
        }
    }
    return DYNMESH_OK;
}

// One save should not leave a patcher holding the size of its mesh for good.
static void drop_large_buffer(dynmesh_patcher *patcher) {
    if (patcher->buffer_capacity > 65536 && patcher->buffer_capacity / 8 > patcher->last_size) {
        dm_free(&patcher->allocator, patcher->buffer, patcher->buffer_capacity);
        patcher->buffer = NULL;
        patcher->buffer_capacity = 0;
    }
}

dynmesh_status dynmesh_patch_write(dynmesh_patcher *patcher, const dynmesh_snapshot *from,
                                   const dynmesh_snapshot *to, dynmesh_patch *patch,
                                   dynmesh_error *error) {
    if (patch) {
        *patch = (dynmesh_patch){0};
    }
    if (!patcher || !to || !patch) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL",
                       !patcher ? "patcher" : (!to ? "to" : "patch"));
    }
    dm_content contents[2];
    dynmesh__snapshot_content(from ? from : to, &contents[0]);
    dynmesh__snapshot_content(to, &contents[1]);
    bool forward = !from || (from->mesh_id == to->mesh_id && from->version <= to->version);
    dm_header header = {.source = to->mesh_id,
                        .sequence = forward ? to->version : DM_NO_SEQUENCE,
                        .vertex_count = to->vertex_count,
                        .index_count = to->index_count,
                        .submesh_count = to->submesh_count};
    drop_large_buffer(patcher);
    dm_writer writer = {.patcher = patcher, .size = DM_PATCH_HEADER};
    dynmesh_status status;
    if (from && memcmp(contents[0].layout, contents[1].layout, DM_PATCH_LAYOUT) == 0) {
        const dynmesh_snapshot *const ends[2] = {from, to};
        status = write_difference(&writer, ends, contents, &header, error);
    } else {
        status = dynmesh__follow_digest(patcher, to, error);
        header.to_digest = patcher->digest;
        header.flags = DM_PATCH_FULL | DM_PATCH_SUBMESHES;
        write_whole(&writer, &contents[1]);
    }
    if (status) {
        return status;
    }
    if (writer.out_of_memory) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a patch");
    }
    dynmesh__seal_patch(&header, patcher->buffer, writer.size);
    patcher->last_size = writer.size;
    *patch =
        (dynmesh_patch){.bytes = patcher->buffer, .size = writer.size, .empty = !writer.differs};
    return dm_succeed(error);
}
