// Drags a brush over the terrain in each of the ways of sides.mjs, which take turns.
import { init } from 'dynmesh';
import * as THREE from 'three';
import * as sides from './sides.mjs';

const SIDE = 1024;
const ROUNDS = 31;
/** Enough for a page's clock, which ticks every 0.1 ms. */
const DABS_A_ROUND = 100;
/** Plain three.js makes only the first few dabs, one to a round. */
const SLOW_DABS = 7;

function terrain() {
  const geometry = new THREE.PlaneGeometry(1, 1, SIDE - 1, SIDE - 1).deleteAttribute('uv');
  for (let i = 0; i < SIDE * SIDE; i++) {
    const [column, row] = [i % SIDE, Math.floor(i / SIDE)];
    geometry.attributes.position.setXYZ(
      i,
      column,
      8 * Math.sin(row * 0.05) * Math.sin(column * 0.05),
      row,
    );
  }
  geometry.computeVertexNormals();
  geometry.computeBoundingBox();
  geometry.computeBoundingSphere();
  return geometry;
}

class Sculptor {
  dabs = 0;
  hits = [];
  times = [];
  #raycaster = Object.assign(new THREE.Raycaster(), { firstHitOnly: true });
  #camera = new THREE.PerspectiveCamera();
  #renderer = Object.assign(new THREE.WebGLRenderer(), { autoClear: false });
  #gl = this.#renderer.getContext();
  #buffers = new Map();

  constructor(name, geometry) {
    this.name = name;
    // WebGLRenderer uploads an object's vertices before it looks whether the material is visible.
    this.object = Object.assign(
      new THREE.Mesh(geometry, new THREE.MeshBasicMaterial({ visible: false })),
      { frustumCulled: false },
    );
    this.dab = sides[name](this.object);
    const gl = this.#gl;
    gl.bufferData = (target, array, usage) => {
      this.#buffers.set(array, gl.getParameter(gl.ARRAY_BUFFER_BINDING));
      Object.getPrototypeOf(gl).bufferData.call(gl, target, array, usage);
    };
    this.#renderer.render(this.object, this.#camera);
    gl.getError();
  }

  /** The brush moves about 4 cells between dabs, on a path that seldom crosses itself. */
  round(count) {
    const start = performance.now();
    for (const end = this.dabs + count; this.dabs < end; this.dabs++) {
      this.#raycaster.ray.origin.set(
        500 + 450 * Math.sin(0.0101 * this.dabs),
        100,
        500 + 450 * Math.sin(0.0073 * this.dabs + 1),
      );
      this.#raycaster.ray.direction.set(0.1, -1, 0.15).normalize();
      this.hits.push(this.dab(this.#raycaster));
      this.#renderer.render(this.object, this.#camera);
    }
    // This waits until the browser's GPU process has made every upload.
    if (this.#gl.getError()) throw new Error(`${this.name} caused a WebGL error`);
    this.times.push((1000 * (performance.now() - start)) / count);
  }

  #uploaded(name) {
    const gl = this.#gl;
    const values = new Float32Array(3 * SIDE * SIDE);
    gl.bindBuffer(gl.ARRAY_BUFFER, this.#buffers.get(this.object.geometry.attributes[name].array));
    gl.getBufferSubData(gl.ARRAY_BUFFER, 0, values);
    return values;
  }

  results() {
    const { min, max } = this.object.geometry.boundingBox;
    return {
      positions: this.#uploaded('position'),
      normals: this.#uploaded('normal'),
      hits: this.hits.flatMap((point) => point.toArray()),
      bounds: [...min, ...max],
    };
  }
}

/** One dab raises a vertex by up to 0.05, and turns a normal by up to 0.004. */
function expectSame([first, ...others]) {
  const expected = first.results();
  for (const other of others) {
    for (const [name, values] of Object.entries(other.results())) {
      const tolerance = name === 'bounds' ? 1e-3 : 1e-4;
      const wrong = values.findIndex(
        (value, i) => !(Math.abs(value - expected[name][i]) < tolerance),
      );
      if (wrong >= 0)
        throw new Error(
          `${name}[${wrong}] is ${values[wrong]} with ${other.name}, and ${expected[name][wrong]} with ${first.name}`,
        );
    }
  }
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Returns the microseconds that a dab takes in each way. */
export async function measure() {
  await init();
  const geometry = terrain();
  const all = ['dynmesh', 'three_mesh_bvh', 'three_mesh_bvh_sets', 'three'].map(
    (name) => new Sculptor(name, geometry.clone()),
  );
  const quick = all.slice(0, -1);
  for (let i = 0; i < SLOW_DABS; i++) for (const each of all) each.round(1);
  expectSame(all);
  for (const each of quick) {
    // For the JIT.
    each.round(10 * DABS_A_ROUND);
    each.times.length = 0;
  }
  for (let i = 0; i < ROUNDS; i++) for (const each of quick) each.round(DABS_A_ROUND);
  expectSame(quick);
  return Object.fromEntries(all.map(({ name, times }) => [name, median(times)]));
}
