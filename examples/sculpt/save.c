// Each mesh is one full patch, which dynmesh checks. Around those are 64-bit little-endian words,
// each an integer or a double:
//
//     "DMSCULPT", format, check
//     mesh count, is terrain, centre x, y, z, scale, check
//     for each mesh: red, green, blue, size of the patch, check, then the patch
//
// A check is the FNV-1a hash of all the words before it. Every format will start with the same
// three words, so that a newer file can be told from a damaged one.
#include "save.h"

#include "file.h"
#include "support.h"

#include <dynmesh/patch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT = 1, WORD = 8, WORDS_PER_MESH = 5 };

static const unsigned char magic[WORD] = {'D', 'M', 'S', 'C', 'U', 'L', 'P', 'T'};

// ---- Writing -----------------------------------------------------------------------------------

typedef struct writer {
    buffer file;
    uint64_t hash;
} writer;

static void put_word(writer *out, const unsigned char *bytes) {
    out->hash = checksum(out->hash, bytes, WORD);
    buffer_append(&out->file, bytes, WORD);
}

static void put_integer(writer *out, uint64_t value) {
    unsigned char bytes[WORD];
    for (int i = 0; i < WORD; i++) {
        bytes[i] = (unsigned char)(value >> 8 * i);
    }
    put_word(out, bytes);
}

static void put_double(writer *out, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    put_integer(out, bits);
}

static void put_header(writer *out, const scene *source) {
    put_word(out, magic);
    put_integer(out, FORMAT);
    put_integer(out, out->hash);
    put_integer(out, source->part_count);
    put_integer(out, source->is_terrain);
    for (int axis = 0; axis < 3; axis++) {
        put_double(out, source->fit.center[axis]);
    }
    put_double(out, source->fit.scale);
    put_integer(out, out->hash);
}

static void put_part(writer *out, vec3s color, const dynmesh_patch *full) {
    for (int channel = 0; channel < 3; channel++) {
        put_double(out, color.raw[channel]);
    }
    put_integer(out, full->size);
    put_integer(out, out->hash);
    buffer_append(&out->file, full->bytes, full->size);
}

// A full patch costs the whole mesh anyway, so one patcher serves for all of them.
static dynmesh_status put_parts(writer *out, const scene *source, dynmesh_error *error) {
    const dynmesh_snapshot **now = scene_acquire(source);
    dynmesh_patcher *patcher;
    dynmesh_status status = dynmesh_patcher_create(NULL, &patcher, error);
    for (uint32_t i = 0; i < source->part_count && status == DYNMESH_OK; i++) {
        dynmesh_patch full;
        status = dynmesh_patch_write(patcher, NULL, now[i], &full, error);
        if (status == DYNMESH_OK) {
            put_part(out, source->parts[i].color, &full);
        }
    }
    dynmesh_patcher_destroy(patcher);
    scene_release(source, now);
    return status;
}

bool save_write(const scene *source, const char *path) {
    writer out = {.hash = EMPTY_CHECKSUM};
    put_header(&out, source);
    dynmesh_error error;
    bool written = put_parts(&out, source, &error) == DYNMESH_OK;
    if (!written) {
        complain("cannot save '%s': %s", path, error.message);
    }
    written = written && file_replace(path, out.file.bytes, out.file.size);
    free(out.file.bytes);
    return written;
}

// ---- Reading -----------------------------------------------------------------------------------

typedef struct reader {
    const char *path;
    const unsigned char *next;
    size_t left;
    uint64_t hash;
    bool cut; // a word was missing, and read as 0
} reader;

static const char cut_short[] = "the file is cut short";
static const char damaged[] = "the file is damaged";

static bool refuse(const reader *in, const char *reason) {
    complain("cannot load '%s': %s", in->path, reason);
    return false;
}

static uint64_t take_integer(reader *in) {
    if (in->left < WORD) {
        in->cut = true;
        return 0;
    }
    uint64_t value = 0;
    for (int i = 0; i < WORD; i++) {
        value |= (uint64_t)in->next[i] << 8 * i;
    }
    in->hash = checksum(in->hash, in->next, WORD);
    in->next += WORD;
    in->left -= WORD;
    return value;
}

