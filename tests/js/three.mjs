import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { clip, History, measure, Mesh, shatter, slice } from 'dynmesh';
import { geometryFromMesh, LiveGeometry, makeLive, meshFromGeometry } from 'dynmesh/three';
import * as THREE from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { close, cube, grid, raise, refuses, seeded, test, volume } from './kit.mjs';

const MODELS = new URL('file:///usr/share/assimp/models/glTF2/');
const PRIMITIVES = 'glTF-Asset-Generator/Mesh_PrimitiveMode/Mesh_PrimitiveMode';

// three.js reports the progress of a download with this, which Node lacks.
globalThis.ProgressEvent ??= class extends Event {};

/** The objects of a model, without its pictures. */
async function load(path) {
  const url = new URL(path, MODELS);
  let data = new Uint8Array(readFileSync(url)).buffer;
  if (path.endsWith('.gltf')) {
    const json = JSON.parse(readFileSync(url, 'utf8'));
    for (const buffer of json.buffers.filter(({ uri }) => !uri.startsWith('data:'))) {
      buffer.uri = `data:application/octet-stream;base64,${readFileSync(new URL(buffer.uri, url), 'base64')}`;
    }
    data = JSON.stringify(json);
  }
  const loader = new GLTFLoader().register(() => ({
    name: 'no pictures',
    loadTexture: async () => new THREE.Texture(),
  }));
  const { scene } = await loader.parseAsync(data, '');
  scene.updateMatrixWorld();
  return scene.getObjectsByProperty('isMesh', true);
}

/** What a shader gets at each corner that is drawn. */
function corners(geometry, name) {
  const { index, drawRange, attributes } = geometry;
  const values = [];
  for (
    let i = drawRange.start;
    i < Math.min((index ?? attributes.position).count, drawRange.start + drawRange.count);
    i++
  ) {
    for (let k = 0; k < attributes[name].itemSize; k++)
      values.push(attributes[name].getComponent(index ? index.getX(i) : i, k));
  }
  return values;
}

function assertSameShading(actual, expected) {
  assert.deepEqual(Object.keys(actual.attributes).sort(), Object.keys(expected.attributes).sort());
  for (const name in expected.attributes)
    close(corners(actual, name), corners(expected, name), 1e-7);
}

/** Keeps buffers as a renderer does: it sees only what is marked, and frees only on `dispose`. */
class Renderer {
  buffers = new Map();
  sent = 0;

  constructor(geometry) {
    this.geometry = geometry;
    geometry.addEventListener('dispose', () =>
      this.arrays().forEach((array) => this.buffers.delete(array)),
    );
  }

  arrays() {
    return [
      this.geometry.index,
      ...Object.values(this.geometry.attributes).map((each) => each.data ?? each),
    ];
  }

  /** Uploads, and checks that what would be drawn is the mesh. */
  draw(mesh) {
    for (const source of this.arrays()) {
      const { array, version, updateRanges } = source;
      const buffer = this.buffers.get(source) ?? { array: array.slice(), version };
      if (buffer.version < version) {
        for (const { start, count } of updateRanges.length
          ? updateRanges
          : [{ start: 0, count: array.length }]) {
          buffer.array.set(array.subarray(start, start + count), start);
          this.sent += count * array.BYTES_PER_ELEMENT;
        }
        source.clearUpdateRanges();
      }
      this.buffers.set(source, { ...buffer, version });
      assert.deepEqual(buffer.array, array, 'a change was not marked');
    }
    assert.equal(this.buffers.size, this.arrays().length, 'a buffer leaked');
    const { geometry } = this;
    const plain = geometryFromMesh(mesh);
    assertSameShading(geometry, plain);
    assert.deepEqual([geometry.drawRange.count, geometry.groups], [mesh.indexCount, plain.groups]);
    plain.computeBoundingBox();
    assert.deepEqual(geometry.boundingBox, plain.boundingBox);
    for (let v = 0; v < mesh.vertexCount; v++) {
      assert.ok(
        geometry.boundingSphere.distanceToPoint(
          new THREE.Vector3().fromBufferAttribute(plain.attributes.position, v),
        ) < 1e-9,
      );
    }
  }
}

