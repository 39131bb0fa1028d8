// Finding the visible faces of a grid of blocks, and merging them into quads.
//
// The grid is cut along x into slabs, so that a row of a slab and its margin has a bit for each
// block in one word. A row's visible faces, and the runs of equal ones, then take a few operations
// on words. A run is merged into the quad beside it if their ends line up.
#include "blocks.h"

#include "../base/simd.h"

#define DM_SLAB_WIDTH 62U
#define DM_ROW_BATCH 64U

// A row that may have visible faces.
typedef struct dm_block_row {
    const unsigned char *ids; // from the margin
    uint64_t repeats;         // the blocks that have the id of the block before
    uint32_t number;          // in the slab's masks
    uint32_t y_and_z;         // 16 bits each
} dm_block_row;

typedef struct dm_slab {
    dm_blocks *blocks;
    const dm_block_grid *grid;
    bool wide; // ids have 16 bits
    uint32_t first_x, width;
    uint32_t pitch;           // rows from one z to the next
    uint64_t inside;          // the bits that are not margin
    uint64_t *opaque, *clear; // for each row, margin included. Bits past the row are opaque.
    dm_block_row *rows;
    uint32_t row_count;
    uint32_t *latest; // by y and x: the quad that last began there. It may be out of date.
} dm_slab;

// ---- Rows of ids, as bits ----------------------------------------------------------------------

#ifdef DM_F4_SSE2
DM_SPECIALISED __m128i load_id_lanes(const unsigned char *ids) {
    return _mm_loadu_si128((const __m128i *)(const void *)ids);
}

// Gives a byte for each of 16 ids, which is 0 if the id is from `first` to `first + span`.
DM_SPECIALISED __m128i sixteen_ids_outside(const unsigned char *ids, uint32_t first, uint32_t span,
                                           bool wide) {
    if (!wide) {
        return _mm_subs_epu8(_mm_sub_epi8(load_id_lanes(ids), _mm_set1_epi8((char)first)),
                             _mm_set1_epi8((char)span));
    }
    const __m128i from = _mm_set1_epi16((short)first);
    const __m128i most = _mm_set1_epi16((short)span);
    return _mm_packs_epi16(_mm_subs_epu16(_mm_sub_epi16(load_id_lanes(ids), from), most),
                           _mm_subs_epu16(_mm_sub_epi16(load_id_lanes(ids + 16), from), most));
}

DM_SPECIALISED uint64_t zero_byte_bits(__m128i bytes) {
    return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128()));
}

DM_SPECIALISED uint64_t sixteen_ids_equal(const unsigned char *a, const unsigned char *b,
                                          bool wide) {
    const __m128i differing = _mm_xor_si128(load_id_lanes(a), load_id_lanes(b));
    return zero_byte_bits(wide ? _mm_packs_epi16(differing, _mm_xor_si128(load_id_lanes(a + 16),
                                                                          load_id_lanes(b + 16)))
                               : differing);
}
#endif

// A bit for each place at which two rows have the same id.
DM_SPECIALISED uint64_t equal_id_bits(const unsigned char *a, const unsigned char *b,
                                      uint32_t length, bool wide) {
    const size_t size = wide ? 2 : 1;
    uint64_t bits = 0;
#ifdef DM_F4_SSE2
    if (length >= 16) {
        // The last 16 overlap those before, so that nothing past the row is read.
        const uint32_t last = length - 16;
        for (uint32_t x = 0; x < last; x += 16) {
            bits |= sixteen_ids_equal(a + x * size, b + x * size, wide) << x;
        }
        return bits | sixteen_ids_equal(a + last * size, b + last * size, wide) << last;
    }
#endif
    for (uint32_t x = 0; x < length; x++) {
        bits |= (uint64_t)(dm_load_id(a + x * size, wide) == dm_load_id(b + x * size, wide)) << x;
    }
    return bits;
}

static inline uint64_t repeated_id_bits(const dm_slab *slab, const unsigned char *ids) {
    return (slab->wide ? equal_id_bits(ids + 2, ids, slab->width + 1, true)
                       : equal_id_bits(ids + 1, ids, slab->width + 1, false))
           << 1;
}

static inline const unsigned char *slab_row_ids(const dm_slab *slab, int32_t y, int32_t z) {
    return dm_sample_at(&slab->grid->ids, (const int32_t[3]){(int32_t)slab->first_x - 1, y, z});
}

