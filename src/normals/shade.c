// Summing, normalizing and storing normals. In doubles, no triangle of finite floats has an area
// that overflows or underflows, and nor does its square.
#include "cache.h"

#include <math.h>

// ---- Sums --------------------------------------------------------------------------------------

typedef struct dm_face_vector {
    double x, y, z;
} dm_face_vector;

static inline dm_face_vector shade_point(const dm_place *place) {
    return (dm_face_vector){dm_bits_float(place->bits[0]), dm_bits_float(place->bits[1]),
                            dm_bits_float(place->bits[2])};
}

// The normal times twice the area.
DM_SPECIALISED dm_face_vector shade_face(const dm_place *first, const dm_place *second,
                                         const dm_place *third) {
    dm_face_vector a = shade_point(first);
    dm_face_vector b = shade_point(second);
    dm_face_vector c = shade_point(third);
    dm_face_vector u = {b.x - a.x, b.y - a.y, b.z - a.z};
    dm_face_vector v = {c.x - a.x, c.y - a.y, c.z - a.z};
    return (dm_face_vector){u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x};
}

static inline void shade_add(double sum[3], dm_face_vector face) {
    sum[0] += face.x;
    sum[1] += face.y;
    sum[2] += face.z;
}

// The sums of vertices that are not stale get added to as well, and are never used.
static void shade_sum_triangles(const dynmesh_normals *cache, dynmesh_range run) {
    double(*sums)[3] = cache->sums;
    DM_EACH_OF(triangle, run) {
        const uint32_t *corners = &cache->corners[(size_t)triangle * 3];
        if (dm_is_collapsed(corners)) {
            continue;
        }
        const dm_shaded_vertex *a = &cache->vertices[corners[0]];
        const dm_shaded_vertex *b = &cache->vertices[corners[1]];
        const dm_shaded_vertex *c = &cache->vertices[corners[2]];
        dm_face_vector face = shade_face(&a->place, &b->place, &c->place);
        shade_add(sums[a->lead], face);
        shade_add(sums[b->lead], face);
        shade_add(sums[c->lead], face);
    }
}

// Without welding, one vertex takes the sum for all at its place, and need not be stale itself.
static void shade_sum_border(dynmesh_normals *cache, const dm_place corners[3]) {
    dm_face_vector face = shade_face(&corners[0], &corners[1], &corners[2]);
    for (int k = 0; k < 3; k++) {
        uint32_t vertex = dynmesh__welds_find(cache, &corners[k]);
        if (vertex == DYNMESH_NONE) {
            continue;
        }
        if (!cache->weld && cache->rings[vertex].next != vertex &&
            !dm_picked(&cache->led_vertices, vertex)) {
            dm_pick(&cache->led_vertices, vertex);
            memset(cache->sums[vertex], 0, sizeof *cache->sums);
        }
        shade_add(cache->sums[cache->vertices[vertex].lead], face);
    }
}

// Copies a vertex's sum to the others at its place. False if there were too many to finish.
static bool shade_share_with_few(const dynmesh_normals *cache, uint32_t first) {
    uint32_t vertex = cache->rings[first].next;
    for (int few = 0; few < 32 && vertex != first; few++, vertex = cache->rings[vertex].next) {
        memcpy(cache->sums[vertex], cache->sums[first], sizeof *cache->sums);
    }
    return vertex == first;
}

// Any number of spare vertices may be parked on a border's corner. In such a crowd the stale ones
// fetch the sum, so that the rest cost nothing.
static void shade_share_border(const dynmesh_normals *cache, uint32_t vertex_count) {
    bool crowded = false;
    DM_EACH_RUN(run, &cache->led_vertices, vertex_count) {
        DM_EACH_OF(vertex, run) {
            crowded |= !shade_share_with_few(cache, vertex);
        }
    }
    if (!crowded) {
        return;
    }
    DM_EACH_RUN(run, &cache->stale_vertices, vertex_count) {
        DM_EACH_OF(vertex, run) {
            uint32_t first = dynmesh__welds_find(cache, &cache->vertices[vertex].place);
            if (first != vertex && dm_picked(&cache->led_vertices, first)) {
                memcpy(cache->sums[vertex], cache->sums[first], sizeof *cache->sums);
            }
        }
    }
}

