// dynmesh: meshes that change at run time, changed in transactions.
//
// A mesh is a row of versions. An edit prepares the next one, a commit validates it, measures its
// bounds and publishes it in one step, and a snapshot reads one version on any thread.
//
// Words (docs/glossary.md has them all):
//   stream    one array of vertices; a mesh has up to 8, all of one length
//   array     a stream, or the indices
//   element   one vertex of a stream, or one index
//   spare     an old version's array, kept for the next edit to bring up to date and write in
//   follower  whatever remembers a version and asks what has changed since: a mirror, a picker
//   host      your side of a set of callbacks
//
// Conventions of every dynmesh header:
// - The object comes first, then inputs, then results, then `error`.
// - A size, offset, stride or budget is in bytes. A first, count or capacity is in elements.
// - `error` may be NULL, and any other pointer only where that is stated. Otherwise NULL gives
//   DYNMESH_BAD_ARGUMENT. A call that has no status then does nothing, and returns NULL, zero or
//   DYNMESH_NO_VERSION.
// - A call that fails leaves every mesh at the version that it had, unless it says that it goes on.
//   A handle that it would have returned is set to NULL.
// - What you create you destroy, what you acquire or retain you release, and what you begin you
//   commit or abort. Every other pointer is lent, for as long as its call says.
// - Arguments are copied, strings too. Handles, callbacks and `user` pointers are kept.
// - Different objects may be used on different threads at once. Each header says whether one object
//   may be. "One at a time" means from any thread, but never from two at once.
// - A callback returns: it does not throw or jump out.
//
// A program that follows these headers and the manual keeps working with later releases. A release
// breaks that only where users gain by it, and docs/changelog.md then gives the step to upgrade.
// What a release has stored, every later one opens. To leave room for additions:
// - In a struct that you fill, zero means the default, and `reserved` stays zero.
// - Structs that dynmesh lends by pointer (snapshots, drawables, copies, callbacks' arguments) may
//   gain fields at their end, and enumerations may gain values. *_FORCE_32 only fixes their size.
// - Figures that describe tuning, such as sizes and delays, may change.
#ifndef DYNMESH_DYNMESH_H
#define DYNMESH_DYNMESH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Of these headers: 10000 times the major number, plus 100 times the minor, plus the third number.
#define DYNMESH_LIBRARY_VERSION 20000U

// Define DYNMESH_SHARED to import from a Windows DLL, or DYNMESH_API to choose your own linkage.
#ifndef DYNMESH_API
#if defined(_WIN32) && defined(DYNMESH_SHARED) && defined(DYNMESH_BUILDING)
#define DYNMESH_API __declspec(dllexport)
#elif defined(_WIN32) && defined(DYNMESH_SHARED)
#define DYNMESH_API __declspec(dllimport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define DYNMESH_API __attribute__((visibility("default")))
#else
#define DYNMESH_API
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

// DYNMESH_LIBRARY_VERSION, of the library that was linked.
DYNMESH_API uint32_t dynmesh_library_version(void);

// ---- Limits ------------------------------------------------------------------------------------

#define DYNMESH_MAX_STREAMS 8U
#define DYNMESH_MAX_ATTRIBUTES 15U // beside the position
#define DYNMESH_MAX_STRIDE 2048U
#define DYNMESH_MAX_SUBMESHES 65536U
// The most vertices, and the most indices. With 32-bit pointers an array also stays within 1 GiB.
#define DYNMESH_MAX_COUNT 0x40000000U

// As an array, a stream is named by its number, and the indices by this.
#define DYNMESH_INDICES DYNMESH_MAX_STREAMS
#define DYNMESH_MAX_ARRAYS (DYNMESH_MAX_STREAMS + 1U)
// Stands in for an array when asking which submeshes have changed.
#define DYNMESH_SUBMESHES DYNMESH_MAX_ARRAYS

// The version of a follower that has seen nothing yet. Everything has changed since it.
#define DYNMESH_NO_VERSION UINT64_MAX
// Stands in for an array, element or other number where there is none.
#define DYNMESH_NONE UINT32_MAX

// ---- Errors ------------------------------------------------------------------------------------