// Fills in the masks of the rows at one z, taking all ids in the transparent range as transparent.
// A row is read as `parts` times 16 ids, or with 0, one id at a time. False if an id is too high.
DM_SPECIALISED bool mask_rows(const dm_slab *slab, int32_t z, uint32_t parts, bool wide,
                              bool has_clear) {
    const size_t size = wide ? 2 : 1;
    const uint32_t length = slab->width + 2;
    const uint32_t highest = slab->blocks->highest_id;
    const uint32_t first = slab->blocks->first_clear;
    const uint32_t span = slab->blocks->last_clear - first;
    const ptrdiff_t stride = slab->grid->ids.strides[1];
    const uint32_t count = slab->pitch;
    const unsigned char *start = slab_row_ids(slab, -1, z);
    uint64_t *opaque = slab->opaque + (size_t)(z + 1) * count;
    uint64_t *clear = slab->clear + (size_t)(z + 1) * count;
    bool too_high = false;
#ifdef DM_F4_SSE2
    __m128i excess = _mm_setzero_si128();
#endif
    for (uint32_t y = 0; y < count; y++) {
        const unsigned char *ids = start + (ptrdiff_t)y * stride;
        uint64_t air = 0;
        uint64_t in_range = 0;
#ifdef DM_F4_SSE2
        DM_UNROLL
        for (uint32_t part = 0; part < parts; part++) {
            const uint32_t x = part + 1 < parts ? 16 * part : length - 16;
            excess = _mm_or_si128(excess, sixteen_ids_outside(ids + x * size, 0, highest, wide));
            air |= zero_byte_bits(sixteen_ids_outside(ids + x * size, 0, 0, wide)) << x;
            if (has_clear) {
                in_range |= zero_byte_bits(sixteen_ids_outside(ids + x * size, first, span, wide))
                            << x;
            }
        }
#endif
        for (uint32_t x = 0; !parts && x < length; x++) {
            const uint32_t id = dm_load_id(ids + x * size, wide);
            too_high |= id > highest;
            air |= (uint64_t)!id << x;
            in_range |= (uint64_t)(has_clear && id - first <= span) << x;
        }
        opaque[y] = ~(air | in_range);
        clear[y] = in_range & ~air; // an empty range is that of air alone
    }
#ifdef DM_F4_SSE2
    too_high |= zero_byte_bits(excess) != 0xFFFF;
#endif
    return !too_high;
}

DM_SPECIALISED bool mask_rows_by_length(const dm_slab *slab, int32_t z, bool wide, bool has_clear) {
#ifdef DM_F4_SSE2
    const uint32_t length = slab->width + 2;
    if (length >= 16) {
        return length > 48   ? mask_rows(slab, z, 4, wide, has_clear)
               : length > 32 ? mask_rows(slab, z, 3, wide, has_clear)
                             : mask_rows(slab, z, 2, wide, has_clear);
    }
#endif
    return mask_rows(slab, z, 0, wide, has_clear);
}

// For the rows at one z, which have an id that is too high.
static dynmesh_status refuse_block_id(const dm_slab *slab, int32_t z) {
    for (int32_t y = -1;; y++) {
        for (int32_t x = -1; x <= (int32_t)slab->width; x++) {
            const int32_t at[3] = {(int32_t)slab->first_x + x, y, z};
            const uint32_t id = dm_load_id(dm_sample_at(&slab->grid->ids, at), slab->wide);
            if (id > slab->blocks->highest_id) {
                return DM_FAIL(&slab->blocks->job.cause, DYNMESH_BAD_ARGUMENT,
                               "blocks has id %u at x %d, y %d, z %d, but kind_count is %u", id,
                               at[0], y, z, slab->blocks->desc->kind_count);
            }
        }
    }
}

// Moves the opaque ids of the transparent range to the right mask, with a look-up for each run.
static void sort_mixed_row(const dm_slab *slab, size_t number, const unsigned char *ids) {
    const uint64_t repeats = repeated_id_bits(slab, ids);
    for (uint64_t starts = slab->clear[number] & ~repeats; starts; starts &= starts - 1) {
        const uint32_t x = dm_lowest_bit(starts);
        const uint32_t id = dm_load_id(ids + (x << slab->wide), slab->wide);
        if (!slab->blocks->desc->kinds[id].transparent) {
            const uint64_t start = (uint64_t)1 << x;
            const uint64_t run = start | (repeats & ~(repeats + (start << 1)));
            slab->clear[number] &= ~run;
            slab->opaque[number] |= run;
        }
    }
}

