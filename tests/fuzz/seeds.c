// patch-seeds [FOLDER] makes the fuzzer's first inputs, and writes them to the folder if given one.
// It fails unless the library accepts each, as sealed by the second reader.
#include "plain.h"
#include "target.h"

#include <stdio.h>
#include <string.h>

enum { GROW, TOUCH, SPLIT, SHRINK, STEP_COUNT };

typedef struct seed {
    uint8_t bytes[PLAIN_MAX_SIZE];
    size_t size;
    uint32_t patch_count;
    size_t starts[STEP_COUNT + 2];
} seed;

static void touch(dynmesh_edit *edit) {
    const dynmesh_snapshot *base = dynmesh_edit_base(edit);
    for (uint32_t stream = 0; stream < base->stream_count; stream++) {
        for (uint32_t vertex = 0; vertex < base->vertex_count; vertex += base->vertex_count - 1) {
            uint8_t *bytes = dynmesh_edit_write_vertices(edit, stream, vertex, 1);
            require(bytes);
            bytes[0] ^= 1;
        }
    }
    if (base->index_count > 0) {
        uint8_t *bytes = dynmesh_edit_write_indices(edit, 1, 1);
        require(bytes);
        bytes[0] ^= 1;
    }
}

static void take_step(dynmesh_mesh *mesh, int step) {
    dynmesh_edit *edit;
    require(dynmesh_edit_begin(mesh, &edit, NULL) == DYNMESH_OK);
    const dynmesh_snapshot *base = dynmesh_edit_base(edit);
    uint32_t indices = base->layout.index_format ? 6 : 0;
    if (step == GROW) {
        dynmesh_edit_resize(edit, base->vertex_count + 3, base->index_count + indices);
    } else if (step == TOUCH) {
        touch(edit);
    } else if (step == SPLIT) {
        dynmesh_edit_set_submeshes(edit, (dynmesh_submesh[]){{.tag = 7}, {.tag = 8}, {0}}, 3);
    } else {
        dynmesh_edit_resize(edit, base->vertex_count - 3, base->index_count - indices);
    }
    require(dynmesh_edit_commit(edit, NULL) == DYNMESH_OK);
}

static void append(seed *s, dynmesh_patcher *patcher, const dynmesh_snapshot *from,
                   const dynmesh_snapshot *to) {
    dynmesh_patch patch;
    require(dynmesh_patch_write(patcher, from, to, &patch, NULL) == DYNMESH_OK);
    require(patch.size <= sizeof s->bytes - s->size);
    memcpy(s->bytes + s->size, patch.bytes, patch.size);
    memset(s->bytes + s->size + 48, 1, 8); // one source, so that every run makes the same seeds
    s->starts[s->patch_count++] = s->size;
    s->size += patch.size;
}

// Every patch loses its checksums and digests, so only a right seal gets it accepted.
static void check_seed(seed *s, bool loads) {
    for (size_t i = 0; i < s->patch_count; i++) {
        memset(s->bytes + s->starts[i] + 16, 0, 32);
    }
    fuzz_outcome outcome = fuzz_patches(s->bytes, s->size);
    require(outcome.status == DYNMESH_OK && outcome.commits == s->patch_count);
    require(!loads || outcome.loaded == s->patch_count);
}

static void save_seed(const seed *s, const char *folder, unsigned number) {
    char path[4096];
    require(snprintf(path, sizeof path, "%s/seed-%u", folder, number) < (int)sizeof path);
    FILE *file = fopen(path, "wb");
    if (!file) {
        perror(path);
    }
    require(file && fwrite(s->bytes, 1, s->size, file) == s->size && fclose(file) == 0);
}

typedef enum seed_kind { JOURNAL, REVERTED, DELTAS, ONE_FULL, KIND_COUNT } seed_kind;

static void make_seed(seed *s, uint8_t starter, seed_kind kind, int steps) {
    fuzz_control control = {.starter = kind <= REVERTED ? STARTER_COUNT : starter,
                            .two_stages = (uint8_t)(kind == REVERTED ? steps % 2 : steps)};
    memcpy(s->bytes, &control, sizeof control);
    s->size = sizeof control;
    s->patch_count = 0;
    dynmesh_mesh *mesh = fuzz_starter(starter, (dynmesh_allocator){0});
    dynmesh_patcher *patcher;
    require(dynmesh_patcher_create(NULL, &patcher, NULL) == DYNMESH_OK);
    const dynmesh_snapshot *first = dynmesh_acquire(mesh);
    for (int step = 0; step < steps; step++) {
        const dynmesh_snapshot *before = dynmesh_acquire(mesh);
        take_step(mesh, step);
        const dynmesh_snapshot *after = dynmesh_acquire(mesh);
        if (kind != ONE_FULL || step == steps - 1) {
            append(s, patcher, kind == DELTAS || s->patch_count > 0 ? before : NULL, after);
        }
        dynmesh_release(before);
        dynmesh_release(after);
    }
    if (kind == REVERTED) {
        append(s, patcher, NULL, first);
    }
    dynmesh_release(first);
    dynmesh_patcher_destroy(patcher);
    dynmesh_destroy(mesh);
}

int main(int argc, char **argv) {
    static seed s;
    unsigned number = 0;
    for (uint8_t starter = 0; starter < STARTER_COUNT; starter++) {
        for (seed_kind kind = JOURNAL; kind < KIND_COUNT; kind++) {
            for (int steps = 1; steps <= STEP_COUNT; steps++) {
                make_seed(&s, starter, kind, steps);
                check_seed(&s, kind != DELTAS);
                if (argc > 1) {
                    save_seed(&s, argv[1], number++);
                }
            }
        }
    }
    return 0;
}
