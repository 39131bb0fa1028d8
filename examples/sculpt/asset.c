#include "asset.h"

#include "gltf.h"
#include "import.h"
#include "materials.h"
#include "support.h"

#include <assimp/scene.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// One use of a mesh. Its `residue` is applied to its vertices, and then its `place`.
typedef struct use {
    const struct aiMesh *mesh;
    uint32_t gltf_mesh;
    placement residue;
    placement place;
} use;

typedef struct loader {
    scene *target;
    const struct aiScene *source;
    const char *path;
    bool is_gltf;
    buffer uses;
} loader;

static vec3s vector(struct aiVector3D v) {
    return (vec3s){{v.x, v.y, v.z}};
}

// ---- Nodes -------------------------------------------------------------------------------------

static void put_unless(json_t *node, const char *key, const float *values, const float *usual,
                       size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (values[i] != usual[i]) {
            json_object_set_new(node, key, gltf_floats(values, count));
            return;
        }
    }
}

// Gives the node its rotation and scale. False if the transform shears or flattens.
static bool decompose(const placement *local, json_t *node) {
    mat3s axes;
    vec3s scale;
    int most_reversed = 0;
    for (int i = 0; i < 3; i++) {
        double length = hypot(hypot(local->rows[0][i], local->rows[1][i]), local->rows[2][i]);
        scale.raw[i] = (float)length;
        if (!isnormal(scale.raw[i])) {
            return false;
        }
        for (int row = 0; row < 3; row++) {
            axes.raw[i][row] = (float)(local->rows[row][i] / length);
        }
        most_reversed = axes.raw[i][i] < axes.raw[most_reversed][most_reversed] ? i : most_reversed;
    }
    for (int i = 0; i < 3; i++) {
        if (fabsf(glms_vec3_dot(axes.col[i], axes.col[(i + 1) % 3])) > 1e-4F) {
            return false;
        }
    }
    if (placement_determinant(local) < 0) {
        scale.raw[most_reversed] *= -1;
        axes.col[most_reversed] = glms_vec3_negate(axes.col[most_reversed]);
    }
    versors rotation = glms_quat_normalize(glms_mat3_quat(axes));
    put_unless(node, "rotation", rotation.raw, (float[]){0, 0, 0, 1}, 4);
    put_unless(node, "scale", scale.raw, (float[]){1, 1, 1}, 3);
    return true;
}

// A glTF node only moves, turns and scales. If `local` does more, it is reduced to its translation,
// and the rest is returned, for the node's meshes and children to take on.
static placement convert_transform(loader *self, placement *local, json_t *node) {
    const float offset[] = {(float)local->rows[0][3], (float)local->rows[1][3],
                            (float)local->rows[2][3]};
    if (isfinite(offset[0] + offset[1] + offset[2])) {
        put_unless(node, "translation", offset, (float[3]){0}, 3);
    }
    if (decompose(local, node)) {
        return placement_identity();
    }
    scene_note_loss(self->target, "transforms that shear or flatten (the vertices have them)");
    placement residue = *local;
    *local = placement_identity();
    for (int i = 0; i < 3; i++) {
        local->rows[i][3] = residue.rows[i][3];
        residue.rows[i][3] = 0;
    }
    return residue;
}

// assimp makes a mesh of each primitive of a glTF mesh, and adds "-0", "-1" and so on to its name.
static json_t *name_mesh(const loader *self, const struct aiNode *node) {
    struct aiString name = self->source->mMeshes[node->mMeshes[0]]->mName;
    if (self->is_gltf && node->mNumMeshes > 1 && name.length >= 2 &&
        strcmp(&name.data[name.length - 2], "-0") == 0) {
        name.data[name.length - 2] = '\0';
    }
    return gltf_named(name.data);
}

