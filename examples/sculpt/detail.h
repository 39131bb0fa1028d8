// Dynamic topology: giving the surface under the brush triangles of one size, in every part.
#ifndef SCULPT_DETAIL_H
#define SCULPT_DETAIL_H

#include "scene.h"

// The length of edge that a brush of this radius leaves.
static inline float detail_size(float radius) {
    return radius / 6;
}

// Remeshes inside the sphere, and commits the parts that changed, all or none. The scene must be in
// sync, and is again afterwards.
dynmesh_status detail_apply(const scene *target, const dynmesh_sphere *sphere,
                            dynmesh_error *error);

#endif
