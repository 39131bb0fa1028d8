// One-off copies between a BufferGeometry and a mesh.
import { BufferAttribute, BufferGeometry, type InterleavedBufferAttribute } from 'three';
import type { NormalOptions } from '../caches.js';
import { DynmeshError } from '../error.js';
import { type AttributeData, copyStrided, type NumberArray } from '../layout.js';
import { Mesh } from '../mesh.js';
import type { MeshData } from '../snapshot.js';
import { mergeEqualVertices } from './merge.js';

export interface FromGeometryOptions {
  /** How `edit.updateNormals` works on the mesh. */
  normals?: NormalOptions;
  /** A mesh cannot hold morph targets, so a geometry that has some is refused unless you set this. */
  dropMorphTargets?: boolean;
}

const INTEGER_ARRAYS = [Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Uint32Array];

/**
 * Triangles meet where their positions are equal. The round shapes of three.js miss that along their
 * seams, where one side has sin(0) and the other sin(2π), which is 2e-16. This makes both 0.
 */
function closeSeams(positions: NumberArray): void {
  let largest = 0;
  for (let i = 0; i < positions.length; i++) largest = Math.max(largest, Math.abs(positions[i]));
  if (!Number.isFinite(largest)) return;
  for (let i = 0; i < positions.length; i++) {
    if (Math.abs(positions[i]) < 1e-13 * largest) positions[i] = 0;
  }
}

function convertAttribute(
  name: string,
  source: BufferAttribute | InterleavedBufferAttribute,
): Required<AttributeData> {
  const { count, itemSize: size, normalized } = source;
  const holder = 'data' in source ? source.data : source;
  if ('meshPerAttribute' in holder || !('array' in holder)) {
    throw new DynmeshError('BAD_LAYOUT', `${name} is not an array with a value for each vertex`);
  }
  const integers =
    'isFloat16BufferAttribute' in source
      ? undefined
      : INTEGER_ARRAYS.find((type) => source.array instanceof type);
  // A quantised position could not move out of its range. The library reads an unsigned direction
  // otherwise than three.js does, and WebGPURenderer has no format for a lone normalised number.
  const isDirection = name === 'normal' || name === 'tangent';
  const stays =
    integers &&
    name !== 'position' &&
    (!isDirection || (normalized && (integers === Int8Array || integers === Int16Array))) &&
    (!normalized || (size > 1 && integers.BYTES_PER_ELEMENT < 4));
  const array = stays ? new integers(count * size) : new Float32Array(count * size);
  if (stays || source.array instanceof Float32Array) {
    const [offset, stride] = 'data' in source ? [source.offset, source.data.stride] : [0, size];
    copyStrided(array, size, (source.array as NumberArray).subarray(offset), stride, size, count);
  } else {
    const getters = [
      source.getX.bind(source),
      source.getY.bind(source),
      source.getZ.bind(source),
      source.getW.bind(source),
    ];
    for (let i = 0; i < count; i++) {
      for (let k = 0; k < Math.min(size, 4); k++) array[i * size + k] = getters[k](i);
    }
  }
  if (name === 'position') closeSeams(array);
  return { array, size, normalized: Boolean(stays) && normalized };
}

/**
 * Copies a geometry of triangles into a new mesh. Attributes keep their names and mostly their
 * types: positions become floats. Groups become submeshes, with `materialIndex` as the tag. Triangles
 * outside the draw range are left out. Without indices, vertices that are equal in every attribute
 * become one.
 */
export function meshFromGeometry(
  geometry: BufferGeometry,
  options: FromGeometryOptions = {},
): Mesh {
  const morphed = Object.entries<readonly unknown[] | undefined>(geometry.morphAttributes).filter(
    ([, targets]) => targets?.length,
  );
  if (morphed.length > 0 && !options.dropMorphTargets) {
    const names = morphed.map(([name]) => name).join(', ');
    throw new DynmeshError(
      'BAD_LAYOUT',
      `the geometry has morph targets (${names}), which a mesh cannot hold: set dropMorphTargets to go on without them`,
    );
  }
  if (!geometry.hasAttribute('position'))
    throw new DynmeshError('BAD_LAYOUT', 'the geometry has no position');
  const attributes: Record<string, Required<AttributeData>> = {};
  for (const [name, source] of Object.entries(geometry.attributes))
    attributes[name] = convertAttribute(name, source);

  const { index, drawRange } = geometry;
  const total = (index ?? geometry.attributes.position).count;
  const start = Math.min(drawRange.start, total);
  const end = Math.min(start + drawRange.count, total);
  const indices = index
    ? index.array.subarray(start, end)
    : mergeEqualVertices(Object.values(attributes), start, end);
  const within = (place: number): number => Math.min(Math.max(place, start), end) - start;
  const submeshes = geometry.groups.map((group) => ({
    first: within(group.start),
    count: within(group.start + group.count) - within(group.start),
    tag: group.materialIndex,
  }));
  return new Mesh({ attributes, indices, submeshes, normals: { ...options.normals } });
}

/** Copies a mesh into a plain geometry with no spare room, for an exporter say. */
export function geometryFromMesh(mesh: MeshData): BufferGeometry {
  const geometry = new BufferGeometry();
  for (const { name } of mesh.attributes) {
    const { array, size, normalized } = mesh.readStored(name);
    geometry.setAttribute(name, new BufferAttribute(array, size, normalized));
  }
  const indices = mesh.readIndices();
  geometry.setIndex(
    new BufferAttribute(mesh.vertexCount > 0xffff ? indices : new Uint16Array(indices), 1),
  );
  for (const { first, count, tag } of mesh.submeshes) geometry.addGroup(first, count, tag);
  return geometry;
}
