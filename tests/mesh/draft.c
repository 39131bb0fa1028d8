#include "draft.h"

typedef enum way { BY_WRITE, BY_OVERWRITE, BY_COPY, WAY_COUNT } way;

// Whether a valid call went through. It must, unless the edit is spoiled or prepared, or the heap
// has just failed.
static bool went_through(draft *d, bool succeeded) {
    bool heap_failed = atomic_exchange(&d->heap->failures, 0) > 0;
    if (d->spoiled || d->prepared) {
        require(!succeeded);
        d->spoiled = d->spoiled ? d->spoiled : DYNMESH_BAD_ARGUMENT;
    } else if (!succeeded) {
        require(heap_failed);
        d->spoiled = DYNMESH_OUT_OF_MEMORY;
    }
    return succeeded;
}

static void touch(draft *d, uint32_t array, uint32_t first, uint32_t count) {
    memset(&d->touched[array][first], true, count);
    d->asked |= count > 0;
    d->shaded &= count == 0;
    d->recent_arrays |= (uint32_t)(count > 0) << array;
    if (array == d->model->layout.position.stream) {
        memset(&d->recent_positions[first], true, count);
    }
}

static void assert_holds(const draft *d, const void *bytes, uint32_t array, dynmesh_range r) {
    size_t size = r.count * element_size(&d->model->layout, array);
    if (memcmp(bytes, model_element(d->model, array, r.first), size) != 0) {
        FAIL("the edit holds other values in [%u, +%u) of array %u", r.first, r.count, array);
    }
}

static void store(draft *d, void *bytes, uint32_t array, dynmesh_range r) {
    memcpy(bytes, model_element(d->model, array, r.first),
           r.count * element_size(&d->model->layout, array));
    touch(d, array, r.first, r.count);
}

static uint32_t choose_array(const draft *d) {
    const dynmesh_layout *layout = &d->model->layout;
    if (layout->index_format && one_in(d->choices, 3)) {
        return DYNMESH_INDICES;
    }
    return one_in(d->choices, 2) ? choose(d->choices, stream_count(layout))
                                 : layout->position.stream;
}

static void *ask(draft *d, way how, uint32_t array, dynmesh_range r) {
    if (array == DYNMESH_INDICES) {
        return how == BY_WRITE ? dynmesh_edit_write_indices(d->edit, r.first, r.count)
                               : dynmesh_edit_overwrite_indices(d->edit, r.first, r.count);
    }
    return how == BY_WRITE ? dynmesh_edit_write_vertices(d->edit, array, r.first, r.count)
                           : dynmesh_edit_overwrite_vertices(d->edit, array, r.first, r.count);
}

// The source is misaligned, and ends with its last element so that a sanitizer sees an overrun.
static void copy_in(draft *d, uint32_t array, dynmesh_range r) {
    size_t size = element_size(&d->model->layout, array);
    size_t gap = array != DYNMESH_INDICES && one_in(d->choices, 2) ? choose(d->choices, 21) : 0;
    size_t skip = 1 + choose(d->choices, 4);
    size_t total = skip + (r.count ? r.count * (size + gap) - gap : 0);
    unsigned char *source = malloc(total);
    require(source);
    memset(source, 0xFF, total);
    for (uint32_t i = 0; i < r.count; i++) {
        memcpy(source + skip + i * (size + gap), model_element(d->model, array, r.first + i), size);
    }
    size_t stride = gap || one_in(d->choices, 2) ? size + gap : 0;
    dynmesh_status status =
        array == DYNMESH_INDICES
            ? dynmesh_edit_copy_indices(d->edit, r.first, r.count, source + skip)
            : dynmesh_edit_copy_vertices(d->edit, array, r.first, r.count, source + skip, stride);
    free(source);
    if (went_through(d, status == DYNMESH_OK)) {
        touch(d, array, r.first, r.count);
    }
}

static void change_range(draft *d, uint32_t array, dynmesh_range r, bool break_one) {
    way how = (way)choose(d->choices, WAY_COUNT);
    void *bytes = how == BY_COPY ? NULL : ask(d, how, array, r);
    if (how != BY_COPY && !went_through(d, bytes != NULL)) {
        return;
    }
    if (bytes && how == BY_WRITE) {
        assert_holds(d, bytes, array, r);
    }
    fill_elements(d->choices, d->model, array, r);
    if (break_one && r.count) {
        break_element(d->choices, d->model, array, r.first + choose(d->choices, r.count));
    }
    if (bytes) {
        store(d, bytes, array, r);
    } else {
        copy_in(d, array, r);
    }
}

