// Slicing: put each vertex on a side, deal the triangles out, cap the outline, and write both
// sides.
//
// Until a side is written, its triangles name the source's vertices, and after those the made ones.
#include "outline.h"

#include "../surface/submeshes.h"

enum { DM_FRONT, DM_BACK, DM_ON };

enum {
    DM_SLICE_SIDES = DM_OWN_SCRATCH, // a byte per vertex
    DM_SLICE_MADE,                   // vertices, each with its streams end to end
    DM_SLICE_MADE_SITES,
    DM_SLICE_NUMBERS,
    DM_SLICE_SUBMESHES,
    DM_SLICE_CORNERS,                     // these have a list for each side
    DM_SLICE_ENDS = DM_SLICE_CORNERS + 2, // of each submesh, in the corners
};

typedef struct dm_slicing {
    dm_cutting cut;
    dm_view view;
    dm_plane plane;
    size_t vertex_size;
    uint32_t only_side; // if no vertex is on the other, or else DM_ON
    const dynmesh_submesh *submeshes;
    uint32_t submesh_count;
} dm_slicing;

static dm_point source_point(const dm_slicing *job, uint32_t vertex) {
    float buffer[64 * 3];
    return dm_point_at(dynmesh__view_positions(&job->view, (dynmesh_range){vertex, 1}, buffer));
}

// A side follows from the position alone, so copies agree.
static void choose_sides(dm_slicing *job) {
    uint8_t *sides = DM_ADD(&job->cut, uint8_t, DM_SLICE_SIDES, job->view.vertex_count);
    const dm_rounding rounding = dynmesh__rounding_across(job->view.layout, job->plane.normal);
    double least_size = dm_largest_part(job->plane.point);
    uint32_t seen = 0;
    for (dynmesh_range part = {0, 0};
         sides && dm_next_piece((dynmesh_range){0, job->view.vertex_count}, &part);) {
        float buffer[64 * 3];
        const float *xyz = dynmesh__view_positions(&job->view, part, buffer);
        for (uint32_t i = 0; i < part.count; i++) {
            const dm_d3 point = dm_d3_load(xyz + (size_t)3 * i);
            double height = dm_height_over(&job->plane, point);
            double margin =
                rounding.fixed + rounding.relative * dm_greater(dm_largest_part(point), least_size);
            sides[part.first + i] = height > margin ? DM_FRONT : height < -margin ? DM_BACK : DM_ON;
            seen |= 1U << sides[part.first + i];
        }
    }
    seen &= 3;
    job->only_side = seen == 1 ? DM_FRONT : seen == 2 ? DM_BACK : DM_ON;
}

// ---- Made vertices -----------------------------------------------------------------------------

static const unsigned char *slice_vertex(const dm_slicing *job, uint32_t vertex, uint32_t stream,
                                         size_t offset) {
    return vertex < job->view.vertex_count
               ? dm_view_vertex(&job->view, stream, vertex)
               : DM_ITEMS(&job->cut, unsigned char, DM_SLICE_MADE) +
                     (vertex - job->view.vertex_count) * job->vertex_size + offset;
}

static uint32_t next_made(const dm_slicing *job) {
    return job->view.vertex_count + dm_cut_count(&job->cut, DM_SLICE_MADE_SITES);
}

static void *make_vertex(dm_slicing *job, uint32_t site) {
    dm_cut_note(&job->cut, DM_SLICE_MADE_SITES, site);
    return dm_cut_extend(&job->cut, DM_SLICE_MADE, job->vertex_size, 1);
}

// The crossing is worked out from the two positions, front first, so both sides of a seam get the
// same.
static uint32_t crossing_of(dm_slicing *job, uint32_t front, uint32_t back) {
    dm_cutting *cut = &job->cut;
    uint32_t made = next_made(job);
    const dm_entry *entry = dynmesh__enter(cut, DM_VERTEX_MAP, front, back, DM_ON, made);
    if (!entry || entry->value != made) {
        return entry ? entry->value : front;
    }
    const dm_point ends[2] = {source_point(job, front), source_point(job, back)};
    const dm_d3 a = dm_d3_load(ends[0].at);
    const dm_d3 b = dm_d3_load(ends[1].at);
    double height = dm_height_over(&job->plane, a);
    double share = height / (height - dm_height_over(&job->plane, b));
    const dm_d3 point = dm_d3_along(a, dm_d3_sub(b, a), share);
    uint32_t site = dynmesh__site_near(cut, point);
    void *streams[DYNMESH_MAX_STREAMS];
    (void)dynmesh__split_streams(cut->layout, make_vertex(job, site), streams);
    if (cut->failed) {
        return front;
    }
    (void)dynmesh__blend_vertices(cut->layout, job->view.streams, (const uint32_t[2]){front, back},
                                  (const float[2]){(float)(1 - share), (float)share}, 2, streams);
    const float raw[3] = {dm_saturated(point.at[0]), dm_saturated(point.at[1]),
                          dm_saturated(point.at[2])};
    (void)dynmesh__encode_position(cut->layout, raw, streams[cut->layout->position.stream]);
    return made;
}

