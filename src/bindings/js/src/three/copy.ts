// The host's side of the library's GPU callbacks. A copy is a set of three.js attributes.
//
// Their arrays are ordinary ones, outside the WebAssembly memory, and always hold the whole mesh. So
// a renderer that has lost its context, or a new one, uploads them as it would any geometry.
import {
  BufferAttribute,
  type BufferAttributeEventMap,
  type BufferGeometry,
  type EventListener,
  InterleavedBuffer,
  InterleavedBufferAttribute,
} from 'three';
import * as abi from '../abi.js';
import { Ref } from '../call.js';
import { type Attribute, copyStrided, type NumberArray, storedView } from '../layout.js';
import { indexView } from '../values.js';
import { heap, type Receiver } from '../wasm.js';

type Buffer = BufferAttribute | InterleavedBuffer;

/** A buffer that is not being drawn collects ranges. Past this many, they become one. */
const MAX_RANGES = 4096;

function markChanged(buffer: Buffer, start: number, count: number): void {
  buffer.addUpdateRange(start, count);
  if (buffer.updateRanges.length > MAX_RANGES) {
    const low = buffer.updateRanges.reduce((least, range) => Math.min(least, range.start), start);
    const high = buffer.updateRanges.reduce(
      (most, range) => Math.max(most, range.start + range.count),
      0,
    );
    buffer.updateRanges.length = 0;
    buffer.addUpdateRange(low, high - low);
  }
  buffer.needsUpdate = true;
}

/** Counts the buffers that renderers make for it, which three.js has no call to tell. */
class CountedAttribute extends BufferAttribute {
  buffers = 0;
  #listened = false;
  #updating = false;

  // WebGPURenderer adds a listener with each buffer.
  override addEventListener<T extends 'dispose'>(
    type: T,
    listener: EventListener<BufferAttributeEventMap[T], T, this>,
  ): void {
    this.buffers++;
    this.#listened = true;
    super.addEventListener(type, listener);
  }

  override clearUpdateRanges(): void {
    this.#updating = !this.#listened;
    super.clearUpdateRanges();
  }

  // WebGLRenderer calls this when it has made a buffer, and when it has sent and cleared the ranges.
  override onUploadCallback = (): void => {
    if (!this.#updating) this.buffers++;
    this.#updating = false;
  };

  forgetBuffers(): void {
    this.buffers = 0;
    this.#listened = this.#updating = false;
  }
}

interface Column {
  source: Attribute;
  attribute: BufferAttribute | InterleavedBufferAttribute;
  buffer: Buffer;
  /** Numbers for each vertex, with padding. */
  width: number;
}

// The usage stays static, since WebGPURenderer uploads a dynamic attribute whole in every frame.
function makeColumn(source: Attribute, capacity: number): Column {
  const { size, normalized } = source;
  const { array: sample } = storedView(source, 0, 0);
  const type = sample.constructor as new (length: number) => NumberArray;
  const bytes = sample.BYTES_PER_ELEMENT;
  // WebGPU wants a stride that is a multiple of 4 bytes. Left to pad one itself, WebGPURenderer
  // copies the whole array at each update.
  const width = size > 1 ? (Math.ceil((size * bytes) / 4) * 4) / bytes : 1;
  const array = new type(capacity * width);
  if (width === size) {
    const attribute = new CountedAttribute(array, size, normalized);
    return { source, attribute, buffer: attribute, width };
  }
  const buffer = new InterleavedBuffer(array, width);
  return {
    source,
    attribute: new InterleavedBufferAttribute(buffer, size, 0, normalized),
    buffer,
    width,
  };
}

export class Copy {
  readonly #columns: Column[];
  readonly #index: BufferAttribute;
  /** Until then no renderer has seen it, so there is nothing to mark as changed. */
  #installed = false;
  /** Every index from here on is 0. */
  #indexEnd = 0;

  constructor(attributes: readonly Attribute[], vertexCapacity: number, indexCapacity: number) {
    this.#columns = attributes.map((source) => makeColumn(source, vertexCapacity));
    // In WebGL, the 16-bit index 0xFFFF ends a strip. An even length keeps ranges 4-byte aligned,
    // and the spare room is whole triangles.
    const length = 6 * Math.ceil(indexCapacity / 6);
    this.#index = new CountedAttribute(
      vertexCapacity > 0xffff ? new Uint32Array(length) : new Uint16Array(length),
      1,
    );
  }