static void change_any_range(draft *d) {
    uint32_t array = choose_array(d);
    dynmesh_range r = choose_range(d->choices, model_count(d->model, array));
    change_range(d, array, r, one_in(d->choices, 10));
}

// The first pointer must outlive the second call, whatever that does to the array.
static void write_through_an_earlier_pointer(draft *d) {
    uint32_t array = choose_array(d);
    dynmesh_range r = choose_range(d->choices, model_count(d->model, array));
    void *bytes = ask(d, BY_WRITE, array, r);
    if (!went_through(d, bytes != NULL) || !bytes) {
        return;
    }
    touch(d, array, r.first, r.count);
    change_any_range(d);
    if (!d->spoiled) {
        fill_elements(d->choices, d->model, array, r);
        store(d, bytes, array, r);
    }
}

static void write_list(draft *d) {
    uint32_t stream = choose(d->choices, stream_count(&d->model->layout));
    dynmesh_range within = choose_range(d->choices, d->model->vertex_count);
    uint32_t ids[24] = {0};
    uint32_t count = within.count ? choose(d->choices, COUNT_OF(ids) + 1) : 0;
    for (uint32_t i = 0; i < count; i++) {
        ids[i] = within.first + choose(d->choices, within.count);
    }
    unsigned char *bytes = dynmesh_edit_write_vertex_list(d->edit, stream, ids, count);
    if (!went_through(d, bytes != NULL) || !bytes) {
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        dynmesh_range one = {ids[i], 1};
        unsigned char *vertex = bytes + ids[i] * element_size(&d->model->layout, stream);
        assert_holds(d, vertex, stream, one);
        fill_elements(d->choices, d->model, stream, one);
        store(d, vertex, stream, one);
    }
}

static void resize_model(draft *d, uint32_t vertex_count, uint32_t index_count) {
    d->shrank |= vertex_count < d->model->vertex_count || index_count < d->model->index_count;
    uint32_t before[DYNMESH_MAX_ARRAYS];
    for (uint32_t a = 0; a < DYNMESH_MAX_ARRAYS; a++) {
        before[a] = model_count(d->model, a);
    }
    model_resize(d->model, vertex_count, index_count);
    d->cut |= model_corner_count(d->model) < d->base_corners;
    for (uint32_t a = 0; a < DYNMESH_MAX_ARRAYS; a++) {
        uint32_t count = model_count(d->model, a);
        if (count > before[a]) {
            touch(d, a, before[a], count - before[a]);
        } else if (count < before[a]) {
            memset(&d->touched[a][count], false, before[a] - count);
            d->asked = true;
        }
    }
}

static void resize_to(draft *d, uint32_t vertex_count, uint32_t index_count) {
    if (went_through(d, dynmesh_edit_resize(d->edit, vertex_count, index_count) == DYNMESH_OK)) {
        resize_model(d, vertex_count, index_count);
        d->shaded = false;
    }
}

static uint32_t choose_new_count(const draft *d, uint32_t count) {
    switch (choose(d->choices, 4)) {
    case 0:
        return count;
    case 1:
        return count - choose_size(d->choices, count);
    case 2:
        return count + choose_size(d->choices, d->most - count);
    default:
        return choose(d->choices, d->most + 1);
    }
}

static void resize(draft *d) {
    const model *m = d->model;
    uint32_t vertex_count = choose_new_count(d, m->vertex_count);
    resize_to(d, vertex_count, m->layout.index_format ? choose_new_count(d, m->index_count) : 0);
}

static void reserve(draft *d) {
    uint32_t vertices = choose(d->choices, 2 * d->most);
    uint32_t indices = d->model->layout.index_format ? choose(d->choices, 2 * d->most) : 0;
    went_through(d, dynmesh_edit_reserve(d->edit, vertices, indices) == DYNMESH_OK);
}

static void append(draft *d) {
    model *m = d->model;
    bool indices = choose_array(d) == DYNMESH_INDICES;
    uint32_t array = indices ? DYNMESH_INDICES : 0;
    dynmesh_range r = {DYNMESH_NONE, choose_size(d->choices, d->most - model_count(m, array))};
    void *bytes = indices ? dynmesh_edit_append_indices(d->edit, r.count, &r.first)
                          : dynmesh_edit_append_vertices(d->edit, r.count, &r.first);
    if (!went_through(d, bytes != NULL) || !bytes) {
        return;
    }
    assert_int_equal(r.first, model_count(m, array));
    resize_model(d, m->vertex_count + (indices ? 0 : r.count),
                 m->index_count + (indices ? r.count : 0));
    assert_holds(d, bytes, array, r);
    if (!one_in(d->choices, 4)) {
        fill_elements(d->choices, m, array, r);
        store(d, bytes, array, r);
    }
}

