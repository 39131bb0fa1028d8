// The normals of vertices that share theirs with no other, which are nearly all.
#include "../base/simd.h"
#include "normals.h"

dm_d3 dynmesh__sum_vertex(const dm_shading *pass, uint32_t vertex) {
    dm_d3 sum = {{0, 0, 0}};
    DM_EACH_CORNER(corner, &pass->surface->lists, vertex) {
        uint32_t vertices[3];
        dm_d3 points[3];
        dm_wedge_at(pass, corner, vertices, points);
        sum = dm_d3_add(sum, dm_weighted_normal(pass, points));
    }
    return sum;
}

// ---- Sums in floats, whose lanes are z, x and y ------------------------------------------------

typedef struct dm_facing {
    const void *indices;
    const unsigned char *positions;
    size_t stride;
} dm_facing;

DM_SPECIALISED dm_f4 facing_point(const dm_facing *mesh, uint32_t vertex) {
    return dm_f4_load3((const float *)(const void *)(mesh->positions + vertex * mesh->stride));
}

// The normal times twice the area.
DM_SPECIALISED dm_f4 facing_between(dm_f4 a, dm_f4 b, dm_f4 c) {
    dm_f4 u = dm_f4_sub(b, a);
    dm_f4 v = dm_f4_sub(c, a);
    // Fast maths would fold a face into its sum, and gathering and scattering would then differ.
    DM_AS_WRITTEN dm_f4 face = dm_f4_sub(dm_f4_mul(u, dm_f4_yzx(v)), dm_f4_mul(dm_f4_yzx(u), v));
    return face;
}

DM_SPECIALISED dm_f4 facing_of(const dm_facing *mesh, const uint32_t vertices[3]) {
    return facing_between(facing_point(mesh, vertices[0]), facing_point(mesh, vertices[1]),
                          facing_point(mesh, vertices[2]));
}

DM_SPECIALISED void scatter_triangle(const dm_facing *mesh, float (*sums)[4],
                                     const uint32_t at[3]) {
    if (!dm_is_collapsed(at)) {
        dm_f4 face = facing_of(mesh, at);
        DM_UNROLL
        for (uint32_t c = 0; c < 3; c++) {
            dm_f4_store(sums[at[c]], dm_f4_add(dm_f4_load(sums[at[c]]), face));
        }
    }
}

DM_SPECIALISED void scatter_as(const dm_shading *pass, float (*sums)[4],
                               dynmesh_index_format format, size_t stride) {
    const dm_facing mesh = {pass->view.indices, pass->positions, stride};
    for (uint32_t triangle = pass->view.triangle_count; triangle-- > 0;) {
        uint32_t at[3];
        dm_triangle_at(mesh.indices, format, triangle, at);
        scatter_triangle(&mesh, sums, at);
    }
}

static void scatter_faces(const dm_shading *pass, float (*sums)[4]) {
    if (pass->view.layout->index_format == DYNMESH_INDEX_32 && pass->position_stride == 12) {
        scatter_as(pass, sums, DYNMESH_INDEX_32, 12);
    } else {
        scatter_as(pass, sums, pass->view.layout->index_format, pass->position_stride);
    }
}

DM_SPECIALISED void gather_as(const dm_shading *pass, uint32_t first, uint64_t wanted,
                              float (*sums)[4], dynmesh_index_format format, size_t stride) {
    const dm_facing mesh = {pass->view.indices, pass->positions, stride};
    const dm_corner_lists lists = pass->surface->lists;
    for (; wanted; wanted &= wanted - 1) {
        uint32_t i = dm_lowest_bit(wanted);
        dm_f4 sum = dm_f4_all(0);
        DM_EACH_CORNER(corner, &lists, first + i) {
            uint32_t at[3];
            dm_triangle_at(mesh.indices, format, corner / 3, at);
            sum = dm_f4_add(sum, facing_of(&mesh, at));
        }
        dm_f4_store(sums[i], sum);
    }
}

