#include "driver.h"

#include "draft.h"

enum { DRAFTS = 3, HELD = 4, FOLLOWERS = 3 };

typedef struct driver {
    const choices *choices;
    outcomes *seen;
    uint32_t most;
    test_heap heap;
    dynmesh_mesh *mesh;
    bool checking;
    bool heap_may_fail;
    bool destroyed;
    dynmesh_layout first_layout; // which every rebuild starts with
    model *current;
    draft *drafts[DRAFTS]; // the partial edit, then the rebuilds
    uint64_t rebuilds_begun;
    uint64_t rebuild_landed; // the turn of the latest
    const dynmesh_snapshot *held[HELD];
    model *held_models[HELD];
    model *followers[FOLLOWERS];
} driver;

static void assert_one_of(driver *d, dynmesh_status status, status_set allowed) {
    if (atomic_exchange(&d->heap.failures, 0) > 0) {
        allowed |= ONLY(DYNMESH_OUT_OF_MEMORY);
    }
    if (!(allowed & ONLY(status))) {
        FAIL("got %s, expected one of the set 0x%x", dynmesh_status_name(status), allowed);
    }
}

static status_set or_ok(status_set refusals) {
    return refusals ? refusals : ONLY(DYNMESH_OK);
}

static status_set partial_edit_refusals(const driver *d) {
    return (d->destroyed ? ONLY(DYNMESH_CLOSED) : 0) | (d->drafts[0] ? ONLY(DYNMESH_BUSY) : 0);
}

// An error must blame an element that really is at fault.
static void assert_blames_rightly(const dynmesh_error *error, const model *m) {
    require((error->status == DYNMESH_OK) == (error->message[0] == '\0'));
    if (error->status == DYNMESH_BAD_POSITION) {
        assert_int_equal(error->array, m->layout.position.stream);
        require(error->element < m->vertex_count && !model_is_finite(m, error->element));
    } else if (error->status == DYNMESH_BAD_INDEX) {
        assert_int_equal(error->array, DYNMESH_INDICES);
        require(error->element < m->index_count);
        require(model_index(m, error->element) >= m->vertex_count);
    }
}

// Takes `next` over.
static void publish(driver *d, model *next, bool by_rebuild) {
    for (uint32_t slot = 1; slot < DRAFTS && !by_rebuild; slot++) {
        if (d->drafts[slot]) {
            d->drafts[slot]->missed_an_edit = true;
        }
    }
    next->version = d->current->version + 1;
    model_measure(next);
    model_free(d->current);
    d->current = next;
}

// ---- Edits -------------------------------------------------------------------------------------

static void begin(driver *d, uint32_t slot) {
    dynmesh_edit *edit = NULL;
    dynmesh_status status = slot ? dynmesh_rebuild_begin(d->mesh, &edit, NULL)
                                 : dynmesh_edit_begin(d->mesh, &edit, NULL);
    status_set refusals = partial_edit_refusals(d);
    assert_one_of(d, status, or_ok(slot ? refusals & ONLY(DYNMESH_CLOSED) : refusals));
    require((status == DYNMESH_OK) == (edit != NULL));
    if (!edit) {
        return;
    }
    draft *e = calloc(1, sizeof *e);
    require(e && !d->drafts[slot]);
    e->choices = d->choices;
    e->heap = &d->heap;
    e->most = d->most;
    e->is_rebuild = slot > 0;
    e->began = slot ? ++d->rebuilds_begun : d->current->version;
    e->required = DYNMESH_NO_VERSION;
    e->edit = edit;
    e->model = slot ? model_new(&d->first_layout) : model_copy(d->current);
    e->base_corners = model_corner_count(e->model);
    d->drafts[slot] = e;
    if (!slot) {
        assert_matches_model(dynmesh_edit_base(edit), d->current);
    }
    if (one_in(d->choices, 10)) {
        e->required = d->current->version + choose(d->choices, 2);
        assert_ok(dynmesh_edit_require_version(edit, e->required));
    }
    if (slot && one_in(d->choices, 2)) {
        e->replaces_edits = true;
        assert_ok(dynmesh_rebuild_replace_edits(edit));
    }
}

static void forget(driver *d, uint32_t slot) {
    model_free(d->drafts[slot]->model);
    free(d->drafts[slot]);
    d->drafts[slot] = NULL;
}

static status_set conflicts(const driver *d, const draft *e) {
    bool overtaken = e->is_rebuild ? d->rebuild_landed > e->began : d->current->version != e->began;
    bool unmet = e->required == DYNMESH_NO_VERSION ? e->missed_an_edit && !e->replaces_edits
                                                   : e->required != d->current->version;
    return (d->destroyed ? ONLY(DYNMESH_CLOSED) : 0) |
           (overtaken || unmet ? ONLY(DYNMESH_STALE) : 0);
}

