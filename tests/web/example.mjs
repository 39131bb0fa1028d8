import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { launch } from './browser.mjs';
import { Example, startExample } from './example_page.mjs';

const MODELS = '/usr/share/assimp/models/glTF2';
const folder = (name) => Object.fromEntries(fs.readdirSync(`${MODELS}/${name}`).map((file) => [file, fs.readFileSync(`${MODELS}/${name}/${file}`)]));

/** A cube from -1 to 1 with two materials and no normals, in a node that stretches and mirrors it. */
function cube(change = () => {}) {
  const positions = Float32Array.from({ length: 24 }, (_, i) => ((Math.floor(i / 3) >> i % 3) & 1 ? 1 : -1));
  const faces = [[4, 5, 7, 6], [0, 4, 6, 2], [0, 1, 5, 4], [2, 6, 7, 3], [1, 3, 7, 5], [0, 2, 3, 1]];
  const indices = Uint16Array.from(faces.flatMap(([a, b, c, d]) => [a, b, c, a, c, d]));
  const paint = (name, color) => ({ name, pbrMetallicRoughness: { baseColorFactor: [...color, 1], metallicFactor: 0 } });
  const json = {
    asset: { version: '2.0' },
    scenes: [{ nodes: [0] }],
    nodes: [{ name: 'Holder', translation: [50, 0, 0], children: [1] }, { name: 'Cube', scale: [-30, 20, 10], mesh: 0 }],
    meshes: [{ primitives: [0, 1].map((i) => ({ attributes: { POSITION: 0 }, indices: i + 1, material: i })) }],
    materials: [paint('Blue', [0.1, 0.2, 0.8]), paint('Green', [0.1, 0.7, 0.2])],
    accessors: [
      { bufferView: 0, componentType: 5126, type: 'VEC3', count: 8, min: [-1, -1, -1], max: [1, 1, 1] },
      ...[0, 36].map((byteOffset) => ({ bufferView: 1, byteOffset, componentType: 5123, type: 'SCALAR', count: 18 })),
    ],
    bufferViews: [{ buffer: 0, byteLength: 96 }, { buffer: 0, byteOffset: 96, byteLength: 72 }],
    buffers: [{ uri: 'data/the%20cube.bin', byteLength: 168 }],
  };
  change({ json, positions, indices });
  return { 'the cube.bin': Buffer.concat([Buffer.from(positions.buffer), Buffer.from(indices.buffer)]), 'cube.gltf': JSON.stringify(json) };
}

/** Of an exported mesh, in its own space. */
function volumeOf({ json, binary }, mesh) {
  const read = (number, size) => {
    const { bufferView, count, componentType } = json.accessors[number];
    const type = { 5123: Uint16Array, 5125: Uint32Array, 5126: Float32Array }[componentType];
    return new type(Uint8Array.from(binary.subarray(json.bufferViews[bufferView].byteOffset)).buffer, 0, count * size);
  };
  let volume = 0;
  for (const primitive of json.meshes[mesh].primitives) {
    const [positions, indices] = [read(primitive.attributes.POSITION, 3), read(primitive.indices, 1)];
    for (let i = 0; i < indices.length; i += 3) {
      const [a, b, c] = [0, 1, 2].map((k) => positions.subarray(3 * indices[i + k]));
      for (const k of [0, 1, 2]) volume += (a[k] * (b[(k + 1) % 3] * c[(k + 2) % 3] - b[(k + 2) % 3] * c[(k + 1) % 3])) / 6;
    }
  }
  return volume;
}

let browser, server;
before(async () => {
  server = await startExample();
  browser = await launch();
});
after(async () => {
  server?.close();
  await browser?.close();
});

/** Opens the example with empty storage. The test fails if the page logs or throws anything. */
async function visit(t, renderer = 'webgl', options = {}) {
  const context = await browser.newContext({ viewport: { width: 660, height: 400 }, ...options });
  const app = await Example.open(context, `${server.url}?renderer=${renderer}`);
  t.after(async () => {
    await context.close();
    assert.deepEqual(app.problems, []);
  });
  // A canvas gives only the kind of context that it already has.
  const kinds = await app.page.evaluate(() => ['webgl2', 'webgpu'].filter((kind) => document.querySelector('canvas').getContext(kind)));
  assert.deepEqual(kinds, [renderer === 'webgl' ? 'webgl2' : 'webgpu']);
  return app;
}

