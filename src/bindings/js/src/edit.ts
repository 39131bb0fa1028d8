import * as abi from './abi.js';
import {
  call,
  callFor,
  flatten,
  itemsIn,
  make,
  Ref,
  type Vectors,
  whole,
  wholes,
} from './call.js';
import { DynmeshError } from './error.js';
import { type Attribute, copyStrided, findAttribute, storedView } from './layout.js';
import type { Mesh } from './mesh.js';
import { callEach } from './resource.js';
import { type Caps, makeCaps, makeShape, type Shape } from './shapes.js';
import { Surface } from './surface.js';
import { Topology } from './topology.js';
import {
  checkRange,
  eachRun,
  indexView,
  makeSubmeshes,
  type Range,
  readValues,
  scatter,
  select,
  type Submesh,
  submeshesAt,
  type Vertices,
} from './values.js';
import { c, copyIn, heap, scoped, scratch, view } from './wasm.js';

/** Anything but a promise. */
export type Synchronous<T> = T & (T extends PromiseLike<unknown> ? never : unknown);

/** One attribute of an edit, a vertex at a time. Every access is checked, so it cannot go stale. */
export interface AttributeView {
  get(vertex: number): Float32Array<ArrayBuffer>;
  set(vertex: number, value: Vectors): void;
}

export interface UpdateNormalsOptions {
  /** Recomputes every normal, and not only those that are out of date. */
  all?: boolean;
  /** Nine numbers for each triangle of the neighbouring chunks that touches this mesh. */
  border?: Vectors;
}

export interface Carved {
  changed: boolean;
  trianglesRemoved: number;
  trianglesAdded: number;
}

/** Refuses values that the attribute would silently store as something else. */
function toFloats(
  attribute: Attribute,
  values: ArrayLike<number>,
  vertexAt: (i: number) => number,
): Float32Array {
  const floats = values instanceof Float32Array ? values : Float32Array.from(values);
  const exact = attribute.arrayType === Int32Array || attribute.arrayType === Uint32Array;
  for (let i = 0; i < floats.length; i++) {
    if (Number.isFinite(floats[i]) && !(exact && floats[i] !== values[i])) continue;
    const vertex = vertexAt(Math.floor(i / attribute.size));
    const fault = Number.isFinite(floats[i])
      ? 'is not a number that a float holds exactly'
      : 'is not finite';
    const status = attribute.number === abi.POSITION ? 'BAD_POSITION' : 'BAD_ARGUMENT';
    throw new DynmeshError(status, `the ${attribute.name} for vertex ${vertex} ${fault}`, vertex);
  }
  return floats;
}

/** The next version of a mesh, while it is being made. It throws once its callback has returned. */
export class Edit {
  #pointer: number;

  /** What meets what, in the edit as it is now. */
  readonly surface: Surface = new Surface(() => {
    const { surface } = this.mesh.caches;
    call((error) => c.dynmesh_surface_sync_edit(surface, this.handle, error));
    return surface;
  });

  /** Remeshing, and adding, removing, splitting and collapsing. */
  readonly topology: Topology = new Topology(this);

  /** @internal */
  readonly mesh: Mesh;

