// The blocks mesher on terrain, against a plain loop that emits each visible face.
#include "../../examples/voxels/land.h"
#include "groups.h"
#include "harness.h"

#include <dynmesh/meshers.h>
#include <stdlib.h>
#include <string.h>

// Different chunks are meshed in turn, so that the processor cannot learn one's branches.
#define CHUNKS 32U

typedef struct packed_vertex {
    uint8_t position[4];
    uint8_t traits[4];
} packed_vertex;

typedef struct float_vertex {
    float position[3], normal[3], uv[2];
    uint8_t traits[4];
} float_vertex;

static const dynmesh_layout packed_layout = {
    .strides = {sizeof(packed_vertex)},
    .index_format = DYNMESH_INDEX_32,
    .position = {.type = DYNMESH_UINT8},
    .attributes = {{DYNMESH_CUSTOM, DYNMESH_UINT8, 4, 0, offsetof(packed_vertex, traits)}}};

static const dynmesh_layout float_layout = {
    .strides = {sizeof(float_vertex)},
    .index_format = DYNMESH_INDEX_32,
    .attributes = {{DYNMESH_NORMAL, DYNMESH_FLOAT32, 3, 0, offsetof(float_vertex, normal)},
                   {DYNMESH_TEXCOORD, DYNMESH_FLOAT32, 2, 0, offsetof(float_vertex, uv)},
                   {DYNMESH_CUSTOM, DYNMESH_UINT8, 4, 0, offsetof(float_vertex, traits)}}};

typedef struct terrain {
    int side;
    uint8_t *blocks[CHUNKS];
    uint32_t faces[CHUNKS];
    bool floats, occlusion;
    dynmesh_mesh *mesh;
    uint32_t quads; // in all the chunks, when they were last meshed
} terrain;

// The voxels example's hills, in chunks that the ground passes through.
static uint8_t *make_chunk(int side, int64_t first_x, int64_t first_z) {
    const int padded = side + 2;
    uint8_t *blocks = bench_allocate((size_t)padded * padded * padded);
    const int floor = land_height(first_x + side / 2, first_z + side / 2) - side / 2;
    for (int z = 0; z < padded; z++) {
        for (int x = 0; x < padded; x++) {
            const int height = land_height(first_x + x, first_z + z) - floor;
            for (int y = 0; y < height && y < padded; y++) {
                blocks[(z * padded + y) * padded + x] = y == height - 1   ? BLOCK_GRASS
                                                        : y >= height - 4 ? BLOCK_DIRT
                                                                          : BLOCK_STONE;
            }
        }
    }
    return blocks;
}

static dynmesh_blocks_desc describe_chunk(const terrain *self, uint32_t chunk) {
    const uint32_t side = (uint32_t)self->side;
    return (dynmesh_blocks_desc){
        .cells = {.counts = {side, side, side}},
        .blocks = {.data = self->blocks[chunk], .type = DYNMESH_UINT8, .margin = 1},
        .occlusion = self->occlusion};
}

static void mesh_with_library(void *context) {
    terrain *self = context;
    self->quads = 0;
    for (uint32_t chunk = 0; chunk < CHUNKS; chunk++) {
        const dynmesh_blocks_desc desc = describe_chunk(self, chunk);
        dynmesh_edit *edit;
        bench_ok(dynmesh_rebuild_begin(self->mesh, &edit, NULL));
        bench_ok(dynmesh_mesh_blocks(edit, &desc, NULL));
        self->quads += dynmesh_edit_vertex_count(edit) / 4;
        bench_ok(dynmesh_edit_commit(edit, NULL));
    }
}

// ---- The plain loop ----------------------------------------------------------------------------

#define INLINED static inline __attribute__((always_inline))

static const uint8_t face_corners[6][4][3] = {
    {{0, 0, 0}, {0, 0, 1}, {0, 1, 1}, {0, 1, 0}}, {{1, 0, 1}, {1, 0, 0}, {1, 1, 0}, {1, 1, 1}},
    {{0, 0, 0}, {1, 0, 0}, {1, 0, 1}, {0, 0, 1}}, {{0, 1, 1}, {1, 1, 1}, {1, 1, 0}, {0, 1, 0}},
    {{1, 0, 0}, {0, 0, 0}, {0, 1, 0}, {1, 1, 0}}, {{0, 0, 1}, {1, 0, 1}, {1, 1, 1}, {0, 1, 1}}};

INLINED void emit_face(void *vertices, uint32_t *indices, uint32_t quad, int x, int y, int z,
                       int face, uint8_t block, bool floats) {
#pragma GCC unroll 4
    for (int c = 0; c < 4; c++) {
        const uint8_t *corner = face_corners[face][c];
        const float sign = face % 2 ? 1 : -1;
        if (floats) {
            ((float_vertex *)vertices)[(size_t)4 * quad + c] = (float_vertex){
                {(float)(x + corner[0]), (float)(y + corner[1]), (float)(z + corner[2])},
                {face / 2 == 0 ? sign : 0, face / 2 == 1 ? sign : 0, face / 2 == 2 ? sign : 0},
                {c == 1 || c == 2 ? 1.0F : 0, c >= 2 ? 1.0F : 0},
                {block, (uint8_t)face}};
        } else {
            ((packed_vertex *)vertices)[(size_t)4 * quad + c] = (packed_vertex){
                {(uint8_t)(x + corner[0]), (uint8_t)(y + corner[1]), (uint8_t)(z + corner[2])},
                {block, (uint8_t)face}};
        }
    }
    const uint32_t first = 4 * quad;
    const uint32_t six[6] = {first, first + 1, first + 2, first, first + 2, first + 3};
    memcpy(indices + (size_t)6 * quad, six, sizeof six);
}

