// Passing structs to C, reading them back, and turning a status into an exception.
import * as abi from './abi.js';
import { DynmeshError, type Status } from './error.js';
import { c, copyIn, heap, scoped, scratch, text, zeroed } from './wasm.js';

/** A point or a direction: three numbers in an array, or an object such as a three.js Vector3. */
export type Vec3Like =
  ArrayLike<number> | { readonly x: number; readonly y: number; readonly z: number };
export type Vec3 = [number, number, number];

/** One vertex's value, such as a three.js Vector2, Vector3, Vector4 or Color. */
export type VectorLike =
  | ArrayLike<number>
  | { readonly x: number; readonly y: number; readonly z?: number; readonly w?: number }
  | { readonly r: number; readonly g: number; readonly b: number };

/** Numbers end to end, one vector, or a list of vectors. */
export type Vectors = VectorLike | readonly VectorLike[];

export interface Bounds {
  min: Vec3;
  max: Vec3;
}

export interface BoundsLike {
  min: Vec3Like;
  max: Vec3Like;
}

export const FLT_MAX = 3.4028234663852886e38;
export const FLT_MIN = 2 ** -126;

type Kind = 'u8' | 'u16' | 'u32' | 'u64' | 'f32' | 'f64' | 'struct';
const SIZES = { u8: 1, u16: 2, u32: 4, u64: 8, f32: 4, f64: 8, struct: 0 };

interface Struct<Name extends string> {
  size: number;
  fields: Record<Name, readonly [offset: number, kind: Kind, length: number]>;
}

/** A field that is left out, or undefined, keeps its zero. */
export type Values<Name extends string> = Partial<
  Record<Name, number | boolean | ArrayLike<number> | undefined>
>;

/** Refuses what would wrap round or lose its fraction on the way to C. */
export function whole(value: number, name: string, limit = 2 ** 32): number {
  if (!Number.isInteger(value) || value < 0 || value >= limit) {
    throw new DynmeshError(
      'BAD_ARGUMENT',
      `${name} is ${value}, not a whole number from 0 to ${limit - 1}`,
    );
  }
  return value;
}

export function wholes(values: ArrayLike<number>, name: string): Uint32Array {
  if (values instanceof Uint32Array) return values;
  if (values instanceof Uint16Array || values instanceof Uint8Array) return new Uint32Array(values);
  if (!isList(values))
    throw new DynmeshError('BAD_ARGUMENT', `${name} must be an array, even of one number`);
  const array = new Uint32Array(whole(values.length, `the length of ${name}`));
  for (let i = 0; i < array.length; i++) {
    array[i] = values[i];
    if (array[i] !== values[i]) {
      throw new DynmeshError(
        'BAD_ARGUMENT',
        `${name}[${i}] is ${values[i]}, not a whole number of 32 bits`,
        i,
      );
    }
  }
  return array;
}

export function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

/** Vectors of three.js have a method called `length`, so having one does not make a list. */
export function isList(value: unknown): value is ArrayLike<unknown> {
  return isObject(value) && typeof (value as { length?: unknown }).length === 'number';
}

function components(value: unknown, size: number, name: string): ArrayLike<number> {
  let numbers: ArrayLike<unknown> = [];
  if (isList(value)) {
    numbers = value;
  } else if (isObject(value)) {
    const { x, y, z, w, r, g, b } = value as Record<string, unknown>;
    numbers = (x === undefined ? [r, g, b] : [x, y, z, w]).filter((each) => each !== undefined);
  }
  let found = 0;
  for (let i = 0; i < numbers.length; i++) if (typeof numbers[i] === 'number') found++;
  if (found !== size || numbers.length !== size)
    throw new DynmeshError('BAD_ARGUMENT', `${name} has ${size} numbers, not ${found}`);
  return numbers as ArrayLike<number>;
}

export function vec3(value: Vec3Like): Vec3 {
  const numbers = components(value, 3, 'a vector');
  return [numbers[0], numbers[1], numbers[2]];
}

/** Lays vectors of `size` numbers end to end, unless they are so already. */
export function flatten(values: Vectors, size: number, name: string): ArrayLike<number> {
  const given: unknown = values;
  if (!isList(given)) return components(given, size, `a vector for ${name}`);
  if (!isObject(given[0])) return given as ArrayLike<number>;
  const flat = new Float64Array(given.length * size);
  for (let i = 0; i < given.length; i++)
    flat.set(components(given[i], size, `a vector for ${name}`), i * size);
  return flat;
}

