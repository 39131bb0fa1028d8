// Finding the normals and tangents that are out of date.
#include "../base/simd.h"
#include "watch.h"

static dm_watching watching_of(dm_shading *pass, uint32_t which) {
    const dynmesh_attribute *input = which == DM_TEXCOORDS_AND_TANGENTS ? pass->texcoord : NULL;
    const dynmesh_snapshot *base = pass->view.snapshot;
    dm_watching watching = {pass,
                            &pass->normals->watches[which],
                            input,
                            input ? pass->tangent : pass->normal,
                            input ? input->stream : pass->view.layout->position.stream,
                            base ? dynmesh__view_of_snapshot(base) : pass->view};
    if (!base) { // a rebuild starts from nothing
        watching.base.vertex_count = watching.base.triangle_count = 0;
    }
    return watching;
}

// Three floats for each of up to 64 vertices.
static const float *read_watched(const dm_watching *watching, const dm_view *view,
                                 dynmesh_range part, float buffer[64 * 3]) {
    if (!watching->input) {
        return dynmesh__view_positions(view, part, buffer);
    }
    for (uint32_t i = 0; i < part.count; i++) {
        float value[4];
        dynmesh__decode_attribute(watching->input,
                                  dm_view_vertex(view, watching->stream, part.first + i), value);
        value[2] = 0;
        memcpy(buffer + (size_t)3 * i, value, 3 * sizeof *value);
    }
    return buffer;
}

static uint32_t print_of(const float *value) {
    const dm_point point = dm_point_at(value);
    return dm_max((uint32_t)(dm_hash_of_three(&point) >> 32), 1);
}

// ---- What the edit has changed -----------------------------------------------------------------

static uint64_t find_differing(const float *now, const float *before, uint32_t count) {
    uint64_t differing = 0;
    uint32_t i = 0;
    for (; i + 4 <= count; i += 4, now += 12, before += 12) {
        uint32_t bits = dm_four_differ(now, before) | dm_four_differ(now + 4, before + 4) << 4 |
                        dm_four_differ(now + 8, before + 8) << 8;
        // The four vertices' answers are in bits 0, 3, 6 and 9, and then side by side.
        bits = (bits | bits >> 1 | bits >> 2) & 0x249U;
        bits = (bits | bits >> 2) & 0xC3U;
        differing |= (uint64_t)((bits | bits >> 4) & 15U) << i;
    }
    for (; i < count; i++, now += 3, before += 3) {
        const dm_point points[] = {dm_point_at(now), dm_point_at(before)};
        differing |= (uint64_t)!dm_same_bits(points[0].at, points[1].at) << i;
    }
    return differing;
}

static void forget_prints(dm_watch *watch, dynmesh_range part, uint64_t changed) {
    if (changed == UINT64_MAX >> (64 - part.count)) {
        memset(watch->prints + part.first, 0, part.count * sizeof *watch->prints);
        return;
    }
    for (; changed; changed &= changed - 1) {
        watch->prints[part.first + dm_lowest_bit(changed)] = 0;
    }
}

// Puts the vertices that differ from the base's in `chosen`.
static dynmesh_status compare_with_base(const dm_watching *watching, dynmesh_range part) {
    const dm_shading *pass = watching->pass;
    float buffers[2][64 * 3];
    const float *now = read_watched(watching, &pass->view, part, buffers[0]);
    if (!watching->input && dynmesh__check_positions(&pass->view, part, now, pass->error)) {
        return DYNMESH_BAD_POSITION;
    }
    uint32_t known = watching->base.vertex_count;
    if (part.first >= known) {
        return DYNMESH_OK;
    }
    part.count = dm_min(part.count, known - part.first);
    const float *before = read_watched(watching, &watching->base, part, buffers[1]);
    uint64_t moved = find_differing(now, before, part.count);
    forget_prints(watching->watch, part, moved);
    if (pass->normals->places.count) {
        moved &= ~(pass->normals->renamed.words[part.first / 64] >> part.first % 64);
    }
    dm_bitset_add_word(&pass->normals->chosen, part.first / 64, moved << part.first % 64);
    if (moved) { // for spreading
        dm_prefetch(&pass->surface->lists.first[part.first], part.count * sizeof(uint32_t));
    }
    bool may_have_parted = pass->welds && !watching->input && !pass->surface->none_parted;
    for (moved = may_have_parted ? moved : 0; moved; moved &= moved - 1) {
        dynmesh__add_welded_to(pass, before + (size_t)3 * dm_lowest_bit(moved),
                               &watching->watch->stale);
    }
    return DYNMESH_OK;
}