// Returns the number of faces.
INLINED uint32_t emit_faces(const uint8_t *blocks, void *vertices, uint32_t *indices, bool floats,
                            bool writes) {
    enum { PADDED = CHUNK_SIDE + 2 };
    static const int beside[6] = {-1, 1, -PADDED, PADDED, -PADDED * PADDED, PADDED * PADDED};
    uint32_t count = 0;
    for (int z = 0; z < CHUNK_SIDE; z++) {
        for (int y = 0; y < CHUNK_SIDE; y++) {
            const uint8_t *row = &blocks[((z + 1) * PADDED + y + 1) * PADDED + 1];
            for (int x = 0; x < CHUNK_SIDE; x++) {
                const uint8_t block = row[x];
                if (!block) {
                    continue;
                }
#pragma GCC unroll 6
                for (int face = 0; face < 6; face++) {
                    if (!row[x + beside[face]]) {
                        if (writes) {
                            emit_face(vertices, indices, count, x, y, z, face, block, floats);
                        }
                        count++;
                    }
                }
            }
        }
    }
    return count;
}

// It is told each chunk's count for nothing, so it writes straight into arrays of the right size.
static void mesh_plainly(void *context) {
    terrain *self = context;
    self->quads = 0;
    for (uint32_t chunk = 0; chunk < CHUNKS; chunk++) {
        const uint32_t faces = self->faces[chunk];
        dynmesh_edit *edit;
        bench_ok(dynmesh_rebuild_begin(self->mesh, &edit, NULL));
        bench_ok(dynmesh_edit_resize(edit, 4 * faces, 6 * faces));
        void *vertices = dynmesh_edit_overwrite_vertices(edit, 0, 0, 4 * faces);
        uint32_t *indices = dynmesh_edit_overwrite_indices(edit, 0, 6 * faces);
        bench_require(vertices && indices);
        self->quads += self->floats
                           ? emit_faces(self->blocks[chunk], vertices, indices, true, true)
                           : emit_faces(self->blocks[chunk], vertices, indices, false, true);
        bench_ok(dynmesh_edit_commit(edit, NULL));
    }
}

// ---- Figures -----------------------------------------------------------------------------------

static terrain make_terrain(int side, bool floats, bool occlusion) {
    terrain self = {.side = side, .floats = floats, .occlusion = occlusion};
    for (uint32_t i = 0; i < CHUNKS; i++) {
        self.blocks[i] = make_chunk(side, (int64_t)(i % 8) * 100, (int64_t)(i / 8) * 100);
    }
    const dynmesh_desc desc = {.layout = floats ? float_layout : packed_layout};
    bench_ok(dynmesh_create(&desc, &self.mesh, NULL));
    return self;
}

static void free_terrain(terrain *self) {
    for (uint32_t i = 0; i < CHUNKS; i++) {
        free(self->blocks[i]);
    }
    dynmesh_destroy(self->mesh);
}

static uint32_t last_chunk_area(const terrain *self) {
    const dynmesh_snapshot *now = dynmesh_acquire(self->mesh);
    uint32_t area = 0;
    for (uint32_t first = 0; first < now->vertex_count; first += 4) {
        float corners[3][3];
        dynmesh_decode_positions(&now->layout, now->vertices[0], first, 3, corners[0]);
        uint32_t cells = 1;
        for (int axis = 0; axis < 3; axis++) {
            const int length = abs((int)(corners[2][axis] - corners[0][axis]));
            cells *= length ? (uint32_t)length : 1;
        }
        area += cells;
    }
    dynmesh_release(now);
    return area;
}

static void against_plain_loop(const char *name, bool floats) {
    if (!bench_wanted(name)) {
        return;
    }
    terrain ours = make_terrain(CHUNK_SIDE, floats, false);
    terrain plain = make_terrain(CHUNK_SIDE, floats, false);
    for (uint32_t i = 0; i < CHUNKS; i++) {
        plain.faces[i] = emit_faces(plain.blocks[i], NULL, NULL, false, false);
    }
    bench_task tasks[] = {{mesh_with_library, &ours, 0}, {mesh_plainly, &plain, 0}};
    bench_race(tasks, 2);
    bench_require(last_chunk_area(&ours) == last_chunk_area(&plain));
    bench_report(name, tasks[1].us / tasks[0].us,
                 "%.1f us, plain loop %.1f us; %u quads for %u faces", tasks[0].us / CHUNKS,
                 tasks[1].us / CHUNKS, ours.quads / CHUNKS, plain.quads / CHUNKS);
    free_terrain(&ours);
    free_terrain(&plain);
}

static void time_alone(const char *name, int side, bool occlusion) {
    if (!bench_wanted(name)) {
        return;
    }
    terrain ours = make_terrain(side, false, occlusion);
    bench_task task = {mesh_with_library, &ours, 0};
    bench_race(&task, 1);
    bench_report(name, task.us / CHUNKS, "%u quads", ours.quads / CHUNKS);
    free_terrain(&ours);
}

void bench_blocks(void) {
    against_plain_loop("blocks_speedup_vs_naive", false);
    against_plain_loop("blocks_float_speedup_vs_naive", true);
    time_alone("blocks_with_occlusion_us", CHUNK_SIDE, true);
    time_alone("blocks_62_cubed_us", 62, false);
}