  /** @internal */
  constructor(mesh: Mesh, rebuild: boolean) {
    this.mesh = mesh;
    this.#pointer = callFor((result, error) =>
      rebuild
        ? c.dynmesh_rebuild_begin(mesh.handle, result, error)
        : c.dynmesh_edit_begin(mesh.handle, result, error),
    );
  }

  /** @internal */
  assertOpen(): void {
    if (!this.#pointer)
      throw new DynmeshError('CLOSED', 'this edit has ended: use it only inside its callback');
    this.mesh.assertUsable();
  }

  /** @internal */
  get handle(): number {
    this.assertOpen();
    return this.#pointer;
  }

  /** @internal Hands over the C edit, to be committed or aborted. After that it returns 0. */
  end(): number {
    const pointer = this.#pointer;
    this.#pointer = 0;
    if (this.mesh.renumberedBy === this) this.mesh.renumberedBy = undefined;
    return pointer;
  }

  /** Most C calls on an edit leave their error in it. This throws that, or passes a pointer on. */
  #checked(result: number): number {
    if (c.dynmesh_edit_status(this.handle, 0))
      call((error) => c.dynmesh_edit_status(this.handle, error));
    return result >>> 0;
  }

  get #indexFormat(): number {
    return new Ref(abi.layout, c.dynmesh_edit_layout(this.handle)).get('index_format');
  }

  get vertexCount(): number {
    return c.dynmesh_edit_vertex_count(this.handle);
  }

  get indexCount(): number {
    return c.dynmesh_edit_index_count(this.handle);
  }

  /** As `mesh.read`, with this edit's writes. The array is a copy: change it, then `write` it. */
  read(name: string, vertices?: Vertices): Float32Array<ArrayBuffer> {
    const source = {
      vertexCount: this.vertexCount,
      stream: (number: number) =>
        this.#checked(c.dynmesh_edit_read_vertices(this.handle, number, 0, this.vertexCount)),
      decode: (attribute: number, first: number, count: number, floats: number) =>
        this.#checked(c.dynmesh_edit_read_attribute(this.handle, attribute, first, count, floats)),
    };
    return readValues(source, findAttribute(this.mesh.attributes, name), vertices);
  }

  /** Sets an attribute of some vertices, or of all. Values are rounded to the type that it has. */
  write(name: string, given: Vectors, vertices?: Vertices): void {
    const attribute = findAttribute(this.mesh.attributes, name);
    const selection = select(vertices, this.vertexCount);
    const { first, count, list } = selection;
    const { size, stream } = attribute;
    const values = flatten(given, size, name);
    if (values.length !== count * size) {
      throw new DynmeshError(
        'BAD_COUNT',
        `${count} vertices need ${count * size} numbers for ${name}, not ${values.length}`,
      );
    }
    const floats = toFloats(attribute, values, (i) => (list ? list[i] : first + i));
    if (count === 0) return;
    if (attribute.arrayType !== Float32Array) {
      eachRun(selection, (from, run, done, padded) => {
        copyStrided(
          view(Float32Array, padded, run * 4),
          4,
          floats.subarray(done * size),
          size,
          size,
          run,
        );
        this.#checked(
          c.dynmesh_edit_write_attribute(this.handle, attribute.number, from, run, padded),
        );
      });
    } else if (list) {
      const start = scoped(() =>
        this.#checked(c.dynmesh_edit_write_vertex_list(this.handle, stream, copyIn(list), count)),
      );
      const { array, stride } = storedView(attribute, start, this.vertexCount);
      scatter(array as Float32Array, floats, stride, size, list);
    } else {
      const start = this.#checked(c.dynmesh_edit_write_vertices(this.handle, stream, first, count));
      const { array, stride } = storedView(attribute, start, count);
      copyStrided(array, stride, floats, size, size, count);
    }
  }

  /** For a few vertices. For many, `read` and `write` are much quicker. */
  view(name: string): AttributeView {
    this.assertOpen();
    findAttribute(this.mesh.attributes, name);
    return {
      get: (vertex) => this.read(name, { first: vertex, count: 1 }),
      set: (vertex, value) => {
        this.write(name, value, { first: vertex, count: 1 });
      },
    };
  }

  readIndices(range?: Range): Uint32Array<ArrayBuffer> {
    const { first, count } = checkRange(range, this.indexCount, 'indices');
    const start = this.#checked(c.dynmesh_edit_read_indices(this.handle, first, count));
    return new Uint32Array(indexView(this.#indexFormat, start, count));
  }

  writeIndices(indices: ArrayLike<number>, first = 0): void {
    const list = wholes(indices, 'indices');
    checkRange({ first, count: list.length }, this.indexCount, 'indices');
    if (this.#indexFormat === abi.INDEX_16 && list.some((index) => index > 0xffff)) this.#widen();
    const start = this.#checked(c.dynmesh_edit_overwrite_indices(this.handle, first, list.length));
    indexView(this.#indexFormat, start, list.length).set(list);
  }

  /** Only a mesh that was saved from C can have 16-bit indices. */
  #widen(): void {
    this.#checked(c.dynmesh_edit_set_index_format(this.handle, abi.INDEX_32));
  }

  /** Sets both counts. What is added reads as zero. */
  resize(vertexCount: number, indexCount: number): void {
    whole(indexCount, 'indexCount');
    if (whole(vertexCount, 'vertexCount') > 0x10000 && this.#indexFormat === abi.INDEX_16)
      this.#widen();
    this.#checked(c.dynmesh_edit_resize(this.handle, vertexCount, indexCount));
  }

  /** Adds vertices whose attributes are zero, and returns them for `write`. */
  appendVertices(count: number): Range {
    const first = this.vertexCount;
    if (first + whole(count, 'count') > 0x10000 && this.#indexFormat === abi.INDEX_16)
      this.#widen();
    this.#checked(c.dynmesh_edit_append_vertices(this.handle, count, 0));
    return { first, count };
  }

  /** Adds indices at the end, and leaves the submeshes to you. `topology.addTriangles` keeps them. */
  appendIndices(indices: ArrayLike<number>): Range {
    const list = wholes(indices, 'indices');
    const first = this.indexCount;
    this.#checked(c.dynmesh_edit_append_indices(this.handle, list.length, 0));
    this.writeIndices(list, first);
    return { first, count: list.length };
  }

  /** Makes room for these counts now, here and on the GPU, so that growing to them copies nothing. */
  reserve(vertexCount: number, indexCount: number): void {
    this.#checked(
      c.dynmesh_edit_reserve(
        this.handle,
        whole(vertexCount, 'vertexCount'),
        whole(indexCount, 'indexCount'),
      ),
    );
  }

  get submeshes(): Required<Submesh>[] {
    return scoped(() => {
      const count = scratch(4);
      const start = c.dynmesh_edit_read_submeshes(this.handle, count);
      return submeshesAt(start, heap().getUint32(count, true)).map(({ first, count, tag }) => ({
        first,
        count,
        tag,
      }));
    });
  }

  setSubmeshes(submeshes: readonly Submesh[]): void {
    scoped(() => {
      const start = makeSubmeshes(submeshes);
      this.#checked(c.dynmesh_edit_set_submeshes(this.handle, start, submeshes.length));
    });
  }

  /**
   * Recomputes the normals around what has changed, and any that are zero. Call it after your
   * writes. Seams and hard edges stay as they are. The first call reads the whole mesh.
   */
  updateNormals({ all = false, border }: UpdateNormalsOptions = {}): void {
    call((error) => {
      const corners = border && flatten(border, 3, 'border');
      const around = corners
        ? make(abi.border, {
            corners: copyIn(Float32Array.from(corners)),
            triangle_count: itemsIn(corners, 9, 'border'),
          }).pointer
        : 0;
      const { handle, mesh } = this;
      return all
        ? c.dynmesh_normals_recompute(mesh.caches.normals, handle, around, error)
        : c.dynmesh_normals_update(mesh.caches.normals, handle, around, error);
    });
  }

  /** Takes a shape out of the mesh, and lines the hole with faces that have their own normals. */
  carve(shape: Shape, caps?: Caps): Carved {
    return scoped(() => {
      const { handle, mesh } = this;
      mesh.renumberedBy = this;
      const carved = make(abi.carve_result);
      call((error) =>
        c.dynmesh_carve(
          mesh.caches.cutter,
          handle,
          makeShape(shape),
          makeCaps(caps),
          carved.pointer,
          error,
        ),
      );
      return {
        changed: carved.get('changed') !== 0,
        trianglesRemoved: carved.get('triangles_removed'),
        trianglesAdded: carved.get('triangles_added'),
      };
    });
  }
}

function isPromise(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as Partial<PromiseLike<unknown>> | null | undefined)?.then === 'function';
}

/** @internal Edits the meshes together. No edit is left open, whatever happens. */
export function transact<T>(
  meshes: readonly Mesh[],
  rebuild: boolean,
  change: (edits: Edit[]) => T,
): T {
  const edits: Edit[] = [];
  let result: T;
  try {
    for (const mesh of meshes) edits.push(new Edit(mesh, rebuild));
    result = change([...edits]);
    if (isPromise(result)) {
      // It goes on to fail on the ended edit, and the error below has already said why.
      result.then(undefined, () => undefined);
      throw new DynmeshError(
        'BAD_ARGUMENT',
        "an edit's callback cannot be async: await what you need before the edit",
      );
    }
    call((error) => {
      const handles = copyIn(Uint32Array.from(edits, (edit) => edit.handle));
      for (const edit of edits) edit.end();
      return c.dynmesh_edit_commit_all(handles, edits.length, error);
    });
  } finally {
    for (const edit of edits) c.dynmesh_edit_abort(edit.end());
  }
  callEach(meshes.map((mesh) => mesh.announce.bind(mesh)));
  return result;
}
