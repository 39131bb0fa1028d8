// Measuring and cutting, for rig.h.
#include "rig.h"

typedef struct corner {
    uint32_t vertex, tag;
} corner;

static corner *list_corners(const dynmesh_snapshot *now, uint32_t *count) {
    const dynmesh_submesh all = {.count = now->layout.index_format ? now->index_count
                                                                   : now->vertex_count};
    corner *corners = calloc(all.count + 1, sizeof *corners);
    require(corners);
    *count = 0;
    for (uint32_t i = 0; i == 0 || i < now->submesh_count; i++) {
        const dynmesh_submesh *part = now->submesh_count ? &now->submeshes[i] : &all;
        for (uint32_t at = part->first; at < part->first + part->count; at++) {
            uint32_t vertex = now->layout.index_format == DYNMESH_INDEX_16
                                  ? ((const uint16_t *)now->indices)[at]
                              : now->layout.index_format ? ((const uint32_t *)now->indices)[at]
                                                         : at;
            corners[(*count)++] = (corner){vertex, part->tag};
            const corner *end = corners + *count;
            *count -= at % 3 == 2 && end[-2].vertex == vertex && end[-3].vertex == vertex ? 3 : 0;
        }
    }
    return corners;
}

float *corners_of(dynmesh_mesh *mesh, uint32_t *count) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    corner *corners = list_corners(now, count);
    float *xyz = calloc(*count + 1, 12);
    require(xyz);
    for (size_t i = 0; i < *count; i++) {
        dynmesh_decode_positions(&now->layout, now->vertices[now->layout.position.stream],
                                 corners[i].vertex, 1, xyz + 3 * i);
    }
    free(corners);
    dynmesh_release(now);
    return xyz;
}

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001B3U;
    }
    return hash;
}

static uint64_t hash_of_point(const float *point) {
    uint32_t bits[3];
    memcpy(bits, point, sizeof bits);
    rng r = {0};
    for (int k = 0; k < 3; k++) {
        r.state = random_bits(&r) ^ (bits[k] << 1 ? bits[k] : 0);
    }
    return random_bits(&r);
}

static void survey_attributes(setting s, const dynmesh_snapshot *now, corner c, const float *point,
                              const double *face, survey *result) {
    const char *row = (const char *)now->vertices[0] + (size_t)32 * c.vertex;
    float values[5];
    memcpy(values, row + 12, sizeof values);
    double facing = 0;
    double own[3] = {0, 0, 0};
    for (int k = 0; k < 3; k++) {
        facing +=
            face[k] * (s.storage == STREAMS ? (int8_t)row[12 + k] / 127.0 : (double)values[k]);
        dynmesh_plane axis = {{0}, {0}};
        axis.normal[k] = 1;
        axis = placed_plane(s, axis);
        for (int j = 0; j < 3; j++) {
            own[k] += (double)axis.normal[j] * ((double)point[j] - s.offset) / s.scale;
        }
    }
    if (c.tag == CAP_TAG) {
        result->flipped_area += fmax(-facing, 0) / 3;
    } else {
        result->uv_error =
            fmax(result->uv_error, fabs(own[0] + 2 * own[1] + c.tag - (double)values[3]) +
                                       fabs(own[2] - own[1] + c.tag - (double)values[4]));
    }
}

