#include "generate.h"

#include "support/random.h"

uint32_t seeded_choice(void *user, uint32_t bound) {
    return random_below(user, bound);
}

uint32_t choose(const choices *c, uint32_t bound) {
    return bound ? c->below(c->user, bound) % bound : 0;
}

bool one_in(const choices *c, uint32_t n) {
    return choose(c, n) == n - 1;
}

uint32_t choose_size(const choices *c, uint32_t most) {
    uint32_t size = 0;
    switch (choose(c, 4)) {
    case 0:
        size = choose(c, 5);
        break;
    case 1:
        size = (4U << choose(c, 11)) + choose(c, 3) - 1;
        break;
    case 2:
        size = choose(c, 70);
        break;
    default:
        size = choose(c, most + 1);
    }
    return size <= most ? size : choose(c, most + 1);
}

dynmesh_range choose_range(const choices *c, uint32_t count) {
    uint32_t length = one_in(c, 12) ? count : choose_size(c, count);
    uint32_t room = count - length;
    return (dynmesh_range){one_in(c, 3) ? room - choose_size(c, room) : choose_size(c, room),
                           length};
}

// In bytes; 4 for the packed types, whose components share words.
static uint32_t type_size(dynmesh_type type) {
    static const uint8_t sizes[] = {4, 2, 1, 1, 2, 2, 4, 4, 1, 1, 2, 2, 4, 4, 4, 4};
    return sizes[type];
}

// Lays the fields out from a random axis, with gaps. Returns the bytes that they reach.
static uint32_t choose_bit_fields(const choices *c, dynmesh_position *p) {
    uint32_t bit = 0;
    uint32_t start = choose(c, p->components);
    for (uint32_t i = 0; i < p->components; i++) {
        uint32_t axis = (start + i) % p->components;
        p->first_bit[axis] = (uint8_t)(bit + choose(c, 4));
        p->bit_count[axis] = (uint8_t)(one_in(c, 8) ? 32 : 1 + choose(c, 32));
        bit = (uint32_t)p->first_bit[axis] + p->bit_count[axis];
    }
    return (bit + 7) / 8;
}

dynmesh_layout choose_layout(const choices *c, dynmesh_type position_type) {
    static const float scales[] = {1, 0.25F, -3, 0.1F};
    dynmesh_layout layout = {0};
    layout.index_format = (dynmesh_index_format)(2 * choose(c, 3));
    layout.primitive = (dynmesh_primitive)choose(c, 3);
    uint32_t streams = 1 + choose(c, one_in(c, 8) ? DYNMESH_MAX_STREAMS : 2);
    for (uint32_t s = 0; s < streams; s++) {
        layout.strides[s] = 4 + 4 * choose(c, 4);
    }
    dynmesh_position *p = &layout.position;
    p->type = position_type;
    p->components = one_in(c, 5) ? 2 : 3;
    p->stream = (uint8_t)choose(c, streams);
    p->offset = (uint16_t)(one_in(c, 2) ? type_size(p->type) * choose(c, 5) : 0);
    bool transformed = one_in(c, 3);
    for (int axis = 0; axis < 3; axis++) {
        p->scale[axis] = transformed ? scales[choose(c, COUNT_OF(scales))] : 1;
        p->bias[axis] = transformed ? (float)choose(c, 9) - 4 : 0;
    }
    uint32_t size = p->type >= DYNMESH_INT_BITS  ? choose_bit_fields(c, p)
                    : p->type >= DYNMESH_SNORM10 ? 4
                                                 : type_size(p->type) * p->components;
    layout.strides[p->stream] = (p->offset + size + 3) / 4 * 4;
    layout.strides[p->stream] += one_in(c, 2) ? 4 * choose(c, 7) : 0;
    return layout;
}

// Sizes vary widely, so that a few vertices decide the bounds and moving one of them shows.
static void make_finite(rng *noise, const dynmesh_position *p, unsigned char *vertex) {
    for (size_t axis = 0; axis < p->components; axis++) {
        if (p->type == DYNMESH_FLOAT32) {
            float value = random_between(noise, -1, 1) / random_between(noise, 1e-6F, 1);
            memcpy(vertex + p->offset + 4 * axis, &value, sizeof value);
        } else if (p->type == DYNMESH_FLOAT16) {
            uint16_t half = (uint16_t)(random_below(noise, 0x7C00) | random_below(noise, 2) << 15);
            memcpy(vertex + p->offset + 2 * axis, &half, sizeof half);
        }
    }
}

