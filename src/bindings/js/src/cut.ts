// Cutting a mesh into new meshes, and measuring it. Each call costs the whole mesh.
import * as abi from './abi.js';
import { call, callFor, flatten, itemsIn, make, Ref, type Vec3, type Vectors, whole } from './call.js';
import { transact } from './edit.js';
import { Adopted, Mesh } from './mesh.js';
import { type Caps, makeCaps, type Plane, planeFields } from './shapes.js';
import { c, copyIn, scoped, scratch, view } from './wasm.js';

function adopt(pointer: number, like: Mesh): Mesh {
  return new Mesh(
    new Adopted(
      pointer,
      like.attributes.map(({ name }) => name),
      like.caches.options,
    ),
  );
}

function emptyLike(mesh: Mesh): Mesh {
  const pointer = callFor((result, error) => {
    const desc = make(abi.desc);
    const layout = view(
      Uint8Array,
      new Ref(abi.snapshot, mesh.current).addressOf('layout'),
      abi.layout.size,
    );
    view(Uint8Array, desc.addressOf('layout'), abi.layout.size).set(layout);
    return c.dynmesh_create(desc.pointer, result, error);
  });
  return adopt(pointer, mesh);
}

/** Rebuilds `front` and `back` from the two sides of the source, which may be one of them. */
function sliceInto(
  source: Mesh,
  plane: Plane,
  caps: Caps | undefined,
  front: Mesh | undefined,
  back: Mesh,
): void {
  transact(front ? [back, front] : [back], true, (edits) =>
    call((error) => {
      const cut = make(abi.plane, planeFields(plane)).pointer;
      return c.dynmesh_slice(
        source.caches.cutter,
        source.current,
        cut,
        makeCaps(caps),
        front ? edits[1].handle : 0,
        edits[0].handle,
        error,
      );
    }),
  );
}

/**
 * Makes two new meshes, of what is in front of the plane and what is behind it, and closes each
 * cut. A side with nothing in it has no vertices. The mesh stays as it is.
 */
export function slice(mesh: Mesh, plane: Plane, caps?: Caps): { front: Mesh; back: Mesh } {
  const sides: Mesh[] = [];
  try {
    while (sides.length < 2) sides.push(emptyLike(mesh));
    sliceInto(mesh, plane, caps, sides[0], sides[1]);
    return { front: sides[0], back: sides[1] };
  } catch (error) {
    for (const side of sides) side.dispose();
    throw error;
  }
}

/** Removes what is in front of the plane from the mesh itself, as its next version. */
export function clip(mesh: Mesh, plane: Plane, caps?: Caps): void {
  sliceInto(mesh, plane, caps, undefined, mesh);
}

function piecesOf(mesh: Mesh, cut: (pieces: number, error: number) => number): Mesh[] {
  return scoped(() => {
    const pieces = make(abi.pieces);
    call((error) => cut(pieces.pointer, error));
    return Array.from(
      view(Uint32Array, pieces.get('meshes'), pieces.get('count')).slice(),
      (pointer) => adopt(pointer, mesh),
    );
  });
}

/** Makes a new mesh of the part that is nearest to each point. Give points, or x, y and z for each. */
export function shatter(mesh: Mesh, points: Vectors, caps?: Caps): Mesh[] {
  const numbers = flatten(points, 3, 'points');
  const count = itemsIn(numbers, 3, 'points');
  return piecesOf(mesh, (pieces, error) =>
    c.dynmesh_shatter(
      mesh.caches.cutter,
      mesh.current,
      copyIn(Float32Array.from(numbers)),
      count,
      makeCaps(caps),
      pieces,
      error,
    ),
  );
}

/** Makes a new mesh of each island: each part that touches no other. */
export function separate(mesh: Mesh): Mesh[] {
  return piecesOf(mesh, (pieces, error) =>
    c.dynmesh_separate(mesh.caches.cutter, mesh.current, pieces, error),
  );
}

/** How many meshes `separate` would make. Ask after a carve, to learn if something came loose. */
export function countIslands(mesh: Mesh): number {
  return callFor((result, error) =>
    c.dynmesh_count_islands(mesh.caches.cutter, mesh.current, result, error),
  );
}

/** A mesh as a body of density 1. Its volume and inertia mean little unless it is closed. */
export interface Solid {
  closed: boolean;
  volume: number;
  area: number;
  /** Of mass. */
  center: Vec3;
  /** The tensor about the centre: nine numbers. */
  inertia: number[];
}

export function measure(mesh: Mesh): Solid {
  return scoped(() => {
    const solid = make(abi.solid);
    call((error) =>
      c.dynmesh_measure_solid(mesh.caches.cutter, mesh.current, solid.pointer, error),
    );
    return {
      closed: solid.get('closed') !== 0,
      volume: solid.get('volume'),
      area: solid.get('area'),
      center: solid.vec3('center'),
      inertia: Array.from({ length: 9 }, (_, i) => solid.get('inertia', i)),
    };
  });
}

/** The x, y and z of the convex hull's corners. A limit drops those that matter least. */
export function convexHull(mesh: Mesh, maxPoints = Infinity): Float32Array<ArrayBuffer> {
  return scoped(() => {
    const limit = whole(Math.min(maxPoints, mesh.vertexCount), 'maxPoints');
    const points = scratch(12 * limit);
    const count = callFor((result, error) =>
      c.dynmesh_convex_hull(mesh.caches.cutter, mesh.current, limit, points, result, error),
    );
    return view(Float32Array, points, 3 * count).slice();
  });
}
