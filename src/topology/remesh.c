// Remeshing inside a sphere, in rounds: split the long edges, collapse the short ones, flip towards
// Delaunay, and slide the vertices. Each round looks only where the one before changed something.
#include "topology.h"

enum { DM_REMESH_ROUNDS = 5 };

typedef struct dm_remeshing {
    dynmesh_topology *topology;
    const dynmesh_surface *surface;
    dynmesh_remesh_result done;
    uint32_t budget;
    dm_d3 center;
    double radius_squared;
    double length;
    double longest, shortest; // squared
    double area;              // to be refined, about
} dm_remeshing;

static bool has_stopped(const dm_remeshing *job) {
    return !job->done.finished || job->topology->failed;
}

// Asked when there is something to try.
static bool may_operate(dm_remeshing *job) {
    job->done.finished = job->budget > 0;
    return !has_stopped(job);
}

static void count_operation(dm_remeshing *job, uint32_t *counter) {
    job->budget -= job->budget != UINT32_MAX;
    ++*counter;
}

// ---- The sphere --------------------------------------------------------------------------------

static inline bool is_in_sphere(const dm_remeshing *job, uint32_t vertex) {
    return dm_d3_square(dm_d3_sub(dm_vertex_point(job->topology, vertex), job->center)) <=
           job->radius_squared;
}

static bool touches_sphere(const dm_remeshing *job, const uint32_t vertices[3]) {
    if (is_in_sphere(job, vertices[0]) || is_in_sphere(job, vertices[1]) ||
        is_in_sphere(job, vertices[2])) {
        return true;
    }
    dm_d3 corners[3];
    for (uint32_t c = 0; c < 3; c++) {
        corners[c] = dm_d3_sub(dm_vertex_point(job->topology, vertices[c]), job->center);
    }
    const dm_d3 face = dm_d3_face(corners[0], corners[1], corners[2]);
    bool over_face = dm_d3_square(face) > 0;
    for (uint32_t c = 0; c < 3; c++) {
        const dm_d3 side = dm_d3_sub(corners[(c + 1) % 3], corners[c]);
        const dm_d3 swept = dm_d3_cross(corners[c], side);
        double along = -dm_d3_dot(corners[c], side);
        if (along > 0 && along < dm_d3_square(side) &&
            dm_d3_square(swept) <= job->radius_squared * dm_d3_square(side)) {
            return true;
        }
        over_face = over_face && dm_d3_dot(swept, face) >= 0;
    }
    double height = dm_d3_dot(corners[0], face);
    return over_face && height * height <= job->radius_squared * dm_d3_square(face);
}

// `numbers` holds the vertices whose triangles are still to be looked at, if it is `spreading`.
static void reach_triangle(dm_remeshing *job, uint32_t triangle, bool spreading) {
    dynmesh_topology *topology = job->topology;
    const uint32_t *vertices = dm_surface_triangle(job->surface, triangle);
    const dm_bitset *reached = &topology->reached;
    if ((dm_bitset_has(reached, vertices[0]) && dm_bitset_has(reached, vertices[1]) &&
         dm_bitset_has(reached, vertices[2])) ||
        dm_is_collapsed(vertices) || !touches_sphere(job, vertices)) {
        return;
    }
    for (uint32_t c = 0; c < 3; c++) {
        if (dm_bitset_has(reached, vertices[c])) {
            continue;
        }
        DM_EACH_COPY(copy, &job->surface->welds, vertices[c]) {
            dm_bitset_add_one(&topology->reached, copy);
            if (spreading) {
                dm_topology_note(topology, &topology->numbers, copy);
            }
        }
    }
}

static void reach_sphere(dm_remeshing *job, const dynmesh_remesh_desc *remesh) {
    dm_list *waiting = &job->topology->numbers;
    waiting->count = 0;
    dynmesh__bitset_clear(&job->topology->reached);
    const uint32_t *seeds = remesh->seed_triangles;
    for (uint32_t i = 0; i < (seeds ? remesh->seed_count : job->surface->triangle_count); i++) {
        reach_triangle(job, seeds ? seeds[i] : i, seeds != NULL);
    }
    while (waiting->count) {
        uint32_t vertex = ((const uint32_t *)waiting->items)[--waiting->count];
        DM_EACH_CORNER(corner, &job->surface->lists, vertex) {
            reach_triangle(job, corner / 3, true);
        }
    }
}

