#include "model.h"

#include <math.h>

static void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    require(memory);
    return memory;
}

picture take_picture(dynmesh_edit *edit) {
    picture p = {.layout = *dynmesh_edit_layout(edit),
                 .vertex_count = dynmesh_edit_vertex_count(edit),
                 .corner_count = corner_count(edit)};
    for (uint32_t s = 0; s < DYNMESH_MAX_STREAMS && p.layout.strides[s]; s++) {
        p.streams[s] = zeroed(p.vertex_count, p.layout.strides[s]);
        if (p.vertex_count) {
            memcpy(p.streams[s], dynmesh_edit_read_vertices(edit, s, 0, p.vertex_count),
                   (size_t)p.vertex_count * p.layout.strides[s]);
        }
    }
    p.xyz = zeroed(p.vertex_count, sizeof *p.xyz);
    dynmesh_decode_positions(&p.layout, p.streams[p.layout.position.stream], 0, p.vertex_count,
                             p.xyz[0]);
    p.corners = zeroed(p.corner_count, sizeof *p.corners);
    for (uint32_t at = 0; at < p.corner_count; at++) {
        p.corners[at] = vertex_at(edit, at);
    }
    p.duties = zeroed(p.vertex_count, sizeof *p.duties);
    return p;
}

void free_picture(picture *p) {
    for (uint32_t s = 0; s < DYNMESH_MAX_STREAMS; s++) {
        free(p->streams[s]);
    }
    free(p->xyz);
    free(p->corners);
    free(p->duties);
    *p = (picture){0};
}

static unsigned char *bytes_of(const picture *p, uint32_t attribute, uint32_t vertex) {
    const dynmesh_attribute *at = &p->layout.attributes[attribute];
    return p->streams[at->stream] + (size_t)vertex * p->layout.strides[at->stream] + at->offset;
}

// How many bits the three components of a normal take.
static uint32_t normal_bits(const picture *p) {
    const uint32_t bits[] = {[DYNMESH_FLOAT32] = 96, [DYNMESH_FLOAT16] = 48, [DYNMESH_SNORM8] = 24,
                             [DYNMESH_UNORM8] = 24,  [DYNMESH_SNORM10] = 30, [DYNMESH_UNORM10] = 30,
                             [DYNMESH_SNORM16] = 48, [DYNMESH_UNORM16] = 48};
    return bits[p->layout.attributes[0].type];
}

// Of the byte that is `at` bytes from the start of the normal, the bits that are the normal's.
static unsigned normal_mask(const picture *p, int at) {
    int left = (int)normal_bits(p) - at * 8;
    if (at < 0 || left <= 0) {
        return 0;
    }
    return left < 8 ? (1U << left) - 1 : 0xFF;
}

static bool same_bits(const picture *p, const unsigned char *a, const unsigned char *b) {
    for (int at = 0; normal_mask(p, at); at++) {
        if ((a[at] ^ b[at]) & normal_mask(p, at)) {
            return false;
        }
    }
    return true;
}

static bool has_zero_normal(const picture *p, uint32_t vertex) {
    static const unsigned char zero[12];
    return same_bits(p, bytes_of(p, 0, vertex), zero);
}

// Normals are read back by the mesh's own decoder, as if they were positions.
static void read_normal(const picture *p, uint32_t vertex, float normal[3]) {
    dynmesh_layout layout = p->layout;
    dynmesh_attribute at = layout.attributes[0];
    layout.position = (dynmesh_position){.type = at.type,
                                         .components = 3,
                                         .stream = at.stream,
                                         .offset = at.offset,
                                         .scale = {1, 1, 1}};
    dynmesh_decode_positions(&layout, p->streams[at.stream], vertex, 1, normal);
    if (at.type == DYNMESH_UNORM8 || at.type == DYNMESH_UNORM10 || at.type == DYNMESH_UNORM16) {
        for (int c = 0; c < 3; c++) {
            normal[c] = normal[c] * 2 - 1;
        }
    }
}

// ---- Which vertices are lit as one -------------------------------------------------------------

static bool is_used(const picture *p, uint32_t vertex) {
    for (uint32_t at = 0; at < p->corner_count; at++) {
        const uint32_t *t = p->corners + (at - at % 3);
        if (p->corners[at] == vertex && t[0] != t[1] && t[1] != t[2] && t[2] != t[0]) {
            return true;
        }
    }
    return false;
}

