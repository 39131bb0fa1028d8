// What each graphics API does for the picture test: it draws the same film with its own back end.
#ifndef TESTS_PICTURES_PAINTER_H
#define TESTS_PICTURES_PAINTER_H

#include <dynmesh/dynmesh.h>

#define PICTURE_SIDE 128U
#define PICTURE_BYTES ((size_t)PICTURE_SIDE * PICTURE_SIDE * 4)

// The mesh is indexed triangles, in either index format, which may change. Stream 0 is float xyz
// (stride 12) and stream 1 is an UNORM8 RGBA colour (stride 4).
typedef struct film {
    dynmesh_mesh *mesh;
    uint32_t frame_count;
    size_t budget;                                       // for each frame's flush
    void (*advance)(dynmesh_mesh *mesh, uint32_t frame); // edits the mesh; frames count from 0
    // The painter's results, for each frame:
    unsigned char *pictures; // PICTURE_BYTES of linear RGBA8, top row first
    uint64_t *versions;      // dynmesh_mirror_version as it was drawn
} film;

// For each frame: advance, flush, clear to opaque black, and draw the drawable if there is one. x
// and y are clip coordinates with y up, and z is ignored. Colours are interpolated. There is no
// depth test, culling, blending or multisampling. A painter opens and closes its own device, and
// fails the running cmocka test on any error. It returns false if the machine has no driver.
bool paint_gl(const film *reel);
bool paint_vulkan(const film *reel);
bool paint_webgpu(const film *reel);

#endif
