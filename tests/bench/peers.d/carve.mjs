// carve.mjs PEER JOB takes a job's boxes out of its mesh, one after another. compare.py describes
// the output. Each peer gives `carve(min, max)`, and `mesh()` for the triangles that are left.
import { readFileSync } from 'node:fs';

const WARM_UP_MS = 1000; // for the JIT

async function manifold(job) {
  const wasm = await (await import('manifold-3d')).default();
  wasm.setup();
  const vertProperties = new Float32Array(job.positions);
  const triVerts = new Uint32Array(job.indices);
  return () => {
    let solid = new wasm.Manifold(new wasm.Mesh({ numProp: 3, vertProperties, triVerts }));
    return {
      label: 'the WebAssembly build of Manifold',
      carve(min, max) {
        const cube = wasm.Manifold.cube(max.map((high, axis) => high - min[axis]));
        const box = cube.translate(min);
        const rest = solid.subtract(box);
        rest.numTri(); // Manifold does nothing until it is asked for a result
        for (const used of [cube, box, solid]) used.delete();
        solid = rest;
      },
      mesh() {
        const mesh = solid.getMesh();
        return { positions: mesh.vertProperties, indices: mesh.triVerts };
      },
    };
  };
}

async function threeBvhCsg(job) {
  const { BoxGeometry, BufferGeometry, Float32BufferAttribute } = await import('three');
  const { Brush, Evaluator, SUBTRACTION } = await import('three-bvh-csg');
  const evaluator = new Evaluator();
  evaluator.attributes = ['position'];
  evaluator.useGroups = false;
  return () => {
    const geometry = new BufferGeometry().setIndex(job.indices);
    geometry.setAttribute('position', new Float32BufferAttribute(job.positions, 3));
    let solid = new Brush(geometry);
    return {
      label: 'three-bvh-csg',
      carve(min, max) {
        const box = new BoxGeometry(...max.map((high, axis) => high - min[axis]));
        box.translate(...max.map((high, axis) => (high + min[axis]) / 2));
        solid = evaluator.evaluate(solid, new Brush(box), SUBTRACTION);
      },
      mesh() {
        const { attributes, index, drawRange } = solid.geometry;
        const all = index?.array ?? Array(attributes.position.count).keys();
        return { positions: attributes.position.array, indices: [...all].slice(0, drawRange.count) };
      },
    };
  };
}

function volume({ positions, indices }) {
  let sum = 0;
  for (let i = 0; i < indices.length; i += 3) {
    const [a, b, c] = [0, 1, 2].map((k) => positions.slice(3 * indices[i + k], 3 * indices[i + k] + 3));
    for (const [x, y, z] of [[0, 1, 2], [1, 2, 0], [2, 0, 1]]) sum += a[x] * (b[y] * c[z] - b[z] * c[y]);
  }
  return sum / 6;
}

// The median of the rounds' means, after one round that is not counted.
function medianUs(job, peer) {
  const times = [];
  for (let round = 0, at = 0; round <= job.rounds; round++) {
    const start = performance.now();
    for (let run = 0; run < job.runs; run++, at += 6) {
      peer.carve(job.boxes.slice(at, at + 3), job.boxes.slice(at + 3, at + 6));
    }
    times.push(((performance.now() - start) * 1000) / job.runs);
  }
  return times.slice(1).sort((a, b) => a - b)[job.rounds >> 1];
}

const [name, path] = process.argv.slice(2);
const job = JSON.parse(readFileSync(path, 'utf8'));
const begin = await { manifold, 'three-bvh-csg': threeBvhCsg }[name](job);
for (const start = performance.now(); performance.now() - start < WARM_UP_MS; ) {
  medianUs({ ...job, rounds: 1 }, begin());
}
const peer = begin();
const us = medianUs(job, peer);
console.log(JSON.stringify({ us, volumes: [volume(job) - volume(peer.mesh())], label: peer.label }));
