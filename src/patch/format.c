#include "format.h"

#include "xxh64.h"

#define DM_PATCH_CHECKED 32U // where the bytes that the second checksum covers begin

bool dynmesh__get_varint(const unsigned char **at, const unsigned char *end, uint32_t *value) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < DM_PATCH_VARINT && *at < end; i++) {
        unsigned char byte = *(*at)++;
        sum |= (uint64_t)(byte & 0x7F) << 7 * i;
        if (byte < 0x80) {
            *value = (uint32_t)sum;
            return sum <= UINT32_MAX;
        }
    }
    return false;
}

void dynmesh__put_layout(const dynmesh_layout *layout, unsigned char *bytes) {
    const dynmesh_position *position = &layout->position;
    for (uint32_t i = 0; i < DYNMESH_MAX_STREAMS; i++) {
        dm_put(&bytes, layout->strides[i], 2);
    }
    dm_put(&bytes, layout->index_format, 1);
    dm_put(&bytes, layout->primitive, 1);
    dm_put(&bytes, position->type, 1);
    dm_put(&bytes, position->components, 1);
    dm_put(&bytes, position->stream, 1);
    dm_put(&bytes, position->offset, 2);
    memcpy(bytes, position->first_bit, 3);
    memcpy(bytes + 3, position->bit_count, 3);
    memcpy(bytes + 6, position->scale, 12);
    memcpy(bytes + 18, position->bias, 12);
    bytes += 30;
    for (uint32_t i = 0; i < DYNMESH_MAX_ATTRIBUTES; i++) {
        const dynmesh_attribute *attribute = &layout->attributes[i];
        dm_put(&bytes, attribute->semantic, 1);
        dm_put(&bytes, attribute->type, 1);
        dm_put(&bytes, attribute->components, 1);
        dm_put(&bytes, attribute->stream, 1);
        dm_put(&bytes, attribute->offset, 2);
    }
}

void dynmesh__get_layout(const unsigned char *bytes, dynmesh_layout *layout) {
    dynmesh_position *position = &layout->position;
    memset(layout, 0, sizeof *layout);
    for (uint32_t i = 0; i < DYNMESH_MAX_STREAMS; i++) {
        layout->strides[i] = (uint32_t)dm_get(&bytes, 2);
    }
    layout->index_format = (dynmesh_index_format)dm_get(&bytes, 1);
    layout->primitive = (dynmesh_primitive)dm_get(&bytes, 1);
    position->type = (dynmesh_type)dm_get(&bytes, 1);
    position->components = (uint8_t)dm_get(&bytes, 1);
    position->stream = (uint8_t)dm_get(&bytes, 1);
    position->offset = (uint16_t)dm_get(&bytes, 2);
    memcpy(position->first_bit, bytes, 3);
    memcpy(position->bit_count, bytes + 3, 3);
    memcpy(position->scale, bytes + 6, 12);
    memcpy(position->bias, bytes + 18, 12);
    bytes += 30;
    for (uint32_t i = 0; i < DYNMESH_MAX_ATTRIBUTES; i++) {
        dynmesh_attribute *attribute = &layout->attributes[i];
        attribute->semantic = (dynmesh_semantic)dm_get(&bytes, 1);
        attribute->type = (dynmesh_type)dm_get(&bytes, 1);
        attribute->components = (uint8_t)dm_get(&bytes, 1);
        attribute->stream = (uint8_t)dm_get(&bytes, 1);
        attribute->offset = (uint16_t)dm_get(&bytes, 2);
    }
}

static uint64_t start_of_elements(const dm_header *header) {
    return DM_PATCH_HEADER + (header->flags & DM_PATCH_FULL ? DM_PATCH_LAYOUT : 0) +
           (header->flags & DM_PATCH_SUBMESHES ? (uint64_t)header->submesh_count * DM_PATCH_SUBMESH
                                               : 0);
}

static uint64_t body_checksum(const dm_header *header, const unsigned char *bytes, size_t size) {
    size_t end = header->flags & DM_PATCH_FULL ? (size_t)start_of_elements(header) : size;
    return dynmesh__xxh64(bytes + DM_PATCH_CHECKED, end - DM_PATCH_CHECKED, 0);
}

