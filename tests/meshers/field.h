// One array of samples with a margin of 1, which is meshed whole or as 2 by 2 by 2 chunks.
#ifndef TESTS_MESHERS_FIELD_H
#define TESTS_MESHERS_FIELD_H

#include "soup.h"

typedef struct field {
    uint32_t cells[3];
    size_t count;
    float *values;
    uint8_t *materials; // from 0 to 3, at random
} field;

// Where a sample is, in cells.
static inline void field_place(const field *f, size_t sample, double at[3]) {
    for (size_t axis = 0; axis < 3; axis++) {
        at[axis] = (double)(sample % (f->cells[axis] + 3)) - 1;
        sample /= f->cells[axis] + 3;
    }
}

static inline size_t field_sample(const field *f, size_t x, size_t y, size_t z) {
    return ((z + 1) * (f->cells[1] + 3) + y + 1) * (f->cells[0] + 3) + x + 1;
}

// Whole numbers from -`most` to `most`. The outermost samples are air, so the surface is closed.
static inline field field_of_noise(rng *r, uint32_t x, uint32_t y, uint32_t z, uint32_t most) {
    field f = {.cells = {x, y, z}, .count = (size_t)(x + 3) * (y + 3) * (z + 3)};
    f.values = calloc(f.count, sizeof *f.values);
    f.materials = calloc(f.count, 1);
    require(f.values && f.materials);
    for (size_t i = 0; i < f.count; i++) {
        double at[3];
        field_place(&f, i, at);
        const bool inner =
            at[0] > 0 && at[1] > 0 && at[2] > 0 && at[0] < x && at[1] < y && at[2] < z;
        f.values[i] = (float)random_below(r, (inner ? 2 : 1) * most + 1) - (float)(inner * most);
        f.materials[i] = (uint8_t)random_below(r, 4);
    }
    return f;
}

static inline field field_of_shape(uint32_t cells, double (*distance)(const double at[3])) {
    field f = field_of_noise(&(rng){1}, cells, cells, cells, 0);
    for (size_t i = 0; i < f.count; i++) {
        double at[3];
        field_place(&f, i, at);
        f.values[i] = (float)distance(at);
    }
    return f;
}

static inline void field_free(field *f) {
    free(f->values);
    free(f->materials);
}

static inline dynmesh_volume_desc field_desc(const field *f) {
    return (dynmesh_volume_desc){
        .cells.counts = {f->cells[0], f->cells[1], f->cells[2]},
        .field = {.data = f->values, .margin = 1},
        .materials = {.data = f->materials, .type = DYNMESH_UINT8, .margin = 1}};
}

static inline verdict judge_volume(const dynmesh_volume_desc *desc) {
    soup s = {0};
    soup_add(&s, volume_of(desc), &desc->cells, 0);
    return soup_judge_solid(&s);
}

static inline verdict judge_chunks(const field *f, const uint8_t all[8]) {
    soup s = {0};
    for (uint32_t chunk = 0; chunk < 8; chunk++) {
        uint8_t levels[27];
        levels_around(all, chunk, levels);
        dynmesh_volume_desc desc = field_desc(f);
        desc.cells.levels = levels;
        size_t first = 0;
        for (size_t axis = 0, apart = 1; axis < 3; apart *= f->cells[axis++] + 3) {
            desc.cells.counts[axis] /= 2;
            desc.field.strides[axis] = apart * sizeof(float);
            desc.materials.strides[axis] = apart;
            first += apart * (chunk >> axis & 1) * desc.cells.counts[axis];
        }
        desc.field.data = f->values + first;
        desc.materials.data = f->materials + first;
        soup_add(&s, volume_of(&desc), &desc.cells, chunk);
    }
    return soup_judge_solid(&s);
}

#endif
