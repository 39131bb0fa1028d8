import * as abi from './abi.js';
import {
  call,
  FLT_MAX,
  itemsIn,
  make,
  optional,
  Ref,
  vec3,
  type Vec3Like,
  whole,
  wholes,
} from './call.js';
import type { Edit } from './edit.js';
import { DynmeshError } from './error.js';
import { c, copyIn, heap, scoped, scratch, view } from './wasm.js';

export interface RemeshOptions {
  /** Edges over 4/3 of this are split, and those under 4/5 of it are collapsed. */
  edgeLength: number;
  /** The sphere to work in: give both or neither. Default: the whole mesh. */
  center?: Vec3Like;
  radius?: number;
  /** Where to start, such as a hit's triangle. Without it, every triangle is looked at. */
  seeds?: ArrayLike<number>;
  /** `refine` only splits, and `decimate` only collapses and flips. Default: `both`. */
  mode?: 'both' | 'refine' | 'decimate';
  /** Bounds the time that one call takes. Default: no limit. */
  maxOperations?: number;
  /** In radians. Sharper folds are kept. Default: 60 degrees. */
  creaseAngle?: number;
  /** Leaves open borders as they are, so that the mesh still fits the one beside it. */
  keepBorders?: boolean;
}

export interface Remeshed {
  splits: number;
  collapses: number;
  flips: number;
  slides: number;
  /** False if `maxOperations` stopped it. */
  finished: boolean;
  /** The vertices that are now in the sphere, with their copies: those for a brush to move. */
  vertices: Uint32Array<ArrayBuffer>;
}

/** `from` is the old number, or what a new element came from. `to` is the new number. */
export interface TopologyEvent {
  kind:
    | 'vertexAdded'
    | 'vertexMoved'
    | 'vertexRemoved'
    | 'triangleAdded'
    | 'triangleMoved'
    | 'triangleRemoved';
  from: number | undefined;
  to: number | undefined;
}

const EVENT_KINDS: Record<number, TopologyEvent['kind']> = {
  [abi.VERTEX_ADDED]: 'vertexAdded',
  [abi.VERTEX_MOVED]: 'vertexMoved',
  [abi.VERTEX_REMOVED]: 'vertexRemoved',
  [abi.TRIANGLE_ADDED]: 'triangleAdded',
  [abi.TRIANGLE_MOVED]: 'triangleMoved',
  [abi.TRIANGLE_REMOVED]: 'triangleRemoved',
};

const MODES = new Map([
  ['both', abi.REFINE_AND_DECIMATE],
  ['refine', abi.REFINE],
  ['decimate', abi.DECIMATE],
]);

/**
 * Changes which triangles an edit has, and keeps its seams, attributes and submeshes right. A call
 * may renumber a few vertices and triangles anywhere in the mesh: `events` lists them.
 *
 * An edge is a triangle and one of its sides. Side s runs from corner s to corner (s + 1) % 3.
 */
export class Topology {
  /** @internal */
  constructor(private readonly edit: Edit) {}