static uint32_t convert_node(loader *self, const struct aiNode *from, const placement *parent,
                             const placement *inherited) {
    json_t *node = gltf_named(from->mName.data);
    uint32_t number = gltf_append(self->target->gltf, "nodes", node);
    const struct aiMatrix4x4 *m = &from->mTransformation;
    placement own = {
        {{m->a1, m->a2, m->a3, m->a4}, {m->b1, m->b2, m->b3, m->b4}, {m->c1, m->c2, m->c3, m->c4}}};
    placement local = placement_multiply(inherited, &own);
    use here = {.residue = convert_transform(self, &local, node)};
    here.place = placement_multiply(parent, &local);
    if (from->mNumMeshes > 0) {
        here.gltf_mesh = gltf_append(self->target->gltf, "meshes", name_mesh(self, from));
        json_object_set_new(node, "mesh", json_integer(here.gltf_mesh));
    }
    for (unsigned i = 0; i < from->mNumMeshes; i++) {
        here.mesh = self->source->mMeshes[from->mMeshes[i]];
        buffer_append(&self->uses, &here, sizeof here);
    }
    for (unsigned i = 0; i < from->mNumChildren; i++) {
        uint32_t child = convert_node(self, from->mChildren[i], &here.place, &here.residue);
        gltf_append(node, "children", json_integer(child));
    }
    return number;
}

// `file_roots` is how many roots a glTF file has. assimp puts several under one more of its own.
static void convert_nodes(loader *self, size_t file_roots) {
    const placement identity = placement_identity();
    json_t *top = gltf_named(self->source->mName.data);
    gltf_append(self->target->gltf, "scenes", top);
    const struct aiNode *root = self->source->mRootNode;
    for (unsigned i = 0; i < (file_roots > 1 ? root->mNumChildren : 1); i++) {
        const struct aiNode *from = file_roots > 1 ? root->mChildren[i] : root;
        gltf_append(top, "nodes", json_integer(convert_node(self, from, &identity, &identity)));
    }
}

static placement fit_unit_sphere(const use *uses, size_t count) {
    double low[3] = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
    double high[3] = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
    for (size_t i = 0; i < count; i++) {
        placement whole = placement_multiply(&uses[i].place, &uses[i].residue);
        for (unsigned v = 0; v < uses[i].mesh->mNumVertices; v++) {
            double xyz[3];
            placement_apply(&whole, vector(uses[i].mesh->mVertices[v]), xyz);
            for (int axis = 0; axis < 3; axis++) {
                low[axis] = fmin(low[axis], xyz[axis]);
                high[axis] = fmax(high[axis], xyz[axis]);
            }
        }
    }
    double center[3];
    double diagonal = 0;
    for (int axis = 0; axis < 3; axis++) {
        center[axis] = (low[axis] + high[axis]) / 2;
        diagonal = hypot(diagonal, high[axis] - low[axis]);
    }
    return placement_fit(center, diagonal > 0 ? 2 / diagonal : 1);
}

// ---- Vertices ----------------------------------------------------------------------------------

// A set that the material needs and the mesh lacks is all zero. assimp's v runs up the picture.
static void convert_uvs(const struct aiMesh *mesh, const json_t *material, part_source *out) {
    uint32_t count = materials_count_uv_sets(material);
    for (uint32_t set = count; set < MOST_UV_SETS; set++) {
        count = mesh->mTextureCoords[set] != NULL ? set + 1 : count;
    }
    for (uint32_t set = 0; set < count; set++) {
        out->uvs[set] = allocate(mesh->mNumVertices, sizeof(vec2s));
        for (unsigned v = 0; v < mesh->mNumVertices && mesh->mTextureCoords[set] != NULL; v++) {
            struct aiVector3D uv = mesh->mTextureCoords[set][v];
            if (isfinite(uv.x) && isfinite(uv.y)) {
                out->uvs[set][v] = (vec2s){{uv.x, 1 - uv.y}};
            }
        }
    }
}