static void prepare(driver *d, draft *e) {
    dynmesh_error error;
    dynmesh_status status = dynmesh_edit_prepare(e->edit, &error);
    assert_status(error.status, status);
    // Prepare may notice a conflict early, but need not.
    assert_one_of(d, status,
                  e->spoiled ? ONLY(e->spoiled) : or_ok(model_faults(e->model)) | conflicts(d, e));
    if (!e->spoiled) {
        assert_blames_rightly(&error, e->model);
    }
    e->spoiled = status;
    e->prepared = true;
}

static bool same_submeshes(const model *a, const model *b) {
    bool same = a->submesh_count == b->submesh_count;
    for (uint32_t i = 0; same && i < a->submesh_count; i++) {
        const dynmesh_submesh *x = &a->submeshes[i];
        const dynmesh_submesh *y = &b->submeshes[i];
        same = x->first == y->first && x->count == y->count && x->tag == y->tag;
    }
    return same;
}

// The contract leaves one case open: an edit that asked for changes which came to nothing.
static bool makes_a_version(const driver *d, const draft *e) {
    const model *m = e->model;
    return e->is_rebuild || draft_has_touched(e) || !same_submeshes(m, d->current) ||
           m->vertex_count != d->current->vertex_count ||
           m->index_count != d->current->index_count ||
           (e->asked && dynmesh_current_version(d->mesh) != d->current->version);
}

static void stamp_what_was_touched(draft *e) {
    for (uint32_t a = 0; a < DYNMESH_MAX_ARRAYS; a++) {
        for (uint32_t i = 0, count = model_count(e->model, a); i < count; i++) {
            model_stamp(e->model, a, i, e->touched[a][i]);
        }
    }
}

static void commit(driver *d, uint32_t slot) {
    draft *e = d->drafts[slot];
    if (one_in(d->choices, 3)) {
        draft_mark_shaded(e);
    }
    bool stray = d->checking && one_in(d->choices, 10) && draft_write_stray(e);
    status_set refusals = e->spoiled ? ONLY(e->spoiled)
                                     : model_faults(e->model) | conflicts(d, e) |
                                           (stray ? ONLY(DYNMESH_STRAY_WRITE) : 0);
    uint64_t refused = dynmesh_get_counters(d->mesh).refusals;
    dynmesh_error error;
    dynmesh_status status = one_in(d->choices, 4) ? dynmesh_edit_commit_all(&e->edit, 1, &error)
                                                  : dynmesh_edit_commit(e->edit, &error);
    assert_status(error.status, status);
    assert_one_of(d, status, or_ok(refusals));
    assert_int_equal(dynmesh_get_counters(d->mesh).refusals, refused + (status != DYNMESH_OK));
    if (!e->spoiled && !stray) {
        assert_blames_rightly(&error, e->model);
    }
    d->seen->commits[status]++;
    if (status == DYNMESH_OK && makes_a_version(d, e)) {
        if (e->is_rebuild) {
            d->rebuild_landed = e->began;
            model_stamp_all(e->model, (uint32_t)d->current->version + 1);
        } else {
            stamp_what_was_touched(e);
        }
        if (e->is_rebuild || e->shaded || d->current->vertex_count == 0) {
            model_shade(e->model, d->current->version + 1);
        } else {
            e->model->rewired |= e->cut;
            for (uint32_t i = 0; i < d->current->index_count && !e->cut; i++) {
                e->model->rewired |= e->touched[DYNMESH_INDICES][i];
            }
        }
        const dynmesh_snapshot *landed = dynmesh_acquire(d->mesh);
        draft_assert_changes(e, landed);
        dynmesh_release(landed);
        publish(d, e->model, e->is_rebuild);
        e->model = NULL;
    }
    forget(d, slot);
}

static void end(driver *d, uint32_t slot) {
    if (one_in(d->choices, 7)) {
        dynmesh_edit_abort(d->drafts[slot]->edit);
        forget(d, slot);
        return;
    }
    if (!one_in(d->choices, 5)) {
        draft_repair(d->drafts[slot]);
    }
    if (one_in(d->choices, 5)) {
        prepare(d, d->drafts[slot]);
    } else {
        commit(d, slot);
    }
}

