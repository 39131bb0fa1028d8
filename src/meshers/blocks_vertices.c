// Writing a mesh of blocks' quads as vertices and indices, in the edit's layout.
#include "blocks.h"

#include "../base/simd.h"
#include "../surface/attributes.h"

#define DM_QUAD_BATCH 32U // so that vertices stay in the cache while each attribute is written

enum { DM_TRAIT_MATERIAL, DM_TRAIT_FACE, DM_TRAIT_OCCLUSION, DM_TRAIT_COUNT };

typedef struct dm_quad_writer {
    dm_meshing *job;
    const dynmesh_block_kind *kinds;
    const dynmesh_attribute *normal, *texcoord, *traits; // any may be NULL
    dynmesh_bit_field fields[DM_TRAIT_COUNT];
    uint32_t highest_material; // that the vertex holds
    unsigned char *streams[DYNMESH_MAX_STREAMS];
} dm_quad_writer;

static inline uint32_t quad_face(const dm_block_quad *quad) {
    return (uint32_t)(quad->high >> DM_QUAD_FACE_BIT);
}

static inline uint32_t quad_material(const dynmesh_block_kind *kinds, const dm_block_quad *quad) {
    const uint32_t id = (uint32_t)(quad->low >> DM_QUAD_ID_BIT);
    return kinds ? kinds[id].material : id;
}

// A quad's first corner has the high coordinate along the axes that are set in `first`. The others
// are reached by changing to the opposite coordinate along `u`, `v` or both.
typedef struct dm_corner_masks {
    uint64_t first, u, v;
} dm_corner_masks;

// `axes` has the bits of a word that hold each coordinate.
static void mask_corners(const uint64_t axes[3], dm_corner_masks masks[6]) {
    for (uint32_t face = 0; face < 6; face++) {
        const uint64_t u = axes[dm_face_u[face] / 2];
        const uint64_t v = axes[dm_face_v[face] / 2];
        masks[face] =
            (dm_corner_masks){(face % 2 ? axes[face / 2] : 0) | (dm_face_u[face] % 2 ? 0 : u) |
                                  (dm_face_v[face] % 2 ? 0 : v),
                              u, v};
    }
}

static inline void find_quad_corners(uint64_t low, uint64_t high, const dm_corner_masks *masks,
                                     uint64_t corners[4]) {
    const uint64_t change = low ^ high;
    corners[0] = low ^ (change & masks->first);
    corners[1] = corners[0] ^ (change & masks->u);
    corners[2] = corners[1] ^ (change & masks->v);
    corners[3] = corners[0] ^ (change & masks->v);
}

static void encode_face_normal(const dynmesh_attribute *normal, uint32_t face, void *vertex) {
    float value[4] = {0};
    value[face / 2] = face % 2 ? 1 : -1;
    dynmesh__encode_attribute(normal, value, 4, vertex);
}

// ---- Checking the layout -----------------------------------------------------------------------

static const dynmesh_attribute *first_attribute_of(const dynmesh_layout *layout,
                                                   dynmesh_semantic semantic) {
    for (uint32_t a = 0; a < DYNMESH_MAX_ATTRIBUTES && layout->attributes[a].semantic; a++) {
        if (layout->attributes[a].semantic == semantic) {
            return &layout->attributes[a];
        }
    }
    return NULL;
}

// Where a coordinate is in the vertex.
static dynmesh_bit_field coordinate_field(const dynmesh_position *position, uint32_t axis) {
    const uint32_t start = position->offset * 8U;
    if (position->type == DYNMESH_INT_BITS || position->type == DYNMESH_UINT_BITS) {
        return (dynmesh_bit_field){(uint16_t)(start + position->first_bit[axis]),
                                   position->bit_count[axis]};
    }
    const dynmesh_attribute one = {.type = position->type, .components = 1};
    const bool tens = position->type == DYNMESH_SNORM10 || position->type == DYNMESH_UNORM10;
    const uint32_t width = tens ? 10 : 8 * dynmesh__attribute_size(&one);
    return (dynmesh_bit_field){(uint16_t)(start + axis * width), (uint16_t)width};
}

static bool bit_fields_overlap(dynmesh_bit_field a, dynmesh_bit_field b) {
    return dm_max(a.first_bit, b.first_bit) <
           dm_min((uint32_t)a.first_bit + a.bit_count, (uint32_t)b.first_bit + b.bit_count);
}