static dynmesh_status mask_slab(const dm_slab *slab) {
    dm_blocks *blocks = slab->blocks;
    for (int32_t z = -1; z <= (int32_t)slab->grid->counts[2]; z++) {
        const bool valid = slab->wide            ? mask_rows_by_length(slab, z, true, true)
                           : blocks->first_clear ? mask_rows_by_length(slab, z, false, true)
                                                 : mask_rows_by_length(slab, z, false, false);
        if (!valid) {
            return refuse_block_id(slab, z);
        }
        uint64_t clear = 0;
        for (uint32_t y = 0; blocks->first_clear && y < slab->pitch; y++) {
            const size_t number = (size_t)(z + 1) * slab->pitch + y;
            if (blocks->mixed && slab->clear[number]) {
                sort_mixed_row(slab, number, slab_row_ids(slab, (int32_t)y - 1, z));
            }
            clear |= slab->clear[number];
        }
        blocks->any_clear |= clear != 0;
    }
    return DYNMESH_OK;
}

// Lists the rows in which one of the blocks in `own` is not shut in by opaque ones.
static void list_open_rows(dm_slab *slab, const uint64_t *own) {
    const size_t pitch = slab->pitch;
    const uint64_t inside = slab->inside;
    const uint64_t *opaque = slab->opaque;
    dm_block_row *rows = slab->rows;
    uint32_t count = 0;
    for (uint32_t z = 0; z < slab->grid->counts[2]; z++) {
        // Most rows are in the sky or under the ground, and those are quicker to pass over.
        const size_t first = (z + 1) * pitch + 1;
        size_t end = first + pitch - 2;
        while (end > first && !(own[end - 1] & inside)) {
            end--;
        }
        size_t at = first - 1;
        while (at <= end && !~(opaque[at] & opaque[at - pitch] & opaque[at + pitch])) {
            at++;
        }
        for (at = at > first ? at - 1 : first; at < end; at++) {
            const uint64_t shut = opaque[at] << 1 & opaque[at] >> 1 & opaque[at - 1] &
                                  opaque[at + 1] & opaque[at - pitch] & opaque[at + pitch];
            rows[count].y_and_z = (uint32_t)(at - first) | z << 16;
            count += (own[at] & inside & ~shut) != 0;
        }
    }
    for (dm_block_row *row = rows; row < rows + count; row++) {
        const uint32_t y = row->y_and_z & 0xFFFF;
        const uint32_t z = row->y_and_z >> 16;
        row->number = (z + 1) * (uint32_t)pitch + y + 1;
        row->ids = slab_row_ids(slab, (int32_t)y, (int32_t)z);
        row->repeats = repeated_id_bits(slab, row->ids);
    }
    slab->row_count = count;
}

// ---- Faces -------------------------------------------------------------------------------------

DM_SPECIALISED int32_t direction_along(uint32_t direction, uint32_t axis) {
    return direction / 2 != axis ? 0 : direction % 2 ? 1 : -1;
}

// For each block of a row, the bit of the block in front of its face and then `u` and `v` across.
DM_SPECIALISED uint64_t bits_in_front(const uint64_t *row, ptrdiff_t pitch, uint32_t face,
                                      int32_t u, int32_t v) {
    int32_t to[3];
    DM_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        to[axis] = direction_along(face, axis) + u * direction_along(dm_face_u[face], axis) +
                   v * direction_along(dm_face_v[face], axis);
    }
    const uint64_t bits = row[to[1] + to[2] * pitch];
    return to[0] < 0 ? bits << 1 : bits >> to[0];
}

// The two bits of each corner's occlusion, for a whole row: the number of opaque blocks that touch
// the corner in front of the face, or 3 if the two beside it hide the third.
DM_SPECIALISED void occlude_row(const uint64_t *row, ptrdiff_t pitch, uint32_t face,
                                uint64_t planes[8]) {
    DM_UNROLL
    for (size_t corner = 0; corner < 4; corner++) {
        const int32_t u = corner == 1 || corner == 2 ? 1 : -1;
        const int32_t v = corner >= 2 ? 1 : -1;
        const uint64_t a = bits_in_front(row, pitch, face, u, 0);
        const uint64_t b = bits_in_front(row, pitch, face, 0, v);
        const uint64_t across = bits_in_front(row, pitch, face, u, v);
        planes[2 * corner] = (a & b) | (a ^ b ^ across);
        planes[2 * corner + 1] = (a & b) | ((a | b) & across);
    }
}

static uint64_t equal_neighbour_bits(const dm_slab *slab, const dm_block_row *row, uint32_t face) {
    if (face < 2) {
        return row->repeats >> face;
    }
    const unsigned char *other =
        row->ids + direction_along(face, face / 2) * slab->grid->ids.strides[face / 2];
    return slab->wide ? equal_id_bits(row->ids, other, slab->width + 1, true)
                      : equal_id_bits(row->ids, other, slab->width + 1, false);
}

