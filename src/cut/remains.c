// What remains of the triangles that a carve cuts into.
//
// Neighbours that lie in one plane, and whose attributes run straight across, make one region. Its
// inner edges go, and so do the points where they met the shape. Otherwise each carve of a flat
// wall would cut the long triangles that the last one left, and their number would keep
// multiplying.
#include "carve.h"

#include "../base/sort.h"

// ---- Whether a triangle continues another ------------------------------------------------------

static dm_d3 clipped_face(const dm_cutting *cut, const dm_clipped *clipped) {
    return dm_d3_face(dm_site_point(cut, clipped->sites[0]), dm_site_point(cut, clipped->sites[1]),
                      dm_site_point(cut, clipped->sites[2]));
}

// The weights of a triangle's corners at a point. The triangle has some area.
static void weigh_corners(const dm_cutting *cut, const dm_clipped *clipped, dm_d3 point,
                          double weights[3]) {
    const dm_d3 face = clipped_face(cut, clipped);
    for (uint32_t c = 0; c < 3; c++) {
        const dm_d3 part = dm_d3_face(point, dm_site_point(cut, clipped->sites[(c + 1) % 3]),
                                      dm_site_point(cut, clipped->sites[(c + 2) % 3]));
        weights[c] = dm_d3_dot(part, face) / dm_d3_square(face);
    }
}

// `slack` is the share of the values' spread that rounded positions can account for.
static bool attribute_continues(const dm_view *view, const dynmesh_attribute *attribute,
                                const uint32_t vertices[4], const double weights[3], double slack) {
    float values[4][4];
    for (uint32_t i = 0; i < 4; i++) {
        dynmesh__decode_attribute(attribute, dm_view_vertex(view, attribute->stream, vertices[i]),
                                  values[i]);
    }
    bool floats = attribute->type <= DYNMESH_FLOAT16;
    double reach = fabs(weights[0]) + fabs(weights[1]) + fabs(weights[2]);
    for (uint32_t c = 0; c < attribute->components; c++) {
        double spread =
            fabs((double)values[1][c] - values[0][c]) + fabs((double)values[2][c] - values[0][c]);
        double step = floats ? (fabs((double)values[0][c]) + spread) *
                                   (attribute->type == DYNMESH_FLOAT16 ? 0x1p-10 : 0x1p-21)
                             : 1.0 / dynmesh__highest_stored(attribute->type);
        double off = fabs(weights[0] * values[0][c] + weights[1] * values[1][c] +
                          weights[2] * values[2][c] - values[3][c]);
        bool same = spread == 0 && values[3][c] == values[0][c];
        if (!same && (dm_is_plain_integer(attribute->type) ||
                      !(off <= dm_lesser(reach, 16) * (step + spread * slack) + 1e-6))) {
            return false;
        }
    }
    return true;
}

// Bytes that no attribute describes cannot be blended, so they must be equal.
static bool other_bytes_match(const dm_view *view, uint32_t a, uint32_t b) {
    const dynmesh_layout *layout = view->layout;
    const float origin[3] = {0, 0, 0};
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS && layout->strides[stream]; stream++) {
        uint32_t bytes[2][DYNMESH_MAX_STRIDE / 4];
        for (uint32_t i = 0; i < 2; i++) {
            memcpy(bytes[i], dm_view_vertex(view, stream, i ? b : a), layout->strides[stream]);
            if (stream == layout->position.stream) {
                (void)dynmesh__encode_position(layout, origin, bytes[i]);
            }
            const dynmesh_attribute *attribute = layout->attributes;
            for (; attribute < layout->attributes + DYNMESH_MAX_ATTRIBUTES && attribute->semantic;
                 attribute++) {
                if (attribute->stream == stream) {
                    memset((unsigned char *)bytes[i] + attribute->offset, 0,
                           dynmesh__attribute_size(attribute));
                }
            }
        }
        if (memcmp(bytes[0], bytes[1], layout->strides[stream]) != 0) {
            return false;
        }
    }
    return true;
}