/** Returns how many intersections there were. */
function compareRays(object, plain, rays, random) {
  const box = new THREE.Box3().setFromObject(plain, true);
  const size = box.getSize(new THREE.Vector3());
  const inside = () => new THREE.Vector3(random(), random(), random()).multiply(size).add(box.min);
  const described = (list) =>
    list.map((each) => ({ ...each, object: undefined })).sort((a, b) => a.faceIndex - b.faceIndex);
  let hits = 0;
  for (let i = 0; i < rays; i++) {
    const direction = new THREE.Vector3(random() - 0.5, random() - 0.5, random() - 0.5).normalize();
    const back = size.length() * [0, 1, 1000][i % 3];
    const raycaster = new THREE.Raycaster(inside().addScaledVector(direction, -back), direction);
    if (i % 4 === 0) Object.assign(raycaster, { near: back, far: back + size.length() * random() });
    const expected = raycaster.intersectObject(plain);
    assert.deepEqual(described(raycaster.intersectObject(object)), described(expected));
    raycaster.firstHitOnly = true;
    assert.deepEqual(
      raycaster.intersectObject(object).map((hit) => hit.distance),
      expected.slice(0, 1).map((hit) => hit.distance),
    );
    hits += expected.length;
  }
  return hits;
}

for (const path of [
  '2CylinderEngine-glTF-Binary/2CylinderEngine.glb',
  'BoxTextured-glTF-Binary/BoxTextured.glb',
  'ClearCoat-glTF/ClearCoatTest.gltf',
  'simple_skin/simple_skin.gltf',
  `${PRIMITIVES}_06.gltf`, // no indices
  `${PRIMITIVES}_14.gltf`, // 8-bit indices
]) {
  test(`${path} is shaded and hit as before, and follows a remesh`, async (keep) => {
    const random = seeded(5);
    let hits = 0;
    for (const object of (await load(path)).slice(0, 4)) {
      const source = object.geometry;
      const { mesh, geometry } = keep(makeLive(object));
      assertSameShading(geometry, source);
      const renderer = new Renderer(geometry);
      renderer.draw(mesh);
      const { center, radius } = geometry.boundingSphere;
      const before = mesh.vertexCount;
      mesh.edit((edit) => {
        edit.topology.remesh({
          center,
          radius,
          edgeLength: radius / 12,
          mode: 'refine',
          maxOperations: 300,
        });
        edit.write(
          'position',
          edit.read('position').map((x) => 1.5 * x),
        );
        if (geometry.hasAttribute('normal')) edit.updateNormals();
      });
      assert.ok(mesh.vertexCount > before);
      renderer.draw(mesh);
      const plain = object.clone();
      plain.geometry = geometryFromMesh(mesh);
      plain.updateWorldMatrix = () => {};
      hits += compareRays(object, plain, 24, random);
    }
    assert.ok(hits > 0);
  });
}

test('interleaved, normalised and padded attributes keep their values', (keep) => {
  const random = seeded(6);
  const filled = (type, length) => new type(length).map(() => random() * 2 ** 16);
  const shorts = new THREE.InterleavedBuffer(filled(Int16Array, 6 * 8), 8);
  const geometry = new THREE.BufferGeometry();
  geometry.setAttribute('position', new THREE.InterleavedBufferAttribute(shorts, 3, 0, true));
  geometry.setAttribute('normal', new THREE.InterleavedBufferAttribute(shorts, 3, 4, true));
  geometry.setAttribute('color', new THREE.BufferAttribute(filled(Uint8Array, 18), 3, true));
  geometry.setAttribute('uv', new THREE.BufferAttribute(filled(Uint16Array, 12), 2, true));
  geometry.setAttribute('_label', new THREE.BufferAttribute(filled(Uint8Array, 6), 1));
  geometry.setAttribute('_shade', new THREE.BufferAttribute(filled(Uint8Array, 6), 1, true));
  const live = keep(makeLive(new THREE.Mesh(geometry)));
  assertSameShading(live.geometry, geometry);
  assert.ok(live.geometry.attributes.color.array instanceof Uint8Array);
  const renderer = new Renderer(live.geometry);
  renderer.draw(live.mesh);
  // WebGPURenderer does this to small integers.
  const { _label: label } = live.geometry.attributes;
  renderer.buffers.get(label).array = (label.array = new Uint32Array(label.array)).slice();
  live.mesh.edit((edit) => {
    edit.write('position', [50, 0, 0], [4]);
    edit.write('color', [1, 0, 1], [4]);
    edit.write('_label', [200], [4]);
  });
  renderer.draw(live.mesh);
  assert.deepEqual([live.geometry.boundingBox.max.x, label.getX(4)], [50, 200]);
});