static void gather_faces(const dm_shading *pass, uint32_t first, uint64_t wanted,
                         float (*sums)[4]) {
    if (pass->view.layout->index_format == DYNMESH_INDEX_32 && pass->position_stride == 12) {
        gather_as(pass, first, wanted, sums, DYNMESH_INDEX_32, 12);
    } else {
        gather_as(pass, first, wanted, sums, pass->view.layout->index_format,
                  pass->position_stride);
    }
}

// Turns sums into unit normals, four at a time. Returns the wanted ones that floats could not hold.
static uint64_t normalize_sums(uint64_t wanted, float (*sums)[4], float (*normals)[4]) {
    const dm_f4 least = dm_f4_all(0x1p-100F);
    float squares[64];
    uint32_t doubt = 0;
    for (uint32_t i = 0; i < 64; i += 4) {
        if (!(wanted >> i & 15)) {
            continue;
        }
        dm_f4 v[4] = {dm_f4_load(sums[i]), dm_f4_load(sums[i + 1]), dm_f4_load(sums[i + 2]),
                      dm_f4_load(sums[i + 3])};
        dm_f4_transpose(v);
        dm_f4 squared = dm_f4_add(dm_f4_add(dm_f4_mul(v[0], v[0]), dm_f4_mul(v[1], v[1])),
                                  dm_f4_mul(v[2], v[2]));
        dm_f4_store(squares + i, squared);
        doubt |= dm_extreme_lanes(squared);
        dm_f4 scale = dm_f4_div(dm_f4_all(1), dm_f4_sqrt(dm_f4_max(squared, least)));
        dm_f4 n[4] = {dm_f4_mul(v[1], scale), dm_f4_mul(v[2], scale), dm_f4_mul(v[0], scale),
                      scale};
        dm_f4_transpose(n);
        DM_UNROLL
        for (uint32_t k = 0; k < 4; k++) {
            dm_f4_store(normals[i + k], n[k]);
        }
    }
    uint64_t failed = 0;
    for (wanted = doubt ? wanted : 0; wanted; wanted &= wanted - 1) {
        uint32_t bits = dm_float_bits(squares[dm_lowest_bit(wanted)]);
        failed |= bits < DM_LEAST_SQUARE || bits > DM_MOST_SQUARE ? wanted & (0 - wanted) : 0;
    }
    return failed;
}

// ---- Writing -----------------------------------------------------------------------------------

// Asks the edit for whole runs of the normals that differ.
static dynmesh_status write_float_normals(const dm_shading *pass, uint32_t first, uint64_t wanted,
                                          float (*normals)[4]) {
    const dynmesh_attribute *attribute = pass->normal;
    size_t stride = pass->view.layout->strides[attribute->stream];
    const unsigned char *old =
        dm_view_vertex(&pass->view, attribute->stream, first) + attribute->offset;
    uint64_t differing = wanted;
    // Nearly always x and y show that they all differ.
    bool all_differ = wanted == UINT64_MAX;
    if (all_differ) {
        DM_UNROLL
        for (size_t i = 0; i < 64; i++) {
            all_differ &= memcmp(old + i * stride, (const void *)normals[i], 8) != 0;
        }
    }
    for (wanted = all_differ ? 0 : wanted; wanted; wanted &= wanted - 1) {
        size_t i = dm_lowest_bit(wanted);
        if (memcmp(old + i * stride, (const void *)normals[i], 12) == 0) {
            differing ^= (uint64_t)1 << i;
        }
    }
    while (differing) {
        uint32_t start = dm_lowest_bit(differing);
        uint64_t carried = differing + (differing & (0 - differing)); // clears the lowest run
        uint32_t end = carried ? dm_lowest_bit(carried) : 64;
        unsigned char *to = dynmesh_edit_write_vertices(pass->view.edit, attribute->stream,
                                                        first + start, end - start);
        if (!to) {
            return dynmesh_edit_status(pass->view.edit, pass->error);
        }
        to += attribute->offset;
        // Packed normals are stored as four floats, of which the next overwrites the last.
        for (; stride == 12 && start + 1 < end; start++, to += 12) {
            memcpy(to, normals[start], 16);
        }
        for (; start < end; start++, to += stride) {
            memcpy(to, normals[start], 12);
        }
        differing &= carried;
    }
    return DYNMESH_OK;
}

