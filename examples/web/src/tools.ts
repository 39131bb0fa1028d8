// What each tool does to the meshes. This is the part to copy.
import { type Caps, clip, editAll } from 'dynmesh';
import { type Plane, type Ray, Sphere, Vector3 } from 'three';
import { type Dab, displace } from './brush';
import type { Part } from './work';

export interface Spot {
  point: Vector3;
  normal: Vector3;
  distance: number;
}

const capsOf = ({ object }: Part): Caps => ({ tag: object.material.length - 1 });
const within = (parts: Part[], sphere: Sphere): Part[] => parts.filter(({ live }) => live.geometry.boundingBox?.intersectsSphere(sphere));

/** Where a ray first meets the model, and which way the surface faces there. */
export function pick(parts: Part[], ray: Ray): Spot | undefined {
  let nearest: Spot | undefined;
  for (const { mesh, live } of parts) {
    if (!live.geometry.boundingBox || !ray.intersectsBox(live.geometry.boundingBox)) continue;
    const hit = mesh.picker.castRay(ray.origin, ray.direction, { maxDistance: nearest?.distance });
    if (!hit) continue;
    const normals = mesh.read('normal', hit.vertices);
    const normal = new Vector3();
    hit.weights.forEach((weight, i) => normal.addScaledVector(new Vector3().fromArray(normals, 3 * i), weight));
    nearest = { point: new Vector3(...hit.position), normal: normal.normalize(), distance: hit.distance };
  }
  return nearest;
}

/** One dab is one edit of every part that it reaches. */
export function sculpt(parts: Part[], dab: Dab, remesh: boolean): void {
  const { center, radius } = dab;
  const reached = within(parts, new Sphere(new Vector3(...center), radius));
  editAll(reached.map(({ mesh }) => mesh), (edits) => {
    edits.forEach((edit, i) => {
      const { mesh, edgeLength } = reached[i];
      const seeds = remesh ? mesh.picker.trianglesInSphere(center, radius) : [];
      // The brush never makes a model coarser than it was. Borders stay, so that parts that meet still do.
      const detail = { edgeLength: Math.min(radius / 7, edgeLength), keepBorders: parts.length > 1, maxOperations: 4000 };
      const vertices =
        seeds.length > 0 ? edit.topology.remesh({ center, radius, seeds, ...detail }).vertices : mesh.picker.verticesInSphere(center, radius);
      const positions = edit.read('position', vertices);
      displace(positions, dab);
      edit.write('position', positions, vertices);
      edit.updateNormals();
    });
  });
}

export function carve(parts: Part[], center: Vector3, radius: number): void {
  // The ball's corners stand out from its radius.
  const reached = within(parts, new Sphere(center, 1.1 * radius));
  editAll(reached.map(({ mesh }) => mesh), (edits) => {
    edits.forEach((edit, i) => edit.carve({ kind: 'ball', center, radius, faces: 160 }, capsOf(reached[i])));
  });
}

/** Removes what is in front of the plane. */
export function slice(part: Part, plane: Plane): void {
  const { min, max } = part.mesh.bounds;
  const foremost = new Vector3(...plane.normal.toArray().map((along, k) => (along > 0 ? max[k] : min[k])));
  if (part.mesh.indexCount === 0 || plane.distanceToPoint(foremost) <= 0) return;
  clip(part.mesh, plane, capsOf(part));
}
