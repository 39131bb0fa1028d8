// Indices for a geometry that has none. Left apart, its triangles would meet only at seams, which
// a remesh keeps.
import { DynmeshError } from '../error.js';
import type { AttributeData } from '../layout.js';

type Column = Required<AttributeData>;

const float = new Float32Array(1);
const bits = new Uint32Array(float.buffer);

function hashOf(columns: readonly Column[], vertex: number): number {
  let hash = 0;
  for (const { array, size } of columns) {
    for (let k = 0; k < size; k++) {
      // Adding 0 makes -0 into 0, which it equals.
      float[0] = array[vertex * size + k] + 0;
      hash = Math.imul(hash ^ bits[0], 0x9e3779b1);
      hash ^= hash >>> 15;
    }
  }
  return hash;
}

function areEqual(columns: readonly Column[], a: number, b: number): boolean {
  for (const { array, size } of columns) {
    for (let k = 0; k < size; k++) if (array[a * size + k] !== array[b * size + k]) return false;
  }
  return true;
}

/** Cuts the columns down to the distinct vertices from `start` to `end`, and returns their indices. */
export function mergeEqualVertices(columns: Column[], start: number, end: number): Uint32Array {
  if (new Set(columns.map(({ array, size }) => array.length / size)).size > 1)
    throw new DynmeshError('BAD_COUNT', "the geometry's attributes have different counts");
  const indices = new Uint32Array(end - start);
  const table = new Int32Array(2 ** Math.ceil(Math.log2(2 * indices.length + 1))).fill(-1);
  const mask = table.length - 1;
  let count = 0;
  for (let vertex = start; vertex < end; vertex++) {
    let slot = hashOf(columns, vertex) & mask;
    while (table[slot] >= 0 && !areEqual(columns, table[slot], vertex)) slot = (slot + 1) & mask;
    if (table[slot] < 0) {
      for (const { array, size } of columns)
        array.copyWithin(count * size, vertex * size, (vertex + 1) * size);
      table[slot] = count++;
    }
    indices[vertex - start] = table[slot];
  }
  for (const column of columns) column.array = column.array.subarray(0, count * column.size);
  return indices;
}