/** How many items of `size` numbers an array holds. */
export function itemsIn(array: ArrayLike<number>, size: number, name: string): number {
  if (array.length % size !== 0) {
    throw new DynmeshError(
      'BAD_COUNT',
      `${name} has ${array.length} numbers, which is not a multiple of ${size}`,
    );
  }
  return array.length / size;
}

export function optional(number: number): number | undefined {
  return number === abi.NONE ? undefined : number;
}

function store(kind: Kind, pointer: number, value: number, name: string): void {
  if (kind === 'f32') heap().setFloat32(pointer, value, true);
  else if (kind === 'u32') heap().setUint32(pointer, whole(value, name), true);
  else if (kind === 'u16') heap().setUint16(pointer, whole(value, name, 2 ** 16), true);
  else if (kind === 'u8') heap().setUint8(pointer, whole(value, name, 2 ** 8));
  else throw new TypeError(`${name} is of a kind that cannot be written`);
}

/** A C struct in the WebAssembly memory. */
export class Ref<Name extends string> {
  readonly pointer: number;

  constructor(
    private readonly struct: Struct<Name>,
    pointer: number,
    /** Its place, if the pointer is to an array. */
    index = 0,
  ) {
    this.pointer = (pointer >>> 0) + index * struct.size;
  }

  addressOf(name: Name): number {
    return this.pointer + this.struct.fields[name][0];
  }

  get(name: Name, index = 0): number {
    // Every call reads many fields, and unpacking the pair would take longer than the read.
    const field = this.struct.fields[name];
    const kind = field[1];
    if (kind === 'u32') return heap().getUint32(this.pointer + field[0] + 4 * index, true);
    const pointer = this.pointer + field[0] + index * SIZES[kind];
    if (kind === 'f32') return heap().getFloat32(pointer, true);
    if (kind === 'f64') return heap().getFloat64(pointer, true);
    if (kind === 'u64') return Number(heap().getBigUint64(pointer, true));
    return kind === 'u16' ? heap().getUint16(pointer, true) : heap().getUint8(pointer);
  }

  vec3(name: Name): Vec3 {
    return [this.get(name, 0), this.get(name, 1), this.get(name, 2)];
  }

  set(values: Values<Name>): this {
    for (const name in values) {
      const value: Values<Name>[Name] = values[name];
      const [offset, kind, length] = this.struct.fields[name];
      if (typeof value === 'object') {
        for (let i = 0; i < Math.min(length, value.length); i++)
          store(kind, this.pointer + offset + i * SIZES[kind], value[i], name);
      } else if (value !== undefined) {
        store(kind, this.pointer + offset, Number(value), name);
      }
    }
    return this;
  }
}

/** A zeroed struct in scratch memory. */
export function make<Name extends string>(
  struct: Struct<Name>,
  values: NoInfer<Values<Name>> = {},
): Ref<Name> {
  return new Ref(struct, zeroed(struct.size)).set(values);
}

/** An array of structs in scratch memory. Returns its address. */
export function makeAll<Name extends string>(
  struct: Struct<Name>,
  items: readonly NoInfer<Values<Name>>[],
): number {
  const pointer = zeroed(struct.size * items.length);
  items.forEach((values, i) => new Ref(struct, pointer, i).set(values));
  return pointer;
}

export function boundsAt(pointer: number): Bounds {
  const bounds = new Ref(abi.bounds, pointer);
  return { min: bounds.vec3('min'), max: bounds.vec3('max') };
}

export function makeVector(vector: Vec3Like): number {
  return copyIn(new Float32Array(vec3(vector)));
}

export function makeBounds(bounds: BoundsLike): number {
  return make(abi.bounds, { min: vec3(bounds.min), max: vec3(bounds.max) }).pointer;
}

/**
 * Makes a call that takes a `dynmesh_error`, with scratch memory for its arguments, and throws if
 * it fails. For the status `harmless` it returns false instead.
 */
export function call(work: (error: number) => number, harmless?: number): boolean {
  return scoped(() => {
    const error = new Ref(abi.error, scratch(abi.error.size));
    const status = work(error.pointer);
    if (status === abi.OK || status === harmless) return status === abi.OK;
    throw new DynmeshError(
      text(c.dynmesh_status_name(status)).replace('DYNMESH_', '') as Status,
      text(error.addressOf('message')),
      optional(error.get('element')),
      optional(error.get('item')),
    );
  });
}

/** As `call`, for one whose result is a handle or a count. */
export function callFor(work: (result: number, error: number) => number): number {
  return scoped(() => {
    const result = scratch(4);
    call((error) => work(result, error));
    return heap().getUint32(result, true);
  });
}