static dynmesh_status check_trait_field(const dm_quad_writer *writer, uint32_t trait) {
    static const char names[DM_TRAIT_COUNT][10] = {"material", "face", "occlusion"};
    static const uint8_t least[DM_TRAIT_COUNT] = {1, 3, 2};
    const dynmesh_layout *layout = writer->job->layout;
    const dynmesh_bit_field field = writer->fields[trait];
    const uint32_t room = 8 * layout->strides[layout->position.stream];
    if (field.bit_count < least[trait] || field.bit_count > 32 ||
        (uint32_t)field.first_bit + field.bit_count > room) {
        return DM_FAIL(&writer->job->cause, DYNMESH_BAD_LAYOUT,
                       "%s_bits has %u bits from bit %u, but needs %u to 32 of the vertex's %u",
                       names[trait], field.bit_count, field.first_bit, least[trait], room);
    }
    const dynmesh_attribute *written[3] = {writer->normal, writer->texcoord, writer->traits};
    for (uint32_t i = 0; i < 3; i++) {
        const dynmesh_attribute *other = written[i];
        if (bit_fields_overlap(field, coordinate_field(&layout->position, i)) ||
            (i < trait && bit_fields_overlap(field, writer->fields[i])) ||
            (other && other->stream == layout->position.stream &&
             bit_fields_overlap(
                 field, (dynmesh_bit_field){(uint16_t)(8 * other->offset),
                                            (uint16_t)(8 * dynmesh__attribute_size(other))}))) {
            return DM_FAIL(&writer->job->cause, DYNMESH_BAD_LAYOUT,
                           "%s_bits overlaps the position, an attribute or another bit field",
                           names[trait]);
        }
    }
    return DYNMESH_OK;
}

static dynmesh_status check_quad_layout(dm_quad_writer *writer) {
    dm_meshing *job = writer->job;
    const dynmesh_type type = writer->traits ? writer->traits->type : DYNMESH_FLOAT32;
    if (type > DYNMESH_UINT32) {
        return DM_FAIL(&job->cause, DYNMESH_BAD_LAYOUT,
                       "the first DYNMESH_CUSTOM attribute is to hold whole numbers, so its type "
                       "cannot be a normalized one");
    }
    writer->highest_material = type == DYNMESH_FLOAT32   ? UINT16_MAX
                               : type == DYNMESH_FLOAT16 ? 2048
                                                         : dynmesh__highest_stored(type);
    const uint32_t bits = writer->fields[DM_TRAIT_MATERIAL].bit_count;
    if (bits && bits < 16) {
        writer->highest_material = dm_min(writer->highest_material, (1U << bits) - 1);
    }
    for (uint32_t trait = 0; trait < DM_TRAIT_COUNT; trait++) {
        if (writer->fields[trait].bit_count && check_trait_field(writer, trait)) {
            return job->cause.status;
        }
    }
    unsigned char vertex[DYNMESH_MAX_STRIDE];
    memset(vertex, 0, job->layout->strides[job->layout->position.stream]);
    const float ends[2][3] = {{0},
                              {(float)job->counts[0] * job->size, (float)job->counts[1] * job->size,
                               (float)job->counts[2] * job->size}};
    if (!dynmesh__encode_position(job->layout, ends[0], vertex) ||
        !dynmesh__encode_position(job->layout, ends[1], vertex)) {
        return DM_FAIL(&job->cause, DYNMESH_BAD_LAYOUT,
                       "the layout's position does not reach from 0 to x %g, y %g, z %g",
                       (double)ends[1][0], (double)ends[1][1], (double)ends[1][2]);
    }
    return DYNMESH_OK;
}

static dynmesh_status check_quad_materials(const dm_quad_writer *writer, const dm_list *list) {
    const dm_block_quad *quads = list->items;
    for (size_t i = 0; i < list->count; i++) {
        const uint32_t material = quad_material(writer->kinds, &quads[i]);
        if (material > writer->highest_material) {
            const uint64_t low = quads[i].low;
            return DM_FAIL(&writer->job->cause, DYNMESH_BAD_LAYOUT,
                           "material %u is at x %u, y %u, z %u, but the vertex holds only up to %u",
                           material, dm_quad_lane(low, 0), dm_quad_lane(low, 1),
                           dm_quad_lane(low, 2), writer->highest_material);
        }
    }
    return DYNMESH_OK;
}

static bool all_materials_fit(const dm_blocks *blocks, uint32_t highest) {
    const dynmesh_block_kind *kinds = blocks->desc->kinds;
    uint32_t most = kinds ? 0 : blocks->highest_id;
    for (uint32_t id = 1; kinds && id <= blocks->highest_id; id++) {
        most = dm_max(most, kinds[id].material);
    }
    return most <= highest;
}