static void advance_an_edit(driver *d) {
    uint32_t slot = one_in(d->choices, 6) ? 1 + choose(d->choices, DRAFTS - 1) : 0;
    if (!d->drafts[slot] || (slot == 0 && one_in(d->choices, 40))) {
        begin(d, slot);
    } else if (one_in(d->choices, slot ? 4 : 2)) {
        end(d, slot);
    }
    if (d->drafts[slot] && !one_in(d->choices, 12)) {
        draft_step(d->drafts[slot]);
    }
}

// ---- Calls on the whole mesh -------------------------------------------------------------------

static void update(driver *d) {
    model *next = model_copy(d->current);
    uint32_t stream = choose(d->choices, stream_count(&next->layout));
    uint32_t count = next->vertex_count;
    fill_elements(d->choices, next, stream, (dynmesh_range){0, count});
    model_stamp(next, stream, 0, count);
    if (count && one_in(d->choices, 6)) {
        break_element(d->choices, next, stream, choose(d->choices, count));
    }
    bool miscounted = count && one_in(d->choices, 10);
    dynmesh_error error;
    dynmesh_status status =
        dynmesh_update_vertices(d->mesh, stream, next->bytes[stream], count - miscounted, &error);
    assert_one_of(d, status,
                  or_ok(partial_edit_refusals(d) | model_faults(next) |
                        (miscounted ? ONLY(DYNMESH_BAD_COUNT) : 0)));
    assert_blames_rightly(&error, next);
    if (status == DYNMESH_OK && count) {
        publish(d, next, false);
    } else {
        model_free(next);
    }
}

// Whether changed positions or indices remain. One that was cut off may still show in its block,
// and counts only `by_blocks`.
static bool needs_normals(const model *m, bool by_blocks) {
    const uint32_t arrays[2] = {m->layout.position.stream, DYNMESH_INDICES};
    bool needs = m->rewired;
    for (int i = 0; i < 2; i++) {
        uint32_t lowest = m->unshaded[arrays[i]] - 1;
        lowest -= by_blocks ? lowest % block_size(arrays[i]) : 0;
        needs |= lowest < model_count(m, arrays[i]);
    }
    return needs;
}

static void reorder(driver *d) {
    uint32_t remap[MODEL_MAX_COUNT];
    const model before = *d->current;
    dynmesh_status status = dynmesh_reorder(d->mesh, before.vertex_count, remap, NULL);
    assert_one_of(d, status, or_ok(partial_edit_refusals(d)));
    if (status != DYNMESH_OK || before.vertex_count == 0) {
        return;
    }
    model *next = model_copy(d->current);
    model_remap(next, remap);
    for (uint32_t a = 0; a < DYNMESH_MAX_ARRAYS; a++) {
        model_stamp(next, a, 0, model_count(next, a));
    }
    model_stamp_all(next, (uint32_t)before.version + 1);
    const dynmesh_snapshot *landed = dynmesh_acquire(d->mesh);
    if (!needs_normals(&before, landed->shaded_version != landed->version)) {
        model_shade(next, before.version + 1);
    } else {
        next->rewired |= before.index_count > 0;
    }
    dynmesh_release(landed);
    publish(d, next, false);
    for (uint32_t i = 0; i < before.submesh_count; i++) {
        require(next->submeshes[i].span.count <= before.submeshes[i].span.count);
    }
    uint32_t size = next->layout.index_format ? 1 : primitive_size(&next->layout);
    for (uint32_t v = 0; v < before.vertex_count; v++) {
        require(remap[v] % size == v % size && remap[v] - v % size == remap[v - v % size]);
    }
}

static void manage_memory(driver *d) {
    if (one_in(d->choices, 2)) {
        dynmesh_trim(d->mesh);
        assert_int_equal(dynmesh_get_counters(d->mesh).bytes_spare, 0);
    } else {
        dynmesh_status status = dynmesh_warm(d->mesh, 1 + choose(d->choices, 4), NULL);
        assert_one_of(d, status, or_ok(partial_edit_refusals(d)));
    }
}

// ---- Readers -----------------------------------------------------------------------------------

static void let_go(driver *d, uint32_t slot) {
    dynmesh_release(d->held[slot]);
    model_free(d->held_models[slot]);
    d->held[slot] = NULL;
    d->held_models[slot] = NULL;
}

static void hold_or_release(driver *d) {
    uint32_t slot = choose(d->choices, HELD);
    if (d->held[slot]) {
        const dynmesh_snapshot *now = dynmesh_acquire(d->mesh);
        assert_changed_bounds(d->held[slot], d->held_models[slot], now, d->current);
        dynmesh_release(now);
        let_go(d, slot);
    } else {
        d->held[slot] = dynmesh_acquire(d->mesh);
        d->held_models[slot] = model_copy(d->current);
    }
}

