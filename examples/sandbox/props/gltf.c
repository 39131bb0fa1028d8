#include "gltf.h"

#include "model.h"
#include "support.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

// ---- Names -------------------------------------------------------------------------------------

// Words are runs of letters, and a capital after a small letter starts another.
static bool is_word_boundary(const char *name, size_t place) {
    int before = place > 0 ? (unsigned char)name[place - 1] : 0;
    int after = (unsigned char)name[place];
    return !isalpha(before) || !isalpha(after) || (islower(before) && isupper(after));
}

// Where the word, or its plural, last starts in the name, or -1.
static int find_word(const char *name, const char *word) {
    size_t length = strlen(word);
    int found = -1;
    for (size_t i = 0; name[i] != '\0'; i++) {
        if (is_word_boundary(name, i) && strncasecmp(name + i, word, length) == 0) {
            size_t end = i + length;
            end += strncasecmp(name + end, "es", 2) == 0 ? 2 : name[end] == 's' || name[end] == 'S';
            found = is_word_boundary(name, end) ? (int)i : found;
        }
    }
    return found;
}

// The last word that tells wins, so that a "pine_log" is a log and a "stone_pine" is a tree.
static prop_class class_from_name(const char *name, prop_class otherwise) {
    enum { MAX_WORDS = 10 };
    static const char *const words[][MAX_WORDS] = {
        [CLASS_TREE] = {"tree", "pine", "oak", "birch", "fir", "spruce", "palm", "willow", "maple"},
        [CLASS_ROCK] = {"rock", "stone", "boulder", "stump"},
        [CLASS_LOG] = {"log"},
        [CLASS_BUSH] = {"bush", "shrub", "grass", "fern", "flower", "plant", "blossom"},
    };
    prop_class result = otherwise;
    int latest = -1;
    for (prop_class category = CLASS_TREE; category <= CLASS_BUSH; category++) {
        for (int i = 0; i < MAX_WORDS && words[category][i] != NULL; i++) {
            int place = find_word(name, words[category][i]);
            if (place > latest) {
                latest = place;
                result = category;
            }
        }
    }
    return result;
}

// ---- Geometry ----------------------------------------------------------------------------------

static vec3s size_of(dynmesh_bounds box) {
    return (vec3s){{box.max[0] - box.min[0], box.max[1] - box.min[1], box.max[2] - box.min[2]}};
}

static prop_class class_from_size(vec3s size) {
    float length = fmaxf(size.x, size.z);
    float width = fminf(size.x, size.z);
    return size.y > 1.3F * length                 ? CLASS_TREE
           : length > 2.5F * fmaxf(width, size.y) ? CLASS_LOG
                                                  : CLASS_ROCK;
}

static void add_triangles(draft *out, const model_mesh *mesh) {
    uint32_t first = draft_point_count(out);
    for (uint32_t v = 0; v < mesh->vertex_count; v++) {
        draft_add_point(out, (draft_point){mesh->positions[v], mesh->colors[v]});
    }
    for (uint32_t i = 0; i < mesh->index_count; i += 3) {
        const uint32_t *corners = &mesh->indices[i];
        draft_add_triangle(out, first + corners[0], first + corners[1], first + corners[2]);
    }
}

// A model that cannot be in metres gets the usual size of its class.
static float scale_for(prop_class category, float longest) {
    static const float usual[] = {
        [CLASS_TREE] = 8, [CLASS_ROCK] = 1.5F, [CLASS_LOG] = 3, [CLASS_BUSH] = 1.5F};
    bool is_absurd = longest < usual[category] / 30 || longest > usual[category] * 8;
    return is_absurd ? usual[category] / longest : 1;
}

static void stand_on_origin(draft *out, prop_class category, float scale) {
    dynmesh_bounds base = category == CLASS_TREE ? draft_trunk(out) : draft_bounds(out, INFINITY);
    vec3s size = size_of(base);
    vec3s foot = {{base.min[0] + size.x / 2, base.min[1], base.min[2] + size.z / 2}};
    for (uint32_t p = 0; p < draft_point_count(out); p++) {
        vec3s *position = &draft_points(out)[p].position;
        *position = glms_vec3_scale(glms_vec3_sub(*position, foot), scale);
    }
}

bool gltf_read(const char *path, draft *out, prop_model *entry) {
    model file;
    if (!model_load_painted(&file, path)) {
        return false;
    }
    for (uint32_t m = 0; m < file.mesh_count; m++) {
        if (file.meshes[m].primitive == DYNMESH_TRIANGLES) {
            add_triangles(out, &file.meshes[m]);
        }
    }
    model_free(&file);
    if (out->indices.size == 0) {
        complain("'%s' has no triangles", path);
        return false;
    }
    vec3s size = size_of(draft_bounds(out, INFINITY));
    float longest = glms_vec3_max(size);
    if (!isnormal(longest)) {
        complain("'%s' cannot be a prop: it is %g across", path, longest);
        return false;
    }
    entry->category = class_from_name(entry->name, class_from_size(size));
    entry->leans = find_word(entry->name, "leaning") >= 0 ||
                   (find_word(entry->name, "upright") < 0 && entry->category != CLASS_TREE);
    stand_on_origin(out, entry->category, scale_for(entry->category, longest));
    return true;
}
