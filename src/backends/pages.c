#include "pages.h"

#include "../base/bits.h"
#include "../base/error.h"

#define DM_PAGE_MAX_COPY 16384U // bytes: a larger copy gains little by sharing
// A layout's first page is small, for programs with few meshes, and each further page is larger.
#define DM_PAGE_FIRST_SIZE 65536U
#define DM_PAGE_GROWTH 4U
#define DM_PAGE_MAX_SIZE (2U << 20)
// So that an absolute index fits in 16 bits, and is never the one that restarts a primitive.
#define DM_PAGE_MAX_VERTICES 65535U
#define DM_PAGE_INDICES_PER_VERTEX 6U // as in a closed surface

// What a layout's vertices and indices take, and the steps in which they keep slots aligned.
typedef struct dm_page_units {
    uint32_t vertex_size;
    uint32_t index_size;
    uint32_t vertex_step;
    uint32_t index_step;
} dm_page_units;

static dm_page_units page_units(const dm_pages *pages, const dynmesh_layout *layout) {
    dm_page_units units = {.index_size = (uint32_t)layout->index_format};
    uint32_t stride_bits = pages->alignment;
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS; stream++) {
        units.vertex_size += layout->strides[stream];
        stride_bits |= layout->strides[stream];
    }
    units.vertex_step = pages->alignment >> dm_lowest_bit(stride_bits);
    units.index_step = pages->alignment / dm_max(units.index_size, 1);
    return units;
}

static uint64_t page_round_up(uint64_t count, uint32_t step) {
    return (count + step - 1) / step * step;
}

static size_t page_shadow_size(const dm_page *page) {
    size_t bytes = page->starts[DYNMESH_MAX_ARRAYS];
    return bytes + bytes / DM_SHADOW_CHUNK;
}

static void page_free(const dm_pages *pages, dm_page *page) {
    dynmesh__holes_destroy(pages->allocator, &page->vertices);
    dynmesh__holes_destroy(pages->allocator, &page->indices);
    dm_free(pages->allocator, page->shadow, page_shadow_size(page));
    dm_free(pages->allocator, page, sizeof *page);
}

static bool page_make_shadow(const dm_pages *pages, dm_page *page) {
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        page->starts[array + 1] =
            page->starts[array] + (size_t)page_round_up(page->sizes[array], DM_SHADOW_CHUNK);
    }
    page->shadow =
        pages->allocator->allocate(pages->allocator->user, page_shadow_size(page), DM_CACHE_LINE);
    if (page->shadow) {
        memset(page->shadow, 0, page_shadow_size(page));
        page->dirty = page->shadow + page->starts[DYNMESH_MAX_ARRAYS];
    }
    return page->shadow != NULL;
}

// A page of about `size` bytes, with room for `slot` however unusual its share of indices is.
static dynmesh_gpu_create_args page_plan(const dm_pages *pages, const dynmesh_layout *layout,
                                         uint32_t size, const dm_slot *slot) {
    dm_page_units units = page_units(pages, layout);
    uint32_t each = units.vertex_size + DM_PAGE_INDICES_PER_VERTEX * units.index_size;
    uint32_t vertices = dm_min(size / dm_max(each, 1), DM_PAGE_MAX_VERTICES);
    uint32_t indices = units.index_size ? vertices * DM_PAGE_INDICES_PER_VERTEX : 0;
    dynmesh_gpu_create_args args = {
        .layout = layout,
        .vertex_capacity = dm_max(vertices - vertices % units.vertex_step, slot->vertex_count),
        .index_capacity = dm_max(indices - indices % units.index_step, slot->index_count),
        .name = "small meshes",
    };
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS; stream++) {
        args.sizes[stream] = (size_t)args.vertex_capacity * layout->strides[stream];
    }
    args.sizes[DYNMESH_INDICES] = (size_t)args.index_capacity * units.index_size;
    return args;
}

static dynmesh_status page_create(const dm_pages *pages, const dynmesh_gpu_create_args *args,
                                  dm_page **created, dynmesh_error *error) {
    dm_page *page = dm_allocate(pages->allocator, sizeof *page);
    if (!page) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "out of memory for a page");
    }
    *page = (dm_page){0};
    memcpy(&page->layout, args->layout, sizeof page->layout);
    memcpy(page->sizes, args->sizes, sizeof page->sizes);
    bool has_memory =
        dynmesh__holes_create(pages->allocator, args->vertex_capacity, &page->vertices) &&
        dynmesh__holes_create(pages->allocator, args->index_capacity, &page->indices) &&
        (!pages->write || page_make_shadow(pages, page));
    if (!has_memory) {
        page_free(pages, page);
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "out of memory for a page");
    }
    dynmesh_status status = pages->create(pages->user, args, &page->handle, error);
    if (status) {
        page_free(pages, page);
        return status;
    }
    *created = page;
    return DYNMESH_OK;
}

