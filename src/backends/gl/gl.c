// The OpenGL back end: one buffer per array and a vertex array object, written with
// glBufferSubData. With `share_buffers`, a small copy is instead a slot in a page.
//
// GL names are small integers that mean other objects in another context. So a name is written to
// or deleted only after the same flush has found the back end's marker in the current context.
#include "../../../include/dynmesh/gl.h"
#include "../../base/bits.h"
#include "../../base/error.h"
#include "../../base/shape.h"
#include "../pages.h"

#include <time.h>

// ---- The part of OpenGL that it uses -----------------------------------------------------------

enum {
    DM_GL_POINTS = 0x0000,
    DM_GL_LINES = 0x0001,
    DM_GL_TRIANGLES = 0x0004,
    DM_GL_CONTEXT_LOST = 0x0507,
    DM_GL_BYTE = 0x1400,
    DM_GL_UNSIGNED_BYTE = 0x1401,
    DM_GL_SHORT = 0x1402,
    DM_GL_UNSIGNED_SHORT = 0x1403,
    DM_GL_INT = 0x1404,
    DM_GL_UNSIGNED_INT = 0x1405,
    DM_GL_FLOAT = 0x1406,
    DM_GL_HALF_FLOAT = 0x140B,
    DM_GL_MAJOR_VERSION = 0x821B,
    DM_GL_UNSIGNED_INT_2_10_10_10_REV = 0x8368,
    DM_GL_VERTEX_ARRAY_BINDING = 0x85B5,
    DM_GL_VERTEX_ATTRIB_ARRAY_POINTER = 0x8645,
    DM_GL_BUFFER_SIZE = 0x8764,
    DM_GL_MAX_VERTEX_ATTRIBS = 0x8869,
    DM_GL_ARRAY_BUFFER = 0x8892,
    DM_GL_ELEMENT_ARRAY_BUFFER = 0x8893,
    DM_GL_ARRAY_BUFFER_BINDING = 0x8894,
    DM_GL_DYNAMIC_DRAW = 0x88E8,
    DM_GL_INT_2_10_10_10_REV = 0x8D9F,
    DM_GL_COPY_WRITE_BUFFER = 0x8F37, // names both the target and its binding
    DM_GL_CONTEXT_LOST_WEBGL = 0x9242,
};

#define DM_GL_FUNCTIONS(X)                                                                         \
    X(void, GetIntegerv, (uint32_t name, int32_t * value))                                         \
    X(uint32_t, GetError, (void))                                                                  \
    X(void, GenBuffers, (int32_t count, uint32_t * buffers))                                       \
    X(void, DeleteBuffers, (int32_t count, const uint32_t *buffers))                               \
    X(void, BindBuffer, (uint32_t target, uint32_t buffer))                                        \
    X(void, BufferData, (uint32_t target, intptr_t size, const void *data, uint32_t usage))        \
    X(void, BufferSubData, (uint32_t target, intptr_t offset, intptr_t size, const void *data))    \
    X(void, GetBufferParameteri64v, (uint32_t target, uint32_t name, int64_t * value))             \
    X(void, GenVertexArrays, (int32_t count, uint32_t * arrays))                                   \
    X(void, DeleteVertexArrays, (int32_t count, const uint32_t *arrays))                           \
    X(void, BindVertexArray, (uint32_t array))                                                     \
    X(uint8_t, IsVertexArray, (uint32_t array))                                                    \
    X(void, GetVertexAttribPointerv, (uint32_t location, uint32_t name, void **offset))            \
    X(void, EnableVertexAttribArray, (uint32_t location))                                          \
    X(void, VertexAttribPointer,                                                                   \
      (uint32_t location, int32_t size, uint32_t type, uint8_t normalized, int32_t stride,         \
       const void *offset))                                                                        \
    X(void, VertexAttribIPointer,                                                                  \
      (uint32_t location, int32_t size, uint32_t type, int32_t stride, const void *offset))

