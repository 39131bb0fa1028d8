// One update on its way to the GPU, as seen by the recording GPU, printed as JSON.
#include <dynmesh/testing.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const float quad[4][3] = {{-1, 0, -1}, {1, 0, -1}, {1, 0, 1}, {-1, 0, 1}};
static const float moved[4][3] = {{-2, 1, -1}, {2, 1, -1}, {2, 3, 1}, {-2, 3, 1}};
static const uint32_t triangles[6] = {0, 1, 2, 0, 2, 3};

typedef struct probe {
    dynmesh_mesh *mesh;
    dynmesh_recorder *recorder;
    dynmesh_gpu *gpu;
    dynmesh_mirror *mirror;
} probe;

// Leaves the quad on the GPU at version 0, with an empty log.
static bool set_up(probe *p, dynmesh_error *error) {
    dynmesh_desc desc = {
        .layout = {.index_format = DYNMESH_INDEX_32},
        .vertices = {quad},
        .vertex_count = 4,
        .indices = triangles,
        .index_count = 6,
    };
    if (dynmesh_create(&desc, &p->mesh, error) ||
        dynmesh_recorder_create(NULL, &p->recorder, error)) {
        return false;
    }
    dynmesh_gpu_desc device = {.host = dynmesh_recorder_host(p->recorder)};
    dynmesh_mirror_desc mirror = {.mesh = p->mesh, .name = "quad"};
    if (dynmesh_gpu_create(&device, &p->gpu, error) ||
        dynmesh_mirror_create(p->gpu, &mirror, &p->mirror, error) ||
        dynmesh_upload_if_dirty(p->mirror, NULL, error)) {
        return false;
    }
    dynmesh_recorder_clear(p->recorder);
    return true;
}

static void print_input(const probe *p) {
    const dynmesh_snapshot *now = dynmesh_acquire(p->mesh);
    printf("\"input\":{\"vertices\":%" PRIu32 ",\"indices\":%" PRIu32 "}", now->vertex_count,
           now->index_count);
    dynmesh_release(now);
}

static void print_committed(const probe *p) {
    const dynmesh_snapshot *now = dynmesh_acquire(p->mesh);
    const float *min = now->bounds.min;
    const float *max = now->bounds.max;
    printf(",\"committed\":{\"vertexVersion\":%" PRIu64 ",\"uploadedVersion\":%" PRIu64,
           now->version, dynmesh_mirror_version(p->mirror));
    printf(",\"bounds\":{\"min\":[%g,%g,%g],\"max\":[%g,%g,%g]}}", min[0], min[1], min[2], max[0],
           max[1], max[2]);
    dynmesh_release(now);
}

static void print_vertex_writes(const probe *p) {
    const char *separator = "";
    printf(",\"events\":[");
    for (size_t i = 0; i < dynmesh_recorder_event_count(p->recorder); i++) {
        const dynmesh_event *event = dynmesh_recorder_event(p->recorder, i);
        if (event->type == DYNMESH_EVENT_WRITE && event->array != DYNMESH_INDICES) {
            printf("%s{\"type\":\"gpu-upload\",\"floats\":%zu}", separator,
                   event->size / sizeof(float));
            separator = ",";
        }
    }
    printf("]");
}

static bool run(const probe *p, dynmesh_error *error) {
    printf("{");
    print_input(p);
    if (dynmesh_update_vertices(p->mesh, 0, moved, 4, error)) {
        return false;
    }
    print_committed(p);
    printf(",\"uploads\":[");
    for (int i = 0; i < 2; i++) {
        dynmesh_upload_result upload;
        if (dynmesh_upload_if_dirty(p->mirror, &upload, error)) {
            return false;
        }
        printf("%s{\"uploaded\":%s,\"version\":%" PRIu64 "}", i ? "," : "",
               upload.uploaded ? "true" : "false", upload.version);
    }
    printf("]");
    print_vertex_writes(p);
    printf("}\n");
    return true;
}

int main(void) {
    probe p = {0};
    dynmesh_error error;
    bool done = set_up(&p, &error) && run(&p, &error);
    if (!done) {
        (void)fprintf(stderr, "probe: %s\n", error.message);
    }
    dynmesh_gpu_destroy(p.gpu); // and its mirror
    dynmesh_recorder_destroy(p.recorder);
    dynmesh_destroy(p.mesh);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