typedef enum dynmesh_status {
    DYNMESH_OK = 0,
    DYNMESH_BAD_ARGUMENT = 1, // a NULL, a range outside its array, a call out of turn
    DYNMESH_BAD_LAYOUT = 2,   // the layout is not a valid one, or does not suit the call
    DYNMESH_BAD_POSITION = 3, // a position is NaN or infinite
    DYNMESH_BAD_INDEX = 4,    // an index is not below the vertex count
    DYNMESH_BAD_COUNT = 5,    // a primitive is incomplete, or a whole update has another count
    DYNMESH_BAD_SUBMESH = 6,  // a submesh is outside the mesh, or splits a primitive
    DYNMESH_STRAY_WRITE = 7,  // checking mode found a write that no call had asked for
    DYNMESH_TOO_LARGE = 8,    // a count or a size is past a stated limit
    DYNMESH_OUT_OF_MEMORY = 9,
    DYNMESH_BUSY = 10,          // another partial edit is open
    DYNMESH_STALE = 11,         // the mesh moved on, and this would undo newer work
    DYNMESH_CLOSED = 12,        // the mesh was destroyed
    DYNMESH_RETRY = 13,         // the host cannot do it now, and touched nothing
    DYNMESH_HOST_FAILED = 14,   // one of the host's callbacks failed
    DYNMESH_DEVICE_LOST = 15,   // the GPU and everything on it are gone
    DYNMESH_PENDING = 16,       // not yet: the work is under way
    DYNMESH_NEEDS_DATA = 17,    // the mirror has no mesh or snapshot to upload
    DYNMESH_TRUNCATED = 18,     // the bytes end too soon
    DYNMESH_DAMAGED = 19,       // the bytes are not as they were written
    DYNMESH_NEWER_FORMAT = 20,  // a later release wrote them
    DYNMESH_NEEDS_FULL = 21,    // the patch is for other content
    DYNMESH_NEEDS_REBUILD = 22, // the host cannot amend this chunk in place
    DYNMESH_NO_STEP = 23,       // there is nothing to undo, or to redo
    DYNMESH_DECLINED = 24, // it would damage the surface; nothing changed, and the edit goes on
    DYNMESH_STATUS_FORCE_32 = 0x7FFFFFFF,
} dynmesh_status;

// Filled by every call that takes one. On success the status is DYNMESH_OK and the message empty.
typedef struct dynmesh_error {
    dynmesh_status status;
    uint32_t array;   // the array at fault, or DYNMESH_NONE
    uint32_t element; // the vertex, place in the indices or submesh at fault, or DYNMESH_NONE
    uint32_t item;    // which of the call's several inputs was at fault, or DYNMESH_NONE
    char message[240];
} dynmesh_error;

// The enumerator's name, such as "DYNMESH_STALE". Never NULL.
DYNMESH_API const char *dynmesh_status_name(dynmesh_status status);

// ---- Layout ------------------------------------------------------------------------------------

// How one component is stored. SNORM reads as -1 to 1 and UNORM as 0 to 1, as on a GPU.
typedef enum dynmesh_type {
    DYNMESH_FLOAT32 = 0,
    DYNMESH_FLOAT16 = 1,
    DYNMESH_INT8 = 2,
    DYNMESH_UINT8 = 3,
    DYNMESH_INT16 = 4,
    DYNMESH_UINT16 = 5,
    DYNMESH_INT32 = 6,
    DYNMESH_UINT32 = 7,
    DYNMESH_SNORM8 = 8,
    DYNMESH_UNORM8 = 9,
    DYNMESH_SNORM16 = 10,
    DYNMESH_UNORM16 = 11,
    DYNMESH_SNORM10 = 12,   // all components in one 32-bit word, 10:10:10:2 from the lowest bit
    DYNMESH_UNORM10 = 13,   // likewise
    DYNMESH_INT_BITS = 14,  // positions only: two's complement bit fields
    DYNMESH_UINT_BITS = 15, // positions only: unsigned bit fields
    DYNMESH_TYPE_FORCE_32 = 0x7FFFFFFF,
} dynmesh_type;

