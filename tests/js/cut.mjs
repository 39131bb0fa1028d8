import assert from 'node:assert/strict';
import { clip, convexHull, countIslands, measure, separate, shatter, slice } from 'dynmesh';
import { close, cube, refuses, test, volume } from './kit.mjs';

test('a slice gives two closed meshes, with the same attributes and tagged caps', (keep) => {
  const mesh = keep(cube({ heat: { array: new Float32Array(8).fill(3), size: 1 } }));
  const { front, back } = slice(mesh, { point: [0.5, 0, 0], normal: [1, 0, 0] }, { tag: 7 });
  close([volume(keep(front)), volume(keep(back)), volume(mesh)], [2, 6, 8]);
  assert.deepEqual(
    front.submeshes.map(({ tag }) => tag),
    [0, 7],
  );
  assert.deepEqual(front.submeshes[1].bounds, { min: [0.5, -1, -1], max: [0.5, 1, 1] });
  assert.deepEqual(new Set(back.read('heat')), new Set([3]));
  refuses(() => slice(mesh, { point: [0, 0, 0], normal: [0, 0, 0] }), 'BAD_ARGUMENT', /normal/);
});

test('clipping keeps what is behind the plane, capped or not', (keep) => {
  const mesh = keep(cube());
  clip(mesh, { point: [0, 0, 0.5], normal: [0, 0, 1] });
  const solid = measure(mesh);
  close([solid.volume, solid.area, ...solid.center, solid.inertia[8]], [6, 20, 0, 0, -0.25, 4]);
  clip(mesh, { point: [0, 0, 0], normal: [0, 0, 1] }, { none: true });
  assert.deepEqual([solid.closed, measure(mesh).closed], [true, false]);
});

test('each shape carves its own volume', (keep) => {
  const removed = (shape) => {
    const mesh = keep(cube());
    assert.ok(mesh.edit((edit) => edit.carve(shape)).changed);
    assert.ok(!mesh.edit((edit) => edit.carve(shape)).changed);
    return 8 - volume(mesh);
  };
  close(removed({ kind: 'box', min: [0, 0, 0], max: [2, 2, 2] }), 1);
  close(
    removed({ kind: 'drill', from: [0, 0, -2], to: [0, 0, 2], radius: 0.5, sides: 6 }),
    2 * 6 * 0.25 * Math.tan(Math.PI / 6),
  );
  close(removed({ kind: 'ball', center: [0, 0, 0], radius: 0.5, faces: 256 }), Math.PI / 6, 0.02);
  close(
    removed({
      kind: 'planes',
      planes: [
        [1, 0, 0],
        [0, 1, 0],
      ].map((normal) => ({ point: [0, 0, 0], normal })),
    }),
    2,
  );
  refuses(() => removed({ kind: 'cone' }), 'BAD_ARGUMENT', /kind/);
});

test('islands and shards add up to the whole', (keep) => {
  const mesh = keep(cube());
  close(shatter(mesh, [-1, 0, 0, 0, 0, 0, 1, 0, 0]).map(keep).map(volume), [2, 4, 2]);
  mesh.edit((edit) => edit.carve({ kind: 'box', min: [0, -2, -2], max: [0.5, 2, 2] }));
  assert.equal(countIslands(mesh), 2);
  close(separate(mesh).map(keep).map(volume).sort(), [2, 4]);
  assert.deepEqual(convexHull(mesh).map(Math.abs), new Float32Array(24).fill(1));
  assert.equal(convexHull(mesh, 5).length, 15);
});
