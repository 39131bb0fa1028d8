// Smooth volumes and heightfields, from samples to a committed mesh with normals. tests/bench/peers
// gives the first job to VTK too.
#include "groups.h"
#include "harness.h"
#include "job.h"

#include <dynmesh/meshers.h>
#include <math.h>
#include <stdlib.h>

#define GROUND_CELLS 256

typedef struct lit_vertex {
    float position[3], normal[3];
} lit_vertex;

static dynmesh_mesh *lit_mesh(void) {
    const dynmesh_desc desc = {
        .layout = {.strides = {sizeof(lit_vertex)},
                   .index_format = DYNMESH_INDEX_32,
                   .attributes = {{.semantic = DYNMESH_NORMAL, .offset = 12}}}};
    dynmesh_mesh *mesh;
    bench_ok(dynmesh_create(&desc, &mesh, NULL));
    return mesh;
}

static double hills(double x, double z) {
    return 7 * sin(x * 0.09 + 1) * cos(z * 0.07) + 3 * sin(x * 0.21 + z * 0.17) +
           sin(x * 0.43 - z * 0.37);
}

// ---- Volumes -----------------------------------------------------------------------------------

// Hills at two thirds of the height, over winding caves. Roughly a distance, in cells.
static float terrain(double x, double y, double z, uint32_t cells) {
    const double tunnels = sin(x * 0.17) * cos(y * 0.23) + sin(y * 0.19 + 2) * cos(z * 0.15) +
                           sin(z * 0.21) * cos(x * 0.13 + 1);
    return (float)fmax(y - cells * 0.66 - hills(x, z), 5 * (tunnels - 0.9));
}

// With a margin around the samples, packed.
static float *sample_terrain(uint32_t cells, uint32_t margin) {
    const size_t side = cells + 1 + 2 * margin;
    float *samples = bench_allocate(side * side * side * sizeof *samples);
    float *to = samples;
    for (size_t z = 0; z < side; z++) {
        for (size_t y = 0; y < side; y++) {
            for (size_t x = 0; x < side; x++) {
                *to++ = terrain((double)x - margin, (double)y - margin, (double)z - margin, cells);
            }
        }
    }
    return samples;
}

typedef struct volume_job {
    dynmesh_mesh *mesh;
    dynmesh_volume_desc desc;
} volume_job;

static volume_job volume_job_create(uint32_t cells, const void *samples, dynmesh_type type) {
    return (volume_job){lit_mesh(),
                        {.cells.counts = {cells, cells, cells},
                         .field = {.data = samples, .type = type, .margin = 1}}};
}

static void mesh_volume(void *context) {
    volume_job *job = context;
    dynmesh_edit *edit;
    bench_ok(dynmesh_rebuild_begin(job->mesh, &edit, NULL));
    bench_ok(dynmesh_mesh_volume(edit, &job->desc, NULL));
    bench_ok(dynmesh_edit_commit(edit, NULL));
}

// Destroys the mesh.
static uint32_t count_triangles(dynmesh_mesh *mesh) {
    const dynmesh_snapshot *snapshot = dynmesh_acquire(mesh);
    const uint32_t count = snapshot->index_count / 3;
    dynmesh_release(snapshot);
    dynmesh_destroy(mesh);
    return count;
}

// The peer must have as many vertices and triangles, and the same sum of their heights.
static void time_terrain(const char *name) {
    float *samples = sample_terrain(64, 1);
    volume_job volume = volume_job_create(64, samples, DYNMESH_FLOAT32);
    bench_step step = {.run = mesh_volume, .context = &volume, .runs = JOB_RUNS};
    bench_race_steps(&step, 1, JOB_ROUNDS);
    const dynmesh_snapshot *made = dynmesh_acquire(volume.mesh);
    double height = 0;
    for (size_t i = 0; i < made->vertex_count; i++) {
        const lit_vertex *vertex = (const lit_vertex *)made->vertices[0] + i;
        height += vertex->position[1];
    }
    bench_report(name, step.us, "volumes %u %u %.3f", made->vertex_count, made->index_count / 3,
                 height);
    dynmesh_release(made);
    dynmesh_destroy(volume.mesh);
    free(samples);

    samples = sample_terrain(64, 0);
    FILE *job = job_begin(name);
    job_add_floats(job, "field", samples, (size_t)65 * 65 * 65);
    job_end(job);
    free(samples);
}

static void compare_volumes(const char *name, volume_job jobs[2]) {
    bench_task tasks[] = {{.run = mesh_volume, .context = &jobs[0]},
                          {.run = mesh_volume, .context = &jobs[1]}};
    bench_race(tasks, 2);
    const uint32_t triangles[2] = {count_triangles(jobs[0].mesh), count_triangles(jobs[1].mesh)};
    bench_report(name, tasks[0].us / tasks[1].us, "%.1f us against %.1f us; %u and %u triangles",
                 tasks[0].us, tasks[1].us, triangles[0], triangles[1]);
}