test('groups are kept within the draw range', (keep) => {
  const box = new THREE.BoxGeometry();
  box.setDrawRange(9, 12);
  box.groups[3].count = Infinity;
  const { geometry } = keep(makeLive(new THREE.Mesh(box)));
  assertSameShading(geometry, box);
  const drawn = geometry.groups.filter(({ count }) => count).map(Object.values);
  assert.deepEqual(drawn, [
    [0, 3, 1],
    [3, 6, 2],
    [9, 3, 3],
  ]);
});

test('morph targets are dropped only on request', async (keep) => {
  const [object] = await load('glTF-Sample-Models/AnimatedMorphCube-glTF/AnimatedMorphCube.gltf');
  const source = object.geometry;
  refuses(() => makeLive(object), 'BAD_LAYOUT', /morph targets.*dropMorphTargets/);
  assert.equal(object.geometry, source);
  assertSameShading(keep(makeLive(object, { dropMorphTargets: true })).geometry, source);
});

test("three's round shapes are closed, so their cuts get caps", (keep) => {
  for (const type of [
    'Sphere',
    'Torus',
    'TorusKnot',
    'Cylinder',
    'Cone',
    'Capsule',
    'Icosahedron',
    'Box',
  ]) {
    const mesh = keep(meshFromGeometry(new THREE[`${type}Geometry`]()));
    const whole = volume(mesh);
    assert.ok(measure(mesh).closed, type);
    clip(mesh, { point: [0.1, 0, 0], normal: [1, 0, 0] });
    assert.ok(measure(mesh).closed && volume(mesh) < whole, type);
  }
});

test('a geometry outgrows its buffers, shrinks, empties and comes back', (keep) => {
  const mesh = keep(cube({ normal: new Float32Array(24) }));
  const { geometry } = keep(new LiveGeometry(mesh));
  const history = keep(new History([mesh]));
  const renderer = new Renderer(geometry);
  const indexArrays = new Set();
  const steps = [
    ...[1, 0.5, 0.4, 0.2].map(
      (edgeLength) => () => mesh.edit((edit) => edit.topology.remesh({ edgeLength })),
    ),
    () =>
      mesh.edit((edit) => edit.carve({ kind: 'ball', center: [1, 1, 1], radius: 1 }, { tag: 1 })),
    () => mesh.edit((edit) => edit.topology.remesh({ edgeLength: 1 })),
    () => clip(mesh, { point: [-0.5, 0, 0], normal: [1, 0, 0] }),
    () => mesh.rebuild(() => {}),
  ];
  for (const step of [...steps, ...steps.map(() => () => history.undo())]) {
    step();
    history.record();
    renderer.draw(mesh);
    indexArrays.add(geometry.index.array);
  }
  assert.ok(indexArrays.size >= 3, `${indexArrays.size} copies`);
  assert.equal(geometry.drawRange.count, 36);
});

test('an index of 65,535 is never drawn with 16 bits', (keep) => {
  const { geometry } = keep(new LiveGeometry(keep(grid(256))));
  assert.ok(geometry.index.array instanceof Uint32Array && geometry.index.array.includes(65535));
});

test('a small edit uploads little, and edits between frames add up', (keep) => {
  const mesh = keep(grid(100));
  const live = keep(new LiveGeometry(mesh));
  const renderer = new Renderer(live.geometry);
  renderer.draw(mesh);
  raise(mesh, 10, 1);
  raise(mesh, 9000, 2);
  renderer.draw(mesh);
  assert.equal(renderer.sent, 24);
  for (let i = 0; i < 5000; i++) raise(mesh, i, 3);
  assert.ok(live.geometry.attributes.position.updateRanges.length < 5000);
  renderer.draw(mesh);
  live.dispose();
  assert.equal(renderer.buffers.size, 0);
});

test('a Raycaster gives what it does without us, for any side, groups and transform', (keep) => {
  const random = seeded(7);
  const sides = [THREE.FrontSide, THREE.BackSide, THREE.DoubleSide].map(
    (side) => new THREE.MeshBasicMaterial({ side }),
  );
  const knot = new THREE.TorusKnotGeometry(1, 0.4, 32, 6);
  for (const group of [0, 1, 2]) knot.addGroup(group * 360, 360, group);
  for (const material of [...sides, sides]) {
    const object = new THREE.Mesh(knot, material);
    object.position.set(100, -3, 7);
    object.rotation.set(1, 2, 3);
    object.scale.set(-2, 0.5, 30);
    object.updateMatrixWorld();
    const plain = object.clone();
    plain.geometry = geometryFromMesh(keep(makeLive(object)).mesh);
    assert.ok(compareRays(object, plain, 300, random) > 30);
  }
});