// GL's entry points are __stdcall, which differs from C's convention on 32-bit x86 Windows.
#ifdef _WIN32
#define DM_GL_CALL __stdcall
#else
#define DM_GL_CALL
#endif

// WebGL caps strides, and always takes the index 0xFFFF as a restart.
#ifdef __EMSCRIPTEN__
#define DM_GL_MAX_STRIDE 255U
#define DM_GL_MAX_INDEX_16 0xFFFEU
#else
#define DM_GL_MAX_STRIDE DYNMESH_MAX_STRIDE
#define DM_GL_MAX_INDEX_16 0xFFFFU
#endif

// An estimate of the bytes that could be copied in the time of one more glBufferSubData.
#define DM_GL_RANGE_COST 1024U

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarators
#define DM_GL_MEMBER(result, name, parameters) result(DM_GL_CALL *name) parameters;
#define DM_GL_LOAD(result, name, parameters)                                                       \
    loaded.name = (result(DM_GL_CALL *) parameters)gl_load(desc, "gl" #name, &missing);
// NOLINTEND(bugprone-macro-parentheses)

typedef struct dm_gl_copy {
    dynmesh_gl_copy shown; // first, since the handle points at both
    dm_slot slot;
    struct dm_gl_copy *next_orphan;
} dm_gl_copy;

struct dynmesh_gl {
    DM_GL_FUNCTIONS(DM_GL_MEMBER)
    dynmesh_allocator allocator;
    // The marker is a vertex array that is never drawn, whose attribute offsets spell `token`. No
    // two contexts share a vertex array, and reading its state does not wait for the GPU.
    dynmesh_gl_copy marker;
    uint64_t token;
    dm_gl_copy *orphans; // destroyed copies whose objects wait for their context to be current
    size_t live_copies;
    bool lost; // since the marker was last found, so it may move to a new context
    dm_pages pages;
    // From a flush's first callback until its finish:
    bool entered;  // the marker has been found
    bool borrowed; // the copy target, which must get `host_buffer` back
    uint32_t host_buffer;
};

static uint32_t gl_integer(const dynmesh_gl *gl, uint32_t name) {
    int32_t value = 0; // which stays if no context is current, or it has been reset
    gl->GetIntegerv(name, &value);
    return (uint32_t)value;
}

static void gl_delete_objects(dynmesh_gl *gl, const dynmesh_gl_copy *copy) {
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        if (copy->buffers[array] == gl->host_buffer) {
            gl->host_buffer = 0; // binding a deleted name again would be an error
        }
    }
    gl->DeleteVertexArrays(1, &copy->vertex_array);
    gl->DeleteBuffers(DYNMESH_MAX_ARRAYS, copy->buffers);
}

static void gl_free_orphans(dynmesh_gl *gl, bool delete_objects) {
    while (gl->orphans) {
        dm_gl_copy *orphan = gl->orphans;
        gl->orphans = orphan->next_orphan;
        if (delete_objects) {
            gl_delete_objects(gl, &orphan->shown);
        }
        dm_free(&gl->allocator, orphan, sizeof *orphan);
    }
}

// ---- Knowing the context -----------------------------------------------------------------------

#define DM_GL_MARKER_ATTRIBUTES 2U
// GL keeps at most one flag for each kind of error, and has fewer kinds than this.
#define DM_GL_MAX_ERROR_FLAGS 10U

// 28 bits of the token, as an aligned offset of 1 to 2 GiB: WebGL takes none that is larger.
static const void *gl_marker_offset(const dynmesh_gl *gl, uint32_t location) {
    uintptr_t bits = (uintptr_t)(gl->token >> (28 * location) & 0xFFFFFFFU);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): GL takes the offset as a pointer
    return (const void *)(0x40000000U | bits << 2);
}