void dynmesh__seal_patch(const dm_header *header, unsigned char *bytes, size_t size) {
    unsigned char *at = bytes + DM_PATCH_CHECKED;
    dm_put(&at, header->from_digest, 8);
    dm_put(&at, header->to_digest, 8);
    dm_put(&at, header->source, 8);
    dm_put(&at, header->sequence, 8);
    dm_put(&at, header->vertex_count, 4);
    dm_put(&at, header->index_count, 4);
    dm_put(&at, header->submesh_count, 4);
    dm_put(&at, header->flags, 4);
    at = bytes;
    for (size_t i = 0; i < 4; i++) {
        *at++ = (unsigned char)DM_PATCH_MAGIC[i];
    }
    dm_put(&at, DYNMESH_PATCH_FORMAT, 4);
    dm_put(&at, size, 8);
    dm_put(&at, dynmesh__xxh64(bytes, 16, 0), 8);
    dm_put(&at, body_checksum(header, bytes, size), 8);
}

dynmesh_status dynmesh__parse_preamble(const unsigned char *bytes, size_t size, size_t *patch_size,
                                       dynmesh_error *error) {
    if (size && memcmp(bytes, DM_PATCH_MAGIC, size < 4 ? size : 4) != 0) {
        return DM_FAIL(error, DYNMESH_DAMAGED, "the bytes do not start as a dynmesh patch does");
    }
    if (size < DM_PATCH_PREAMBLE) {
        return DM_FAIL(error, DYNMESH_TRUNCATED, "the patch is cut off after %u bytes",
                       (unsigned)size);
    }
    const unsigned char *at = bytes + 4;
    unsigned long long format = dm_get(&at, 4);
    unsigned long long declared = dm_get(&at, 8);
    if (dm_get(&at, 8) != dynmesh__xxh64(bytes, 16, 0)) {
        return DM_FAIL(error, DYNMESH_DAMAGED, "the patch's preamble does not match its checksum");
    }
    if (format > DYNMESH_PATCH_FORMAT) {
        return DM_FAIL(error, DYNMESH_NEWER_FORMAT,
                       "the patch is in format %llu, and this release of dynmesh reads up to "
                       "format %u",
                       format, DYNMESH_PATCH_FORMAT);
    }
    if (format == 0 || declared < DM_PATCH_HEADER) {
        return DM_FAIL(error, DYNMESH_DAMAGED, "no patch has format %llu and %llu bytes", format,
                       declared);
    }
    if (declared > size) {
        return DM_FAIL(error, DYNMESH_TRUNCATED, "the patch is cut off after %llu of %llu bytes",
                       (unsigned long long)size, declared);
    }
    *patch_size = (size_t)declared;
    return DYNMESH_OK;
}

dynmesh_status dynmesh__parse_patch(const unsigned char *bytes, size_t size, dm_parsed *patch,
                                    dynmesh_error *error) {
    dynmesh_status status = dynmesh__parse_preamble(bytes, size, &size, error);
    if (status) {
        return status;
    }
    const unsigned char *at = bytes + DM_PATCH_PREAMBLE;
    uint64_t checksum = dm_get(&at, 8);
    dm_header header;
    header.from_digest = dm_get(&at, 8);
    header.to_digest = dm_get(&at, 8);
    header.source = dm_get(&at, 8);
    header.sequence = dm_get(&at, 8);
    header.vertex_count = (uint32_t)dm_get(&at, 4);
    header.index_count = (uint32_t)dm_get(&at, 4);
    header.submesh_count = (uint32_t)dm_get(&at, 4);
    header.flags = (uint32_t)dm_get(&at, 4);
    if (start_of_elements(&header) > size || checksum != body_checksum(&header, bytes, size)) {
        return DM_FAIL(error, DYNMESH_DAMAGED, "the patch does not match its checksum");
    }
    if (header.flags == DM_PATCH_FULL || header.flags > (DM_PATCH_FULL | DM_PATCH_SUBMESHES)) {
        return DM_FAIL(error, DYNMESH_DAMAGED, "no patch has flags 0x%X", header.flags);
    }
    bool full = header.flags & DM_PATCH_FULL;
    *patch = (dm_parsed){
        .header = header,
        .size = size,
        .layout = full ? at : NULL,
        .submeshes = header.flags & DM_PATCH_SUBMESHES ? at + (full ? DM_PATCH_LAYOUT : 0) : NULL,
        .elements = bytes + start_of_elements(&header),
        .end = bytes + size,
    };
    return DYNMESH_OK;
}