static void convert_tangents(const struct aiMesh *mesh, const json_t *material, part_source *out) {
    const json_t *map = json_object_get(material, "normalTexture");
    if (map == NULL) {
        const json_t *extensions = json_object_get(material, "extensions");
        map = json_object_get(json_object_get(extensions, "KHR_materials_clearcoat"),
                              "clearcoatNormalTexture");
    }
    bool authored = mesh->mTangents != NULL && mesh->mBitangents != NULL && out->uvs[0] != NULL;
    if (out->shape.primitive != DYNMESH_TRIANGLES || (map == NULL && !authored)) {
        return;
    }
    out->normal_map_set = (uint32_t)gltf_number(map, "texCoord", 0);
    out->tangents = allocate(mesh->mNumVertices, sizeof(vec4s));
    for (unsigned v = 0; v < mesh->mNumVertices && authored; v++) {
        vec3s tangent = vector(mesh->mTangents[v]);
        vec3s across = glms_vec3_cross(out->normals[v], tangent);
        float sign = glms_vec3_dot(across, vector(mesh->mBitangents[v])) < 0 ? -1 : 1;
        out->tangents[v] = glms_vec4(tangent, sign);
    }
}

static void apply_residue(const placement *residue, part_source *out) {
    const placement identity = placement_identity();
    bool changes = false;
    for (int i = 0; i < 9; i++) {
        changes = changes || residue->rows[i / 3][i % 3] != identity.rows[i / 3][i % 3];
    }
    for (uint32_t v = 0; v < out->shape.vertex_count && changes; v++) {
        out->shape.positions[v] = placement_position(residue, out->shape.positions[v]);
        out->normals[v] = placement_normal(residue, out->normals[v]);
        if (out->tangents != NULL) {
            out->tangents[v] = placement_tangent(residue, out->tangents[v]);
        }
    }
    if (out->shape.primitive == DYNMESH_TRIANGLES && placement_determinant(residue) < 0) {
        model_turn_triangles(out->shape.indices, out->shape.index_count);
    }
}

static part_source convert_mesh(const use *from, const json_t *material) {
    const struct aiMesh *mesh = from->mesh;
    uint32_t count = mesh->mNumVertices;
    part_source out = {
        .shape = {.positions = allocate(count, sizeof(vec3s)), .vertex_count = count},
        .normals = allocate(count, sizeof(vec3s)),
        .colors = mesh->mColors[0] != NULL ? allocate(count, sizeof(vec4s)) : NULL,
    };
    model_convert_faces(mesh, &out.shape);
    for (uint32_t v = 0; v < count; v++) {
        out.shape.positions[v] = vector(mesh->mVertices[v]);
        if (mesh->mNormals != NULL) {
            out.normals[v] = vector(mesh->mNormals[v]);
        }
        if (out.colors != NULL) {
            struct aiColor4D color = mesh->mColors[0][v];
            out.colors[v] = gltf_clamp_color((vec4s){{color.r, color.g, color.b, color.a}});
        }
    }
    convert_uvs(mesh, material, &out);
    convert_tangents(mesh, material, &out);
    apply_residue(&from->residue, &out);
    return out;
}

static bool create_parts(const loader *self, const uint32_t *materials) {
    const use *uses = (const use *)self->uses.bytes;
    size_t count = self->uses.size / sizeof *uses;
    if (count == 0) {
        complain("'%s' has no geometry in its scene", self->path);
        return false;
    }
    scene *target = self->target;
    placement fit = fit_unit_sphere(uses, count);
    for (size_t i = 0; i < count; i++) {
        const struct aiMesh *mesh = uses[i].mesh;
        part *next = scene_add_part(target);
        next->place = placement_multiply(&fit, &uses[i].place);
        next->gltf_mesh = uses[i].gltf_mesh;
        next->material = self->source->mNumMaterials > 0
                             ? materials[mesh->mMaterialIndex]
                             : scene_add_color(target, (vec3s){{0.6F, 0.6F, 0.6F}});
        part_source source =
            convert_mesh(&uses[i], gltf_item(target->gltf, "materials", next->material));
        dynmesh_error error;
        dynmesh_status status = part_create(next, &source, &error);
        part_source_free(&source);
        if (status != DYNMESH_OK) {
            complain("cannot use mesh '%s': %s", mesh->mName.data, error.message);
            return false;
        }
    }
    return true;
}

