#include "journals.h"

enum { FULL, SCATTERED, GROWN, RUN, UNDONE, SHRUNK, EMPTIED, REFILLED };

static dynmesh_layout journal_layout(uint32_t journal) {
    dynmesh_type type = (dynmesh_type)(journal % TYPE_COUNT);
    uint32_t round = journal / TYPE_COUNT;
    uint32_t streams = 2 + journal % (DYNMESH_MAX_STREAMS - 1);
    dynmesh_layout layout = {
        .index_format = (dynmesh_index_format)(2 * round),
        .primitive = (dynmesh_primitive)((type + round) % 3),
        .position = {type, .components = journal % 5 ? 3 : 2, .offset = journal % 3 ? 0 : 4,
                     .scale = {1, 1, 1}},
        .attributes = {{DYNMESH_COLOR, DYNMESH_UNORM8, 4, 1, 0}},
    };
    dynmesh_position *p = &layout.position;
    for (uint32_t stream = 0; stream < streams; stream++) {
        layout.strides[stream] = stream ? 4 * (1 + (journal + stream) % 3) : p->offset + 12U;
    }
    if (streams > 2) {
        layout.attributes[1] = (dynmesh_attribute){DYNMESH_CUSTOM, DYNMESH_FLOAT32, 1, 2, 0};
    }
    for (uint32_t axis = 0; type >= DYNMESH_INT_BITS && axis < p->components; axis++) {
        p->first_bit[axis] = (uint8_t)(29 * (2 - axis));
        p->bit_count[axis] = (uint8_t)(9 + 5 * axis + round);
    }
    if (round == 1) {
        memcpy(p->scale, (const float[]){0.1F, -3, 0.25F}, sizeof p->scale);
        memcpy(p->bias, (const float[]){1, -2.5F, 0}, sizeof p->bias);
    }
    return layout;
}

// How often an element has been rewritten.
static uint32_t generation(uint32_t element, uint32_t step) {
    bool in_run = step == RUN && element >= 30 && element < 200;
    return (step >= SCATTERED && element % 139 == 5) + 2U * in_run;
}

static uint32_t word_of(uint32_t journal, uint32_t place, uint32_t element, uint32_t step) {
    rng r = {(uint64_t)journal << 48 | (uint64_t)place << 32 | element << 2 |
             generation(element, step)};
    return (uint32_t)random_bits(&r);
}

static void fill_stream(model *m, uint32_t journal, uint32_t stream, uint32_t step) {
    const uint32_t finite = 0xBFFFBFFF;         // as a float, and as two halves
    const uint32_t signalling_nan = 0x7F800001; // which the x87 unit changes, merely by loading it
    uint32_t mask = stream == 0 && m->layout.position.type <= DYNMESH_FLOAT16 ? finite : UINT32_MAX;
    for (uint32_t i = 0; i < m->vertex_count; i++) {
        for (uint32_t at = 0; at < m->layout.strides[stream]; at += 4) {
            uint32_t word = word_of(journal, stream * 256 + at, i, step) & mask;
            word = stream > 0 && i % 50 == 0 ? signalling_nan : word;
            memcpy(model_element(m, stream, i) + at, &word, sizeof word);
        }
    }
}

model *journal_model(uint32_t journal, uint32_t step) {
    dynmesh_layout layout = journal_layout(journal);
    if (step == REFILLED) {
        layout.index_format = (dynmesh_index_format)((layout.index_format + 2) % 6);
    }
    uint32_t usual = journal % TYPE_COUNT == journal / TYPE_COUNT ? 3000 : 240;
    uint32_t counts[JOURNAL_STEPS] = {usual, usual, usual + 60, usual + 60, usual + 60, 36, 0, 18};
    model *m = model_new(&layout);
    model_resize(m, counts[step], layout.index_format ? 2 * counts[step] : 0);
    for (uint32_t stream = 0; stream < stream_count(&layout); stream++) {
        fill_stream(m, journal, stream, step);
    }
    for (uint32_t i = 0; i < m->index_count && m->vertex_count; i++) {
        model_set_index(m, i, word_of(journal, UINT16_MAX, i, step) % m->vertex_count);
    }
    m->submesh_count = step == EMPTIED ? 0 : 1 + step / 2 % 3;
    for (uint32_t i = 0; i < m->submesh_count; i++) {
        m->submeshes[i] = (dynmesh_submesh){.first = 6 * i, .count = 6, .tag = 0xF1E2D3C4 + i};
    }
    model_measure(m);
    return m;
}

patch_log journal_write(uint32_t journal) {
    return log_of_models(journal_model, journal, JOURNAL_STEPS);
}
