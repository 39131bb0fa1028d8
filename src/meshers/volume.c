// Marching through a volume: a bit for each sample's sign, then the vertices and the ordinary
// cells.
//
// A word of signs holds 64 samples of a row. Its last is the next word's first, so it has 63 cells.
#include "volume.h"

#include "../base/simd.h"
#include "cube_cases.h"

#define DM_WORD_CELLS 63U

static uint32_t words_in_row(const dm_volume *volume) {
    return volume->lattice[0] / DM_WORD_CELLS + 1;
}

static uint64_t *row_of_signs(const dm_volume *volume, uint32_t y, uint32_t z) {
    return (uint64_t *)volume->signs.items +
           ((size_t)z * (volume->lattice[1] + 1) + y) * words_in_row(volume);
}

// The bits of a word that are among the first `count` of its row.
static uint64_t bits_below(uint32_t count, uint32_t word) {
    return (UINT64_C(1) << dm_min(count - word * DM_WORD_CELLS, DM_WORD_CELLS)) - 1;
}

// Bits past `count` repeat the last sample's, so a word with no surface in it is all 0 or all 1.
static uint64_t solid_bits(const float *samples, uint32_t count, size_t step, float threshold) {
    uint64_t air = 0;
    uint32_t i = 0;
    for (const dm_f4 level = dm_f4_all(threshold); step == 1 && i + 32 <= count; i += 32) {
        uint32_t bits = 0;
        DM_UNROLL
        for (uint32_t j = 0; j < 32; j += 8) {
            bits |= (dm_f4_at_most(level, dm_f4_load(samples + i + j)) |
                     dm_f4_at_most(level, dm_f4_load(samples + i + j + 4)) << 4)
                    << j;
        }
        air |= (uint64_t)bits << i;
    }
    for (; i < count; i++) {
        air |= (uint64_t)(threshold <= samples[i * step]) << i;
    }
    return ~(air | (0 - (uint64_t)(threshold <= samples[(count - 1) * step])) << (count - 1));
}

// Whether a word and these others are all solid or all air, as most are.
static bool are_uniform(uint64_t word, uint64_t a, uint64_t b, uint64_t c) {
    return !((word ^ (0 - (word & 1))) | (word ^ a) | (word ^ b) | (word ^ c));
}

static bool find_signs(dm_volume *volume) {
    const uint32_t *lattice = volume->lattice;
    const uint32_t words = words_in_row(volume);
    const size_t step = volume->step;
    uint64_t *word = dm_list_renew(&volume->job.allocator, &volume->signs, sizeof *word,
                                   (size_t)words * (lattice[1] + 1) * (lattice[2] + 1));
    for (uint32_t z = 0; word && z <= lattice[2]; z++) {
        const float *plane = dm_float_at(&volume->field, (int32_t[3]){0, 0, (int32_t)(z * step)});
        for (uint32_t y = 0; y <= lattice[1]; y++) {
            const float *row = plane + y * step * (size_t)volume->field.steps[1];
            for (uint32_t x = 0; x <= lattice[0]; x += DM_WORD_CELLS) {
                *word++ = solid_bits(row + x * step, dm_min(lattice[0] + 1 - x, 64), step,
                                     volume->threshold);
            }
        }
    }
    return word != NULL;
}

// Adds the vertices on the edges that start in one word of a row. `signs` has that word, and the
// next along y and along z.
DM_SPECIALISED bool cross_word(dm_volume *volume, const uint64_t signs[3], uint32_t word,
                               uint32_t y, uint32_t z, uint32_t step) {
    const uint64_t samples = bits_below(volume->lattice[0] + 1, word);
    const uint64_t crossed[3] = {(signs[0] ^ signs[0] >> 1) & samples,
                                 (signs[0] ^ signs[1]) & samples, (signs[0] ^ signs[2]) & samples};
    uint32_t number = (uint32_t)volume->crossings.count;
    if (!dm_list_extend(&volume->job.allocator, &volume->crossings, sizeof(dm_crossing),
                        (size_t)3 * DM_WORD_CELLS)) {
        return false;
    }
    dm_crossing *crossings = volume->crossings.items;
    uint32_t *numbers = dm_numbers_at(volume, 0, y, z);
    DM_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        for (uint64_t bits = crossed[axis]; bits; bits &= bits - 1) {
            uint32_t x = word * DM_WORD_CELLS + dm_lowest_bit(bits);
            const int32_t from[3] = {(int32_t)(x * step), (int32_t)(y * step), (int32_t)(z * step)};
            crossings[number] = dm_find_crossing(volume, from, axis, step);
            numbers[3 * x + axis] = number++;
        }
    }
    volume->crossings.count = number;
    return true;
}

