#include "export.h"

#include "gltf.h"
#include "image.h"
#include "support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNSIGNED_INT = 5125, FLOAT = 5126, ARRAY_BUFFER = 34962, ELEMENT_ARRAY_BUFFER = 34963 };

typedef struct exporter {
    const scene *source;
    json_t *gltf; // the scene's, which this completes
    buffer binary;
    json_t *accessor_numbers; // by name and checksum, so that equal arrays are written once
} exporter;

static bool ends_in(const char *path, const char *wanted) {
    const char *ending = strrchr(path, '.');
    return ending != NULL && strcmp(ending, wanted) == 0;
}

bool export_knows_ending(const char *path) {
    return ends_in(path, ".gltf") || ends_in(path, ".glb");
}

// ---- Arrays ------------------------------------------------------------------------------------

static void pad(buffer *bytes, char filler) {
    while (bytes->size % 4 != 0) {
        buffer_append(bytes, &filler, 1);
    }
}

// `target` is 0 for an image.
static json_t *add_view(exporter *self, const void *bytes, size_t size, int target) {
    json_t *view = json_pack("{sisIsI}", "buffer", 0, "byteOffset", (json_int_t)self->binary.size,
                             "byteLength", (json_int_t)size);
    if (target != 0) {
        json_object_set_new(view, "target", json_integer(target));
    }
    buffer_append(&self->binary, bytes, size);
    pad(&self->binary, 0);
    return json_integer(gltf_append(self->gltf, "bufferViews", view));
}

static void put_bounds(json_t *accessor, const vec3s *positions, uint32_t count) {
    vec3s low = positions[0];
    vec3s high = positions[0];
    for (uint32_t v = 1; v < count; v++) {
        low = glms_vec3_minv(low, positions[v]);
        high = glms_vec3_maxv(high, positions[v]);
    }
    json_object_set_new(accessor, "min", gltf_floats(low.raw, 3));
    json_object_set_new(accessor, "max", gltf_floats(high.raw, 3));
}

static bool accessor_holds(const exporter *self, const json_t *number, const void *bytes,
                           size_t size) {
    const json_t *accessor = gltf_item(self->gltf, "accessors", (size_t)json_integer_value(number));
    const json_t *view = gltf_item(self->gltf, "bufferViews", gltf_index(accessor, "bufferView"));
    return number != NULL && gltf_index(view, "byteLength") == size &&
           memcmp(self->binary.bytes + gltf_index(view, "byteOffset"), bytes, size) == 0;
}

// Sets a member of `owner` to an accessor. One component means indices, and more mean floats.
static void put_array(exporter *self, json_t *owner, const char *name, const void *values,
                      uint32_t count, size_t components) {
    static const char *const types[] = {"SCALAR", "VEC2", "VEC3", "VEC4"};
    size_t size = count * components * 4;
    char key[64];
    snprintf(key, sizeof key, "%s %" PRIx64, name, checksum(EMPTY_CHECKSUM, values, size));
    if (!accessor_holds(self, json_object_get(self->accessor_numbers, key), values, size)) {
        bool is_indices = components == 1;
        json_t *view =
            add_view(self, values, size, is_indices ? ELEMENT_ARRAY_BUFFER : ARRAY_BUFFER);
        json_t *accessor = json_pack("{sosisIss}", "bufferView", view, "componentType",
                                     is_indices ? UNSIGNED_INT : FLOAT, "count", (json_int_t)count,
                                     "type", types[components - 1]);
        if (strcmp(name, "POSITION") == 0) {
            put_bounds(accessor, values, count);
        }
        json_object_set_new(self->accessor_numbers, key,
                            json_integer(gltf_append(self->gltf, "accessors", accessor)));
    }
    json_object_set(owner, name, json_object_get(self->accessor_numbers, key));
}

// ---- Vertices ----------------------------------------------------------------------------------

// For free(). NULL if the mesh has no such attribute.
static vec4s *read_values(const dynmesh_snapshot *now, uint32_t attribute) {
    vec4s *values = allocate(now->vertex_count, sizeof *values);
    if (attribute == DYNMESH_NONE || dynmesh_read_attribute(now, attribute, 0, now->vertex_count,
                                                            (float *)values, NULL) != DYNMESH_OK) {
        free(values);
        return NULL;
    }
    return values;
}