// ---- Splitting, longest first ------------------------------------------------------------------

typedef struct dm_long_edge {
    double squared;
    uint32_t from, to;
} dm_long_edge;

static inline double edge_squared(const dm_remeshing *job, uint32_t from, uint32_t to) {
    return dm_d3_square(
        dm_d3_sub(dm_vertex_point(job->topology, from), dm_vertex_point(job->topology, to)));
}

// A triangle offers only its longest side, so that splitting never makes it much thinner. With
// `only_own`, it does so from the corner where that side starts.
static void offer_triangles(dm_remeshing *job, uint32_t vertex, bool only_own) {
    const dynmesh_surface *surface = job->surface;
    DM_EACH_CORNER(corner, &surface->lists, vertex) {
        const uint32_t at[3] = {vertex, surface->indices[dm_next_corner(corner)],
                                surface->indices[dm_previous_corner(corner)]};
        dm_long_edge edge = {edge_squared(job, at[0], at[1]), at[0], at[1]};
        if (only_own && edge.squared <= job->longest) {
            continue;
        }
        for (uint32_t c = 1; c < 3; c++) {
            double squared = edge_squared(job, at[c], at[(c + 1) % 3]);
            edge = squared > edge.squared ? (dm_long_edge){squared, at[c], at[(c + 1) % 3]} : edge;
        }
        if (edge.squared > job->longest && (!only_own || edge.from == vertex) &&
            touches_sphere(job, at)) {
            dm_long_edge *listed =
                dm_topology_extend(job->topology, &job->topology->long_edges, sizeof edge, 1);
            if (listed) {
                *listed = edge;
            }
            if (only_own) {
                const dm_d3 face = dm_d3_face(dm_vertex_point(job->topology, at[0]),
                                              dm_vertex_point(job->topology, at[1]),
                                              dm_vertex_point(job->topology, at[2]));
                job->area += dm_lesser(sqrt(dm_d3_square(face)) / 2, 3.1416 * job->radius_squared);
            }
        }
    }
}

static bool check_refined_size(dm_remeshing *job) {
    double triangles = dm_lesser(job->area / (0.433 * job->longest), 2.0 * job->budget);
    if (triangles <= (double)DYNMESH_MAX_COUNT / 3) {
        return true;
    }
    dynmesh_error cause;
    (void)DM_FAIL(&cause, DYNMESH_TOO_LARGE,
                  "an edge length of %g would make over %.3g triangles, and the limit is %u",
                  job->length, triangles, DYNMESH_MAX_COUNT / 3);
    return dynmesh__topology_fail(job->topology, &cause);
}

static void split_long_edge(dm_remeshing *job, dm_long_edge edge) {
    dynmesh_topology *topology = job->topology;
    if (dynmesh__split(topology, edge.from, edge.to, 0.5F, &topology->touched) ||
        topology->failed) {
        return;
    }
    count_operation(job, &job->done.splits);
    const uint32_t *middles = topology->numbers.items;
    for (size_t i = 0; i < topology->numbers.count; i++) {
        if (i == 0 || middles[i] != middles[i - 1]) {
            dm_bitset_add_one(&topology->reached, middles[i]);
            dm_bitset_add_one(&topology->active, middles[i]);
            offer_triangles(job, middles[i], false);
        }
    }
}

// Splits those within a fifth of the longest. Taking them as they were found, and not strictly by
// length, keeps neighbours together in memory.
static void split_longest_edges(dm_remeshing *job) {
    dm_list *list = &job->topology->long_edges;
    double least = 0;
    for (size_t i = 0; i < list->count; i++) {
        least = dm_greater(least, 0.64 * ((const dm_long_edge *)list->items)[i].squared);
    }
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const dm_long_edge edge = ((const dm_long_edge *)list->items)[i];
        if (edge.squared < least) {
            ((dm_long_edge *)list->items)[kept++] = edge;
        } else if (may_operate(job)) {
            split_long_edge(job, edge);
        }
    }
    list->count = kept;
}

