#include "reader.h"

#include <xxhash.h>

typedef struct cursor {
    const unsigned char *at, *end;
} cursor;

static const unsigned char *take(cursor *c, size_t size) {
    require(size <= (size_t)(c->end - c->at));
    c->at += size;
    return c->at - size;
}

static uint64_t number_at(const unsigned char *bytes, size_t size) {
    return size ? bytes[0] + 256 * number_at(bytes + 1, size - 1) : 0;
}

static uint32_t u32_at(const unsigned char *bytes) {
    return (uint32_t)number_at(bytes, 4);
}

static uint32_t take_varint(cursor *c) {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        unsigned byte = *take(c, 1);
        value |= (uint64_t)(byte & 127) << shift;
        require(shift <= 28 && value <= UINT32_MAX);
        if (byte < 128) {
            return (uint32_t)value;
        }
    }
}

static dynmesh_layout layout_at(const unsigned char *b) {
    dynmesh_layout layout = {
        .index_format = (dynmesh_index_format)b[16],
        .primitive = (dynmesh_primitive)b[17],
        .position = {(dynmesh_type)b[18], b[19], b[20], (uint16_t)number_at(b + 21, 2),
                     .first_bit = {b[23], b[24], b[25]}, .bit_count = {b[26], b[27], b[28]}},
    };
    for (size_t i = 0; i < 8; i++) {
        layout.strides[i] = (uint32_t)number_at(b + 2 * i, 2);
    }
    for (size_t i = 0; i < 3; i++) {
        memcpy(&layout.position.scale[i], &(uint32_t){u32_at(b + 29 + 4 * i)}, 4);
        memcpy(&layout.position.bias[i], &(uint32_t){u32_at(b + 41 + 4 * i)}, 4);
    }
    for (size_t i = 0; i < 15; i++) {
        const unsigned char *a = b + 53 + 6 * i;
        layout.attributes[i] = (dynmesh_attribute){(dynmesh_semantic)a[0], (dynmesh_type)a[1], a[2],
                                                   a[3], (uint16_t)number_at(a + 4, 2)};
    }
    return layout;
}

static uint64_t hash_numbers(const uint64_t *numbers, size_t count, size_t size, uint64_t seed) {
    unsigned char bytes[72];
    for (size_t i = 0; i < count * size; i++) {
        bytes[i] = (unsigned char)(numbers[i / size] >> 8 * (i % size));
    }
    return XXH64(bytes, count * size, seed);
}

static uint64_t digest_of(const reader *r) {
    const model *m = r->content;
    uint64_t sums[9] = {0};
    for (uint32_t array = 0; array < 9; array++) {
        size_t size = model_count(m, array) * element_size(&m->layout, array);
        for (size_t at = 0; at < size; at += 1024) {
            sums[array] +=
                XXH64(m->bytes[array] + at, size - at < 1024 ? size - at : 1024, at / 1024);
        }
    }
    uint64_t h = XXH64(r->layout, 143, 0);
    h = hash_numbers((uint64_t[]){m->vertex_count, m->index_count, m->submesh_count}, 3, 4, h);
    for (uint32_t i = 0; i < m->submesh_count; i++) {
        const dynmesh_submesh *s = &m->submeshes[i];
        h = hash_numbers((uint64_t[]){s->first, s->count, s->tag}, 3, 4, h);
    }
    return hash_numbers(sums, 9, 8, h);
}

static void take_elements(cursor *c, model *m, uint32_t array, uint32_t first, uint32_t count) {
    require((uint64_t)first + count <= model_count(m, array));
    size_t size = count * element_size(&m->layout, array);
    if (size) {
        memcpy(model_element(m, array, first), take(c, size), size);
    }
}

static void take_runs(cursor *c, model *m, uint32_t array, uint32_t old_count) {
    uint32_t end = 0;
    uint32_t added = 0;
    for (uint32_t count = take_varint(c); count; count = take_varint(c)) {
        uint32_t first = end + take_varint(c);
        take_elements(c, m, array, first, count);
        end = first + count;
        added += end <= old_count ? 0 : end - (first > old_count ? first : old_count);
    }
    require(old_count + added >= model_count(m, array));
}

static void take_submeshes(cursor *c, model *m, uint32_t count) {
    require(count <= MODEL_MAX_SUBMESHES);
    m->submesh_count = count;
    for (uint32_t i = 0; i < count; i++) {
        const unsigned char *s = take(c, 12);
        m->submeshes[i] =
            (dynmesh_submesh){.first = u32_at(s), .count = u32_at(s + 4), .tag = u32_at(s + 8)};
    }
}

static cursor open_body(const unsigned char *bytes, size_t size) {
    require(size >= 80);
    assert_memory_equal(bytes, "\x89\x44\x4D\x50", 4);
    assert_int_equal(number_at(bytes + 16, 8), XXH64(bytes, 16, 0));
    assert_int_equal(u32_at(bytes + 4), 1);
    assert_in_range(number_at(bytes + 8, 8), 80, size);
    return (cursor){bytes + 80, bytes + number_at(bytes + 8, 8)};
}

size_t read_patch(reader *r, const unsigned char *bytes, size_t size) {
    cursor c = open_body(bytes, size);
    uint32_t flags = u32_at(bytes + 76);
    require(flags == 0 || flags == 2 || flags == 3);
    bool full = flags & 1;
    assert_int_equal(number_at(bytes + 32, 8), full ? 0 : r->digest);
    if (full) {
        memcpy(r->layout, take(&c, 143), 143);
        dynmesh_layout layout = layout_at(r->layout);
        model_free(r->content);
        r->content = model_new(&layout);
    }
    model *m = r->content;
    require(m);
    if (flags & 2) {
        take_submeshes(&c, m, u32_at(bytes + 72));
    }
    assert_int_equal(m->submesh_count, u32_at(bytes + 72));
    size_t checked = (size_t)((full ? c.at : c.end) - bytes);
    assert_int_equal(number_at(bytes + 24, 8), XXH64(bytes + 32, checked - 32, 0));
    const uint32_t old_counts[2] = {m->vertex_count, m->index_count};
    model_resize(m, u32_at(bytes + 64), u32_at(bytes + 68));
    for (uint32_t array = 0; array < 9; array++) {
        if (full) {
            take_elements(&c, m, array, 0, model_count(m, array));
        } else if (element_size(&m->layout, array)) {
            take_runs(&c, m, array, old_counts[array == 8]);
        }
    }
    assert_ptr_equal(c.at, c.end);
    r->digest = digest_of(r);
    assert_int_equal(number_at(bytes + 40, 8), r->digest);
    r->source = number_at(bytes + 48, 8);
    r->sequence = number_at(bytes + 56, 8);
    model_measure(m);
    return (size_t)(c.end - bytes);
}
