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
DM_SPECIALISED dm_f4 facing_of(const dm_facing *mesh, const uint32_t vertices[3]) {
    dm_f4 a = facing_point(mesh, vertices[0]);
    dm_f4 u = dm_f4_sub(facing_point(mesh, vertices[1]), a);
    dm_f4 v = dm_f4_sub(facing_point(mesh, vertices[2]), a);
    return dm_f4_sub(dm_f4_mul(u, dm_f4_yzx(v)), dm_f4_mul(dm_f4_yzx(u), v));
}

DM_SPECIALISED void scatter_as(const dm_shading *pass, float (*sums)[4],
                               dynmesh_index_format format) {
    const dm_facing mesh = {pass->view.indices, pass->positions, pass->position_stride};
    for (uint32_t triangle = pass->view.triangle_count; triangle-- > 0;) {
        uint32_t at[3];
        dm_triangle_at(mesh.indices, format, triangle, at);
        if (!dm_is_collapsed(at)) {
            dm_f4 face = facing_of(&mesh, at);
            dm_f4_store(sums[at[0]], dm_f4_add(dm_f4_load(sums[at[0]]), face));
            dm_f4_store(sums[at[1]], dm_f4_add(dm_f4_load(sums[at[1]]), face));
            dm_f4_store(sums[at[2]], dm_f4_add(dm_f4_load(sums[at[2]]), face));
        }
    }
}

static void scatter_faces(const dm_shading *pass, float (*sums)[4]) {
    memset(sums, 0, pass->view.vertex_count * sizeof *sums);
    if (pass->view.layout->index_format == DYNMESH_INDEX_32) {
        scatter_as(pass, sums, DYNMESH_INDEX_32);
    } else {
        scatter_as(pass, sums, pass->view.layout->index_format);
    }
}

DM_SPECIALISED void gather_as(const dm_shading *pass, uint32_t first, uint64_t wanted,
                              float (*sums)[4], dynmesh_index_format format) {
    const dm_facing mesh = {pass->view.indices, pass->positions, pass->position_stride};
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
    if (pass->view.layout->index_format == DYNMESH_INDEX_32) {
        gather_as(pass, first, wanted, sums, DYNMESH_INDEX_32);
    } else {
        gather_as(pass, first, wanted, sums, pass->view.layout->index_format);
    }
}

// Turns sums into unit normals in the usual order. Returns those that floats could not hold.
static uint64_t normalize_sums(uint64_t wanted, float (*sums)[4]) {
    const uint32_t least = (127U - 100U) << 23; // the bits of 2^-100
    const uint32_t most = (127U + 100U) << 23;
    uint64_t failed = 0;
    for (; wanted; wanted &= wanted - 1) {
        float *sum = sums[dm_lowest_bit(wanted)];
        float squared = sum[0] * sum[0] + sum[1] * sum[1] + sum[2] * sum[2];
        if (dm_float_bits(squared) - least > most - least) {
            failed |= wanted & (0 - wanted);
        } else {
            dm_f4_store(sum, dm_f4_mul(dm_f4_yzx(dm_f4_load(sum)), dm_f4_all(1 / sqrtf(squared))));
        }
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
    uint64_t differing = 0;
    for (; wanted; wanted &= wanted - 1) {
        uint32_t i = dm_lowest_bit(wanted);
        differing |= (uint64_t)(memcmp(old + i * stride, (const void *)normals[i], 12) != 0) << i;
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
        for (to += attribute->offset; start < end; start++, to += stride) {
            memcpy(to, normals[start], 12);
        }
        differing &= carried;
    }
    return DYNMESH_OK;
}

// Finishes up to 64 vertices, whose sums are in `normals` unless they are weighted by angle.
static dynmesh_status finish_lone(dm_shading *pass, uint32_t first, uint64_t wanted,
                                  float (*normals)[4]) {
    uint64_t precise = pass->normals->desc.by_angle ? wanted : normalize_sums(wanted, normals);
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

dynmesh_status dynmesh__shade_lone(dm_shading *pass) {
    dynmesh_normals *normals = pass->normals;
    const dm_bitset *stale = &normals->watches[DM_POSITIONS_AND_NORMALS].stale;
    uint32_t count = pass->view.vertex_count;
    uint32_t lone = dm_bitset_count(stale, count) - dm_bitset_count(&normals->handled, count);
    // Gathering computes each triangle three times.
    bool scatters = lone > count / 3 && !normals->desc.by_angle;
    float(*all_sums)[4] = NULL;
    if (scatters) {
        all_sums = dm_list_renew(pass->allocator, &normals->sums, sizeof *all_sums, count);
        if (!all_sums) {
            return DM_SHADING_OUT_OF_MEMORY(pass);
        }
        scatter_faces(pass, all_sums);
    }
    dynmesh_status status = DYNMESH_OK;
    DM_EACH_WORD(word, stale, status ? 0 : count) {
        uint64_t wanted = dm_bitset_word(stale, word, count) & ~normals->handled.words[word];
        float some_sums[64][4];
        if (!scatters && !normals->desc.by_angle) {
            gather_faces(pass, word * 64, wanted, some_sums);
        }
        status = finish_lone(pass, word * 64, wanted,
                             scatters ? all_sums + (size_t)word * 64 : some_sums);
    }
    return status;
}