// ---- Vertices that fit in a word ---------------------------------------------------------------

// Such a vertex is a sum of whole numbers, each times the value of the lowest bit of its places.
typedef struct dm_vertex_packing {
    uint64_t axes[3];
    uint64_t traits[DM_TRAIT_COUNT];
    uint64_t faces[6]; // the face's number and normal, ready packed
    dm_corner_masks masks[6];
} dm_vertex_packing;

static bool plan_vertex_packing(const dm_quad_writer *writer, dm_vertex_packing *packing) {
    const dynmesh_layout *layout = writer->job->layout;
    const dynmesh_position *position = &layout->position;
    const dynmesh_attribute *traits = writer->traits;
    if (layout->strides[0] > 8 || layout->strides[1] || writer->texcoord ||
        (traits && !dm_is_plain_integer(traits->type)) ||
        !(dm_is_plain_integer(position->type) || position->type >= DYNMESH_INT_BITS)) {
        return false;
    }
    uint64_t axes[3];
    for (uint32_t i = 0; i < 3; i++) {
        if (position->scale[i] != writer->job->size || position->bias[i] != 0) {
            return false;
        }
        const dynmesh_bit_field field = coordinate_field(position, i);
        packing->axes[i] = (uint64_t)1 << field.first_bit;
        axes[i] = (((uint64_t)1 << field.bit_count) - 1) << field.first_bit;
        packing->traits[i] =
            writer->fields[i].bit_count ? (uint64_t)1 << writer->fields[i].first_bit : 0;
        if (traits && i < traits->components) {
            const uint32_t size = dynmesh__attribute_size(traits) / traits->components;
            packing->traits[i] |= (uint64_t)1 << 8 * (traits->offset + i * size);
        }
    }
    mask_corners(axes, packing->masks);
    for (uint32_t face = 0; face < 6; face++) {
        packing->faces[face] = face * packing->traits[DM_TRAIT_FACE];
        if (writer->normal) {
            encode_face_normal(writer->normal, face, &packing->faces[face]);
        }
    }
    return true;
}

static inline uint64_t pack_quad_corner(const dm_vertex_packing *packing, uint64_t lanes) {
    return dm_quad_lane(lanes, 0) * packing->axes[0] + dm_quad_lane(lanes, 1) * packing->axes[1] +
           dm_quad_lane(lanes, 2) * packing->axes[2];
}

DM_SPECIALISED void pack_quads(dm_vertex_packing packing, const dynmesh_block_kind *kinds,
                               const dm_block_quad *quads, size_t count, size_t stride, bool shaded,
                               unsigned char *to) {
    for (size_t i = 0; i < count; i++) {
        const dm_block_quad quad = quads[i];
        const uint32_t face = quad_face(&quad);
        const uint64_t shared =
            packing.faces[face] + quad_material(kinds, &quad) * packing.traits[DM_TRAIT_MATERIAL];
        uint64_t corners[4];
        find_quad_corners(pack_quad_corner(&packing, quad.low) + shared,
                          pack_quad_corner(&packing, quad.high), &packing.masks[face], corners);
        DM_UNROLL
        for (uint32_t c = 0; c < 4; c++, to += stride) {
            const uint64_t vertex =
                corners[c] +
                (shaded ? dm_quad_occlusion(&quad, c) * packing.traits[DM_TRAIT_OCCLUSION] : 0);
            memcpy(to, &vertex, stride);
        }
    }
}

static void write_packed_quads(const dm_quad_writer *writer, const dm_vertex_packing *packing,
                               const dm_list *list, size_t first, bool shaded) {
    const size_t stride = writer->job->layout->strides[0];
    unsigned char *to = writer->streams[0] + 4 * first * stride;
    if (stride == 4 && shaded) {
        pack_quads(*packing, writer->kinds, list->items, list->count, 4, true, to);
    } else if (stride == 4) {
        pack_quads(*packing, writer->kinds, list->items, list->count, 4, false, to);
    } else if (shaded) {
        pack_quads(*packing, writer->kinds, list->items, list->count, 8, true, to);
    } else {
        pack_quads(*packing, writer->kinds, list->items, list->count, 8, false, to);
    }
}

// ---- Any other vertices ------------------------------------------------------------------------

typedef struct dm_quad_batch {
    const dm_block_quad *quads;
    size_t first, count; // among all the mesh's quads
} dm_quad_batch;