// The vertex array of the marker's name may be the host's, so this only looks at it.
static bool gl_finds_marker(const dynmesh_gl *gl) {
    if (!gl->IsVertexArray(gl->marker.vertex_array)) {
        return false;
    }
    uint32_t host_array = gl_integer(gl, DM_GL_VERTEX_ARRAY_BINDING);
    gl->BindVertexArray(gl->marker.vertex_array);
    bool found = true;
    for (uint32_t location = 0; location < DM_GL_MARKER_ATTRIBUTES; location++) {
        void *offset = NULL;
        gl->GetVertexAttribPointerv(location, DM_GL_VERTEX_ATTRIB_ARRAY_POINTER, &offset);
        found = found && offset == gl_marker_offset(gl, location);
    }
    gl->BindVertexArray(host_array);
    return found;
}

// Makes the current context the back end's own.
static dynmesh_status gl_place_marker(dynmesh_gl *gl, dynmesh_error *error) {
    if (gl_integer(gl, DM_GL_MAJOR_VERSION) < 3) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED,
                       "no OpenGL 3.3 or OpenGL ES 3.0 context is current on this thread");
    }
    // The address tells this back end from the others that exist. The time tells it from an earlier
    // one at that address, which may have had to leave its marker behind.
    const uint64_t parts[] = {(uintptr_t)gl, (uint64_t)time(NULL), (uint64_t)clock()};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        gl->token = (gl->token ^ parts[i]) * 0x9E3779B97F4A7C15U;
        gl->token ^= gl->token >> 32;
    }
    uint32_t host_array = gl_integer(gl, DM_GL_VERTEX_ARRAY_BINDING);
    uint32_t host_buffer = gl_integer(gl, DM_GL_ARRAY_BUFFER_BINDING);
    gl->marker = (dynmesh_gl_copy){0};
    gl->GenVertexArrays(1, &gl->marker.vertex_array);
    if (!gl->marker.vertex_array) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "GL made no vertex array");
    }
    gl->GenBuffers(1, gl->marker.buffers); // an offset needs a buffer, though not its storage
    gl->BindVertexArray(gl->marker.vertex_array);
    gl->BindBuffer(DM_GL_ARRAY_BUFFER, gl->marker.buffers[0]);
    for (uint32_t location = 0; location < DM_GL_MARKER_ATTRIBUTES; location++) {
        gl->VertexAttribPointer(location, 1, DM_GL_FLOAT, 0, 0, gl_marker_offset(gl, location));
    }
    gl->BindVertexArray(host_array);
    gl->BindBuffer(DM_GL_ARRAY_BUFFER, host_buffer);
    return DYNMESH_OK;
}

// Whether the back end's own context is current. If so, deletes what was waiting for that.
static bool gl_enter(dynmesh_gl *gl) {
    if (!gl_finds_marker(gl)) {
        return false;
    }
    gl->lost = false;
    gl_free_orphans(gl, true);
    return true;
}

// The same for a callback: once the marker is found, the answer stands until the finish.
static bool gl_enter_once(dynmesh_gl *gl) {
    gl->entered = gl->entered || gl_enter(gl);
    return gl->entered;
}

// Says why the marker was not found.
//
// A context that has been reset answers no query, and raises GL_CONTEXT_LOST at each. Only such a
// context has its error flags read, and the last query raises that one again for the host.
// glGetGraphicsResetStatus may report a reset only once, so that is left for the host to call.
static dynmesh_status gl_refuse_context(dynmesh_gl *gl, dynmesh_error *error) {
    bool reset = false;
    for (uint32_t flags = 0; gl_integer(gl, DM_GL_MAX_VERTEX_ATTRIBS) == 0; flags++) {
        if (reset) {
            gl->lost = true;
            return DM_FAIL(error, DYNMESH_DEVICE_LOST, "the GL context has been reset");
        }
        if (flags == DM_GL_MAX_ERROR_FLAGS) {
            return DM_FAIL(error, DYNMESH_HOST_FAILED, "no GL context is current on this thread");
        }
        uint32_t flag = gl->GetError();
        reset = flag == DM_GL_CONTEXT_LOST || flag == DM_GL_CONTEXT_LOST_WEBGL;
    }
    return DM_FAIL(error, DYNMESH_HOST_FAILED,
                   "another GL context is current, shared or not: make the back end's own "
                   "current, or create a back end for this one");
}

