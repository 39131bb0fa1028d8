// Gives one input to the patch reader, and checks all that comes of it.
#include "target.h"

#include "plain.h"
#include "support/heap.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PATCHES = 8, NOT_SEALED = 8, FIRST_FAILURE = 128 };

typedef struct trial {
    fuzz_control control;
    test_heap heap;
    dynmesh_patcher *patcher;
    dynmesh_mesh *mesh;
    fuzz_outcome outcome;
} trial;

// Too large for the stack.
static plain_mesh expected, actual;

void fuzz_fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    abort();
}

static dynmesh_patcher *new_patcher(trial *t) {
    dynmesh_patcher_desc desc = {.max_mesh_size = PLAIN_MAX_SIZE,
                                 .allocator = heap_allocator(&t->heap),
                                 .skip_older = t->control.two_stages / 2 % 2};
    dynmesh_patcher *patcher;
    require(dynmesh_patcher_create(&desc, &patcher, NULL) == DYNMESH_OK);
    return patcher;
}

// ---- Checks ------------------------------------------------------------------------------------

static void check_positions(const dynmesh_snapshot *s) {
    static float xyz[3 * PLAIN_MAX_SIZE / 4];
    dynmesh_bounds box = {0};
    if (s->vertex_count > 0) {
        dynmesh_decode_positions(&s->layout, s->vertices[s->layout.position.stream], 0,
                                 s->vertex_count, xyz);
    }
    for (size_t axis = 0; axis < 3; axis++) {
        for (size_t i = 0; i < s->vertex_count; i++) {
            float value = xyz[3 * i + axis];
            require(isfinite(value));
            box.min[axis] = i == 0 || value < box.min[axis] ? value : box.min[axis];
            box.max[axis] = i == 0 || value > box.max[axis] ? value : box.max[axis];
        }
        require(box.min[axis] == s->bounds.min[axis] && box.max[axis] == s->bounds.max[axis]);
    }
}

static void check_primitives(const dynmesh_snapshot *s) {
    for (size_t i = 0; i < s->index_count; i++) {
        uint32_t index = s->layout.index_format == DYNMESH_INDEX_16
                             ? ((const uint16_t *)s->indices)[i]
                             : ((const uint32_t *)s->indices)[i];
        require(index < s->vertex_count);
    }
    require(s->layout.primitive <= DYNMESH_POINTS);
    uint32_t corners = 3 - (uint32_t)s->layout.primitive;
    uint32_t count = s->layout.index_format ? s->index_count : s->vertex_count;
    require(count % corners == 0);
    for (size_t i = 0; i < s->submesh_count; i++) {
        const dynmesh_submesh *part = &s->submeshes[i];
        require((uint64_t)part->first + part->count <= count);
        require(part->first % corners == 0 && part->count % corners == 0);
    }
}

static void check_valid(const dynmesh_snapshot *s) {
    uint64_t size = (uint64_t)s->index_count * s->layout.index_format;
    for (size_t i = 0; i < s->stream_count; i++) {
        size += (uint64_t)s->vertex_count * s->layout.strides[i];
    }
    require(size + 12 * (uint64_t)s->submesh_count <= PLAIN_MAX_SIZE);
    check_positions(s);
    check_primitives(s);
}

static void check_is_expected(dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    check_valid(now);
    plain_from_snapshot(now, &actual);
    require(plain_equal(&expected, &actual));
    dynmesh_release(now);
}

static void check_error(dynmesh_status status, const dynmesh_error *error) {
    require(error->status == status && (status == DYNMESH_OK) == (error->message[0] == 0));
}

// The patcher is the one that read the input, so this shows a refusal that spoilt its digest.
static void check_saves_and_loads(trial *t) {
    const dynmesh_snapshot *now = dynmesh_acquire(t->mesh);
    plain_from_snapshot(now, &expected);
    uint64_t digest;
    require(dynmesh_patch_digest(t->patcher, now, &digest, NULL) == DYNMESH_OK);
    require(digest == plain_digest(&expected));
    dynmesh_patch patch;
    require(dynmesh_patch_write(t->patcher, NULL, now, &patch, NULL) == DYNMESH_OK);
    dynmesh_release(now);

    dynmesh_patcher *reader = new_patcher(t);
    dynmesh_mesh *copy;
    require(dynmesh_patch_load(reader, patch.bytes, patch.size, NULL, &copy, NULL, NULL) ==
            DYNMESH_OK);
    check_is_expected(copy);
    dynmesh_destroy(copy);
    dynmesh_patcher_destroy(reader);
}

// ---- One patch at a time -----------------------------------------------------------------------

static void expect_mesh(const trial *t) {
    if (t->mesh) {
        const dynmesh_snapshot *now = dynmesh_acquire(t->mesh);
        plain_from_snapshot(now, &expected);
        dynmesh_release(now);
    } else {
        memset(&expected, 0, offsetof(plain_mesh, submeshes));
    }
}

static void seal(const trial *t, uint8_t *bytes, size_t size) {
    unsigned unsealed = t->control.unsealed;
    if (unsealed != NOT_SEALED) {
        expect_mesh(t);
        plain_seal(&expected, bytes, size, unsealed < NOT_SEALED ? SEAL_ALL & ~unsealed : SEAL_ALL);
    }
}