static void read_range(draft *d) {
    uint32_t array = choose_array(d);
    dynmesh_range r = choose_range(d->choices, model_count(d->model, array));
    const void *bytes = array == DYNMESH_INDICES
                            ? dynmesh_edit_read_indices(d->edit, r.first, r.count)
                            : dynmesh_edit_read_vertices(d->edit, array, r.first, r.count);
    if (d->prepared && !d->spoiled) {
        require(bytes);
    } else {
        went_through(d, bytes != NULL);
    }
    if (bytes) {
        assert_holds(d, bytes, array, r);
    }
    if (bytes && !d->prepared && one_in(d->choices, 2)) { // the pointer sees a later write
        change_range(d, array, choose_range(d->choices, model_count(d->model, array)), false);
        if (!d->spoiled) {
            assert_holds(d, bytes, array, r);
        }
    }
}

static void send_submeshes(draft *d) {
    const model *m = d->model;
    dynmesh_status status = dynmesh_edit_set_submeshes(d->edit, m->submeshes, m->submesh_count);
    if (went_through(d, status == DYNMESH_OK)) {
        d->asked = true;
        d->shaded = false;
    }
}

static void set_submeshes(draft *d) {
    choose_submeshes(d->choices, d->model);
    if (one_in(d->choices, 8)) {
        dynmesh_submesh *first = &d->model->submeshes[0];
        *(one_in(d->choices, 2) ? &first->first : &first->count) += 1;
    }
    send_submeshes(d);
}

static void set_one_submesh(draft *d) {
    model *m = d->model;
    uint32_t number =
        choose(d->choices, m->submesh_count + (m->submesh_count < MODEL_MAX_SUBMESHES));
    m->submeshes[number] = choose_submesh(d->choices, m);
    m->submesh_count += number == m->submesh_count;
    if (went_through(d, !dynmesh_edit_set_submesh(d->edit, number, &m->submeshes[number]))) {
        d->asked = true;
        d->shaded = false;
    }
}

static void set_index_format(draft *d) {
    const dynmesh_index_format old = d->model->layout.index_format;
    if (!d->is_rebuild && !old) {
        return;
    }
    bool keeps_indices = d->model->index_count || !d->is_rebuild;
    dynmesh_index_format format =
        (dynmesh_index_format)(keeps_indices ? 2 + 2 * choose(d->choices, 2)
                                             : 2 * choose(d->choices, 3));
    if (!went_through(d, dynmesh_edit_set_index_format(d->edit, format) == DYNMESH_OK) ||
        format == old) {
        return;
    }
    bool is_first_change = !d->is_rebuild && !d->asked;
    bool reshaped = memchr(d->touched[d->model->layout.position.stream], true, MODEL_MAX_COUNT) ||
                    memchr(d->touched[DYNMESH_INDICES], true, MODEL_MAX_COUNT);
    model_set_index_format(d->model, format);
    touch(d, DYNMESH_INDICES, 0, d->model->index_count);
    d->asked = true;
    // The format alone keeps a shaded mesh so. Where the contract is silent, the caller says.
    const dynmesh_snapshot *base = dynmesh_edit_base(d->edit);
    d->shaded = is_first_change && base->shaded_version == base->version;
    if (!d->shaded && !reshaped) {
        draft_mark_shaded(d);
    }
}

static void take_checkpoint(draft *d) {
    uint64_t earlier = d->checkpoint;
    d->checkpoint = dynmesh_edit_checkpoint(d->edit);
    d->recent_arrays = 0;
    d->shrank = false;
    memset(d->recent_positions, 0, sizeof d->recent_positions);
    dynmesh_changed changed = {0};
    require(!dynmesh_edit_changed_since(d->edit, earlier, &changed));
    require(dynmesh_edit_changed_since(d->edit, d->checkpoint, &changed) || d->prepared);
    require(!changed.arrays && !changed.shrank && !changed.positions.count);
}

static void assert_recent_changes_are_covered(const draft *d) {
    dynmesh_changed changed;
    if (!d->checkpoint || d->prepared) {
        return;
    }
    require(dynmesh_edit_changed_since(d->edit, d->checkpoint, &changed));
    require((d->recent_arrays & ~changed.arrays) == 0 && changed.shrank == d->shrank);
    require(changed.positions.first + changed.positions.count <= d->model->vertex_count);
    for (uint32_t v = 0; v < d->model->vertex_count; v++) {
        require(!d->recent_positions[v] || v - changed.positions.first < changed.positions.count);
    }
}

