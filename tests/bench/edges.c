// Splitting and collapsing the bunny's edges at random, against OpenMesh.
#include "groups.h"
#include "harness.h"

#define FIGURE "split_collapse_vs_openmesh"
#define BARE_FIGURE FIGURE "_uncollected"

#ifdef BENCH_HAS_OPENMESH

#include "openmesh.h"
#include "support/random.h"

#include <dynmesh/topology.h>
#include <stdlib.h>
#include <string.h>

// OpenMesh's garbage collection reads the whole mesh, so a small edit would flatter dynmesh.
#define OPERATIONS ((size_t)4000) // in each edit: a split and a collapse in turn
#define EDITS ((size_t)12)

// One side, working through the script an edit at a time.
typedef struct performer {
    const edge_operation *script;
    size_t edits;
    dynmesh_mesh *mesh;
    dynmesh_topology *topology;
    openmesh *peer;
    double collecting_us[EDITS];
} performer;

static performer performer_create(const geometry *model, const edge_operation *script) {
    performer p = {.script = script, .mesh = geometry_mesh(model), .peer = openmesh_create(model)};
    bench_ok(dynmesh_topology_create(NULL, &p.topology, NULL));
    return p;
}

static void performer_destroy(performer *p) {
    openmesh_destroy(p->peer);
    dynmesh_topology_destroy(p->topology);
    dynmesh_destroy(p->mesh);
}

static dynmesh_status operate(const performer *p, dynmesh_edit *edit, const edge_operation *o,
                              uint32_t *vertex) {
    return (o->collapses ? dynmesh_topology_collapse_edge : dynmesh_topology_split_edge)(
        p->topology, edit, o->triangle, o->side, 0.5F, vertex, NULL);
}

static void read_position(dynmesh_edit *edit, uint32_t vertex, float *position) {
    memcpy(position, dynmesh_edit_read_vertices(edit, 0, vertex, 1), 12);
}

// Returns false if the operation was declined.
static bool try_random_edge(const performer *p, dynmesh_edit *edit, rng *random,
                            edge_operation *o) {
    o->triangle = random_below(random, dynmesh_edit_index_count(edit) / 3);
    o->side = random_below(random, 3);
    const uint32_t *corners = dynmesh_edit_read_indices(edit, 3 * o->triangle, 3);
    for (uint32_t end = 0; end < 2; end++) {
        read_position(edit, corners[(o->side + end) % 3], o->ends[end]);
    }
    uint32_t vertex;
    dynmesh_status status = operate(p, edit, o, &vertex);
    if (status == DYNMESH_DECLINED) {
        return false;
    }
    bench_ok(status);
    read_position(edit, vertex, o->result);
    return true;
}

static edge_operation *write_script(const geometry *model) {
    edge_operation *script = bench_allocate(EDITS * OPERATIONS * sizeof *script);
    performer p = performer_create(model, NULL);
    rng random = {1};
    for (edge_operation *o = script; o < script + EDITS * OPERATIONS; o += OPERATIONS) {
        dynmesh_edit *edit;
        bench_ok(dynmesh_edit_begin(p.mesh, &edit, NULL));
        for (size_t i = 0; i < OPERATIONS;) {
            o[i].collapses = i % 2;
            i += try_random_edge(&p, edit, &random, &o[i]);
        }
        bench_ok(dynmesh_edit_commit(edit, NULL));
        openmesh_rehearse(p.peer, o, OPERATIONS);
    }
    performer_destroy(&p);
    return script;
}

static void edit_with_dynmesh(void *context) {
    performer *p = context;
    const edge_operation *operations = p->script + p->edits++ * OPERATIONS;
    dynmesh_edit *edit;
    bench_ok(dynmesh_edit_begin(p->mesh, &edit, NULL));
    for (size_t i = 0; i < OPERATIONS; i++) {
        bench_ok(operate(p, edit, &operations[i], NULL));
    }
    bench_ok(dynmesh_edit_commit(edit, NULL));
}

static void edit_with_openmesh(void *context) {
    performer *p = context;
    p->collecting_us[p->edits] =
        openmesh_perform(p->peer, p->script + p->edits * OPERATIONS, OPERATIONS);
    p->edits++;
}

void bench_edges(void) {
    if (!bench_wanted(BARE_FIGURE)) {
        return;
    }
    geometry bunny;
    const char *missing = geometry_bunny(&bunny);
    if (missing) {
        bench_skip(FIGURE, missing);
        return;
    }
    edge_operation *script = write_script(&bunny);
    performer ours = performer_create(&bunny, script);
    performer theirs = ours;
    bench_step t[] = {{.run = edit_with_dynmesh, .context = &ours, .runs = 1},
                      {.run = edit_with_openmesh, .context = &theirs, .runs = 1}};
    bench_race_steps(t, COUNT_OF(t), EDITS - 1);
    const dynmesh_snapshot *now = dynmesh_acquire(ours.mesh);
    bench_require(openmesh_matches(theirs.peer, now));
    dynmesh_release(now);
    const double ns = 1e3 / OPERATIONS;
    bench_report(FIGURE, t[0].us / t[1].us, "%.0f ns, OpenMesh %.0f ns", t[0].us * ns,
                 t[1].us * ns);
    double bare_us = t[1].us - bench_percentile(theirs.collecting_us, EDITS, 50);
    bench_report(BARE_FIGURE, t[0].us / bare_us, "%.0f ns, OpenMesh %.0f ns", t[0].us * ns,
                 bare_us * ns);
    performer_destroy(&ours);
    free(script);
    geometry_free(&bunny);
}

#else

void bench_edges(void) {
    bench_skip(FIGURE, "built without OpenMesh");
}

#endif