// Where a vertex's position is. Each coordinate is its stored value times `scale` plus `bias`.
typedef struct dynmesh_position {
    dynmesh_type type;
    uint8_t components; // 2 or 3 (default). With 2, the stored z counts as 0.
    uint8_t stream;
    uint16_t offset;      // bytes into the vertex: a multiple of the type's size, 4 for packed ones
    uint8_t first_bit[3]; // bit fields: where each starts, from the lowest bit of byte `offset`
    uint8_t bit_count[3]; // bit fields: each one's width, 1 to 32
    float scale[3];       // 0 means 1
    float bias[3];
} dynmesh_position;

typedef enum dynmesh_semantic {
    DYNMESH_NO_ATTRIBUTE = 0, // ends the list
    DYNMESH_NORMAL = 1,
    DYNMESH_TANGENT = 2,
    DYNMESH_COLOR = 3,
    DYNMESH_TEXCOORD = 4,
    DYNMESH_JOINTS = 5,
    DYNMESH_WEIGHTS = 6,
    DYNMESH_CUSTOM = 7,
    DYNMESH_SEMANTIC_FORCE_32 = 0x7FFFFFFF,
} dynmesh_semantic;

// Describes more of the vertex to back ends and other followers. A commit does not look at the
// values, and bytes that no attribute describes are kept all the same. Semantics may repeat.
typedef struct dynmesh_attribute {
    dynmesh_semantic semantic;
    dynmesh_type type;
    uint8_t components; // 1 to 4. Default: 3 for a normal, 2 for a texcoord, otherwise 4.
    uint8_t stream;
    uint16_t offset; // as for the position
} dynmesh_attribute;

// Each value is also the size of one index in bytes.
typedef enum dynmesh_index_format {
    DYNMESH_INDEX_NONE = 0,
    DYNMESH_INDEX_16 = 2, // allows up to 65,536 vertices
    DYNMESH_INDEX_32 = 4,
    DYNMESH_INDEX_FORMAT_FORCE_32 = 0x7FFFFFFF,
} dynmesh_index_format;

typedef enum dynmesh_primitive {
    DYNMESH_TRIANGLES = 0,
    DYNMESH_LINES = 1,
    DYNMESH_POINTS = 2,
    DYNMESH_PRIMITIVE_FORCE_32 = 0x7FFFFFFF,
} dynmesh_primitive;

// Fixed when a mesh is created, except that an edit may change the index format. In the layouts
// that dynmesh hands out, every default has been filled in.
typedef struct dynmesh_layout {
    // Bytes per vertex in each stream, multiples of 4. The first 0 ends the list. Default: {12}.
    uint32_t strides[DYNMESH_MAX_STREAMS];
    dynmesh_index_format index_format;
    dynmesh_primitive primitive;
    dynmesh_position position; // default: float xyz at the start of stream 0
    dynmesh_attribute attributes[DYNMESH_MAX_ATTRIBUTES];
    uint32_t reserved[5];
} dynmesh_layout;

// Writes the positions of vertices [first, first + count) to `xyz`, three floats each, exactly as
// bounds see them. `layout` is one that dynmesh handed out, and `vertices` points at vertex 0 of
// its position stream.
DYNMESH_API void dynmesh_decode_positions(const dynmesh_layout *layout, const void *vertices,
                                          uint32_t first, uint32_t count, float *xyz);

// ---- Meshes ------------------------------------------------------------------------------------

// Calls on a mesh may be made on any threads at once.
typedef struct dynmesh_mesh dynmesh_mesh;

typedef struct dynmesh_bounds {
    float min[3];
    float max[3];
} dynmesh_bounds;

typedef struct dynmesh_range {
    uint32_t first;
    uint32_t count;
} dynmesh_range;

// Whole primitives that are drawn together. Submeshes may overlap, be empty, and leave gaps.
typedef struct dynmesh_submesh {
    uint32_t first; // in indices, or in vertices if the mesh has no index format
    uint32_t count;
    uint32_t tag; // yours: a material, say
    // Measured by the commit, and ignored on input:
    dynmesh_range span;    // from the lowest vertex that it uses to the highest
    dynmesh_bounds bounds; // of every vertex in the span
} dynmesh_submesh;