test('a Raycaster looks at few triangles, and at all that share the corner it hits', (keep) => {
  const mesh = keep(grid(100));
  const live = keep(new LiveGeometry(mesh));
  const object = live.attach(new THREE.Mesh());
  const raycaster = new THREE.Raycaster(new THREE.Vector3(40, 50, 5), new THREE.Vector3(0, 0, -1));
  const faces = () => raycaster.intersectObject(object).map((hit) => hit.faceIndex);
  let reads = 0;
  object.geometry.index.getX = (i) => (reads++, object.geometry.index.array[i]);
  const found = faces();
  assert.deepEqual([found.length, reads], [6, 18]);
  mesh.dispose();
  assert.deepEqual(faces(), found);
});

test('a skinned object forgets its own bounds when the mesh changes', async (keep) => {
  const [object] = await load('simple_skin/simple_skin.gltf');
  const { mesh } = keep(makeLive(object));
  const frustum = new THREE.Frustum().setFromProjectionMatrix(
    new THREE.Matrix4().makeOrthographic(99, 103, 2, -2, -2, 2),
  );
  assert.ok(!frustum.intersectsObject(object));
  mesh.edit((edit) =>
    edit.write(
      'position',
      edit.read('position').map((x, i) => (i % 3 ? x : x + 100)),
    ),
  );
  assert.ok(frustum.intersectsObject(object));
});

test('disposing a discarded mesh leaves it for undo, and the history frees it', (keep) => {
  for (const undo of [true, false]) {
    const live = makeLive(new THREE.Mesh(new THREE.BoxGeometry(2, 2, 2)));
    const digest = live.mesh.digest();
    const history = new History([live.mesh]);
    const pieces = shatter(live.mesh, [-1, 0, 0, 1, 0, 0]).map(keep);
    pieces.forEach((piece) => history.addNew(piece));
    history.discard(live.mesh);
    live.dispose();
    history.record();
    if (undo) {
      history.undo();
      assert.equal(keep(live.mesh).digest(), digest);
      const again = keep(new LiveGeometry(live.mesh));
      new Renderer(again.geometry).draw(live.mesh);
    }
    history.dispose();
  }
});

test('what ignores the draw range sees no removed triangle', (keep) => {
  const source = new THREE.SphereGeometry(1, 12, 8);
  const colors = new Uint8Array(3 * source.attributes.position.count).map((_, i) => i);
  source.setAttribute('color', new THREE.BufferAttribute(colors, 3, true));
  const object = new THREE.Mesh(source);
  const { mesh, geometry } = keep(makeLive(object));
  const history = keep(new History([mesh]));
  const renderer = new Renderer(geometry);
  const steps = [
    () => mesh.edit((edit) => edit.topology.remesh({ edgeLength: 0.3, mode: 'refine' })),
    () => mesh.edit((edit) => edit.resize(edit.vertexCount, edit.indexCount - 30)),
    () => clip(mesh, { point: [0, 0, 0], normal: [0, 1, 0] }),
    () => mesh.edit((edit) => edit.resize(edit.vertexCount, 0)),
  ];
  for (const step of [...steps, ...steps.map(() => () => history.undo())]) {
    step();
    history.record();
    if (mesh.indexCount) renderer.draw(mesh);
    const spare = geometry.index.array.subarray(mesh.indexCount);
    assert.ok(spare.length % 3 === 0 && spare.every((index) => index === 0));
    const loaded = new THREE.ObjectLoader().parse(JSON.parse(JSON.stringify(object)));
    for (const copy of [loaded.geometry, geometry.clone()]) {
      assertSameShading(copy, geometryFromMesh(mesh));
      assert.equal(copy.index.array.length, mesh.indexCount);
      if (mesh.indexCount) assert.equal(copy.attributes.color.count, mesh.vertexCount);
    }
  }
});

