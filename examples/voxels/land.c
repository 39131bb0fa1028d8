#include "land.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PADDED_SIZE                                                                                \
    ((size_t)(CHUNK_SIDE + 2) * (CHUNK_SIDE + 2) * (CHUNK_SIDE + 2)) // a chunk and its margin

enum { WORLD_HEIGHT = CHUNK_SIDE * LAYER_COUNT, TREE_LINE = 58, SNOW_LINE = 70, TREE_PLOT = 8 };
enum { BUCKET_COUNT = 1024 };

typedef struct block_cube {
    uint8_t at[CHUNK_SIDE][CHUNK_SIDE][CHUNK_SIDE]; // by z, y, x
} block_cube;

typedef struct land_chunk {
    block_cube *blocks; // NULL while it is all air
} land_chunk;

typedef struct saved_chunk {
    struct saved_chunk *next;
    dynmesh_coord coord;
    block_cube blocks;
} saved_chunk;

struct land {
    saved_chunk *buckets[BUCKET_COUNT];
    dynmesh_block_kind kinds[BLOCK_COUNT];
    block_cube bedrock; // stands below the lowest layer, to hide the world's underside
};

// ---- Terrain -----------------------------------------------------------------------------------

static uint32_t hash(int64_t x, int64_t z, uint32_t seed) {
    uint64_t h = (uint64_t)x * 0x9E3779B97F4A7C15U + (uint64_t)z * 0xC2B2AE3D27D4EB4FU + seed;
    h = (h ^ h >> 32) * 0xD6E8FEB86659FD93U;
    return (uint32_t)((h ^ h >> 32) * 0xD6E8FEB86659FD93U >> 32);
}

