// A small scene, in which a live geometry must look the same as a plain one with the same content.
import { init, memoryInUse } from 'dynmesh';
import { LiveGeometry } from 'dynmesh/three';
import * as THREE from 'three';
import { WebGPURenderer } from 'three/webgpu';
import { meter } from './meter.mjs';

await init();

const SIZE = 64;
const reader = new OffscreenCanvas(SIZE, SIZE).getContext('2d', { willReadFrequently: true });

export function check(condition, message) {
  if (!condition) throw new Error(message);
}

/** The number of pixels in which two pictures differ by more than `tolerance` levels. */
export function difference(a, b, tolerance = 0) {
  let count = 0;
  for (let i = 0; i < a.length; i += 4)
    count += [0, 1, 2].some((k) => Math.abs(a[i + k] - b[i + k]) > tolerance);
  return count;
}

export async function makeRenderer(kind) {
  const renderer =
    kind === 'WebGLRenderer'
      ? new THREE.WebGLRenderer()
      : new WebGPURenderer({ forceWebGL: kind !== 'WebGPURenderer' });
  await renderer.init?.();
  check(
    Boolean(renderer.backend?.isWebGPUBackend) === (kind === 'WebGPURenderer'),
    `${kind} has the wrong back end`,
  );
  renderer.setSize(SIZE, SIZE);
  renderer.setClearColor(0, 1);
  renderer.shadowMap.enabled = true;
  // WebGPURenderer makes buffers of its own in its first frame.
  renderer.render(new THREE.Scene(), new THREE.PerspectiveCamera());
  return renderer;
}

/** Built by three.js alone, from what the mesh says that it holds. */
function plainGeometry(mesh) {
  const geometry = new THREE.BufferGeometry().setIndex(
    new THREE.BufferAttribute(mesh.readIndices(), 1),
  );
  for (const { name } of mesh.attributes) {
    const { array, size, normalized } = mesh.readStored(name);
    geometry.setAttribute(name, new THREE.BufferAttribute(array, size, normalized));
  }
  for (const { first, count, tag } of mesh.submeshes) geometry.addGroup(first, count, tag);
  return geometry;
}

class Stage extends DisposableStack {
  scene = new THREE.Scene();
  /** It looks down the z axis, at the square from -1 to 1 and a little around it. */
  camera = new THREE.PerspectiveCamera(35, 1, 0.1, 20).translateZ(4);
  #shown = [];
  #lastPictures = new Map();

  constructor(kind, renderer) {
    super();
    Object.assign(this, { kind, renderer });
  }

  /** Has `expectMatch` compare this object, which is already in the scene. */
  watch(object, mesh) {
    this.#shown.push({ object, mesh });
  }

  /** Puts a mesh on the stage, which disposes it at the end. */
  show(mesh, material = new THREE.MeshNormalMaterial()) {
    const live = this.use(new LiveGeometry(this.use(mesh)));
    const object = live.attach(new THREE.Mesh(undefined, material));
    this.scene.add(object);
    this.watch(object, mesh);
    return { mesh, live, object };
  }

  async draw(renderer = this.renderer) {
    // WebGPURenderer updates shadows and skeletons once in each of the browser's frames.
    if (renderer.isWebGPURenderer) await new Promise(requestAnimationFrame);
    renderer.render(this.scene, this.camera);
    reader.drawImage(renderer.domElement, 0, 0);
    return reader.getImageData(0, 0, SIZE, SIZE).data;
  }

  /**
   * Draws the scene, and then stand-ins with plain geometries. The picture must also differ from
   * the last one, or the step has shown nothing. Returns the bytes that the first drawing sent.
   */
  async expectMatch(step, renderer = this.renderer) {
    const before = meter.sent;
    const actual = await this.draw(renderer);
    const sent = meter.sent - before;
    const standIns = this.#shown.map(({ object, mesh }) => {
      const standIn = Object.assign(object.clone(false), {
        geometry: plainGeometry(mesh),
        frustumCulled: false,
      });
      object.parent.add(standIn);
      object.layers.disableAll();
      return standIn;
    });
    const expected = await this.draw(renderer);
    for (const standIn of standIns) {
      standIn.removeFromParent().geometry.dispose();
      standIn.dispose();
    }
    for (const { object } of this.#shown) object.layers.set(0);
    const wrong = difference(actual, expected);
    check(wrong === 0, `${step}: ${wrong} pixels differ from the plain geometry's`);
    check(
      difference(expected, this.#lastPictures.get(renderer) ?? new Uint8Array(expected.length)) > 0,
      `${step}: the picture is as it was`,
    );
    this.#lastPictures.set(renderer, expected);
    return sent;
  }
}

/** Shaders are slow to compile, so cases share a renderer unless they break it. */
const renderers = {};

/** Runs a case, which must leave no memory behind. A case may return a pattern of warnings to allow. */
export async function play(kind, script) {
  const stage = new Stage(kind, (renderers[kind] ??= await makeRenderer(kind)));
  meter.buffers.clear();
  let expected;
  try {
    expected = await script(stage);
  } finally {
    stage.dispose();
  }
  check(memoryInUse() === 0, `${memoryInUse()} bytes of WebAssembly memory are still in use`);
  check(
    meter.held === 0,
    `buffers of ${[...meter.buffers.values()].join(', ')} bytes are still on the GPU`,
  );
  return expected;
}