// Once a loss has taken every copy, the back end starts again in whichever context is current.
static dynmesh_status gl_enter_to_create(dynmesh_gl *gl, dynmesh_error *error) {
    if (gl_enter_once(gl)) {
        return DYNMESH_OK;
    }
    if (!gl->lost || gl->live_copies || gl_place_marker(gl, NULL)) {
        return gl_refuse_context(gl, error);
    }
    gl->lost = false;
    gl->entered = true;
    gl_free_orphans(gl, false);
    return DYNMESH_OK;
}

dynmesh_status dynmesh_gl_check_context(dynmesh_gl *gl, dynmesh_error *error) {
    if (!gl) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "gl is NULL");
    }
    return gl_enter(gl) ? dm_succeed(error) : gl_refuse_context(gl, error);
}

// ---- Attributes --------------------------------------------------------------------------------

typedef struct dm_gl_format {
    uint32_t type;
    bool normalized;
    bool integer;
    bool packed; // GL takes these only with 4 components
} dm_gl_format;

static const dm_gl_format gl_formats[] = {
    [DYNMESH_FLOAT32] = {.type = DM_GL_FLOAT},
    [DYNMESH_FLOAT16] = {.type = DM_GL_HALF_FLOAT},
    [DYNMESH_INT8] = {DM_GL_BYTE, .integer = true},
    [DYNMESH_UINT8] = {DM_GL_UNSIGNED_BYTE, .integer = true},
    [DYNMESH_INT16] = {DM_GL_SHORT, .integer = true},
    [DYNMESH_UINT16] = {DM_GL_UNSIGNED_SHORT, .integer = true},
    [DYNMESH_INT32] = {DM_GL_INT, .integer = true},
    [DYNMESH_UINT32] = {DM_GL_UNSIGNED_INT, .integer = true},
    [DYNMESH_SNORM8] = {DM_GL_BYTE, .normalized = true},
    [DYNMESH_UNORM8] = {DM_GL_UNSIGNED_BYTE, .normalized = true},
    [DYNMESH_SNORM16] = {DM_GL_SHORT, .normalized = true},
    [DYNMESH_UNORM16] = {DM_GL_UNSIGNED_SHORT, .normalized = true},
    [DYNMESH_SNORM10] = {DM_GL_INT_2_10_10_10_REV, .normalized = true, .packed = true},
    [DYNMESH_UNORM10] = {DM_GL_UNSIGNED_INT_2_10_10_10_REV, .normalized = true, .packed = true},
};

static void gl_attach(const dynmesh_gl *gl, const dynmesh_gl_copy *copy,
                      const dynmesh_layout *layout, uint32_t location,
                      const dynmesh_attribute *attribute, bool keep_integers) {
    dm_gl_format format = gl_formats[attribute->type];
    int32_t size = format.packed ? 4 : attribute->components;
    int32_t stride = (int32_t)layout->strides[attribute->stream];
    // NOLINTNEXTLINE(performance-no-int-to-ptr): GL takes the offset as a pointer
    const void *offset = (const void *)(uintptr_t)attribute->offset;
    gl->BindBuffer(DM_GL_ARRAY_BUFFER, copy->buffers[attribute->stream]);
    gl->EnableVertexAttribArray(location);
    if (format.integer && keep_integers) {
        gl->VertexAttribIPointer(location, size, format.type, stride, offset);
    } else {
        gl->VertexAttribPointer(location, size, format.type, format.normalized, stride, offset);
    }
}

