#include "job.h"

#include "harness.h"

#include <stdlib.h>

FILE *job_begin(const char *name) {
    const char *folder = getenv("DYNMESH_BENCH_JOBS");
    if (!folder) {
        return NULL;
    }
    char path[4096];
    bench_require(snprintf(path, sizeof path, "%s/%s.json", folder, name) < (int)sizeof path);
    FILE *job = fopen(path, "w");
    if (!job) {
        bench_fail("cannot write %s", path);
    }
    fprintf(job, "{\"runs\": %d, \"rounds\": %d", JOB_RUNS, JOB_ROUNDS);
    return job;
}

void job_add_floats(FILE *job, const char *key, const float *values, size_t count) {
    if (!job) {
        return;
    }
    fprintf(job, ",\n\"%s\": [", key);
    for (size_t i = 0; i < count; i++) {
        fprintf(job, "%s%.17g", i ? "," : "", (double)values[i]);
    }
    fprintf(job, "]");
}

void job_add_mesh(FILE *job, const geometry *g) {
    if (!job) {
        return;
    }
    job_add_floats(job, "positions", g->vertices, 3 * (size_t)g->vertex_count);
    fprintf(job, ",\n\"indices\": [");
    for (size_t i = 0; i < g->index_count; i++) {
        fprintf(job, "%s%u", i ? "," : "", g->indices[i]);
    }
    fprintf(job, "]");
}

void job_end(FILE *job) {
    if (job) {
        fprintf(job, "}\n");
        bench_require(fclose(job) == 0);
    }
}