static unsigned char *batch_vertices(const dm_quad_writer *writer, dm_quad_batch batch,
                                     uint32_t stream, size_t *stride) {
    *stride = writer->job->layout->strides[stream];
    return writer->streams[stream] + 4 * batch.first * *stride;
}

DM_SPECIALISED dm_f4 quad_lanes_as_floats(uint64_t word) {
#ifdef DM_F4_SSE2
    return _mm_cvtepi32_ps(
        _mm_unpacklo_epi16(_mm_set_epi64x(0, (long long)word), _mm_setzero_si128()));
#else
    return dm_f4_of((float)dm_quad_lane(word, 0), (float)dm_quad_lane(word, 1),
                    (float)dm_quad_lane(word, 2), 0);
#endif
}

DM_SPECIALISED void write_quad_positions(const dm_quad_writer *writer, dm_quad_batch batch,
                                         bool plain) {
    // By face, in the box's extents: from its low corner to the quad's first, then u, then v.
    static const float steps[6][3][4] = {
        {{0, 0, 0}, {0, 0, 1}, {0, 1, 0}},  {{1, 0, 1}, {0, 0, -1}, {0, 1, 0}},
        {{0, 0, 0}, {1, 0, 0}, {0, 0, 1}},  {{0, 1, 1}, {1, 0, 0}, {0, 0, -1}},
        {{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}}, {{0, 0, 1}, {1, 0, 0}, {0, 1, 0}}};
    const dynmesh_layout *layout = writer->job->layout;
    const size_t offset = layout->position.offset;
    const dm_f4 size = dm_f4_all(writer->job->size);
    size_t stride;
    unsigned char *to = batch_vertices(writer, batch, layout->position.stream, &stride);
    for (size_t i = 0; i < batch.count; i++) {
        const dm_block_quad quad = batch.quads[i];
        const dm_f4 low = quad_lanes_as_floats(quad.low);
        const dm_f4 extent = dm_f4_sub(quad_lanes_as_floats(quad.high), low);
        const float(*step)[4] = steps[quad_face(&quad)];
        const dm_f4 start = dm_f4_add(low, dm_f4_mul(extent, dm_f4_load(step[0])));
        const dm_f4 right = dm_f4_add(start, dm_f4_mul(extent, dm_f4_load(step[1])));
        const dm_f4 up = dm_f4_mul(extent, dm_f4_load(step[2]));
        const dm_f4 corners[4] = {start, right, dm_f4_add(right, up), dm_f4_add(start, up)};
        DM_UNROLL
        for (uint32_t c = 0; c < 4; c++, to += stride) {
            float xyz[4];
            dm_f4_store(xyz, dm_f4_mul(corners[c], size));
            if (plain) {
                memcpy(to + offset, xyz, 3 * sizeof *xyz);
            } else {
                (void)dynmesh__encode_position(layout, xyz, to);
            }
        }
    }
}

// `normals` has the attribute's bytes for each face.
DM_SPECIALISED void write_quad_normals(const dm_quad_writer *writer, dm_quad_batch batch,
                                       const unsigned char *normals, size_t size) {
    size_t stride;
    unsigned char *to = batch_vertices(writer, batch, writer->normal->stream, &stride);
    const size_t offset = writer->normal->offset;
    for (size_t i = 0; i < batch.count; i++) {
        unsigned char normal[16];
        memcpy(normal, normals + sizeof normal * quad_face(&batch.quads[i]), size);
        DM_UNROLL
        for (uint32_t c = 0; c < 4; c++, to += stride) {
            memcpy(to + offset, normal, size);
        }
    }
}

static void write_quad_texcoords(const dm_quad_writer *writer, dm_quad_batch batch) {
    const dynmesh_attribute place = *writer->texcoord;
    const bool plain = place.type == DYNMESH_FLOAT32 && place.components >= 2;
    size_t stride;
    unsigned char *to = batch_vertices(writer, batch, place.stream, &stride);
    for (size_t i = 0; i < batch.count; i++) {
        const uint32_t face = quad_face(&batch.quads[i]);
        const uint64_t extent = batch.quads[i].high - batch.quads[i].low;
        const float u = (float)dm_quad_lane(extent, dm_face_u[face] / 2U);
        const float v = (float)dm_quad_lane(extent, dm_face_v[face] / 2U);
        DM_UNROLL
        for (uint32_t c = 0; c < 4; c++, to += stride) {
            const float uv[2] = {c == 1 || c == 2 ? u : 0, c >= 2 ? v : 0};
            if (plain) {
                memcpy(to + place.offset, &uv[0], sizeof *uv);
                memcpy(to + place.offset + sizeof *uv, &uv[1], sizeof *uv);
            } else {
                dynmesh__encode_attribute(writer->texcoord, (const float[2]){uv[0], uv[1]}, 2, to);
            }
        }
    }
}

