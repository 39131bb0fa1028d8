// What an application may do to a live geometry between one frame and the next.
import { History, Mesh } from 'dynmesh';
import { LiveGeometry, meshFromGeometry } from 'dynmesh/three';
import * as THREE from 'three';
import { meter } from './meter.mjs';
import { check, difference, makeRenderer } from './stage.mjs';

const sheet = (side) =>
  meshFromGeometry(new THREE.PlaneGeometry(2, 2, side - 1, side - 1).deleteAttribute('uv'));
const flat = (color, options) => new THREE.MeshBasicMaterial({ color, ...options });

/** Raises a hill, and returns its vertices. */
function dab(mesh, x, y, radius = 0.3) {
  const vertices = mesh.picker.verticesInSphere(
    mesh.picker.closestPoint([x, y, 0]).position,
    radius,
  );
  mesh.edit((edit) => {
    const xyz = edit.read('position', vertices);
    for (let i = 0; i < xyz.length; i += 3)
      xyz[i + 2] += Math.max(0, radius - Math.hypot(xyz[i] - x, xyz[i + 1] - y));
    edit.write('position', xyz, vertices);
    edit.updateNormals();
  });
  return vertices;
}

function shift(mesh, distance) {
  mesh.edit((edit) =>
    edit.write(
      'position',
      edit.read('position').map((value, i) => (i % 3 ? value : value + distance)),
    ),
  );
}

/** Adds a small triangle in front of the sheet, whose vertices are the last of `vertexCount` new ones. */
function addTriangle(mesh, x, y, vertexCount = 3) {
  mesh.edit((edit) => {
    const first = edit.appendVertices(vertexCount).first + vertexCount - 3;
    edit.write('position', [x, y, 0.5, x + 0.3, y, 0.7, x, y + 0.3, 0.6], { first, count: 3 });
    edit.write('normal', [1, 0, 0, 0, 1, 0, -1, 0, 0], { first, count: 3 });
    edit.appendIndices([first, first + 1, first + 2]);
  });
}

function refine(mesh, edgeLength) {
  mesh.edit((edit) => {
    edit.topology.remesh({ edgeLength });
    edit.updateNormals();
  });
}

function replace(mesh, source) {
  using other = source;
  mesh.apply(other.save());
}

const once = (target, event) =>
  new Promise((resolve) => target.addEventListener(event, resolve, { once: true }));

