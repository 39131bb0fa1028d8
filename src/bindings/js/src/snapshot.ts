import * as abi from './abi.js';
import { type Bounds, boundsAt, call, Ref } from './call.js';
import {
  type Attribute,
  type AttributeData,
  copyStrided,
  findAttribute,
  storedView,
} from './layout.js';
import { Resource } from './resource.js';
import {
  checkRange,
  indexView,
  type MeasuredSubmesh,
  type Range,
  readValues,
  submeshesAt,
  type Vertices,
} from './values.js';
import { c } from './wasm.js';

/** What a mesh and a snapshot both answer. Every array that they return is a copy, and yours. */
export abstract class MeshData extends Resource {
  /** The position comes first. */
  abstract readonly attributes: readonly Attribute[];

  /** @internal A `dynmesh_snapshot`, which lasts at least until the next commit. */
  abstract get current(): number;

  get #fields(): Ref<keyof typeof abi.snapshot.fields> {
    return new Ref(abi.snapshot, this.current);
  }

  /** Starts at 0, and rises with each commit that changes something. */
  get version(): number {
    return this.#fields.get('version');
  }

  get vertexCount(): number {
    return this.#fields.get('vertex_count');
  }

  get indexCount(): number {
    return this.#fields.get('index_count');
  }

  /** The exact box around every vertex, or zeros if there is none. */
  get bounds(): Bounds {
    return boundsAt(this.#fields.addressOf('bounds'));
  }

  get submeshes(): MeasuredSubmesh[] {
    return submeshesAt(this.#fields.get('submeshes'), this.#fields.get('submesh_count'));
  }

  /** An attribute of some vertices, or of all, as a shader sees it: `size` floats for each. */
  read(name: string, vertices?: Vertices): Float32Array<ArrayBuffer> {
    const source = {
      vertexCount: this.vertexCount,
      stream: (number: number) => this.#fields.get('vertices', number),
      decode: (attribute: number, first: number, count: number, floats: number) =>
        call((error) =>
          c.dynmesh_read_attribute(this.current, attribute, first, count, floats, error),
        ),
    };
    return readValues(source, findAttribute(this.attributes, name), vertices);
  }

  /** All of an attribute in the type that it is stored in, or as floats if no typed array has that. */
  readStored(name: string): Required<AttributeData> {
    const attribute = findAttribute(this.attributes, name);
    const { arrayType, size, normalized } = attribute;
    if (!arrayType) return { array: this.read(name), size, normalized: false };
    const count = this.vertexCount;
    const array = new arrayType(count * size);
    const stored = storedView(attribute, this.#fields.get('vertices', attribute.stream), count);
    copyStrided(array, size, stored.array, stored.stride, size, count);
    return { array, size, normalized };
  }

  /** Triangle t has the indices 3t to 3t + 2. */
  readIndices(range?: Range): Uint32Array<ArrayBuffer> {
    const { first, count } = checkRange(range, this.indexCount, 'indices');
    const format = this.#fields.get('layout.index_format');
    return new Uint32Array(indexView(format, this.#fields.get('indices') + first * format, count));
  }
}

/** One version of a mesh. It never changes, and outlives its mesh. */
export class Snapshot extends MeshData {
  readonly attributes: readonly Attribute[];

  /** Takes the mesh's current version, without copying it. */
  constructor(mesh: MeshData) {
    super('snapshot');
    this.attributes = mesh.attributes;
    this.pointer = c.dynmesh_retain(mesh.current) >>> 0;
  }

  /** @internal */
  get current(): number {
    return this.handle;
  }

  /** @internal */
  protected free(): void {
    c.dynmesh_release(this.pointer);
  }
}