static void split_long_edges(dm_remeshing *job) {
    dynmesh_topology *topology = job->topology;
    topology->long_edges.count = 0;
    job->area = 0;
    DM_EACH_MEMBER(vertex, &topology->active, job->surface->vertex_count) {
        offer_triangles(job, vertex.at, true);
    }
    for (bool fits = check_refined_size(job);
         fits && topology->long_edges.count && !has_stopped(job);) {
        split_longest_edges(job);
    }
}

// ---- The other operations, each at one vertex --------------------------------------------------

// Whether a vertex's edges would stay short enough if it went to the other end, and to the middle.
// Most short edges fail this, and it is far quicker than trying them.
static void check_reach(const dm_remeshing *job, uint32_t vertex, uint32_t other, bool *to_end,
                        bool *to_middle) {
    const dynmesh_surface *surface = job->surface;
    const dm_d3 end = dm_vertex_point(job->topology, other);
    const dm_d3 middle = dm_d3_scale(dm_d3_add(dm_vertex_point(job->topology, vertex), end), 0.5);
    double from_end = 0;
    double from_middle = 0;
    DM_EACH_CORNER(corner, &surface->lists, vertex) {
        const dm_d3 point =
            dm_vertex_point(job->topology, surface->indices[dm_next_corner(corner)]);
        from_end = dm_greater(from_end, dm_d3_square(dm_d3_sub(point, end)));
        from_middle = dm_greater(from_middle, dm_d3_square(dm_d3_sub(point, middle)));
    }
    *to_end = from_end <= job->longest;
    *to_middle = *to_middle && from_middle <= job->longest;
}

static bool collapse_edge(dm_remeshing *job, uint32_t from, uint32_t to) {
    float fractions[3];
    dm_collapsing collapsing = {
        {from, to}, {is_in_sphere(job, from), is_in_sphere(job, to)}, fractions, 0, job->longest};
    // The ends come first, since they are on the surface as it was.
    bool to_middle = collapsing.may_move[0] && collapsing.may_move[1];
    for (uint32_t end = 0; end < 2; end++) {
        bool to_end = false;
        if (collapsing.may_move[end]) {
            check_reach(job, collapsing.ends[end], collapsing.ends[!end], &to_end, &to_middle);
        }
        fractions[collapsing.fraction_count] = end ? 0 : 1;
        collapsing.fraction_count += to_end;
    }
    fractions[collapsing.fraction_count] = 0.5F;
    collapsing.fraction_count += to_middle;
    uint32_t merged;
    if (!collapsing.fraction_count || !may_operate(job) ||
        dynmesh__collapse(job->topology, &collapsing, &job->topology->touched, &merged)) {
        return false;
    }
    count_operation(job, &job->done.collapses);
    return true;
}

// Tries the vertex's short edges from the shortest up, which keeps the triangles even.
static bool collapse_short_edge(dm_remeshing *job, uint32_t vertex) {
    const dynmesh_surface *surface = job->surface;
    double tried = 0; // two copies of one position make no edge
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t next = DYNMESH_NONE;
        double shortest = job->shortest;
        DM_EACH_CORNER(corner, &surface->lists, vertex) {
            uint32_t other = surface->indices[dm_next_corner(corner)];
            double squared = edge_squared(job, vertex, other);
            next = squared < shortest && squared > tried ? other : next;
            shortest = next == other ? dm_lesser(squared, shortest) : shortest;
        }
        if (next == DYNMESH_NONE) {
            break;
        }
        tried = shortest;
        if (collapse_edge(job, vertex, next)) {
            return true;
        }
    }
    return false;
}

