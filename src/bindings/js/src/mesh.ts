import * as abi from './abi.js';
import { Caches, type NormalOptions } from './caches.js';
import { call, callFor, make, Ref, wholes } from './call.js';
import { type Edit, type Synchronous, transact } from './edit.js';
import { DynmeshError } from './error.js';
import type { History } from './history.js';
import { type Attribute, type Attributes, describe, readLayout } from './layout.js';
import { Picker } from './picker.js';
import { callEach } from './resource.js';
import { MeshData, Snapshot } from './snapshot.js';
import { Surface } from './surface.js';
import { withTangents } from './tangents.js';
import { makeSubmeshes, type Submesh } from './values.js';
import { c, copyIn, heap, scoped, scratch, view } from './wasm.js';

export interface MeshOptions {
  attributes: Attributes;
  /** Three for each triangle. Default: every three vertices make one. */
  indices?: ArrayLike<number>;
  submeshes?: readonly Submesh[];
  /** How `edit.updateNormals` works on this mesh. */
  normals?: NormalOptions;
}

export interface LoadOptions {
  /**
   * A patch holds the kind of each attribute, but not its name. So your own come back as `custom`,
   * `custom1` and so on, and a `uv2` with no `uv1` comes back as `uv1`. To keep the names of a kind,
   * give all of that kind: your own in their order, or `uv` and `uv2`. The names of the saved mesh's
   * `attributes` are always right.
   */
  names?: readonly string[];
  normals?: NormalOptions;
}

export type Bytes = ArrayBuffer | ArrayBufferView;

function bytesOf(bytes: Bytes): ArrayBufferView {
  if (ArrayBuffer.isView(bytes)) return bytes;
  // This throws for anything but a buffer.
  return new DataView(bytes);
}

/** @internal A mesh that C has made, for a `Mesh` to own. */
export class Adopted {
  constructor(
    readonly pointer: number,
    readonly names?: readonly string[],
    readonly normals?: NormalOptions,
  ) {}
}

function create({ attributes, indices, submeshes = [], normals }: MeshOptions): Adopted {
  let names: string[] = [];
  const pointer = callFor((result, error) => {
    const desc = make(abi.desc, { 'layout.index_format': abi.INDEX_32 });
    names = describe(desc.pointer, attributes);
    const list = indices
      ? wholes(indices, 'indices')
      : new Uint32Array(desc.get('vertex_count')).map((_, i) => i);
    desc.set({
      indices: copyIn(list),
      index_count: list.length,
      submeshes: makeSubmeshes(submeshes),
      submesh_count: submeshes.length,
    });
    return c.dynmesh_create(desc.pointer, result, error);
  });
  return new Adopted(pointer, names, normals);
}

/** Indexed triangles that change in edits. */
export class Mesh extends MeshData {
  readonly attributes: readonly Attribute[];

  /** Rays, sweeps and overlaps against the current version. */
  readonly picker: Picker = new Picker(this);

  /** What meets what in the current version. Inside an edit, ask `edit.surface`. */
  readonly surface: Surface = new Surface(() => {
    this.assertNumbersHold('surface', 'ask edit.surface');
    const { surface } = this.caches;
    call((error) => c.dynmesh_surface_sync(surface, this.current, error));
    return surface;
  });

  /** @internal */
  history: History | undefined;

  /** @internal The open edit, once its numbers may differ from those of the current version. */
  renumberedBy: Edit | undefined;

  readonly #caches: Caches;
  readonly #listeners = new Set<() => void>();
  #announced = 0;
  #shelved = false;

