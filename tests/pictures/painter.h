// What each graphics API does for the picture test: it draws the same film with its own back end.
#ifndef TESTS_PICTURES_PAINTER_H
#define TESTS_PICTURES_PAINTER_H

#include <dynmesh/gpu.h>

#define PICTURE_SIDE 128U
#define PICTURE_BYTES ((size_t)PICTURE_SIDE * PICTURE_SIDE * 4)

#define FILM_MAX_MESHES 512U

// Every mesh has this layout, except that its index format may change.
static inline dynmesh_layout film_layout(void) {
    return (dynmesh_layout){.strides = {12, 4},
                            .attributes = {{DYNMESH_COLOR, DYNMESH_UNORM8, .stream = 1}},
                            .index_format = DYNMESH_INDEX_16};
}

typedef struct film {
    dynmesh_mesh **meshes;
    uint32_t mesh_count;
    uint32_t frame_count;
    size_t budget;                                          // for each frame's flush
    void (*advance)(dynmesh_mesh **meshes, uint32_t frame); // edits them; frames count from 0
    // Copies share buffers, and each page is bound once. Otherwise the back end has its defaults,
    // and each copy is bound and drawn with no use of the fields that describe sharing.
    bool together;
    // The painter's results:
    unsigned char *pictures; // for each frame, PICTURE_BYTES of linear RGBA8, top row first
    uint64_t *versions;      // for each frame, dynmesh_mirror_version of the first mesh
    uint32_t bindings;       // in the last frame
} film;

// The drawables of one frame, in batches that each need one binding.
typedef struct batches {
    const dynmesh_drawable *drawables[FILM_MAX_MESHES];
    uint32_t starts[FILM_MAX_MESHES + 1]; // of each batch, and of the end
    uint32_t count;
} batches;

static inline void gather_batches(film *reel, dynmesh_mirror *const *mirrors,
                                  bool (*same_page)(const void *a, const void *b), batches *all) {
    bool taken[FILM_MAX_MESHES] = {0};
    uint32_t total = all->count = all->starts[0] = 0;
    for (uint32_t i = 0; i < reel->mesh_count; i++) {
        const dynmesh_drawable *first = dynmesh_mirror_drawable(mirrors[i]);
        if (!first || taken[i]) {
            continue;
        }
        for (uint32_t j = i; j < (reel->together ? reel->mesh_count : i + 1); j++) {
            const dynmesh_drawable *other = dynmesh_mirror_drawable(mirrors[j]);
            if (other && same_page(first->handle, other->handle)) {
                all->drawables[total++] = other;
                taken[j] = true;
            }
        }
        all->starts[++all->count] = total;
    }
    reel->bindings = all->count;
}

// For each frame: advance, flush, clear to opaque black, and draw every drawable. x
// and y are clip coordinates with y up, and z is ignored. Colours are interpolated. There is no
// depth test, culling, blending or multisampling. A painter opens and closes its own device, and
// fails the running cmocka test on any error. It returns false if the machine has no driver.
bool paint_gl(film *reel);
bool paint_gles(film *reel);
bool paint_vulkan(film *reel);
bool paint_webgpu(film *reel);
bool paint_sdl(film *reel);

#endif