// Give both functions or neither (malloc and free). They are called on any thread that uses the
// object, never under a lock, and must work until the object and its last snapshot are gone.
typedef struct dynmesh_allocator {
    // `size` is never 0, and `alignment` is a power of two up to 64. Returns NULL on failure.
    void *(*allocate)(void *user, size_t size, size_t alignment);
    void (*deallocate)(void *user, void *memory, size_t size);
    void *user;
} dynmesh_allocator;

typedef struct dynmesh_desc {
    dynmesh_layout layout;
    const void *vertices[DYNMESH_MAX_STREAMS]; // one per stream; NULL only with no vertices
    const void *indices;
    const dynmesh_submesh *submeshes;
    uint32_t vertex_count;
    uint32_t index_count;
    uint32_t submesh_count;
    // Kept per array for later edits. Default: 3, rising to at most 64 while snapshots are released
    // in larger batches.
    uint32_t max_spares;
    dynmesh_allocator allocator;
    bool no_spares; // keep none, so that every partial edit copies the arrays that it touches
    // Checking mode: refuse an edit that wrote outside the ranges it asked for, just outside
    // an array, or after prepare. Each commit then costs the whole of the arrays it changes.
    bool check_writes;
    uint64_t reserved[4];
} dynmesh_desc;

// Makes a mesh at version 0, validated like any other version. It may be empty.
DYNMESH_API dynmesh_status dynmesh_create(const dynmesh_desc *desc, dynmesh_mesh **mesh,
                                          dynmesh_error *error);

// Ends the handle. Snapshots stay valid, and open edits must still be ended: their commits give
// DYNMESH_CLOSED. If another thread may still use the handle, call dynmesh_follow for it first.
DYNMESH_API void dynmesh_destroy(dynmesh_mesh *mesh);

// Replaces all of one stream in one pass, as a partial edit. `count` must be the vertex count.
DYNMESH_API dynmesh_status dynmesh_update_vertices(dynmesh_mesh *mesh, uint32_t stream,
                                                   const void *vertices, uint32_t count,
                                                   dynmesh_error *error);

// Commits the mesh with its vertices in spatial order, so that a round brush touches few ranges.
// Indices are renumbered, primitives keep their order, and no submesh's span grows. Without
// indices, whole primitives move. `remap` may be NULL; otherwise `remap_count` must be the vertex
// count, and on success remap[old] is each vertex's new number. A partial edit of the whole mesh.
// It is marked shaded, unless positions or indices have changed since the `shaded_version`.
DYNMESH_API dynmesh_status dynmesh_reorder(dynmesh_mesh *mesh, uint32_t remap_count,
                                           uint32_t *remap, dynmesh_error *error);

// ---- Snapshots ---------------------------------------------------------------------------------

// One version. It never changes, and is valid until released, even if its mesh is destroyed.
// Only dynmesh makes these: pass the pointer around, and never copy the struct.
typedef struct dynmesh_snapshot {
    uint64_t mesh_id; // differs between meshes, and is never 0. Versions compare within one id.
    uint64_t version;
    uint32_t vertex_count;
    uint32_t index_count;
    // Each array is contiguous and 64-byte aligned, or NULL if empty. An odd number of 16-bit
    // indices is followed by a zero, so that its size can be rounded up to 4 bytes.
    const void *vertices[DYNMESH_MAX_STREAMS];
    const void *indices;
    const dynmesh_submesh *submeshes;
    uint32_t submesh_count;
    uint32_t stream_count;
    dynmesh_bounds bounds; // exact, over every vertex, referenced or not; zero if there are none
    dynmesh_layout layout;
    // The newest version whose normals were taken to match its triangles: one that had no vertices
    // to start from, or whose edit was marked with dynmesh_edit_mark_shaded. What has changed since
    // then needs new normals.
    uint64_t shaded_version;
    uint64_t shaded_by; // the dynmesh_edit_id of the edit that made that version
    // An edit since then has removed or rewritten primitives, and not only added some.
    bool rewired_since_shaded;
    // The newest version that changed the number of submeshes, or one's first, count or tag.
    uint64_t submeshes_version;
    // The counts that the mesh had reserved when this version was made, or 0, so that a follower
    // can make room too. A reserve alone makes no version, so it shows in the next one.
    uint32_t vertex_room;
    uint32_t index_room;
} dynmesh_snapshot;