static void write_quad_traits(const dm_quad_writer *writer, dm_quad_batch batch) {
    const dynmesh_attribute place = *writer->traits;
    const bool bytes = place.type == DYNMESH_UINT8 && place.components == 4;
    size_t stride;
    unsigned char *to = batch_vertices(writer, batch, place.stream, &stride);
    for (size_t i = 0; i < batch.count; i++) {
        const dm_block_quad quad = batch.quads[i];
        const uint32_t material = quad_material(writer->kinds, &quad);
        DM_UNROLL
        for (uint32_t c = 0; c < 4; c++, to += stride) {
            const uint32_t occlusion = dm_quad_occlusion(&quad, c);
            if (bytes) {
                const uint32_t word = material | quad_face(&quad) << 8 | occlusion << 16;
                memcpy(to + place.offset, &word, sizeof word);
            } else {
                const float value[3] = {(float)material, (float)quad_face(&quad), (float)occlusion};
                dynmesh__encode_attribute(writer->traits, value, 3, to);
            }
        }
    }
}

static void write_quad_field(const dm_quad_writer *writer, dm_quad_batch batch, uint32_t trait) {
    const uint32_t first_bit = writer->fields[trait].first_bit;
    size_t stride;
    unsigned char *to =
        batch_vertices(writer, batch, writer->job->layout->position.stream, &stride);
    for (size_t i = 0; i < 4 * batch.count; i++, to += stride) {
        const dm_block_quad *quad = &batch.quads[i / 4];
        const uint32_t values[DM_TRAIT_COUNT] = {quad_material(writer->kinds, quad),
                                                 quad_face(quad),
                                                 dm_quad_occlusion(quad, (uint32_t)(i % 4))};
        unsigned char *byte = to + first_bit / 8;
        for (uint32_t bits = values[trait] << first_bit % 8; bits; bits >>= 8) {
            *byte++ |= (unsigned char)bits;
        }
    }
}

static void write_any_quads(const dm_quad_writer *writer, const dm_list *list, size_t first) {
    unsigned char normals[6 * 16] = {0};
    const size_t normal_size = writer->normal ? dynmesh__attribute_size(writer->normal) : 0;
    for (uint32_t face = 0; writer->normal && face < 6; face++) {
        dynmesh_attribute alone = *writer->normal;
        alone.offset = (uint16_t)(16 * face);
        encode_face_normal(&alone, face, normals);
    }
    for (size_t done = 0; done < list->count; done += DM_QUAD_BATCH) {
        const dm_quad_batch batch = {(const dm_block_quad *)list->items + done, first + done,
                                     dm_min((uint32_t)(list->count - done), DM_QUAD_BATCH)};
        for (uint32_t s = 0; s < DYNMESH_MAX_STREAMS && writer->streams[s]; s++) {
            size_t stride;
            unsigned char *vertices = batch_vertices(writer, batch, s, &stride);
            memset(vertices, 0, 4 * batch.count * stride);
        }
        if (dm_has_plain_positions(writer->job->layout)) {
            write_quad_positions(writer, batch, true);
        } else {
            write_quad_positions(writer, batch, false);
        }
        if (normal_size == 12) {
            write_quad_normals(writer, batch, normals, 12);
        } else if (normal_size) {
            write_quad_normals(writer, batch, normals, normal_size);
        }
        if (writer->texcoord) {
            write_quad_texcoords(writer, batch);
        }
        if (writer->traits) {
            write_quad_traits(writer, batch);
        }
        for (uint32_t trait = 0; trait < DM_TRAIT_COUNT; trait++) {
            if (writer->fields[trait].bit_count) {
                write_quad_field(writer, batch, trait);
            }
        }
    }
}

// ---- Indices -----------------------------------------------------------------------------------