static void gl_attach_all(const dynmesh_gl *gl, const dynmesh_gl_copy *copy,
                          const dynmesh_layout *layout) {
    uint8_t words = dm_position_words(&layout->position);
    dynmesh_attribute position = {
        .type = words ? DYNMESH_UINT32 : layout->position.type,
        .components = words ? words : layout->position.components,
        .stream = layout->position.stream,
        .offset = layout->position.offset,
    };
    gl_attach(gl, copy, layout, 0, &position, words > 0);
    for (uint32_t i = 0; i < DYNMESH_MAX_ATTRIBUTES && layout->attributes[i].semantic; i++) {
        gl_attach(gl, copy, layout, i + 1, &layout->attributes[i], true);
    }
}

static dynmesh_status gl_check_layout(const dynmesh_layout *layout, dynmesh_error *error) {
    if (dm_position_words(&layout->position) > 4) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED,
                       "the position's bit fields reach past the 128 bits of a GL attribute");
    }
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS; stream++) {
        if (layout->strides[stream] > DM_GL_MAX_STRIDE) {
            return DM_FAIL(error, DYNMESH_HOST_FAILED, "stream %u has stride %u, but GL allows %u",
                           stream, layout->strides[stream], DM_GL_MAX_STRIDE);
        }
    }
    return DYNMESH_OK;
}

// ---- Buffers of one copy or one page -----------------------------------------------------------

// Needs the copy's vertex array bound, since the index binding is part of it. In WebGL a buffer's
// first binding fixes its kind, so each is first bound to the target that it is drawn from.
static dynmesh_status gl_allocate_buffers(const dynmesh_gl *gl, dynmesh_gl_copy *copy,
                                          const size_t *sizes, dynmesh_error *error) {
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        if (sizes[array] == 0) {
            continue;
        }
        uint32_t target =
            array == DYNMESH_INDICES ? DM_GL_ELEMENT_ARRAY_BUFFER : DM_GL_ARRAY_BUFFER;
        gl->GenBuffers(1, &copy->buffers[array]);
        gl->BindBuffer(target, copy->buffers[array]);
        gl->BufferData(target, (intptr_t)sizes[array], NULL, DM_GL_DYNAMIC_DRAW);
        int64_t size = 0;
        gl->GetBufferParameteri64v(target, DM_GL_BUFFER_SIZE, &size);
        if ((uint64_t)size != sizes[array]) {
            return DM_FAIL(error, DYNMESH_HOST_FAILED, "GL made no buffer of %zu bytes",
                           sizes[array]);
        }
    }
    return DYNMESH_OK;
}

static void gl_destroy_buffers(void *user, const dynmesh_gpu_destroy_args *args) {
    dynmesh_gl *gl = user;
    dm_gl_copy *copy = args->handle;
    copy->next_orphan = gl->orphans;
    gl->orphans = copy;
    gl->live_copies--;
    // After a loss there may be no context to call.
    if (!args->device_lost && gl_enter_once(gl)) {
        gl_free_orphans(gl, true);
    }
}

// The host's vertex array is bound again at once, since a `show` callback of its own may use it.
static dynmesh_status gl_create_buffers(void *user, const dynmesh_gpu_create_args *args,
                                        void **handle, dynmesh_error *error) {
    dynmesh_gl *gl = user;
    const dynmesh_layout *layout = args->layout;
    dm_gl_copy *made = dm_allocate(&gl->allocator, sizeof *made);
    if (!made) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "out of memory for a dynmesh_gl_copy");
    }
    static const uint32_t modes[] = {[DYNMESH_TRIANGLES] = DM_GL_TRIANGLES,
                                     [DYNMESH_LINES] = DM_GL_LINES,
                                     [DYNMESH_POINTS] = DM_GL_POINTS};
    static const uint32_t index_types[] = {
        [DYNMESH_INDEX_16] = DM_GL_UNSIGNED_SHORT, [DYNMESH_INDEX_32] = DM_GL_UNSIGNED_INT};
    *made = (dm_gl_copy){.shown = {.mode = modes[layout->primitive],
                                   .index_type = index_types[layout->index_format]}};
    dynmesh_gl_copy *copy = &made->shown;

    uint32_t host_array = gl_integer(gl, DM_GL_VERTEX_ARRAY_BINDING);
    uint32_t host_buffer = gl_integer(gl, DM_GL_ARRAY_BUFFER_BINDING);
    gl->GenVertexArrays(1, &copy->vertex_array);
    gl->BindVertexArray(copy->vertex_array);
    dynmesh_status status = gl_allocate_buffers(gl, copy, args->sizes, error);
    if (status == DYNMESH_OK) {
        gl_attach_all(gl, copy, layout);
        *handle = copy;
        gl->live_copies++;
    }
    gl->BindVertexArray(host_array);
    gl->BindBuffer(DM_GL_ARRAY_BUFFER, host_buffer);
    if (status != DYNMESH_OK) {
        gl_delete_objects(gl, copy);
        dm_free(&gl->allocator, made, sizeof *made);
    }
    return status;
}

