#include "wire.h"

#include <string.h>

static void put(buffer *out, uint64_t value, size_t size) {
    unsigned char bytes[sizeof value];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (unsigned char)(value >> (8 * i));
    }
    buffer_append(out, bytes, size);
}

void wire_put_u8(buffer *out, uint8_t value) {
    put(out, value, sizeof value);
}

void wire_put_u32(buffer *out, uint32_t value) {
    put(out, value, sizeof value);
}

void wire_put_u64(buffer *out, uint64_t value) {
    put(out, value, sizeof value);
}

void wire_put_float(buffer *out, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    wire_put_u32(out, bits);
}

const unsigned char *wire_get_bytes(wire_reader *in, uint64_t size) {
    if (in->next == NULL || size > in->left) {
        *in = (wire_reader){.overrun = true};
        return NULL;
    }
    const unsigned char *bytes = in->next;
    in->next += size;
    in->left -= (size_t)size;
    return bytes;
}

static uint64_t get(wire_reader *in, size_t size) {
    const unsigned char *bytes = wire_get_bytes(in, size);
    uint64_t value = 0;
    for (size_t i = 0; bytes != NULL && i < size; i++) {
        value |= (uint64_t)bytes[i] << (8 * i);
    }
    return value;
}

uint8_t wire_get_u8(wire_reader *in) {
    return (uint8_t)get(in, sizeof(uint8_t));
}

uint32_t wire_get_u32(wire_reader *in) {
    return (uint32_t)get(in, sizeof(uint32_t));
}

uint64_t wire_get_u64(wire_reader *in) {
    return get(in, sizeof(uint64_t));
}

float wire_get_float(wire_reader *in) {
    uint32_t bits = wire_get_u32(in);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
