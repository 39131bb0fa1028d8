#include "kit.h"

dynmesh_patcher *new_patcher(void) {
    dynmesh_patcher *patcher;
    dynmesh_patcher_desc desc = {.allocator = heap_allocator(&heap)};
    assert_ok(dynmesh_patcher_create(&desc, &patcher, NULL));
    return patcher;
}

dynmesh_patcher *new_skipping_patcher(void) {
    dynmesh_patcher *patcher;
    dynmesh_patcher_desc desc = {.allocator = heap_allocator(&heap), .skip_older = true};
    assert_ok(dynmesh_patcher_create(&desc, &patcher, NULL));
    return patcher;
}

dynmesh_history *new_history(size_t max_memory) {
    dynmesh_history *history;
    dynmesh_history_desc desc = {.max_memory = max_memory, .allocator = heap_allocator(&heap)};
    assert_ok(dynmesh_history_create(&desc, &history, NULL));
    return history;
}

// Returns where the new patch's bytes go.
static unsigned char *log_extend(patch_log *log, size_t size) {
    unsigned char *bytes = realloc(log->bytes, log->size + size);
    require(bytes && log->count < MOST_PATCHES);
    log->bytes = bytes;
    log->size += size;
    log->starts[++log->count] = log->size;
    return bytes + log->size - size;
}

uint32_t log_write(patch_log *log, dynmesh_patcher *patcher, const dynmesh_snapshot *from,
                   const dynmesh_snapshot *to) {
    dynmesh_patch patch;
    assert_ok(dynmesh_patch_write(patcher, from, to, &patch, NULL));
    memcpy(log_extend(log, patch.size), patch.bytes, patch.size);
    return log->count - 1;
}

uint32_t log_repeat(patch_log *log, uint32_t number) {
    size_t size = log_patch_size(log, number);
    unsigned char *copy = log_extend(log, size);
    memcpy(copy, log->bytes + log->starts[number], size);
    return log->count - 1;
}

uint32_t log_send(patch_log *log, dynmesh_patcher *patcher, dynmesh_mesh *mesh,
                  const dynmesh_snapshot **sent) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    uint32_t number = log_write(log, patcher, *sent, now);
    dynmesh_release(*sent);
    *sent = now;
    return number;
}

size_t log_patch_size(const patch_log *log, uint32_t number) {
    return log->starts[number + 1] - log->starts[number];
}

dynmesh_status log_apply(const patch_log *log, uint32_t number, dynmesh_patcher *patcher,
                         dynmesh_mesh *mesh, dynmesh_error *error) {
    size_t start = log->starts[number];
    size_t used;
    uint64_t version = dynmesh_current_version(mesh);
    dynmesh_status status =
        dynmesh_patch_apply(patcher, mesh, log->bytes + start, log->size - start, &used, error);
    assert_int_equal(used, status == DYNMESH_DAMAGED ? 0 : log_patch_size(log, number));
    assert_in_range(dynmesh_current_version(mesh), version, version + (status == DYNMESH_OK));
    return status;
}

dynmesh_mesh *load_whole(dynmesh_patcher *patcher, const void *bytes, size_t size) {
    dynmesh_mesh *mesh;
    dynmesh_journal_info journal;
    dynmesh_error error;
    dynmesh_load_desc options = {.allocator = heap_allocator(&heap)};
    if (dynmesh_patch_load(patcher, bytes, size, &options, &mesh, &journal, &error)) {
        FAIL("%s", error.message);
    }
    assert_false(journal.cut);
    assert_int_equal(journal.size, size);
    return mesh;
}

unsigned char *copy_of(const void *bytes, size_t size) {
    unsigned char *copy = malloc(size ? size : 1);
    require(copy && bytes);
    return memcpy(copy, bytes, size);
}

// ---- Comparing ---------------------------------------------------------------------------------

const unsigned char *snapshot_array(const dynmesh_snapshot *snapshot, uint32_t array) {
    return array == DYNMESH_INDICES ? snapshot->indices : snapshot->vertices[array];
}

void assert_same_layout(const dynmesh_layout *actual, const dynmesh_layout *expected) {
    const dynmesh_position *p = &actual->position;
    const dynmesh_position *q = &expected->position;
    assert_memory_equal(actual->strides, expected->strides, sizeof actual->strides);
    assert_int_equal(actual->index_format, expected->index_format);
    assert_int_equal(actual->primitive, expected->primitive);
    require(p->type == q->type && p->components == q->components);
    require(p->stream == q->stream && p->offset == q->offset);
    assert_memory_equal(p->first_bit, q->first_bit, sizeof p->first_bit);
    assert_memory_equal(p->bit_count, q->bit_count, sizeof p->bit_count);
    assert_memory_equal(p->scale, q->scale, sizeof p->scale);
    assert_memory_equal(p->bias, q->bias, sizeof p->bias);
    for (size_t i = 0; i < DYNMESH_MAX_ATTRIBUTES; i++) {
        const dynmesh_attribute *a = &actual->attributes[i];
        const dynmesh_attribute *b = &expected->attributes[i];
        require(a->semantic == b->semantic && a->type == b->type);
        require(a->components == b->components && a->stream == b->stream && a->offset == b->offset);
    }
}

void assert_holds(dynmesh_mesh *mesh, const model *m) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    model expected = *m;
    expected.version = now->version;
    assert_same_layout(&now->layout, &m->layout);
    assert_matches_model(now, &expected);
    dynmesh_release(now);
}

