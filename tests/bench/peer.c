#include "peer.h"

#ifdef BENCH_EMBREE_4
#include <embree4/rtcore.h>
#else
#include <embree3/rtcore.h>
#endif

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
    uint32_t part_count;
    uint32_t *part_of; // each triangle of the model as it was given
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

// Notes the cube that holds the middle of each triangle, and returns how many cubes there are.
static uint32_t find_cubes(const geometry *model, float size, uint32_t *cube_of) {
    dynmesh_bounds box;
    bench_require(geometry_scan(model, &box));
    uint32_t cubes = 1;
    for (int axis = 0; axis < 3; axis++) {
        for (size_t i = 0; i < model->index_count; i += 3) {
            float sum = 0;
            for (size_t corner = i; corner < i + 3; corner++) {
                sum += geometry_vertex(model, model->indices[corner])[axis] - box.min[axis];
            }
            cube_of[i / 3] += cubes * (uint32_t)(sum / 3 / size);
        }
        cubes *= (uint32_t)((box.max[axis] - box.min[axis]) / size) + 2; // one spare, for rounding
    }
    return cubes;
}

// A counting sort of the triangles, with one part for each cube that has any.
static void sort_into_parts(peer *p, const geometry *model) {
    size_t triangles = model->index_count / 3;
    p->part_of = bench_allocate(triangles * sizeof *p->part_of);
    uint32_t cubes = p->desc.tile_size > 0 ? find_cubes(model, p->desc.tile_size, p->part_of) : 1;
    struct {
        uint32_t triangles, part;
    } *in_cube = bench_allocate(cubes * sizeof *in_cube);
    for (size_t t = 0; t < triangles; t++) {
        in_cube[p->part_of[t]].triangles++;
    }
    p->parts = bench_allocate(cubes * sizeof *p->parts);
    for (size_t cube = 0, first = 0; cube < cubes; cube++) {
        if (in_cube[cube].triangles) {
            in_cube[cube].part = p->part_count;
            p->parts[p->part_count++].first_index = first;
            first += 3 * (size_t)in_cube[cube].triangles;
        }
    }
    for (size_t t = 0; t < triangles; t++) {
        p->part_of[t] = in_cube[p->part_of[t]].part;
        peer_part *part = &p->parts[p->part_of[t]];
        memcpy(p->model.indices + part->first_index + part->index_count, model->indices + 3 * t,
               3 * sizeof(uint32_t));
        part->index_count += 3;
    }
    free(in_cube);
}

peer *peer_create(const geometry *model, peer_desc desc) {
    peer *p = bench_allocate(sizeof *p);
    p->desc = desc;
    p->model = *model;
    p->model.vertices = bench_allocate(geometry_vertex_bytes(model) + READ_PAST);
    memcpy(p->model.vertices, model->vertices, geometry_vertex_bytes(model));
    p->model.indices = bench_allocate(model->index_count * sizeof(uint32_t) + READ_PAST);
    sort_into_parts(p, model);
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
    free(p->part_of);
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
    for (uint32_t part = 0; part < p->part_count; part++) {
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
    for (uint32_t part = 0; part < p->part_count; part++) {
        p->parts[part].touched = true;
    }
}

void peer_touch_triangles(peer *p, const uint32_t *triangles, size_t count) {
    for (size_t i = 0; i < count; i++) {
        p->parts[p->part_of[triangles[i]]].touched = true;
    }
}

void peer_refit(peer *p) {
    for (peer_part *part = p->parts; part < p->parts + p->part_count; part++) {
        if (part->touched) {
            rtcUpdateGeometryBuffer(part->handle, RTC_BUFFER_TYPE_VERTEX, 0);
            rtcCommitGeometry(part->handle);
            part->touched = false;
        }
    }
    commit_scene(p);
}

static void intersect(RTCScene scene, struct RTCRayHit *query) {
#ifdef BENCH_EMBREE_4
    rtcIntersect1(scene, query, NULL);
#else
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    rtcIntersect1(scene, &context, query);
#endif
}

void peer_cast(const void *index, const dynmesh_ray *rays, size_t count, ray_answer *answers) {
    const peer *p = index;
    unsigned modes = flush_denormals();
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
        intersect(p->scene, &query);
        bool found = query.hit.geomID != RTC_INVALID_GEOMETRY_ID;
        answers[i] = (ray_answer){found ? query.hit.primID : DYNMESH_NONE, query.ray.tfar};
    }
    restore_denormals(modes);
}

size_t peer_bytes(const peer *p) {
    return (size_t)p->bytes;
}
