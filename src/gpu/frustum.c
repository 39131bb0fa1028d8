// Culling a box against the six planes of a clip volume.
#include "../../include/dynmesh/gpu.h"

dynmesh_frustum dynmesh_frustum_from_matrix(const float *matrix, dynmesh_depth_range depth) {
    dynmesh_frustum frustum = {{{0}}};
    for (size_t axis = 0; matrix && axis < 3; axis++) {
        bool from_zero = axis == 2 && depth == DYNMESH_DEPTH_ZERO_TO_ONE;
        for (size_t column = 0; column < 4; column++) {
            float value = matrix[4 * column + axis];
            float w = matrix[4 * column + 3];
            frustum.planes[2 * axis][column] = from_zero ? value : w + value;
            frustum.planes[2 * axis + 1][column] = w - value;
        }
    }
    return frustum;
}

bool dynmesh_frustum_sees(const dynmesh_frustum *frustum, const dynmesh_bounds *bounds) {
    if (!frustum || !bounds) {
        return false;
    }
    for (int i = 0; i < 6; i++) {
        const float *plane = frustum->planes[i];
        float reach = plane[3]; // of the corner that is furthest inside
        for (int axis = 0; axis < 3; axis++) {
            reach += plane[axis] * (plane[axis] > 0 ? bounds->max[axis] : bounds->min[axis]);
        }
        if (reach < 0) {
            return false;
        }
    }
    return true;
}
