import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { History, measure, memoryInUse, Mesh, slice } from 'dynmesh';
import { LiveGeometry } from 'dynmesh/three';
import { c } from '../../src/bindings/js/dist/wasm.js';
import { close, cube, grid, raise, refuses, test, volume } from './kit.mjs';

const wasm = readFileSync(new URL(import.meta.resolve('dynmesh/dynmesh.wasm')));

test('the WebAssembly is at most 250 KB gzipped, and shares no memory', () => {
  const size = gzipSync(wasm).length;
  assert.ok(size <= 250_000, `${size} bytes`);
  assert.ok(c.memory.buffer instanceof ArrayBuffer);
});

test('the package has the version of the library', () => {
  const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
  assert.equal(
    JSON.parse(read('src/bindings/js/package.json')).version,
    /\bversion: '(.*)'/.exec(read('meson.build'))[1],
  );
});

test('a call before init says what to do, and a failed init can be tried again', () => {
  const program = `
    import { init, Mesh } from 'dynmesh';
    const make = () => new Mesh({ attributes: { position: new Float32Array(9) } });
    try { make(); } catch (error) { console.log(error.message); }
    await init('data:text/html,<html>').catch((error) => console.log(error.message));
    await init();
    console.log(make().vertexCount);`;
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', program], {
    cwd: import.meta.dirname,
  });
  assert.match(String(output), /await init\(\).*\n.*is not WebAssembly.*\n3\n/);
});

test('a write lands although memory grew after its view was taken', (keep) => {
  const mesh = keep(grid(4));
  const live = keep(new LiveGeometry(mesh));
  mesh.edit((edit) => {
    const view = edit.view('position');
    const copy = edit.read('position', [2]);
    view.set(0, [1, 2, 3]);
    const { buffer } = c.memory;
    edit.reserve(buffer.byteLength / 8, 0);
    edit.appendVertices(buffer.byteLength / 8);
    view.set(1, [4, 5, 6]);
    assert.notEqual(c.memory.buffer, buffer);
    edit.write('position', copy.fill(7), [2]);
    close(view.get(0), [1, 2, 3]);
  });
  const expected = [1, 2, 3, 4, 5, 6, 7, 7, 7];
  close(mesh.read('position', [0, 1, 2]), expected);
  close(live.geometry.attributes.position.array.subarray(0, 9), expected);
});

test('an edit and its views throw once it has ended, even while the next is open', (keep) => {
  const mesh = keep(grid(4));
  const [edit, view] = mesh.edit((edit) => [edit, edit.view('position')]);
  mesh.edit(() => {
    for (const use of [
      () => view.set(0, [1, 1, 1]),
      () => view.get(0),
      () => edit.writeIndices([0]),
      () => edit.updateNormals(),
      () => edit.surface.twins(0),
      () => edit.topology.flipEdge(0, 2),
      () => edit.topology.events(),
      () => edit.carve({ kind: 'ball', center: [0, 0, 0], radius: 1 }),
    ]) {
      refuses(use, 'CLOSED', /edit has ended/);
    }
  });
  assert.equal(mesh.version, 0);
});

test('use after dispose throws, and disposing twice does not', (keep) => {
  const before = memoryInUse();
  const mesh = grid(4);
  const { picker, surface } = mesh;
  const [snapshot, history, live] = [mesh.snapshot(), new History([mesh]), new LiveGeometry(mesh)];
  picker.closestPoint([0, 0, 1]);
  assert.ok(memoryInUse() > before);
  for (const each of [mesh, snapshot, history, live]) {
    each[Symbol.dispose]();
    each.dispose();
    assert.ok(each.disposed);
  }
  const other = keep(grid(4));
  for (const use of [
    () => mesh.vertexCount,
    () => mesh.read('position'),
    () => mesh.edit(() => {}),
    () => mesh.save(),
    () => mesh.apply(other.save()),
    () => mesh.snapshot(),
    () => mesh.onChange(() => {}),
    () => measure(mesh),
    () => slice(mesh, { point: [0, 0, 0], normal: [1, 0, 0] }),
    () => picker.closestPoint([0, 0, 1]),
    () => surface.twins(0),
    () => snapshot.bounds,
    () => other.diff(snapshot),
    () => history.undo(),
    () => history.add(other),
    () => new History([other, mesh]),
    () => new LiveGeometry(mesh),
    () => live.attach({}),
  ]) {
    refuses(use, 'CLOSED', /disposed/);
  }
});

test('a mesh can be disposed inside its own edit', () => {
  const mesh = grid(4);
  const change = (edit) => {
    edit.write('position', [1, 1, 1], [0]);
    edit.updateNormals();
    mesh.dispose();
  };
  refuses(() => mesh.edit(change), 'CLOSED');
});

/** Takes memory without touching it, down to blocks of `smallest` bytes. */
function hog(total, smallest) {
  const blocks = [];
  for (let size = 2 ** 28; size >= smallest; size /= 2) {
    for (let block; total >= size && (block = c.shim_allocate(size)); total -= size)
      blocks.push(block);
  }
  return { dispose: () => blocks.splice(0).forEach((block) => c.shim_free(block)) };
}

test('everything works at addresses above 2 GB', (keep) => {
  keep(hog(2 ** 31, 2 ** 28));
  // Fills the gaps that earlier tests have left.
  const gaps = [];
  for (let size = 2 ** 24; size >= 16; size /= 4)
    do gaps.push(c.shim_allocate(size));
    while (gaps.at(-1) > 0);
  keep({ dispose: () => gaps.forEach((block) => c.shim_free(block)) });
  const mesh = keep(
    cube({ normal: new Float32Array(24), color: { array: new Uint8Array(32), normalized: true } }),
  );
  assert.ok(mesh.handle >= 2 ** 31);
  const live = keep(new LiveGeometry(mesh));
  const history = keep(new History([mesh]));
  mesh.edit((edit) => {
    const { vertices } = edit.topology.remesh({ edgeLength: 0.05, mode: 'refine' });
    edit.write('color', new Float32Array(4 * vertices.length).fill(1), vertices);
    edit.write(
      'position',
      edit.read('position', vertices).map((x) => 2 * x),
      vertices,
    );
    edit.updateNormals();
  });
  assert.deepEqual(
    live.geometry.attributes.position.array.subarray(0, 3 * mesh.vertexCount),
    mesh.read('position'),
  );
  close(mesh.picker.castRay([0, 0, 5], [0, 0, -1]).distance, 3);
  assert.equal(keep(Mesh.load(mesh.save())).digest(), mesh.digest());
  const { front, back } = slice(mesh, { point: [1, 0, 0], normal: [1, 0, 0] });
  close([volume(keep(front)), volume(keep(back))], [16, 48], 1e-3);
  history.discard(mesh);
  history.undo();
  close(volume(mesh), 8);
  refuses(() => mesh.edit((edit) => edit.writeIndices([8])), 'BAD_INDEX', /8/);
});

test('running out of memory throws, and the mesh goes on', (keep) => {
  const mesh = keep(grid(200));
  const all = keep(hog(Infinity, 2 ** 16));
  refuses(() => raise(mesh, 0, 1), 'OUT_OF_MEMORY');
  refuses(() => mesh.picker.closestPoint([0, 0, 1]), 'OUT_OF_MEMORY');
  refuses(() => grid(200), 'OUT_OF_MEMORY');
  all.dispose();
  raise(mesh, 0, 1);
  close(mesh.picker.closestPoint([0, 0, 3]).distance, 2);
});
