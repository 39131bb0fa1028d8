// Chunks of blocks, and a model that decides each face of each block by itself.
#ifndef TESTS_MESHERS_BLOCKS_MODEL_H
#define TESTS_MESHERS_BLOCKS_MODEL_H

#include <dynmesh/meshers.h>

enum { AIR, WATER, STONE, GLASS, DIRT, GRASS, KINDS };

typedef struct format {
    dynmesh_layout layout;
    dynmesh_bit_field fields[3];
    float size;
} format;

typedef struct chunk {
    int counts[3];
    uint16_t *ids; // with a margin of 1
    unsigned char *array;
    dynmesh_blocks_desc desc;
    uint8_t levels[27];
} chunk;

// What a mesh draws on one face of one block.
typedef struct drawn {
    uint8_t count, submesh;
    uint16_t material;
} drawn;

size_t place_of(const chunk *c, const int at[3]);
size_t place_count(const chunk *c);
bool is_inside(const chunk *c, const int at[3]);
void block_at(const chunk *c, size_t place, int at[3]);
chunk chunk_of_air(int x, int y, int z);
void use_kinds(chunk *c, const dynmesh_block_kind *kinds);

// Writes the caller's array, whose exact size lets a sanitizer see a read outside it. `first` is
// the axis that varies fastest, and `gap` is added to its stride.
void lay_out(chunk *c, dynmesh_type type, int margin, int first, size_t gap);

void free_chunk(chunk *c);

// Hills under a sea, with one block in `noise` changed at random.
void fill_terrain(chunk *c, const int origin[3], int sea, uint32_t noise, uint64_t seed);

bool is_opaque_id(const chunk *c, uint32_t id);
dynmesh_status mesh_chunk(chunk *c, const format *f, const dynmesh_snapshot **now,
                          dynmesh_error *error);

// Gives 6 for each place, to be freed.
drawn *draw_chunk(chunk *c, const format *f, uint32_t *quads);

// Returns the number of quads.
uint32_t assert_like_model(chunk *c, const format *f);

#endif