static dynmesh_status load(trial *t, const uint8_t *bytes, size_t size, dynmesh_mesh **mesh,
                           dynmesh_journal_info *journal) {
    dynmesh_load_desc options = {.allocator = heap_allocator(&t->heap)};
    dynmesh_error error;
    dynmesh_status status =
        dynmesh_patch_load(t->patcher, bytes, size, &options, mesh, journal, &error);
    check_error(status, &error);
    require((status == DYNMESH_OK) == (*mesh != NULL) && journal->size <= size);
    require(status != DYNMESH_OK || journal->cut == (journal->size < size));
    return status;
}

// Each of these two returns the size of the patch, or 0 if there is no going on after it.
static size_t load_first(trial *t, const uint8_t *bytes, size_t size) {
    expect_mesh(t);
    size_t end = plain_apply(&expected, bytes, size);
    dynmesh_journal_info journal;
    t->outcome.status = load(t, bytes, end ? end : size, &t->mesh, &journal);
    if (!t->mesh) {
        return 0;
    }
    require(end > 0 && journal.size == end && journal.patch_count == 1);
    check_is_expected(t->mesh);
    t->outcome.commits++;
    return end;
}

static dynmesh_status commit(trial *t, const uint8_t *bytes, size_t size, size_t *used,
                             dynmesh_error *error) {
    if (t->control.two_stages % 2 == 0) {
        return dynmesh_patch_apply(t->patcher, t->mesh, bytes, size, used, error);
    }
    dynmesh_edit *edit;
    dynmesh_status status =
        dynmesh_patch_begin(t->patcher, t->mesh, bytes, size, used, &edit, error);
    require((status == DYNMESH_OK) == (edit != NULL));
    return edit ? dynmesh_edit_commit(edit, error) : status;
}

static size_t apply_next(trial *t, const uint8_t *bytes, size_t size) {
    expect_mesh(t);
    uint64_t version = dynmesh_current_version(t->mesh);
    size_t used = SIZE_MAX;
    dynmesh_error error;
    t->outcome.status = commit(t, bytes, size, &used, &error);
    check_error(t->outcome.status, &error);
    require(used <= size && (used > 0 || t->outcome.status != DYNMESH_OK));
    if (dynmesh_current_version(t->mesh) != version) {
        require(t->outcome.status == DYNMESH_OK && dynmesh_current_version(t->mesh) == version + 1);
        require(plain_apply(&expected, bytes, used) == used);
        t->outcome.commits++;
    }
    check_is_expected(t->mesh);
    return used;
}

// Seals the patches on the way. Returns how many bytes they take, or 0 if any was refused.
static size_t apply_each(trial *t, uint8_t *bytes, size_t size) {
    size_t at = 0;
    size_t used = 1;
    bool refused = false;
    for (int i = 0; i < MAX_PATCHES && used > 0 && at < size; i++, at += used) {
        seal(t, bytes + at, size - at);
        used = t->mesh ? apply_next(t, bytes + at, size - at) : load_first(t, bytes, size);
        refused |= t->outcome.status != DYNMESH_OK;
    }
    return refused ? 0 : at;
}

// ---- All at once -------------------------------------------------------------------------------

// `same` is whether the trial's mesh came from just these bytes.
static void load_journal(trial *t, const uint8_t *bytes, size_t size, bool same) {
    dynmesh_mesh *mesh;
    dynmesh_journal_info journal;
    dynmesh_status status = load(t, bytes, size, &mesh, &journal);
    require(!same || status == DYNMESH_OK);
    if (!mesh && journal.patch_count > 0) {
        require(load(t, bytes, journal.size, &mesh, &journal) == DYNMESH_OK);
    }
    if (same) {
        expect_mesh(t);
        check_is_expected(mesh);
    } else if (mesh) {
        const dynmesh_snapshot *now = dynmesh_acquire(mesh);
        check_valid(now);
        dynmesh_release(now);
    }
    t->outcome.loaded = journal.patch_count;
    dynmesh_destroy(mesh);
}

fuzz_outcome fuzz_patches(const uint8_t *input, size_t size) {
    if (size <= sizeof(fuzz_control)) {
        return (fuzz_outcome){.status = DYNMESH_TRUNCATED};
    }
    trial t = {0};
    memcpy(&t.control, input, sizeof t.control);
    size -= sizeof t.control;
    uint8_t *bytes = malloc(size);
    require(bytes);
    memcpy(bytes, input + sizeof t.control, size);

    uint32_t starter = t.control.starter % (STARTER_COUNT + 1);
    t.patcher = new_patcher(&t);
    t.mesh = starter < STARTER_COUNT ? fuzz_starter(starter, heap_allocator(&t.heap)) : NULL;
    if (t.control.fail_at >= FIRST_FAILURE) {
        t.heap.fail_at = t.heap.requests + 1 + t.control.fail_at - FIRST_FAILURE;
    }
    bool all_applied = apply_each(&t, bytes, size) == size;
    t.heap.fail_at = 0;
    if (t.mesh) {
        check_saves_and_loads(&t);
    }
    load_journal(&t, bytes, size, all_applied && starter == STARTER_COUNT);

    dynmesh_destroy(t.mesh);
    dynmesh_patcher_destroy(t.patcher);
    free(bytes);
    require(t.heap.live_blocks == 0 && t.heap.misuses == 0);
    return t.outcome;
}
