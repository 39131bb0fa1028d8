#include "model.h"

#include <math.h>

#ifdef DYNMESH_TINY_BLOCKS
#define TINY_BLOCKS true
#else
#define TINY_BLOCKS false
#endif

// ---- Layouts -----------------------------------------------------------------------------------

uint32_t primitive_size(const dynmesh_layout *layout) {
    return layout->primitive == DYNMESH_TRIANGLES ? 3 : layout->primitive == DYNMESH_LINES ? 2 : 1;
}

uint32_t stream_count(const dynmesh_layout *layout) {
    uint32_t count = 0;
    while (count < DYNMESH_MAX_STREAMS && layout->strides[count]) {
        count++;
    }
    return count;
}

size_t element_size(const dynmesh_layout *layout, uint32_t array) {
    return array == DYNMESH_INDICES ? (size_t)layout->index_format : layout->strides[array];
}

uint32_t block_size(uint32_t array) {
    return array == DYNMESH_INDICES ? 32 : 16;
}

static double field(const unsigned char *bytes, int first, int width, bool is_signed) {
    int64_t value = 0;
    for (int bit = 0; bit < width; bit++) {
        int64_t weight = (int64_t)1 << bit;
        if (bytes[(first + bit) / 8] >> ((first + bit) % 8) & 1) {
            value += is_signed && bit == width - 1 ? -weight : weight;
        }
    }
    return (double)value;
}

static double half_at(const unsigned char *bytes, int first) {
    double fraction = field(bytes, first, 10, false);
    int exponent = (int)field(bytes, first + 10, 5, false);
    double size = exponent == 31  ? INFINITY
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(1024 + fraction, exponent - 25);
    return field(bytes, first + 15, 1, false) > 0 ? -size : size;
}

static double normalized(const unsigned char *bytes, int axis, int width, bool is_signed) {
    double largest = (double)((1 << (width - is_signed)) - 1);
    return fmax(field(bytes, axis * width, width, is_signed) / largest, -1);
}

static double stored(const dynmesh_position *p, const unsigned char *bytes, int axis) {
    float single = 0;
    switch (p->type) {
    case DYNMESH_FLOAT32:
        memcpy(&single, bytes + axis * sizeof single, sizeof single);
        return single;
    case DYNMESH_FLOAT16:
        return half_at(bytes, axis * 16);
    case DYNMESH_INT8:
    case DYNMESH_UINT8:
        return field(bytes, axis * 8, 8, p->type == DYNMESH_INT8);
    case DYNMESH_INT16:
    case DYNMESH_UINT16:
        return field(bytes, axis * 16, 16, p->type == DYNMESH_INT16);
    case DYNMESH_INT32:
    case DYNMESH_UINT32:
        return field(bytes, axis * 32, 32, p->type == DYNMESH_INT32);
    case DYNMESH_SNORM8:
    case DYNMESH_UNORM8:
        return normalized(bytes, axis, 8, p->type == DYNMESH_SNORM8);
    case DYNMESH_SNORM16:
    case DYNMESH_UNORM16:
        return normalized(bytes, axis, 16, p->type == DYNMESH_SNORM16);
    case DYNMESH_SNORM10:
    case DYNMESH_UNORM10:
        return normalized(bytes, axis, 10, p->type == DYNMESH_SNORM10);
    default:
        return field(bytes, p->first_bit[axis], p->bit_count[axis], p->type == DYNMESH_INT_BITS);
    }
}

double naive_coordinate(const dynmesh_position *position, const unsigned char *vertex, int axis) {
    double value =
        axis < position->components ? stored(position, vertex + position->offset, axis) : 0;
    return value * position->scale[axis] + position->bias[axis];
}

// ---- Changing ----------------------------------------------------------------------------------

static size_t array_size(const model *m, uint32_t array) {
    return model_count(m, array) * element_size(&m->layout, array);
}

