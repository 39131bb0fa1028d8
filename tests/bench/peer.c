#include "peer.h"

#include <embree3/rtcore.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SSE2__
#include <pmmintrin.h>
#endif

#define READ_PAST 16 // Embree loads 16 bytes at a buffer's last item

typedef struct peer_part {
    RTCGeometry handle;
    size_t first_index;
    size_t index_count;
    bool touched;
} peer_part;

struct peer {
    peer_desc desc;
    geometry model; // its indices are in the order of the parts
    RTCDevice device;
    RTCScene scene;
    peer_part *parts;
    uint32_t across; // parts along each side
    ssize_t bytes;
};

// Only Embree runs in these modes: a picker asks for none.
static unsigned flush_denormals(void) {
#ifdef __SSE2__
    unsigned modes = _mm_getcsr();
    _mm_setcsr(modes | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return modes;
#else
    return 0;
#endif
}

static void restore_denormals(unsigned modes) {
#ifdef __SSE2__
    _mm_setcsr(modes);
#else
    (void)modes;
#endif
}

static void on_error(void *user, enum RTCError code, const char *message) {
    (void)user;
    bench_fail("Embree gave error %d: %s", (int)code, message);
}

static bool on_memory(void *user, ssize_t bytes, bool after) {
    (void)after;
    ((peer *)user)->bytes += bytes;
    return true;
}

static uint32_t part_count(const peer *p) {
    return p->across * p->across;
}

static size_t tile_end(size_t start, size_t cells) {
    return start + PEER_TILE < cells ? start + PEER_TILE : cells;
}

static void sort_into_tiles(peer *p, const uint32_t *indices) {
    size_t cells = p->desc.tiled_side - 1;
    size_t done = 0;
    for (size_t part = 0; part < part_count(p); part++) {
        size_t left = part % p->across * PEER_TILE;
        size_t top = part / p->across * PEER_TILE;
        size_t width = 6 * (tile_end(left, cells) - left);
        p->parts[part].first_index = done;
        for (size_t row = top; row < tile_end(top, cells); row++) {
            memcpy(p->model.indices + done, indices + 6 * (row * cells + left),
                   width * sizeof *indices);
            done += width;
        }
        p->parts[part].index_count = done - p->parts[part].first_index;
    }
    bench_require(done == p->model.index_count);
}

peer *peer_create(const geometry *model, peer_desc desc) {
    peer *p = bench_allocate(sizeof *p);
    p->desc = desc;
    p->model = *model;
    p->model.vertices = bench_allocate(geometry_vertex_bytes(model) + READ_PAST);
    memcpy(p->model.vertices, model->vertices, geometry_vertex_bytes(model));
    p->model.indices = bench_allocate(model->index_count * sizeof(uint32_t) + READ_PAST);
    p->across = desc.tiled_side ? (desc.tiled_side - 2) / PEER_TILE + 1 : 1;
    p->parts = bench_allocate(part_count(p) * sizeof *p->parts);
    if (desc.tiled_side) {
        sort_into_tiles(p, model->indices);
    } else {
        memcpy(p->model.indices, model->indices, model->index_count * sizeof(uint32_t));
        p->parts[0].index_count = model->index_count;
    }
    p->device = rtcNewDevice("threads=1");
    bench_require(p->device);
    rtcSetDeviceErrorFunction(p->device, on_error, NULL);
    rtcSetDeviceMemoryMonitorFunction(p->device, on_memory, p);
    return p;
}

void peer_destroy(peer *p) {
    peer_unbuild(p);
    rtcReleaseDevice(p->device);
    geometry_free(&p->model);
    free(p->parts);
    free(p);
}

static void attach_part(peer *p, peer_part *part) {
    part->handle = rtcNewGeometry(p->device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetGeometryBuildQuality(part->handle, RTC_BUILD_QUALITY_REFIT);
    rtcSetSharedGeometryBuffer(part->handle, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                               p->model.vertices, 0, p->model.stride, p->model.vertex_count);
    rtcSetSharedGeometryBuffer(part->handle, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                               p->model.indices + part->first_index, 0, 3 * sizeof(uint32_t),
                               part->index_count / 3);
    rtcCommitGeometry(part->handle);
    rtcAttachGeometry(p->scene, part->handle);
    rtcReleaseGeometry(part->handle); // the scene keeps it
}

static void commit_scene(peer *p) {
    unsigned modes = flush_denormals();
    rtcCommitScene(p->scene);
    restore_denormals(modes);
}

void peer_build(peer *p) {
    p->scene = rtcNewScene(p->device);
    rtcSetSceneFlags(p->scene,
                     RTC_SCENE_FLAG_DYNAMIC | (p->desc.robust ? RTC_SCENE_FLAG_ROBUST : 0));
    // Only at this quality does a scene keep a tree per geometry, and so refit at all.
    rtcSetSceneBuildQuality(p->scene, RTC_BUILD_QUALITY_LOW);
    for (uint32_t part = 0; part < part_count(p); part++) {
        attach_part(p, &p->parts[part]);
    }
    commit_scene(p);
}

void peer_unbuild(peer *p) {
    if (p->scene) {
        rtcReleaseScene(p->scene);
        p->scene = NULL;
    }
}

geometry *peer_geometry(peer *p) {
    return &p->model;
}

void peer_touch_all(peer *p) {
    for (uint32_t part = 0; part < part_count(p); part++) {
        p->parts[part].touched = true;
    }
}

// The tiles of the cells before and after a vertex, which both use it.
static uint32_t tile_before(const peer *p, uint32_t vertex) {
    return p->across > 1 && vertex > 0 ? (vertex - 1) / PEER_TILE : 0;
}

static uint32_t tile_after(const peer *p, uint32_t vertex) {
    return vertex / PEER_TILE < p->across ? vertex / PEER_TILE : p->across - 1;
}

void peer_touch_square(peer *p, uint32_t column, uint32_t row, uint32_t side) {
    for (uint32_t z = tile_before(p, row); z <= tile_after(p, row + side - 1); z++) {
        for (uint32_t x = tile_before(p, column); x <= tile_after(p, column + side - 1); x++) {
            p->parts[z * p->across + x].touched = true;
        }
    }
}

void peer_refit(peer *p) {
    for (peer_part *part = p->parts; part < p->parts + part_count(p); part++) {
        if (part->touched) {
            rtcUpdateGeometryBuffer(part->handle, RTC_BUFFER_TYPE_VERTEX, 0);
            rtcCommitGeometry(part->handle);
            part->touched = false;
        }
    }
    commit_scene(p);
}

void peer_cast(const void *index, const dynmesh_ray *rays, size_t count, ray_answer *answers) {
    const peer *p = index;
    unsigned modes = flush_denormals();
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    for (size_t i = 0; i < count; i++) {
        const float *from = rays[i].origin;
        const float *along = rays[i].direction;
        struct RTCRayHit query = {
            .ray = {.org_x = from[0],
                    .org_y = from[1],
                    .org_z = from[2],
                    .dir_x = along[0],
                    .dir_y = along[1],
                    .dir_z = along[2],
                    .tfar = INFINITY,
                    .mask = ~0U},
            .hit = {.geomID = RTC_INVALID_GEOMETRY_ID},
        };
        rtcIntersect1(p->scene, &context, &query);
        bool found = query.hit.geomID != RTC_INVALID_GEOMETRY_ID;
        answers[i] = (ray_answer){found ? query.hit.primID : DYNMESH_NONE, query.ray.tfar};
    }
    restore_denormals(modes);
}

size_t peer_bytes(const peer *p) {
    return (size_t)p->bytes;
}
