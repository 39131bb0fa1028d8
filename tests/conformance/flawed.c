#include "flawed.h"

#include "support/test.h"

typedef struct plain_copy {
    unsigned char *arrays[DYNMESH_MAX_ARRAYS];
    size_t sizes[DYNMESH_MAX_ARRAYS];
    bool written;
} plain_copy;

typedef struct transfer {
    unsigned char *to;
    const void *from;
    void *staging;
    size_t size;
} transfer;

typedef struct plain_host {
    flaw flaw;
    plain_copy *copies[8]; // oldest first
    size_t copy_count;
    transfer queue[4096];
    size_t queued;
    uint64_t frame;
    bool in_frame;
    unsigned calls;
} plain_host;

static void clear_copy(plain_copy *copy) {
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        memset(copy->arrays[array], 0, copy->sizes[array]);
    }
}

static dynmesh_status on_create(void *user, const dynmesh_gpu_create_args *args, void **handle,
                                dynmesh_error *error) {
    plain_host *host = user;
    require(host->in_frame && host->copy_count < COUNT_OF(host->copies));
    if (host->flaw == CANNOT_CREATE ||
        (host->flaw == REFUSES_POINTS && args->layout->primitive == DYNMESH_POINTS)) {
        memcpy(error->message, "not on this device", sizeof "not on this device");
        return DYNMESH_HOST_FAILED;
    }
    if (host->flaw == HESITATES && ++host->calls % 3) {
        return DYNMESH_RETRY;
    }
    if (host->flaw == REPEATS_A_HANDLE && host->copy_count) {
        *handle = host->copies[0];
        return DYNMESH_OK;
    }
    plain_copy *copy = calloc(1, sizeof *copy);
    require(copy);
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        copy->sizes[array] = args->sizes[array];
        copy->arrays[array] = malloc(args->sizes[array] + 1);
        require(copy->arrays[array]);
        memset(copy->arrays[array], 0xEE, args->sizes[array]);
    }
    *handle = host->copies[host->copy_count++] = copy;
    return DYNMESH_OK;
}

static size_t at_most(size_t size, size_t limit) {
    return size < limit ? size : limit;
}

// How much of a range arrives.
static size_t bytes_taken(flaw kind, const plain_copy *copy, const dynmesh_gpu_write_args *args,
                          uint32_t place) {
    const dynmesh_gpu_range *range = &args->ranges[place];
    size_t index_size = range->array == DYNMESH_INDICES ? args->layout->index_format : 0;
    bool ignored = (kind == IGNORES_32_BIT_INDICES && index_size == 4) ||
                   (kind == IGNORES_16_BIT_INDICES && index_size == 2) ||
                   (kind == HAS_FOUR_STREAMS && !index_size && range->array >= 4) ||
                   (kind == IGNORES_LATER_WRITES && copy->written) ||
                   (kind == TAKES_256_RANGES && place >= 256) ||
                   (kind == NEEDS_A_DRAWABLE && !args->drawable);
    switch (kind) {
    case DROPS_THE_LAST_WORD:
        return range->size - 4;
    case STOPS_AT_THE_INDEX_COUNT:
        return index_size ? at_most(range->size, args->drawable->index_count * index_size)
                          : range->size;
    case KEEPS_ITS_FIRST_SIZE:
        return at_most(range->size, copy->sizes[range->array] - range->offset);
    case STAGES_ONE_MEGABYTE:
        return at_most(range->size, 1U << 20);
    default:
        return ignored ? 0 : range->size;
    }
}

static void enqueue(plain_host *host, plain_copy *copy, const dynmesh_gpu_range *range,
                    size_t size) {
    require(host->queued < COUNT_OF(host->queue));
    void *staging = malloc(size + 1);
    require(staging);
    memcpy(staging, range->data, size);
    host->queue[host->queued++] = (transfer){
        .to = copy->arrays[range->array] + (host->flaw == IGNORES_OFFSETS ? 0 : range->offset),
        .from = host->flaw == KEEPS_THE_POINTER ? range->data : staging,
        .staging = staging,
        .size = size,
    };
    if (host->flaw == DISCARDS_THE_ARRAY) {
        memset(copy->arrays[range->array], 0, copy->sizes[range->array]);
    }
    if (host->flaw == KEEPS_ITS_FIRST_SIZE && !copy->written) {
        copy->sizes[range->array] = size;
    }
}

