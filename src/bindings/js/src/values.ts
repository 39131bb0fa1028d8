// Copying values out of the arrays of a snapshot or an edit.
import * as abi from './abi.js';
import { type Bounds, boundsAt, isObject, makeAll, Ref, whole, wholes } from './call.js';
import { DynmeshError } from './error.js';
import { type Attribute, copyStrided, storedView } from './layout.js';
import { scoped, scratch, view } from './wasm.js';

export interface Range {
  first: number;
  count: number;
}

/** Some vertices: a list of their numbers in any order, or a range. */
export type Vertices = ArrayLike<number> | Range;

/** Triangles that are drawn together, as a three.js group. `first` and `count` are in indices. */
export interface Submesh extends Range {
  /** Yours: a material, say. Default: 0. */
  tag?: number;
}

export interface MeasuredSubmesh extends Required<Submesh> {
  bounds: Bounds;
}

export function checkRange(range: Range | undefined, total: number, noun: string): Range {
  const { first, count } = range ?? { first: 0, count: total };
  if (whole(first, 'first') + whole(count, 'count') > total) {
    throw new DynmeshError(
      'BAD_ARGUMENT',
      `${count} ${noun} from number ${first} do not fit in a mesh of ${total}`,
      first,
    );
  }
  return { first, count };
}

/** Vertices that are known to be in the mesh. With a list, `first` is 0. */
export interface Selection extends Range {
  list?: Uint32Array;
}

export function select(vertices: Vertices | undefined, total: number): Selection {
  const fits = isObject(vertices) && ('length' in vertices || 'count' in vertices);
  if (vertices !== undefined && !fits) {
    throw new DynmeshError(
      'BAD_ARGUMENT',
      'vertices are an array of numbers, such as [3], or a range { first, count }',
    );
  }
  if (!vertices || !('length' in vertices)) return checkRange(vertices, total, 'vertices');
  const list = wholes(vertices, 'vertices');
  for (let i = 0; i < list.length; i++) {
    const vertex = list[i];
    if (vertex >= total)
      throw new DynmeshError(
        'BAD_ARGUMENT',
        `vertex ${vertex} is not in a mesh of ${total}`,
        vertex,
      );
  }
  return { first: 0, count: list.length, list };
}

/** Calls `visit` for each run of consecutive vertices, with scratch memory for four floats each. */
export function eachRun(
  selection: Selection,
  visit: (first: number, count: number, done: number, floats: number) => void,
): void {
  const LONGEST = 1024;
  const { first, count, list } = selection;
  scoped(() => {
    const floats = scratch(16 * LONGEST);
    for (let done = 0; done < count;) {
      const run = list ? 1 : Math.min(LONGEST, count - done);
      visit(list ? list[done] : first + done, run, done, floats);
      done += run;
    }
  });
}

// These two see only floats, and have no short inner loop, which makes them much quicker.
function gather(
  to: Float32Array,
  from: Float32Array,
  stride: number,
  size: number,
  list: Uint32Array,
): void {
  for (let i = 0, at = 0; i < list.length; i++, at += size) {
    const vertex = list[i] * stride;
    to[at] = from[vertex];
    if (size > 1) to[at + 1] = from[vertex + 1];
    if (size > 2) to[at + 2] = from[vertex + 2];
    if (size > 3) to[at + 3] = from[vertex + 3];
  }
}

export function scatter(
  to: Float32Array,
  from: Float32Array,
  stride: number,
  size: number,
  list: Uint32Array,
): void {
  for (let i = 0, at = 0; i < list.length; i++, at += size) {
    const vertex = list[i] * stride;
    to[vertex] = from[at];
    if (size > 1) to[vertex + 1] = from[at + 1];
    if (size > 2) to[vertex + 2] = from[at + 2];
    if (size > 3) to[vertex + 3] = from[at + 3];
  }
}

export interface Source {
  vertexCount: number;
  /** The address of vertex 0. */
  stream(number: number): number;
  decode(attribute: number, first: number, count: number, floats: number): void;
}

export function readValues(
  source: Source,
  attribute: Attribute,
  vertices: Vertices | undefined,
): Float32Array<ArrayBuffer> {
  const selection = select(vertices, source.vertexCount);
  const { first, count, list } = selection;
  const { size } = attribute;
  const values = new Float32Array(count * size);
  if (count === 0) return values;
  if (attribute.arrayType !== Float32Array) {
    eachRun(selection, (from, run, done, floats) => {
      source.decode(attribute.number, from, run, floats);
      copyStrided(
        values.subarray(done * size),
        size,
        view(Float32Array, floats, run * 4),
        4,
        size,
        run,
      );
    });
    return values;
  }
  const { array, stride } = storedView(
    attribute,
    source.stream(attribute.stream),
    source.vertexCount,
  );
  if (list) {
    gather(values, array as Float32Array, stride, size, list);
  } else {
    copyStrided(values, size, array.subarray(first * stride), stride, size, count);
  }
  return values;
}

/** `format` is the size of one index in bytes. */
export function indexView(
  format: number,
  pointer: number,
  count: number,
): Uint16Array | Uint32Array {
  return format === abi.INDEX_16
    ? view(Uint16Array, pointer, count)
    : view(Uint32Array, pointer, count);
}

export function makeSubmeshes(submeshes: readonly Submesh[]): number {
  return makeAll(
    abi.submesh,
    submeshes.map(({ first, count, tag }) => ({ first, count, tag })),
  );
}

export function submeshesAt(pointer: number, count: number): MeasuredSubmesh[] {
  return Array.from({ length: count }, (_, i) => {
    const submesh = new Ref(abi.submesh, pointer, i);
    return {
      first: submesh.get('first'),
      count: submesh.get('count'),
      tag: submesh.get('tag'),
      bounds: boundsAt(submesh.addressOf('bounds')),
    };
  });
}
