#include "blocks_model.h"

#include "support/random.h"
#include "support/test.h"

#include <dynmesh/surface.h>
#include <math.h>

// ---- Chunks ------------------------------------------------------------------------------------

size_t place_of(const chunk *c, const int at[3]) {
    return ((size_t)(at[2] + 1) * (c->counts[1] + 2) + at[1] + 1) * (c->counts[0] + 2) + at[0] + 1;
}

size_t place_count(const chunk *c) {
    return place_of(c, c->counts) + 1;
}

bool is_inside(const chunk *c, const int at[3]) {
    return at[0] >= 0 && at[1] >= 0 && at[2] >= 0 && at[0] < c->counts[0] && at[1] < c->counts[1] &&
           at[2] < c->counts[2];
}

void block_at(const chunk *c, size_t place, int at[3]) {
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = (int)(place % (c->counts[axis] + 2)) - 1;
        place /= c->counts[axis] + 2;
    }
}

chunk chunk_of_air(int x, int y, int z) {
    chunk c = {.counts = {x, y, z}, .desc.cells = {.counts = {x, y, z}, .widen = true}};
    c.ids = calloc(place_count(&c), sizeof *c.ids);
    require(c.ids);
    return c;
}

void use_kinds(chunk *c, const dynmesh_block_kind *kinds) {
    c->desc.kinds = kinds;
    c->desc.kind_count = kinds ? KINDS : 0;
}

void lay_out(chunk *c, dynmesh_type type, int margin, int first, size_t gap) {
    const size_t width = type == DYNMESH_UINT16 ? 2 : 1;
    dynmesh_samples *samples = &c->desc.blocks;
    *samples = (dynmesh_samples){.type = type, .margin = margin};
    size_t size = width + gap;
    for (int i = 0; i < 3; i++) {
        samples->strides[(first + i) % 3] = size;
        size *= c->counts[(first + i) % 3] + 2 * margin;
    }
    free(c->array);
    samples->data = c->array = malloc(size);
    require(c->array);
    memset(c->array, 0xEE, size);
    for (size_t place = 0; place < place_count(c); place++) {
        int at[3];
        block_at(c, place, at);
        if (!margin && !is_inside(c, at)) {
            c->ids[place] = AIR;
            continue;
        }
        size_t offset = 0;
        for (int axis = 0; axis < 3; axis++) {
            offset += (at[axis] + margin) * samples->strides[axis];
        }
        memcpy(c->array + offset, &c->ids[place], width);
    }
    if (!first && !gap) {
        memset(samples->strides, 0, sizeof samples->strides);
    }
}

void free_chunk(chunk *c) {
    free(c->ids);
    free(c->array);
}

void fill_terrain(chunk *c, const int origin[3], int sea, uint32_t noise, uint64_t seed) {
    for (size_t place = 0; place < place_count(c); place++) {
        int at[3];
        block_at(c, place, at);
        const int x = at[0] + origin[0];
        const int y = at[1] + origin[1];
        const int z = at[2] + origin[2];
        const int height = sea + (int)(4 * sin(x * 0.3 + (double)seed) + 3 * cos(z * 0.4));
        rng r = {seed + (uint64_t)(x + 1000 * y + 1000000 * z)};
        c->ids[place] = noise && random_one_in(&r, noise) ? random_below(&r, KINDS)
                        : y < height - 3                  ? STONE
                        : y < height - 1                  ? DIRT
                        : y < height                      ? GRASS
                        : y < sea                         ? WATER
                                                          : AIR;
    }
}

// ---- The model ---------------------------------------------------------------------------------

bool is_opaque_id(const chunk *c, uint32_t id) {
    return id && !(c->desc.kinds && c->desc.kinds[id].transparent);
}

static uint32_t material_of(const chunk *c, uint32_t id) {
    return c->desc.kinds ? c->desc.kinds[id].material : id;
}

static size_t place_in_front(const chunk *c, const int at[3], int face) {
    int front[3] = {at[0], at[1], at[2]};
    front[face / 2] += face % 2 ? 1 : -1;
    return place_of(c, front);
}

static bool face_shows(const chunk *c, const int at[3], int face) {
    const uint32_t id = c->ids[place_of(c, at)];
    const uint32_t front = c->ids[place_in_front(c, at, face)];
    return id && front != id && !is_opaque_id(c, front);
}