// For a vertex that is on the plane.
static uint32_t slice_site(dm_slicing *job, uint32_t vertex) {
    dm_cutting *cut = &job->cut;
    uint32_t count = job->view.vertex_count;
    uint32_t site = vertex < count ? dynmesh__site_at(cut, source_point(job, vertex))
                                   : DM_ITEMS(cut, uint32_t, DM_SLICE_MADE_SITES)[vertex - count];
    if (!cut->failed && DM_ITEMS(cut, dm_site, DM_SITES)[site].source == DYNMESH_NONE) {
        DM_ITEMS(cut, dm_site, DM_SITES)[site].source = vertex;
    }
    return site;
}

// ---- Dealing the triangles out -----------------------------------------------------------------

static inline void deal_triangle(dm_slicing *job, uint32_t side, const uint32_t vertices[3]) {
    uint32_t *corners = DM_ADD(&job->cut, uint32_t, DM_SLICE_CORNERS + side, 3);
    if (corners) {
        memcpy(corners, vertices, 3 * sizeof *corners);
    }
}

// Three or four corners. `on` has a bit for each that is on the plane.
static void deal_polygon(dm_slicing *job, uint32_t side, const uint32_t *vertices, uint32_t count,
                         uint32_t on) {
    for (uint32_t c = 2; c < count; c++) {
        deal_triangle(job, side, (const uint32_t[3]){vertices[0], vertices[c - 1], vertices[c]});
    }
    for (uint32_t c = 0; c < count && count > 2 && !job->cut.failed; c++) {
        if (on >> c & on >> (c + 1) % count & 1) {
            uint32_t from = slice_site(job, vertices[c]);
            dynmesh__sum_arc(&job->cut, DM_ARC_MAP, side, from,
                             slice_site(job, vertices[(c + 1) % count]), 1);
        }
    }
}

static uint32_t side_of_face(const dm_slicing *job, const uint32_t vertices[3]) {
    dm_d3 corners[3];
    for (uint32_t c = 0; c < 3; c++) {
        const dm_point point = source_point(job, vertices[c]);
        corners[c] = dm_d3_load(point.at);
    }
    return dm_d3_dot(dm_d3_face(corners[0], corners[1], corners[2]), job->plane.normal) < 0
               ? DM_FRONT
               : DM_BACK;
}

static void cut_triangle(dm_slicing *job, const uint32_t vertices[3], const uint32_t sides[3]) {
    if (sides[0] == DM_ON && sides[1] == DM_ON && sides[2] == DM_ON) {
        deal_polygon(job, job->only_side == DM_ON ? side_of_face(job, vertices) : job->only_side,
                     vertices, 3, 7);
        return;
    }
    for (uint32_t side = DM_FRONT; side <= DM_BACK; side++) {
        uint32_t polygon[4];
        uint32_t count = 0;
        uint32_t on = 0;
        for (uint32_t c = 0, next = 1; c < 3; c++, next = (c + 1) % 3) {
            if (sides[c] == side || sides[c] == DM_ON) {
                on |= (uint32_t)(sides[c] == DM_ON) << count;
                polygon[count++] = vertices[c];
            }
            if (sides[c] + sides[next] == DM_FRONT + DM_BACK) {
                on |= 1U << count;
                polygon[count++] = sides[c] == DM_FRONT
                                       ? crossing_of(job, vertices[c], vertices[next])
                                       : crossing_of(job, vertices[next], vertices[c]);
            }
        }
        deal_polygon(job, side, polygon, count, on);
    }
}

