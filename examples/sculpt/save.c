// Each mesh is one full patch, which dynmesh checks. Around those are 64-bit little-endian words,
// each an integer or a double. Format 2 is:
//
//     "DMSCULPT", format, check
//     mesh count, is terrain, image count, check
//     a block with the scene's glTF document, and then a block for each image
//     for each mesh: its glTF mesh, its material, the 12 numbers of its placement, size of the
//         patch, check, then the patch
//
// A block is its size, check, its bytes, check. Format 1, which is only read, is:
//
//     "DMSCULPT", format, check
//     mesh count, is terrain, centre x, y, z, scale, check
//     for each mesh: red, green, blue, size of the patch, check, then the patch
//
// A check is the FNV-1a hash of all before it but the patches. Every format starts with the same
// three words, so that a newer file can be told from a damaged one.
#include "save.h"

#include "file.h"
#include "gltf.h"
#include "support.h"

#include <dynmesh/patch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT = 2, WORD = 8 };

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

static void put_block(writer *out, const void *bytes, size_t size) {
    put_integer(out, size);
    put_integer(out, out->hash);
    out->hash = checksum(out->hash, bytes, size);
    buffer_append(&out->file, bytes, size);
    put_integer(out, out->hash);
}

static void put_header(writer *out, const scene *source) {
    put_word(out, magic);
    put_integer(out, FORMAT);
    put_integer(out, out->hash);
    put_integer(out, source->part_count);
    put_integer(out, source->is_terrain);
    put_integer(out, source->image_count);
    put_integer(out, out->hash);
    char *text = json_dumps(source->gltf, JSON_COMPACT);
    put_block(out, text, strlen(text));
    free(text);
    for (uint32_t i = 0; i < source->image_count; i++) {
        put_block(out, source->images[i].bytes, source->images[i].size);
    }
}

static void put_part(writer *out, const part *piece, const dynmesh_patch *full) {
    put_integer(out, piece->gltf_mesh);
    put_integer(out, piece->material);
    for (int i = 0; i < 12; i++) {
        put_double(out, piece->place.rows[i / 4][i % 4]);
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
            put_part(out, &source->parts[i], &full);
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
    uint64_t format;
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
    uint64_t format = in->format = take_integer(in);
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

// The bytes are for free(), if this succeeds.
static bool take_block(reader *in, buffer *block) {
    uint64_t size = take_integer(in);
    if (!take_check(in) || (size > in->left && !refuse(in, cut_short))) {
        return false;
    }
    const unsigned char *bytes = in->next;
    in->hash = checksum(in->hash, bytes, (size_t)size);
    in->next += size;
    in->left -= (size_t)size;
    if (!take_check(in)) {
        return false;
    }
    *block = (buffer){0};
    buffer_append(block, bytes, (size_t)size);
    return true;
}

static bool take_gltf(reader *in, uint64_t image_count, scene *loaded) {
    buffer block;
    if (!take_block(in, &block)) {
        return false;
    }
    json_decref(loaded->gltf);
    loaded->gltf = json_loadb((const char *)block.bytes, block.size, 0, NULL);
    free(block.bytes);
    if (!json_is_object(loaded->gltf) ||
        json_array_size(json_object_get(loaded->gltf, "images")) != image_count) {
        return refuse(in, damaged);
    }
    while (loaded->image_count < image_count && take_block(in, &block)) {
        scene_add_image(loaded, block);
    }
    return loaded->image_count == image_count;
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

static bool take_mesh(reader *in, uint32_t number, part *loaded) {
    uint64_t size = take_integer(in);
    if (!take_check(in)) {
        return false;
    }
    if (!isnormal(placement_determinant(&loaded->place))) {
        return refuse(in, damaged);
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

static bool take_format_1(reader *in, uint64_t part_count, scene *loaded) {
    double center[3];
    for (int axis = 0; axis < 3; axis++) {
        center[axis] = take_double(in);
    }
    placement fit = placement_fit(center, take_double(in));
    bool whole = take_check(in);
    for (uint32_t i = 0; whole && i < part_count; i++) {
        vec3s color;
        for (int channel = 0; channel < 3; channel++) {
            color.raw[channel] = (float)take_double(in);
        }
        whole = take_mesh(in, i, scene_add_plain_part(loaded, color, &fit));
    }
    return whole;
}

static bool take_format_2(reader *in, uint64_t part_count, scene *loaded) {
    uint64_t image_count = take_integer(in);
    bool whole = take_check(in) && take_gltf(in, image_count, loaded);
    for (uint32_t i = 0; whole && i < part_count; i++) {
        part *next = scene_add_part(loaded);
        next->gltf_mesh = (uint32_t)take_integer(in);
        next->material = (uint32_t)take_integer(in);
        for (int k = 0; k < 12; k++) {
            next->place.rows[k / 4][k % 4] = take_double(in);
        }
        whole = take_mesh(in, i, next) &&
                ((gltf_item(loaded->gltf, "meshes", next->gltf_mesh) != NULL &&
                  gltf_item(loaded->gltf, "materials", next->material) != NULL) ||
                 refuse(in, damaged));
    }
    return whole;
}

static bool take_scene(reader *in, scene *loaded) {
    uint64_t part_count = take_integer(in);
    loaded->is_terrain = take_integer(in) != 0;
    return (in->format < 2 ? take_format_1 : take_format_2)(in, part_count, loaded) &&
           (part_count > 0 || refuse(in, damaged));
}

bool save_read(scene *loaded, const char *path) {
    *loaded = scene_create();
    buffer file;
    if (!file_read(path, &file)) {
        return false;
    }
    reader in = {path, file.bytes, file.size, .hash = EMPTY_CHECKSUM};
    bool whole = take_format(&in) && take_scene(&in, loaded);
    whole = whole && (in.left == 0 || refuse(&in, "the file is damaged (bytes follow its end)"));
    free(file.bytes);
    return whole;
}
