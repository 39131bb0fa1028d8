// Planes, how the layout rounds points on them, and the vertices of caps.
#include "outline.h"

dynmesh_status dynmesh__read_plane(const dynmesh_plane *given, uint32_t number, dm_plane *plane,
                                   dynmesh_error *error) {
    bool finite = true;
    for (uint32_t axis = 0; axis < 3; axis++) {
        finite = finite && dm_is_finite(&given->point[axis]) && dm_is_finite(&given->normal[axis]);
    }
    if (finite) {
        *plane = (dm_plane){dm_d3_load(given->point), dm_d3_unit(dm_d3_load(given->normal))};
    }
    const char *wrong = !finite                           ? "is not finite"
                        : dm_d3_square(plane->normal) > 0 ? NULL
                                                          : "has a normal of length 0";
    if (wrong && number == DYNMESH_NONE) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the plane %s", wrong);
    }
    return wrong ? DM_FAIL_AT(error, DYNMESH_BAD_ARGUMENT, DYNMESH_NONE, number, "plane %u %s",
                              number, wrong)
                 : DYNMESH_OK;
}

dm_rounding dynmesh__rounding_across(const dynmesh_layout *layout, dm_d3 normal) {
    const dynmesh_position *position = &layout->position;
    bool normalised = position->type >= DYNMESH_SNORM8 && position->type <= DYNMESH_UNORM10;
    double step = position->type <= DYNMESH_FLOAT16 ? 0
                  : normalised                      ? 1.0 / dynmesh__highest_stored(position->type)
                                                    : 1;
    dm_rounding rounding = {0, position->type == DYNMESH_FLOAT16 ? 0x1p-10 : 0x1p-22};
    for (uint32_t axis = 0; axis < 3; axis++) {
        rounding.fixed +=
            fabs(normal.at[axis]) * (fabs((double)position->scale[axis]) * step * 0.501 +
                                     fabs((double)position->bias[axis]) * rounding.relative);
    }
    return rounding;
}

size_t dynmesh__split_streams(const dynmesh_layout *layout, void *vertex, void **streams) {
    size_t size = 0;
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS; size += layout->strides[stream++]) {
        streams[stream] = vertex ? (unsigned char *)vertex + size : NULL;
    }
    return size;
}

// The texture's axes depend only on the normal, so caps in one plane continue each other's texture.
void dynmesh__dress_cap(const dm_cutting *cut, void *vertex, dm_d3 point, dm_d3 normal) {
    void *streams[DYNMESH_MAX_STREAMS];
    (void)dynmesh__split_streams(cut->layout, vertex, streams);
    const dm_d3 up = fabs(normal.at[1]) < 0.9 ? (dm_d3){{0, 1, 0}} : (dm_d3){{0, 0, -1}};
    const dm_d3 u = dm_d3_unit(dm_d3_cross(up, normal));
    const dm_d3 v = dm_d3_cross(normal, u);
    const float uv[4] = {dm_saturated(dm_d3_dot(point, u) * cut->caps.uv_scale),
                         dm_saturated(dm_d3_dot(point, v) * cut->caps.uv_scale)};
    const dynmesh_attribute *attribute = cut->layout->attributes;
    for (uint32_t i = 0; i < DYNMESH_MAX_ATTRIBUTES && attribute->semantic; i++, attribute++) {
        bool tangent = attribute->semantic == DYNMESH_TANGENT;
        const dm_d3 along = tangent ? dm_d3_scale(u, cut->caps.uv_scale < 0 ? -1 : 1) : normal;
        const float direction[4] = {(float)along.at[0], (float)along.at[1], (float)along.at[2], 1};
        if ((tangent || attribute->semantic == DYNMESH_NORMAL) && attribute->components >= 3) {
            dynmesh__encode_attribute(attribute, direction, tangent ? attribute->components : 3,
                                      streams[attribute->stream]);
        } else if (attribute->semantic == DYNMESH_TEXCOORD) {
            dynmesh__encode_attribute(attribute, uv, dm_min(attribute->components, 2),
                                      streams[attribute->stream]);
        }
    }
}

uint32_t dynmesh__cap_submesh(const dm_cutting *cut, const dynmesh_submesh *submeshes,
                              uint32_t count) {
    for (uint32_t i = count; i-- > 0;) {
        if (submeshes[i].tag == cut->caps.tag) {
            return i;
        }
    }
    return count;
}
