// The picker finds the few triangles that a ray may hit, and three.js tests just those. So the
// results are three's own, with its rules for sides, groups, near and far.
import {
  Box3,
  type Intersection,
  Matrix4,
  Mesh as ThreeMesh,
  Ray,
  type Raycaster,
  Vector3,
} from 'three';
import type { Mesh } from '../mesh.js';

const inverse = new Matrix4();
const ray = new Ray();
const box = new Box3();
const entry = new Vector3();

/** The triangles around each place where the ray meets the surface, nearest place first. */
function* candidates(mesh: Mesh, object: ThreeMesh, raycaster: Raycaster): Generator<Uint32Array> {
  ray.copy(raycaster.ray).applyMatrix4(inverse.copy(object.matrixWorld).invert());
  if (!Number.isFinite(ray.origin.lengthSq()) || !(ray.direction.lengthSq() > 0)) return;
  const { min, max } = mesh.bounds;
  // More than the rounding of a float, anywhere in the mesh.
  const slack = 1e-6 * Math.max(...min.map(Math.abs), ...max.map(Math.abs));
  box.min.fromArray(min);
  box.max.fromArray(max);
  box.expandByScalar(4 * slack);
  // The picker works in floats, so a ray from far away starts where it enters the box.
  if (box.containsPoint(ray.origin)) entry.copy(ray.origin);
  else if (!ray.intersectBox(box, entry)) return;
  const origin = entry.toArray();
  const direction = ray.direction.toArray();
  for (let minDistance = 0; ;) {
    const hit = mesh.picker.castRay(origin, direction, { minDistance });
    if (!hit) return;
    yield mesh.picker.trianglesInSphere(hit.position, 4 * slack).sort();
    minDistance = hit.distance + Math.max(slack, 1e-6 * hit.distance);
  }
}

export function raycast(
  mesh: Mesh,
  object: ThreeMesh,
  raycaster: Raycaster,
  intersections: Intersection[],
): void {
  const { drawRange } = object.geometry;
  const { start, count } = drawRange;
  const tested = new Set<number>();
  const found: Intersection[] = [];
  const firstOnly = 'firstHitOnly' in raycaster && raycaster.firstHitOnly === true;
  try {
    for (const triangles of candidates(mesh, object, raycaster)) {
      for (const triangle of triangles) {
        if (tested.has(triangle) || 3 * triangle < start || 3 * triangle >= start + count) continue;
        tested.add(triangle);
        drawRange.start = 3 * triangle;
        drawRange.count = 3;
        ThreeMesh.prototype.raycast.call(object, raycaster, found);
      }
      if (firstOnly && found.length > 0) break;
    }
  } finally {
    drawRange.start = start;
    drawRange.count = count;
  }
  if (firstOnly) found.sort((a, b) => a.distance - b.distance).splice(1);
  for (const each of found) intersections.push(each);
}