// Finishes up to 64 vertices. Their sums are not used if they are weighted by angle.
static dynmesh_status finish_lone(dm_shading *pass, uint32_t first, uint64_t wanted,
                                  float (*sums)[4]) {
    float normals[64][4];
    uint64_t precise =
        pass->normals->desc.by_angle ? wanted : normalize_sums(wanted, sums, normals);
    dynmesh_status status = DYNMESH_OK;
    if (precise && !dm_surface_keeps(pass->surface, DM_KEEP_LISTS)) {
        status = dynmesh__look_at_edit(pass, DM_KEEP_LISTS);
    }
    for (; precise && !status; precise &= precise - 1) {
        uint32_t i = dm_lowest_bit(precise);
        dynmesh__normal_of_sum(dynmesh__sum_vertex(pass, first + i), normals[i]);
    }
    if (!status && pass->normal->type == DYNMESH_FLOAT32) {
        return write_float_normals(pass, first, wanted, normals);
    }
    for (; wanted && !status; wanted &= wanted - 1) {
        uint32_t i = dm_lowest_bit(wanted);
        status = dynmesh__write_direction(pass, pass->normal, first + i, normals[i]);
    }
    return status;
}

// The first `sums.count` sums are zero between calls. Each is zeroed while it is in the cache.
static dynmesh_status shade_by_scattering(dm_shading *pass, const dm_bitset *stale) {
    dynmesh_normals *normals = pass->normals;
    uint32_t count = pass->view.vertex_count;
    uint32_t words = (count + 63) / 64;
    float(*sums)[4] = normals->sums.items;
    if (normals->sums.count < (size_t)words * 64) {
        sums = dm_list_renew(pass->allocator, &normals->sums, sizeof *sums, (size_t)words * 64);
        if (!sums) {
            return DM_SHADING_OUT_OF_MEMORY(pass);
        }
        memset(sums, 0, normals->sums.count * sizeof *sums);
    }
    scatter_faces(pass, sums);
    dynmesh_status status = DYNMESH_OK;
    for (uint32_t word = 0; word < words; word++, sums += 64) {
        uint64_t wanted = dm_bitset_word(stale, word, count) & ~normals->handled.words[word];
        status = status || !wanted ? status : finish_lone(pass, word * 64, wanted, sums);
        DM_UNROLL
        for (uint32_t i = 0; i < 64; i++) {
            dm_f4_store(sums[i], dm_f4_all(0));
        }
    }
    return status;
}

dynmesh_status dynmesh__shade_lone(dm_shading *pass) {
    dynmesh_normals *normals = pass->normals;
    const dm_bitset *stale = &normals->watches[DM_POSITIONS_AND_NORMALS].stale;
    uint32_t count = pass->view.vertex_count;
    uint32_t lone = dm_bitset_count(stale, count) - dm_bitset_count(&normals->handled, count);
    // Gathering computes each triangle three times.
    if (lone > count / 3 && !normals->desc.by_angle) {
        return shade_by_scattering(pass, stale);
    }
    float sums[64][4] = {{0}};
    dynmesh_status status = DYNMESH_OK;
    DM_EACH_WORD(word, stale, status ? 0 : count) {
        uint64_t wanted = dm_bitset_word(stale, word, count) & ~normals->handled.words[word];
        // The old normals load while the new ones are summed.
        for (uint64_t rest = wanted & 0x1111111111111111U; rest; rest &= rest - 1) {
            dm_prefetch(
                dm_view_vertex(&pass->view, pass->normal->stream, word * 64 + dm_lowest_bit(rest)),
                1);
        }
        if (!normals->desc.by_angle) {
            gather_faces(pass, word * 64, wanted, sums);
        }
        status = finish_lone(pass, word * 64, wanted, sums);
    }
    return status;
}