// A quad is cut along its less occluded diagonal. That keeps a corner's shadow in that corner,
// whichever way the quad is turned.
DM_SPECIALISED void write_quad_indices(const dm_list *list, size_t first, size_t size, bool shaded,
                                       unsigned char *indices) {
    static const uint16_t narrow[2][6] = {{0, 1, 2, 0, 2, 3}, {1, 2, 3, 1, 3, 0}};
    static const uint32_t broad[2][6] = {{0, 1, 2, 0, 2, 3}, {1, 2, 3, 1, 3, 0}};
    const dm_block_quad *quads = list->items;
    const uint64_t each = size == 2 ? 0x0001000100010001U : 0x0000000100000001U;
    for (size_t i = 0, count = list->count; i < count; i++) {
        const dm_block_quad *quad = &quads[i];
        const bool turn = shaded && dm_quad_occlusion(quad, 0) + dm_quad_occlusion(quad, 2) >
                                        dm_quad_occlusion(quad, 1) + dm_quad_occlusion(quad, 3);
        const unsigned char *order =
            size == 2 ? (const void *)narrow[turn] : (const void *)broad[turn];
        DM_UNROLL
        for (size_t at = 0; at < 6 * size; at += 8) { // several indices to an addition
            const size_t part = 6 * size - at < 8 ? 4 : 8;
            uint64_t word = 0;
            memcpy(&word, order + at, part);
            word += 4 * (first + i) * each;
            memcpy(indices + 6 * size * (first + i) + at, &word, part);
        }
    }
}

static void write_quad_list(const dm_quad_writer *writer, const dm_list *list, size_t first,
                            bool shaded, unsigned char *indices) {
    dm_vertex_packing packing;
    if (plan_vertex_packing(writer, &packing)) {
        write_packed_quads(writer, &packing, list, first, shaded);
    } else {
        write_any_quads(writer, list, first);
    }
    if (writer->job->layout->index_format == DYNMESH_INDEX_32) {
        write_quad_indices(list, first, 4, shaded, indices);
    } else {
        write_quad_indices(list, first, 2, shaded, indices);
    }
}

dynmesh_status dynmesh__write_quads(dm_blocks *blocks) {
    dm_meshing *job = &blocks->job;
    const dynmesh_blocks_desc *desc = blocks->desc;
    const dm_list *opaque = &blocks->quads[DYNMESH_OPAQUE_BLOCKS];
    const dm_list *clear = &blocks->quads[DYNMESH_TRANSPARENT_BLOCKS];
    const uint64_t count = (uint64_t)opaque->count + clear->count;
    if (dynmesh__size_mesh(job, 4 * count, 6 * count)) {
        return job->cause.status;
    }
    dm_quad_writer writer = {
        .job = job,
        .kinds = desc->kinds,
        .normal = first_attribute_of(job->layout, DYNMESH_NORMAL),
        .texcoord = first_attribute_of(job->layout, DYNMESH_TEXCOORD),
        .traits = first_attribute_of(job->layout, DYNMESH_CUSTOM),
        .fields = {desc->material_bits, desc->face_bits, desc->occlusion_bits}};
    if (desc->occlusion && !desc->occlusion_bits.bit_count &&
        !(writer.traits && writer.traits->components > DM_TRAIT_OCCLUSION)) {
        return DM_FAIL(&job->cause, DYNMESH_BAD_LAYOUT,
                       "occlusion needs occlusion_bits, or a DYNMESH_CUSTOM of 3 components");
    }
    if (check_quad_layout(&writer) ||
        (!all_materials_fit(blocks, writer.highest_material) &&
         (check_quad_materials(&writer, opaque) || check_quad_materials(&writer, clear)))) {
        return job->cause.status;
    }
    const uint32_t split = 6 * (uint32_t)opaque->count;
    const dynmesh_submesh submeshes[2] = {
        {.count = split, .tag = DYNMESH_OPAQUE_BLOCKS},
        {.first = split, .count = 6 * (uint32_t)clear->count, .tag = DYNMESH_TRANSPARENT_BLOCKS}};
    (void)dynmesh_edit_set_submeshes(job->edit, submeshes, 2);
    for (uint32_t s = 0; count && s < DYNMESH_MAX_STREAMS && job->layout->strides[s]; s++) {
        writer.streams[s] = dynmesh_edit_overwrite_vertices(job->edit, s, 0, 4 * (uint32_t)count);
    }
    unsigned char *indices =
        count ? dynmesh_edit_overwrite_indices(job->edit, 0, 6 * (uint32_t)count) : NULL;
    if (!dynmesh_edit_status(job->edit, &job->cause) && indices && writer.streams[0]) {
        write_quad_list(&writer, opaque, 0, desc->occlusion, indices);
        write_quad_list(&writer, clear, opaque->count, false, indices);
    }
    return job->cause.status;
}