// ---- What is not kept --------------------------------------------------------------------------

// assimp says nothing of what it passes over, so a glTF file's own JSON is asked. NULL for any
// other file. In a .glb it follows a header of 20 bytes.
static json_t *read_gltf_json(const char *path) {
    const char *ending = strrchr(path, '.');
    bool is_binary = ending != NULL && strcasecmp(ending, ".glb") == 0;
    buffer file;
    if (!(is_binary || (ending != NULL && strcasecmp(ending, ".gltf") == 0)) ||
        !file_read(path, &file)) {
        return NULL;
    }
    size_t start = is_binary ? 20 : 0;
    while (start < file.size && file.bytes[start] != '{') {
        start++;
    }
    json_t *gltf = start < file.size ? json_loadb((const char *)file.bytes + start,
                                                  file.size - start, JSON_DISABLE_EOF_CHECK, NULL)
                                     : NULL;
    free(file.bytes);
    return gltf;
}

static bool has_extras(json_t *value) {
    bool found = json_object_get(value, "extras") != NULL;
    const char *key;
    json_t *member;
    json_object_foreach(value, key, member) {
        found = found || has_extras(member);
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        found = found || has_extras(json_array_get(value, i));
    }
    return found;
}

static void note_if(const loader *self, bool lost, const char *what) {
    if (lost) {
        scene_note_loss(self->target, "%s", what);
    }
}

static void note_losses(const loader *self, json_t *file) {
    const struct aiScene *source = self->source;
    note_if(self, source->mNumAnimations > 0, "animation");
    note_if(self, gltf_item(file, "skins", 0) != NULL, "skins");
    note_if(self, source->mNumCameras > 0, "cameras");
    note_if(self, source->mNumLights > 0, "lights");
    note_if(self, gltf_item(file, "scenes", 1) != NULL, "every scene but the default one");
    note_if(self, has_extras(file), "custom properties (extras)");
    for (unsigned m = 0; m < source->mNumMeshes; m++) {
        note_if(self, source->mMeshes[m]->mNumBones > 0, "skins");
        note_if(self, source->mMeshes[m]->mNumAnimMeshes > 0, "morph targets");
        note_if(self, source->mMeshes[m]->mColors[1] != NULL, "further sets of vertex colours");
    }
    const json_t *name;
    for (size_t i = 0; (name = gltf_item(file, "extensionsUsed", i)) != NULL; i++) {
        bool kept = false;
        const json_t *own;
        for (size_t k = 0; (own = gltf_item(self->target->gltf, "extensionsUsed", k)) != NULL;
             k++) {
            kept = kept || json_equal(name, own);
        }
        if (!kept && json_is_string(name)) {
            bool is_applied = strcmp(json_string_value(name), "KHR_texture_transform") == 0;
            scene_note_loss(self->target, "the extension %s%s", json_string_value(name),
                            is_applied ? " (the UVs have its transforms)" : "");
        }
    }
}

bool asset_load(scene *loaded, const char *path) {
    *loaded = scene_create();
    loader self = {loaded, import_scene(path), .path = path};
    if (self.source == NULL) {
        return false;
    }
    json_t *file = read_gltf_json(path);
    json_t *copyright = json_object_get(json_object_get(file, "asset"), "copyright");
    if (json_is_string(copyright)) {
        json_object_set(gltf_object(loaded->gltf, "asset"), "copyright", copyright);
    }
    self.is_gltf = file != NULL;
    const json_t *shown = gltf_item(file, "scenes", (size_t)gltf_number(file, "scene", 0));
    convert_nodes(&self, json_array_size(json_object_get(shown, "nodes")));
    uint32_t *materials = materials_convert(loaded, self.source, path);
    note_losses(&self, file);
    bool created = create_parts(&self, materials);
    free(materials);
    free(self.uses.bytes);
    json_decref(file);
    import_release(self.source);
    return created;
}
