// Pages: buffers that small copies of one layout share. To its back end a page is one more large
// copy, which the back end creates, writes and destroys in the usual way.
//
// 1. A copy's slot is one range of the page's vertices, the same in every stream, and one range of
//    its indices. So one binding of the page serves every copy in it.
// 2. A page lasts as long as it has a slot.
// 3. A page's shadow, if it has one, holds what the page holds once the dirty chunks are sent. So
//    the clean bytes between two writes can be sent with them, in one range.
#ifndef DYNMESH_BACKENDS_PAGES_H
#define DYNMESH_BACKENDS_PAGES_H

#include "../../include/dynmesh/gpu.h"
#include "holes.h"

typedef struct dm_page {
    void *handle;          // the back end's
    unsigned char *shadow; // or NULL
    unsigned char *dirty;  // a flag for each chunk of the shadow
    struct dm_page *next_dirty;
    bool listed; // as dirty
    bool closed; // set by the back end if the page has failed: it gives no more slots
    size_t starts[DYNMESH_MAX_ARRAYS + 1]; // of the arrays in the shadow, and of its end
    size_t sizes[DYNMESH_MAX_ARRAYS];
    dynmesh_layout layout; // with no scale or bias, which concern only the shader
    dm_holes vertices;
    dm_holes indices;
    struct dm_page *next;
} dm_page;

typedef struct dm_slot {
    dm_page *page; // NULL for a copy that shares nothing
    uint32_t first_vertex;
    uint32_t first_index;
    uint32_t vertex_count;
    uint32_t index_count;
} dm_slot;

typedef struct dm_pages {
    // The back end's callbacks for copies that share nothing. If there is a `write`, pages have
    // shadows. It gets only the handle and the ranges, and cannot refuse.
    dynmesh_status (*create)(void *user, const dynmesh_gpu_create_args *args, void **handle,
                             dynmesh_error *error);
    void (*write)(void *user, void *handle, const dynmesh_gpu_range *ranges, uint32_t count);
    void (*destroy)(void *user, const dynmesh_gpu_destroy_args *args);
    void *user;
    const dynmesh_allocator *allocator;
    uint64_t max_size;  // of a page, or 0 to share nothing
    uint32_t alignment; // of each array of a slot, in bytes: a power of two, and at least 4
    // Each index is stored with its slot's first vertex added, so a draw needs no base vertex.
    bool absolute_indices;
    dm_page *first;
    dm_page *first_dirty;
} dm_pages;

// Gives a small copy a slot, and any other a slot with no page. Fails as `create` does, and
// then too the slot has no page.
dynmesh_status dynmesh__slot_take(dm_pages *pages, const dynmesh_gpu_create_args *args,
                                  dm_slot *slot, dynmesh_error *error);

// Destroys the page if this was its last slot.
void dynmesh__slot_give(dm_pages *pages, const dm_slot *slot, bool device_lost);

// Where one of the slot's arrays starts in the page's, in bytes.
static inline size_t dm_slot_offset(const dm_slot *slot, uint32_t array) {
    const dynmesh_layout *layout = &slot->page->layout;
    return array == DYNMESH_INDICES ? (size_t)slot->first_index * (size_t)layout->index_format
                                    : (size_t)slot->first_vertex * layout->strides[array];
}

// ---- Shadows (shadow.c) ------------------------------------------------------------------------

#define DM_SHADOW_CHUNK 1024U // bytes for each dirty flag; each array starts at a new chunk

void dynmesh__shadow_write(dm_pages *pages, const dm_slot *slot,
                           const dynmesh_gpu_write_args *args);

// Passes all that has been written to the back end's `write`.
void dynmesh__shadows_send(dm_pages *pages);

#endif