// A part's indices and vertices, numbered by first use. That undoes the spatial order in which they
// were sculpted, which differs between two uses of one mesh.
typedef struct numbering {
    uint32_t *indices;
    uint32_t *vertices; // the part's own number for each
    uint32_t vertex_count;
} numbering;

static numbering renumber(const part *piece, const dynmesh_snapshot *now) {
    numbering result = {.indices = allocate(now->index_count, sizeof(uint32_t)),
                        .vertices = allocate(now->vertex_count, sizeof(uint32_t))};
    memcpy(result.indices, now->indices, now->index_count * sizeof(uint32_t));
    if (now->layout.primitive == DYNMESH_TRIANGLES && placement_determinant(&piece->place) < 0) {
        model_turn_triangles(result.indices, now->index_count);
    }
    uint32_t *rank = allocate(now->vertex_count, sizeof *rank); // from 1
    for (uint32_t i = 0; i < now->index_count; i++) {
        uint32_t vertex = result.indices[i];
        if (rank[vertex] == 0) {
            result.vertices[result.vertex_count++] = vertex;
            rank[vertex] = result.vertex_count;
        }
        result.indices[i] = rank[vertex] - 1;
    }
    free(rank);
    return result;
}

// Frees the values, which may be NULL.
static void put_values(exporter *self, json_t *attributes, const char *name, vec4s *values,
                       const numbering *order, size_t components) {
    if (values != NULL) {
        float *packed = allocate(order->vertex_count, components * sizeof *packed);
        for (size_t v = 0; v < order->vertex_count; v++) {
            memcpy(&packed[v * components], &values[order->vertices[v]],
                   components * sizeof *packed);
        }
        put_array(self, attributes, name, packed, order->vertex_count, components);
        free(packed);
        free(values);
    }
}

// `kind` is AUTHORED_POSITION, AUTHORED_NORMAL or AUTHORED_TANGENT.
static vec4s place_value(const placement *place, uint32_t kind, vec4s value) {
    if (kind == AUTHORED_TANGENT) {
        return placement_tangent(place, value);
    }
    vec3s xyz = glms_vec3(value);
    return glms_vec4(
        kind == AUTHORED_NORMAL ? placement_normal(place, xyz) : placement_position(place, xyz), 1);
}

// Reads an attribute in the mesh's own space. A value that is still where the authored one was put
// comes back as authored. NULL if there is none, or if a direction is zero, which glTF forbids.
static vec4s *read_unplaced(const part *piece, const dynmesh_snapshot *now, uint32_t attribute,
                            uint32_t kind) {
    const placement back = placement_invert(&piece->place);
    vec4s *values = read_values(now, attribute);
    vec4s *authored = read_values(now, dynmesh_find_attribute(&now->layout, DYNMESH_CUSTOM, kind));
    for (uint32_t v = 0; values != NULL && v < now->vertex_count; v++) {
        bool untouched = authored != NULL &&
                         glms_vec4_eqv(place_value(&piece->place, kind, authored[v]), values[v]);
        bool usable = untouched && (kind == AUTHORED_POSITION ||
                                    fabsf(glms_vec3_norm(glms_vec3(authored[v])) - 1) < 5e-4F);
        values[v] = usable ? authored[v] : place_value(&back, kind, values[v]);
        if (kind != AUTHORED_POSITION && glms_vec3_norm2(glms_vec3(values[v])) == 0) {
            free(values);
            values = NULL;
        }
    }
    free(authored);
    return values;
}

// Remeshing blends colours, and rounding can take a blend just past glTF's range.
static vec4s *read_colors(const dynmesh_snapshot *now) {
    vec4s *colors = read_values(now, dynmesh_find_attribute(&now->layout, DYNMESH_COLOR, 0));
    for (uint32_t v = 0; colors != NULL && v < now->vertex_count; v++) {
        colors[v] = gltf_clamp_color(colors[v]);
    }
    return colors;
}