// The current version. Cannot fail, allocates nothing, and never waits for an edit's work.
DYNMESH_API const dynmesh_snapshot *dynmesh_acquire(dynmesh_mesh *mesh);

// Acquires several meshes at one instant, so that no dynmesh_edit_commit_all is seen in part. A
// mesh may be listed twice, and a NULL one gives NULL. Release each snapshot.
DYNMESH_API void dynmesh_acquire_all(dynmesh_mesh *const *meshes, uint32_t count,
                                     const dynmesh_snapshot **snapshots);

// Takes one more reference to a snapshot that you hold, and returns it. Any thread.
DYNMESH_API const dynmesh_snapshot *dynmesh_retain(const dynmesh_snapshot *snapshot);

// Gives one reference back. Any thread. Release promptly: edits reuse a snapshot's memory.
DYNMESH_API void dynmesh_release(const dynmesh_snapshot *snapshot);

// ---- Following a mesh --------------------------------------------------------------------------

// The current version's number. One atomic load, so it is the cheap way to poll.
DYNMESH_API uint64_t dynmesh_current_version(const dynmesh_mesh *mesh);

// Steps through the elements of `array` that may differ from version `since` of the same mesh:
//
//     for (dynmesh_range r = {0, 0}; dynmesh_next_change(now, stream, seen, &r);) ...
//
// Finds the first range at or after the end of `*range`. Ranges are sorted, never adjacent, and
// below the count. They are exact when one commit has changed the array, and otherwise rounded out
// to multiples of 16 vertices or 32 indices. Added elements are changes; removed ones show only in
// the count. If `since` is DYNMESH_NO_VERSION or later than the snapshot, everything is reported.
// Costs what it reports. With DYNMESH_SUBMESHES it lists submeshes, whose spans and bounds count
// too. Up to 16 are reported together.
DYNMESH_API bool dynmesh_next_change(const dynmesh_snapshot *snapshot, uint32_t array,
                                     uint64_t since, dynmesh_range *range);

// Gives the box around what differs in shape between two versions, in either order. If nothing
// does, it returns false and a zero box. The box is the smallest one that holds:
// - each vertex whose position differs, both where it was and where it is;
// - with indices, the corners of each primitive that was added, removed or given other indices,
//   before and after. A triangle with three equal indices is a vacancy, and has no corners.
//   An added or removed vertex counts only as such a corner;
// - without indices, each vertex that was added or removed.
// Values are compared, so other attributes, submeshes and rewriting the same values add nothing.
// A moved vertex also tilts the primitives around it, and their other corners are not included: to
// hold those too, widen the box by your longest edge.
//
// It costs what dynmesh_next_change reports, plus what was removed, and allocates nothing. If the
// snapshots are of different meshes, or only one has an index format, it is the box around both.
DYNMESH_API bool dynmesh_changed_bounds(const dynmesh_snapshot *from, const dynmesh_snapshot *to,
                                        dynmesh_bounds *bounds);

// Keeps the handle usable until the matching unfollow, even if its owner destroys it. A destroyed
// mesh stays at its last version, and beginning an edit of it gives DYNMESH_CLOSED.
DYNMESH_API void dynmesh_follow(dynmesh_mesh *mesh);
DYNMESH_API void dynmesh_unfollow(dynmesh_mesh *mesh);

// Whether the owner has destroyed a mesh that you follow. Only a history's undo or redo can bring
// the mesh back, and watchlists then give it again.
DYNMESH_API bool dynmesh_is_destroyed(dynmesh_mesh *mesh);

// A watchlist says which of many meshes have changed, so that a follower need not poll them all.
// Calls on one are made one at a time, and its meshes may be edited on any thread meanwhile.
typedef struct dynmesh_watchlist dynmesh_watchlist;

typedef struct dynmesh_watchlist_desc {
    dynmesh_allocator allocator;
    uint64_t reserved[4];
} dynmesh_watchlist_desc;

// `desc` may be NULL.
DYNMESH_API dynmesh_status dynmesh_watchlist_create(const dynmesh_watchlist_desc *desc,
                                                    dynmesh_watchlist **list, dynmesh_error *error);