// Never NULL, so that an empty array needs no special case.
static unsigned char *resized_copy(const unsigned char *from, size_t old_size, size_t size) {
    unsigned char *bytes = calloc(size + 1, 1);
    require(bytes);
    if (from) {
        memcpy(bytes, from, old_size < size ? old_size : size);
    }
    return bytes;
}

model *model_new(const dynmesh_layout *layout) {
    return model_copy(&(model){.layout = *layout});
}

model *model_copy(const model *from) {
    model *m = malloc(sizeof *m);
    require(m);
    *m = *from;
    for (uint32_t a = 0; a < DYNMESH_MAX_ARRAYS; a++) {
        m->bytes[a] = resized_copy(from->bytes[a], array_size(m, a), array_size(m, a));
    }
    return m;
}

void model_free(model *m) {
    for (uint32_t a = 0; m && a < DYNMESH_MAX_ARRAYS; a++) {
        free(m->bytes[a]);
    }
    free(m);
}

uint32_t model_count(const model *m, uint32_t array) {
    if (!element_size(&m->layout, array)) {
        return 0;
    }
    return array == DYNMESH_INDICES ? m->index_count : m->vertex_count;
}

unsigned char *model_element(const model *m, uint32_t array, uint32_t element) {
    return m->bytes[array] + element * element_size(&m->layout, array);
}

uint32_t model_index(const model *m, uint32_t place) {
    const void *indices = m->bytes[DYNMESH_INDICES];
    return m->layout.index_format == DYNMESH_INDEX_16 ? ((const uint16_t *)indices)[place]
                                                      : ((const uint32_t *)indices)[place];
}

void model_set_index(model *m, uint32_t place, uint32_t value) {
    void *indices = m->bytes[DYNMESH_INDICES];
    if (m->layout.index_format == DYNMESH_INDEX_16) {
        ((uint16_t *)indices)[place] = (uint16_t)value;
    } else {
        ((uint32_t *)indices)[place] = value;
    }
}

void model_resize(model *m, uint32_t vertex_count, uint32_t index_count) {
    size_t old_sizes[DYNMESH_MAX_ARRAYS];
    for (uint32_t a = 0; a < DYNMESH_MAX_ARRAYS; a++) {
        old_sizes[a] = array_size(m, a);
    }
    m->vertex_count = vertex_count;
    m->index_count = index_count;
    for (uint32_t a = 0; a < DYNMESH_MAX_ARRAYS; a++) {
        unsigned char *bytes = resized_copy(m->bytes[a], old_sizes[a], array_size(m, a));
        free(m->bytes[a]);
        m->bytes[a] = bytes;
    }
}

void model_set_index_format(model *m, dynmesh_index_format format) {
    model old = *m;
    m->layout.index_format = format;
    m->bytes[DYNMESH_INDICES] = resized_copy(NULL, 0, array_size(m, DYNMESH_INDICES));
    for (uint32_t i = 0; i < m->index_count; i++) {
        model_set_index(m, i, model_index(&old, i));
    }
    free(old.bytes[DYNMESH_INDICES]);
}

void model_stamp(model *m, uint32_t array, uint32_t first, uint32_t count) {
    for (uint32_t i = first; i < first + count; i++) {
        m->changed_at[array][i / block_size(array)] = (uint32_t)m->version + 1;
        m->unshaded[array] =
            m->unshaded[array] && m->unshaded[array] <= i ? m->unshaded[array] : i + 1;
    }
}

void model_stamp_all(model *m, uint32_t version) {
    for (uint32_t a = 0; a < DYNMESH_MAX_ARRAYS; a++) {
        for (uint32_t block = 0; block < MODEL_MAX_BLOCKS; block++) {
            m->changed_at[a][block] = version;
        }
    }
}

void model_shade(model *m, uint64_t version) {
    m->shaded_version = version;
    m->rewired = false;
    memset(m->unshaded, 0, sizeof m->unshaded);
}