void assert_same_content(dynmesh_mesh *mesh, const dynmesh_snapshot *expected) {
    model *m = model_new(&expected->layout);
    model_resize(m, expected->vertex_count, expected->index_count);
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        size_t size = model_count(m, array) * element_size(&m->layout, array);
        if (size) {
            memcpy(m->bytes[array], snapshot_array(expected, array), size);
        }
    }
    require(expected->submesh_count <= MODEL_MAX_SUBMESHES);
    for (; m->submesh_count < expected->submesh_count; m->submesh_count++) {
        m->submeshes[m->submesh_count] = expected->submeshes[m->submesh_count];
    }
    m->bounds = expected->bounds;
    assert_holds(mesh, m);
    model_free(m);
}

// ---- Editing -----------------------------------------------------------------------------------

dynmesh_mesh *mesh_of(const model *m) {
    dynmesh_desc desc = model_desc(m);
    desc.allocator = heap_allocator(&heap);
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    return mesh;
}

static void copy_range(dynmesh_edit *edit, const model *m, uint32_t array, dynmesh_range range) {
    if (range.count == 0) {
        return;
    }
    const void *source = model_element(m, array, range.first);
    assert_ok(array == DYNMESH_INDICES
                  ? dynmesh_edit_copy_indices(edit, range.first, range.count, source)
                  : dynmesh_edit_copy_vertices(edit, array, range.first, range.count, source, 0));
}

void rebuild_as(dynmesh_mesh *mesh, const model *m) {
    dynmesh_edit *edit = begin_rebuild(mesh);
    assert_ok(dynmesh_edit_set_index_format(edit, m->layout.index_format));
    assert_ok(dynmesh_edit_resize(edit, m->vertex_count, m->index_count));
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        copy_range(edit, m, array, (dynmesh_range){0, model_count(m, array)});
    }
    assert_ok(dynmesh_edit_set_submeshes(edit, m->submeshes, m->submesh_count));
    commit(edit);
}

model *random_model(rng *r, uint32_t most) {
    const choices c = {seeded_choice, r};
    dynmesh_layout layout = choose_layout(&c, (dynmesh_type)choose(&c, DYNMESH_UINT_BITS + 1));
    return choose_model(&c, &layout, most);
}

static void rebuild_at_random(dynmesh_mesh *mesh, model *m, const choices *c, uint32_t most) {
    dynmesh_layout layout = m->layout;
    if (one_in(c, 2)) {
        layout.index_format = (dynmesh_index_format)(2 * choose(c, 3));
    }
    model *fresh = choose_model(c, &layout, most);
    model old = *m;
    *m = *fresh;
    *fresh = old;
    model_free(fresh);
    rebuild_as(mesh, m);
}

static void resize_at_random(dynmesh_edit *edit, model *m, const choices *c, uint32_t most) {
    uint32_t corners = primitive_size(&m->layout);
    uint32_t vertices = one_in(c, 8) ? 0 : choose_size(c, most) / corners * corners;
    uint32_t indices = m->layout.index_format && vertices ? choose_size(c, most) : 0;
    model_resize(m, vertices, indices / corners * corners);
    assert_ok(dynmesh_edit_resize(edit, m->vertex_count, m->index_count));
    for (uint32_t i = 0; i < m->index_count; i++) {
        if (model_index(m, i) >= vertices) {
            model_set_index(m, i, vertices - 1);
            copy_range(edit, m, DYNMESH_INDICES, (dynmesh_range){i, 1});
        }
    }
}

void change_at_random(dynmesh_mesh *mesh, model *m, rng *r, uint32_t most) {
    const choices c = {seeded_choice, r};
    if (one_in(&c, 10)) {
        rebuild_at_random(mesh, m, &c, most);
        return;
    }
    dynmesh_edit *edit = begin_edit(mesh);
    bool resized = one_in(&c, 4);
    if (resized) {
        resize_at_random(edit, m, &c, most);
    }
    if (resized || one_in(&c, 6)) {
        choose_submeshes(&c, m);
        assert_ok(dynmesh_edit_set_submeshes(edit, m->submeshes, m->submesh_count));
    }
    for (uint32_t writes = choose(&c, 5); writes; writes--) {
        uint32_t array = one_in(&c, 3) ? DYNMESH_INDICES : choose(&c, stream_count(&m->layout));
        dynmesh_range range = choose_range(&c, model_count(m, array));
        // Some of what is written keeps its value, and so has no place in a patch.
        dynmesh_range part = choose_range(&c, range.count);
        fill_elements(&c, m, array, (dynmesh_range){range.first + part.first, part.count});
        copy_range(edit, m, array, range);
    }
    commit(edit);
    model_measure(m);
}

patch_log log_of_models(model *(*make)(uint32_t number, uint32_t step), uint32_t number,
                        uint32_t steps) {
    patch_log log = {0};
    dynmesh_patcher *patcher = new_patcher();
    dynmesh_mesh *mesh = NULL;
    const dynmesh_snapshot *sent = NULL;
    for (uint32_t step = 0; step < steps; step++) {
        model *m = make(number, step);
        if (mesh) {
            rebuild_as(mesh, m);
        } else {
            mesh = mesh_of(m);
        }
        log_send(&log, patcher, mesh, &sent);
        model_free(m);
    }
    dynmesh_release(sent);
    dynmesh_destroy(mesh);
    dynmesh_patcher_destroy(patcher);
    return log;
}