for (const renderer of ['webgl', 'webgpu']) {
  test(`work on ${renderer} shows, undoes, survives a reload and comes back from an export`, async (t) => {
    const app = await visit(t, renderer);
    const [plain, triangles] = [await app.picture(), await app.triangles()];
    assert(plain.covered() > 15000 && plain.cut === 0);

    await app.drag('Raise', [20, -20], [45, 0]);
    const raised = await app.picture();
    assert(raised.differs(plain) > 300);
    assert.equal(raised.differs(plain, 0, 0.47), 0);
    assert.notEqual(await app.triangles(), triangles);
    await app.until(() => /\d ms/.test(document.getElementById('plain').textContent));
    assert(parseFloat(await app.text('ours')) > 0);

    await app.drag('Carve', [-35, 10]);
    const carved = await app.picture();
    assert(carved.cut > 800);
    const { bytes } = await app.export();

    await app.drag('Slice', [0, -100], [0, 100]);
    const sliced = await app.picture();
    assert.equal(sliced.covered(0.503), 0);
    assert.equal(sliced.differs(carved, 0, 0.495), 0);

    for (let i = 0; i < 3; i++) await app.page.keyboard.press('Control+z');
    assert.equal((await app.picture()).differs(plain), 0);
    assert(await app.page.isDisabled('#undo'));
    for (let i = 0; i < 3; i++) await app.page.click('#redo', { force: true });
    assert.equal(await app.saved(), 'Saved');
    assert.equal((await app.picture()).differs(sliced), 0);
    await app.reload();
    assert.equal((await app.picture()).differs(sliced), 0);

    await app.choose({ 'again.glb': bytes });
    assert.match(app.questions.join(), /stone.glb have not been exported/);
    assert((await app.picture()).differs(carved) < 100);
  });
}

test('other models keep their materials, textures and hierarchy, and bad files leave the work alone', async (t) => {
  const app = await visit(t);
  await app.page.evaluate(() => {
    const task = document.getElementById('task');
    window.tasks = [];
    new MutationObserver(() => task.checkVisibility() && window.tasks.push(task.textContent)).observe(task, { childList: true });
  });
  await app.page.selectOption('#models', 'vase');
  await app.idle();
  assert((await app.page.evaluate('tasks')).includes('Preparing the meshes'));
  await app.drag('Slice', [10, -120], [10, 120]);
  const vase = (await app.export()).json;
  assert.deepEqual(vase.materials.map(({ name }) => name).sort(), ['Brass', 'Cut', 'Glaze', 'Wood']);
  assert.equal(vase.images.length, 2);
  assert.deepEqual(vase.nodes.find(({ name }) => name === 'Stand').children.map((i) => vase.nodes[i].name), ['Vase']);

  await app.drop(folder('simple_skin'));
  await app.drag('Raise', [0, 0]);
  assert(await app.page.isEnabled('#undo'));
  const skinned = (await app.export()).json;
  assert.deepEqual([skinned.skins.length, skinned.animations.length], [1, 1]);

  await app.choose(cube());
  const whole = await app.export();
  assert(Math.abs(volumeOf(whole, 0) - 8) < 1e-4);
  assert.deepEqual(whole.json.nodes.map(({ name, matrix }) => [name, matrix[0], matrix[12]]).sort(), [['Cube', -30, 0], ['Holder', 1, 50]]);
  // Any plane through the middle halves it, if the cut is closed across both materials.
  await app.drag('Slice', [-60, -100], [60, 100]);
  assert(Math.abs(volumeOf(await app.export(), 0) - 4) < 1e-3);

  const box = folder('BoxTextured-glTF');
  await app.drop(box);
  assert.deepEqual(app.questions, []);
  const logo = await app.picture();
  assert(logo.count((r, g, b) => b > r + 30) > 500 && logo.count((r, g, b) => g > b + 30) > 500);
  await app.drag('Lower', [0, 0], [20, 0]);
  assert((await app.triangles()) > 200);
  const [dented, stored] = [await app.picture(), (await app.saved()) && (await app.stored())];
  assert(dented.differs(logo) > 200);

  const bad = [
    [{ '<img src=x>.glb': 'Dear reader' }, /^Could not open <img src=x>.glb: it is not a glTF/],
    [{ 'empty.glb': '' }, /not a glTF/],
    [{ 'short.glb': whole.bytes.subarray(0, -40) }, /cut short/],
    [{ 'short.gltf': cube()['cube.gltf'].slice(0, 99) }, /cut short/],
    [{ ...cube(), 'the cube.bin': 'short' }, /the cube.bin is cut short/],
    [{ 'BoxTextured.gltf': box['BoxTextured.gltf'] }, /also needs BoxTextured0.bin, CesiumLogoFlat.png/],
    [{ ...box, 'CesiumLogoFlat.png': 'no picture' }, /texture.* damaged/],
    [folder('draco'), /Draco/],
    [cube(({ json }) => delete json.nodes[1].mesh), /no meshes/],
    [cube(({ indices }) => (indices[4] = 99)), /vertex 99/],
    [cube(({ positions }) => (positions[4] = NaN)), /not finite/],
  ];
  for (const [files, message] of bad) {
    await app.choose(files);
    assert.match(await app.text('message'), message);
  }
  app.problems.splice(0, Infinity, ...app.problems.filter((problem) => !problem.includes("Couldn't load texture")));

  app.agree = false;
  await app.choose(cube());
  assert.equal(app.questions.length, 1);
  assert.equal((await app.picture()).differs(dented), 0);
  assert(stored.equals(await app.stored()));
});

