import assert from 'node:assert/strict';
import { Box3, Ray, Triangle, Vector3 } from 'three';
import { close, grid, raise, refuses, seeded, test, triangles } from './kit.mjs';

const sorted = (list) => [...list].sort((a, b) => a - b);
const where = (list, holds) => list.flatMap((item, i) => (holds(item) ? [i] : []));

test('queries agree with brute force as the mesh changes', (keep) => {
  const mesh = keep(grid(45));
  const random = seeded(3);
  for (let round = 0; round < 12; round++) {
    for (let i = 0; i < 50; i++) raise(mesh, Math.floor(random() * 45 * 45), 3 * random());
    const all = triangles(mesh).map(
      (corners) => new Triangle(...corners.map((corner) => new Vector3(...corner))),
    );
    const point = new Vector3(10 + 25 * random(), 10 + 25 * random(), 4);
    const distance = (triangle) =>
      triangle.closestPointToPoint(point, new Vector3()).distanceTo(point);
    close(mesh.picker.closestPoint(point).distance, Math.min(...all.map(distance)));

    const ray = new Ray(point, new Vector3(random() - 0.5, random() - 0.5, -1).normalize());
    const along = all.map(
      ({ a, b, c }) =>
        ray.intersectTriangle(a, b, c, false, new Vector3())?.distanceTo(point) ?? Infinity,
    );
    const hit = mesh.picker.castRay(point, ray.direction.clone().multiplyScalar(5));
    assert.equal(hit.triangle, along.indexOf(Math.min(...along)));
    const weights = all[hit.triangle].getBarycoord(new Vector3(...hit.position), new Vector3());
    close([hit.distance, ...hit.weights], [along[hit.triangle], ...weights], 1e-4);
    close(hit.normal, all[hit.triangle].getNormal(new Vector3()));
    assert.deepEqual(hit.vertices, [...mesh.readIndices({ first: 3 * hit.triangle, count: 3 })]);

    // The later lists are longer than the room that is first made for them.
    const radius = 4.5 + 2 * round;
    const positions = mesh.read('position');
    const vertices = Array.from({ length: mesh.vertexCount }, (_, v) =>
      new Vector3().fromArray(positions, 3 * v),
    );
    assert.deepEqual(
      sorted(mesh.picker.verticesInSphere(point, radius)),
      where(vertices, (v) => v.distanceTo(point) <= radius),
    );
    assert.deepEqual(
      sorted(mesh.picker.trianglesInSphere(point, radius)),
      where(all, (t) => distance(t) <= radius),
    );
    const box = new Box3().setFromCenterAndSize(point, new Vector3(radius, radius, 7));
    assert.deepEqual(
      sorted(mesh.picker.trianglesInBox(box)),
      where(all, (t) => box.intersectsTriangle(t)),
    );
  }
});

test("a ray's options limit what it hits", (keep) => {
  const { picker } = keep(grid(4));
  const down = (options) => picker.castRay([1.2, 1.1, 2], [0, 0, -1], options)?.distance;
  const limits = [
    { maxDistance: 2 },
    { any: true },
    { maxDistance: 1.9 },
    { maxDistance: 0 },
    { minDistance: 2.1 },
  ];
  assert.deepEqual(limits.map(down), [2, 2, undefined, undefined, undefined]);
  assert.equal(picker.castRay([1, 1, -1], [0, 0, 1], { cullBackFaces: true }), undefined);
  refuses(() => picker.castRay([0, 0, NaN], [0, 0, 1]), 'BAD_ARGUMENT');
  refuses(() => picker.castRay([0, 0], [0, 0, 1]), 'BAD_ARGUMENT', /3 numbers/);
});

test('spheres and capsules stop at a floor, and are pushed out of it', (keep) => {
  const { picker } = keep(grid(8));
  close(picker.castSphere([3, 3, 5], 1, [0, 0, -8]).fraction, 0.5);
  close(picker.castCapsule({ a: [3, 3, 5], b: [3, 3, 3], radius: 1 }, [0, 0, -8]).fraction, 0.25);
  const [{ depth, normal, position }] = picker.capsuleContacts({
    a: [3.3, 3.1, 0.75],
    b: [3.3, 3.1, 2],
    radius: 1,
  });
  close([depth, ...normal, ...position], [0.25, 0, 0, 1, 3.3, 3.1, 0]);
});