static bool vertex_continues(const dm_carving *job, const dm_clipped *seed, uint32_t vertex) {
    const dm_cutting *cut = &job->cut;
    const dm_view *view = &job->topology->view;
    const dm_d3 point = dm_vertex_point(job->topology, vertex);
    const dm_d3 corner = dm_site_point(cut, seed->sites[0]);
    // Only floats' rounding is allowed for. A coarser layout's steps are part of its shape.
    double rounding = 0x1p-22 * dm_greater(dm_largest_part(point), dm_largest_part(corner));
    double weights[3];
    weigh_corners(cut, seed, point, weights);
    double reach = dm_lesser(fabs(weights[0]) + fabs(weights[1]) + fabs(weights[2]), 4);
    if (fabs(dm_d3_dot(clipped_face(cut, seed), dm_d3_sub(point, corner))) >
        reach * rounding * seed->area) {
        return false;
    }
    const uint32_t vertices[4] = {seed->vertices[0], seed->vertices[1], seed->vertices[2], vertex};
    double length = sqrt(dm_d3_square(dm_d3_sub(dm_site_point(cut, seed->sites[1]), corner)));
    double slack = dm_lesser(1e-5 + 2 * rounding * length / seed->area, 0.01);
    const dynmesh_attribute *attribute = view->layout->attributes;
    for (; attribute < view->layout->attributes + DYNMESH_MAX_ATTRIBUTES && attribute->semantic;
         attribute++) {
        if (!attribute_continues(view, attribute, vertices, weights, slack)) {
            return false;
        }
    }
    return other_bytes_match(view, vertices[0], vertex) &&
           other_bytes_match(view, vertices[1], vertex) &&
           other_bytes_match(view, vertices[2], vertex);
}

static bool triangle_continues(const dm_carving *job, const dm_clipped *seed,
                               const dm_clipped *other) {
    bool continues = seed->area > 0 &&
                     dm_submesh_of(job->topology, seed->triangle) ==
                         dm_submesh_of(job->topology, other->triangle) &&
                     dm_d3_dot(clipped_face(&job->cut, seed), clipped_face(&job->cut, other)) >=
                         -1e-5 * seed->area * seed->area;
    for (uint32_t c = 0; c < 3 && continues; c++) {
        uint32_t vertex = other->vertices[c];
        continues = vertex == seed->vertices[0] || vertex == seed->vertices[1] ||
                    vertex == seed->vertices[2] || vertex_continues(job, seed, vertex);
    }
    return continues;
}

// ---- Outlines ----------------------------------------------------------------------------------

// `side` is as in dm_polygon_point. A corner's own vertex takes over from any blend at its site.
static void note_recipe(dm_cutting *cut, const dm_clipped *clipped, uint32_t site, uint32_t side) {
    uint32_t number = dm_cut_count(cut, DM_CARVE_RECIPES);
    uint32_t corner = site == clipped->sites[0]   ? 0
                      : site == clipped->sites[1] ? 1
                      : site == clipped->sites[2] ? 2
                                                  : 3;
    dm_entry *entry =
        dynmesh__enter(cut, DM_VERTEX_MAP, clipped->region, site, DYNMESH_NONE, number);
    bool wanted =
        entry &&
        (entry->value == number ||
         (corner < 3 && DM_ITEMS(cut, dm_recipe, DM_CARVE_RECIPES)[entry->value].count > 1));
    dm_recipe *recipe = wanted ? DM_ADD(cut, dm_recipe, DM_CARVE_RECIPES, 1) : NULL;
    if (!recipe) {
        return;
    }
    entry->value = number;
    *recipe = (dm_recipe){{clipped->vertices[corner % 3]}, {1}, 1};
    const dm_d3 point = dm_site_point(cut, site);
    if (corner == 3 && (side < 3 || clipped->area <= 0)) {
        uint32_t ends[2] = {side % 3, (side % 3 + 1) % 3};
        uint32_t low = ends[clipped->vertices[ends[0]] > clipped->vertices[ends[1]]];
        uint32_t high = ends[0] + ends[1] - low;
        const dm_d3 start = dm_site_point(cut, clipped->sites[low]);
        const dm_d3 way = dm_d3_sub(dm_site_point(cut, clipped->sites[high]), start);
        double share =
            dm_d3_square(way) > 0
                ? dm_lesser(
                      dm_greater(dm_d3_dot(dm_d3_sub(point, start), way) / dm_d3_square(way), 0), 1)
                : 0;
        *recipe = (dm_recipe){{clipped->vertices[low], clipped->vertices[high]},
                              {(float)(1 - share), (float)share},
                              2};
    } else if (corner == 3) {
        double weights[3];
        weigh_corners(cut, clipped, point, weights);
        for (uint32_t c = 0; c < 3; c++) {
            recipe->vertices[c] = clipped->vertices[c];
            recipe->weights[c] = (float)dm_lesser(dm_greater(weights[c], 0), 1);
        }
        recipe->count = 3;
    }
    dm_site *at = &DM_ITEMS(cut, dm_site, DM_SITES)[site];
    at->source = at->source == DYNMESH_NONE ? number : at->source;
}