// ---- Encoding ----------------------------------------------------------------------------------

typedef struct dm_normal_format {
    uint32_t width; // bits per component, or 0 if the type cannot hold a normal
    float scale;    // for integers: from -1 to 1, to what is stored
    float bias;
} dm_normal_format;

static dm_normal_format shade_format(dynmesh_type type) {
    switch (type) {
    case DYNMESH_FLOAT32:
        return (dm_normal_format){32, 0, 0};
    case DYNMESH_FLOAT16:
        return (dm_normal_format){16, 0, 0};
    case DYNMESH_SNORM8:
        return (dm_normal_format){8, 127, 0};
    case DYNMESH_SNORM10:
        return (dm_normal_format){10, 511, 0};
    case DYNMESH_SNORM16:
        return (dm_normal_format){16, 32767, 0};
    case DYNMESH_UNORM8:
        return (dm_normal_format){8, 127.5F, 127.5F};
    case DYNMESH_UNORM10:
        return (dm_normal_format){10, 511.5F, 511.5F};
    case DYNMESH_UNORM16:
        return (dm_normal_format){16, 32767.5F, 32767.5F};
    default:
        return (dm_normal_format){0, 0, 0};
    }
}

bool dynmesh__normals_can_store(const dynmesh_attribute *attribute) {
    return attribute->components >= 3 && shade_format(attribute->type).width;
}

// Rounds a value from -1 to 1 to the nearest half-precision float.
static uint32_t shade_half(uint32_t bits) {
    uint32_t sign = bits >> 16 & 0x8000U;
    uint32_t magnitude = bits & 0x7FFFFFFFU;
    if (magnitude < (127U - 14U) << 23) {
        return sign | (uint32_t)lrintf(dm_bits_float(magnitude) * 0x1p24F);
    }
    return sign | (magnitude - ((127U - 15U) << 23) + 0xFFFU + (magnitude >> 13 & 1)) >> 13;
}

// Turns three floats into three narrower components, from the lowest bit.
static void shade_pack(dm_normal_format format, uint32_t normal[3]) {
    uint64_t packed = 0;
    for (uint32_t c = 0; c < 3; c++) {
        // Adding 2^16 keeps the value positive, so that it rounds, and leaves its low bits alone.
        double scaled = (double)dm_bits_float(normal[c]) * format.scale + format.bias + 65536.5;
        uint32_t stored = format.scale > 0 ? (uint32_t)scaled : shade_half(normal[c]);
        packed |= (uint64_t)(stored & ((1U << format.width) - 1)) << (c * format.width);
    }
    memcpy(normal, &packed, sizeof packed);
}

static void shade_encode(const dynmesh_normals *cache, dm_normal_format format, dynmesh_range run) {
    DM_EACH_OF(vertex, run) {
        const double *sum = cache->sums[cache->weld ? cache->vertices[vertex].lead : vertex];
        double squared = sum[0] * sum[0] + sum[1] * sum[1] + sum[2] * sum[2];
        double scale = squared > 0 ? 1 / sqrt(squared) : 0;
        uint32_t *normal = cache->encoded[vertex];
        normal[0] = dm_float_bits((float)(sum[0] * scale));
        normal[1] = dm_float_bits((float)(sum[1] * scale));
        normal[2] = dm_float_bits(squared > 0 ? (float)(sum[2] * scale) : 1.0F);
        if (format.width < 32) {
            shade_pack(format, normal);
        }
    }
}

// ---- Writing -----------------------------------------------------------------------------------

// With 10 bits each, the top two of the word are the fourth component.
#define DM_NORMAL_10_BITS 0x3FFFFFFFU

DM_SPECIALISED bool shade_differs(const unsigned char *stored, const uint32_t normal[3],
                                  uint32_t width) {
    if (width != 10) {
        return memcmp(stored, normal, width * 3 / 8) != 0;
    }
    uint32_t word;
    memcpy(&word, stored, sizeof word);
    return (word & DM_NORMAL_10_BITS) != normal[0];
}