// A renumbered vertex has the position that it had, but may have other texture coordinates. If an
// earlier border touched it, it may also have that border's triangles in its normal.
static void compare_renamed(const dm_watching *watching) {
    const dm_shading *pass = watching->pass;
    dynmesh_normals *normals = pass->normals;
    DM_EACH_MEMBER(vertex, &normals->renamed, pass->view.vertex_count) {
        uint32_t old = dynmesh__number_in_base(pass, vertex.at);
        if (old == DYNMESH_NONE) {
            continue;
        }
        float buffers[2][64 * 3];
        if (watching->input &&
            find_differing(
                read_watched(watching, &pass->view, (dynmesh_range){vertex.at, 1}, buffers[0]),
                read_watched(watching, &watching->base, (dynmesh_range){old, 1}, buffers[1]), 1)) {
            dm_bitset_add_one(&normals->chosen, vertex.at);
        }
        if (old < normals->table.capacity && dm_bitset_has(&normals->old_rim, old)) {
            dm_bitset_add_one(&watching->watch->stale, vertex.at);
        }
    }
}

static dynmesh_status find_moved(const dm_watching *watching) {
    const dm_shading *pass = watching->pass;
    dynmesh__bitset_clear(&pass->normals->chosen);
    DM_EACH_EDITED(change, pass->view.edit, watching->stream, pass->view.vertex_count) {
        for (dynmesh_range part = {0, 0}; dm_next_piece(change.rows, &part);) {
            if (compare_with_base(watching, part)) {
                return DYNMESH_BAD_POSITION;
            }
        }
    }
    if (!pass->all) {
        compare_renamed(watching);
        dynmesh__spread_chosen(pass, &watching->watch->stale);
    }
    return DYNMESH_OK;
}

// An earlier call in this edit may have lit a change that the edit has since taken back. What the
// last call recomputed stays stale where the edit still differs from its base.
static void keep_stale_if_written(const dm_watching *watching, bool same_edit) {
    const dm_shading *pass = watching->pass;
    const dynmesh_attribute *output = watching->output;
    dm_bitset *stale = &watching->watch->stale;
    dm_bitset *kept = &pass->normals->chosen;
    uint32_t known = same_edit ? dm_min(watching->base.vertex_count, pass->view.vertex_count) : 0;
    uint32_t size = dynmesh__attribute_size(output);
    dynmesh__bitset_clear(kept);
    DM_EACH_EDITED(change, pass->view.edit, output->stream, known) {
        for (uint32_t at = change.rows.first; at < dm_range_end(change.rows); at++) {
            if (!dm_bitset_has(stale, at)) {
                continue;
            }
            uint32_t old = dynmesh__number_in_base(pass, at);
            if (old == DYNMESH_NONE ||
                memcmp(dm_view_vertex(&pass->view, output->stream, at) + output->offset,
                       dm_view_vertex(&watching->base, output->stream, old) + output->offset,
                       size) != 0) {
                dm_bitset_add_one(kept, at);
            }
        }
    }
    dynmesh__bitset_clear(stale);
    dm_bitset_add_all(stale, kept, known);
}

// ---- What commits have changed -----------------------------------------------------------------

static void take_prints(const dm_watching *watching, uint64_t since) {
    uint32_t count = dm_min(watching->base.vertex_count, watching->pass->view.vertex_count);
    DM_EACH_COMMITTED(change, watching->base.snapshot, since, watching->stream, count) {
        for (dynmesh_range part = {0, 0}; dm_next_piece(change.rows, &part);) {
            float buffer[64 * 3];
            const float *values = read_watched(watching, &watching->base, part, buffer);
            for (uint32_t i = 0; i < part.count; i++) {
                watching->watch->prints[part.first + i] = print_of(values + (size_t)3 * i);
            }
        }
    }
}

// Adds to `owed` what has changed since a version. The prints clear a vertex, if they are
// `trusted`.
static void find_unshaded(const dm_watching *watching, uint64_t since, bool trusted) {
    const dm_shading *pass = watching->pass;
    uint32_t count = dm_min(watching->base.vertex_count, pass->view.vertex_count);
    dynmesh__bitset_clear(&pass->normals->chosen);
    DM_EACH_COMMITTED(change, watching->base.snapshot, since, watching->stream, count) {
        for (dynmesh_range part = {0, 0}; dm_next_piece(change.rows, &part);) {
            float buffer[64 * 3];
            const float *values = read_watched(watching, &watching->base, part, buffer);
            uint64_t moved = 0;
            for (uint32_t i = 0; i < part.count; i++) {
                uint32_t print = trusted ? watching->watch->prints[part.first + i] : 0;
                moved |= (uint64_t)(!print || print != print_of(values + (size_t)3 * i)) << i;
            }
            dm_bitset_add_word(&pass->normals->chosen, part.first / 64, moved << part.first % 64);
            forget_prints(watching->watch, part, moved);
        }
    }
    dynmesh__spread_chosen(pass, &watching->watch->owed);
}

