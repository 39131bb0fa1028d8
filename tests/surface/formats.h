// Every type of position, in 16 bytes. Each reaches from -1 to 1 on the axes that it has.
#ifndef TESTS_SURFACE_FORMATS_H
#define TESTS_SURFACE_FORMATS_H

#include <dynmesh/dynmesh.h>

#define FROM(low, size) .scale = {size, size, size}, .bias = {low, low, low}

static const dynmesh_position position_formats[] = {
    {.type = DYNMESH_FLOAT32},
    {.type = DYNMESH_FLOAT32, .offset = 4, .scale = {2, -0.5F, 4}, .bias = {0, 0, 0}},
    {.type = DYNMESH_FLOAT32, .components = 2, .offset = 8, .bias = {0, 0, 7}},
    {.type = DYNMESH_FLOAT16, .offset = 2},
    {.type = DYNMESH_INT8, .offset = 1, FROM(0.25F, -0.125F)},
    {.type = DYNMESH_UINT8, .components = 2, FROM(-3, 0.1F)},
    {.type = DYNMESH_INT16, FROM(0, 0.001F)},
    {.type = DYNMESH_UINT16, FROM(-100, 0.01F)},
    {.type = DYNMESH_INT32, FROM(0, 0.0625F)},
    {.type = DYNMESH_UINT32, .offset = 4, FROM(-8, 0.5F)},
    {.type = DYNMESH_SNORM8},
    {.type = DYNMESH_UNORM8, .offset = 13, FROM(-1, 2)},
    {.type = DYNMESH_SNORM16, FROM(0.3F, 7)},
    {.type = DYNMESH_UNORM16, FROM(5, -9)},
    {.type = DYNMESH_SNORM10, .offset = 12},
    {.type = DYNMESH_UNORM10, FROM(-2, 5)},
    {.type = DYNMESH_INT_BITS, .offset = 4, .first_bit = {37, 3, 35}, .bit_count = {11, 32, 2}},
    {.type = DYNMESH_UINT_BITS, .first_bit = {0, 5, 123}, .bit_count = {5, 9, 5}, FROM(-1, 0.25F)},
};

#undef FROM

#endif