// Adds the triangles of the ordinary cells between four words of `rows`. `edges` has the place of
// each of a cell's edges, from the numbers of an even plane.
static bool fill_word(dm_volume *volume, const size_t edges[24], const uint64_t rows[4],
                      uint32_t word, uint32_t y, uint32_t z) {
    const uint64_t any = rows[0] | rows[1] | rows[2] | rows[3];
    const uint64_t all = rows[0] & rows[1] & rows[2] & rows[3];
    uint64_t mixed = (any | any >> 1) & ~(all & all >> 1) & bits_below(volume->lattice[0], word);
    uint32_t *to = dm_list_extend(&volume->job.allocator, &volume->indices, sizeof *to,
                                  (size_t)15 * DM_WORD_CELLS);
    if (!to) {
        return false;
    }
    const bool may_skip = volume->finer != 0;
    const uint32_t *first = dm_numbers_at(volume, word * DM_WORD_CELLS, y, 0);
    for (; mixed; mixed &= mixed - 1) {
        uint32_t x = dm_lowest_bit(mixed);
        if (may_skip &&
            dynmesh__is_transition(volume, (uint32_t[3]){word * DM_WORD_CELLS + x, y, z})) {
            continue;
        }
        const uint8_t *cube = dm_cube_cases[(rows[0] >> x & 3) | (rows[1] >> x & 3) << 2 |
                                            (rows[2] >> x & 3) << 4 | (rows[3] >> x & 3) << 6];
        const uint32_t *numbers = first + (size_t)3 * x;
        // Nearly every cell has three triangles or fewer, and writing spare ones saves a branch.
        DM_UNROLL
        for (uint32_t i = 0; i < 9; i += 3) {
            to[i] = numbers[edges[cube[i + 1]]];
            to[i + 1] = numbers[edges[cube[i + 2]]];
            to[i + 2] = numbers[edges[cube[i + 3]]];
        }
        for (uint32_t i = 9; i < cube[0]; i++) {
            to[i] = numbers[edges[cube[i + 1]]];
        }
        to += cube[0];
    }
    volume->indices.count = (size_t)(to - (uint32_t *)volume->indices.items);
    return true;
}

static bool cross_plane(dm_volume *volume, uint32_t z) {
    const size_t first = volume->crossings.count;
    const uint32_t words = words_in_row(volume);
    const uint32_t last = volume->lattice[1];
    const uint64_t *here = row_of_signs(volume, 0, z);
    const uint64_t *behind = row_of_signs(volume, 0, dm_min(z + 1, volume->lattice[2]));
    for (uint32_t y = 0; y <= last; y++) {
        for (uint32_t word = 0; word < words; word++, here++) {
            const uint64_t signs[3] = {*here, here[y < last ? words : 0], *behind++};
            if (!are_uniform(signs[0], signs[1], signs[2], signs[0]) &&
                !(volume->step == 1 ? cross_word(volume, signs, word, y, z, 1)
                                    : cross_word(volume, signs, word, y, z, volume->step))) {
                return false;
            }
        }
    }
    dynmesh__share_crossings(volume, first);
    return true;
}