static bool has_changed(const dynmesh_snapshot *snapshot, uint32_t array, uint64_t since) {
    return dynmesh_next_change(snapshot, array, since, &(dynmesh_range){0, 0});
}

static void add_committed_triangles(const dm_watching *watching, uint64_t since) {
    const dm_view *base = &watching->base;
    DM_EACH_COMMITTED(change, base->snapshot, since, DYNMESH_INDICES, base->triangle_count) {
        for (uint32_t corner = 3 * change.rows.first; corner < 3 * dm_range_end(change.rows);
             corner++) {
            uint32_t vertex = dm_index_at(base->indices, base->layout->index_format, corner);
            if (vertex < watching->pass->view.vertex_count) {
                dm_bitset_add_one(&watching->watch->owed, vertex);
            }
        }
    }
}

static void follow_commits(const dm_watching *watching, bool following) {
    const dm_shading *pass = watching->pass;
    const dynmesh_snapshot *base = watching->base.snapshot;
    dm_watch *watch = watching->watch;
    uint32_t count = pass->view.vertex_count;
    uint64_t seen = following ? pass->normals->version : DYNMESH_NO_VERSION;
    uint64_t shaded = base->shaded_version;
    uint32_t known = following ? dm_min(pass->normals->vertex_count, count) : 0;
    memset(watch->prints + known, 0, (count - known) * sizeof *watch->prints);
    if (!following || shaded > seen) {
        dynmesh__bitset_clear(&watch->owed);
    }
    bool others_shaded = !following || (shaded > seen && base->shaded_by != pass->normals->edit_id);
    if (others_shaded) {
        take_prints(watching, seen);
    }
    if (shaded == base->version) {
        return;
    }
    uint64_t since = following && seen > shaded ? seen : shaded;
    find_unshaded(watching, since, !others_shaded);
    // Only a surface that saw the shaded version knows which vertices have lost a triangle since.
    bool parted = pass->welds && has_changed(base, watching->stream, since);
    if (others_shaded && (base->rewired_since_shaded || (parted && !following))) {
        dm_bitset_add_between(&watch->owed, 0, count);
    } else if (others_shaded) {
        add_committed_triangles(watching, since);
    }
    if (following &&
        (parted || base->rewired_since_shaded || has_changed(base, DYNMESH_INDICES, since))) {
        dm_bitset_add_all(&watch->owed, &pass->surface->disturbed, count);
    }
    dm_bitset_add_all(&watch->stale, &watch->owed, count);
}

// ---- Zeros -------------------------------------------------------------------------------------

static inline bool is_zero_direction(const dm_view *view, const dynmesh_attribute *attribute,
                                     uint32_t vertex) {
    if (attribute->type != DYNMESH_FLOAT32) {
        float value[4];
        return !dynmesh__read_direction(view, attribute, vertex, value);
    }
    uint32_t bits[3];
    memcpy(bits, dm_view_vertex(view, attribute->stream, vertex) + attribute->offset, sizeof bits);
    return !((bits[0] | bits[1] | bits[2]) << 1);
}

static void find_zeros(const dm_watching *watching, bool following) {
    const dm_shading *pass = watching->pass;
    const dm_view *view = &pass->view;
    dm_watch *watch = watching->watch;
    uint32_t count = view->vertex_count;
    uint32_t stream = watching->output->stream;
    dm_bitset_add_between(&watch->unchecked, following ? pass->normals->vertex_count : 0, count);
    DM_EACH_COMMITTED(change, view->snapshot, pass->normals->version, stream, count) {
        dynmesh__bitset_add(&watch->unchecked, change.rows.first, change.rows.count);
    }
    dynmesh__bitset_clear(&pass->normals->chosen);
    DM_EACH_EDITED(change, view->edit, stream, count) {
        dynmesh__bitset_add(&pass->normals->chosen, change.rows.first, change.rows.count);
    }
    dm_bitset_add_all(&watch->unchecked, &pass->normals->chosen, count);
    DM_EACH_WORD(word, &watch->unchecked, count) {
        uint64_t zeros = 0;
        for (uint64_t rest =
                 dm_bitset_word(&watch->unchecked, word, count) & ~watch->stale.words[word];
             rest; rest &= rest - 1) {
            uint32_t bit = dm_lowest_bit(rest);
            zeros |= (uint64_t)is_zero_direction(view, watching->output, word * 64 + bit) << bit;
        }
        dm_bitset_add_word(&watch->stale, word, zeros);
    }
    dynmesh__bitset_clear(&watch->unchecked);
    dm_bitset_add_all(&watch->unchecked, &pass->normals->chosen, count);
    dm_bitset_add_all(&watch->unchecked, &watch->stale, count);
}

// ---- The whole ---------------------------------------------------------------------------------

