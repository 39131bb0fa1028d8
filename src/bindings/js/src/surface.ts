import * as abi from './abi.js';
import { make, optional, whole } from './call.js';
import { c, scoped, scratch, view } from './wasm.js';

export interface Edge {
  /** A seam has two triangles that meet only by position. A border has one triangle. */
  kind: 'none' | 'inner' | 'seam' | 'border' | 'nonManifold';
  /** The triangle across the edge, and its side there. */
  triangle: number | undefined;
  side: number | undefined;
}

const EDGE_KINDS: Record<number, Edge['kind']> = {
  [abi.EDGE_NONE]: 'none',
  [abi.EDGE_INNER]: 'inner',
  [abi.EDGE_SEAM]: 'seam',
  [abi.EDGE_BORDER]: 'border',
  [abi.EDGE_NON_MANIFOLD]: 'nonManifold',
};

/** @internal `ask` fills a list and returns how long it needs to be. */
export function listOf(
  guess: number,
  ask: (capacity: number, list: number) => number,
): Uint32Array<ArrayBuffer> {
  return scoped(() => {
    for (let capacity = guess; ;) {
      const list = scratch(4 * capacity);
      const total = ask(capacity, list);
      if (total <= capacity) return view(Uint32Array, list, total).slice();
      capacity = total;
    }
  });
}

/** What meets what. With `acrossSeams`, a vertex and its twins count as one. */
export class Surface {
  /** @internal `synced` brings the C surface up to date and returns it. */
  constructor(private readonly synced: () => number) {}

  /** The vertices at this one's position, itself among them. Move them together and no seam opens. */
  twins(vertex: number): Uint32Array<ArrayBuffer> {
    return listOf(64, (capacity, list) =>
      c.dynmesh_surface_twins(this.synced(), whole(vertex, 'vertex'), capacity, list),
    );
  }

  triangles(vertex: number, acrossSeams = true): Uint32Array<ArrayBuffer> {
    return listOf(64, (capacity, list) =>
      c.dynmesh_surface_triangles(
        this.synced(),
        whole(vertex, 'vertex'),
        Number(acrossSeams),
        capacity,
        list,
      ),
    );
  }

  neighbors(vertex: number, acrossSeams = true): Uint32Array<ArrayBuffer> {
    return listOf(64, (capacity, list) =>
      c.dynmesh_surface_neighbors(
        this.synced(),
        whole(vertex, 'vertex'),
        Number(acrossSeams),
        capacity,
        list,
      ),
    );
  }

  /** What lies across a side of a triangle. Side s runs from corner s to corner (s + 1) % 3. */
  edge(triangle: number, side: number): Edge {
    return scoped(() => {
      const edge = make(abi.edge);
      c.dynmesh_surface_edge(
        edge.pointer,
        this.synced(),
        whole(triangle, 'triangle'),
        whole(side, 'side', 3),
      );
      return {
        kind: EDGE_KINDS[edge.get('kind')],
        triangle: optional(edge.get('triangle')),
        side: optional(edge.get('side')),
      };
    });
  }
}