static void deal_submeshes(dm_slicing *job) {
    const uint8_t *side_of = DM_ITEMS(&job->cut, uint8_t, DM_SLICE_SIDES);
    for (uint32_t i = 0; i < job->submesh_count && !job->cut.failed; i++) {
        uint32_t first = job->submeshes[i].first / 3;
        for (uint32_t triangle = first; triangle < first + job->submeshes[i].count / 3;
             triangle++) {
            uint32_t at[3];
            dm_view_triangle(&job->view, triangle, at);
            const uint32_t sides[3] = {side_of[at[0]], side_of[at[1]], side_of[at[2]]};
            if (dm_is_collapsed(at)) {
                continue;
            }
            if (sides[0] == sides[1] && sides[0] == sides[2] && sides[0] != DM_ON) {
                deal_triangle(job, sides[0], at);
            } else {
                cut_triangle(job, at, sides);
            }
        }
        for (uint32_t side = DM_FRONT; side <= DM_BACK; side++) {
            dm_cut_note(&job->cut, DM_SLICE_ENDS + side,
                        dm_cut_count(&job->cut, DM_SLICE_CORNERS + side));
        }
    }
}

// ---- Caps --------------------------------------------------------------------------------------

// The outline is where the two sides were joined, so a border that merely lies in the plane is none
// of it. The front's own arcs run round the back's cap.
static void fill_cap(dm_slicing *job) {
    dm_cutting *cut = &job->cut;
    for (uint32_t i = 0; i < dm_cut_count(cut, DM_ARC_MAP); i++) {
        const dm_entry *front = &DM_ITEMS(cut, dm_entry, DM_ARC_MAP)[i];
        const dm_entry *back =
            front->key[0] == DM_FRONT
                ? dynmesh__find_entry(cut, DM_ARC_MAP, DM_BACK, front->key[1], front->key[2])
                : NULL;
        int32_t ours = (int32_t)front->value;
        int32_t theirs = back ? -(int32_t)back->value : 0;
        if ((ours < 0) == (theirs < 0)) {
            dynmesh__list_arcs(cut, front, (ours < theirs) == (ours < 0) ? theirs : ours);
        }
    }
    if (!cut->failed) {
        (void)dynmesh__keep_closed(cut);
        dynmesh__fill_outline(cut, DM_ITEMS(cut, dm_arc, DM_ARCS), dm_cut_count(cut, DM_ARCS),
                              job->plane.normal);
    }
}

static uint32_t cap_vertex(dm_slicing *job, uint32_t side, uint32_t site) {
    dm_cutting *cut = &job->cut;
    uint32_t made = next_made(job);
    const dm_entry *entry = dynmesh__enter(cut, DM_VERTEX_MAP, site, 0, side, made);
    unsigned char *vertex = entry && entry->value == made ? make_vertex(job, site) : NULL;
    size_t offset = 0;
    for (uint32_t stream = 0; vertex && offset < job->vertex_size;
         offset += cut->layout->strides[stream++]) {
        memcpy(vertex + offset,
               slice_vertex(job, DM_ITEMS(cut, dm_site, DM_SITES)[site].source, stream, offset),
               cut->layout->strides[stream]);
    }
    if (vertex) {
        dynmesh__dress_cap(cut, vertex, dm_site_point(cut, site),
                           dm_d3_scale(job->plane.normal, side == DM_FRONT ? -1 : 1));
    }
    return entry ? entry->value : 0;
}

// Lists a side's submeshes, and puts its cap's triangles at the end of theirs.
static void add_cap(dm_slicing *job, uint32_t side) {
    dm_cutting *cut = &job->cut;
    uint32_t size = dm_cut_count(cut, DM_FILLED);
    uint32_t capped =
        size ? dynmesh__cap_submesh(cut, job->submeshes, job->submesh_count) : DYNMESH_NONE;
    uint32_t count = job->submesh_count + (capped == job->submesh_count);
    dm_cut_note(cut, DM_SLICE_ENDS + side, dm_cut_count(cut, DM_SLICE_CORNERS + side));
    dm_cut_truncate(cut, DM_SLICE_SUBMESHES, 0);
    dynmesh_submesh *submeshes = DM_ADD(cut, dynmesh_submesh, DM_SLICE_SUBMESHES, count);
    if (!DM_ADD(cut, uint32_t, DM_SLICE_CORNERS + side, size) || !submeshes) {
        return;
    }
    const uint32_t *ends = DM_ITEMS(cut, uint32_t, DM_SLICE_ENDS + side);
    for (uint32_t i = 0, first = 0; i < count; first += submeshes[i++].count) {
        submeshes[i] = (dynmesh_submesh){.first = first,
                                         .count = ends[i] + (i >= capped ? size : 0) - first,
                                         .tag = i < job->submesh_count ? job->submeshes[i].tag
                                                                       : cut->caps.tag};
    }
    uint32_t *cap = DM_ITEMS(cut, uint32_t, DM_SLICE_CORNERS + side) + (size ? ends[capped] : 0);
    if (size) {
        memmove(cap + size, cap, (ends[job->submesh_count] - ends[capped]) * sizeof *cap);
    }
    for (uint32_t at = 0; at < size; at++) {
        cap[at] = cap_vertex(
            job, side, DM_ITEMS(cut, uint32_t, DM_FILLED)[side == DM_BACK ? at : size - 1 - at]);
    }
}

