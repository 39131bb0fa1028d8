// Volume, centre of mass and inertia, as sums over tetrahedra from one point to each triangle. That
// point is the centre of the surface, so that nothing is lost far from the origin.
#include "soup.h"

static dm_d3 center_of_surface(const dm_soup *soup, double *area) {
    dm_d3 origin = dm_soup_place(soup, 0);
    dm_d3 moment = {{0}};
    for (uint32_t face = 0; face < soup->face_count; face++) {
        dm_d3 p[3];
        dm_soup_corners(soup, face, origin, p);
        double part = sqrt(dm_d3_square(dm_d3_face(p[0], p[1], p[2]))) / 2;
        moment = dm_d3_along(moment, dm_d3_add(dm_d3_add(p[0], p[1]), p[2]), part / 3);
        *area += part;
    }
    return dm_d3_along(origin, moment, *area > 0 ? 1 / *area : 0);
}

// The integrals over the volume of 1, of each coordinate, and of each product of two.
typedef struct dm_moments {
    double volume;
    dm_d3 first;
    dm_d3 second[3];
} dm_moments;

static dm_moments moments_about(const dm_soup *soup, dm_d3 origin) {
    dm_moments sum = {0};
    for (uint32_t face = 0; face < soup->face_count; face++) {
        dm_d3 p[4];
        dm_soup_corners(soup, face, origin, p);
        p[3] = dm_d3_add(dm_d3_add(p[0], p[1]), p[2]);
        double volume = dm_d3_dot(p[0], dm_d3_face(p[0], p[1], p[2])) / 6;
        sum.volume += volume;
        sum.first = dm_d3_along(sum.first, p[3], volume / 4);
        for (int row = 0; row < 3; row++) {
            for (int c = 0; c < 4; c++) {
                sum.second[row] = dm_d3_along(sum.second[row], p[c], p[c].at[row] * volume / 20);
            }
        }
    }
    return sum;
}

static void weigh_soup(const dm_soup *soup, dynmesh_solid *solid) {
    dm_d3 center = center_of_surface(soup, &solid->area);
    dm_moments sum = moments_about(soup, center);
    // The volume of a sheet with two sides is only rounding.
    if (solid->closed && fabs(sum.volume) > 1e-12 * solid->area * sqrt(solid->area)) {
        dm_d3 shift = dm_d3_scale(sum.first, 1 / sum.volume);
        center = dm_d3_add(center, shift);
        for (int row = 0; row < 3; row++) {
            sum.second[row] = dm_d3_along(sum.second[row], shift, -sum.first.at[row]);
        }
    }
    solid->volume = sum.volume;
    for (int a = 0; a < 3; a++) {
        int b = (a + 1) % 3;
        int c = (a + 2) % 3;
        solid->center[a] = center.at[a];
        solid->inertia[3 * a + a] = sum.second[b].at[b] + sum.second[c].at[c];
        solid->inertia[3 * a + b] = solid->inertia[3 * b + a] = -sum.second[a].at[b];
    }
}

dynmesh_status dynmesh_measure_solid(dynmesh_cutter *cutter, const dynmesh_snapshot *source,
                                     dynmesh_solid *solid, dynmesh_error *error) {
    if (!solid) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "solid is NULL");
    }
    *solid = (dynmesh_solid){0};
    dynmesh_status status = dynmesh__check_soup(cutter, source, error);
    if (status) {
        return status;
    }
    dm_soup soup;
    const bool *rim =
        dynmesh__read_soup(cutter, source, &soup) ? dynmesh__find_soup_rim(&soup) : NULL;
    if (!rim) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for measuring a solid");
    }
    solid->closed = true;
    for (uint32_t place = 0; place < soup.place_count; place++) {
        solid->closed &= !rim[place];
    }
    if (soup.face_count) {
        weigh_soup(&soup, solid);
    }
    return dm_succeed(error);
}
