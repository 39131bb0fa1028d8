// One mesh of the model, where one node puts it.
#ifndef SCULPT_PART_H
#define SCULPT_PART_H

#include "file.h"
#include "model.h"
#include "placement.h"

#include <dynmesh/normals.h>
#include <dynmesh/query.h>
#include <dynmesh/topology.h>

// Every part has these two streams of three floats, and 32-bit indices. Lines and points may have
// normals of zero. Further streams hold the tangents, and what the brush never changes.
enum { POSITION_STREAM = 0, NORMAL_STREAM = 1 };

enum { MOST_UV_SETS = 8 };

// The DYNMESH_CUSTOM attributes: each vertex as the file had it, in the mesh's own space. The
// transform to the sculpting space rounds, so an export takes untouched vertices from here.
enum { AUTHORED_POSITION, AUTHORED_NORMAL, AUTHORED_TANGENT };

typedef struct part {
    dynmesh_mesh *mesh;
    // For the thread that edits. Lines and points are only drawn, and have none of these.
    dynmesh_picker *picker;
    dynmesh_normals *normals;
    dynmesh_topology *topology;
    placement place;
    // Its numbers in the scene's glTF:
    uint32_t gltf_mesh;
    uint32_t material;
} part;

// A mesh in its own space. Any array but those of `shape` may be NULL.
typedef struct part_source {
    model_mesh shape; // without colours
    vec3s *normals;   // those of zero are computed, and likewise for tangents
    vec4s *tangents;
    vec4s *colors;
    vec2s *uvs[MOST_UV_SETS]; // with v running down the picture, as in glTF. No gaps.
    uint32_t normal_map_set;  // the set of `uvs` that the tangents follow
} part_source;

void part_source_free(part_source *self);

// Creates the mesh, and what edits it. `place` must be set.
dynmesh_status part_create(part *self, const part_source *source, dynmesh_error *error);
void part_destroy(part *self);

// For a part whose mesh came from a save: whether it has the streams above, and then what edits it.
bool part_has_usual_layout(const part *self);
dynmesh_status part_make_editable(part *self, dynmesh_error *error);

// The attribute that holds one of the source's sets of UVs, or DYNMESH_NONE.
uint32_t part_find_uvs(const dynmesh_layout *layout, uint32_t set);

// Numbers that dynmesh has listed, in a buffer that the caller lends.
typedef struct list {
    const uint32_t *items;
    uint32_t count;
} list;

uint32_t list_capacity(const buffer *room);

// False if the answer had no room, in which case it has now, and the question is asked again.
bool list_fitted(buffer *room, uint32_t count);

typedef enum question { COPIES, OWN_TRIANGLES, ALL_TRIANGLES, NEIGHBORS } question;

// Asks the part's surface about a vertex.
list part_ask(const part *self, question what, uint32_t vertex, buffer *room);

// A vertex at exactly this position, or DYNMESH_NONE. The picker must be in sync with `now`.
uint32_t part_find_vertex(const part *self, const dynmesh_snapshot *now, vec3s position);

#endif