DYNMESH_API void dynmesh_watchlist_destroy(dynmesh_watchlist *list);

// The list follows the mesh until it is removed. Adding it twice is refused, and removing one that
// is not in the list does nothing. `user` is yours, and may be NULL.
DYNMESH_API dynmesh_status dynmesh_watchlist_add(dynmesh_watchlist *list, dynmesh_mesh *mesh,
                                                 void *user, dynmesh_error *error);
DYNMESH_API void dynmesh_watchlist_remove(dynmesh_watchlist *list, dynmesh_mesh *mesh);

// A mesh that has had a new version, or been destroyed, since it was added or last given. The one
// that has waited longest comes first, and NULL means that there are no more. Once you have
// acquired one mesh of a dynmesh_edit_commit_all, the others are waiting too. `user` may be NULL.
DYNMESH_API dynmesh_mesh *dynmesh_watchlist_next(dynmesh_watchlist *list, void **user);

// ---- Edits -------------------------------------------------------------------------------------
//
// An edit belongs to no thread, but calls on it are made one at a time. Writes through the
// pointers that it returns may run in parallel. Those pointers end at resize, reserve, prepare,
// commit and abort. Appending vertices ends the vertex pointers, and appending indices or changing
// their format ends the index pointers.
//
// A call that fails returns NULL or a status, and spoils the edit: later calls fail too, and
// commit reports the first error. Asking for 0 elements touches nothing and is no failure, though
// it may return NULL.

typedef struct dynmesh_edit dynmesh_edit;

// Begins a partial edit, which starts as the current version and costs what it touches. One is
// open per mesh: a second gets DYNMESH_BUSY. It commits as DYNMESH_STALE if a rebuild landed
// meanwhile. Otherwise, if it touched nothing, it commits without a new version.
DYNMESH_API dynmesh_status dynmesh_edit_begin(dynmesh_mesh *mesh, dynmesh_edit **edit,
                                              dynmesh_error *error);

// Begins a rebuild: an edit that starts empty and replaces everything. Any number can be open. A
// rebuild never replaces work that it has not seen: it commits as DYNMESH_STALE if a partial edit
// has made a version since it began, or if a rebuild begun after it has landed. So begin it where
// its inputs are captured, not in the job that fills it.
DYNMESH_API dynmesh_status dynmesh_rebuild_begin(dynmesh_mesh *mesh, dynmesh_edit **edit,
                                                 dynmesh_error *error);

// Says that a rebuild replaces whatever partial edits commit while it is open. It still gives way
// to a rebuild begun after it. A partial edit gets DYNMESH_BAD_ARGUMENT.
DYNMESH_API dynmesh_status dynmesh_rebuild_replace_edits(dynmesh_edit *edit);

// Sets both counts. What is added reads as zero.
DYNMESH_API dynmesh_status dynmesh_edit_resize(dynmesh_edit *edit, uint32_t vertex_count,
                                               uint32_t index_count);

// Makes room for these counts, so that each array is allocated once on the way there. The mesh
// keeps that room for later partial edits, until the next reserve, rebuild or trim.
DYNMESH_API dynmesh_status dynmesh_edit_reserve(dynmesh_edit *edit, uint32_t vertex_count,
                                                uint32_t index_count);

// The counts of the last reserve that still holds, or 0, so that a follower can make room too.
// Either pointer may be NULL.
DYNMESH_API void dynmesh_edit_get_reserve(const dynmesh_edit *edit, uint32_t *vertex_count,
                                          uint32_t *index_count);

// Adds zeroed elements at the end, growing geometrically, and points at the first of them (in
// stream 0). `first`, which may be NULL, receives its number.
DYNMESH_API void *dynmesh_edit_append_vertices(dynmesh_edit *edit, uint32_t count, uint32_t *first);
DYNMESH_API void *dynmesh_edit_append_indices(dynmesh_edit *edit, uint32_t count, uint32_t *first);

// Marks a range as changed and points at element `first`. The range holds its current values.
DYNMESH_API void *dynmesh_edit_write_vertices(dynmesh_edit *edit, uint32_t stream, uint32_t first,
                                              uint32_t count);
DYNMESH_API void *dynmesh_edit_write_indices(dynmesh_edit *edit, uint32_t first, uint32_t count);