static json_t *convert_vertices(exporter *self, const part *piece, const dynmesh_snapshot *now,
                                const numbering *order) {
    const dynmesh_layout *layout = &now->layout;
    json_t *attributes = json_object();
    uint32_t normal = dynmesh_find_attribute(layout, DYNMESH_NORMAL, 0);
    uint32_t tangent = dynmesh_find_attribute(layout, DYNMESH_TANGENT, 0);
    put_values(self, attributes, "POSITION",
               read_unplaced(piece, now, DYNMESH_POSITION, AUTHORED_POSITION), order, 3);
    put_values(self, attributes, "NORMAL", read_unplaced(piece, now, normal, AUTHORED_NORMAL),
               order, 3);
    put_values(self, attributes, "TANGENT", read_unplaced(piece, now, tangent, AUTHORED_TANGENT),
               order, 4);
    put_values(self, attributes, "COLOR_0", read_colors(now), order, 4);
    for (uint32_t set = 0; part_find_uvs(layout, set) != DYNMESH_NONE; set++) {
        char name[32];
        snprintf(name, sizeof name, "TEXCOORD_%" PRIu32, set);
        put_values(self, attributes, name, read_values(now, part_find_uvs(layout, set)), order, 2);
    }
    return attributes;
}

static json_t *convert_part(exporter *self, const part *piece, const dynmesh_snapshot *now) {
    static const int modes[] = {[DYNMESH_POINTS] = 0, [DYNMESH_LINES] = 1, [DYNMESH_TRIANGLES] = 4};
    numbering order = renumber(piece, now);
    json_t *primitive =
        json_pack("{sosisi}", "attributes", convert_vertices(self, piece, now, &order), "material",
                  (int)piece->material, "mode", modes[now->layout.primitive]);
    put_array(self, primitive, "indices", order.indices, now->index_count, 1);
    free(order.indices);
    free(order.vertices);
    return primitive;
}

// Each node has had a mesh of its own to sculpt. Those that are still equal share one again, and
// those that are empty go, since glTF has no empty meshes.
static void share_meshes(exporter *self) {
    json_t *separate = json_incref(json_object_get(self->gltf, "meshes"));
    json_object_del(self->gltf, "meshes");
    json_t *node;
    for (size_t i = 0; (node = gltf_item(self->gltf, "nodes", i)) != NULL; i++) {
        json_t *mesh = json_array_get(separate, gltf_index(node, "mesh"));
        if (json_object_get(mesh, "primitives") != NULL) {
            uint32_t number = gltf_intern(self->gltf, "meshes", json_incref(mesh));
            json_object_set_new(node, "mesh", json_integer(number));
        } else {
            json_object_del(node, "mesh");
        }
    }
    json_decref(separate);
}

static void convert_parts(exporter *self) {
    const dynmesh_snapshot **now = scene_acquire(self->source);
    for (uint32_t i = 0; i < self->source->part_count; i++) {
        const part *piece = &self->source->parts[i];
        if (now[i]->index_count > 0) {
            gltf_append(gltf_item(self->gltf, "meshes", piece->gltf_mesh), "primitives",
                        convert_part(self, piece, now[i]));
        }
    }
    scene_release(self->source, now);
    share_meshes(self);
}

// ---- Files -------------------------------------------------------------------------------------

// Nine digits give every float back.
static buffer print_json(const json_t *gltf, size_t flags) {
    flags |= JSON_REAL_PRECISION(9);
    size_t size = json_dumpb(gltf, NULL, 0, flags);
    buffer text = {allocate(size, 1), size, size};
    json_dumpb(gltf, (char *)text.bytes, size, flags);
    return text;
}

// Returns NULL if there are no bytes, since glTF has no empty buffers.
static json_t *declare_buffer(exporter *self) {
    if (self->binary.size == 0) {
        return NULL;
    }
    json_t *declared = json_pack("{sI}", "byteLength", (json_int_t)self->binary.size);
    gltf_append(self->gltf, "buffers", declared);
    return declared;
}

static void put_word(buffer *file, size_t value) {
    for (int i = 0; i < 4; i++) {
        buffer_append(file, &(unsigned char){(unsigned char)(value >> 8 * i)}, 1);
    }
}

static void put_chunk(buffer *file, const char type[4], const buffer *contents) {
    if (contents->size > 0) {
        put_word(file, contents->size);
        buffer_append(file, type, 4);
        buffer_append(file, contents->bytes, contents->size);
    }
}

