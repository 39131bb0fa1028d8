#include "gpu/world.h"

void world_offer(seat *s, const dynmesh_snapshot *version) {
    require(s->offer_count < MAX_VERSIONS);
    s->offers[s->offer_count++] = s->wanted = version;
}

void world_note_version(world *w, dynmesh_mesh *mesh) {
    require(w->history_count < MAX_VERSIONS);
    const dynmesh_snapshot *version = w->history[w->history_count++] = dynmesh_acquire(mesh);
    for (seat *s = w->seats; s < w->seats + SEATS; s++) {
        if (s->follows == mesh) {
            world_offer(s, version);
        }
    }
}

void world_forget_draws(world *w, const void *handle) {
    for (size_t frame = 0; frame <= MAX_IN_FLIGHT; frame++) {
        for (draw *d = w->draws[frame]; d < w->draws[frame] + SEATS; d++) {
            d->handle = !handle || d->handle == handle ? NULL : d->handle;
        }
    }
}

void world_on_show(void *recorder, const dynmesh_gpu_show_args *args) {
    seat *s = args->mirror_user;
    s->told = args->drawable ? *args->drawable : (dynmesh_drawable){0};
    dynmesh_recorder_host(recorder).show(recorder, args);
}

static bool copy_holds(const world *w, void *handle, const dynmesh_snapshot *version) {
    bool same = true;
    for (uint32_t array = 0; same && array < DYNMESH_MAX_ARRAYS; array++) {
        bool indices = array == DYNMESH_INDICES;
        size_t size = indices ? (size_t)version->index_count * version->layout.index_format
                              : (size_t)version->vertex_count * version->layout.strides[array];
        if (size) {
            void *bytes = malloc(size);
            require(bytes);
            same = !dynmesh_recorder_read(w->recorder, handle, array, 0, size, bytes, NULL) &&
                   !memcmp(bytes, indices ? version->indices : version->vertices[array], size);
            free(bytes);
        }
    }
    return same;
}

// Drawables do not name their mesh, so versions with one number are told apart by their contents.
static bool might_show(const world *w, const seat *s, const dynmesh_snapshot *version) {
    const dynmesh_drawable *drawable = dynmesh_mirror_drawable(s->mirror);
    if (version->version != dynmesh_mirror_version(s->mirror)) {
        return false;
    }
    if (!drawable) {
        return (version->layout.index_format ? version->index_count : version->vertex_count) == 0;
    }
    return drawable->vertex_count == version->vertex_count &&
           drawable->index_count == version->index_count &&
           drawable->submesh_count == version->submesh_count &&
           drawable->layout->index_format == version->layout.index_format &&
           !memcmp(drawable->layout->strides, version->layout.strides,
                   sizeof version->layout.strides) &&
           copy_holds(w, drawable->handle, version);
}

static void check_seat(const world *w, seat *s) {
    const dynmesh_drawable *drawable = dynmesh_mirror_drawable(s->mirror);
    assert_ptr_equal(s->told.handle, drawable ? drawable->handle : NULL);
    assert_int_equal(s->told.version, drawable ? drawable->version : 0);
    assert_int_equal(s->told.vertex_count, drawable ? drawable->vertex_count : 0);
    dynmesh_status status = dynmesh_mirror_status(s->mirror);
    require(status != DYNMESH_NEEDS_DATA || s->let_go);
    if (status == DYNMESH_OK) {
        s->offer_count = 0;
        world_offer(s, s->wanted);
    }
    s->showing = NULL;
    for (size_t i = s->offer_count; i > 0 && !s->showing; i--) {
        s->showing = might_show(w, s, s->offers[i - 1]) ? s->offers[i - 1] : NULL;
    }
    if (s->showing) {
        assert_shows(s->mirror, s->showing, read_recorder, w->recorder);
    } else {
        require(!drawable && status != DYNMESH_OK);
        assert_int_equal(dynmesh_mirror_version(s->mirror), DYNMESH_NO_VERSION);
    }
}