static double take_double(reader *in) {
    uint64_t bits = take_integer(in);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// No word is acted on until the check after it has passed.
static bool take_check(reader *in) {
    uint64_t expected = in->hash;
    uint64_t found = take_integer(in);
    if (in->cut) {
        return refuse(in, cut_short);
    }
    return found == expected || refuse(in, damaged);
}

static bool take_format(reader *in) {
    if (in->left == 0) {
        return refuse(in, "the file is empty");
    }
    if (memcmp(in->next, magic, in->left < WORD ? in->left : WORD) != 0) {
        return refuse(in, "sculpt did not save it (to open a model, leave out --load)");
    }
    take_integer(in);
    uint64_t format = take_integer(in);
    if (!take_check(in)) {
        return false;
    }
    if (format > FORMAT) {
        complain("cannot load '%s': a newer sculpt saved it, in format %" PRIu64
                 ", and this one reads up to %d",
                 in->path, format, FORMAT);
    }
    return format <= FORMAT;
}

static bool take_header(reader *in, scene *loaded) {
    uint64_t count = take_integer(in);
    loaded->is_terrain = take_integer(in) != 0;
    for (int axis = 0; axis < 3; axis++) {
        loaded->fit.center[axis] = take_double(in);
    }
    loaded->fit.scale = take_double(in);
    if (!take_check(in)) {
        return false;
    }
    if (count == 0 || count > UINT32_MAX || !(loaded->fit.scale > 0)) {
        return refuse(in, damaged);
    }
    if (count > in->left / WORD / WORDS_PER_MESH) {
        return refuse(in, cut_short);
    }
    loaded->part_count = (uint32_t)count;
    loaded->parts = allocate(loaded->part_count, sizeof *loaded->parts);
    return true;
}

static bool refuse_mesh(const reader *in, uint32_t number, const dynmesh_error *error) {
    const char *reason = "it cannot be used";
    if (error->status == DYNMESH_NEWER_FORMAT) {
        reason = "a newer sculpt saved it";
    } else if (error->status == DYNMESH_DAMAGED || error->status == DYNMESH_TRUNCATED) {
        reason = damaged; // and not cut, since all the bytes that were written are there
    }
    complain("cannot load '%s': %s (mesh %" PRIu32 ": %s)", in->path, reason, number,
             error->message);
    return false;
}

static bool take_part(reader *in, uint32_t number, part *loaded) {
    for (int channel = 0; channel < 3; channel++) {
        loaded->color.raw[channel] = (float)take_double(in);
    }
    uint64_t size = take_integer(in);
    if (!take_check(in)) {
        return false;
    }
    if (size > in->left) {
        return refuse(in, cut_short);
    }
    dynmesh_patcher *patcher;
    dynmesh_error error;
    if (dynmesh_patcher_create(NULL, &patcher, &error) == DYNMESH_OK) {
        dynmesh_patch_load(patcher, in->next, (size_t)size, NULL, &loaded->mesh, NULL, &error);
        dynmesh_patcher_destroy(patcher);
    }
    in->next += size;
    in->left -= (size_t)size;
    if (error.status != DYNMESH_OK) {
        return refuse_mesh(in, number, &error);
    }
    if (!part_has_usual_layout(loaded)) {
        return refuse(in, "a mesh has a layout that sculpt does not use");
    }
    return part_make_editable(loaded, &error) == DYNMESH_OK || refuse_mesh(in, number, &error);
}

bool save_read(scene *loaded, const char *path) {
    *loaded = (scene){0};
    buffer file;
    if (!file_read(path, &file)) {
        return false;
    }
    reader in = {path, file.bytes, file.size, .hash = EMPTY_CHECKSUM};
    bool whole = take_format(&in) && take_header(&in, loaded);
    for (uint32_t i = 0; whole && i < loaded->part_count; i++) {
        whole = take_part(&in, i, &loaded->parts[i]);
    }
    whole = whole && (in.left == 0 || refuse(&in, "the file is damaged (bytes follow its end)"));
    free(file.bytes);
    return whole;
}