// At the corner of a block's face that is at `point`.
static int occlusion_at(const chunk *c, const int at[3], int face, const int point[3]) {
    if (!c->desc.occlusion || !is_opaque_id(c, c->ids[place_of(c, at)])) {
        return 0;
    }
    bool solid[4] = {false};
    for (int i = 1; i < 4; i++) {
        int other[3] = {at[0], at[1], at[2]};
        for (int k = 0; k < 2; k++) {
            const int axis = (face / 2 + 1 + k) % 3;
            other[axis] += i >> k & 1 ? 2 * (point[axis] - at[axis]) - 1 : 0;
        }
        solid[i] = is_opaque_id(c, c->ids[place_in_front(c, other, face)]);
    }
    return solid[1] && solid[2] ? 3 : solid[1] + solid[2] + solid[3];
}

// ---- Reading a mesh back -----------------------------------------------------------------------

typedef struct corner {
    int at[3];
    int traits[3]; // material, face and occlusion
    float normal[4], uv[4];
} corner;

static corner read_corner(const format *f, const dynmesh_snapshot *now, uint32_t vertex) {
    corner result = {.normal = {9}, .uv = {-1}};
    const uint32_t stream = now->layout.position.stream;
    float xyz[3];
    dynmesh_decode_positions(&now->layout, now->vertices[stream], vertex, 1, xyz);
    const uint8_t *bytes =
        (const uint8_t *)now->vertices[stream] + (size_t)vertex * now->layout.strides[stream];
    for (int i = 0; i < 3; i++) {
        result.at[i] = (int)(xyz[i] / f->size);
        require((float)result.at[i] * f->size == xyz[i]);
        for (int bit = 0; bit < f->fields[i].bit_count; bit++) {
            const int from = f->fields[i].first_bit + bit;
            result.traits[i] |= (bytes[from / 8] >> from % 8 & 1) << bit;
        }
    }
    for (uint32_t a = 0; now->layout.attributes[a].semantic; a++) {
        const dynmesh_semantic semantic = now->layout.attributes[a].semantic;
        float value[4];
        assert_ok(dynmesh_read_attribute(now, a, vertex, 1, value, NULL));
        for (int i = 0; i < 3; i++) {
            result.normal[i] = semantic == DYNMESH_NORMAL ? value[i] : result.normal[i];
            result.uv[i] = semantic == DYNMESH_TEXCOORD ? value[i] : result.uv[i];
            result.traits[i] = semantic == DYNMESH_CUSTOM ? (int)value[i] : result.traits[i];
        }
    }
    return result;
}

static uint32_t index_at(const dynmesh_snapshot *now, size_t i) {
    return now->layout.index_format == DYNMESH_INDEX_16 ? ((const uint16_t *)now->indices)[i]
                                                        : ((const uint32_t *)now->indices)[i];
}

static int distance_between(const corner *a, const corner *b) {
    return abs(a->at[0] - b->at[0]) + abs(a->at[1] - b->at[1]) + abs(a->at[2] - b->at[2]);
}

// Two triangles that face outwards, each with half the area, and cut along the lighter diagonal.
static void check_triangles(const dynmesh_snapshot *now, uint32_t quad, const corner corners[4]) {
    const int face = corners[0].traits[1];
    const int u = (face / 2 + 1) % 3;
    const int v = (face / 2 + 2) % 3;
    const int area =
        distance_between(&corners[0], &corners[1]) * distance_between(&corners[1], &corners[2]);
    int uses[4] = {0};
    for (size_t t = 0; t < 2; t++) {
        const int *p[3];
        for (size_t i = 0; i < 3; i++) {
            const uint32_t c = index_at(now, (size_t)6 * quad + 3 * t + i) - 4 * quad;
            require(c < 4);
            uses[c]++;
            p[i] = corners[c].at;
        }
        require((p[1][u] - p[0][u]) * (p[2][v] - p[0][v]) -
                    (p[1][v] - p[0][v]) * (p[2][u] - p[0][u]) ==
                (face % 2 ? area : -area));
    }
    require(area > 0 && uses[0] == uses[2] && uses[1] == uses[3] && uses[0] * uses[1] == 2);
    const int darker =
        corners[0].traits[2] + corners[2].traits[2] - corners[1].traits[2] - corners[3].traits[2];
    require(uses[0] == 2 ? darker <= 0 : darker >= 0);
}

