// Little-endian numbers, for files and messages.
#ifndef EXAMPLES_SANDBOX_WIRE_H
#define EXAMPLES_SANDBOX_WIRE_H

#include "file.h"

#include <stdint.h>

void wire_put_u8(buffer *out, uint8_t value);
void wire_put_u32(buffer *out, uint32_t value);
void wire_put_u64(buffer *out, uint64_t value);
void wire_put_float(buffer *out, float value);

// A read past the end gives zero or NULL and sets `overrun`, so one check at the end is enough.
typedef struct wire_reader {
    const unsigned char *next;
    size_t left;
    bool overrun;
} wire_reader;

const unsigned char *wire_get_bytes(wire_reader *in, uint64_t size);
uint8_t wire_get_u8(wire_reader *in);
uint32_t wire_get_u32(wire_reader *in);
uint64_t wire_get_u64(wire_reader *in);
float wire_get_float(wire_reader *in);

#endif
