// Named attributes in typed arrays, and the C layout that holds them.
import * as abi from './abi.js';
import { itemsIn, Ref, whole } from './call.js';
import { DynmeshError } from './error.js';
import { type ArrayType, view, zeroed } from './wasm.js';

export type NumberArray =
  Float32Array | Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array;

/** An attribute's values for every vertex, in the type that they are stored in. */
export interface AttributeData {
  array: NumberArray;
  /** Numbers for each vertex, 1 to 4. Default: 3 for position and normal, 2 for a uv, else 4. */
  size?: number;
  /** Integers of 8 or 16 bits that read as 0 to 1, or as -1 to 1 if they are signed. */
  normalized?: boolean;
}

/**
 * The names are those of three.js. `position`, `normal`, `tangent`, `color`, `uv`, `skinIndex` and
 * `skinWeight` have their usual meanings, also with a number after them. Other names are yours.
 */
export type Attributes = Record<string, NumberArray | AttributeData>;

export interface Attribute {
  readonly name: string;
  readonly size: number;
  readonly normalized: boolean;
  /** @internal Its place in the C layout. */
  readonly number: number;
  /** @internal Undefined for what only C can decode: halves, packed types and scaled positions. */
  readonly arrayType: ArrayType<NumberArray> | undefined;
  /** @internal */
  readonly stream: number;
  /** @internal In bytes. */
  readonly offset: number;
  /** @internal In bytes. */
  readonly stride: number;
}

const TYPES: readonly [type: number, arrayType: ArrayType<NumberArray>, normalized: boolean][] = [
  [abi.FLOAT32, Float32Array, false],
  [abi.INT8, Int8Array, false],
  [abi.UINT8, Uint8Array, false],
  [abi.INT16, Int16Array, false],
  [abi.UINT16, Uint16Array, false],
  [abi.INT32, Int32Array, false],
  [abi.UINT32, Uint32Array, false],
  [abi.SNORM8, Int8Array, true],
  [abi.UNORM8, Uint8Array, true],
  [abi.SNORM16, Int16Array, true],
  [abi.UNORM16, Uint16Array, true],
];

const SEMANTICS = new Map<string, number>([
  ['normal', abi.NORMAL],
  ['tangent', abi.TANGENT],
  ['color', abi.COLOR],
  ['uv', abi.TEXCOORD],
  ['skinIndex', abi.JOINTS],
  ['skinWeight', abi.WEIGHTS],
  ['custom', abi.CUSTOM],
  // As GLTFLoader names the sets that three.js has no name for.
  ['texcoord', abi.TEXCOORD],
  ['joints', abi.JOINTS],
  ['weights', abi.WEIGHTS],
]);

function parseName(name: string): { semantic: number; set: number } {
  const semantic = SEMANTICS.get(name.replace(/_?\d+$/, ''));
  return semantic
    ? { semantic, set: Number(/\d*$/.exec(name)?.[0]) }
    : { semantic: abi.CUSTOM, set: Infinity };
}

/** In C's order. It takes the first attribute of a kind as the main one, so `uv` precedes `uv1`. */
function besidePosition(names: readonly string[]): string[] {
  const rank = (name: string): number => Math.min(parseName(name).set, 1e6);
  return names.filter((name) => name !== 'position').sort((a, b) => rank(a) - rank(b));
}

/** Names attributes that have these meanings. A kind takes the given names of that kind, if any. */
function nameEach(semantics: readonly number[], given: readonly string[]): string[] {
  const stemOf = (semantic: number): string =>
    [...SEMANTICS].find((entry) => entry[1] === semantic)?.[0] ?? 'custom';
  const stems = semantics.map(stemOf);
  const sets = stems.map((stem, i) => stems.slice(0, i).filter((each) => each === stem).length);
  const usual = stems.map((stem, i) => stem + (sets[i] ? String(sets[i]) : ''));
  const kinds = new Map<string, string[]>();
  for (const name of besidePosition([...new Set(given)])) {
    const stem = stemOf(parseName(name).semantic);
    kinds.set(stem, [...(kinds.get(stem) ?? []), name]);
  }
  for (const [stem, names] of kinds) {
    const count = stems.filter((each) => each === stem).length;
    if (count === names.length) continue;
    throw new DynmeshError(
      'BAD_LAYOUT',
      `names has ${names.length} of the kind ${stem} (${names.join(', ')}), and must have all ` +
        `${count} or none: the mesh holds ${['position', ...usual].join(', ')}`,
    );
  }
  return stems.map((stem, i) => kinds.get(stem)?.[sets[i]] ?? usual[i]);
}

/** @internal */
export function typeOf(name: string, array: NumberArray, normalized = false): number {
  const found = TYPES.find((row) => array instanceof row[1] && row[2] === normalized);
  if (found) return found[0];
  const kinds = normalized
    ? 'a typed array of 8-bit or 16-bit integers'
    : 'a Float32Array or a typed array of integers';
  throw new DynmeshError('BAD_LAYOUT', `${name} must be ${kinds}`);
}

/** @internal Copies `size` numbers of each of `count` vertices. Strides are in numbers. */
export function copyStrided(
  to: NumberArray,
  toStride: number,
  from: NumberArray,
  fromStride: number,
  size: number,
  count: number,
): void {
  if (toStride === size && fromStride === size) {
    to.set(from.subarray(0, count * size));
    return;
  }
  for (let i = 0; i < count; i++) {
    for (let k = 0; k < size; k++) to[i * toStride + k] = from[i * fromStride + k];
  }
}