// The runs of faces in a batch of rows. A face that looks along x is a run by itself.
typedef struct dm_face_runs {
    uint64_t ends[DM_ROW_BATCH]; // the faces that the next does not join
    uint64_t occlusion[DM_ROW_BATCH][8];
    uint16_t starts[DM_ROW_BATCH * 64]; // 64 times the row, plus the bit
} dm_face_runs;

DM_SPECIALISED uint32_t find_face_runs(const dm_slab *slab, const dm_block_row *rows,
                                       uint32_t row_count, uint32_t face, bool clear, bool shaded,
                                       dm_face_runs *runs) {
    const ptrdiff_t pitch = (ptrdiff_t)slab->pitch;
    const uint64_t inside = slab->inside;
    const uint64_t *opaque = slab->opaque;
    const uint64_t *own = clear ? slab->clear : opaque;
    uint64_t firsts[DM_ROW_BATCH];
    uint32_t places[DM_ROW_BATCH];
    uint32_t busy = 0;
    for (uint32_t r = 0; r < row_count; r++) {
        const uint32_t at = rows[r].number;
        uint64_t faces = own[at] & inside & ~bits_in_front(opaque + at, pitch, face, 0, 0);
        if (clear) {
            faces &= ~equal_neighbour_bits(slab, &rows[r], face);
        }
        uint64_t joined = face < 2 ? 0 : faces & faces << 1 & rows[r].repeats;
        if (shaded) {
            occlude_row(opaque + at, pitch, face, runs->occlusion[r]);
            DM_UNROLL
            for (uint32_t bit = 0; bit < 8; bit++) {
                joined &= ~(runs->occlusion[r][bit] ^ runs->occlusion[r][bit] << 1);
            }
        }
        runs->ends[r] = ~(joined >> 1);
        firsts[busy] = faces & ~joined;
        places[busy] = r * 64;
        busy += faces != 0;
    }
    // Few rows have over four runs, so taking four at a time makes the inner loop predictable.
    uint32_t count = 0;
    for (uint32_t r = 0; r < busy; r++) {
        uint64_t bits = firsts[r];
        do {
            DM_UNROLL
            for (uint32_t i = 0; i < 4; i++) {
                runs->starts[count] =
                    (uint16_t)(places[r] + dm_lowest_bit(bits | (uint64_t)1 << 63));
                count += bits != 0;
                bits &= bits - 1;
            }
        } while (bits);
    }
    return count;
}

// ---- Merging -----------------------------------------------------------------------------------

// Puts a quad after the first `count`, unless it lengthens the one at `*latest` along the axis.
// Returns the new count.
DM_SPECIALISED uint32_t merge_quad(dm_block_quad *quads, uint32_t count, dm_block_quad quad,
                                   uint32_t *latest, uint32_t axis) {
    const uint64_t lane = (uint64_t)0xFFFF << 16 * axis;
    quads[count] = quad;
    // A number that is out of date finds some other quad, or this one, and neither lines up.
    const uint32_t before = dm_min(*latest, count);
    const dm_block_quad other = quads[before];
    const uint64_t differing = (((other.low ^ quad.low) | (other.high ^ quad.high)) & ~lane) |
                               ((other.high ^ quad.low) & lane);
    if (differing) {
        *latest = count;
        return count + 1;
    }
    quads[before].high = quad.high;
    return count;
}

