// Prints meshes with dynmesh's tangents for compare.mjs: a line of JSON each, with the twelve
// numbers of a `textured` vertex for every corner.
#include "normals/imported.h"

static void print_mesh(const char *name, dynmesh_edit *edit, bool flip_v) {
    printf("{\"name\": \"%s\", \"flipV\": %d, \"corners\": [", name, flip_v);
    for (uint32_t at = 0; at < corner_count(edit); at++) {
        const textured vertex = read_textured(edit, vertex_at(edit, at));
        float numbers[12];
        memcpy(numbers, &vertex, sizeof numbers);
        for (int i = 0; i < 12; i++) {
            printf("%s%.9g", at || i ? "," : "", numbers[i]);
        }
    }
    printf("]}\n");
}

// With `everything` false, the tangents are for the normals that the mesh came with.
static void report(const char *name, dynmesh_mesh *mesh, bool everything, bool flip_v) {
    dynmesh_edit *edit = begin_edit(mesh);
    relight(edit, (dynmesh_normals_desc){.tangents = true, .flip_v = flip_v}, everything);
    print_mesh(name, edit, flip_v);
    dynmesh_edit_abort(edit);
    dynmesh_destroy(mesh);
}

static dynmesh_mesh *without_indices(dynmesh_mesh *mesh) {
    dynmesh_edit *edit = begin_edit(mesh);
    uint32_t count = corner_count(edit);
    textured *soup = calloc(count, sizeof *soup);
    require(soup);
    for (uint32_t at = 0; at < count; at++) {
        soup[at] = read_textured(edit, vertex_at(edit, at));
    }
    dynmesh_edit_abort(edit);
    dynmesh_destroy(mesh);
    mesh = textured_mesh(soup, count, NULL, 0);
    free(soup);
    return mesh;
}

// Here and there, an edge has no length in space, or none in the texture.
static dynmesh_mesh *degenerate_sheet(bool in_space) {
    enum { SIDE = 16 };
    dynmesh_mesh *mesh = sheet_mesh(SIDE, false);
    dynmesh_edit *edit = begin_edit(mesh);
    for (uint32_t v = SIDE + 2; v < SIDE * (SIDE - 1); v += 2 * SIDE + 4) {
        const textured next = read_textured(edit, v + 1);
        if (in_space) {
            memcpy(write_textured(edit, v)->position, next.position, sizeof next.position);
        } else {
            memcpy(write_textured(edit, v)->uv, next.uv, sizeof next.uv);
        }
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
    return mesh;
}

int main(void) {
    report("sheet", sheet_mesh(16, false), true, false);
    report("mirrored sheet", sheet_mesh(16, true), true, false);
    report("mirrored sheet, v flipped", sheet_mesh(16, true), true, true);
    report("mirrored sheet, no indices", without_indices(sheet_mesh(16, true)), false, false);
    report("sheet, no area in space", degenerate_sheet(true), true, false);
    report("sheet, no area in the texture", degenerate_sheet(false), true, false);
    report("box", imported_mesh(ASSET_BOX, true), false, true);
    report("duck", imported_mesh(ASSET_DUCK, true), false, false);
    report("duck, normals recomputed", imported_mesh(ASSET_DUCK, true), true, false);
    report("duck, no indices", without_indices(imported_mesh(ASSET_DUCK, false)), false, false);
    report("spider", imported_mesh(ASSET_SPIDER, true), false, false);
    report("clear coat", imported_mesh(ASSET_CLEAR_COAT, true), false, true);
    return 0;
}