test('a save of format 1 opens, and no save is replaced or missed without a word', async (t) => {
  const app = await visit(t);
  await app.saved();
  // cube(), with a hole carved in the middle of the picture. Never write it again: add another.
  const golden = fs.readFileSync(path.join(import.meta.dirname, 'golden/work-1.bin'));
  await app.stored(golden);
  await app.reload();
  const picture = await app.picture();
  assert.equal(await app.text('name'), 'cube.gltf');
  assert(picture.cut > 800 && picture.count((r, g, b) => b > 2 * r) > 5000);

  // The disk is full, and then it is not.
  await app.page.evaluate(() => {
    window.put = IDBObjectStore.prototype.put;
    IDBObjectStore.prototype.put = function () {
      if (!this.transaction.refused) this.transaction.abort();
      this.transaction.refused = true;
    };
  });
  await app.drag('Raise', [40, 0]);
  assert.equal(await app.saved(), 'Not saved');
  assert.match(await app.text('save-error'), /Export your work/);
  await app.page.evaluate('IDBObjectStore.prototype.put = put, 0');
  await app.page.keyboard.press('Control+z');
  assert.equal(await app.saved(), 'Saved');
  assert.equal(await app.text('save-error'), '');

  // A mesh with nothing left in it exports, and opens in the other tab below.
  await app.drag('Slice', [-300, -100], [-300, 100]);
  assert.equal((await app.export()).json.meshes, undefined);
  await app.saved();

  const other = await Example.open(app.page.context(), server.url);
  assert.deepEqual([await other.text('name'), await other.triangles(), await other.text('message')], ['cube.gltf', 0, '']);
  await other.choose(cube());
  await other.saved();
  await other.page.close();
  const others = await app.stored();
  await app.page.keyboard.press('Control+z');
  assert.equal(await app.saved(), 'Not saved');
  assert(others.equals(await app.stored()));

  const [newer, damaged] = [Buffer.from(golden), Buffer.from(golden)];
  newer[4] = 2;
  damaged[damaged.length - 100] ^= 1;
  for (const [bytes, reason] of [[newer, /format 2/], [damaged, /./]]) {
    await app.stored(bytes);
    await app.reload();
    assert.match(await app.text('message'), /^Could not read your saved work/);
    assert.match(await app.text('message'), reason);
    assert.equal(await app.saved(), 'Not saved');
    assert(bytes.equals(await app.stored()));
  }
  await app.page.click('#overwrite', { force: true });
  assert.equal(await app.saved(), 'Saved');
  assert(!damaged.equals(await app.stored()));
});

test('fingers and keys work at the width of a phone', async (t) => {
  const app = await visit(t, 'webgl', { viewport: { width: 360, height: 480 }, hasTouch: true, isMobile: true });
  const boxes = await app.page.$$eval('header > *, footer label, footer button', (all) => all.map((each) => each.getBoundingClientRect().toJSON()));
  assert(boxes.every(({ left, right, bottom }) => left >= 0 && right <= 360 && bottom <= 480));
  await app.choose(cube());
  const plain = await app.picture();

  await app.touch([[-30, 0]], [[-30, 0], [30, 0]], [[-20, 0], [20, 0]]);
  const farther = await app.picture();
  assert(farther.covered() < 0.7 * plain.covered());
  await app.touch([[-160, -130]], [[-140, -130]], [[-130, -130]]);
  const turned = await app.picture();
  assert(turned.differs(farther) > 1000);
  assert(await app.page.isDisabled('#undo'), 'a pinch and a turn must not sculpt');
  await app.touch([[0, 0]], [[20, 0]], [[40, 0]]);
  assert((await app.picture()).differs(turned) > 200);
  await app.page.tap('#undo');
  assert.equal((await app.picture()).differs(turned), 0);

  await app.choose(cube());
  const { keyboard } = app.page;
  const press = async (...keys) => {
    for (const key of keys) await keyboard.press(key);
  };
  await app.page.focus('#renderer');
  await press('Tab', '4', 'Space');
  const carved = await app.picture();
  assert(carved.cut > 800);
  await press('5');
  await keyboard.down('Space');
  await press('ArrowDown', 'ArrowDown');
  await keyboard.up('Space');
  await app.idle();
  const sliced = await app.picture();
  assert(sliced.covered(0.505) === 0 && sliced.covered() > 5000);
  await press('Control+z');
  assert.equal((await app.picture()).differs(carved), 0);
  await press('+', '+');
  const zoomed = await app.picture();
  assert(zoomed.covered() > 1.2 * carved.covered());
  await press('Shift+ArrowLeft');
  assert((await app.picture()).differs(zoomed) > 1000);
});
