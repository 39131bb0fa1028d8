import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { History, Mesh, slice } from 'dynmesh';
import { close, cube, grid, raise, refuses, test, volume } from './kit.mjs';

const join = (...patches) => Buffer.concat(patches.map((patch) => new Uint8Array(patch)));
const golden = (name) => readFileSync(new URL(`../patch/golden/${name}.bin`, import.meta.url));

test('small patches keep a replica equal, and make a journal', (keep) => {
  const mesh = keep(grid(50));
  const patches = [mesh.save()];
  const replica = keep(Mesh.load(patches[0]));
  for (const vertex of [5, 900, 2000]) {
    const before = keep(mesh.snapshot());
    raise(mesh, vertex, 4);
    patches.push(mesh.diff(before));
  }
  assert.ok(patches[1].byteLength < 300);
  refuses(() => replica.apply(patches[2]), 'NEEDS_FULL');
  replica.apply(join(...patches.slice(1)));
  assert.deepEqual(replica.read('position'), mesh.read('position'));
  const journal = join(...patches);
  assert.equal(keep(Mesh.load(journal)).digest(), mesh.digest());
  assert.deepEqual(
    [...keep(Mesh.load(journal.subarray(0, -5))).read('position', [900, 2000])],
    [0, 18, 4, 0, 40, 0],
  );
  refuses(() => Mesh.load(journal.subarray(0, 500)), 'TRUNCATED');
  refuses(() => Mesh.load(join(patches[0]).fill(1, 500, 504)), 'DAMAGED');
});

test('names come back by meaning, or as they are given', (keep) => {
  const pair = (value) => new Float32Array(16).fill(value);
  const mesh = keep(cube({ heat: { array: pair(3), size: 2 }, uv1: pair(2), uv: pair(1) }));
  const firsts = (loaded) =>
    Object.fromEntries(loaded.attributes.map(({ name }) => [name, loaded.read(name)[0]]));
  assert.deepEqual(firsts(keep(Mesh.load(mesh.save()))), {
    position: -1,
    uv: 1,
    uv1: 2,
    custom: 3,
  });
  const names = mesh.attributes.map(({ name }) => name);
  assert.deepEqual(firsts(keep(Mesh.load(mesh.save(), { names }))), firsts(mesh));
});

test('names are needed only for the kinds that would lose them', (keep) => {
  const pair = (value) => ({ array: new Float32Array(16).fill(value), size: 2 });
  const bytes = keep(cube({ mask: pair(4), uv2: pair(2), heat: pair(3), uv: pair(1) })).save();
  const firsts = (names) => {
    const mesh = keep(Mesh.load(bytes, { names }));
    return mesh.attributes.map(({ name }) => `${name} ${mesh.read(name)[0]}`).slice(1);
  };
  assert.deepEqual(firsts(['mask', 'heat']), ['uv 1', 'uv1 2', 'mask 4', 'heat 3']);
  assert.deepEqual(firsts(['uv2', 'uv']), ['uv 1', 'uv2 2', 'custom 4', 'custom1 3']);
  refuses(() => firsts(['heat']), 'BAD_LAYOUT', /1 of the kind custom \(heat\).* all 2/);
  refuses(() => firsts(['heat', 'heat']), 'BAD_LAYOUT', /all 2/);
  refuses(() => firsts(['color']), 'BAD_LAYOUT', /position, uv, uv1, custom, custom1/);
});

test('what C saved opens, and its 16-bit indices widen when they must', (keep) => {
  const saved = golden('1-streams-full');
  const mesh = keep(Mesh.load(saved));
  const [positions, indices] = [mesh.read('position'), [...mesh.readIndices()]];
  assert.ok(indices.length > 0);
  mesh.edit((edit) => {
    edit.appendVertices(70000);
    edit.appendIndices([0, 1, 69999]);
  });
  assert.deepEqual([...mesh.readIndices()], [...indices, 0, 1, 69999]);
  assert.deepEqual(mesh.read('position').subarray(0, positions.length), positions);
  refuses(() => Mesh.load(golden('1-lines-full')), 'BAD_LAYOUT', /triangles/);
});

test('undo and redo go through every recorded state', (keep) => {
  const meshes = [keep(grid(5)), keep(grid(5))];
  const history = keep(new History(meshes));
  const state = () => meshes.map((mesh) => mesh.read('position'));
  const states = [state()];
  for (let step = 1; step <= 3; step++) {
    for (const mesh of meshes.slice(step % 2)) raise(mesh, step, step);
    history.record();
    states.push(state());
  }
  for (const expected of states.slice(0, 3).reverse())
    assert.deepEqual(history.undo() && state(), expected);
  assert.deepEqual([history.undo(), history.undoSteps, history.redoSteps], [false, 0, 3]);
  for (const expected of states.slice(1)) assert.deepEqual(history.redo() && state(), expected);
  meshes[0].dispose();
  assert.ok(history.undo());
  assert.deepEqual(meshes[1].read('position'), states[2][1]);
  refuses(() => new History([meshes[1]]), 'BAD_ARGUMENT', /already/);
});

test('a slice into two meshes can be undone', (keep) => {
  const whole = cube();
  const { front, back } = slice(whole, { point: [0, 0, 0], normal: [1, 0, 0] });
  const names = new Map([
    [whole, 'whole'],
    [front, 'front'],
    [back, 'back'],
  ]);
  const events = [];
  const heard = () => events.splice(0).sort();
  const history = keep(
    new History([whole], { onMesh: (mesh, event) => events.push(`${names.get(mesh)} ${event}`) }),
  );
  history.addNew(front);
  history.addNew(back);
  history.discard(whole);
  refuses(() => volume(whole), 'CLOSED');
  history.undo();
  assert.deepEqual(heard(), ['back removed', 'front removed', 'whole restored']);
  close(whole.picker.closestPoint([3, 0, 0]).distance, 2);
  refuses(() => volume(front), 'CLOSED');
  back.dispose();
  history.redo();
  assert.deepEqual(heard(), ['back restored', 'front restored', 'whole removed']);
  close([volume(keep(front)), volume(keep(back))], [4, 4]);
  history.clear();
  assert.deepEqual(heard(), ['whole forgotten']);
  history.discard(front);
});

test('a history drops its oldest steps to stay within its memory', (keep) => {
  const mesh = keep(grid(5));
  const history = keep(new History([mesh], { maxMemory: 0 }));
  for (const z of [1, 2, 3]) {
    raise(mesh, 0, z);
    history.record();
  }
  assert.deepEqual([history.undo(), history.undo(), mesh.bounds.max[2]], [true, false, 2]);
});