static uint32_t first_on_side(const dm_cutting *cut, const dm_clipped *clipped, uint32_t side) {
    uint32_t a = clipped->sites[side];
    uint32_t b = clipped->sites[(side + 1) % 3];
    const dm_entry *entry = dynmesh__find_entry(cut, DM_EDGE_MAP, dm_min(a, b), dm_max(a, b), 0);
    return entry ? entry->value : DYNMESH_NONE;
}

static void sum_remains(dm_cutting *cut, const dm_clipped *clipped) {
    for (uint32_t side = 0; side < 3; side++) {
        uint32_t a = clipped->sites[side];
        uint32_t b = clipped->sites[(side + 1) % 3];
        uint32_t from = dm_min(a, b);
        note_recipe(cut, clipped, a, 3);
        for (uint32_t at = first_on_side(cut, clipped, side); at != DYNMESH_NONE;) {
            const dm_edge_site *stop = &DM_ITEMS(cut, dm_edge_site, DM_CARVE_EDGE_SITES)[at];
            note_recipe(cut, clipped, stop->site, side);
            dynmesh__sum_arc(cut, DM_ARC_MAP, clipped->region, from, stop->site, a < b ? 1 : -1);
            from = stop->site;
            at = stop->next;
        }
        dynmesh__sum_arc(cut, DM_ARC_MAP, clipped->region, from, dm_max(a, b), a < b ? 1 : -1);
    }
    for (uint32_t i = 0; i < clipped->count; i++) {
        const dm_polygon_point *polygon =
            DM_ITEMS(cut, dm_polygon_point, DM_CARVE_POLYGONS) + clipped->first;
        note_recipe(cut, clipped, polygon[i].site, polygon[i].side);
        dynmesh__sum_arc(cut, DM_ARC_MAP, clipped->region, polygon[i].site,
                         polygon[(i + 1) % clipped->count].site, -1);
    }
}

// A region spreads from its largest triangle, which is the best to judge the others by. DM_EDGE_MAP
// has the triangle on each directed side, under its two sites and 1.
static void spread_region(dm_carving *job, uint32_t start) {
    dm_cutting *cut = &job->cut;
    dm_clipped *all = DM_ITEMS(cut, dm_clipped, DM_CARVE_CLIPPED);
    all[start].region = dm_cut_count(cut, DM_CARVE_REGIONS);
    dm_region *region = DM_ADD(cut, dm_region, DM_CARVE_REGIONS, 1);
    if (region) {
        *region = (dm_region){clipped_face(cut, &all[start]),
                              dm_submesh_of(job->topology, all[start].triangle), 0};
    }
    dm_cut_truncate(cut, DM_CARVE_NUMBERS, 0);
    dm_cut_note(cut, DM_CARVE_NUMBERS, start);
    for (uint32_t i = 0; i < dm_cut_count(cut, DM_CARVE_NUMBERS) && !cut->failed; i++) {
        const dm_clipped *member = &all[DM_ITEMS(cut, uint32_t, DM_CARVE_NUMBERS)[i]];
        sum_remains(cut, member);
        for (uint32_t side = 0; side < 3; side++) {
            const dm_entry *across = dynmesh__find_entry(
                cut, DM_EDGE_MAP, member->sites[(side + 1) % 3], member->sites[side], 1);
            if (across && all[across->value].region == DYNMESH_NONE &&
                triangle_continues(job, &all[start], &all[across->value])) {
                all[across->value].region = all[start].region;
                dm_cut_note(cut, DM_CARVE_NUMBERS, across->value);
            }
        }
    }
}

static bool is_larger_remnant(const void *left, const void *right) {
    const dm_clipped *a = left;
    const dm_clipped *b = right;
    return a->area != b->area ? a->area > b->area : a->triangle < b->triangle;
}