// The copy target takes both kinds of buffer, and is no part of any vertex array.
static void gl_write_buffers(void *user, void *handle, const dynmesh_gpu_range *ranges,
                             uint32_t count) {
    dynmesh_gl *gl = user;
    const dynmesh_gl_copy *copy = handle;
    if (!gl->borrowed) {
        gl->host_buffer = gl_integer(gl, DM_GL_COPY_WRITE_BUFFER);
        gl->borrowed = true;
    }
    for (uint32_t i = 0; i < count; i++) {
        const dynmesh_gpu_range *range = &ranges[i];
        if (i == 0 || range->array != range[-1].array) {
            gl->BindBuffer(DM_GL_COPY_WRITE_BUFFER, copy->buffers[range->array]);
        }
        gl->BufferSubData(DM_GL_COPY_WRITE_BUFFER, (intptr_t)range->offset, (intptr_t)range->size,
                          range->data);
    }
}

// ---- The callbacks -----------------------------------------------------------------------------

static dynmesh_status gl_create_in_slot(dynmesh_gl *gl, const dm_slot *slot, void **handle,
                                        dynmesh_error *error) {
    dm_gl_copy *copy = dm_allocate(&gl->allocator, sizeof *copy);
    if (!copy) {
        dynmesh__slot_give(&gl->pages, slot, false);
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "out of memory for a dynmesh_gl_copy");
    }
    *copy = (dm_gl_copy){.shown = *(const dynmesh_gl_copy *)slot->page->handle, .slot = *slot};
    copy->shown.first_vertex = slot->first_vertex;
    copy->shown.first_index = slot->first_index;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): GL takes the offset as a pointer
    copy->shown.index_offset = (const void *)(uintptr_t)dm_slot_offset(slot, DYNMESH_INDICES);
    *handle = copy;
    return DYNMESH_OK;
}

static dynmesh_status gl_on_create(void *user, const dynmesh_gpu_create_args *args, void **handle,
                                   dynmesh_error *error) {
    dynmesh_gl *gl = user;
    if (gl_check_layout(args->layout, error)) {
        return DYNMESH_HOST_FAILED;
    }
    dm_slot slot;
    dynmesh_status status = gl_enter_to_create(gl, error);
    status = status ? status : dynmesh__slot_take(&gl->pages, args, &slot, error);
    if (status) {
        return status;
    }
    return slot.page ? gl_create_in_slot(gl, &slot, handle, error)
                     : gl_create_buffers(gl, args, handle, error);
}

static void gl_on_destroy(void *user, const dynmesh_gpu_destroy_args *args) {
    dynmesh_gl *gl = user;
    dm_gl_copy *copy = args->handle;
    gl->lost = gl->lost || args->device_lost;
    if (copy->slot.page) {
        dynmesh__slot_give(&gl->pages, &copy->slot, args->device_lost);
        dm_free(&gl->allocator, copy, sizeof *copy);
    } else {
        gl_destroy_buffers(gl, args);
    }
}