// A sweep makes one collapse at each vertex, so that none swallows all that is around it. Sweeps go
// on while they find much to do, and later rounds see to the rest.
static void collapse_short_edges(dm_remeshing *job) {
    uint32_t alive;
    uint32_t collapsed;
    do {
        alive = collapsed = 0;
        DM_EACH_MEMBER(vertex, &job->topology->active, job->surface->vertex_count) {
            if (dm_has_corners(&job->surface->lists, vertex.at) && !has_stopped(job)) {
                alive++;
                collapsed += collapse_short_edge(job, vertex.at);
            }
        }
    } while (collapsed > alive / 3);
}

// Only an edge across from an obtuse angle can fail Delaunay's test.
static bool flip_opposite_edge(dm_remeshing *job, uint32_t vertex) {
    const dynmesh_surface *surface = job->surface;
    const dm_d3 tip = dm_vertex_point(job->topology, vertex);
    DM_EACH_CORNER(corner, &surface->lists, vertex) {
        uint32_t from = surface->indices[dm_next_corner(corner)];
        uint32_t to = surface->indices[dm_previous_corner(corner)];
        if (dm_d3_dot(dm_d3_sub(dm_vertex_point(job->topology, from), tip),
                      dm_d3_sub(dm_vertex_point(job->topology, to), tip)) < 0 &&
            (is_in_sphere(job, from) || is_in_sphere(job, to)) && may_operate(job) &&
            !dynmesh__flip(job->topology, from, to, job->length, &job->topology->touched)) {
            count_operation(job, &job->done.flips);
            return true;
        }
    }
    return false;
}

static void play_round(dm_remeshing *job, dynmesh_remesh_mode mode) {
    dynmesh_topology *topology = job->topology;
    if (mode != DYNMESH_DECIMATE) {
        split_long_edges(job);
    }
    if (mode == DYNMESH_REFINE) {
        return;
    }
    uint32_t count = job->surface->vertex_count;
    collapse_short_edges(job);
    DM_EACH_MEMBER(vertex, &topology->active, count) {
        for (uint32_t i = 0;
             i < DM_MOST_SPOKES && !has_stopped(job) && flip_opposite_edge(job, vertex.at); i++) {
        }
    }
    DM_EACH_MEMBER(vertex, &topology->active, mode == DYNMESH_DECIMATE ? 0 : count) {
        if (is_in_sphere(job, vertex.at) && may_operate(job) &&
            dynmesh__slide(topology, vertex.at, job->longest, &topology->touched)) {
            count_operation(job, &job->done.slides);
        }
    }
}

static void play_rounds(dm_remeshing *job, dynmesh_remesh_mode mode) {
    dynmesh_topology *topology = job->topology;
    const dm_bitset *changed = &topology->reached;
    for (uint32_t round = 0;
         round < (mode == DYNMESH_REFINE ? 1U : DM_REMESH_ROUNDS) && !has_stopped(job); round++) {
        dynmesh__bitset_clear(&topology->active);
        dm_bitset_add_all(&topology->active, changed, job->surface->vertex_count);
        dynmesh__bitset_clear(&topology->touched);
        play_round(job, mode);
        changed = &topology->touched;
    }
}

// ---- The call ----------------------------------------------------------------------------------

static dynmesh_status check_remesh(const dynmesh_remesh_desc *remesh, uint32_t triangle_count,
                                   dynmesh_error *cause) {
    if (!remesh) {
        return DM_FAIL(cause, DYNMESH_BAD_ARGUMENT, "remesh is NULL");
    }
    const char *wrong = !dm_is_finite(remesh->center) || !dm_is_finite(remesh->center + 1) ||
                                !dm_is_finite(remesh->center + 2)
                            ? "center must be finite"
                        : !dm_is_finite(&remesh->radius) || remesh->radius < 0
                            ? "radius must be finite, and not negative"
                        : !dm_is_finite(&remesh->edge_length) || remesh->edge_length < FLT_MIN
                            ? "edge_length must be finite, and above 0"
                        : !dm_is_finite(&remesh->crease_angle) || remesh->crease_angle < 0 ||
                                remesh->crease_angle > 3.1416F
                            ? "crease_angle must be from 0 to pi, in radians"
                        : (uint32_t)remesh->mode > DYNMESH_DECIMATE
                            ? "mode is not a dynmesh_remesh_mode"
                        : remesh->seed_count && !remesh->seed_triangles ? "seed_triangles is NULL"
                                                                        : NULL;
    if (wrong) {
        return DM_FAIL(cause, DYNMESH_BAD_ARGUMENT, "dynmesh_remesh_desc.%s", wrong);
    }
    for (uint32_t i = 0; i < remesh->seed_count; i++) {
        if (remesh->seed_triangles[i] >= triangle_count) {
            return DM_FAIL_AT(cause, DYNMESH_BAD_ARGUMENT, DYNMESH_NONE, remesh->seed_triangles[i],
                              "seed triangle %u is not in a mesh of %u", remesh->seed_triangles[i],
                              triangle_count);
        }
    }
    return DM_CHECK_RESERVED(remesh, "dynmesh_remesh_desc", cause);
}