void inherit_for_zeros(picture *now, const picture *base) {
    for (uint32_t v = 0; v < now->vertex_count && v < base->vertex_count; v++) {
        if (has_zero_normal(now, v)) {
            raise_duty(now, v, RELIGHT);
            for (int at = 0; normal_mask(now, at); at++) {
                bytes_of(now, 0, v)[at] |=
                    (unsigned char)(bytes_of(base, 0, v)[at] & normal_mask(now, at));
            }
        }
    }
}

static bool on_smooth_seam(const picture *p, uint32_t a, uint32_t b) {
    if (!p->layout.index_format || p->layout.attributes[1].semantic != DYNMESH_TEXCOORD ||
        has_zero_normal(p, a)) {
        return false;
    }
    float normals[2][3];
    float uvs[2][3] = {{0}};
    for (int i = 0; i < 2; i++) {
        read_normal(p, i ? a : b, normals[i]);
        memcpy(uvs[i], bytes_of(p, 1, i ? a : b), sizeof(float[2]));
    }
    double apart[3];
    for (int c = 0; c < 3; c++) {
        apart[c] = (double)normals[0][c] - normals[1][c];
    }
    return hypot(hypot(apart[0], apart[1]), apart[2]) <= 1e-4 && !same_point(uvs[0], uvs[1]) &&
           is_used(p, a) && is_used(p, b);
}

// For each vertex, a number that it shares with those that are lit with it.
static uint32_t *find_groups(const picture *p, bool weld) {
    uint32_t *groups = zeroed(p->vertex_count, sizeof *groups);
    for (uint32_t a = 0; a < p->vertex_count; a++) {
        groups[a] = a;
        for (uint32_t b = 0; b < a; b++) {
            if (same_point(p->xyz[a], p->xyz[b]) && (weld || on_smooth_seam(p, a, b))) {
                uint32_t from = groups[a];
                for (uint32_t v = 0; v <= a; v++) {
                    groups[v] = groups[v] == from ? groups[b] : groups[v];
                }
            }
        }
    }
    return groups;
}

// ---- Which normals are out of date -------------------------------------------------------------

void raise_duty(picture *p, uint32_t vertex, duty to) {
    if (vertex < p->vertex_count && p->duties[vertex] < to) {
        p->duties[vertex] = to;
    }
}

// Gives every vertex of a group the highest duty of any.
static void share_duties(picture *p, const uint32_t *groups) {
    for (uint32_t v = 0; v < p->vertex_count; v++) {
        raise_duty(p, groups[v], p->duties[v]);
    }
    for (uint32_t v = 0; v < p->vertex_count; v++) {
        raise_duty(p, v, p->duties[groups[v]]);
    }
}

static uint32_t times_present(const picture *in, const picture *from, const uint32_t *triangle) {
    uint32_t times = 0;
    for (uint32_t at = 0; at < in->corner_count; at += 3) {
        bool same = true;
        for (uint32_t k = 0; k < 3 && same; k++) {
            uint32_t v = triangle[k];
            same = in->corners[at + k] == v && same_point(in->xyz[v], from->xyz[v]);
        }
        times += same;
    }
    return times;
}

static bool has_left(const picture *now, const picture *old, uint32_t vertex) {
    return vertex < old->vertex_count &&
           (vertex >= now->vertex_count || !same_point(now->xyz[vertex], old->xyz[vertex]));
}

bool may_have_renumbered_zeros(const picture *now, const picture *base) {
    for (uint32_t u = 0; u < base->vertex_count; u++) {
        for (uint32_t v = 0; v < now->vertex_count && has_left(now, base, u); v++) {
            if (same_point(now->xyz[v], base->xyz[u]) &&
                (has_zero_normal(now, v) || (u < now->vertex_count && has_zero_normal(now, u)))) {
                return true;
            }
        }
    }
    return false;
}

// Whether `other` has the triangle but for vertices that may have been given other numbers.
static bool may_be_renumbered(const picture *p, const picture *other, const uint32_t *t,
                              bool p_is_old) {
    for (uint32_t at = 0; at < other->corner_count; at += 3) {
        const uint32_t *u = other->corners + at;
        bool same = memcmp(t, u, sizeof(uint32_t[3])) != 0;
        for (uint32_t k = 0; k < 3 && same; k++) {
            same =
                same_point(p->xyz[t[k]], other->xyz[u[k]]) &&
                (t[k] == u[k] || (p_is_old ? has_left(other, p, t[k]) : has_left(p, other, u[k])));
        }
        if (same) {
            return true;
        }
    }
    return false;
}