static bool is_behind(const seat *s) {
    dynmesh_status status = dynmesh_mirror_status(s->mirror);
    return s->mirror && status != DYNMESH_OK && status != DYNMESH_NEEDS_DATA;
}

static void check_group(world *w, const dynmesh_group *group) {
    bool settled = true;
    const dynmesh_snapshot *first = NULL;
    for (const seat *s = w->seats; s < w->seats + SEATS; s++) {
        bool paired = s->follows == w->meshes[0] || s->follows == w->meshes[1];
        settled = settled && !(s->group == group && is_behind(s));
        if (s->group == group && paired && s->in_step && s->showing) {
            first = first ? first : s->showing;
            assert_int_equal(s->showing->version, first->version);
        }
    }
    for (seat *s = w->seats; s < w->seats + SEATS; s++) {
        s->in_step = s->in_step || (s->group == group && settled);
    }
}

static void begin_frame(world *w) {
    w->frame++;
    while (w->completed + 1 < w->frame &&
           (w->completed + 1 + w->in_flight < w->frame || random_one_in(&w->r, 4))) {
        draw *draws = w->draws[++w->completed % (MAX_IN_FLIGHT + 1)];
        for (draw *d = draws; d < draws + SEATS; d++) {
            require(!w->limits.idle_writes_only || !d->handle ||
                    copy_holds(w, d->handle, d->version));
        }
    }
    if (w->in_flight || w->limits.idle_writes_only || w->limits.one_write_per_frame) {
        dynmesh_recorder_set_frame(w->recorder, w->frame, w->completed);
        assert_ok(dynmesh_gpu_begin_frame(w->gpu, w->frame, w->completed, NULL));
    }
}

static bool is_urgent(const world *w, const seat *s) {
    bool urgent = false;
    for (const seat *peer = w->seats; peer < w->seats + SEATS; peer++) {
        urgent = urgent || (peer->priority == DYNMESH_PRIORITY_URGENT &&
                            (peer == s || (s->group && peer->group == s->group)));
    }
    return urgent;
}

static void flush_within_budget(world *w) {
    dynmesh_recorder_clear(w->recorder);
    const dynmesh_gpu_counters before = dynmesh_gpu_get_counters(w->gpu);
    dynmesh_status status = dynmesh_gpu_flush(w->gpu, w->budget, NULL);
    const dynmesh_gpu_counters after = dynmesh_gpu_get_counters(w->gpu);
    uint64_t written = 0;
    uint64_t charged = 0;
    for (size_t i = 0; i < dynmesh_recorder_event_count(w->recorder); i++) {
        const dynmesh_event *event = dynmesh_recorder_event(w->recorder, i);
        uint64_t size = event->type == DYNMESH_EVENT_WRITE ? event->size : 0;
        written += size;
        charged += is_urgent(w, event->mirror_user) ? 0 : size;
    }
    assert_int_equal(after.bytes_written - before.bytes_written, written);
    if (status == DYNMESH_DEVICE_LOST) {
        world_forget_draws(w, NULL);
    } else if (w->budget) {
        require(charged + before.debt <= w->budget + after.debt);
    }
}

bool world_frame(world *w) {
    begin_frame(w);
    flush_within_budget(w);
    dynmesh_recorder_draw(w->recorder);
    assert_no_violation(w->recorder);
    uint64_t behind = 0;
    uint64_t needing_data = 0;
    for (size_t i = 0; i < SEATS; i++) {
        seat *s = &w->seats[i];
        if (s->mirror) {
            check_seat(w, s);
        }
        behind += is_behind(s);
        needing_data += dynmesh_mirror_status(s->mirror) == DYNMESH_NEEDS_DATA;
        w->draws[w->frame % (MAX_IN_FLIGHT + 1)][i] = (draw){s->told.handle, s->showing};
    }
    for (size_t i = 0; i < GROUPS; i++) {
        check_group(w, w->groups[i]);
    }
    assert_int_equal(dynmesh_gpu_get_counters(w->gpu).mirrors_behind, behind);
    assert_int_equal(dynmesh_gpu_get_counters(w->gpu).mirrors_needing_data, needing_data);
    return behind == 0;
}