static void ask_out_of_range(draft *d) {
    if (one_in(d->choices, 4)) {
        uint32_t array = choose_array(d);
        uint32_t count = model_count(d->model, array);
        uint32_t first = choose(d->choices, count + 1);
        dynmesh_range r = {first, one_in(d->choices, 2) ? UINT32_MAX : count - first + 1};
        require(!ask(d, (way)choose(d->choices, 2), array, r));
        d->spoiled = d->spoiled ? d->spoiled : DYNMESH_BAD_ARGUMENT;
    }
}

void draft_mark_shaded(draft *d) {
    assert_status(dynmesh_edit_mark_shaded(d->edit), d->spoiled);
    d->shaded = true;
}

static bool next_change(const draft *d, const dynmesh_snapshot *landed, uint32_t array,
                        dynmesh_range *range) {
    return landed ? dynmesh_next_change(landed, array, landed->version - 1, range)
                  : dynmesh_edit_next_change(d->edit, array, range);
}

static void assert_changes_are_exact(const draft *d, const dynmesh_snapshot *landed,
                                     uint32_t array) {
    const bool *touched = d->touched[array];
    uint32_t count = model_count(d->model, array);
    dynmesh_range r = {0, 0};
    for (uint32_t i = 0; i < count; i++) {
        if (touched[i]) {
            uint32_t first = i;
            while (i < count && touched[i]) {
                i++;
            }
            require(next_change(d, landed, array, &r));
            assert_int_equal(r.first, first);
            assert_int_equal(r.count, i - first);
        }
    }
    require(!next_change(d, landed, array, &r));
}

void draft_assert_changes(const draft *d, const dynmesh_snapshot *landed) {
    for (uint32_t a = 0; a < DYNMESH_MAX_ARRAYS; a++) {
        assert_changes_are_exact(d, landed, a);
    }
}

void draft_step(draft *d) {
    // Repeats make a call more likely.
    static void (*const calls[])(draft *) = {
        change_any_range, change_any_range,
        change_any_range, change_any_range,
        write_list,       write_through_an_earlier_pointer,
        resize,           resize,
        append,           append,
        reserve,          read_range,
        set_submeshes,    set_index_format,
        ask_out_of_range, draft_mark_shaded,
        set_one_submesh,  take_checkpoint,
    };
    if (d->prepared && !one_in(d->choices, 4)) {
        read_range(d);
    } else {
        calls[choose(d->choices, COUNT_OF(calls))](d);
    }
    assert_status(dynmesh_edit_status(d->edit, NULL), d->spoiled);
    if (!d->spoiled) {
        assert_int_equal(dynmesh_edit_vertex_count(d->edit), d->model->vertex_count);
        assert_int_equal(dynmesh_edit_index_count(d->edit), d->model->index_count);
        draft_assert_changes(d, NULL);
        assert_recent_changes_are_covered(d);
    }
}

void draft_repair(draft *d) {
    model *m = d->model;
    if (d->prepared || d->spoiled) {
        return;
    }
    uint32_t corners = model_corner_count(m) - model_corner_count(m) % primitive_size(&m->layout);
    if (m->layout.index_format) {
        resize_to(d, m->vertex_count, m->vertex_count ? corners : 0);
    } else {
        resize_to(d, corners, 0);
    }
    for (uint32_t v = 0; v < m->vertex_count && !d->spoiled; v++) {
        if (!model_is_finite(m, v)) {
            change_range(d, m->layout.position.stream, (dynmesh_range){v, 1}, false);
        }
    }
    for (uint32_t i = 0; i < m->index_count && !d->spoiled; i++) {
        dynmesh_range bad = {i, 0};
        for (; i < m->index_count && model_index(m, i) >= m->vertex_count; i++) {
            bad.count++;
        }
        if (bad.count) {
            change_range(d, DYNMESH_INDICES, bad, false);
        }
    }
    if (model_faults(m) & ONLY(DYNMESH_BAD_SUBMESH)) {
        choose_submeshes(d->choices, m);
        send_submeshes(d);
    }
}

bool draft_write_stray(draft *d) {
    uint32_t array = choose_array(d);
    uint32_t count = model_count(d->model, array);
    uint32_t asked = choose(d->choices, count);
    if (d->prepared || count == 0 || (asked + 1 < count && d->touched[array][asked + 1])) {
        return false;
    }
    unsigned char *bytes = ask(d, BY_WRITE, array, (dynmesh_range){asked, 1});
    if (!went_through(d, bytes != NULL) || !bytes) {
        return false;
    }
    touch(d, array, asked, 1);
    bytes[element_size(&d->model->layout, array)] ^= 1;
    return true;
}

bool draft_has_touched(const draft *d) {
    return memchr(d->touched, true, sizeof d->touched) != NULL;
}