  /** Copies the arrays, and throws if an index, a position or a submesh is not valid. */
  constructor(options: MeshOptions);
  /** @internal */
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- users see only the first
  constructor(adopted: Adopted);
  constructor(source: MeshOptions | Adopted) {
    super('mesh');
    const { pointer, names, normals } = source instanceof Adopted ? source : create(source);
    this.pointer = pointer;
    this.#caches = new Caches({ ...normals });
    try {
      const snapshot = new Ref(abi.snapshot, this.current);
      if (
        !snapshot.get('layout.index_format') ||
        snapshot.get('layout.primitive') !== abi.TRIANGLES
      ) {
        throw new DynmeshError(
          'BAD_LAYOUT',
          'only a mesh of indexed triangles can be used from JavaScript',
        );
      }
      this.attributes = readLayout(snapshot.addressOf('layout'), names);
      Object.assign(this.#caches.options, withTangents(this, normals));
      this.#announced = this.version;
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  /**
   * Makes a mesh from what `save` returned, and any patches laid after it. If the bytes end part of
   * the way through a later patch, as after a crash, it loads up to the last whole one.
   */
  static load(bytes: Bytes, options: LoadOptions = {}): Mesh {
    const patcher = callFor((result, error) => c.dynmesh_patcher_create(0, result, error));
    try {
      const pointer = callFor((result, error) =>
        c.dynmesh_patch_load(
          patcher,
          copyIn(bytesOf(bytes)),
          bytes.byteLength,
          0,
          result,
          0,
          error,
        ),
      );
      return new Mesh(new Adopted(pointer, options.names, options.normals));
    } finally {
      c.dynmesh_patcher_destroy(patcher);
    }
  }

  /**
   * Calls `change`, and commits what it did as the next version. If `change` throws, or leaves the
   * mesh invalid, nothing changes and the error is thrown on. `change` cannot be async.
   */
  edit<T>(change: (edit: Edit) => Synchronous<T>): T {
    return transact([this], false, ([edit]) => change(edit));
  }

  /** As `edit`, but starts with no vertices, indices or submeshes. */
  rebuild<T>(change: (edit: Edit) => Synchronous<T>): T {
    return transact([this], true, ([edit]) => change(edit));
  }

  /** Keeps the current version to read or to diff against. Dispose it soon: edits reuse its memory. */
  snapshot(): Snapshot {
    return new Snapshot(this);
  }

  /** Calls `listener` after each new version, whatever made it. Returns a function that stops that. */
  onChange(listener: () => void): () => void {
    const entry = (): void => {
      if (this.#listeners.has(entry)) listener();
    };
    const { version } = this;
    if (this.#listeners.size === 0) this.#announced = version;
    this.#listeners.add(entry);
    return () => void this.#listeners.delete(entry);
  }

  /** The whole mesh as a patch, to store, or to transfer with `postMessage`. */
  save(): ArrayBuffer {
    return this.#writePatch(0);
  }

  /** A patch that turns `from` into the current version. It costs what changed. */
  diff(from: MeshData): ArrayBuffer {
    return this.#writePatch(from.current);
  }

  #writePatch(from: number): ArrayBuffer {
    return scoped(() => {
      const patch = make(abi.patch);
      call((error) =>
        c.dynmesh_patch_write(this.caches.patcher, from, this.current, patch.pointer, error),
      );
      return view(Uint8Array, patch.get('bytes'), patch.get('size')).slice().buffer;
    });
  }

  /**
   * Commits each patch in `bytes` in turn. One from `save` replaces the mesh. One from `diff` throws
   * NEEDS_FULL unless the mesh holds what it was made from. The patches before a bad one stay.
   */
  apply(bytes: Bytes): void {
    try {
      scoped(() => {
        const size = bytes.byteLength;
        const start = copyIn(bytesOf(bytes));
        let done = 0;
        do {
          done += callFor((used, error) =>
            c.dynmesh_patch_apply(
              this.caches.patcher,
              this.handle,
              start + done,
              size - done,
              used,
              error,
            ),
          );
        } while (done < size);
      });
    } finally {
      this.announce();
    }
  }

  /** Equal for meshes with equal content, on any machine. */
  digest(): bigint {
    return scoped(() => {
      const result = scratch(8);
      call((error) => c.dynmesh_patch_digest(this.caches.patcher, this.current, result, error));
      return heap().getBigUint64(result, true);
    });
  }

  /**
   * Puts vertices that are close in space close in memory, which makes brushes quicker on a mesh
   * in scattered order. Returns each old vertex's new number.
   */
  reorder(): Uint32Array<ArrayBuffer> {
    const count = this.vertexCount;
    const remap = scoped(() => {
      const result = scratch(4 * count);
      call((error) => c.dynmesh_reorder(this.handle, count, result, error));
      return view(Uint32Array, result, count).slice();
    });
    this.announce();
    return remap;
  }

  /**
   * Frees the mesh. While a history has taken it away, it belongs to that history and this does
   * nothing: the history frees it, or gives it back to you as `restored`.
   */
  override dispose(): void {
    if (!(this.#shelved && this.history)) super.dispose();
  }

  /** @internal */
  assertNumbersHold(asked: string, remedy: string): void {
    if (!this.renumberedBy) return;
    throw new DynmeshError(
      'STALE',
      `mesh.${asked} has the numbers from before this edit carved or changed topology: ${remedy}`,
    );
  }

  /** Also true while a history has taken the mesh away. */
  override get disposed(): boolean {
    return super.disposed || this.#shelved;
  }

  /** @internal */
  get current(): number {
    // The mesh itself keeps its current version alive.
    const snapshot = c.dynmesh_acquire(this.handle) >>> 0;
    c.dynmesh_release(snapshot);
    return snapshot;
  }

  /** @internal */
  get caches(): Caches {
    this.assertUsable();
    return this.#caches;
  }

  /** @internal Tells the listeners, if there is a version that they have not heard of. */
  announce(): void {
    if (this.disposed || this.#listeners.size === 0 || this.version === this.#announced) return;
    this.#announced = this.version;
    callEach([...this.#listeners]);
  }

  /** @internal While a mesh is shelved it is destroyed in C, and its history keeps the handle. */
  setShelved(shelved: boolean): void {
    this.#shelved = shelved;
    if (shelved) this.#caches.clear();
  }

  /** @internal */
  protected free(): void {
    this.history?.forget(this.pointer);
    this.#caches.clear();
    this.#listeners.clear();
    if (!this.#shelved) c.dynmesh_destroy(this.pointer);
  }
}

/** Edits several meshes together: they all commit, or none does. */
export function editAll<T>(meshes: readonly Mesh[], change: (edits: Edit[]) => Synchronous<T>): T {
  return transact(meshes, false, change);
}