/** @internal An attribute as it is stored, from the vertex at `vertices` to the end of `count`. */
export function storedView(
  attribute: Attribute,
  vertices: number,
  count: number,
): { array: NumberArray; stride: number } {
  const { arrayType, offset, stride } = attribute;
  if (!arrayType)
    throw new DynmeshError(
      'BAD_LAYOUT',
      `${attribute.name} is stored in a way that no typed array holds`,
    );
  const length = count && (count * stride - offset) / arrayType.BYTES_PER_ELEMENT;
  return {
    array: view(arrayType, vertices + offset, length),
    stride: stride / arrayType.BYTES_PER_ELEMENT,
  };
}

/** @internal Fills the layout and the vertices of a `dynmesh_desc`. Returns the names in C's order. */
export function describe(descPointer: number, given: Attributes): string[] {
  if (!('position' in given))
    throw new DynmeshError('BAD_LAYOUT', 'a mesh needs an attribute called position');
  const others = besidePosition(Object.keys(given));
  const names = ['position', ...others];
  if (others.length > abi.MAX_ATTRIBUTES) {
    throw new DynmeshError(
      'BAD_LAYOUT',
      `a mesh holds ${abi.MAX_ATTRIBUTES} attributes beside its position, not ${others.length}`,
    );
  }
  // An edit copies and uploads only the streams that it writes, so attributes share one only when
  // there are no more.
  const strides = new Array<number>(Math.min(names.length, abi.MAX_STREAMS)).fill(0);
  const placed = names.map((name, i) => {
    const value = given[name];
    const data: AttributeData = 'array' in value ? value : { array: value };
    const { semantic } = parseName(name);
    const usual = i === 0 || semantic === abi.NORMAL ? 3 : semantic === abi.TEXCOORD ? 2 : 4;
    const size = whole(data.size ?? usual, `the size of ${name}`);
    if (size < 1 || size > 4)
      throw new DynmeshError('BAD_LAYOUT', `${name} has a size of ${size}, not 1 to 4`);
    const type = typeOf(name, data.array, data.normalized);
    const stream = Math.min(i, abi.MAX_STREAMS - 1);
    const offset = strides[stream];
    strides[stream] += Math.ceil((size * data.array.BYTES_PER_ELEMENT) / 4) * 4;
    return {
      array: data.array,
      count: itemsIn(data.array, size, name),
      semantic,
      fields: { type, components: size, stream, offset },
    };
  });
  const count = placed[0].count;
  const wrong = placed.findIndex((each) => each.count !== count);
  if (wrong >= 0) {
    throw new DynmeshError(
      'BAD_COUNT',
      `${names[wrong]} has ${placed[wrong].count} vertices, and position has ${count}`,
    );
  }
  const vertices = strides.map((stride) => zeroed(stride * count));
  const desc = new Ref(abi.desc, descPointer).set({
    'layout.strides': strides,
    vertices,
    vertex_count: count,
  });
  placed.forEach(({ semantic, fields }, i) => {
    if (i === 0) new Ref(abi.position, desc.addressOf('layout.position')).set(fields);
    else
      new Ref(abi.attribute, desc.addressOf('layout.attributes'), i - 1).set({
        semantic,
        ...fields,
      });
  });
  readLayout(desc.addressOf('layout'), names).forEach((attribute, i) => {
    const { array, stride } = storedView(attribute, vertices[attribute.stream], count);
    copyStrided(array, stride, placed[i].array, attribute.size, attribute.size, count);
  });
  return names;
}

/** @internal The position comes first. What `names` leaves out is named after its meaning. */
export function readLayout(pointer: number, names: readonly string[] = []): readonly Attribute[] {
  const layout = new Ref(abi.layout, pointer);
  const read = (
    ref: Pick<Ref<'type' | 'components' | 'stream' | 'offset'>, 'get'>,
    name: string,
    number: number,
    plain = true,
  ): Attribute => {
    const type = TYPES.find((row) => row[0] === ref.get('type'));
    return Object.freeze({
      name,
      size: ref.get('components'),
      normalized: type?.[2] ?? false,
      number,
      arrayType: plain ? type?.[1] : undefined,
      stream: ref.get('stream'),
      offset: ref.get('offset'),
      stride: layout.get('strides', ref.get('stream')),
    });
  };
  const position = new Ref(abi.position, layout.addressOf('position'));
  const plain =
    position.vec3('scale').every((scale) => (scale || 1) === 1) &&
    position.vec3('bias').every((bias) => bias === 0);
  const attributes = [read(position, 'position', abi.POSITION, plain)];
  const others = Array.from(
    { length: abi.MAX_ATTRIBUTES },
    (_, i) => new Ref(abi.attribute, layout.addressOf('attributes'), i),
  ).filter((attribute) => attribute.get('semantic'));
  const semantics = others.map((attribute) => attribute.get('semantic'));
  nameEach(semantics, names).forEach((name, i) => attributes.push(read(others[i], name, i)));
  return Object.freeze(attributes);
}

/** @internal */
export function findAttribute(attributes: readonly Attribute[], name: string): Attribute {
  const found = attributes.find((attribute) => attribute.name === name);
  if (found) return found;
  throw new DynmeshError(
    'BAD_ARGUMENT',
    `the mesh has no ${name}, only ${attributes.map((each) => each.name).join(', ')}`,
  );
}