void dynmesh__outline_remains(dm_carving *job) {
    dm_cutting *cut = &job->cut;
    dm_clipped *all = DM_ITEMS(cut, dm_clipped, DM_CARVE_CLIPPED);
    // Those that leave something come first, then those that go whole.
    uint32_t count = 0;
    uint32_t partial = 0;
    for (uint32_t i = 0; i < dm_cut_count(cut, DM_CARVE_CLIPPED); i++) {
        const dm_clipped clipped = all[i];
        bool divided =
            !clipped.swallowed &&
            (clipped.count || (first_on_side(cut, &clipped, 0) & first_on_side(cut, &clipped, 1) &
                               first_on_side(cut, &clipped, 2)) != DYNMESH_NONE);
        if (divided) {
            all[count++] = all[partial];
            all[partial++] = clipped;
        } else if (clipped.swallowed) {
            all[count++] = clipped;
        }
    }
    dm_cut_truncate(cut, DM_CARVE_CLIPPED, count);
    dynmesh__sort(all, partial, sizeof *all, is_larger_remnant);
    for (uint32_t i = 0; i < 3 * partial; i++) {
        (void)dynmesh__enter(cut, DM_EDGE_MAP, all[i / 3].sites[i % 3],
                             all[i / 3].sites[(i + 1) % 3], 1, i / 3);
    }
    for (uint32_t i = 0; i < partial && !cut->failed; i++) {
        if (all[i].region == DYNMESH_NONE) {
            spread_region(job, i);
        }
    }
}

// ---- Straightening -----------------------------------------------------------------------------

static bool lies_between(const dm_carving *job, uint32_t before, uint32_t site, uint32_t after) {
    const dm_d3 start = dm_site_point(&job->cut, before);
    const dm_d3 way = dm_d3_sub(dm_site_point(&job->cut, after), start);
    const dm_d3 offset = dm_d3_sub(dm_site_point(&job->cut, site), start);
    double along = dm_d3_dot(offset, way);
    return along > 0 && along < dm_d3_square(way) &&
           dm_d3_square(dm_d3_cross(offset, way)) <= job->margin * job->margin * dm_d3_square(way);
}

// A site can go if just two regions pass through it, side by side, and in a straight line: no other
// triangle can then have an edge to it. Each site has six numbers: two arcs that arrive, two that
// leave, and how many of each there are.
void dynmesh__straighten_arcs(dm_carving *job) {
    dm_cutting *cut = &job->cut;
    dm_arc *arcs = DM_ITEMS(cut, dm_arc, DM_ARCS);
    uint32_t site_count = dm_cut_count(cut, DM_SITES);
    dm_cut_truncate(cut, DM_CARVE_NUMBERS, 0);
    uint32_t(*at)[6] =
        dm_cut_extend(cut, DM_CARVE_NUMBERS, sizeof(uint32_t), (size_t)6 * site_count);
    if (!at) {
        return;
    }
    memset(at, 0, site_count * sizeof *at);
    for (uint32_t i = 0; i < dm_cut_count(cut, DM_ARCS); i++) {
        at[arcs[i].to][at[arcs[i].to][4]++ % 2] = i;
        at[arcs[i].from][2 + at[arcs[i].from][5]++ % 2] = i;
    }
    for (uint32_t site = 0; site < site_count; site++) {
        if (at[site][4] != 2 || at[site][5] != 2) {
            continue;
        }
        dm_arc *in[2] = {&arcs[at[site][0]], &arcs[at[site][1]]};
        bool crossed = arcs[at[site][2]].region != in[0]->region;
        dm_arc *out[2] = {&arcs[at[site][2 + crossed]], &arcs[at[site][3 - crossed]]};
        if (in[0]->region == in[1]->region || in[0]->from != out[1]->to ||
            in[1]->from != out[0]->to || !lies_between(job, in[0]->from, site, out[0]->to)) {
            continue;
        }
        for (uint32_t i = 0; i < 2; i++) {
            uint32_t *arriving = at[out[i]->to];
            arriving[arriving[1] == (uint32_t)(out[i] - arcs)] = (uint32_t)(in[i] - arcs);
            in[i]->to = out[i]->to;
            out[i]->to = site;
        }
    }
}