void fill_elements(const choices *c, model *m, uint32_t array, dynmesh_range range) {
    rng noise = {choose(c, 65536)};
    // Indices stay in a window, so that spans differ and the vertex count can sometimes be cut.
    dynmesh_range window = choose_range(c, array == DYNMESH_INDICES ? m->vertex_count : 0);
    for (uint32_t i = range.first; i < range.first + range.count; i++) {
        if (array == DYNMESH_INDICES) {
            uint32_t index = window.first + random_below(&noise, window.count);
            model_set_index(m, i, index < m->vertex_count ? index : 0);
            continue;
        }
        unsigned char *vertex = model_element(m, array, i);
        for (uint32_t at = 0; at < m->layout.strides[array]; at += 4) {
            uint32_t word = (uint32_t)random_bits(&noise);
            memcpy(vertex + at, &word, sizeof word);
        }
        if (array == m->layout.position.stream) {
            make_finite(&noise, &m->layout.position, vertex);
        }
    }
}

void break_element(const choices *c, model *m, uint32_t array, uint32_t element) {
    static const uint32_t floats[] = {0x7F800000, 0xFF800000, 0x7FC00000, 0xFF800001};
    static const uint16_t halves[] = {0x7C00, 0xFC00, 0x7E00, 0xFC01};
    const dynmesh_position *p = &m->layout.position;
    if (array == DYNMESH_INDICES) {
        model_set_index(m, element, one_in(c, 4) ? 0xFFFF : m->vertex_count);
    } else if (array == p->stream) {
        unsigned char *position = model_element(m, array, element) + p->offset;
        size_t axis = choose(c, p->components);
        if (p->type == DYNMESH_FLOAT32) {
            memcpy(position + 4 * axis, &floats[choose(c, 4)], 4);
        } else if (p->type == DYNMESH_FLOAT16) {
            memcpy(position + 2 * axis, &halves[choose(c, 4)], 2);
        }
    }
}

dynmesh_submesh choose_submesh(const choices *c, const model *m) {
    uint32_t size = primitive_size(&m->layout);
    dynmesh_range r = choose_range(c, model_corner_count(m) / size);
    // The measured fields hold junk, which the library must ignore.
    return (dynmesh_submesh){
        r.first * size, r.count * size, choose(c, 100), {7, 7}, {{9, 9, 9}, {-9, -9, -9}}};
}

void choose_submeshes(const choices *c, model *m) {
    m->submesh_count = choose(c, MODEL_MAX_SUBMESHES + 1);
    for (uint32_t i = 0; i < m->submesh_count; i++) {
        m->submeshes[i] = choose_submesh(c, m);
    }
}

model *choose_model(const choices *c, const dynmesh_layout *layout, uint32_t most) {
    model *m = model_new(layout);
    uint32_t size = primitive_size(layout);
    uint32_t vertices = one_in(c, 2) ? choose(c, most + 1) : choose_size(c, most);
    if (layout->index_format) {
        model_resize(m, vertices, vertices ? choose(c, most + 1) / size * size : 0);
    } else {
        model_resize(m, vertices / size * size, 0);
    }
    for (uint32_t a = 0; a < DYNMESH_MAX_ARRAYS; a++) {
        fill_elements(c, m, a, (dynmesh_range){0, model_count(m, a)});
    }
    choose_submeshes(c, m);
    model_measure(m);
    return m;
}

dynmesh_desc model_desc(const model *m) {
    dynmesh_desc desc = {
        .layout = m->layout,
        .indices = m->index_count ? m->bytes[DYNMESH_INDICES] : NULL,
        .submeshes = m->submeshes,
        .vertex_count = m->vertex_count,
        .index_count = m->index_count,
        .submesh_count = m->submesh_count,
    };
    for (uint32_t s = 0; s < stream_count(&m->layout); s++) {
        desc.vertices[s] = m->bytes[s];
    }
    return desc;
}
