import assert from 'node:assert/strict';
import { editAll, Mesh } from 'dynmesh';
import { BufferAttribute, BufferGeometry } from 'three';
import { close, cube, grid, raise, refuses, seeded, test } from './kit.mjs';

const triangle = () => new Float32Array([0, 0, 0, 1, 0, 0, 0, 1, 0]);

test('random writes to every type of attribute match plain arrays', (keep) => {
  const random = seeded(1);
  const count = 40 * 40;
  const kinds = [
    [Float32Array, false, () => Math.fround(random())],
    [Int8Array, false, () => Math.floor(random() * 255) - 127],
    [Uint8Array, false, () => Math.floor(random() * 256)],
    [Int16Array, false, () => Math.floor(random() * 60000) - 30000],
    [Uint16Array, false, () => Math.floor(random() * 65536)],
    [Int32Array, false, () => Math.floor(random() * 2e6) - 1e6],
    [Uint32Array, false, () => Math.floor(random() * 2 ** 24)],
    [Int8Array, 127, () => Math.floor(random() * 255) - 127],
    [Uint8Array, 255, () => Math.floor(random() * 256)],
    [Int16Array, 32767, () => Math.floor(random() * 60000) - 30000],
    [Uint16Array, 65535, () => Math.floor(random() * 65536)],
  ];
  const model = kinds.map(([type, one, pick], i) => {
    const size = 1 + (i % 4);
    return {
      name: `mine${i}`,
      array: new type(count * size).map(pick),
      size,
      normalized: Boolean(one),
      one: one || 1,
      pick,
    };
  });
  const mesh = keep(grid(40, Object.fromEntries(model.map((each) => [each.name, each]))));
  for (let round = 0; round < 110; round++) {
    const { name, array, size, one, pick } = model[round % model.length];
    const range = { first: Math.floor(random() * 300), count: Math.floor(random() * 1300) };
    const asList = random() < 0.5;
    const list = Array.from({ length: range.count }, (_, i) =>
      asList ? (range.first + i * 7) % count : range.first + i,
    );
    const stored = Array.from({ length: list.length * size }, pick);
    const values = stored.map((value) => value / one);
    list.forEach((vertex, i) => array.set(stored.slice(i * size, (i + 1) * size), vertex * size));
    mesh.edit((edit) => {
      edit.write(name, values, asList ? list : range);
      close(edit.read(name, list), values, 1e-7);
    });
    close(mesh.read(name, asList ? list : range), values, 1e-7);
  }
  for (const { name, array } of model) assert.deepEqual(mesh.readStored(name).array, array);
});

test('a commit gives a version and exact bounds, and a snapshot keeps the old ones', (keep) => {
  const mesh = keep(grid(4));
  const before = keep(mesh.snapshot());
  raise(mesh, 5, 7);
  assert.deepEqual([mesh.version, mesh.bounds], [1, { min: [0, 0, 0], max: [3, 3, 7] }]);
  mesh.dispose();
  assert.deepEqual(
    [before.version, before.bounds.max, [...before.read('position', [5])]],
    [0, [3, 3, 0], [1, 1, 0]],
  );
});

test('an edit returns what its callback does, and aborts if that throws', (keep) => {
  const mesh = keep(grid(4));
  const digest = mesh.digest();
  const mine = new RangeError('mine');
  const failing = (edit) => {
    edit.write('position', [9, 9, 9], [0]);
    edit.appendVertices(1000);
    throw mine;
  };
  assert.throws(
    () => mesh.edit(failing),
    (error) => error === mine,
  );
  assert.deepEqual([mesh.version, mesh.digest()], [0, digest]);
  assert.equal(
    mesh.edit((edit) => edit.vertexCount),
    16,
  );
});

test('an async callback is refused, and changes nothing', async (keep) => {
  const mesh = keep(grid(4));
  const late = async (edit) => {
    edit.write('position', [9, 9, 9], [0]);
    await null;
    edit.write('position', [9, 9, 9], [1]);
  };
  refuses(() => mesh.edit(late), 'BAD_ARGUMENT', /async/);
  await new Promise(setImmediate);
  assert.equal(mesh.version, 0);
});

test('errors have a status, a message and the element', (keep) => {
  const mesh = keep(grid(4, { id: { array: new Uint32Array(16), size: 1 } }));
  const inEdit = (change) => () => mesh.edit(change);
  refuses(
    inEdit((edit) => edit.writeIndices([99], 4)),
    'BAD_INDEX',
    /99/,
    { element: 4 },
  );
  refuses(
    inEdit((edit) => edit.write('position', [0, NaN, 0], [3])),
    'BAD_POSITION',
    /finite/,
    { element: 3 },
  );
  refuses(
    inEdit((edit) => edit.write('position', [0, 0, 0], [16])),
    'BAD_ARGUMENT',
    /16/,
    { element: 16 },
  );
  refuses(
    inEdit((edit) => edit.write('position', [0, 0], [1])),
    'BAD_COUNT',
    /3 numbers/,
  );
  refuses(
    inEdit((edit) => edit.write('id', [2 ** 24 + 1], [1])),
    'BAD_ARGUMENT',
    /exactly/,
  );
  refuses(
    inEdit((edit) => edit.appendIndices([0])),
    'BAD_COUNT',
  );
  refuses(
    inEdit((edit) => edit.resize(2 ** 32 + 1, 0)),
    'BAD_ARGUMENT',
    /vertexCount/,
  );
  refuses(
    inEdit((edit) => edit.resize(2 ** 31, 0)),
    'TOO_LARGE',
  );
  refuses(
    inEdit((edit) => edit.setSubmeshes([{ first: 0, count: 300 }])),
    'BAD_SUBMESH',
    /./,
    { element: 0 },
  );
  refuses(
    inEdit(() => raise(mesh, 0, 1)),
    'BUSY',
  );
  for (const vertex of [-1, 0.5, NaN, 2 ** 32])
    refuses(() => mesh.read('position', [vertex]), 'BAD_ARGUMENT', /whole/);
  refuses(() => mesh.read('colour'), 'BAD_ARGUMENT', /no colour, only position, normal, id/);
  assert.equal(mesh.version, 0);
});