DM_SPECIALISED bool add_face_quads(const dm_slab *slab, uint32_t face, bool clear, bool shaded,
                                   dm_face_runs *runs) {
    dm_list *list = &slab->blocks->quads[clear];
    const uint32_t first = (uint32_t)list->count;
    const bool wide = slab->wide;
    const uint32_t width = slab->width;
    const uint32_t first_x = slab->first_x;
    uint32_t *latest = slab->latest;
    for (uint32_t done = 0; done < slab->row_count; done += DM_ROW_BATCH) {
        const dm_block_row *rows = slab->rows + done;
        const uint32_t found = find_face_runs(
            slab, rows, dm_min(slab->row_count - done, DM_ROW_BATCH), face, clear, shaded, runs);
        uint32_t count = (uint32_t)list->count;
        if (!dm_list_extend(&slab->blocks->job.allocator, list, sizeof(dm_block_quad), found)) {
            return false;
        }
        dm_block_quad *quads = list->items;
        for (uint32_t i = 0; i < found; i++) {
            const uint32_t r = runs->starts[i] / 64U;
            const uint32_t bit = runs->starts[i] % 64U;
            const uint64_t place = (uint64_t)rows[r].y_and_z << 16 | (first_x + bit - 1);
            const uint64_t id = dm_load_id(rows[r].ids + (wide ? 2 * bit : bit), wide);
            dm_block_quad quad = {place | id << DM_QUAD_ID_BIT,
                                  place + 0x100010001U + ((uint64_t)face << DM_QUAD_FACE_BIT)};
            quad.high += face < 2 ? 0 : dm_lowest_bit(runs->ends[r] >> bit);
            if (shaded) {
                DM_UNROLL
                for (uint32_t plane = 0; plane < 8; plane++) {
                    quad.high |= (runs->occlusion[r][plane] >> bit & 1)
                                 << (DM_QUAD_OCCLUSION_BIT + plane);
                }
            }
            count = face / 2 == 1 ? merge_quad(quads, count, quad,
                                               &latest[dm_quad_lane(place, 1) * width + bit - 1], 2)
                                  : merge_quad(quads, count, quad, &latest[bit - 1], 1);
        }
        list->count = count;
    }
    if (face < 2) { // these have been merged only along y so far
        dm_block_quad *quads = list->items;
        uint32_t count = first;
        for (size_t i = first, end = list->count; i < end; i++) {
            const uint64_t low = quads[i].low;
            const uint32_t start = dm_quad_lane(low, 1) * width + dm_quad_lane(low, 0) - first_x;
            count = merge_quad(quads, count, quads[i], &latest[start], 2);
        }
        list->count = count;
    }
    return true;
}

DM_SPECIALISED bool add_slab_quads(dm_slab *slab, bool clear, bool shaded, dm_face_runs *runs) {
    list_open_rows(slab, clear ? slab->clear : slab->opaque);
    return add_face_quads(slab, 0, clear, shaded, runs) &&
           add_face_quads(slab, 1, clear, shaded, runs) &&
           add_face_quads(slab, 2, clear, shaded, runs) &&
           add_face_quads(slab, 3, clear, shaded, runs) &&
           add_face_quads(slab, 4, clear, shaded, runs) &&
           add_face_quads(slab, 5, clear, shaded, runs);
}

static bool add_submesh_quads(dm_slab *slab, uint32_t submeshes, dm_face_runs *runs) {
    if (submeshes >> DYNMESH_OPAQUE_BLOCKS & 1 &&
        !(slab->blocks->desc->occlusion ? add_slab_quads(slab, false, true, runs)
                                        : add_slab_quads(slab, false, false, runs))) {
        return false;
    }
    return !(submeshes >> DYNMESH_TRANSPARENT_BLOCKS & 1) || !slab->blocks->any_clear ||
           add_slab_quads(slab, true, false, runs);
}

dynmesh_status dynmesh__find_quads(dm_blocks *blocks, const dm_block_grid *grid,
                                   uint32_t submeshes) {
    const uint32_t *counts = grid->counts;
    const uint32_t slab_count = (counts[0] + DM_SLAB_WIDTH - 1) / DM_SLAB_WIDTH;
    const uint32_t width = (counts[0] + slab_count - 1) / slab_count;
    const size_t row_count = (size_t)(counts[1] + 2) * (counts[2] + 2);
    const size_t latest_size = (size_t)counts[1] * width * sizeof(uint32_t);
    const size_t size = sizeof(dm_face_runs) +
                        row_count * (2 * sizeof(uint64_t) + sizeof(dm_block_row)) + latest_size;
    dm_face_runs *runs = dm_allocate(&blocks->job.allocator, size);
    if (!runs) {
        return dynmesh__meshing_lacks_memory(&blocks->job);
    }
    dm_slab slab = {.blocks = blocks,
                    .grid = grid,
                    .wide = grid->ids.type == DYNMESH_UINT16,
                    .pitch = counts[1] + 2,
                    .opaque = (void *)(runs + 1)};
    slab.clear = slab.opaque + row_count;
    slab.rows = (void *)(slab.clear + row_count);
    slab.latest = (void *)(slab.rows + row_count);
    memset(slab.latest, 0, latest_size);
    for (; slab.first_x < counts[0] && !blocks->job.cause.status; slab.first_x += width) {
        slab.width = dm_min(width, counts[0] - slab.first_x);
        slab.inside = (((uint64_t)1 << slab.width) - 1) << 1;
        if (!mask_slab(&slab) && !add_submesh_quads(&slab, submeshes, runs)) {
            (void)dynmesh__meshing_lacks_memory(&blocks->job);
        }
    }
    dm_free(&blocks->job.allocator, runs, size);
    return blocks->job.cause.status;
}