static int64_t floor_divide(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

static float blend(float from, float to, float t) {
    return from + (to - from) * t * t * (3 - 2 * t);
}

// Value noise from -1 to 1. Its lattice is found in integers, so it is as smooth far away.
static inline float noise(int64_t x, int64_t z, int period) {
    int64_t i = floor_divide(x, period);
    int64_t j = floor_divide(z, period);
    float s = (float)(x - i * period) / (float)period;
    float t = (float)(z - j * period) / (float)period;
    uint32_t seed = (uint32_t)period;
    float low = blend((float)hash(i, j, seed), (float)hash(i + 1, j, seed), s);
    float high = blend((float)hash(i, j + 1, seed), (float)hash(i + 1, j + 1, seed), s);
    return blend(low, high, t) * 0x1p-31F - 1;
}

int land_height(int64_t x, int64_t z) {
    // Some octaves are turned, by 3-4-5 triangles, to hide the lattice.
    int64_t u = 4 * x + 3 * z;
    int64_t v = 4 * z - 3 * x;
    float inland = 0.7F * noise(x, z, 210) + 0.3F * noise(u, v, 450);
    float hills = 5 * noise(x, z, 41) + 2 * noise(u, v, 85);
    float height = SEA_LEVEL + 5 + 20 * inland + hills;
    if (inland > 0.1F) {
        float ridge = 1 - fabsf(noise(u, v, 370));
        float peaks = 10 + 26 * ridge * ridge + 4 * noise(x, z, 19) + 1.5F * noise(u, v, 35);
        height += blend(0, peaks, fminf((inland - 0.1F) * 2, 1));
    }
    return height < WORLD_HEIGHT - 2 ? (int)height : WORLD_HEIGHT - 2;
}

static uint8_t surface_block(int64_t x, int64_t z, int height) {
    int ragged = height + (int)(hash(x, z, 1) % 4);
    if (height <= SEA_LEVEL + 1) {
        return BLOCK_SAND;
    }
    return ragged > SNOW_LINE ? BLOCK_SNOW : ragged > TREE_LINE ? BLOCK_STONE : BLOCK_GRASS;
}

// Sets what lies in the chunk of the run [from, to), where y counts from the chunk's floor.
static bool fill_run(land_chunk *chunk, int x, int z, int from, int to, uint8_t block) {
    from = from < 0 ? 0 : from;
    to = to > CHUNK_SIDE ? CHUNK_SIDE : to;
    if (from < to && !chunk->blocks && !(chunk->blocks = calloc(1, sizeof(block_cube)))) {
        return false;
    }
    for (int y = from; y < to; y++) {
        chunk->blocks->at[z][y][x] = block;
    }
    return true;
}

static bool fill_column(land_chunk *chunk, const int64_t origin[3], int x, int z) {
    int height = land_height(origin[0] + x, origin[2] + z);
    uint8_t top = surface_block(origin[0] + x, origin[2] + z, height);
    int y = height - (int)origin[1];
    return fill_run(chunk, x, z, 0, y - 4, BLOCK_STONE) &&
           fill_run(chunk, x, z, y - 4, y - 1, top == BLOCK_GRASS ? BLOCK_DIRT : top) &&
           fill_run(chunk, x, z, y - 1, y, top) &&
           fill_run(chunk, x, z, y, SEA_LEVEL - (int)origin[1], BLOCK_WATER);
}

// A tree stays inside its plot, so a chunk needs nothing from those beside it.
static bool plant_plot(land_chunk *chunk, const int64_t origin[3], int x, int z) {
    uint32_t luck = hash(origin[0] + x, origin[2] + z, 2);
    x += 2 + (int)(luck & 3);
    z += 2 + (int)(luck >> 2 & 3);
    int height = land_height(origin[0] + x, origin[2] + z);
    float density = 0.2F + 0.7F * noise(origin[0] + x, origin[2] + z, 97);
    if ((float)(luck >> 16) * 0x1p-16F > density || height <= SEA_LEVEL + 2 ||
        height > TREE_LINE - 4) {
        return true;
    }
    int root = height - (int)origin[1];
    int crown = root + 4 + (int)(luck >> 4 & 3);
    for (int dz = -2; dz <= 2; dz++) {
        for (int dx = -2; dx <= 2; dx++) {
            int reach = dx * dx + dz * dz;
            int top = crown + (reach < 2) + (reach < 3) + 1;
            if (reach < 8 && !fill_run(chunk, x + dx, z + dz, crown - 1, top, BLOCK_LEAVES)) {
                return false;
            }
        }
    }
    return fill_run(chunk, x, z, root, crown, BLOCK_WOOD);
}

static bool generate(land_chunk *chunk, dynmesh_coord coord) {
    int64_t origin[3] = {(int64_t)coord.x * CHUNK_SIDE, (int64_t)coord.y * CHUNK_SIDE,
                         (int64_t)coord.z * CHUNK_SIDE};
    bool ok = true;
    for (int i = 0; ok && i < CHUNK_SIDE * CHUNK_SIDE; i++) {
        ok = fill_column(chunk, origin, i % CHUNK_SIDE, i / CHUNK_SIDE);
    }
    for (int z = 0; z < CHUNK_SIDE; z += TREE_PLOT) {
        for (int x = 0; ok && x < CHUNK_SIDE; x += TREE_PLOT) {
            ok = plant_plot(chunk, origin, x, z);
        }
    }
    return ok;
}

// ---- The world's callbacks ---------------------------------------------------------------------

// The link to a saved chunk, or the NULL one where it would go.
static saved_chunk **find_saved(land *self, dynmesh_coord coord) {
    saved_chunk **link = &self->buckets[hash(coord.x, coord.z, (uint32_t)coord.y) % BUCKET_COUNT];
    while (*link && memcmp(&(*link)->coord, &coord, sizeof coord) != 0) {
        link = &(*link)->next;
    }
    return link;
}

static void unload_chunk(void *user, dynmesh_coord coord, void *data) {
    (void)user;
    (void)coord;
    free(((land_chunk *)data)->blocks);
    free(data);
}

static dynmesh_status load_chunk(void *user, dynmesh_coord coord, void **data, size_t *size,
                                 dynmesh_error *error) {
    (void)error;
    land_chunk *chunk = calloc(1, sizeof *chunk);
    if (!chunk) {
        return DYNMESH_OUT_OF_MEMORY;
    }
    const saved_chunk *saved = *find_saved(user, coord);
    if (saved && (chunk->blocks = malloc(sizeof(block_cube)))) {
        *chunk->blocks = saved->blocks;
    } else if (saved || !generate(chunk, coord)) {
        unload_chunk(user, coord, chunk);
        return DYNMESH_OUT_OF_MEMORY;
    }
    *data = chunk;
    *size = sizeof *chunk + (chunk->blocks ? sizeof(block_cube) : 0);
    return DYNMESH_OK;
}

static dynmesh_status save_chunk(void *user, dynmesh_coord coord, void *data,
                                 dynmesh_error *error) {
    (void)error;
    const land_chunk *chunk = data;
    if (!chunk->blocks) { // an edit would have made some
        return DYNMESH_OK;
    }
    saved_chunk **link = find_saved(user, coord);
    if (!*link && !(*link = calloc(1, sizeof **link))) {
        return DYNMESH_OUT_OF_MEMORY;
    }
    (*link)->coord = coord;
    (*link)->blocks = *chunk->blocks;
    return DYNMESH_OK;
}

static dynmesh_status capture_chunk(void *user, const dynmesh_capture_args *args, void **input,
                                    dynmesh_error *error) {
    land *self = user;
    void *cubes[27];
    for (int i = 0; i < 27; i++) {
        const land_chunk *chunk = args->data[i];
        bool below = i / 3 % 3 == 0;
        cubes[i] = chunk ? chunk->blocks : below ? &self->bedrock : NULL;
    }
    *input = NULL;
    if (!cubes[DYNMESH_NEIGHBOR(0, 0, 0)]) {
        return DYNMESH_OK;
    }
    if (!(*input = malloc(PADDED_SIZE))) {
        return DYNMESH_OUT_OF_MEMORY;
    }
    dynmesh_gather_desc desc = {
        .chunks = cubes, .cells = {CHUNK_SIDE, CHUNK_SIDE, CHUNK_SIDE}, .sample_size = 1};
    dynmesh_status status = dynmesh_gather_samples(&desc, PADDED_SIZE, *input, error);
    if (status != DYNMESH_OK) {
        free(*input);
    }
    return status;
}

static dynmesh_status build_chunk(void *user, const dynmesh_build_args *args,
                                  dynmesh_error *error) {
    const land *self = user;
    dynmesh_blocks_desc desc = {
        .cells = {.counts = {CHUNK_SIDE, CHUNK_SIDE, CHUNK_SIDE},
                  .levels = args->levels,
                  .widen = true},
        .blocks = {.data = args->input, .type = DYNMESH_UINT8, .margin = 1, .size = PADDED_SIZE},
        .kinds = self->kinds,
        .kind_count = BLOCK_COUNT,
        .occlusion = true,
    };
    return args->input ? dynmesh_mesh_blocks(args->edit, &desc, error) : DYNMESH_OK;
}

static void free_input(void *user, void *input) {
    (void)user;
    free(input);
}

// ---- The land ----------------------------------------------------------------------------------

land *land_create(void) {
    land *self = calloc(1, sizeof *self);
    if (self) {
        for (int block = 0; block < BLOCK_COUNT; block++) {
            self->kinds[block].material = (uint16_t)block;
        }
        self->kinds[BLOCK_WATER].transparent = true;
        memset(&self->bedrock, BLOCK_STONE, sizeof self->bedrock);
    }
    return self;
}

void land_destroy(land *self) {
    for (int i = 0; self && i < BUCKET_COUNT; i++) {
        while (self->buckets[i]) {
            saved_chunk *saved = self->buckets[i];
            self->buckets[i] = saved->next;
            free(saved);
        }
    }
    free(self);
}

dynmesh_world_desc land_world_desc(land *self) {
    return (dynmesh_world_desc){
        .host = {.load = load_chunk,
                 .capture = capture_chunk,
                 .build = build_chunk,
                 .free_input = free_input,
                 .save = save_chunk,
                 .unload = unload_chunk,
                 .user = self},
        // A byte each for x, y and z, one unused, and then the block, its face and its occlusion.
        .layout = {.strides = {8},
                   .index_format = DYNMESH_INDEX_16,
                   .position = {.type = DYNMESH_UINT8},
                   .attributes = {{DYNMESH_CUSTOM, DYNMESH_UINT8, 4, 0, 4}}},
        .chunk_size = {CHUNK_SIDE, CHUNK_SIDE, CHUNK_SIDE},
        .margin = 1,
        .layer_count = LAYER_COUNT,
        .independent_levels = true, // blocks fit their neighbours at any level
    };
}

// The loaded chunk that holds a block, or NULL.
static land_chunk *locate(const dynmesh_world *world, const int64_t at[3], int local[3]) {
    int32_t coord[3];
    for (int axis = 0; axis < 3; axis++) {
        int64_t chunk = floor_divide(at[axis], CHUNK_SIDE);
        if (chunk < INT32_MIN || chunk > INT32_MAX) {
            return NULL;
        }
        coord[axis] = (int32_t)chunk;
        local[axis] = (int)(at[axis] - chunk * CHUNK_SIDE);
    }
    return dynmesh_world_find(world, (dynmesh_coord){coord[0], coord[1], coord[2]}).data;
}

uint8_t land_block(const dynmesh_world *world, const int64_t at[3]) {
    int local[3];
    const land_chunk *chunk = locate(world, at, local);
    return chunk && chunk->blocks ? chunk->blocks->at[local[2]][local[1]][local[0]] : BLOCK_AIR;
}

bool land_set_block(dynmesh_world *world, const int64_t at[3], uint8_t block) {
    int local[3];
    land_chunk *chunk = locate(world, at, local);
    if (!chunk || block >= BLOCK_COUNT ||
        !fill_run(chunk, local[0], local[2], local[1], local[1] + 1, block)) {
        return false;
    }
    // The centre is in this chunk alone, and within the margin of just those that read the block.
    double centre[3] = {(double)at[0] + 0.5, (double)at[1] + 0.5, (double)at[2] + 0.5};
    return dynmesh_world_mark_dirty(world, centre, centre, NULL) == DYNMESH_OK;
}