// Closed if a hash of each edge, less that of its reverse, sums to nothing.
survey survey_of(setting s, dynmesh_mesh *mesh) {
    s.scale = s.scale > 0 ? s.scale : 1;
    uint32_t count;
    float *xyz = corners_of(mesh, &count);
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    corner *corners = list_corners(now, &count);
    survey result = {.triangles = count / 3};
    uint64_t balance = 0;
    for (size_t at = 0; at < count; at += 3) {
        double p[3][3];
        uint64_t hashes[3];
        for (size_t c = 0; c < 3; c++) {
            hashes[c] = hash_of_point(xyz + 3 * (at + c));
            for (size_t k = 0; k < 3; k++) {
                p[c][k] = ((double)xyz[3 * (at + c) + k] - s.offset) / s.scale;
            }
        }
        double face[3];
        for (int k = 0; k < 3; k++) {
            int u = (k + 1) % 3;
            int v = (k + 2) % 3;
            face[k] = ((p[1][u] - p[0][u]) * (p[2][v] - p[0][v]) -
                       (p[1][v] - p[0][v]) * (p[2][u] - p[0][u])) /
                      2;
            result.volume += face[k] * p[0][k] / 3;
            balance += random_bits(&(rng){3 * hashes[k] + hashes[u]}) -
                       random_bits(&(rng){3 * hashes[u] + hashes[k]});
        }
        double area = sqrt(face[0] * face[0] + face[1] * face[1] + face[2] * face[2]);
        result.area += area;
        result.cap_area += corners[at].tag == CAP_TAG ? area : 0;
        for (size_t c = at; c < at + 3; c++) {
            survey_attributes(s, now, corners[c], xyz + 3 * c, face, &result);
        }
    }
    result.closed = balance == 0;
    free(xyz);
    free(corners);
    dynmesh_release(now);
    return result;
}

uint64_t hash_of_mesh(dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    uint64_t hash =
        hash_bytes(1, now->indices, (size_t)now->index_count * now->layout.index_format);
    for (uint32_t i = 0; i < now->stream_count; i++) {
        hash =
            hash_bytes(hash, now->vertices[i], (size_t)now->vertex_count * now->layout.strides[i]);
    }
    for (uint32_t i = 0; i < now->submesh_count; i++) {
        hash = hash_bytes(hash, &now->submeshes[i], offsetof(dynmesh_submesh, span));
    }
    dynmesh_release(now);
    return hash;
}

dynmesh_cutter *new_cutter(void) {
    dynmesh_cutter *cutter;
    assert_ok(dynmesh_cutter_create(NULL, &cutter, NULL));
    return cutter;
}

dynmesh_mesh *empty_like(dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    dynmesh_mesh *made;
    assert_ok(dynmesh_create(&(dynmesh_desc){.layout = now->layout}, &made, NULL));
    dynmesh_release(now);
    return made;
}

void slice_mesh(dynmesh_cutter *cutter, dynmesh_mesh *mesh, dynmesh_plane plane,
                const dynmesh_caps *caps, dynmesh_mesh *sides[2]) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    dynmesh_edit *edits[2];
    for (int i = 0; i < 2; i++) {
        sides[i] = empty_like(mesh);
        assert_ok(dynmesh_rebuild_begin(sides[i], &edits[i], NULL));
    }
    assert_ok(dynmesh_slice(cutter, now, &plane, caps, edits[0], edits[1], NULL));
    assert_ok(dynmesh_edit_commit_all(edits, 2, NULL));
    dynmesh_release(now);
}

bool carve_mesh(dynmesh_cutter *cutter, dynmesh_mesh *mesh, const dynmesh_convex *shape,
                const dynmesh_caps *caps) {
    dynmesh_edit *edit;
    dynmesh_carve_result carved;
    dynmesh_error error;
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    (void)dynmesh_carve(cutter, edit, shape, caps, &carved, NULL);
    if (dynmesh_edit_commit(edit, &error)) {
        FAIL("%s", error.message);
    }
    return carved.changed;
}

double volume_within(setting s, dynmesh_mesh *mesh, const dynmesh_convex *shape) {
    dynmesh_cutter *cutter = new_cutter();
    dynmesh_mesh *sides[2] = {NULL, NULL};
    for (uint32_t i = 0; i < shape->plane_count; i++) {
        dynmesh_mesh *last = sides[1];
        slice_mesh(cutter, last ? last : mesh, shape->planes[i], CAPS, sides);
        dynmesh_destroy(last);
        dynmesh_destroy(sides[0]);
    }
    double volume = survey_of(s, sides[1]).volume;
    dynmesh_destroy(sides[1]);
    dynmesh_cutter_destroy(cutter);
    return volume;
}