static dynmesh_status on_write(void *user, const dynmesh_gpu_write_args *args,
                               dynmesh_error *error) {
    (void)error;
    plain_host *host = user;
    require(host->in_frame);
    if (host->flaw == ANSWERS_OUT_OF_MEMORY) {
        return DYNMESH_OUT_OF_MEMORY;
    }
    if (host->flaw == RETRIES_FOR_EVER || (host->flaw == HESITATES && ++host->calls % 3)) {
        return DYNMESH_RETRY;
    }
    plain_copy *copy =
        host->flaw == WRITES_THE_NEWEST_COPY ? host->copies[host->copy_count - 1] : args->handle;
    if (host->flaw == DISCARDS_THE_COPY) {
        clear_copy(copy);
    }
    for (uint32_t i = 0; i < args->range_count; i++) {
        enqueue(host, copy, &args->ranges[i], bytes_taken(host->flaw, copy, args, i));
    }
    copy->written = true;
    return host->flaw == WRITES_THEN_RETRIES && ++host->calls % 2 ? DYNMESH_RETRY : DYNMESH_OK;
}

static void on_destroy(void *user, const dynmesh_gpu_destroy_args *args) {
    plain_host *host = user;
    plain_copy *copy = args->handle;
    size_t kept = 0;
    for (size_t i = 0; i < host->copy_count; i++) {
        if (host->copies[i] != copy) {
            host->copies[kept++] = host->copies[i];
        }
    }
    require(host->queued == 0 && kept + 1 == host->copy_count);
    host->copy_count = kept;
    if (host->flaw == DESTROY_CLEARS_A_NEIGHBOUR && kept) {
        clear_copy(host->copies[0]);
    }
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        free(copy->arrays[array]);
    }
    free(copy);
}

static void on_show(void *user, const dynmesh_gpu_show_args *args) {
    const plain_host *host = user;
    if (host->flaw == SHOW_CLEARS_THE_COPY && args->drawable) {
        clear_copy(args->drawable->handle);
    }
}

static dynmesh_status on_read(void *user, void *handle, uint32_t array, size_t size, void *bytes,
                              dynmesh_error *error) {
    (void)error;
    const plain_host *host = user;
    const plain_copy *copy = handle;
    require(!host->in_frame && size % 4 == 0);
    memcpy(bytes, copy->arrays[array], size);
    return DYNMESH_OK;
}

static dynmesh_status on_begin_frame(void *user, uint64_t frame, dynmesh_error *error) {
    (void)error;
    plain_host *host = user;
    require(!host->in_frame && frame == host->frame + 1);
    host->frame = frame;
    host->in_frame = true;
    return DYNMESH_OK;
}

static dynmesh_status on_end_frame(void *user, uint64_t frame, dynmesh_error *error) {
    (void)error;
    plain_host *host = user;
    require(host->in_frame && frame == host->frame);
    for (size_t i = 0; i < host->queued; i++) {
        const transfer *next =
            &host->queue[host->flaw == RUNS_ITS_QUEUE_BACKWARDS ? host->queued - 1 - i : i];
        memcpy(next->to, next->from, next->size);
        free(next->staging);
    }
    host->queued = 0;
    host->in_frame = false;
    return DYNMESH_OK;
}

dynmesh_status check_flawed_host(flaw kind, dynmesh_gpu_limits limits, dynmesh_allocator allocator,
                                 dynmesh_error *error) {
    static plain_host host;
    host = (plain_host){.flaw = kind};
    const dynmesh_conformance_desc desc = {
        .host = {.create = on_create,
                 .write = on_write,
                 .destroy = on_destroy,
                 .show = on_show,
                 .user = &host,
                 .limits = limits},
        .read = on_read,
        .begin_frame = on_begin_frame,
        .end_frame = on_end_frame,
        .user = &host,
        .allocator = allocator,
    };
    dynmesh_status status = dynmesh_conformance_check(&desc, error);
    require(host.copy_count == 0 && !host.in_frame);
    return status;
}
