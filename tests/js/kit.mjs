// What the tests share. Every test made here also checks that it leaves no memory behind.
import assert from 'node:assert/strict';
import { test as nodeTest } from 'node:test';
import { DynmeshError, init, memoryInUse, Mesh } from 'dynmesh';

await init();

/** `body` gets `keep`, which disposes what it is given when the test ends. */
export function test(name, body) {
  nodeTest(name, async () => {
    const before = memoryInUse();
    const kept = [];
    try {
      await body((resource) => (kept.unshift(resource), resource));
    } finally {
      for (const resource of kept) resource.dispose();
    }
    assert.equal(memoryInUse() - before, 0, 'bytes leaked');
  });
}

export function refuses(work, status, message = /./, more = {}) {
  assert.throws(work, DynmeshError);
  assert.throws(work, { status, message, ...more });
}

export function close(actual, expected, tolerance = 1e-5) {
  const [a, b] = [actual, expected].map((x) => (typeof x === 'number' ? [x] : [...x]));
  assert.equal(a.length, b.length);
  const bad = a.findIndex((value, i) => !(Math.abs(value - b[i]) <= tolerance));
  assert.equal(bad, -1, `number ${bad} is ${a[bad]}, not ${b[bad]}`);
}

export function seeded(seed) {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** n by n vertices at whole x and y, facing +z. */
export function grid(n, extra = {}) {
  const position = new Float32Array(3 * n * n);
  const normal = new Float32Array(3 * n * n).map((_, i) => (i % 3 === 2 ? 1 : 0));
  const indices = [];
  for (let v = 0; v < n * n; v++) {
    const [x, y] = [v % n, Math.floor(v / n)];
    position.set([x, y, 0], 3 * v);
    if (x < n - 1 && y < n - 1) indices.push(v, v + 1, v + n + 1, v, v + n + 1, v + n);
  }
  return new Mesh({ attributes: { position, normal, ...extra }, indices });
}

/** From -1 to 1, with 8 vertices. */
export function cube(extra = {}) {
  const position = new Float32Array(24).map((_, i) => (((i / 3) >> (i % 3)) & 1 ? 1 : -1));
  const quads = [
    [0, 2, 3, 1],
    [4, 5, 7, 6],
    [0, 1, 5, 4],
    [2, 6, 7, 3],
    [0, 4, 6, 2],
    [1, 3, 7, 5],
  ];
  const indices = quads.flatMap(([a, b, c, d]) => [a, b, c, a, c, d]);
  return new Mesh({ attributes: { position, ...extra }, indices });
}

/** The corners of each triangle. */
export function triangles(mesh) {
  const corners = mesh.read('position', mesh.readIndices());
  const corner = (i) => [...corners.subarray(3 * i, 3 * i + 3)];
  return Array.from({ length: corners.length / 9 }, (_, t) =>
    [0, 1, 2].map((k) => corner(3 * t + k)),
  );
}

/** By the divergence theorem, so it is wrong for a mesh with a hole that is away from the origin. */
export function volume(mesh) {
  const triple = ([a, b, c]) =>
    a[0] * (b[1] * c[2] - b[2] * c[1]) +
    a[1] * (b[2] * c[0] - b[0] * c[2]) +
    a[2] * (b[0] * c[1] - b[1] * c[0]);
  return triangles(mesh).reduce((sum, triangle) => sum + triple(triangle), 0) / 6;
}

export function raise(mesh, vertex, z) {
  mesh.edit((edit) => {
    const [x, y] = edit.read('position', [vertex]);
    edit.write('position', [x, y, z], [vertex]);
  });
}