void model_remap(model *m, const uint32_t *remap) {
    bool taken[MODEL_MAX_COUNT] = {0};
    model *old = model_copy(m);
    for (uint32_t v = 0; v < old->vertex_count; v++) {
        require(remap[v] < m->vertex_count && !taken[remap[v]]);
        taken[remap[v]] = true;
        for (uint32_t s = 0; s < stream_count(&m->layout); s++) {
            memcpy(model_element(m, s, remap[v]), model_element(old, s, v), m->layout.strides[s]);
        }
    }
    for (uint32_t i = 0; i < m->index_count; i++) {
        model_set_index(m, i, remap[model_index(old, i)]);
    }
    model_free(old);
}

// ---- Validating and measuring ------------------------------------------------------------------

bool model_is_finite(const model *m, uint32_t vertex) {
    const dynmesh_position *p = &m->layout.position;
    const unsigned char *bytes = model_element(m, p->stream, vertex);
    bool is_float = p->type == DYNMESH_FLOAT32 || p->type == DYNMESH_FLOAT16;
    for (int axis = 0; is_float && axis < 3; axis++) {
        if (!isfinite(naive_coordinate(p, bytes, axis))) {
            return false;
        }
    }
    return true;
}

uint32_t model_corner_count(const model *m) {
    return m->layout.index_format ? m->index_count : m->vertex_count;
}

status_set model_faults(const model *m) {
    uint32_t size = primitive_size(&m->layout);
    status_set faults = model_corner_count(m) % size ? ONLY(DYNMESH_BAD_COUNT) : 0;
    for (uint32_t v = 0; v < m->vertex_count; v++) {
        faults |= model_is_finite(m, v) ? 0 : ONLY(DYNMESH_BAD_POSITION);
    }
    for (uint32_t i = 0; i < m->index_count; i++) {
        faults |= model_index(m, i) < m->vertex_count ? 0 : ONLY(DYNMESH_BAD_INDEX);
    }
    for (uint32_t i = 0; i < m->submesh_count; i++) {
        const dynmesh_submesh *s = &m->submeshes[i];
        if (s->first % size || s->count % size || s->first + s->count > model_corner_count(m)) {
            faults |= ONLY(DYNMESH_BAD_SUBMESH);
        }
    }
    return faults;
}

// The header makes dynmesh_decode_positions the definition of what bounds see. The position tests
// hold it against naive_coordinate.
static dynmesh_bounds bounds_of(const model *m, dynmesh_range span) {
    dynmesh_bounds box = {0};
    for (uint32_t i = 0; i < span.count; i++) {
        float xyz[3];
        dynmesh_decode_positions(&m->layout, m->bytes[m->layout.position.stream], span.first + i, 1,
                                 xyz);
        for (int axis = 0; axis < 3; axis++) {
            box.min[axis] = i == 0 || xyz[axis] < box.min[axis] ? xyz[axis] : box.min[axis];
            box.max[axis] = i == 0 || xyz[axis] > box.max[axis] ? xyz[axis] : box.max[axis];
        }
    }
    return box;
}

static dynmesh_range span_of(const model *m, const dynmesh_submesh *submesh) {
    uint32_t lowest = UINT32_MAX;
    uint32_t highest = 0;
    for (uint32_t i = submesh->first; i < submesh->first + submesh->count; i++) {
        uint32_t vertex = m->layout.index_format ? model_index(m, i) : i;
        lowest = vertex < lowest ? vertex : lowest;
        highest = vertex > highest ? vertex : highest;
    }
    return submesh->count ? (dynmesh_range){lowest, highest - lowest + 1} : (dynmesh_range){0, 0};
}

void model_measure(model *m) {
    m->bounds = bounds_of(m, (dynmesh_range){0, m->vertex_count});
    for (uint32_t i = 0; i < m->submesh_count; i++) {
        m->submeshes[i].span = span_of(m, &m->submeshes[i]);
        m->submeshes[i].bounds = bounds_of(m, m->submeshes[i].span);
    }
}