  #call(work: (topology: number, edit: number, error: number) => number): boolean {
    const { handle, mesh } = this.edit;
    mesh.renumberedBy = this.edit;
    return call((error) => work(mesh.caches.topology, handle, error), abi.DECLINED);
  }

  #vertexFrom(
    work: (topology: number, edit: number, vertex: number, error: number) => number,
  ): number | undefined {
    return scoped(() => {
      const vertex = scratch(4);
      return this.#call((topology, edit, error) => work(topology, edit, vertex, error))
        ? heap().getUint32(vertex, true)
        : undefined;
    });
  }

  remesh(options: RemeshOptions): Remeshed {
    const mode = MODES.get(options.mode ?? 'both');
    if (mode === undefined)
      throw new DynmeshError('BAD_ARGUMENT', 'the mode is both, refine or decimate');
    const { center, radius } = options;
    if ((center === undefined) !== (radius === undefined)) {
      throw new DynmeshError(
        'BAD_ARGUMENT',
        'give remesh both a center and a radius, or neither for the whole mesh',
      );
    }
    return scoped(() => {
      const result = make(abi.remesh_result);
      const remesh = make(abi.remesh_desc, {
        center: center === undefined ? undefined : vec3(center),
        radius: Math.min(radius ?? Infinity, FLT_MAX),
        edge_length: options.edgeLength,
        mode,
        max_operations: Math.min(options.maxOperations ?? Infinity, abi.NONE),
        crease_angle: options.creaseAngle,
        keep_borders: options.keepBorders,
        seed_triangles: options.seeds && copyIn(wholes(options.seeds, 'seeds')),
        seed_count: options.seeds?.length,
      });
      this.#call((topology, edit, error) =>
        c.dynmesh_topology_remesh(topology, edit, remesh.pointer, result.pointer, error),
      );
      return {
        splits: result.get('splits'),
        collapses: result.get('collapses'),
        flips: result.get('flips'),
        slides: result.get('slides'),
        finished: result.get('finished') !== 0,
        vertices: view(Uint32Array, result.get('vertices'), result.get('vertex_count')).slice(),
      };
    });
  }

  /** Adds triangles, of three vertex numbers each, to a submesh. Append their vertices first. */
  addTriangles(indices: ArrayLike<number>, submesh = 0): void {
    const count = itemsIn(indices, 3, 'indices');
    this.#call((topology, edit, error) =>
      c.dynmesh_topology_add_triangles(
        topology,
        edit,
        whole(submesh, 'submesh'),
        copyIn(wholes(indices, 'indices')),
        count,
        error,
      ),
    );
  }

  /** Also removes the vertices that only these triangles used. */
  removeTriangles(triangles: ArrayLike<number>): void {
    this.#call((topology, edit, error) =>
      c.dynmesh_topology_remove_triangles(
        topology,
        edit,
        copyIn(wholes(triangles, 'triangles')),
        triangles.length,
        error,
      ),
    );
  }

  /** Returns the new vertex, or undefined if the surface has one at that position already. */
  splitEdge(triangle: number, side: number, fraction = 0.5): number | undefined {
    return this.#vertexFrom((topology, edit, vertex, error) =>
      c.dynmesh_topology_split_edge(
        topology,
        edit,
        whole(triangle, 'triangle'),
        whole(side, 'side'),
        fraction,
        vertex,
        error,
      ),
    );
  }

  /** Returns the merged vertex. If that would damage the surface, it does nothing and returns undefined. */
  collapseEdge(triangle: number, side: number, fraction = 0.5): number | undefined {
    return this.#vertexFrom((topology, edit, vertex, error) =>
      c.dynmesh_topology_collapse_edge(
        topology,
        edit,
        whole(triangle, 'triangle'),
        whole(side, 'side'),
        fraction,
        vertex,
        error,
      ),
    );
  }

  /** If the flip would damage the surface, it does nothing and returns false. */
  flipEdge(triangle: number, side: number): boolean {
    return this.#call((topology, edit, error) =>
      c.dynmesh_topology_flip_edge(
        topology,
        edit,
        whole(triangle, 'triangle'),
        whole(side, 'side'),
        error,
      ),
    );
  }

  /**
   * Drops unused vertices and empty triangles, at the cost of the whole mesh. Returns the new number
   * of each old one, or 0xFFFFFFFF if it is gone.
   */
  compact(): Record<'vertices' | 'triangles', Uint32Array<ArrayBuffer>> {
    return scoped(() => {
      const remap = make(abi.remap);
      this.#call((topology, edit, error) =>
        c.dynmesh_topology_compact(topology, edit, remap.pointer, error),
      );
      return {
        vertices: view(Uint32Array, remap.get('vertices'), remap.get('vertex_count')).slice(),
        triangles: view(Uint32Array, remap.get('triangles'), remap.get('triangle_count')).slice(),
      };
    });
  }

  /** What the last call did to the numbers. Replay them in order to keep your own arrays in step. */
  events(): TopologyEvent[] {
    this.edit.assertOpen();
    return scoped(() => {
      const count = scratch(4);
      const events = c.dynmesh_topology_events(this.edit.mesh.caches.topology, count);
      return Array.from({ length: heap().getUint32(count, true) }, (_, i) => {
        const event = new Ref(abi.topology_event, events, i);
        return {
          kind: EVENT_KINDS[event.get('kind')],
          from: optional(event.get('from')),
          to: optional(event.get('to')),
        };
      });
    });
  }
}