static void compare_bytes(const char *name) {
    const size_t count = (size_t)67 * 67 * 67;
    float *samples = sample_terrain(64, 1);
    int8_t *bytes = bench_allocate(count);
    for (size_t i = 0; i < count; i++) {
        bytes[i] = (int8_t)fmaxf(-127, fminf(floorf(samples[i] * 16), 127));
    }
    compare_volumes(name, (volume_job[2]){volume_job_create(64, bytes, DYNMESH_INT8),
                                          volume_job_create(64, samples, DYNMESH_FLOAT32)});
    free(bytes);
    free(samples);
}

// A chunk at level 1, with finer chunks along one side, against the same chunk at level 0.
static void compare_transitions(const char *name) {
    float *samples = sample_terrain(32, 1);
    uint8_t levels[27];
    for (size_t side = 0; side < 27; side++) {
        levels[side] = side % 3 != 0;
    }
    volume_job jobs[] = {volume_job_create(32, samples, DYNMESH_FLOAT32),
                         volume_job_create(32, samples, DYNMESH_FLOAT32)};
    jobs[0].desc.cells.levels = levels;
    compare_volumes(name, jobs);
    free(samples);
}

// ---- Heightfields ------------------------------------------------------------------------------

typedef struct ground_job {
    dynmesh_mesh *mesh;
    dynmesh_heightfield_desc desc;
    float (*heights)[GROUND_CELLS + 3];
    uint32_t dabs;
} ground_job;

static void mesh_ground(void *context) {
    ground_job *job = context;
    dynmesh_edit *edit;
    bench_ok(dynmesh_rebuild_begin(job->mesh, &edit, NULL));
    bench_ok(dynmesh_mesh_heightfield(edit, &job->desc, NULL));
    bench_ok(dynmesh_edit_commit(edit, NULL));
}

// Raises 16 by 16 samples, somewhere else each time.
static void amend_ground(void *context) {
    ground_job *job = context;
    const uint32_t x = job->dabs * 7 % (GROUND_CELLS - 16);
    const uint32_t z = job->dabs++ * 3 % (GROUND_CELLS - 17);
    for (uint32_t i = 0; i < 256; i++) {
        job->heights[z + 1 + i / 16][x + 1 + i % 16] += 0.01F;
    }
    const dynmesh_bounds region = {{(float)x, 0, (float)z}, {(float)x + 15, 0, (float)z + 15}};
    dynmesh_edit *edit;
    bench_ok(dynmesh_edit_begin(job->mesh, &edit, NULL));
    bench_ok(dynmesh_amend_heightfield(edit, &job->desc, &region, NULL));
    bench_ok(dynmesh_edit_commit(edit, NULL));
}

static void compare_amending(const char *name) {
    float(*heights)[GROUND_CELLS + 3] = bench_allocate((GROUND_CELLS + 3) * sizeof *heights);
    for (int z = 0; z < GROUND_CELLS + 3; z++) {
        for (int x = 0; x < GROUND_CELLS + 3; x++) {
            heights[z][x] = (float)hills(x, z);
        }
    }
    const dynmesh_heightfield_desc desc = {.cells.counts = {GROUND_CELLS, 0, GROUND_CELLS},
                                           .heights = {.data = heights, .margin = 1}};
    ground_job jobs[] = {{lit_mesh(), desc, heights, 0}, {lit_mesh(), desc, heights, 0}};
    mesh_ground(&jobs[0]);
    bench_task tasks[] = {{.run = amend_ground, .context = &jobs[0]},
                          {.run = mesh_ground, .context = &jobs[1]}};
    bench_race(tasks, 2);
    const uint32_t triangles = count_triangles(jobs[0].mesh);
    bench_require(count_triangles(jobs[1].mesh) == triangles);
    bench_report(name, tasks[0].us / tasks[1].us, "%.1f us against %.1f us; %u triangles",
                 tasks[0].us, tasks[1].us, triangles);
    free(heights);
}

void bench_meshers(void) {
    bench_blocks();
    const struct {
        const char *name;
        void (*measure)(const char *name);
    } figures[] = {{"smooth_terrain_us", time_terrain},
                   {"smooth_time_bytes_vs_floats", compare_bytes},
                   {"smooth_time_stitched_vs_fine", compare_transitions},
                   {"heightfield_time_amend_vs_mesh", compare_amending}};
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (bench_wanted(figures[i].name)) {
            figures[i].measure(figures[i].name);
        }
    }
}