// ---- Comparing ---------------------------------------------------------------------------------

void assert_same_bounds(const dynmesh_bounds *actual, const dynmesh_bounds *expected) {
    for (int axis = 0; axis < 3; axis++) {
        if (actual->min[axis] != expected->min[axis] || actual->max[axis] != expected->max[axis]) {
            FAIL("axis %d spans [%.9g, %.9g], expected [%.9g, %.9g]", axis, actual->min[axis],
                 actual->max[axis], expected->min[axis], expected->max[axis]);
        }
    }
}

// Marks the vertices of `m` that count towards its difference from `other`.
static void mark_differences(const model *m, const model *other, bool *marked) {
    bool indexed = m->layout.index_format != DYNMESH_INDEX_NONE;
    bool unlike = indexed != (other->layout.index_format != DYNMESH_INDEX_NONE);
    for (uint32_t v = 0; v < m->vertex_count; v++) {
        marked[v] = unlike || (v >= other->vertex_count && !indexed);
        for (int axis = 0; axis < 3 && v < other->vertex_count; axis++) {
            const dynmesh_range one = {v, 1};
            marked[v] |= bounds_of(m, one).min[axis] != bounds_of(other, one).min[axis];
        }
    }
    uint32_t size = primitive_size(&m->layout);
    for (uint32_t first = 0; first < m->index_count; first += size) {
        bool differs = false;
        bool spare = size == 3;
        for (uint32_t i = first; i < first + size; i++) {
            differs |= i >= other->index_count || model_index(m, i) != model_index(other, i);
            spare &= model_index(m, i) == model_index(m, first);
        }
        for (uint32_t i = first; i < first + size; i++) {
            marked[model_index(m, i)] |= differs && !spare;
        }
    }
}

void assert_changed_bounds(const dynmesh_snapshot *from, const model *a, const dynmesh_snapshot *to,
                           const model *b) {
    const model *sides[2] = {a, b};
    dynmesh_bounds expected = {0};
    bool found = false;
    for (int side = 0; side < 2; side++) {
        bool marked[MODEL_MAX_COUNT] = {0};
        mark_differences(sides[side], sides[1 - side], marked);
        for (uint32_t v = 0; v < sides[side]->vertex_count; v++) {
            if (marked[v]) {
                const dynmesh_bounds point = bounds_of(sides[side], (dynmesh_range){v, 1});
                expected = found ? expected : point;
                found = true;
                for (int axis = 0; axis < 3; axis++) {
                    expected.min[axis] = fminf(expected.min[axis], point.min[axis]);
                    expected.max[axis] = fmaxf(expected.max[axis], point.max[axis]);
                }
            }
        }
    }
    for (int order = 0; order < 2; order++) {
        dynmesh_bounds box;
        assert_int_equal(dynmesh_changed_bounds(order ? to : from, order ? from : to, &box), found);
        assert_same_bounds(&box, &expected);
    }
}

static const unsigned char *array_of(const dynmesh_snapshot *snapshot, uint32_t array) {
    return array == DYNMESH_INDICES ? snapshot->indices : snapshot->vertices[array];
}

static void assert_array_matches(const unsigned char *bytes, const model *m, uint32_t array) {
    size_t size = array_size(m, array);
    if (size == 0) {
        require(!bytes);
        return;
    }
    require(bytes && (uintptr_t)bytes % 64 == 0);
    if (memcmp(bytes, m->bytes[array], size) != 0) {
        size_t at = 0;
        while (bytes[at] == m->bytes[array][at]) {
            at++;
        }
        FAIL("array %u differs at byte %zu of %zu", array, at, size);
    }
    require(size % 4 == 0 || (bytes[size] == 0 && bytes[size + 1] == 0));
}

