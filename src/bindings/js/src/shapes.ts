// What a mesh is cut with.
import * as abi from './abi.js';
import {
  type BoundsLike,
  isObject,
  make,
  makeBounds,
  makeVector,
  Ref,
  vec3,
  type Vec3Like,
  whole,
} from './call.js';
import { DynmeshError } from './error.js';
import { c } from './wasm.js';

/** Its front is the side that the normal points to. The second form is a three.js Plane. */
export type Plane = { point: Vec3Like; normal: Vec3Like } | { normal: Vec3Like; constant: number };

/** A convex shape. A round one has flat faces, which touch its radius from outside. */
export type Shape =
  | ({ kind: 'box' } & BoundsLike)
  | { kind: 'ball'; center: Vec3Like; radius: number; faces?: number }
  | { kind: 'drill'; from: Vec3Like; to: Vec3Like; radius: number; sides?: number }
  /** What is behind all of up to 256 planes. */
  | { kind: 'planes'; planes: readonly Plane[] };

/** The new faces that close a cut. */
export interface Caps {
  /** They join the last submesh with this tag, or else a new one. Default: 0. */
  tag?: number;
  /** How much their uv rises in each unit of length. Default: 1. */
  uvScale?: number;
  /** Leaves the cut open. */
  none?: boolean;
}

/** @internal */
export function makeCaps({ tag, uvScale, none }: Caps = {}): number {
  return make(abi.caps, { tag, uv_scale: uvScale, none }).pointer;
}

/** @internal */
export function planeFields(plane: Plane): Record<'point' | 'normal', number[]> {
  if (!isObject(plane) || !('normal' in plane) || !('point' in plane || 'constant' in plane))
    throw new DynmeshError('BAD_ARGUMENT', 'a plane is { point, normal }, or a three.js Plane');
  const normal = vec3(plane.normal);
  if ('point' in plane) return { point: vec3(plane.point), normal };
  const scale = -plane.constant / (Math.hypot(...normal) ** 2 || 1);
  return { point: normal.map((along) => along * scale), normal };
}

/** @internal */
export function makeShape(shape: Shape): number {
  const convex = make(abi.convex);
  switch (shape.kind) {
    case 'box':
      c.dynmesh_convex_box(makeBounds(shape), convex.pointer);
      break;
    case 'ball':
      c.dynmesh_convex_ball(
        makeVector(shape.center),
        shape.radius,
        whole(shape.faces ?? 64, 'faces'),
        convex.pointer,
      );
      break;
    case 'drill':
      c.dynmesh_convex_drill(
        makeVector(shape.from),
        makeVector(shape.to),
        shape.radius,
        whole(shape.sides ?? 24, 'sides'),
        convex.pointer,
      );
      break;
    case 'planes':
      convex.set({
        plane_count: whole(shape.planes.length, 'the number of planes', abi.MAX_PLANES + 1),
      });
      shape.planes.forEach((plane, i) =>
        new Ref(abi.plane, convex.addressOf('planes'), i).set(planeFields(plane)),
      );
      break;
    default:
      throw new DynmeshError('BAD_ARGUMENT', "a shape's kind is box, ball, drill or planes");
  }
  return convex.pointer;
}