dynmesh_status dynmesh__make_room_to_shade(const dm_shading *pass) {
    dynmesh_normals *normals = pass->normals;
    dm_watch *watches = normals->watches;
    const dm_column columns[] = {
        DM_SET_COLUMN(normals->renamed),
        DM_SET_COLUMN(normals->rim),
        DM_SET_COLUMN(normals->relit),
        DM_SET_COLUMN(normals->old_rim),
        DM_SET_COLUMN(normals->chosen),
        DM_SET_COLUMN(normals->handled),
        DM_ARRAY_COLUMN(watches[0].prints, true),
        DM_SET_COLUMN(watches[0].owed),
        DM_SET_COLUMN(watches[0].unchecked),
        DM_SET_COLUMN(watches[0].stale),
        DM_ARRAY_COLUMN(watches[1].prints, true),
        DM_SET_COLUMN(watches[1].owed),
        DM_SET_COLUMN(watches[1].unchecked),
        DM_SET_COLUMN(watches[1].stale),
    };
    uint32_t reserved;
    dynmesh_edit_get_reserve(pass->view.edit, &reserved, NULL);
    bool done = dynmesh__table_grow(pass->allocator, &normals->table, columns,
                                    sizeof columns / sizeof *columns - (pass->tangent ? 0 : 4),
                                    normals->vertex_count, pass->view.vertex_count, reserved);
    return done ? DYNMESH_OK : DM_SHADING_OUT_OF_MEMORY(pass);
}

static dynmesh_status find_stale_for(dm_shading *pass, uint32_t which, bool following) {
    const dm_watching watching = watching_of(pass, which);
    const dynmesh_snapshot *base = pass->view.snapshot;
    dm_bitset *stale = &watching.watch->stale;
    uint32_t count = pass->view.vertex_count;
    if (which == DM_POSITIONS_AND_NORMALS && !dynmesh__compare_numbers(&watching)) {
        return DM_SHADING_OUT_OF_MEMORY(pass);
    }
    keep_stale_if_written(&watching, dynmesh_edit_id(pass->view.edit) == pass->normals->edit_id);
    if (which == DM_POSITIONS_AND_NORMALS) {
        dynmesh__bitset_clear(&pass->normals->relit);
        dm_bitset_add_all(&pass->normals->relit, stale, count);
    }
    if (base) {
        follow_commits(&watching, following);
    }
    if (find_moved(&watching)) {
        return DYNMESH_BAD_POSITION;
    }
    if (pass->all) {
        dm_bitset_add_between(stale, 0, count);
    } else if (which == DM_POSITIONS_AND_NORMALS) {
        if (!dynmesh__find_rewired(&watching)) {
            return DM_SHADING_OUT_OF_MEMORY(pass);
        }
        if (pass->surface->welds.distance > 0) {
            dynmesh__spread_to_welded(pass, stale);
        }
    }
    if (base) {
        find_zeros(&watching, following);
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh__find_stale(dm_shading *pass, uint32_t parts) {
    dynmesh_normals *normals = pass->normals;
    const dynmesh_snapshot *base = pass->view.snapshot;
    // What the surface has noted so far is lit if the base is, or if the last call's edit landed.
    bool lit =
        base &&
        (base->shaded_version == base->version ||
         (base->shaded_by == normals->edit_id && pass->surface->version < base->shaded_version));
    if (lit && pass->surface->vertex_table.memory) {
        dynmesh__bitset_clear(&pass->surface->disturbed);
    }
    dynmesh_status status = dynmesh__look_at_edit(pass, parts);
    status = status ? status : dynmesh__make_room_to_shade(pass);
    if (status) {
        return status;
    }
    bool following = base && base->mesh_id == normals->mesh_id &&
                     base->version >= normals->version &&
                     pass->surface->counters.builds == normals->surface_builds;
    bool unshaded = base && base->shaded_version != base->version;
    if (!following || (!unshaded && base->version > normals->version)) {
        dynmesh__bitset_clear(&normals->old_rim);
    }
    dm_bitset_add_all(&normals->old_rim, &normals->rim, following ? normals->vertex_count : 0);
    dynmesh__bitset_clear(&normals->rim);
    following = following && !(unshaded && normals->owed_in_part);
    normals->owed_in_part = unshaded && (pass->view.vertex_count < base->vertex_count ||
                                         pass->view.triangle_count < dm_triangle_count(base) ||
                                         dynmesh_edit_next_change(pass->view.edit, DYNMESH_INDICES,
                                                                  &(dynmesh_range){0, 0}));
    status = find_stale_for(pass, DM_POSITIONS_AND_NORMALS, following);
    if (!status && pass->tangent) {
        status = find_stale_for(pass, DM_TEXCOORDS_AND_TANGENTS, following);
    }
    normals->vertex_count = pass->view.vertex_count;
    return status;
}