// Marks the listed vertices as changed, in any order and with repeats, and points at vertex 0.
// Only the listed ones may be accessed through the pointer.
DYNMESH_API void *dynmesh_edit_write_vertex_list(dynmesh_edit *edit, uint32_t stream,
                                                 const uint32_t *ids, uint32_t id_count);

// As write, but the range holds junk and you fill every byte. Nothing is copied or zeroed first.
DYNMESH_API void *dynmesh_edit_overwrite_vertices(dynmesh_edit *edit, uint32_t stream,
                                                  uint32_t first, uint32_t count);
DYNMESH_API void *dynmesh_edit_overwrite_indices(dynmesh_edit *edit, uint32_t first,
                                                 uint32_t count);

// Overwrites a range from your memory, measuring on the way: the fastest way in. Whole vertices
// are read `source_stride` bytes apart (0: packed), which is at least the stream's stride. The
// source needs no alignment. It may be a snapshot, but not a pointer from this edit.
DYNMESH_API dynmesh_status dynmesh_edit_copy_vertices(dynmesh_edit *edit, uint32_t stream,
                                                      uint32_t first, uint32_t count,
                                                      const void *source, size_t source_stride);
DYNMESH_API dynmesh_status dynmesh_edit_copy_indices(dynmesh_edit *edit, uint32_t first,
                                                     uint32_t count, const void *source);

// Points at element `first` in the array that the edit writes, so it also sees later writes. It
// marks nothing, and makes no version. Before prepare it takes a spare as a write does, so it costs
// as much and can run out of memory. dynmesh_edit_base is the free way to read the old values.
DYNMESH_API const void *dynmesh_edit_read_vertices(dynmesh_edit *edit, uint32_t stream,
                                                   uint32_t first, uint32_t count);
DYNMESH_API const void *dynmesh_edit_read_indices(dynmesh_edit *edit, uint32_t first,
                                                  uint32_t count);

// Replaces the submeshes. A partial edit starts with those of its base, and a rebuild with none.
DYNMESH_API dynmesh_status dynmesh_edit_set_submeshes(dynmesh_edit *edit,
                                                      const dynmesh_submesh *submeshes,
                                                      uint32_t count);

// Replaces one submesh, or adds one if `number` is their count. The others cost nothing.
DYNMESH_API dynmesh_status dynmesh_edit_set_submesh(dynmesh_edit *edit, uint32_t number,
                                                    const dynmesh_submesh *submesh);

// The submeshes as the edit has them now, until any is set or it ends. For the new version's
// spans and bounds, ask after prepare. `count` may be NULL.
DYNMESH_API const dynmesh_submesh *dynmesh_edit_read_submeshes(const dynmesh_edit *edit,
                                                               uint32_t *count);

// Changes the index format, converting all the indices that the edit has. A partial edit can only
// go between 16 and 32 bits. Every rebuild starts with the format that the mesh was created with.
DYNMESH_API dynmesh_status dynmesh_edit_set_index_format(dynmesh_edit *edit,
                                                         dynmesh_index_format format);

// Makes the commit DYNMESH_STALE unless the mesh is then at exactly this version. A rebuild that
// names the current version has seen every partial edit, so it replaces them.
DYNMESH_API dynmesh_status dynmesh_edit_require_version(dynmesh_edit *edit, uint64_t version);

// Differs between edits, and is never 0. The pointer does not tell them apart, since it is reused.
DYNMESH_API uint64_t dynmesh_edit_id(const dynmesh_edit *edit);

// The version that a partial edit began from, or NULL for a rebuild. Valid until the edit ends.
// Reading it costs nothing, and it does not show the edit's writes.
DYNMESH_API const dynmesh_snapshot *dynmesh_edit_base(const dynmesh_edit *edit);
DYNMESH_API const dynmesh_layout *dynmesh_edit_layout(const dynmesh_edit *edit);
DYNMESH_API uint32_t dynmesh_edit_vertex_count(const dynmesh_edit *edit);
DYNMESH_API uint32_t dynmesh_edit_index_count(const dynmesh_edit *edit);

