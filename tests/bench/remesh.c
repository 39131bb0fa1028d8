// dynmesh-bench-cgal remeshes the whole bunny with dynmesh and with CGAL, and judges both results.
#include "cgal.h"
#include "harness.h"
#include "picking.h"

#include <dynmesh/topology.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

#define RUNS 3
#define MOST_ITERATIONS 5U

typedef struct outcome {
    double us;
    uint32_t triangles;
    double mean_angle;                    // of each triangle's smallest, in degrees
    double thin;                          // triangles in 10,000 with an angle under 30 degrees
    double mean_distance, worst_distance; // in percent of the edge length
} outcome;

static double side_length(const geometry *g, size_t triangle, size_t side) {
    const float *a = geometry_vertex(g, g->indices[3 * triangle + side % 3]);
    const float *b = geometry_vertex(g, g->indices[3 * triangle + (side + 1) % 3]);
    return hypotf(hypotf(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
}

static float mean_edge_length(const geometry *g) {
    double sum = 0;
    for (size_t corner = 0; corner < g->index_count; corner++) {
        sum += side_length(g, corner / 3, corner % 3);
    }
    return (float)(sum / g->index_count);
}

static double smallest_angle(const geometry *g, size_t triangle) {
    double cosine = 0;
    for (size_t side = 0; side < 3; side++) {
        double a = side_length(g, triangle, side);
        double b = side_length(g, triangle, side + 1);
        double c = side_length(g, triangle, side + 2);
        cosine = fmax(cosine, a * b > 0 ? (a * a + b * b - c * c) / (2 * a * b) : 1);
    }
    return acos(fmin(cosine, 1)) * 180 / acos(-1);
}

// Adds half of the mean, from the centre and the first corner of each triangle of `from`.
static void add_distances(const geometry *from, const geometry *to, float edge_length, outcome *o) {
    dynmesh_mesh *mesh = geometry_mesh(to);
    dynmesh_picker *picker = picker_build(mesh);
    size_t samples = (size_t)from->index_count / 3 * 2;
    for (size_t i = 0; i < samples; i++) {
        float point[3] = {0};
        for (size_t c = 0; c < 9; c++) {
            size_t corner = i / 2 * 3 + (i % 2 ? c / 3 : 0);
            point[c % 3] += geometry_vertex(from, from->indices[corner])[c % 3] / 3;
        }
        dynmesh_hit hit;
        bench_ok(dynmesh_picker_closest_point(picker, point, FLT_MAX, &hit, NULL));
        double percent = 100.0 * hit.distance / edge_length;
        o->mean_distance += percent / 2 / (double)samples;
        o->worst_distance = fmax(o->worst_distance, percent);
    }
    dynmesh_picker_destroy(picker);
    dynmesh_destroy(mesh);
}

static outcome judge(const geometry *result, const geometry *model, float edge_length) {
    outcome o = {.triangles = result->index_count / 3};
    for (size_t triangle = 0; triangle < o.triangles; triangle++) {
        double angle = smallest_angle(result, triangle);
        o.mean_angle += angle / o.triangles;
        o.thin += angle < 30 ? 1e4 / o.triangles : 0;
    }
    add_distances(result, model, edge_length, &o);
    add_distances(model, result, edge_length, &o);
    return o;
}

// As cgal_remesh. The time includes finding which triangles are neighbours, which CGAL's does not.
static double our_remesh(const geometry *model, float edge_length, geometry *result) {
    const dynmesh_remesh_desc whole = {
        .radius = FLT_MAX, .edge_length = edge_length, .max_operations = UINT32_MAX};
    dynmesh_mesh *mesh = geometry_mesh(model);
    dynmesh_topology *topology;
    dynmesh_edit *edit;
    double start = bench_now_us();
    bench_ok(dynmesh_topology_create(NULL, &topology, NULL));
    bench_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    bench_ok(dynmesh_topology_remesh(topology, edit, &whole, NULL, NULL));
    bench_ok(dynmesh_edit_commit(edit, NULL));
    double us = bench_now_us() - start;
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    size_t sizes[] = {(size_t)now->vertex_count * 12, (size_t)now->index_count * 4};
    *result = (geometry){memcpy(bench_allocate(sizes[0]), now->vertices[0], sizes[0]),
                         memcpy(bench_allocate(sizes[1]), now->indices, sizes[1]), 12,
                         now->vertex_count, now->index_count};
    dynmesh_release(now);
    dynmesh_topology_destroy(topology);
    dynmesh_destroy(mesh);
    return us;
}

// No `iterations` means dynmesh.
static outcome measure(const geometry *model, float edge_length, unsigned iterations) {
    double times[RUNS];
    geometry result = {0};
    for (size_t run = 0; run < RUNS; run++) {
        geometry_free(&result);
        times[run] = iterations ? cgal_remesh(model, edge_length, iterations, &result)
                                : our_remesh(model, edge_length, &result);
    }
    outcome o = judge(&result, model, edge_length);
    o.us = bench_percentile(times, RUNS, 50);
    geometry_free(&result);
    return o;
}

static void report(const char *name, const outcome *o) {
    bench_report(name, o->mean_angle,
                 "%.1f ms, %u triangles, %.0f thin in ten thousand, %.2f%% of an edge away and "
                 "%.1f%% at worst",
                 o->us / 1e3, o->triangles, o->thin, o->mean_distance, o->worst_distance);
}

int main(void) {
    bench_steady_malloc();
    geometry bunny;
    const char *missing = geometry_bunny(&bunny);
    if (missing) {
        bench_fail("%s", missing);
    }
    float edge_length = mean_edge_length(&bunny);
    const outcome ours = measure(&bunny, edge_length, 0);
    const outcome once = measure(&bunny, edge_length, 1);
    // CGAL gets no more iterations than it needs to make angles as good as dynmesh's.
    unsigned iterations = 1;
    outcome theirs = once;
    while (theirs.mean_angle < ours.mean_angle && iterations < MOST_ITERATIONS) {
        theirs = measure(&bunny, edge_length, ++iterations);
    }
    bench_report("remesh_speedup_vs_cgal_once", once.us / ours.us,
                 "%.1f ms, CGAL %.1f ms for 1 iteration", ours.us / 1e3, once.us / 1e3);
    bench_report("remesh_speedup_vs_cgal", theirs.us / ours.us,
                 "%.1f ms, CGAL %.1f ms for %u iterations", ours.us / 1e3, theirs.us / 1e3,
                 iterations);
    report("remesh_smallest_angle", &ours);
    report("remesh_smallest_angle_cgal", &theirs);
    report("remesh_smallest_angle_cgal_once", &once);
    geometry_free(&bunny);
    return 0;
}
