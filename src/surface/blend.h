// A blend of vertices, as blend.c and skin.c share it.
#ifndef DYNMESH_SURFACE_BLEND_H
#define DYNMESH_SURFACE_BLEND_H

#include "attributes.h"

// The vertices that have any weight, heaviest first.
typedef struct dm_blend {
    const dynmesh_layout *layout;
    const void *const *streams;
    uint32_t count;
    uint32_t vertices[DYNMESH_MAX_BLEND];
    float weights[DYNMESH_MAX_BLEND];
    double scale; // 1 over the sum of the weights, which is rarely 1 exactly
} dm_blend;

// One attribute of one source, or of the result. The result starts as the heaviest source.
typedef struct dm_blend_sample {
    float value[4];
    const unsigned char *bytes;
} dm_blend_sample;

static inline const unsigned char *dm_blend_source(const dm_blend *blend, uint32_t stream,
                                                   uint32_t source) {
    return (const unsigned char *)blend->streams[stream] +
           (size_t)blend->vertices[source] * blend->layout->strides[stream];
}

// Replaces the values of the joints and weights in `results`, unless all the sources agree on them.
void dynmesh__blend_skin(const dm_blend *blend, dm_blend_sample *results);

#endif