// ---- Writing a side ----------------------------------------------------------------------------

static void copy_slice_vertices(const dm_slicing *job, dynmesh_edit *edit, const uint32_t *order,
                                uint32_t count) {
    size_t offset = 0;
    for (uint32_t stream = 0; offset < job->vertex_size; stream++) {
        size_t stride = job->view.layout->strides[stream];
        unsigned char *target = dynmesh_edit_overwrite_vertices(edit, stream, 0, count);
        for (uint32_t at = 0, end = 0; target && at < count; at = end) {
            for (end = at + 1; end < count && order[end] == order[end - 1] + 1 &&
                               order[end] < job->view.vertex_count;
                 end++) {
            }
            memcpy(target + at * stride, slice_vertex(job, order[at], stream, offset),
                   (end - at) * stride);
        }
        offset += stride;
    }
}

// Vertices keep their order, which keeps neighbours together.
static void write_indexed(dm_slicing *job, dynmesh_edit *edit, const uint32_t *corners,
                          uint32_t corner_count) {
    uint32_t total = next_made(job);
    dm_cut_truncate(&job->cut, DM_SLICE_NUMBERS, 0);
    uint32_t *numbers = DM_ADD(&job->cut, uint32_t, DM_SLICE_NUMBERS, (size_t)2 * total);
    if (!numbers) {
        return;
    }
    uint32_t *order = numbers + total;
    memset(numbers, 0, total * sizeof *numbers);
    for (uint32_t at = 0; at < corner_count; at++) {
        numbers[corners[at]] = 1;
    }
    uint32_t count = 0;
    for (uint32_t vertex = 0; vertex < total; vertex++) {
        uint32_t used = numbers[vertex];
        order[count] = vertex;
        numbers[vertex] = count;
        count += used;
    }
    bool wide = job->view.layout->index_format == DYNMESH_INDEX_32 ||
                (job->cut.cutter->desc.widen && count > 0xFFFF);
    (void)dynmesh_edit_set_index_format(edit, wide ? DYNMESH_INDEX_32 : DYNMESH_INDEX_16);
    (void)dynmesh_edit_resize(edit, count, corner_count);
    copy_slice_vertices(job, edit, order, count);
    void *indices = dynmesh_edit_overwrite_indices(edit, 0, corner_count);
    for (uint32_t at = 0; indices && wide && at < corner_count; at++) {
        ((uint32_t *)indices)[at] = numbers[corners[at]];
    }
    for (uint32_t at = 0; indices && !wide && at < corner_count; at++) {
        ((uint16_t *)indices)[at] = (uint16_t)numbers[corners[at]];
    }
}

static void write_side(dm_slicing *job, uint32_t side, dynmesh_edit *edit) {
    dm_cutting *cut = &job->cut;
    add_cap(job, side);
    if (cut->failed) {
        return;
    }
    const uint32_t *corners = DM_ITEMS(cut, uint32_t, DM_SLICE_CORNERS + side);
    uint32_t count = dm_cut_count(cut, DM_SLICE_CORNERS + side);
    if (job->view.layout->index_format) {
        write_indexed(job, edit, corners, count);
    } else if (!dynmesh_edit_set_index_format(edit, DYNMESH_INDEX_NONE) &&
               !dynmesh_edit_resize(edit, count, 0)) {
        copy_slice_vertices(job, edit, corners, count);
    }
    uint32_t submeshes = dm_cut_count(cut, DM_SLICE_SUBMESHES);
    (void)dynmesh_edit_set_submeshes(edit, DM_ITEMS(cut, dynmesh_submesh, DM_SLICE_SUBMESHES),
                                     job->view.snapshot->submesh_count || submeshes > 1 ? submeshes
                                                                                        : 0);
}

// ---- The call ----------------------------------------------------------------------------------

