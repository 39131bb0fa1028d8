// Carving: the mesh, less its part inside a convex shape, plus the shape's surface inside the mesh.
//
// 1. polytope.c  turns the shape's planes into corners and edges.
// 2. inside.c    clips each nearby triangle to the shape. The sides of those polygons sum to the
// rim.
// 3. walls.c     closes the rim along the shape's faces, by counting how it crosses the shape's
// edges.
// 4. remains.c   outlines what is left of the clipped triangles, merging those that lie in one
// plane.
// 5. carve.c     fills all those outlines, and only then changes the edit.
//
// Remains are the triangles' sides less the polygons' sides, and walls add the rim back. So the new
// triangles have exactly the sides that the old ones had, and a closed mesh stays closed.
#ifndef DYNMESH_CUT_CARVE_H
#define DYNMESH_CUT_CARVE_H

#include "../topology/topology.h"
#include "outline.h"

enum {
    DM_CARVE_FACES = DM_OWN_SCRATCH,
    DM_CARVE_CORNERS,
    DM_CARVE_EDGES,
    DM_CARVE_EDITED,     // the triangles that differ from the base's
    DM_CARVE_NEARBY,     // triangles
    DM_CARVE_CLIPPED,    // dm_clipped
    DM_CARVE_POLYGONS,   // dm_polygon_point
    DM_CARVE_CLIPPING,   // dm_clip_point
    DM_CARVE_EDGE_SITES, // dm_edge_site
    DM_CARVE_STOPS,      // dm_stop
    DM_CARVE_REGIONS,    // dm_region: a wall for each face, and then the remains
    DM_CARVE_RECIPES,
    DM_CARVE_NUMBERS,
    DM_CARVE_LISTS,
};
_Static_assert(DM_CARVE_LISTS <= (int)DM_CUTTER_SCRATCH, "the cutter has a list for each");

typedef struct dm_face {
    dm_plane plane;
    double margin;  // a point within this is on it
    bool exists;    // the polytope has it
    uint32_t route; // scratch
} dm_face;

typedef struct dm_corner {
    dm_d3 point;
    double height; // scratch
    uint32_t site;
    int32_t winding; // how many times it is inside the mesh, but for a constant
    bool wound;
} dm_corner;

// Seen from outside, faces[0] is on the left of the way from corners[0] to corners[1].
typedef struct dm_polytope_edge {
    uint32_t corners[2];
    uint32_t faces[2];
    int32_t jump; // in winding, along it
} dm_polytope_edge;

// A triangle near the shape.
typedef struct dm_clipped {
    uint32_t triangle;
    uint32_t vertices[3];
    uint32_t sites[3];
    uint32_t first, count; // its part inside the shape, in DM_CARVE_POLYGONS
    uint32_t region;       // of its remains, or DYNMESH_NONE
    bool swallowed;        // nothing remains of it
    double area;
} dm_clipped;

typedef struct dm_polygon_point {
    uint32_t site;
    uint32_t side; // of the triangle, that it is on; or 3 for none
} dm_polygon_point;

// How to make a vertex at a site from a triangle's.
typedef struct dm_recipe {
    uint32_t vertices[3];
    float weights[3];
    uint32_t count;
} dm_recipe;

typedef struct dm_region {
    dm_d3 normal;
    uint32_t submesh; // of remains
    uint32_t end;     // of its triangles, in DM_FILLED
} dm_region;

typedef struct dm_carving {
    dm_cutting cut;
    dynmesh_topology *topology;
    dynmesh_edit *edit;
    dynmesh_bounds mesh_box;
    dynmesh_bounds shape_box;
    uint32_t face_count;
    dm_d3 middle;      // of the shape
    double margin;     // the largest of the faces'
    bool deep;         // some of the surface is well inside the shape
    bool open;         // some of the rim does not close
    double flush_area; // twice that of the rest, which lies in the shape's faces
} dm_carving;

// ---- polytope.c ----

// False if nothing of the shape is left, in a box around the mesh.
bool dynmesh__build_polytope(dm_carving *job);

// ---- inside.c ----

// Lists in DM_CARVE_EDITED the triangles that the edit has changed, and finds `mesh_box`.
void dynmesh__find_edited(dm_carving *job);

// Lists in DM_CARVE_NEARBY, in rising order, the drawn triangles that may overlap a box.
void dynmesh__find_nearby(dm_carving *job, const dynmesh_bounds *box);

// Fills DM_CARVE_CLIPPED, sums the rim in DM_RIM_MAP, and notes the sites on each edge.
void dynmesh__clip_nearby(dm_carving *job);

// The sites that have been put on an edge of the mesh are a list, from its lower site to its
// higher. DM_EDGE_MAP has the first, under the two sites and 0.
typedef struct dm_edge_site {
    uint32_t site;
    uint32_t next; // or DYNMESH_NONE
} dm_edge_site;

// ---- walls.c ----

typedef enum dm_walling { DM_NOTHING_INSIDE, DM_WALLED, DM_TANGLED } dm_walling;

// Sums each wall's outline in DM_ARC_MAP.
dm_walling dynmesh__outline_walls(dm_carving *job);

// ---- remains.c ----

// Keeps in DM_CARVE_CLIPPED only the triangles that go, and sums the outlines of what remains of
// them. DM_VERTEX_MAP then has a recipe under each region, site and DYNMESH_NONE.
void dynmesh__outline_remains(dm_carving *job);

// Takes the sites that lie along straight edges out of DM_ARCS.
void dynmesh__straighten_arcs(dm_carving *job);

#endif