export default {
  async 'a partial edit sends little more than what changed, and only once'(stage) {
    const { mesh } = stage.show(sheet(512));
    // Only the top rows keep their triangles, which are slow to draw.
    mesh.edit((edit) => {
      edit.resize(edit.vertexCount, 6 * 511 * 64);
      edit.updateNormals();
    });
    const whole = await stage.expectMatch('at first');
    check(whole >= 24 * 512 * 512, `the meter saw only ${whole} bytes`);
    for (const x of [-0.5, 0.5]) {
      const changed = 24 * dab(mesh, x, 0.88, 0.1).length;
      const sent = await stage.expectMatch(`a dab at ${x}`);
      check(
        sent >= changed && sent < 2 * changed,
        `${sent} bytes were sent for a change of ${changed}`,
      );
    }
    const before = meter.sent;
    await stage.draw();
    check(meter.sent === before, `an idle frame sent ${meter.sent - before} bytes`);
  },

  async 'several commits, an abort and an undo between frames'(stage) {
    const { mesh } = stage.show(sheet(40));
    const history = stage.use(new History([mesh]));
    dab(mesh, 0, 0);
    await stage.expectMatch('an edit before the first frame');
    history.record();
    for (const x of [-0.6, 0.6, -0.5]) dab(mesh, x, x);
    try {
      mesh.edit((edit) => {
        edit.write('position', [0, 0, 2], [700]);
        edit.write('position', [NaN, 0, 0], [701]);
      });
    } catch (error) {
      check(error.element === 701, error.message);
    }
    await stage.expectMatch('three commits and an abort');
    history.record();
    history.undo();
    await stage.expectMatch('undo');
    history.discard(mesh);
    history.record();
    history.undo();
    dab(mesh, 0.5, -0.5);
    await stage.expectMatch('an edit of a mesh that was discarded and brought back');
  },

  async 'edits while the object is hidden or culled'(stage) {
    const { mesh, object } = stage.show(sheet(40));
    await stage.expectMatch('at first');
    object.visible = false;
    dab(mesh, -0.5, 0.7);
    await stage.draw();
    // More ranges than the adapter keeps apart.
    for (let i = 0; i < 4200; i++)
      mesh.edit((edit) => edit.write('normal', [Math.sin(i), Math.cos(i), 0], [800 + (i % 400)]));
    object.visible = true;
    await stage.expectMatch('shown again');
    shift(mesh, 50);
    await stage.expectMatch('moved out of view');
    dab(mesh, 50.5, 0.5);
    const before = meter.sent;
    await stage.draw();
    check(meter.sent === before, 'an object out of view was not culled');
    shift(mesh, -50);
    await stage.expectMatch('moved back');
  },

  async 'a geometry outgrows its buffers, shrinks and empties'(stage) {
    const { mesh, object } = stage.show(sheet(8));
    await stage.expectMatch('at first');
    const buffers = meter.buffers.size;
    dab(mesh, 0, 0, 0.6);
    refine(mesh, 0.1);
    refine(mesh, 0.03);
    await stage.expectMatch('grown twice between frames');
    const { held } = meter;
    check(meter.buffers.size === buffers, `${buffers} buffers became ${meter.buffers.size}`);
    mesh.edit((edit) => edit.resize(edit.vertexCount, 3 * Math.floor(edit.indexCount / 4)));
    await stage.expectMatch('cut short');
    mesh.edit((edit) =>
      edit.topology.removeTriangles(Array.from({ length: 300 }, (_, i) => 2 * i)),
    );
    await stage.expectMatch('with holes');
    mesh.rebuild(() => {});
    await stage.expectMatch('empty');
    object.position.x = -30;
    replace(mesh, sheet(3));
    shift(mesh, 30);
    await stage.expectMatch('small, and far from where it was');
    check(
      meter.buffers.size === buffers && meter.held < held / 10,
      `${meter.buffers.size} buffers hold ${meter.held} bytes`,
    );
  },

  async 'a mesh starts empty, and grows by one triangle at a time'(stage) {
    const { mesh } = stage.show(
      new Mesh({ attributes: { position: new Float32Array(), normal: new Float32Array() } }),
    );
    await stage.draw();
    for (let i = 0; i < 5; i++) {
      addTriangle(mesh, 0.35 * i - 0.9, 0.2 * i - 0.6);
      await stage.expectMatch(`triangle ${i}`);
    }
    // These 16-bit indices start and end in the middle of a 4-byte word.
    mesh.edit((edit) => edit.writeIndices([0, 4, 8, 6], 3));
    await stage.expectMatch('an odd range');
  },

  async '16-bit indices widen before one of them is 65535'(stage) {
    const { mesh, live } = stage.show(sheet(4));
    const history = stage.use(new History([mesh]));
    await stage.expectMatch('at first');
    check(live.geometry.index.array instanceof Uint16Array, 'a small mesh has wide indices');
    [65535, 65538].forEach((count, i) =>
      addTriangle(mesh, -0.8, -0.5 * i, count - mesh.vertexCount),
    );
    await stage.expectMatch('past the limit');
    history.record();
    history.undo();
    await stage.expectMatch('undone');
    const exact = stage.show(sheet(2)).mesh;
    addTriangle(exact, 0.3, 0.3, 65536 - exact.vertexCount);
    stage.show(Mesh.load(exact.save())).object.position.y = -0.6;
    await stage.expectMatch('at the limit');
  },

  async 'groups keep their materials through cuts'(stage) {
    const box = meshFromGeometry(new THREE.BoxGeometry(1.3, 1.3, 1.3, 3, 3, 3));
    const { mesh, object } = stage.show(
      box,
      ['red', 'lime', 'blue', 'cyan', 'magenta', 'yellow', 'white'].map((color) => flat(color)),
    );
    object.rotation.set(0.5, -0.6, 0);
    await stage.expectMatch('at first');
    mesh.edit((edit) =>
      edit.carve({ kind: 'ball', center: [0.6, 0.6, 0.6], radius: 0.5 }, { tag: 6 }),
    );
    await stage.expectMatch('carved');
    check(
      new Uint32Array((await stage.draw()).buffer).includes(0xffffffff),
      'the cap is not white',
    );
    mesh.edit((edit) =>
      edit.setSubmeshes(edit.submeshes.map((each) => ({ ...each, tag: (each.tag + 1) % 7 }))),
    );
    check(
      (await stage.expectMatch('only the tags changed')) === 0,
      'new tags were sent to the GPU',
    );
  },

  async 'a wireframe follows the triangles'(stage) {
    const { mesh } = stage.show(sheet(5), flat('white', { wireframe: true }));
    await stage.expectMatch('at first');
    mesh.edit((edit) => edit.topology.flipEdge(10, 1));
    await stage.expectMatch('flipped');
    refine(mesh, 0.25);
    await stage.expectMatch('grown');
    mesh.edit((edit) => edit.resize(edit.vertexCount, 90));
    await stage.expectMatch('cut short');
    addTriangle(mesh, 0.5, -0.5);
    await stage.expectMatch('grown in place');
  },

  async 'a shadow follows an object that is out of view'(stage) {
    const { mesh, object } = stage.show(sheet(6), flat('white', { side: THREE.DoubleSide }));
    object.castShadow = true;
    object.position.z = 6;
    object.scale.setScalar(0.5);
    stage.show(sheet(2), new THREE.MeshLambertMaterial()).object.receiveShadow = true;
    const light = stage.adopt(new THREE.DirectionalLight('white', 3), (each) => each.dispose());
    light.castShadow = true;
    light.position.set(0, 0, 10);
    light.shadow.mapSize.set(128, 128);
    stage.scene.add(light);
    await stage.expectMatch('at first');
    shift(mesh, 0.7);
    await stage.expectMatch('moved');
    addTriangle(mesh, -1.5, 0, 100);
    await stage.expectMatch('grown');
  },

  async 'two objects and some instances share a geometry'(stage) {
    const { mesh, live, object } = stage.show(sheet(12));
    const second = new THREE.Mesh(live.geometry, flat('red'));
    const instances = stage.adopt(
      live.attach(new THREE.InstancedMesh(undefined, object.material, 2)),
      (each) => each.dispose(),
    );
    for (const i of [0, 1])
      instances.setMatrixAt(i, new THREE.Matrix4().setPosition(0, 2.2 * i - 1.1, 0));
    [object, second, instances].forEach((each, i) => {
      stage.scene.add(each.translateX(0.7 * i - 0.7));
      each.scale.setScalar(0.3);
      if (i > 0) stage.watch(each, mesh);
    });
    shift(mesh, 50);
    await stage.draw();
    shift(mesh, -50);
    await stage.expectMatch('moved into view');
    dab(mesh, 0.5, 0.5, 0.8);
    addTriangle(mesh, 1, 1, 500);
    await stage.expectMatch('grown');
  },

  async 'two renderers draw one geometry at their own pace'(stage) {
    const { mesh } = stage.show(sheet(40));
    const other = await makeRenderer(
      stage.kind === 'WebGLRenderer' ? 'WebGPURenderer' : 'WebGLRenderer',
    );
    const turns = [stage.renderer, other, stage.renderer, stage.renderer, other, stage.renderer];
    for (const [i, renderer] of turns.entries()) {
      dab(mesh, 0.3 * i - 0.75, 0.3 * i - 0.75, 0.2);
      await stage.expectMatch(`turn ${i}`, renderer);
    }
    await other.dispose();
    dab(mesh, 0.5, -0.5, 0.2);
    await stage.expectMatch('alone again');
    dab(mesh, -0.5, 0.5, 0.2);
    check(
      (await stage.expectMatch('later')) < 12 * mesh.vertexCount,
      'one renderer is still sent the whole mesh',
    );
  },

  async 'a lost context or device loses no edit'(stage) {
    const { mesh } = stage.show(sheet(20));
    let renderer = await makeRenderer(stage.kind);
    await stage.expectMatch('at first', renderer);
    dab(mesh, -0.5, -0.5);
    const lost = renderer.backend?.isWebGPUBackend
      ? renderer.backend.device.lost
      : once(renderer.domElement, 'webglcontextlost');
    const extension = renderer.getContext().getExtension?.('WEBGL_lose_context');
    if (extension) extension.loseContext();
    else renderer.backend.device.destroy();
    await lost;
    meter.buffers.clear();
    dab(mesh, 0.5, 0.5);
    if (renderer.isWebGLRenderer) {
      renderer.render(stage.scene, stage.camera);
      await new Promise(setTimeout);
      extension.restoreContext();
      await once(renderer.domElement, 'webglcontextrestored');
      renderer.setClearColor(0, 1);
    } else {
      // WebGPURenderer cannot recover, so applications make a new one.
      renderer = await makeRenderer(stage.kind);
    }
    meter.buffers.clear();
    await stage.expectMatch('restored', renderer);
    dab(mesh, 0.5, -0.5);
    await stage.expectMatch('edited', renderer);
    refine(mesh, 0.05);
    await stage.expectMatch('grown', renderer);
    // After a restore, three.js also frees a geometry's buffers in the context that was lost.
    return /Device Lost|CONTEXT_LOST|does not belong to this context/;
  },

  async 'disposing frees the buffers, and leaves the mesh to others'(stage) {
    const { mesh, live, object } = stage.show(sheet(20));
    await stage.expectMatch('at first');
    live.geometry.dispose();
    check(meter.held === 0, 'geometry.dispose() left buffers');
    dab(mesh, -0.5, 0);
    await stage.expectMatch('after geometry.dispose()');
    const next = stage.use(new LiveGeometry(mesh));
    live.dispose();
    check(meter.held === 0, 'dispose() left buffers');
    next.attach(object);
    dab(mesh, 0.5, 0);
    await stage.expectMatch('with another live geometry');
    const picture = await stage.draw();
    mesh.dispose();
    check(difference(picture, await stage.draw()) === 0, 'the picture went with the mesh');
  },

  async 'a live geometry does not keep its objects alive'(stage) {
    const { live } = stage.show(sheet(2));
    const held = [new THREE.Mesh(), new THREE.SkinnedMesh()].map(
      (object) => new WeakRef(live.attach(object)),
    );
    await new Promise(setTimeout);
    await globalThis.gc({ type: 'major', execution: 'async' });
    check(
      held.every((each) => !each.deref()),
      'an object was not collected',
    );
    dab(live.mesh, 1, 1);
    await stage.expectMatch('after they have gone');
  },

  async 'a chunk is meshed in a worker and transferred'(stage) {
    const worker = stage.adopt(
      new Worker(new URL('worker.mjs', import.meta.url), { type: 'module' }),
      (each) => each.terminate(),
    );
    let mesh;
    for (const radius of [3, 7, 5]) {
      worker.postMessage(radius);
      const { data } = await once(worker, 'message');
      if (mesh) mesh.apply(data);
      else stage.show((mesh = Mesh.load(data))).object.position.set(-1, -1, -1);
      await stage.expectMatch(`a radius of ${radius}`);
      const { distance } = mesh.picker.castRay([1, 1, 1], [1, 2, 3]);
      check(
        Math.abs(8 * distance - radius) < 0.2,
        `a ball of ${radius} cells has a radius of ${8 * distance}`,
      );
    }
  },
};