DM_SPECIALISED void shade_store(unsigned char *stored, const uint32_t normal[3], uint32_t width) {
    if (width != 10) {
        memcpy(stored, normal, width * 3 / 8);
        return;
    }
    uint32_t word;
    memcpy(&word, stored, sizeof word);
    word = (word & ~DM_NORMAL_10_BITS) | normal[0];
    memcpy(stored, &word, sizeof word);
}

// Tries it on a blank vertex, which answers for every position format, bit fields too.
bool dynmesh__normals_overlap_positions(const dm_normals_pass *pass) {
    const dynmesh_attribute *attribute = pass->attribute;
    if (attribute->stream != pass->layout->position.stream) {
        return false;
    }
    // A large bias or a small scale would round the difference away.
    dynmesh_layout unscaled = *pass->layout;
    for (int c = 0; c < 3; c++) {
        unscaled.position.scale[c] = 1;
        unscaled.position.bias[c] = 0;
    }
    uint32_t vertex[DYNMESH_MAX_STRIDE / 4];
    const uint32_t ones[3] = {UINT32_MAX, UINT32_MAX, UINT32_MAX};
    const uint32_t ten_bit_ones[3] = {DM_NORMAL_10_BITS};
    uint32_t width = shade_format(attribute->type).width;
    float before[3];
    float after[3];
    memset(vertex, 0, pass->layout->strides[attribute->stream]);
    dynmesh_decode_positions(&unscaled, vertex, 0, 1, before);
    shade_store((unsigned char *)vertex + attribute->offset, width == 10 ? ten_bit_ones : ones,
                width);
    dynmesh_decode_positions(&unscaled, vertex, 0, 1, after);
    return memcmp((const void *)before, (const void *)after, sizeof before) != 0;
}

DM_SPECIALISED bool shade_write_as(const dynmesh_normals *cache, const dm_normals_pass *pass,
                                   dynmesh_range run, uint32_t width) {
    uint32_t(*encoded)[3] = cache->encoded;
    size_t stride = pass->layout->strides[pass->attribute->stream];
    uint32_t end = run.first + run.count;
    for (uint32_t first = run.first, at = first; first < end; first = ++at) {
        while (at < end && shade_differs(pass->normals + at * stride, encoded[at], width)) {
            at++;
        }
        if (at == first) {
            continue;
        }
        unsigned char *to =
            dynmesh_edit_write_vertices(pass->edit, pass->attribute->stream, first, at - first);
        if (!to) {
            return false;
        }
        to += pass->attribute->offset;
        for (uint32_t i = 0; i < at - first; i++) {
            shade_store(to + i * stride, encoded[first + i], width);
        }
    }
    return true;
}

static bool shade_write(const dynmesh_normals *cache, const dm_normals_pass *pass,
                        dynmesh_range run, uint32_t width) {
    switch (width) {
    case 8:
        return shade_write_as(cache, pass, run, 8);
    case 10:
        return shade_write_as(cache, pass, run, 10);
    case 16:
        return shade_write_as(cache, pass, run, 16);
    default:
        return shade_write_as(cache, pass, run, 32);
    }
}

bool dynmesh__normals_shade(dynmesh_normals *cache, const dm_normals_pass *pass) {
    dm_normal_format format = shade_format(pass->attribute->type);
    DM_EACH_RUN(run, &cache->stale_vertices, pass->vertex_count) {
        memset(cache->sums[run.first], 0, run.count * sizeof *cache->sums);
        dm_pick_between(&cache->suspect_vertices, run.first, run.first + run.count);
        cache->counters.vertices_recomputed += run.count;
    }
    for (size_t at = 0; at < cache->border_count; at += 3) {
        shade_sum_border(cache, &cache->border[at]);
    }
    if (cache->border_count && !cache->weld) {
        shade_share_border(cache, pass->vertex_count);
    }
    DM_EACH_RUN(run, &cache->stale_triangles, pass->triangle_count) {
        shade_sum_triangles(cache, run);
    }
    DM_EACH_RUN(run, &cache->stale_vertices, pass->vertex_count) {
        shade_encode(cache, format, run);
    }
    DM_EACH_RUN(run, &cache->suspect_vertices, pass->vertex_count) {
        if (!shade_write(cache, pass, run, format.width)) {
            return false;
        }
    }
    return true;
}