// Steps through the elements that the edit has touched or added, as dynmesh_next_change does, but
// exact to the element.
DYNMESH_API bool dynmesh_edit_next_change(const dynmesh_edit *edit, uint32_t array,
                                          dynmesh_range *range);

// For an operation that is called many times in one edit, and keeps a cache of it. A checkpoint
// ends the edit's pointers, and returns a number by which to ask what has been done since.
DYNMESH_API uint64_t dynmesh_edit_checkpoint(dynmesh_edit *edit);

typedef struct dynmesh_changed {
    uint32_t arrays; // bit n is set if array n, or DYNMESH_SUBMESHES, may have changed or moved
    bool shrank;     // a count was lowered
    dynmesh_range positions; // covers every vertex whose position was written or added
    uint64_t reserved[2];
} dynmesh_changed;

// Returns false, since it cannot tell, unless `checkpoint` is the edit's latest.
DYNMESH_API bool dynmesh_edit_changed_since(const dynmesh_edit *edit, uint64_t checkpoint,
                                            dynmesh_changed *changed);

// The edit's first error so far, or DYNMESH_OK. It validates nothing.
DYNMESH_API dynmesh_status dynmesh_edit_status(const dynmesh_edit *edit, dynmesh_error *error);

// Spoils the edit with an error of yours, unless it is spoiled already, and returns the edit's
// status. For an operation that fails half way, so that its work cannot be committed. A
// `cause` that is NULL or DYNMESH_OK spoils it with DYNMESH_BAD_ARGUMENT.
DYNMESH_API dynmesh_status dynmesh_edit_fail(dynmesh_edit *edit, const dynmesh_error *cause);

// Says that the edit's normals match its triangles, which makes its version the `shaded_version`.
// Asking to change anything afterwards takes that back. dynmesh_normals_update calls this for you.
// It works on a prepared edit too, and does not by itself make a version.
DYNMESH_API dynmesh_status dynmesh_edit_mark_shaded(dynmesh_edit *edit);

// Validates and measures now, on a worker say. The commit then only publishes, and releases the
// version before. The edit stays open either way. After this it can be read, but not changed.
DYNMESH_API dynmesh_status dynmesh_edit_prepare(dynmesh_edit *edit, dynmesh_error *error);

// Prepares the edit if need be and publishes it as the next version. Ends the edit either way.
DYNMESH_API dynmesh_status dynmesh_edit_commit(dynmesh_edit *edit, dynmesh_error *error);

// Commits edits of different meshes, all or none, and ends them all either way. `error->item`
// tells which was refused. Once any of the new versions has been acquired, all can be.
DYNMESH_API dynmesh_status dynmesh_edit_commit_all(dynmesh_edit *const *edits, uint32_t count,
                                                   dynmesh_error *error);

// Ends the edit and leaves the mesh as it is. Cannot fail.
DYNMESH_API void dynmesh_edit_abort(dynmesh_edit *edit);

// ---- Memory ------------------------------------------------------------------------------------

// Does now the allocating and copying that the first edits would do: `spares` spares for every
// array, up to max_spares. One serves a mesh whose snapshots are released before the next edit
// begins; add one for each older version that is held. Counts as a partial edit.
DYNMESH_API dynmesh_status dynmesh_warm(dynmesh_mesh *mesh, uint32_t spares, dynmesh_error *error);

// Frees the spares, and keeps none until the next partial edit.
DYNMESH_API void dynmesh_trim(dynmesh_mesh *mesh);

// Totals since the mesh was created. An edit's work is counted when it ends.
typedef struct dynmesh_counters {
    uint64_t bytes_held;  // allocated now: versions, spares, open edits and bookkeeping
    uint64_t bytes_spare; // the part of that in spares
    uint64_t allocations;
    uint64_t commits;           // versions published after version 0
    uint64_t refusals;          // commits that failed
    uint64_t whole_copies;      // times that an edit had to copy all of an array
    uint64_t bytes_copied;      // by those, and by bringing spares up to date
    uint64_t elements_measured; // positions and indices
    uint64_t reserved[8];
} dynmesh_counters;

DYNMESH_API dynmesh_counters dynmesh_get_counters(dynmesh_mesh *mesh);

#ifdef __cplusplus
}
#endif

#endif
