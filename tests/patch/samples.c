#include "samples.h"

#include <stdio.h>

static const struct {
    const char *name;
    uint32_t vertex_count;
    dynmesh_layout layout;
} samples[SAMPLE_COUNT] = {
    {"triangles",
     90,
     {.strides = {12},
      .index_format = DYNMESH_INDEX_32,
      .position = {.components = 3, .scale = {1, 1, 1}}}},
    {"streams",
     12,
     {.strides = {8, 12, 4},
      .index_format = DYNMESH_INDEX_16,
      .position = {DYNMESH_SNORM16, 3, 1, 4, .scale = {2, 0.5F, -4}, .bias = {1, -2, 3}},
      .attributes = {{DYNMESH_NORMAL, DYNMESH_SNORM10, 3, 1, 0},
                     {DYNMESH_TEXCOORD, DYNMESH_FLOAT16, 2, 0, 4},
                     {DYNMESH_COLOR, DYNMESH_UNORM8, 4, 2, 0}}}},
    {"points",
     300,
     {.strides = {4},
      .primitive = DYNMESH_POINTS,
      .position = {DYNMESH_UINT_BITS, 3, .first_bit = {11, 0, 21}, .bit_count = {10, 9, 8},
                   .scale = {1, 1, 1}}}},
    {"lines",
     6,
     {.strides = {4, 4, 4, 4, 4, 4, 4, 4},
      .primitive = DYNMESH_LINES,
      .position = {DYNMESH_FLOAT16, 2, 7, .scale = {1, 1, 1}}}},
};

// Step 1 changes one element in 139, and step 4 the second to the fourth.
static uint32_t generation(uint32_t element, uint32_t step) {
    return (step >= 1 && element % 139 == 5) + 2U * (step >= 4 && element >= 1 && element <= 3);
}

// Step 2 grows, 3 shrinks, 5 empties, and 6 refills with another index format.
model *sample_model(uint32_t sample, uint32_t step) {
    dynmesh_layout layout = samples[sample].layout;
    if (step == 6) {
        layout.index_format =
            layout.index_format == DYNMESH_INDEX_16 ? DYNMESH_INDEX_32 : DYNMESH_INDEX_16;
    }
    uint32_t usual = samples[sample].vertex_count;
    const uint32_t counts[SAMPLE_STEPS] = {usual, usual, usual + 6, 6, 6, 0, 6};
    model *m = model_new(&layout);
    model_resize(m, counts[step],
                 layout.index_format && counts[step] ? counts[step] / 12 * 6 + 6 : 0);
    for (uint32_t stream = 0; stream < stream_count(&layout); stream++) {
        for (uint32_t i = 0; i < m->vertex_count; i++) {
            for (uint32_t k = 0; k < layout.strides[stream]; k++) {
                // With bit 6 clear in every byte, each float is finite.
                uint32_t value = 37 * i + 11 * k + 5 * stream + 3 * generation(i, step);
                model_element(m, stream, i)[k] = (unsigned char)(value & 0xBF);
            }
        }
    }
    for (uint32_t i = 0; i < m->index_count && m->vertex_count; i++) {
        model_set_index(m, i, (i + generation(i, step)) % m->vertex_count);
    }
    m->submesh_count = step == 5 ? 0 : step < 2 ? 2 : 1;
    for (uint32_t i = 0; i < m->submesh_count; i++) {
        uint32_t corners = primitive_size(&layout);
        m->submeshes[i] = (dynmesh_submesh){
            .first = i * corners, .count = (2 - i) * corners, .tag = 0x01020304 * (i + 1)};
    }
    model_measure(m);
    return m;
}

patch_log sample_journal(uint32_t sample) {
    return log_of_models(sample_model, sample, SAMPLE_STEPS);
}

patch_log read_golden(const char *folder, uint32_t sample, const char *kind) {
    char path[4096];
    int length = snprintf(path, sizeof path, "%s/1-%s-%s.bin", folder, samples[sample].name, kind);
    FILE *file = length > 0 && (size_t)length < sizeof path ? fopen(path, "rb") : NULL;
    if (!file) {
        FAIL("cannot open %s", path);
    }
    unsigned char bytes[8192];
    patch_log log = {.size = fread(bytes, 1, sizeof bytes, file)};
    require(fclose(file) == 0 && log.size < sizeof bytes);
    log.bytes = copy_of(bytes, log.size);
    for (size_t at = 0; at < log.size; log.starts[++log.count] = at) {
        require(log.size - at >= 24 && log.count < MOST_PATCHES);
        at += log.bytes[at + 8] + 256U * log.bytes[at + 9];
    }
    return log;
}