// A shadow too is written only in the right context, so the finish has nothing left to refuse.
static dynmesh_status gl_on_write(void *user, const dynmesh_gpu_write_args *args,
                                  dynmesh_error *error) {
    dynmesh_gl *gl = user;
    // Not a retry, which a flush keeps quiet about: a context that was replaced never comes back.
    if (!gl_enter_once(gl)) {
        return gl_refuse_context(gl, error);
    }
    dm_gl_copy *copy = args->handle;
    if (copy->slot.page) {
        dynmesh__shadow_write(&gl->pages, &copy->slot, args);
    } else {
        gl_write_buffers(gl, copy, args->ranges, args->range_count);
    }
    return DYNMESH_OK;
}

static dynmesh_status gl_on_finish(void *user, dynmesh_error *error) {
    (void)error;
    dynmesh_gl *gl = user;
    dynmesh__shadows_send(&gl->pages);
    if (gl->borrowed) {
        gl->BindBuffer(DM_GL_COPY_WRITE_BUFFER, gl->host_buffer);
    }
    gl->entered = gl->borrowed = false;
    return DYNMESH_OK;
}

dynmesh_gpu_host dynmesh_gl_host(dynmesh_gl *gl) {
    if (!gl) {
        return (dynmesh_gpu_host){0};
    }
    return (dynmesh_gpu_host){
        .create = gl_on_create,
        .write = gl_on_write,
        .destroy = gl_on_destroy,
        .finish = gl_on_finish,
        .user = gl,
        .limits = {.max_index_16 = DM_GL_MAX_INDEX_16, .range_cost = DM_GL_RANGE_COST},
    };
}

// ---- Loading -----------------------------------------------------------------------------------

static dynmesh_gl_function gl_load(const dynmesh_gl_desc *desc, const char *name,
                                   const char **missing) {
    dynmesh_gl_function function = desc->load(name);
    if (!function && !*missing) {
        *missing = name;
    }
    return function;
}

dynmesh_status dynmesh_gl_create(const dynmesh_gl_desc *desc, dynmesh_gl **gl,
                                 dynmesh_error *error) {
    if (gl) {
        *gl = NULL;
    }
    if (!desc || !desc->load || !gl) {
        const char *argument = !desc ? "desc" : !gl ? "gl" : "desc.load";
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", argument);
    }
    dynmesh_gl loaded = {0};
    if (DM_CHECK_RESERVED(desc, "dynmesh_gl_desc", error) ||
        dynmesh__choose_allocator(&desc->allocator, &loaded.allocator, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    const char *missing = NULL;
    DM_GL_FUNCTIONS(DM_GL_LOAD)
    if (missing) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED,
                       "the loader has no %s: is an OpenGL 3.3 or OpenGL ES 3.0 context current?",
                       missing);
    }
    dynmesh_gl *created = dm_allocate(&loaded.allocator, sizeof *created);
    if (!created) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a dynmesh_gl");
    }
    *created = loaded;
    created->pages = (dm_pages){
        .create = gl_create_buffers,
        .write = gl_write_buffers,
        .destroy = gl_destroy_buffers,
        .user = created,
        .allocator = &created->allocator,
        .max_size = desc->share_buffers ? UINT64_MAX : 0,
        .alignment = 4,
        .absolute_indices = true, // OpenGL ES 3.0 has no base vertex
    };
    if (gl_place_marker(created, error)) {
        dm_free(&loaded.allocator, created, sizeof *created);
        return DYNMESH_HOST_FAILED;
    }
    *gl = created;
    return dm_succeed(error);
}

void dynmesh_gl_destroy(dynmesh_gl *gl) {
    if (gl) {
        if (gl_enter(gl)) {
            gl_delete_objects(gl, &gl->marker);
        }
        gl_free_orphans(gl, false);
        dm_free(&gl->allocator, gl, sizeof *gl);
    }
}
