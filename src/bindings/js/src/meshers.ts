// From an array of blocks, distances or heights to a mesh.
import * as abi from './abi.js';
import {
  type BoundsLike,
  call,
  make,
  makeAll,
  makeBounds,
  Ref,
  vec3,
  type Vec3Like,
  whole,
} from './call.js';
import type { Edit } from './edit.js';
import { DynmeshError } from './error.js';
import { type Attributes, type NumberArray, typeOf } from './layout.js';
import { Mesh } from './mesh.js';
import { c, copyIn } from './wasm.js';

/** In every array of samples x runs fastest, then y, then z. The mesh starts at the origin. */
export interface GridOptions {
  /** Of one cell, in the mesh's units. Default: 1. */
  cellSize?: number;
  /** With 1, each array has a layer of the neighbours' samples on every side, and chunks match. */
  margin?: 0 | 1;
  /**
   * The level of detail: at level n, one cell stands for 2^n along each axis. Beside chunks of other
   * levels, give all 27, with x running fastest and this chunk in the middle.
   */
  level?: number | ArrayLike<number>;
  /** A mesh to replace the content of, with whatever attributes it has. Default: a new mesh. */
  into?: Mesh;
}

export interface BlocksOptions extends GridOptions {
  cells: Vec3Like;
  /** An id for each cell, where 0 is air. */
  blocks: Uint8Array | Uint16Array;
  /** By id, so the first is not used. Default: every block is opaque, and its material is its id. */
  kinds?: readonly { material: number; transparent?: boolean }[];
  /** Works out ambient occlusion. */
  occlusion?: boolean;
}

export type Samples = Float32Array | Int8Array | Uint8Array | Int16Array | Uint16Array;

export interface VolumeOptions extends GridOptions {
  cells: Vec3Like;
  /** A sample at each corner of a cell. Those below `threshold` are solid. A signed distance is best. */
  field: Samples;
  threshold?: number;
  /** The material at each corner. Their weights go to `color`, then to `color1`, four in each. */
  materials?: Uint8Array;
}

export interface HeightfieldOptions extends GridOptions {
  /** Along x and z. */
  cells: readonly [number, number];
  /** A sample at each corner of a cell. */
  heights: Samples;
  heightScale?: number;
  /** A sample for each cell, which is left out unless that is 0. */
  holes?: Uint8Array;
}

function fillCells(
  pointer: number,
  counts: ArrayLike<number>,
  { cellSize, level = 0 }: GridOptions,
): void {
  const levels = typeof level === 'number' ? new Array<number>(27).fill(level) : level;
  if (levels.length !== 27)
    throw new DynmeshError('BAD_ARGUMENT', `give one level or 27, not ${levels.length}`);
  const bytes = Uint8Array.from(levels, (each) => whole(each, 'a level', 256));
  new Ref(abi.cells, pointer).set({ counts, size: cellSize, levels: copyIn(bytes), widen: true });
}

function fillSamples(
  pointer: number,
  name: string,
  array: NumberArray,
  each: 'cell' | 'corner',
  { cells, margin = 0 }: BlocksOptions | VolumeOptions | HeightfieldOptions,
): void {
  const type = typeOf(name, array);
  const counts = 'x' in cells ? vec3(cells) : Array.from(cells);
  const extra = 2 * whole(margin, 'margin') + (each === 'corner' ? 1 : 0);
  const sides = counts.map((count) => count + extra);
  const needed = sides.reduce((product, side) => product * side);
  if (array.length !== needed) {
    throw new DynmeshError(
      'BAD_ARGUMENT',
      `${name} has ${array.length} samples, and needs ${needed}: ${sides.join(' x ')}, ` +
        `which is one for each ${each}, with a margin of ${margin}`,
    );
  }
  new Ref(abi.samples, pointer).set({
    type,
    data: copyIn(array),
    size: array.byteLength,
    margin,
  });
}