static bool write_glb(exporter *self, const char *path) {
    for (uint32_t i = 0; i < self->source->image_count; i++) {
        const buffer *image = &self->source->images[i];
        json_t *listed = gltf_item(self->gltf, "images", i);
        json_object_set_new(listed, "bufferView", add_view(self, image->bytes, image->size, 0));
        json_object_set_new(listed, "mimeType",
                            json_string(image_is_jpeg(image) ? "image/jpeg" : "image/png"));
    }
    declare_buffer(self);
    buffer text = print_json(self->gltf, JSON_COMPACT);
    pad(&text, ' ');
    uint64_t size = 20 + (uint64_t)text.size + (self->binary.size > 0 ? 8 + self->binary.size : 0);
    buffer file = {0};
    if (size > UINT32_MAX) {
        complain("cannot write '%s': a .glb holds at most 4 GiB, so use .gltf", path);
    } else {
        buffer_append(&file, "glTF", 4);
        put_word(&file, 2);
        put_word(&file, (size_t)size);
        put_chunk(&file, "JSON", &text);
        put_chunk(&file, "BIN", &self->binary);
    }
    bool written = file.size > 0 && file_replace(path, file.bytes, file.size);
    free(file.bytes);
    free(text.bytes);
    return written;
}

static json_t *escape_uri(const char *name) {
    char *uri = allocate(strlen(name) + 1, 3);
    for (char *end = uri; *name != '\0'; name++) {
        bool plain = (*name >= 'a' && *name <= 'z') || (*name >= 'A' && *name <= 'Z') ||
                     strchr("0123456789-._~", *name) != NULL;
        end += snprintf(end, 4, plain ? "%c" : "%%%02X", (unsigned char)*name);
    }
    json_t *result = json_string(uri);
    free(uri);
    return result;
}

// Writes a file whose name is the .gltf's with another ending, and gives `owner` its URI.
static bool write_beside(const char *target, const char *ending, const buffer *contents,
                         json_t *owner) {
    size_t stem = strlen(target) - (ends_in(target, ".gltf") ? strlen(".gltf") : 0);
    size_t size = stem + strlen(ending) + 1;
    char *path = allocate(size, 1);
    snprintf(path, size, "%.*s%s", (int)stem, target, ending);
    const char *slash = strrchr(path, '/');
    json_object_set_new(owner, "uri", escape_uri(slash != NULL ? slash + 1 : path));
    bool written = file_replace(path, contents->bytes, contents->size);
    free(path);
    return written;
}

// The other files are there before the .gltf that names them.
static bool write_gltf(exporter *self, const char *path) {
    char *target = file_target(path);
    json_t *declared = declare_buffer(self);
    bool written = target != NULL;
    for (uint32_t i = 0; written && i < self->source->image_count; i++) {
        const buffer *image = &self->source->images[i];
        char ending[32];
        snprintf(ending, sizeof ending, ".image%" PRIu32 ".%s", i,
                 image_is_jpeg(image) ? "jpg" : "png");
        written = write_beside(target, ending, image, gltf_item(self->gltf, "images", i));
    }
    written =
        written && (declared == NULL || write_beside(target, ".bin", &self->binary, declared));
    buffer text = print_json(self->gltf, JSON_INDENT(2));
    written = written && file_replace(path, text.bytes, text.size);
    free(text.bytes);
    free(target);
    return written;
}

bool export_write(const scene *source, const char *path) {
    exporter self = {source, json_deep_copy(source->gltf), .accessor_numbers = json_object()};
    json_t *asset = gltf_object(self.gltf, "asset");
    json_object_set_new(asset, "version", json_string("2.0"));
    json_object_set_new(asset, "generator", json_string("dynmesh sculpt"));
    json_object_set_new(self.gltf, "scene", json_integer(0));
    json_object_del(self.gltf, SCENE_LOSSES);
    convert_parts(&self);
    bool written = ends_in(path, ".glb") ? write_glb(&self, path) : write_gltf(&self, path);
    const json_t *loss;
    for (size_t i = 0; written && (loss = gltf_item(source->gltf, SCENE_LOSSES, i)) != NULL; i++) {
        printf("not kept: %s\n", json_is_string(loss) ? json_string_value(loss) : "");
    }
    json_decref(self.accessor_numbers);
    json_decref(self.gltf);
    free(self.binary.bytes);
    return written;
}
