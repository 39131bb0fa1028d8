import assert from 'node:assert/strict';
import { measure, Mesh } from 'dynmesh';
import { close, cube, grid, refuses, test, triangles, volume } from './kit.mjs';

test('refining shortens every edge and keeps the shape, and decimating takes it back', (keep) => {
  const mesh = keep(cube());
  const result = mesh.edit((edit) => edit.topology.remesh({ edgeLength: 0.3, mode: 'refine' }));
  assert.deepEqual(
    [result.finished, result.splits, result.vertices.length],
    [true, mesh.vertexCount - 8, mesh.vertexCount],
  );
  for (const corners of triangles(mesh)) {
    corners.forEach((a, k) =>
      assert.ok(Math.hypot(...a.map((x, i) => x - corners[(k + 1) % 3][i])) <= 0.4),
    );
  }
  const fine = mesh.vertexCount;
  const limited = mesh.edit((edit) =>
    edit.topology.remesh({ edgeLength: 1, mode: 'decimate', maxOperations: 5 }),
  );
  assert.deepEqual([limited.finished, limited.collapses + limited.flips], [false, 5]);
  mesh.edit((edit) => edit.topology.remesh({ edgeLength: 1 }));
  assert.ok(mesh.vertexCount < fine / 4 && measure(mesh).closed);
  close(volume(mesh), 8);
});

test('remeshing a sphere leaves the rest alone', (keep) => {
  const mesh = keep(grid(12));
  const far = () =>
    triangles(mesh)
      .filter((corners) => corners.every(([x]) => x >= 8))
      .sort();
  const before = far();
  const seeds = [mesh.picker.closestPoint([2, 2, 1]).triangle];
  const { vertices } = mesh.edit((edit) =>
    edit.topology.remesh({ center: [2, 2, 0], radius: 1.5, edgeLength: 0.2, seeds }),
  );
  assert.ok(vertices.length > 100);
  assert.deepEqual(vertices, mesh.picker.verticesInSphere([2, 2, 0], 1.5).sort());
  assert.deepEqual(far(), before);
});

test('a split blends attributes by their names, and never averages joints', (keep) => {
  const attributes = {
    position: new Float32Array([0, 0, 0, 4, 0, 0, 0, 4, 0]),
    uv: new Float32Array([0, 0, 1, 0, 0, 1]),
    skinIndex: new Uint8Array([2, 0, 0, 0, 8, 0, 0, 0, 2, 0, 0, 0]),
    skinWeight: new Float32Array([1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0]),
  };
  const mesh = keep(new Mesh({ attributes }));
  const added = [mesh.edit((edit) => edit.topology.splitEdge(0, 0, 0.25))];
  close(
    Object.keys(attributes).flatMap((name) => [...mesh.read(name, added)]),
    [1, 0, 0, 0.25, 0, 2, 8, 0, 0, 0.75, 0.25, 0, 0],
  );
});

test('an operation that would damage the surface is declined, and the edit goes on', (keep) => {
  const position = new Float32Array([0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1]);
  const mesh = keep(
    new Mesh({ attributes: { position }, indices: [0, 2, 1, 0, 1, 3, 1, 2, 3, 2, 0, 3] }),
  );
  mesh.edit(({ topology }) => {
    assert.deepEqual(
      [topology.collapseEdge(0, 0), topology.flipEdge(0, 0), topology.splitEdge(0, 0)],
      [undefined, false, 4],
    );
  });
  assert.equal(mesh.indexCount, 18);
  refuses(() => mesh.edit(({ topology }) => topology.splitEdge(99, 0)), 'BAD_ARGUMENT', /99/);
});

test('events keep an array of our own in step', (keep) => {
  const mesh = keep(grid(5));
  const mine = Array.from({ length: 25 }, (_, v) => v);
  const before = mesh.read('position');
  mesh.edit(({ topology }) => {
    topology.removeTriangles([0, 1, 2, 3]);
    for (const { kind, from, to } of topology.events())
      if (kind === 'vertexMoved') mine[to] = mine[from];
  });
  assert.deepEqual([mesh.vertexCount, mesh.indexCount], [23, 84]);
  close(
    mesh.read('position'),
    mine.slice(0, 23).flatMap((v) => [...before.subarray(3 * v, 3 * v + 3)]),
  );
});

test('triangles are added, flipped and compacted, and the surface knows its neighbours', (keep) => {
  const mesh = keep(grid(2));
  assert.deepEqual([...mesh.surface.neighbors(1)], [0, 3]);
  assert.deepEqual(mesh.surface.edge(0, 2), { kind: 'inner', triangle: 1, side: 0 });
  assert.deepEqual(mesh.surface.edge(0, 0), {
    kind: 'border',
    triangle: undefined,
    side: undefined,
  });
  const remap = mesh.edit((edit) => {
    assert.ok(edit.topology.flipEdge(0, 2));
    assert.deepEqual([...edit.surface.neighbors(1)], [0, 2, 3]);
    edit.write('position', [9, 9, 9, 1, 0, 0, 2, 0, 0], edit.appendVertices(3));
    edit.topology.addTriangles([5, 6, 3]);
    return edit.topology.compact();
  });
  assert.deepEqual([...remap.vertices], [0, 1, 2, 3, 0xffffffff, 4, 5]);
  const lists = [
    mesh.surface.twins(1),
    mesh.surface.triangles(4),
    mesh.surface.triangles(4, false),
  ];
  assert.deepEqual(
    lists.map((list) => [...list]),
    [[1, 4], [0, 1, 2], [2]],
  );
});

test('a remesh refuses half of a sphere', (keep) => {
  const mesh = keep(grid(3));
  for (const half of [{ center: [1, 1, 0] }, { radius: 1 }]) {
    const remesh = (edit) => edit.topology.remesh({ ...half, edgeLength: 0.5 });
    refuses(() => mesh.edit(remesh), 'BAD_ARGUMENT', /both a center and a radius/);
  }
});

test('old numbers are refused from when an edit renumbers until it ends', (keep) => {
  const mesh = keep(cube());
  const pick = () => mesh.picker.verticesInSphere([1, 1, 1], 0.1);
  for (const renumber of [
    (edit) => edit.topology.remesh({ edgeLength: 0.5 }),
    (edit) => edit.topology.removeTriangles([0]),
    (edit) => edit.carve({ kind: 'ball', center: [-1, -1, -1], radius: 0.5 }),
  ]) {
    const change = (edit) => {
      assert.deepEqual([...pick()], [7]);
      renumber(edit);
      refuses(() => mesh.surface.twins(0), 'STALE', /edit\.surface/);
      pick();
    };
    refuses(() => mesh.edit(change), 'STALE', /remesh\(\)\.vertices/);
  }
  mesh.onChange(pick);
  mesh.edit((edit) => edit.topology.remesh({ edgeLength: 0.5 }));
  assert.deepEqual([...mesh.read('position', pick())], [1, 1, 1]);
});
