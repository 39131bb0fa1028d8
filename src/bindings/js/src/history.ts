import * as abi from './abi.js';
import { call, callFor, make } from './call.js';
import { DynmeshError } from './error.js';
import type { Mesh } from './mesh.js';
import { callEach, Resource } from './resource.js';
import { c, receiving, scoped } from './wasm.js';

export interface HistoryOptions {
  /** In bytes. The oldest steps go first, and the newest is always kept. Default: 64 MiB. */
  maxMemory?: number;
  /**
   * For steps that made or discarded a mesh. Undo or redo has brought it back (`restored`) or taken
   * it away (`removed`), or it can no longer come back (`forgotten`), so free what you kept for it.
   */
  onMesh?: (mesh: Mesh, event: 'restored' | 'removed' | 'forgotten') => void;
}

/** Undo and redo for any number of meshes, at the cost of what each step changed. */
export class History extends Resource {
  readonly #meshes = new Map<number, Mesh>();
  readonly #onMesh: HistoryOptions['onMesh'];

  constructor(meshes: Iterable<Mesh> = [], { maxMemory, onMesh }: HistoryOptions = {}) {
    super('history');
    this.#onMesh = onMesh;
    this.pointer = callFor((result, error) => {
      // To C, 0 means the default.
      const limit = maxMemory === undefined ? 0 : Math.min(maxMemory || 1, abi.NONE);
      const desc = make(abi.history_desc, { max_memory: limit }).pointer;
      c.shim_connect_history(desc);
      return c.dynmesh_history_create(desc, result, error);
    });
    try {
      for (const mesh of meshes) this.add(mesh);
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  /** Makes a call, and runs the user's callbacks only after C has returned. Only a step `commits`. */
  #run<T>(work: () => T, commits = false): T {
    const later: (() => void)[] = [];
    const onMesh = (pointer: number, event: number): void => {
      const mesh = this.#meshes.get(pointer);
      if (!mesh) return;
      mesh.setShelved(event !== abi.MESH_GIVEN_BACK);
      if (event === abi.MESH_FORGOTTEN) {
        this.#meshes.delete(pointer);
        mesh.history = undefined;
        mesh.dispose();
      }
      const name =
        event === abi.MESH_GIVEN_BACK
          ? 'restored'
          : event === abi.MESH_TAKEN_AWAY
            ? 'removed'
            : 'forgotten';
      later.push(() => this.#onMesh?.(mesh, name));
    };
    try {
      return receiving({ onMesh }, work);
    } finally {
      const changed = commits ? this.#meshes.values() : [];
      callEach([...Array.from(changed, (mesh) => mesh.announce.bind(mesh)), ...later]);
    }
  }

  #step(move: (error: number) => number): boolean {
    return this.#run(() => call(move, abi.NO_STEP), true);
  }

  #follow(mesh: Mesh, add: (error: number) => number): void {
    if (mesh.history) throw new DynmeshError('BAD_ARGUMENT', 'the mesh is in a history already');
    call(add);
    this.#meshes.set(mesh.handle, mesh);
    mesh.history = this;
  }

  /**
   * Follows a mesh from its current version. Disposing the mesh takes it out of every step, so to
   * delete it in a way that can be undone, `discard` it first.
   */
  add(mesh: Mesh): void {
    this.#follow(mesh, (error) => c.dynmesh_history_add_mesh(this.handle, mesh.handle, error));
  }

  /** Follows a mesh that this step has made, such as half of a slice. Undoing the step takes it away. */
  addNew(mesh: Mesh): void {
    this.#follow(mesh, (error) => c.dynmesh_history_add_new_mesh(this.handle, mesh.handle, error));
  }

  /** Takes a mesh away as part of this step. It acts as disposed, until undo brings it back. */
  discard(mesh: Mesh): void {
    this.assertUsable();
    const { handle } = mesh;
    if (mesh.history !== this)
      throw new DynmeshError('BAD_ARGUMENT', 'the mesh is not in this history');
    mesh.setShelved(true);
    c.dynmesh_destroy(handle);
  }

  /** Ends a step: all that has been committed since the last one, such as the dabs of one stroke. */
  record(): void {
    this.#run(() => call((error) => c.dynmesh_history_record(this.handle, error)));
  }

  /** Records, and then takes one step back. Returns false if there is none. */
  undo(): boolean {
    return this.#step((error) => c.dynmesh_history_undo(this.handle, error));
  }

  redo(): boolean {
    return this.#step((error) => c.dynmesh_history_redo(this.handle, error));
  }

  /** Forgets every step. */
  clear(): void {
    this.#run(() => {
      c.dynmesh_history_clear(this.handle);
    });
  }

  #count(name: 'undo_steps' | 'redo_steps'): number {
    return scoped(() => {
      const counters = make(abi.history_counters);
      c.dynmesh_history_get_counters(counters.pointer, this.handle);
      return counters.get(name);
    });
  }

  /** Steps that have been recorded. */
  get undoSteps(): number {
    return this.#count('undo_steps');
  }

  get redoSteps(): number {
    return this.#count('redo_steps');
  }

  /** @internal */
  forget(pointer: number): void {
    const mesh = this.#meshes.get(pointer);
    if (mesh) mesh.history = undefined;
    this.#meshes.delete(pointer);
    c.dynmesh_history_remove_mesh(this.pointer, pointer);
  }

  /** @internal */
  protected free(): void {
    const { pointer } = this;
    this.pointer = 0;
    for (const mesh of this.#meshes.values()) mesh.history = undefined;
    this.#run(() => {
      c.dynmesh_history_destroy(pointer);
      this.#meshes.clear();
    });
  }
}