function build(
  into: Mesh | undefined,
  extra: Attributes,
  fill: (edit: Edit, error: number) => number,
): Mesh {
  const mesh =
    into ??
    new Mesh({
      attributes: { position: new Float32Array(), normal: new Float32Array(), ...extra },
    });
  try {
    mesh.rebuild((edit) => call((error) => fill(edit, error)));
    return mesh;
  } catch (error) {
    if (!into) mesh.dispose();
    throw error;
  }
}

/**
 * Meshes the visible faces, merged into rectangles. Submesh 0 is opaque, and 1 is transparent. A new
 * mesh has `normal`, a `uv` that repeats on each block, and `custom`: the material, the face (0 to 5
 * for -x, +x, -y, +y, -z, +z) and the occlusion (0 to 3).
 */
export function meshBlocks(options: BlocksOptions): Mesh {
  const extra = { uv: new Float32Array(), custom: { array: new Float32Array(), size: 3 } };
  return build(options.into, extra, (edit, error) => {
    const kinds = options.kinds?.map(({ material, transparent }) => ({ material, transparent }));
    const desc = make(abi.blocks_desc, {
      kinds: kinds && makeAll(abi.block_kind, kinds),
      kind_count: kinds?.length,
      occlusion: options.occlusion,
    });
    fillCells(desc.addressOf('cells'), vec3(options.cells), options);
    fillSamples(desc.addressOf('blocks'), 'blocks', options.blocks, 'cell', options);
    return c.dynmesh_mesh_blocks(edit.handle, desc.pointer, error);
  });
}

/**
 * Meshes the smooth surface between solid and air. A new mesh has `normal`, and with `materials` a
 * `color` for the first four. For more, give a mesh with more colours as `into`.
 */
export function meshVolume(options: VolumeOptions): Mesh {
  const { materials } = options;
  return build(
    options.into,
    materials ? { color: { array: new Uint8Array(), normalized: true } } : {},
    (edit, error) => {
      const desc = make(abi.volume_desc, { threshold: options.threshold });
      fillCells(desc.addressOf('cells'), vec3(options.cells), options);
      fillSamples(desc.addressOf('field'), 'field', options.field, 'corner', options);
      if (materials)
        fillSamples(desc.addressOf('materials'), 'materials', materials, 'corner', options);
      return c.dynmesh_mesh_volume(edit.handle, desc.pointer, error);
    },
  );
}

function makeHeightfield(options: HeightfieldOptions): number {
  const desc = make(abi.heightfield_desc, { height_scale: options.heightScale });
  fillCells(desc.addressOf('cells'), [options.cells[0], 0, options.cells[1]], options);
  fillSamples(desc.addressOf('heights'), 'heights', options.heights, 'corner', options);
  if (options.holes) fillSamples(desc.addressOf('holes'), 'holes', options.holes, 'cell', options);
  return desc.pointer;
}

/** A new mesh has `normal`, and a `uv` that runs from 0 to 1 across it. */
export function meshHeightfield(options: HeightfieldOptions): Mesh {
  return build(options.into, { uv: new Float32Array() }, (edit, error) =>
    c.dynmesh_mesh_heightfield(edit.handle, makeHeightfield(options), error),
  );
}

/**
 * Brings a mesh from `meshHeightfield` up to date after the samples in `region` have changed. It
 * rewrites only the vertices near them, unless a hole has opened or closed.
 */
export function amendHeightfield(
  mesh: Mesh,
  options: Omit<HeightfieldOptions, 'into'>,
  region: BoundsLike,
): void {
  const amended = mesh.edit((edit) =>
    call(
      (error) =>
        c.dynmesh_amend_heightfield(
          edit.handle,
          makeHeightfield(options),
          makeBounds(region),
          error,
        ),
      abi.NEEDS_REBUILD,
    ),
  );
  if (!amended) meshHeightfield({ ...options, into: mesh });
}