// Lists the reached vertices that are inside, under the numbers that they have once the freed ones
// are given up.
static void list_inside(dm_remeshing *job) {
    dynmesh_topology *topology = job->topology;
    dynmesh__bitset_clear(&topology->active);
    size_t first_event = topology->events.count;
    if (topology->freed.count && !topology->failed) {
        dynmesh__fill_freed(topology, NULL);
        topology->freed.count = 0;
    }
    // Afterwards `active` holds the numbers that now belong to vertices that were not reached.
    for (size_t i = first_event; i < topology->events.count; i++) {
        const dynmesh_topology_event *event =
            (const dynmesh_topology_event *)topology->events.items + i;
        if (!dm_bitset_has(&topology->reached, event->from) ||
            dm_bitset_has(&topology->active, event->from)) {
            dm_bitset_add_one(&topology->active, event->to);
        } else {
            dm_bitset_add_one(&topology->reached, event->to);
        }
    }
    topology->numbers.count = 0;
    DM_EACH_MEMBER(vertex, &topology->reached, job->surface->vertex_count) {
        if (!dm_bitset_has(&topology->active, vertex.at) && is_in_sphere(job, vertex.at)) {
            dm_topology_note(topology, &topology->numbers, vertex.at);
        }
    }
    job->done.vertices = topology->numbers.items;
    job->done.vertex_count = (uint32_t)topology->numbers.count;
}

dynmesh_status dynmesh_topology_remesh(dynmesh_topology *topology, dynmesh_edit *edit,
                                       const dynmesh_remesh_desc *remesh,
                                       dynmesh_remesh_result *result, dynmesh_error *error) {
    if (result) {
        *result = (dynmesh_remesh_result){0};
    }
    dynmesh_status status = dynmesh__begin_topology(topology, edit, error);
    if (status) {
        return status;
    }
    dynmesh_error cause;
    if (check_remesh(remesh, topology->surface->triangle_count, &cause)) {
        (void)dynmesh__topology_fail(topology, &cause);
        return dynmesh__end_topology(topology, NULL, error);
    }
    if (remesh->max_operations == 0) {
        (void)dynmesh__end_topology(topology, NULL, NULL);
        return DM_FAIL(error, DYNMESH_DECLINED,
                       "max_operations is 0: for no limit, give UINT32_MAX");
    }
    double length = remesh->edge_length;
    dm_remeshing job = {.topology = topology,
                        .surface = topology->surface,
                        .done.finished = true,
                        .budget = remesh->max_operations,
                        .center = dm_d3_load(remesh->center),
                        .radius_squared = (double)remesh->radius * remesh->radius,
                        .length = length,
                        .longest = length * length * 16 / 9,
                        .shortest = length * length * 16 / 25};
    // Rounded, so that no platform's cosine differs from another's.
    topology->crease_cosine =
        remesh->crease_angle > 0 ? floor(cos((double)remesh->crease_angle) * 1e4) / 1e4 : 0.5;
    topology->turn_cosine = 0.7;
    topology->keeps_borders = remesh->keep_borders;
    reach_sphere(&job, remesh);
    play_rounds(&job, remesh->mode);
    list_inside(&job);
    status = dynmesh__end_topology(topology, NULL, error);
    if (!status && result) {
        *result = job.done;
    }
    return status;
}