static void check_readers(driver *d) {
    for (uint32_t i = 0; i < HELD; i++) {
        if (d->held[i]) {
            assert_matches_model(d->held[i], d->held_models[i]);
        }
    }
}

// Each follower lags further than the one before. It may also be led by a held snapshot, whose
// record of changes must have stood as still as its bytes.
static void follow(driver *d, uint32_t i, const dynmesh_snapshot *now) {
    uint32_t slot = choose(d->choices, HELD);
    if (d->held[slot] && d->held[slot]->version > d->followers[i]->version) {
        assert_follows(d->followers[i], d->held[slot], d->held_models[slot]);
    } else if (d->followers[i]->version != now->version) {
        assert_follows(d->followers[i], now, d->current);
    }
}

static void check_everything(driver *d) {
    const dynmesh_snapshot *now = dynmesh_acquire(d->mesh);
    assert_matches_model(now, d->current);
    assert_int_equal(now->shaded_version, d->current->shaded_version);
    assert_int_equal(now->rewired_since_shaded, d->current->rewired);
    assert_int_equal(dynmesh_current_version(d->mesh), d->current->version);
    assert_int_equal(dynmesh_is_destroyed(d->mesh), d->destroyed);
    for (uint32_t i = 0; i < FOLLOWERS; i++) {
        if (one_in(d->choices, 1U << (3 * i))) {
            follow(d, i, now);
        }
    }
    dynmesh_release(now);
    check_readers(d);
    dynmesh_counters counters = dynmesh_get_counters(d->mesh);
    assert_int_equal(counters.bytes_held, d->heap.live_bytes);
    assert_int_equal(counters.commits, d->current->version);
    require(counters.bytes_spare <= counters.bytes_held);
}

// ---- A life ------------------------------------------------------------------------------------

static void start(driver *d) {
    static const uint32_t spare_limits[] = {0, 0, 1, 2, 6, UINT32_MAX};
    const choices *c = d->choices;
    dynmesh_type type = (dynmesh_type)(one_in(c, 2) ? choose(c, DYNMESH_UINT_BITS + 1) : 0);
    dynmesh_layout layout = choose_layout(c, type);
    d->current = choose_model(c, &layout, d->most);
    d->first_layout = d->current->layout;
    d->checking = one_in(c, 3);
    d->heap_may_fail = one_in(c, 4);
    dynmesh_desc desc = model_desc(d->current);
    desc.allocator = heap_allocator(&d->heap);
    desc.check_writes = d->checking;
    desc.max_spares = spare_limits[choose(c, COUNT_OF(spare_limits))];
    desc.no_spares = desc.max_spares == UINT32_MAX && one_in(c, 2);
    assert_ok(dynmesh_create(&desc, &d->mesh, NULL));
    dynmesh_follow(d->mesh);
    for (uint32_t i = 0; i < FOLLOWERS; i++) {
        d->followers[i] = model_new(&layout);
        d->followers[i]->version = DYNMESH_NO_VERSION;
    }
}

static void step(driver *d) {
    if (d->heap_may_fail && one_in(d->choices, 8)) {
        d->heap.fail_at = d->heap.requests + 1 + choose(d->choices, 4);
    }
    uint32_t roll = choose(d->choices, 40);
    if (roll < 30) {
        advance_an_edit(d);
    } else if (roll < 34) {
        hold_or_release(d);
    } else if (roll < 37) {
        update(d);
    } else if (roll < 39) {
        manage_memory(d);
    } else {
        reorder(d);
    }
    check_everything(d);
}

void drive_mesh(const choices *c, uint32_t most, uint32_t steps, outcomes *seen) {
    driver d = {.choices = c, .seen = seen, .most = most};
    start(&d);
    check_everything(&d);
    for (uint32_t i = 0; i < steps; i++) {
        step(&d);
    }
    dynmesh_destroy(d.mesh);
    d.destroyed = true;
    for (uint32_t i = choose(c, 4); i > 0; i--) {
        step(&d);
    }
    for (uint32_t slot = 0; slot < DRAFTS; slot++) {
        if (d.drafts[slot]) {
            commit(&d, slot);
        }
    }
    dynmesh_unfollow(d.mesh);
    check_readers(&d);
    for (uint32_t i = 0; i < HELD; i++) {
        let_go(&d, i);
    }
    for (uint32_t i = 0; i < FOLLOWERS; i++) {
        model_free(d.followers[i]);
    }
    model_free(d.current);
    assert_heap_empty(&d.heap);
}