// Marks in `p` the vertices of its triangles that `other` has more or less often.
static void mark_unmatched(picture *p, const picture *other, duty level, bool p_is_old) {
    for (uint32_t at = 0; at < p->corner_count; at += 3) {
        const uint32_t *t = p->corners + at;
        if (times_present(p, p, t) != times_present(other, p, t)) {
            bool collapsed = t[0] == t[1] || t[1] == t[2] || t[2] == t[0];
            bool either = collapsed || may_be_renumbered(p, other, t, p_is_old);
            for (int k = 0; k < 3; k++) {
                raise_duty(p, t[k], either ? EITHER : level);
            }
        }
    }
}

void mark_changes(picture *now, const picture *earlier, bool weld, duty level) {
    picture old = *earlier;
    old.duties = zeroed(old.vertex_count, sizeof *old.duties);
    mark_unmatched(now, &old, level, false);
    mark_unmatched(&old, now, level, true);
    for (uint32_t v = 0; v < now->vertex_count || v < old.vertex_count; v++) {
        // A vertex that moves, comes or goes with no triangle makes no difference to the picture.
        if (v >= now->vertex_count || v >= old.vertex_count ||
            !same_point(now->xyz[v], old.xyz[v])) {
            raise_duty(now, v, EITHER);
            raise_duty(&old, v, EITHER);
        }
        raise_duty(now, v, v < old.vertex_count ? old.duties[v] : KEEP);
    }
    // What is left of a weld loses the triangles that went. What is left of a seam may.
    uint32_t *groups = find_groups(&old, weld);
    share_duties(&old, groups);
    for (uint32_t v = 0; v < old.vertex_count; v++) {
        raise_duty(now, v, weld || old.duties[v] == KEEP ? old.duties[v] : EITHER);
    }
    free(groups);
    free(old.duties);
}

// ---- What a normal should be -------------------------------------------------------------------

// Half a step, and a little for the decoder's floats.
static double tolerance(dynmesh_type type) {
    const double steps[] = {[DYNMESH_FLOAT32] = 0,           [DYNMESH_FLOAT16] = 1.0 / 2048,
                            [DYNMESH_SNORM8] = 1.0 / 127,    [DYNMESH_UNORM8] = 2.0 / 255,
                            [DYNMESH_SNORM10] = 1.0 / 511,   [DYNMESH_UNORM10] = 2.0 / 1023,
                            [DYNMESH_SNORM16] = 1.0 / 32767, [DYNMESH_UNORM16] = 2.0 / 65535};
    return steps[type] / 2 + 2e-7;
}

typedef struct reference {
    double sum[3];
    double size;   // of the terms, to tell when only rounding is left
    double spread; // the squares of the sides, which bound what floats lose
} reference;

static double length_of(const double *v) {
    return hypot(hypot(v[0], v[1]), v[2]);
}

static double angle_at(const float *tip, const float *a, const float *b) {
    double sides[3][3];
    for (int c = 0; c < 3; c++) {
        sides[0][c] = (double)a[c] - tip[c];
        sides[1][c] = (double)b[c] - tip[c];
    }
    // From the chord between the two sides, each made unit length.
    double sum[3];
    for (int c = 0; c < 3; c++) {
        double first = sides[0][c] / length_of(sides[0]);
        double second = sides[1][c] / length_of(sides[1]);
        sides[2][c] = first - second;
        sum[c] = first + second;
    }
    return 2 * atan2(length_of(sides[2]), length_of(sum));
}

// Newell's method, which the library does not use. `corner` is the one at the vertex.
static void add_triangle(reference *to, const float *const corners[3], size_t corner,
                         bool by_angle) {
    reference face = {0};
    for (int k = 0; k < 3; k++) {
        const float *p = corners[k];
        const float *q = corners[(k + 1) % 3];
        if (same_point(p, q)) {
            return;
        }
        for (int c = 0; c < 3; c++) {
            int u = (c + 1) % 3;
            int v = (c + 2) % 3;
            double term = ((double)p[u] - q[u]) * ((double)p[v] + q[v]);
            face.sum[c] += term;
            face.size += fabs(term);
            face.spread += ((double)p[c] - q[c]) * ((double)p[c] - q[c]);
        }
    }
    double weight = 1;
    if (by_angle) {
        weight = angle_at(corners[corner], corners[(corner + 1) % 3], corners[(corner + 2) % 3]) /
                 fmax(length_of(face.sum), 1e-100);
    }
    for (int c = 0; c < 3; c++) {
        to->sum[c] += face.sum[c] * weight;
    }
    to->size += face.size * weight;
    to->spread += face.spread * weight;
}