void assert_matches_model(const dynmesh_snapshot *snapshot, const model *m) {
    assert_int_equal(snapshot->version, m->version);
    assert_int_equal(snapshot->vertex_count, m->vertex_count);
    assert_int_equal(snapshot->index_count, m->index_count);
    assert_int_equal(snapshot->submesh_count, m->submesh_count);
    assert_int_equal(snapshot->stream_count, stream_count(&m->layout));
    assert_int_equal(snapshot->layout.index_format, m->layout.index_format);
    for (uint32_t a = 0; a < DYNMESH_MAX_ARRAYS; a++) {
        assert_array_matches(array_of(snapshot, a), m, a);
    }
    assert_same_bounds(&snapshot->bounds, &m->bounds);
    for (uint32_t i = 0; i < m->submesh_count; i++) {
        const dynmesh_submesh *actual = &snapshot->submeshes[i];
        const dynmesh_submesh *expected = &m->submeshes[i];
        assert_int_equal(actual->first, expected->first);
        assert_int_equal(actual->count, expected->count);
        assert_int_equal(actual->tag, expected->tag);
        assert_int_equal(actual->span.count, expected->span.count);
        require(expected->span.count == 0 || actual->span.first == expected->span.first);
        assert_same_bounds(&actual->bounds, &expected->bounds);
    }
}

// Whether the array shows the work of two commits or more, so that its ranges are whole blocks.
static bool changed_twice(const model *m, uint32_t array, uint64_t since) {
    uint32_t other = 0;
    for (uint32_t b = 0; b < MODEL_MAX_BLOCKS; b++) {
        uint32_t version = m->changed_at[array][b];
        if (version > since && other && version != other) {
            return true;
        }
        other = version > since ? version : other;
    }
    return false;
}

static void assert_tight(const model *m, uint32_t array, uint64_t since, dynmesh_range range) {
    uint32_t block = block_size(array);
    uint32_t end = range.first + range.count;
    require(range.count > 0 && end <= model_count(m, array));
    bool aligned = range.first % block == 0 && (end % block == 0 || end == model_count(m, array));
    require(aligned || TINY_BLOCKS || !changed_twice(m, array, since));
    for (uint32_t b = range.first / block; b <= (end - 1) / block; b++) {
        if (since != DYNMESH_NO_VERSION && m->changed_at[array][b] <= since) {
            FAIL("block %u of array %u is reported since version %u, but last changed at %u", b,
                 array, (unsigned)since, m->changed_at[array][b]);
        }
    }
}

void assert_follows(model *follower, const dynmesh_snapshot *snapshot, const model *m) {
    model old = *follower;
    follower->layout = snapshot->layout;
    follower->vertex_count = snapshot->vertex_count;
    follower->index_count = snapshot->index_count;
    follower->version = snapshot->version;
    for (uint32_t a = 0; a < DYNMESH_MAX_ARRAYS; a++) {
        size_t size = array_size(follower, a);
        size_t kept = array_size(&old, a) < size ? array_size(&old, a) : size;
        size_t stride = element_size(&follower->layout, a);
        follower->bytes[a] = resized_copy(old.bytes[a], kept, size);
        free(old.bytes[a]);
        // Added elements must be reported even where they are zero.
        memset(follower->bytes[a] + kept, 0xA5, size - kept);
        uint32_t earliest = 0;
        for (dynmesh_range r = {0, 0}; dynmesh_next_change(snapshot, a, old.version, &r);) {
            require(r.first >= earliest);
            earliest = r.first + r.count + 1;
            assert_tight(m, a, old.version, r);
            memcpy(model_element(follower, a, r.first), array_of(snapshot, a) + r.first * stride,
                   r.count * stride);
        }
        if (memcmp(follower->bytes[a], m->bytes[a], size) != 0) {
            FAIL("a change to array %u since version %u was not reported", a,
                 (unsigned)old.version);
        }
    }
}
