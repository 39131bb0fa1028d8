#include "catalog.h"

#include "gltf.h"
#include "nature.h"
#include "support.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// The count if there is none.
static uint32_t place_of(const catalog *self, uint32_t kind) {
    uint32_t place = 0;
    while (place < self->count && self->models[place].kind != kind) {
        place++;
    }
    return place;
}

static bool take_shape(prop_model *entry, const draft *source) {
    entry->bounds = draft_bounds(source, INFINITY);
    entry->solid = entry->category == CLASS_TREE ? draft_trunk(source) : entry->bounds;
    entry->mesh = draft_mesh(source, entry->name);
    return entry->mesh != NULL;
}

static void release(prop_model *entry) {
    dynmesh_destroy(entry->mesh);
    dynmesh_destroy(entry->far_mesh);
}

static bool add_generated(catalog *self, const nature_recipe *recipe) {
    prop_model *entry = &self->models[self->count++];
    snprintf(entry->name, sizeof entry->name, "%s", recipe->name);
    entry->kind = prop_kind(recipe->name);
    entry->category = recipe->category;
    entry->leans = recipe->category != CLASS_TREE;

    draft near = {0};
    recipe->make(&near, false);
    draft_occlude(&near);
    draft_facet(&near, 0.1F);
    bool made = take_shape(entry, &near);
    draft_free(&near);

    // Left unfaceted, it has a sixth of the vertices.
    draft far = {0};
    recipe->make(&far, true);
    draft_occlude(&far);
    entry->far_mesh = draft_mesh(&far, entry->name);
    draft_free(&far);
    return made && entry->far_mesh != NULL;
}

// ---- Files -------------------------------------------------------------------------------------

static int is_model_file(const struct dirent *file) {
    const char *extension = strrchr(file->d_name, '.');
    return file->d_name[0] != '.' && extension != NULL &&
           (strcasecmp(extension, ".gltf") == 0 || strcasecmp(extension, ".glb") == 0);
}

// Unlike alphasort, it does not depend on the locale.
static int by_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool take_name(prop_model *entry, const char *file, const char *path) {
    size_t length = (size_t)(strrchr(file, '.') - file);
    if (length >= sizeof entry->name) {
        complain("'%s': the name is too long: a prop's has at most %zu bytes", path,
                 sizeof entry->name - 1);
        return false;
    }
    memcpy(entry->name, file, length);
    entry->kind = prop_kind(entry->name);
    return true;
}

static bool can_go_at(const catalog *self, uint32_t place, const char *name, const char *path) {
    if (place == MAX_MODELS) {
        complain("'%s': too many models: there is room for %d beside the generated ones", path,
                 MAX_MODELS - NATURE_COUNT);
        return false;
    }
    if (place == self->count) {
        return true;
    }
    const prop_model *other = &self->models[place];
    if (strcmp(other->name, name) != 0) {
        complain("'%s': the name has the same hash as '%s', so rename it", path, other->name);
        return false;
    }
    bool is_generated = other->far_mesh != NULL;
    if (!is_generated) {
        complain("'%s': another file there is also named '%s'", path, name);
    }
    return is_generated;
}

static bool add_file(catalog *self, const char *file, const char *path) {
    prop_model entry = {0};
    if (!take_name(&entry, file, path)) {
        return false;
    }
    uint32_t place = place_of(self, entry.kind);
    draft source = {0};
    bool loaded = can_go_at(self, place, entry.name, path) && gltf_read(path, &source, &entry) &&
                  take_shape(&entry, &source);
    draft_free(&source);
    if (loaded) {
        release(&self->models[place]);
        self->models[place] = entry;
        self->count += place == self->count;
    }
    return loaded;
}

static bool add_folder(catalog *self, const char *folder) {
    struct dirent **files = NULL;
    int count = scandir(folder, &files, is_model_file, by_name);
    if (count < 0) {
        complain("cannot read the folder of props '%s': %s", folder, strerror(errno));
    } else if (count == 0) {
        complain("the folder of props '%s' has no .gltf or .glb files", folder);
    }
    for (int i = 0; i < count; i++) {
        size_t size = strlen(folder) + strlen(files[i]->d_name) + 2;
        char *path = allocate(size, 1);
        snprintf(path, size, "%s/%s", folder, files[i]->d_name);
        if (!add_file(self, files[i]->d_name, path)) {
            fprintf(stderr, "Skipped the prop '%s'.\n", path);
        }
        free(path);
        free(files[i]);
    }
    free(files);
    return count > 0;
}

// ---- The catalog -------------------------------------------------------------------------------

bool catalog_create(catalog *self, const char *folder) {
    *self = (catalog){0};
    for (uint32_t i = 0; i < NATURE_COUNT; i++) {
        if (!add_generated(self, &nature_recipes[i])) {
            return false;
        }
    }
    return folder == NULL || add_folder(self, folder);
}

void catalog_destroy(catalog *self) {
    for (uint32_t i = 0; i < self->count; i++) {
        release(&self->models[i]);
    }
    *self = (catalog){0};
}

uint32_t catalog_find(const catalog *self, uint32_t kind) {
    uint32_t place = place_of(self, kind);
    return place < self->count ? place : place_of(self, prop_kind("rock"));
}