static reference sum_for(const picture *p, const uint32_t *groups, uint32_t vertex, bool by_angle,
                         const dynmesh_border *border) {
    reference result = {0};
    for (size_t at = 0; at < p->corner_count; at++) {
        if (groups[p->corners[at]] == groups[vertex]) {
            const uint32_t *t = p->corners + at / 3 * 3;
            add_triangle(&result, (const float *const[]){p->xyz[t[0]], p->xyz[t[1]], p->xyz[t[2]]},
                         at % 3, by_angle);
        }
    }
    for (size_t at = 0; border && at < (size_t)border->triangle_count * 3; at++) {
        if (same_point(border->corners + at * 3, p->xyz[vertex])) {
            const float *a = border->corners + at / 3 * 9;
            add_triangle(&result, (const float *const[]){a, a + 3, a + 6}, at % 3, by_angle);
        }
    }
    return result;
}

static void assert_near_reference(const picture *p, uint32_t vertex, reference expected) {
    float normal[3];
    read_normal(p, vertex, normal);
    double limit = tolerance(p->layout.attributes[0].type);
    if (!(fabs(length_of((double[]){normal[0], normal[1], normal[2]}) - 1) <= 2 * limit)) {
        FAIL("vertex %u has no unit normal", vertex);
    }
    double length = length_of(expected.sum);
    for (int c = 0; c < 3 && length > expected.size * 1e-7; c++) {
        if (!(fabs(normal[c] - expected.sum[c] / length) <=
              limit + 6e-8 * expected.spread / length)) {
            FAIL("vertex %u has %.9g, not %.9g", vertex, normal[c], expected.sum[c] / length);
        }
    }
}

// ---- Judging a call ----------------------------------------------------------------------------

static void assert_same_but_for_normals(const picture *a, const picture *b, bool normals_too,
                                        const char *what) {
    assert_int_equal(a->vertex_count, b->vertex_count);
    assert_int_equal(a->corner_count, b->corner_count);
    require(memcmp(a->corners, b->corners, a->corner_count * sizeof *a->corners) == 0);
    const dynmesh_attribute *normal = &a->layout.attributes[0];
    for (uint32_t s = 0; s < DYNMESH_MAX_STREAMS && a->streams[s]; s++) {
        uint32_t stride = a->layout.strides[s];
        for (uint32_t i = 0; i < a->vertex_count * stride; i++) {
            unsigned differ = a->streams[s][i] ^ b->streams[s][i];
            if (differ && s == normal->stream && !normals_too) {
                differ &= ~normal_mask(a, (int)(i % stride) - normal->offset);
            }
            if (differ) {
                FAIL("in %s, byte %u of vertex %u differs in stream %u", what, i % stride,
                     i / stride, s);
            }
        }
    }
}

void assert_same_pictures(const picture *a, const picture *b, const char *what) {
    assert_same_but_for_normals(a, b, true, what);
}

// What a new object's recompute, or its update, makes of a new mesh with this content.
static picture recomputed(const picture *p, dynmesh_normals_desc desc, bool everything,
                          const dynmesh_border *border) {
    dynmesh_mesh *mesh = empty_mesh(p->layout, NULL);
    dynmesh_edit *edit = begin_edit(mesh);
    uint32_t index_count = p->layout.index_format ? p->corner_count : 0;
    assert_ok(dynmesh_edit_resize(edit, p->vertex_count, index_count));
    for (uint32_t s = 0; s < DYNMESH_MAX_STREAMS && p->streams[s]; s++) {
        assert_ok(dynmesh_edit_copy_vertices(edit, s, 0, p->vertex_count, p->streams[s], 0));
    }
    for (uint32_t at = 0; at < index_count; at++) {
        assert_ok(dynmesh_edit_copy_indices(edit, at, 1, &p->corners[at]));
    }
    assert_ok(dynmesh_edit_mark_shaded(edit));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    edit = begin_edit(mesh);
    desc.allocator = (dynmesh_allocator){0};
    dynmesh_normals *normals = normals_with(desc);
    assert_ok((everything ? dynmesh_normals_recompute : dynmesh_normals_update)(normals, edit,
                                                                                border, NULL));
    picture result = take_picture(edit);
    dynmesh_edit_abort(edit);
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
    return result;
}