static void check_attributes(const corner corners[4]) {
    const int face = corners[0].traits[1];
    require(face < 6);
    for (int c = 0; c < 4; c++) {
        const corner *one = &corners[c];
        require(one->traits[0] == corners[0].traits[0] && one->traits[1] == face);
        require(one->at[face / 2] == corners[0].at[face / 2]);
        for (int axis = 0; axis < 3 && one->normal[0] != 9; axis++) {
            require(one->normal[axis] == (axis != face / 2 ? 0.0F : face % 2 ? 1.0F : -1.0F));
        }
        if (one->uv[0] != -1) {
            const int width = c == 1 || c == 2 ? distance_between(&corners[0], &corners[1]) : 0;
            const int height = c >= 2 ? distance_between(&corners[0], &corners[3]) : 0;
            require(one->uv[0] == (float)width && one->uv[1] == (float)height);
            require(face / 2 == 1 || one->at[1] - corners[0].at[1] == height);
        }
    }
}

// Marks the faces that a quad covers. At level 0, each must have the quad's occlusion.
static void paint_quad(const chunk *c, const corner corners[4], uint8_t submesh, drawn *faces) {
    const int face = corners[0].traits[1];
    int low[3];
    int size[3];
    for (int axis = 0; axis < 3; axis++) {
        const int a = corners[0].at[axis];
        const int b = corners[2].at[axis];
        low[axis] = axis == face / 2 ? a - face % 2 : a < b ? a : b;
        size[axis] = axis == face / 2 ? 1 : abs(a - b);
    }
    for (int i = 0; i < size[0] * size[1] * size[2]; i++) {
        const int at[3] = {low[0] + i % size[0], low[1] + i / size[0] % size[1],
                           low[2] + i / size[0] / size[1]};
        require(is_inside(c, at));
        drawn *one = &faces[6 * place_of(c, at) + face];
        *one = (drawn){one->count + 1, submesh, corners[0].traits[0]};
        for (int k = 0; k < 4 && !c->levels[13]; k++) {
            int point[3];
            for (int axis = 0; axis < 3; axis++) {
                point[axis] = at[axis] + (corners[k].at[axis] > low[axis]);
            }
            require(corners[k].traits[2] == occlusion_at(c, at, face, point));
        }
    }
}

dynmesh_status mesh_chunk(chunk *c, const format *f, const dynmesh_snapshot **now,
                          dynmesh_error *error) {
    dynmesh_blocks_desc desc = c->desc;
    desc.cells.size = f->size;
    desc.cells.levels = c->levels;
    desc.material_bits = f->fields[0];
    desc.face_bits = f->fields[1];
    desc.occlusion_bits = f->fields[2];
    dynmesh_mesh *mesh;
    dynmesh_edit *edit;
    assert_ok(dynmesh_create(&(dynmesh_desc){.layout = f->layout}, &mesh, NULL));
    assert_ok(dynmesh_rebuild_begin(mesh, &edit, NULL));
    const dynmesh_status status = dynmesh_mesh_blocks(edit, &desc, error);
    assert_status(dynmesh_edit_commit(edit, NULL), status);
    if (now) {
        *now = dynmesh_acquire(mesh);
    }
    dynmesh_destroy(mesh);
    return status;
}

drawn *draw_chunk(chunk *c, const format *f, uint32_t *quads) {
    const dynmesh_snapshot *now;
    assert_ok(mesh_chunk(c, f, &now, NULL));
    const dynmesh_submesh *parts = now->submeshes;
    require(now->submesh_count == 2 && parts[0].tag == 0 && parts[1].tag == 1);
    require(parts[0].first == 0 && parts[1].first == parts[0].count);
    *quads = now->vertex_count / 4;
    require(parts[0].count + parts[1].count == 6 * *quads && now->index_count == 6 * *quads);
    drawn *faces = calloc(6 * place_count(c), sizeof *faces);
    require(faces);
    for (uint32_t quad = 0; quad < *quads; quad++) {
        corner corners[4];
        for (uint32_t i = 0; i < 4; i++) {
            corners[i] = read_corner(f, now, 4 * quad + i);
        }
        check_attributes(corners);
        check_triangles(now, quad, corners);
        paint_quad(c, corners, 6 * quad >= parts[1].first, faces);
    }
    dynmesh_release(now);
    return faces;
}

uint32_t assert_like_model(chunk *c, const format *f) {
    uint32_t quads;
    drawn *faces = draw_chunk(c, f, &quads);
    for (size_t place = 0; place < place_count(c); place++) {
        int at[3];
        block_at(c, place, at);
        for (int face = 0; face < 6 && is_inside(c, at); face++) {
            const drawn *one = &faces[6 * place + face];
            require(one->count == face_shows(c, at, face));
            require(!one->count || (one->material == material_of(c, c->ids[place]) &&
                                    one->submesh == !is_opaque_id(c, c->ids[place])));
        }
    }
    free(faces);
    return quads;
}