  // WebGPURenderer replaces an array of small integers by one of 32 bits. So these look the array up
  // each time, and copy numbers and not bytes.
  writeVertices(stream: number, first: number, count: number, data: number): void {
    for (const { source, buffer, width } of this.#columns) {
      if (source.stream !== stream) continue;
      const { array, stride } = storedView(source, data, count);
      const to = buffer.array as NumberArray;
      // A dab has dozens of short ranges, so each view that is not made counts.
      if (stride === source.size && width === stride) to.set(array, first * width);
      else copyStrided(to.subarray(first * width), width, array, stride, source.size, count);
      if (this.#installed) markChanged(buffer, first * width, count * width);
    }
  }

  writeIndices(first: number, indices: Uint16Array | Uint32Array): void {
    this.#index.array.set(indices, first);
    this.#indexEnd = Math.max(this.#indexEnd, first + indices.length);
    if (this.#installed) markChanged(this.#index, first, indices.length);
  }

  install(geometry: BufferGeometry): void {
    for (const { source, attribute } of this.#columns)
      geometry.setAttribute(source.name, attribute);
    geometry.setIndex(this.#index);
    this.#installed = true;
  }

  get #counted(): CountedAttribute[] {
    return [this.#index, ...this.#columns.map(({ buffer }) => buffer)].filter(
      (buffer) => buffer instanceof CountedAttribute,
    );
  }

  /** Whether several renderers hold it. The first to draw clears the update ranges, so the rest would miss edits. */
  get shared(): boolean {
    return this.#counted.some(({ buffers }) => buffers > 1);
  }

  /** Call this when renderers have freed their buffers. They will make new ones from whole arrays. */
  released(): void {
    for (const attribute of this.#counted) attribute.forgetBuffers();
  }

  /** Hides the spare room from whatever loops over the geometry, such as an exporter. */
  setCounts(vertexCount: number, indexCount: number): void {
    for (const { buffer } of this.#columns) (buffer as { count: number }).count = vertexCount;
    (this.#index as { count: number }).count = indexCount;
    // Some code reads the whole array. To that, a removed triangle becomes one with no area.
    if (indexCount < this.#indexEnd) {
      this.#index.array.fill(0, indexCount, this.#indexEnd);
      if (this.#installed) markChanged(this.#index, indexCount, this.#indexEnd - indexCount);
    }
    this.#indexEnd = indexCount;
  }
}

/** The copies of one mesh, by the handles that C knows them by. */
export class Host implements Receiver {
  readonly copies = new Map<number, Copy>();
  /** What a callback threw. */
  failure: unknown;
  #lastHandle = 0;

  constructor(private readonly attributes: readonly Attribute[]) {}

  #guarded(work: () => void): number {
    try {
      work();
      return abi.OK;
    } catch (error) {
      this.failure = error;
      return abi.HOST_FAILED;
    }
  }

  createCopy(pointer: number, handle: number): number {
    return this.#guarded(() => {
      const args = new Ref(abi.gpu_create_args, pointer);
      this.copies.set(
        ++this.#lastHandle,
        new Copy(this.attributes, args.get('vertex_capacity'), args.get('index_capacity')),
      );
      heap().setUint32(handle, this.#lastHandle, true);
    });
  }

  writeCopy(pointer: number): number {
    return this.#guarded(() => {
      const args = new Ref(abi.gpu_write_args, pointer);
      const copy = this.copies.get(args.get('handle'));
      const format = new Ref(abi.layout, args.get('layout')).get('index_format');
      for (let i = 0, ranges = args.get('range_count'); i < ranges; i++) {
        const range = new Ref(abi.gpu_range, args.get('ranges'), i);
        const array = range.get('array');
        const first = range.get('first');
        const count = range.get('count');
        const data = range.get('data');
        if (array === abi.INDICES) copy?.writeIndices(first, indexView(format, data, count));
        else copy?.writeVertices(array, first, count, data);
      }
    });
  }

  destroyCopy(pointer: number): void {
    this.copies.delete(new Ref(abi.gpu_destroy_args, pointer).get('handle'));
  }
}