static dynmesh_status check_side(const dynmesh_snapshot *source, const dynmesh_edit *edit,
                                 const char *name, dynmesh_error *cause) {
    if (!edit || dynmesh_edit_status(edit, cause)) {
        return edit ? cause->status : DYNMESH_OK;
    }
    if (dynmesh_edit_base(edit) || dynmesh_edit_vertex_count(edit) ||
        dynmesh_edit_index_count(edit)) {
        return DM_FAIL(cause, DYNMESH_BAD_ARGUMENT,
                       "%s is not an empty rebuild: begin it with dynmesh_rebuild_begin", name);
    }
    dynmesh_layout layout;
    memcpy(&layout, dynmesh_edit_layout(edit), sizeof layout);
    layout.index_format = source->layout.index_format;
    return memcmp((const void *)&layout, (const void *)&source->layout, sizeof layout) == 0
               ? DYNMESH_OK
               : DM_FAIL(cause, DYNMESH_BAD_LAYOUT,
                         "the mesh of %s has another layout than the source", name);
}

static dynmesh_status check_no_overlap(dm_slicing *job, dynmesh_error *cause) {
    const dynmesh_allocator *allocator = &job->cut.cutter->allocator;
    dm_submesh_map map = {0};
    job->cut.failed =
        !dynmesh__reserve_submesh_map(allocator, &map, job->submeshes, job->submesh_count);
    uint32_t overlapping = DYNMESH_NONE;
    if (!job->cut.failed) {
        dynmesh__fill_submesh_map(&map, job->submeshes, job->submesh_count, NULL);
        overlapping = dynmesh__find_overlap(&map, job->submeshes, job->submesh_count);
    }
    dm_free(allocator, map.spans, dm_submesh_map_size(&map));
    return overlapping == DYNMESH_NONE
               ? DYNMESH_OK
               : DM_FAIL_AT(cause, DYNMESH_BAD_SUBMESH, DYNMESH_NONE, overlapping,
                            "submesh %u overlaps an earlier one, and slicing needs each triangle "
                            "to be in one",
                            overlapping);
}

static dynmesh_status slice_into(dynmesh_cutter *cutter, const dynmesh_snapshot *source,
                                 const dynmesh_plane *plane, const dynmesh_caps *caps,
                                 dynmesh_edit *const edits[2], dynmesh_error *cause) {
    if (!cutter || !source || !plane) {
        return DM_FAIL(cause, DYNMESH_BAD_ARGUMENT, "%s is NULL",
                       !cutter  ? "cutter"
                       : source ? "plane"
                                : "source");
    }
    if (edits[0] && edits[0] == edits[1]) {
        return DM_FAIL(cause, DYNMESH_BAD_ARGUMENT, "front and back are the same edit");
    }
    const dynmesh_submesh all = {.count = 3 * dm_triangle_count(source)};
    dm_slicing job = {.view = dynmesh__view_of_snapshot(source),
                      .submeshes = source->submesh_count ? source->submeshes : &all,
                      .submesh_count = dm_max(source->submesh_count, 1)};
    if (dynmesh__need_triangles(&source->layout, "slicing needs", cause) ||
        dynmesh__read_plane(plane, DYNMESH_NONE, &job.plane, cause) ||
        check_side(source, edits[0], "front", cause) ||
        check_side(source, edits[1], "back", cause) ||
        dynmesh__begin_cutting(cutter, &source->layout, caps, &job.cut, cause) ||
        check_no_overlap(&job, cause)) {
        return cause->status;
    }
    void *unused[DYNMESH_MAX_STREAMS];
    job.vertex_size = dynmesh__split_streams(&source->layout, NULL, unused);
    choose_sides(&job);
    deal_submeshes(&job);
    if (!job.cut.caps.none && !job.cut.failed) {
        fill_cap(&job);
    }
    for (uint32_t side = DM_FRONT; side <= DM_BACK && !job.cut.failed; side++) {
        if (edits[side]) {
            write_side(&job, side, edits[side]);
        }
        if (edits[side] && dynmesh_edit_status(edits[side], cause)) {
            return cause->status;
        }
    }
    return job.cut.failed
               ? DM_FAIL(cause, DYNMESH_OUT_OF_MEMORY, "out of memory for slicing %u triangles",
                         job.view.triangle_count)
               : DYNMESH_OK;
}

dynmesh_status dynmesh_slice(dynmesh_cutter *cutter, const dynmesh_snapshot *source,
                             const dynmesh_plane *plane, const dynmesh_caps *caps,
                             dynmesh_edit *front, dynmesh_edit *back, dynmesh_error *error) {
    dynmesh_error cause;
    if (!slice_into(cutter, source, plane, caps, (dynmesh_edit *const[2]){front, back}, &cause)) {
        return dm_succeed(error);
    }
    (void)dynmesh_edit_fail(front, &cause);
    (void)dynmesh_edit_fail(back, &cause);
    if (error) {
        *error = cause;
    }
    return cause.status;
}