test('a bad mesh is refused', () => {
  const making = (attributes, indices) => () => new Mesh({ attributes, indices });
  refuses(making({}), 'BAD_LAYOUT', /position/);
  refuses(making({ position: [0, 0, 0] }), 'BAD_LAYOUT', /Float32Array/);
  refuses(making({ position: triangle(), uv: new Float32Array(4) }), 'BAD_COUNT', /uv has 2/);
  refuses(
    making({ position: triangle(), big: { array: new Float32Array(15), size: 5 } }),
    'BAD_LAYOUT',
    /big/,
  );
  refuses(making({ position: triangle() }, [0, 1, 3]), 'BAD_INDEX', /3/, { element: 2 });
  refuses(making({ position: triangle().fill(Infinity, 4, 5) }), 'BAD_POSITION', /./, {
    element: 1,
  });
});

test('a rebuild starts empty, and appending grows it', (keep) => {
  const mesh = keep(grid(4));
  mesh.rebuild((edit) => {
    assert.deepEqual([edit.vertexCount, edit.indexCount], [0, 0]);
    edit.reserve(3, 3);
    edit.write('position', triangle(), edit.appendVertices(3));
    edit.setSubmeshes([{ ...edit.appendIndices([2, 0, 1]), tag: 5 }]);
    assert.deepEqual(
      [[...edit.readIndices()], edit.submeshes],
      [[2, 0, 1], [{ first: 0, count: 3, tag: 5 }]],
    );
    edit.updateNormals();
  });
  assert.deepEqual(mesh.submeshes, [
    { first: 0, count: 3, tag: 5, bounds: { min: [0, 0, 0], max: [1, 1, 0] } },
  ]);
  close(mesh.read('normal'), [0, 0, 1, 0, 0, 1, 0, 0, 1]);
});

test('several meshes commit together or not at all', (keep) => {
  const meshes = [keep(grid(3)), keep(grid(3))];
  const both = (index) => () =>
    editAll(meshes, ([a, b]) => {
      a.write('position', [5, 5, 5], [0]);
      b.writeIndices([index]);
    });
  refuses(both(99), 'BAD_INDEX', /./, { item: 1 });
  assert.deepEqual(
    meshes.map((mesh) => mesh.version),
    [0, 0],
  );
  both(2)();
  assert.deepEqual(
    meshes.map((mesh) => mesh.version),
    [1, 1],
  );
});

test('listeners hear of each version once, even if one of them throws', (keep) => {
  const mesh = keep(grid(3));
  const heard = [];
  const stopThrowing = mesh.onChange(() => assert.fail('listener'));
  const stop = mesh.onChange(() => heard.push(mesh.version));
  assert.throws(() => raise(mesh, 0, 1), /listener/);
  stopThrowing();
  mesh.edit(() => {});
  raise(mesh, 0, 2);
  stop();
  raise(mesh, 0, 3);
  assert.deepEqual(heard, [1, 2]);
});

test('normals after local edits are those that three.js computes for the whole mesh', (keep) => {
  const mesh = keep(grid(12));
  const random = seeded(2);
  for (let i = 0; i < 30; i++) {
    raise(mesh, Math.floor(random() * 144), random());
    if (i % 3 === 2) mesh.edit((edit) => edit.updateNormals());
  }
  const geometry = new BufferGeometry().setIndex([...mesh.readIndices()]);
  geometry
    .setAttribute('position', new BufferAttribute(mesh.read('position'), 3))
    .computeVertexNormals();
  close(mesh.read('normal'), geometry.attributes.normal.array);
});

test('options and borders reach the normals', (keep) => {
  const shape = keep(cube());
  const source = {
    attributes: { position: shape.read('position'), normal: new Float32Array(24) },
    indices: shape.readIndices(),
  };
  const lit = (normals) => {
    const mesh = keep(new Mesh({ ...source, normals }));
    mesh.edit((edit) => edit.updateNormals({ all: true }));
    return mesh;
  };
  close(
    lit({ byAngle: true }).read('normal'),
    source.attributes.position.map((x) => x / Math.sqrt(3)),
  );
  assert.equal(lit({ creaseAngle: 0.5 }).vertexCount, 24);
  const flat = keep(
    new Mesh({ attributes: { position: triangle(), normal: new Float32Array(9) } }),
  );
  flat.edit((edit) => edit.updateNormals({ border: [0, 0, 0, 0, 0, 1, 1, 0, 0] }));
  close(flat.read('normal', [0, 2]), [0, Math.SQRT1_2, Math.SQRT1_2, 0, 0, 1]);
});

test('reordering says where each vertex went', (keep) => {
  const mesh = keep(grid(40));
  const before = mesh.read('position');
  assert.deepEqual(mesh.read('position', mesh.reorder()), before);
  assert.notDeepEqual(mesh.read('position'), before);
});
