import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { amendHeightfield, measure, Mesh, meshBlocks, meshHeightfield, meshVolume } from 'dynmesh';
import { close, refuses, seeded, test, volume } from './kit.mjs';

const field = Float32Array.from(
  { length: 25 ** 3 },
  (_, i) => Math.hypot((i % 25) - 12, (Math.floor(i / 25) % 25) - 12, Math.floor(i / 625) - 12) - 9,
);

test('blocks enclose one cell each, and transparent ones have their own submesh', (keep) => {
  const random = seeded(4);
  const blocks = new Uint8Array(6 * 5 * 4).map(() => random() < 0.4);
  const mesh = keep(meshBlocks({ cells: [6, 5, 4], blocks, cellSize: 2, occlusion: true }));
  close(volume(mesh), 8 * blocks.reduce((sum, id) => sum + id), 1e-3);
  const kinds = [{ material: 0 }, { material: 5 }, { material: 9, transparent: true }];
  assert.equal(
    meshBlocks({ cells: [2, 1, 1], blocks: new Uint16Array([1, 2]), kinds, into: mesh }),
    mesh,
  );
  assert.deepEqual(
    mesh.submeshes.map(({ count }) => count),
    [36, 30],
  );
  assert.deepEqual(
    mesh.submeshes.map((range) => mesh.read('custom', mesh.readIndices(range))[0]),
    [5, 9],
  );
  refuses(() => meshBlocks({ cells: [6, 5, 5], blocks }), 'BAD_ARGUMENT', /120/);
  refuses(
    () => meshBlocks({ cells: [6, 5, 5], blocks: new Uint8Array() }),
    'BAD_ARGUMENT',
    /has 0 samples/,
  );
  refuses(
    () => meshVolume({ cells: [4, 4, 3], field: new Float32Array(64), margin: 1 }),
    'BAD_ARGUMENT',
    /field has 64 samples, and needs 294: 7 x 7 x 6/,
  );
});

test('a field of distances becomes a ball, at any level and with a margin', (keep) => {
  const ball = (4 / 3) * Math.PI * 9 ** 3;
  const fine = keep(
    meshVolume({ cells: [24, 24, 24], field, materials: new Uint8Array(field.length).fill(2) }),
  );
  const coarse = keep(meshVolume({ cells: [24, 24, 24], field, level: 1 }));
  const inner = keep(meshVolume({ cells: [22, 22, 22], field, margin: 1, threshold: -1 }));
  close(
    [fine, coarse, inner].map((mesh) => volume(mesh) / ball),
    [1, 1, (8 / 9) ** 3],
    0.04,
  );
  close(measure(inner).center, [11, 11, 11], 0.01);
  assert.ok(coarse.vertexCount < fine.vertexCount / 3);
  close(fine.read('color', [0]), [0, 0, 1, 0]);
});

test('amending a heightfield gives what meshing it again would', (keep) => {
  const options = {
    cells: [8, 4],
    heights: new Float32Array(45),
    holes: new Uint8Array(32),
    heightScale: 2,
  };
  const mesh = keep(meshHeightfield(options));
  const region = { min: [2, 0, 1], max: [4, 0, 3] };
  options.heights[2 * 9 + 3] = 5;
  amendHeightfield(mesh, options, region);
  assert.deepEqual(
    [mesh.bounds.max, mesh.digest()],
    [[8, 10, 4], keep(meshHeightfield(options)).digest()],
  );
  options.holes[2 * 8 + 3] = 1;
  amendHeightfield(mesh, options, region);
  assert.equal(mesh.picker.castRay([3.5, 20, 2.5], [0, -1, 0]), undefined);
});

test('a chunk meshed in a worker comes back as a transferred buffer', async (keep) => {
  const program = `
    const { parentPort, workerData } = require('node:worker_threads');
    import(workerData.url).then(async ({ init, meshVolume }) => {
      await init();
      const bytes = meshVolume(workerData.options).save();
      parentPort.postMessage(bytes, [bytes]);
      process.exitCode = bytes.byteLength === 0 ? 0 : 1;
    });`;
  const options = { cells: [24, 24, 24], field };
  const worker = new Worker(program, {
    eval: true,
    workerData: { url: import.meta.resolve('dynmesh'), options },
  });
  const [[bytes], [code]] = await Promise.all([once(worker, 'message'), once(worker, 'exit')]);
  assert.equal(code, 0, 'the buffer was copied');
  const here = keep(meshVolume(options));
  assert.deepEqual(keep(Mesh.load(bytes)).read('normal'), here.read('normal'));
  const old = keep(meshVolume({ ...options, threshold: -3 }));
  old.apply(bytes);
  assert.equal(old.digest(), here.digest());
});
