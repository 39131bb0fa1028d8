// A naive model of normals.h: which normals a call changes, and to what. It compares everything
// with everything. The layout's normal comes first, and float texture coordinates may come second.
#ifndef TESTS_NORMALS_MODEL_H
#define TESTS_NORMALS_MODEL_H

#include "rig.h"

// What a call has to do with a vertex's normal. EITHER is one of the other two, and nothing else.
typedef enum duty { KEEP, EITHER, RELIGHT } duty;

// A copy of an edit's content.
typedef struct picture {
    dynmesh_layout layout;
    uint32_t vertex_count;
    uint32_t corner_count;
    unsigned char *streams[DYNMESH_MAX_STREAMS];
    float (*xyz)[3];
    uint32_t *corners;
    duty *duties; // KEEP at first
} picture;

picture take_picture(dynmesh_edit *edit);
void free_picture(picture *p);
bool all_normals_equal(const picture *p);
// `what` names the second picture in a failure's message.
void assert_same_pictures(const picture *a, const picture *b, const char *what);

void raise_duty(picture *p, uint32_t vertex, duty to);
// Raises to `level` the vertices of triangles that were moved, added or removed since `earlier`.
void mark_changes(picture *now, const picture *earlier, bool weld, duty level);

// A normal that an edit has zeroed is relit, and the one that it had in the base tells its seams.
void inherit_for_zeros(picture *now, const picture *base);
// That goes by number, so it does not hold where this is true.
bool may_have_renumbered_zeros(const picture *now, const picture *base);

// Holds an edit against its picture from just before a call. Each normal that had to change must
// match a brute-force sum, and have the bits of a recompute. Every other bit must be as it was.
void assert_relit(picture *before, dynmesh_edit *edit, dynmesh_normals_desc desc,
                  const dynmesh_border *border);

// The same, for an edit in which every normal should be a computed one.
void assert_normals_right(dynmesh_edit *edit, bool weld, const dynmesh_border *border);

// Likewise, where the mesh allocates from a heap that is due to fail. Reading an edit may allocate.
void assert_normals_right_despite(test_heap *heap, dynmesh_edit *edit, bool weld,
                                  const dynmesh_border *border);

// Recomputes a textured mesh, then moves points by up to `reach` and shifts texture coordinates.
// After each update, the tangents must be those that a mesh with none would be given.
void assert_strokes_equal_whole_passes(dynmesh_mesh *mesh, dynmesh_normals_desc desc, uint32_t seed,
                                       float reach, int strokes);

#endif