test('tangents are kept current and turn as they did, however the mesh was made', (keep) => {
  for (const sign of [1, -1]) {
    const geometry = new THREE.PlaneGeometry(2, 2, 4, 4);
    geometry.computeTangents();
    const { tangent } = geometry.attributes;
    for (let v = 0; v < tangent.count; v++) tangent.setW(v, sign);
    const first = keep(meshFromGeometry(geometry));
    const { attributes, index } = geometry;
    const arrays = Object.entries(attributes).map(([name, { array }]) => [name, array]);
    const made = new Mesh({ attributes: Object.fromEntries(arrays), indices: index.array });
    for (const mesh of [keep(Mesh.load(first.save())), keep(made), first]) {
      mesh.edit((edit) => {
        const tilt = (x, i, all) => (i % 3 === 2 ? all[i - 2] : x);
        edit.write('position', edit.read('position').map(tilt));
        edit.updateNormals({ all: true });
      });
      close(mesh.read('tangent', [12]), [Math.SQRT1_2, 0, Math.SQRT1_2, sign]);
    }
  }
});

test('a live geometry refuses every method that would change it', (keep) => {
  const live = keep(makeLive(new THREE.Mesh(new THREE.BoxGeometry())));
  const { geometry } = live;
  const harmless = /^(get|has|to|computeBounding|setIndirect|clone|dispose|constructor)/;
  for (const name of Object.getOwnPropertyNames(THREE.BufferGeometry.prototype)) {
    if (harmless.test(name)) continue;
    refuses(() => geometry[name]('uv'), 'BAD_ARGUMENT', new RegExp(`^${name} .*mesh\\.edit`));
  }
  new Renderer(geometry).draw(live.mesh);
  geometry.setAttribute('normal', geometry.attributes.normal);
  geometry.setAttribute('tint', new THREE.InstancedBufferAttribute(new Float32Array(2), 1));
  geometry.deleteAttribute('tint');
  assert.equal(geometry.clone().translate(1, 0, 0).boundingBox.max.x, 1.5);
  live.dispose();
  assert.equal(geometry.translate(2, 0, 0).boundingBox.max.x, 2.5);
});

test('a geometry without indices shares its equal vertices, and can be decimated', (keep) => {
  const box = new THREE.BoxGeometry().toNonIndexed();
  box.setDrawRange(6, 24);
  const sides = keep(meshFromGeometry(box));
  assert.equal(sides.vertexCount, 16);
  assertSameShading(geometryFromMesh(sides), box);
  const source = new THREE.IcosahedronGeometry(1, 8);
  const mesh = keep(meshFromGeometry(source));
  assertSameShading(geometryFromMesh(mesh), source);
  mesh.edit((edit) => edit.topology.remesh({ edgeLength: 0.5 }));
  assert.ok(mesh.indexCount < source.attributes.position.count / 3 && measure(mesh).closed);
});

test("three's vectors, colours and planes are taken, and other things get a clear error", (keep) => {
  const point = (...xyz) => new THREE.Vector3(...xyz);
  const mesh = keep(cube({ color: { array: new Float32Array(24), size: 3 } }));
  const plane = new THREE.Plane(point(2, 0, 0), -1);
  const { front, back } = slice(mesh, plane);
  close([volume(keep(front)), volume(keep(back))], [2, 6]);
  const pieces = shatter(mesh, [point(0, 0, 0), point(1, 0, 0), [-1, 0, 0]]).map(keep);
  close(pieces.map(volume), [4, 2, 2]);
  mesh.edit((edit) => {
    edit.write('position', [point(1, 2, 3), point(4, 5, 6)], [0, 1]);
    edit.view('position').set(2, point(7, 8, 9));
    edit.write('color', new THREE.Color(1, 0.5, 0), [0]);
    refuses(() => edit.write('position', new THREE.Vector2(), [0]), 'BAD_ARGUMENT', /3.*not 2/);
  });
  assert.deepEqual([...mesh.read('position', [0, 1, 2])], [1, 2, 3, 4, 5, 6, 7, 8, 9]);
  assert.deepEqual([...mesh.read('color', [0])], [1, 0.5, 0]);
  for (const vertices of [0, 3, new Set([3])])
    refuses(() => mesh.read('position', vertices), 'BAD_ARGUMENT', /such as \[3\]/);
  refuses(() => clip(mesh, point(0, 1, 0)), 'BAD_ARGUMENT', /a plane is/);
  refuses(() => mesh.picker.closestPoint(1), 'BAD_ARGUMENT', /3 numbers/);
});