// Takes the slot from two holes that were found.
static void page_fill(dm_page *page, size_t vertex_hole, size_t index_hole, dm_slot *slot) {
    slot->page = page;
    slot->first_vertex =
        (uint32_t)dynmesh__holes_take(&page->vertices, vertex_hole, slot->vertex_count);
    if (slot->index_count) {
        slot->first_index =
            (uint32_t)dynmesh__holes_take(&page->indices, index_hole, slot->index_count);
    }
}

// Older pages are tried first, so that the newest tend to empty.
static dynmesh_status pages_place(dm_pages *pages, const dynmesh_layout *layout, dm_slot *slot,
                                  dynmesh_error *error) {
    uint32_t size = DM_PAGE_FIRST_SIZE;
    dm_page **link = &pages->first;
    for (; *link; link = &(*link)->next) {
        dm_page *page = *link;
        // Layouts that mean the same have the same bytes.
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
        if (page->closed || memcmp(&page->layout, layout, sizeof *layout) != 0) {
            continue;
        }
        size = dm_min(size * DM_PAGE_GROWTH, DM_PAGE_MAX_SIZE);
        size_t vertex_hole = dynmesh__holes_find(&page->vertices, slot->vertex_count);
        size_t index_hole =
            slot->index_count ? dynmesh__holes_find(&page->indices, slot->index_count) : 0;
        if (vertex_hole == SIZE_MAX || index_hole == SIZE_MAX) {
            continue;
        }
        if (!dynmesh__holes_reserve(pages->allocator, &page->vertices) ||
            !dynmesh__holes_reserve(pages->allocator, &page->indices)) {
            return DM_FAIL(error, DYNMESH_HOST_FAILED, "out of memory for a page's free list");
        }
        page_fill(page, vertex_hole, index_hole, slot);
        return DYNMESH_OK;
    }
    size = size < pages->max_size ? size : (uint32_t)pages->max_size;
    const dynmesh_gpu_create_args args = page_plan(pages, layout, size, slot);
    dynmesh_status status = page_create(pages, &args, link, error);
    if (status == DYNMESH_OK) {
        page_fill(*link, 0, 0, slot);
    }
    return status;
}

dynmesh_status dynmesh__slot_take(dm_pages *pages, const dynmesh_gpu_create_args *args,
                                  dm_slot *slot, dynmesh_error *error) {
    *slot = (dm_slot){0};
    dm_page_units units = page_units(pages, args->layout);
    uint64_t vertices = page_round_up(args->vertex_capacity, units.vertex_step);
    uint64_t indices = page_round_up(args->index_capacity, units.index_step);
    uint64_t size = vertices * units.vertex_size + indices * units.index_size;
    if (size > DM_PAGE_MAX_COPY || size > pages->max_size / 4) {
        return DYNMESH_OK;
    }
    dynmesh_layout layout;
    memcpy(&layout, args->layout, sizeof layout);
    memset(layout.position.scale, 0, sizeof layout.position.scale);
    memset(layout.position.bias, 0, sizeof layout.position.bias);
    slot->vertex_count = (uint32_t)vertices;
    slot->index_count = (uint32_t)indices;
    return pages_place(pages, &layout, slot, error);
}

void dynmesh__slot_give(dm_pages *pages, const dm_slot *slot, bool device_lost) {
    dm_page *page = slot->page;
    dynmesh__holes_give(&page->vertices, slot->first_vertex, slot->vertex_count);
    if (slot->index_count) {
        dynmesh__holes_give(&page->indices, slot->first_index, slot->index_count);
    }
    if (page->vertices.taken) {
        return;
    }
    dm_page **link = &pages->first;
    while (*link != page) {
        link = &(*link)->next;
    }
    *link = page->next;
    if (page->listed) {
        for (link = &pages->first_dirty; *link != page;) {
            link = &(*link)->next_dirty;
        }
        *link = page->next_dirty;
    }
    const dynmesh_gpu_destroy_args args = {.handle = page->handle, .device_lost = device_lost};
    pages->destroy(pages->user, &args);
    page_free(pages, page);
}