bool all_normals_equal(const picture *p) {
    for (uint32_t v = 1; v < p->vertex_count; v++) {
        if (!same_bits(p, bytes_of(p, 0, 0), bytes_of(p, 0, v))) {
            return false;
        }
    }
    return true;
}

void assert_relit(picture *before, dynmesh_edit *edit, dynmesh_normals_desc desc,
                  const dynmesh_border *border) {
    picture after = take_picture(edit);
    assert_same_but_for_normals(before, &after, false, "the result");
    for (uint32_t v = 0; v < before->vertex_count; v++) {
        raise_duty(before, v, has_zero_normal(before, v) ? RELIGHT : KEEP);
        for (size_t at = 0; border && at < (size_t)border->triangle_count * 3; at++) {
            raise_duty(before, v,
                       same_point(border->corners + at * 3, before->xyz[v]) ? RELIGHT : KEEP);
        }
    }
    uint32_t *groups = find_groups(before, desc.weld);
    share_duties(before, groups);
    picture whole = recomputed(before, desc, true, border);
    bool placeholders = all_normals_equal(before) && before->vertex_count &&
                        !has_zero_normal(before, 0); // which only recompute sees through
    for (uint32_t v = 0; v < before->vertex_count; v++) {
        bool kept = same_bits(before, bytes_of(before, 0, v), bytes_of(&after, 0, v));
        if (!kept && before->duties[v] == KEEP) {
            FAIL("the normal of vertex %u was replaced", v);
        }
        // Nothing shows the normal of a vertex that has lost its last triangle.
        bool matters = is_used(before, v) || has_zero_normal(before, v);
        if (!kept || (before->duties[v] == RELIGHT && matters)) {
            assert_near_reference(&after, v, sum_for(before, groups, v, desc.by_angle, border));
            if (!placeholders &&
                !same_bits(before, bytes_of(&whole, 0, v), bytes_of(&after, 0, v))) {
                FAIL("a recompute gives vertex %u other bits", v);
            }
        }
    }
    free(groups);
    free_picture(&whole);
    free_picture(&after);
}

void assert_normals_right(dynmesh_edit *edit, bool weld, const dynmesh_border *border) {
    picture now = take_picture(edit);
    for (uint32_t v = 0; v < now.vertex_count; v++) {
        raise_duty(&now, v, RELIGHT);
    }
    assert_relit(&now, edit, (dynmesh_normals_desc){.weld = weld}, border);
    free_picture(&now);
}

void assert_normals_right_despite(test_heap *heap, dynmesh_edit *edit, bool weld,
                                  const dynmesh_border *border) {
    size_t requests = heap->requests;
    size_t fail_at = heap->fail_at;
    heap->fail_at = 0;
    assert_normals_right(edit, weld, border);
    heap->requests = requests;
    heap->fail_at = fail_at;
}

void assert_strokes_equal_whole_passes(dynmesh_mesh *mesh, dynmesh_normals_desc desc, uint32_t seed,
                                       float reach, int strokes) {
    rng r = {seed};
    dynmesh_normals *normals = normals_with(desc);
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_normals_recompute(normals, edit, NULL, NULL));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    for (int stroke = 0; stroke < strokes; stroke++) {
        edit = begin_edit(mesh);
        uint32_t count = dynmesh_edit_vertex_count(edit);
        const textured target = read_textured(edit, random_below(&r, count));
        float shift = random_between(&r, -reach, reach);
        for (uint32_t v = 0; v < count; v++) {
            const textured old = read_textured(edit, v);
            if (same_point(old.position, target.position) && stroke % 3) {
                write_textured(edit, v)->position[stroke % 3] += shift;
            } else if (same_point(old.position, target.position)) {
                write_textured(edit, v)->uv[0] += shift / reach / 8; // which may fold the texture
            }
        }
        assert_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
        require(fabsf(target.tangent[3]) == 1);
        picture local = take_picture(edit);
        picture blank = take_picture(edit);
        for (uint32_t v = 0; v < blank.vertex_count; v++) {
            memset(bytes_of(&blank, 2, v), 0, sizeof target.tangent);
        }
        picture whole = recomputed(&blank, desc, false, NULL);
        free_picture(&blank);
        assert_same_pictures(&local, &whole, "a whole pass");
        free_picture(&local);
        free_picture(&whole);
        if (random_one_in(&r, 5)) {
            dynmesh_edit_abort(edit);
        } else {
            assert_ok(dynmesh_edit_commit(edit, NULL));
        }
    }
    dynmesh_normals_destroy(normals);
}
