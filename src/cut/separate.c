// Makes a mesh of each piece.
#include "islands.h"

enum {
    DM_PIECE_RENAMES = DM_ISLAND_LISTS,
    DM_PIECE_VERTICES,
    DM_PIECE_INDICES,
    DM_PIECE_SUBMESHES,
    DM_PIECE_STREAMS, // one for each
};

typedef struct dm_separated {
    const dm_soup *soup;
    const uint32_t *faces;
    uint32_t face_count;
    uint32_t *renames;  // each source vertex's number in its piece; no two pieces share a vertex
    uint32_t *vertices; // the source of each of this piece's vertices
    dynmesh_desc desc;
} dm_separated;

static void number_piece_vertices(dm_separated *piece, uint32_t *indices) {
    const dynmesh_snapshot *source = piece->soup->source;
    for (uint32_t i = 0; i < piece->face_count * 3; i++) {
        uint32_t corner = piece->soup->faces[piece->faces[i / 3]].triangle * 3 + i % 3;
        uint32_t vertex = dm_index_at(source->indices, source->layout.index_format, corner);
        if (piece->renames[vertex] == DYNMESH_NONE) {
            piece->vertices[piece->desc.vertex_count] = vertex;
            piece->renames[vertex] = piece->desc.vertex_count++;
        }
        indices[i] = piece->renames[vertex];
    }
}

static bool gather_piece_streams(dm_separated *piece) {
    const dynmesh_snapshot *source = piece->soup->source;
    for (uint32_t stream = 0; stream < source->stream_count; stream++) {
        size_t stride = source->layout.strides[stream];
        const unsigned char *from = source->vertices[stream];
        unsigned char *to = dm_soup_list(piece->soup->cutter, DM_PIECE_STREAMS + (int)stream,
                                         stride, piece->desc.vertex_count, 0);
        if (!to) {
            return false;
        }
        for (uint32_t i = 0; i < piece->desc.vertex_count; i++) {
            memcpy(to + i * stride, from + piece->vertices[i] * stride, stride);
        }
        piece->desc.vertices[stream] = to;
    }
    return true;
}

// How many of the piece's corners come before this corner of the source.
static uint32_t piece_corners_before(const dm_separated *piece, uint32_t corner) {
    uint32_t low = 0;
    for (uint32_t high = piece->face_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (piece->soup->faces[piece->faces[middle]].triangle < corner / 3) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low * 3;
}

// Its indices have 32 bits.
static bool describe_piece(dm_separated *piece, uint32_t **indices) {
    dynmesh_cutter *cutter = piece->soup->cutter;
    const dynmesh_snapshot *source = piece->soup->source;
    dynmesh_submesh *submeshes =
        dm_soup_list(cutter, DM_PIECE_SUBMESHES, sizeof *submeshes, source->submesh_count, 0);
    *indices = dm_soup_list(cutter, DM_PIECE_INDICES, sizeof(uint32_t[3]), piece->face_count, 0);
    if (!submeshes || !*indices) {
        return false;
    }
    for (uint32_t i = 0; i < source->submesh_count; i++) {
        const dynmesh_submesh *whole = &source->submeshes[i];
        uint32_t first = piece_corners_before(piece, whole->first);
        uint32_t end = piece_corners_before(piece, whole->first + whole->count);
        submeshes[i] = (dynmesh_submesh){.first = first, .count = end - first, .tag = whole->tag};
    }
    piece->desc = (dynmesh_desc){.layout = source->layout,
                                 .submeshes = submeshes,
                                 .submesh_count = source->submesh_count,
                                 .allocator = cutter->allocator};
    number_piece_vertices(piece, *indices);
    return gather_piece_streams(piece);
}

static dynmesh_status no_room_for_pieces(dynmesh_error *error) {
    return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for the pieces");
}

static dynmesh_status add_one_piece(dm_separated *piece, dynmesh_index_format format,
                                    dynmesh_error *error) {
    dynmesh_cutter *cutter = piece->soup->cutter;
    dynmesh_desc *desc = &piece->desc;
    uint32_t *indices;
    if (!describe_piece(piece, &indices)) {
        return no_room_for_pieces(error);
    }
    if (format == DYNMESH_INDEX_16 && desc->vertex_count <= 65536) {
        dm_narrow_indices(indices, piece->face_count * 3);
    } else if (format == DYNMESH_INDEX_16 && !cutter->desc.widen) {
        return DM_FAIL(error, DYNMESH_TOO_LARGE,
                       "a piece has %u vertices, too many for 16-bit indices: set `widen`",
                       desc->vertex_count);
    } else if (format) {
        format = DYNMESH_INDEX_32;
    }
    desc->layout.index_format = format;
    desc->indices = format ? indices : NULL;
    desc->index_count = format ? piece->face_count * 3 : 0;
    dynmesh_mesh **mesh =
        dm_list_extend(&cutter->allocator, &cutter->pieces, sizeof(dynmesh_mesh *), 1);
    return mesh ? dynmesh_create(desc, mesh, error) : no_room_for_pieces(error);
}

dynmesh_status dynmesh__add_pieces(dynmesh_cutter *cutter, const dynmesh_snapshot *source,
                                   dynmesh_index_format format, dynmesh_error *error) {
    dm_soup soup;
    dm_face_groups groups;
    uint32_t count = source->vertex_count;
    dm_separated piece = {.soup = &soup};
    piece.renames = dm_soup_list(cutter, DM_PIECE_RENAMES, sizeof(uint32_t), count, 0xFF);
    piece.vertices = dm_soup_list(cutter, DM_PIECE_VERTICES, sizeof(uint32_t), count, 0);
    if (!piece.renames || !piece.vertices || !dynmesh__read_soup(cutter, source, &soup) ||
        !dynmesh__find_pieces(&soup, &groups)) {
        return no_room_for_pieces(error);
    }
    dynmesh_status status = DYNMESH_OK;
    for (uint32_t i = 0; !status && i < groups.count; i++) {
        piece.faces = groups.faces + groups.starts[i];
        piece.face_count = groups.starts[i + 1] - groups.starts[i];
        status = add_one_piece(&piece, format, error);
    }
    return status;
}

dynmesh_status dynmesh__begin_pieces(dynmesh_cutter *cutter, const dynmesh_snapshot *source,
                                     dynmesh_pieces *pieces, dynmesh_error *error) {
    if (!pieces) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "pieces is NULL");
    }
    *pieces = (dynmesh_pieces){0};
    if (cutter) {
        cutter->pieces.count = 0;
    }
    return dynmesh__check_soup(cutter, source, error);
}

dynmesh_status dynmesh__end_pieces(dynmesh_cutter *cutter, dynmesh_status status,
                                   dynmesh_pieces *pieces, dynmesh_error *error) {
    dynmesh_mesh **meshes = (dynmesh_mesh **)cutter->pieces.items;
    if (status) {
        while (cutter->pieces.count) {
            dynmesh_destroy(meshes[--cutter->pieces.count]);
        }
        return status;
    }
    *pieces = (dynmesh_pieces){.meshes = meshes, .count = (uint32_t)cutter->pieces.count};
    return dm_succeed(error);
}

dynmesh_status dynmesh_separate(dynmesh_cutter *cutter, const dynmesh_snapshot *source,
                                dynmesh_pieces *pieces, dynmesh_error *error) {
    dynmesh_status status = dynmesh__begin_pieces(cutter, source, pieces, error);
    if (status) {
        return status;
    }
    status = dynmesh__add_pieces(cutter, source, source->layout.index_format, error);
    return dynmesh__end_pieces(cutter, status, pieces, error);
}
