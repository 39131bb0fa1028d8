// The surface through one cell of marching cubes, from the signs at its corners.
//
// Bit 0 of a corner's number is its x, bit 1 its y and bit 2 its z.
#ifndef EXAMPLES_SANDBOX_CUBE_H
#define EXAMPLES_SANDBOX_CUBE_H

#include <stdint.h>

enum { CUBE_CORNERS = 8, CUBE_EDGES = 12 };

typedef struct cube_edge {
    uint8_t corner; // at its low end
    uint8_t axis;
} cube_edge;

// The edges that one piece of surface crosses, anticlockwise as seen from the air.
typedef struct cube_polygon {
    uint32_t count;
    cube_edge edges[CUBE_EDGES];
} cube_polygon;

// Bit n of `rock` is set if corner n is in rock. Returns how many polygons there are. Two cells
// always draw the same lines on the face that they share. Level ground starts at corner 0.
uint32_t cube_polygons(unsigned rock, cube_polygon polygons[4]);

#endif