static bool fill_layer(dm_volume *volume, uint32_t z) {
    size_t edges[24];
    for (uint32_t edge = 0; edge < 24; edge++) {
        uint32_t corner = edge / 3;
        edges[edge] =
            (size_t)(dm_numbers_at(volume, corner & 1, corner >> 1 & 1, z + (corner >> 2)) -
                     dm_numbers_at(volume, 0, 0, 0)) +
            edge % 3;
    }
    const uint32_t words = words_in_row(volume);
    const uint64_t *here = row_of_signs(volume, 0, z);
    const uint64_t *behind = row_of_signs(volume, 0, z + 1);
    for (uint32_t y = 0; y < volume->lattice[1]; y++) {
        for (uint32_t word = 0; word < words; word++, here++, behind++) {
            const uint64_t rows[4] = {here[0], here[words], behind[0], behind[words]};
            if (!are_uniform(rows[0], rows[1], rows[2], rows[3]) &&
                !fill_word(volume, edges, rows, word, y, z)) {
                return false;
            }
        }
    }
    return dynmesh__mesh_transitions(volume, z);
}

static bool march(dm_volume *volume) {
    volume->step = volume->job.steps[DM_MIDDLE];
    for (uint32_t axis = 0; axis < 3; axis++) {
        volume->lattice[axis] = volume->job.counts[axis] / volume->step;
    }
    const size_t count = (size_t)6 * (volume->lattice[0] + 1) * (volume->lattice[1] + 1);
    uint32_t *numbers =
        dm_list_renew(&volume->job.allocator, &volume->numbers, sizeof *numbers, count);
    if (!numbers || !find_signs(volume) || !dynmesh__begin_transitions(volume)) {
        return false;
    }
    memset(numbers, 0, count * sizeof *numbers);
    bool fits = cross_plane(volume, 0);
    for (uint32_t z = 0; fits && z < volume->lattice[2]; z++) {
        fits = cross_plane(volume, z + 1) && fill_layer(volume, z);
    }
    return fits;
}

static dynmesh_status read_volume(dm_volume *volume, const dynmesh_volume_desc *desc) {
    dm_meshing *job = &volume->job;
    dm_array_view field;
    if (DM_CHECK_RESERVED(desc, "dynmesh_volume_desc", &job->cause) ||
        dynmesh__view_samples(job, &desc->field, "field", DM_NUMBER_TYPES, true, &field) ||
        (desc->materials.data &&
         dynmesh__view_samples(job, &desc->materials, "materials", 1U << DYNMESH_UINT8, true,
                               &volume->materials))) {
        return job->cause.status;
    }
    if (!dm_is_finite(&desc->threshold)) {
        return DM_FAIL(&job->cause, DYNMESH_BAD_ARGUMENT, "threshold is not finite");
    }
    volume->threshold = desc->threshold;
    return dynmesh__read_floats(job, &field, "field", dm_all_corners(job), &volume->field);
}

static void mesh_volume(dm_volume *volume) {
    dm_meshing *job = &volume->job;
    if (!march(volume)) {
        (void)dynmesh__meshing_lacks_memory(job);
    } else if (!dynmesh__size_mesh(job, volume->crossings.count, volume->indices.count) &&
               !dynmesh__put_indices(job, volume->indices.items, (uint32_t)volume->indices.count) &&
               !dynmesh__write_crossings(volume)) {
        (void)dynmesh_edit_mark_shaded(job->edit);
    }
}

dynmesh_status dynmesh_mesh_volume(dynmesh_edit *edit, const dynmesh_volume_desc *desc,
                                   dynmesh_error *error) {
    dm_volume volume = {0};
    if (!dynmesh__begin_meshing(edit, desc ? &desc->cells : NULL, false, &volume.job) && desc &&
        !read_volume(&volume, desc)) {
        mesh_volume(&volume);
    }
    dm_list *lists[] = {&volume.field.copy, &volume.crossings, &volume.indices, &volume.signs,
                        &volume.numbers,    &volume.border,    &volume.starts,  &volume.loops};
    for (size_t i = 0; i < sizeof lists / sizeof(void *); i++) {
        dm_list_free(&volume.job.allocator, lists[i]);
    }
    return dynmesh__end_meshing(&volume.job, error);
}
