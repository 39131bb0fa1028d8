// The whole updates and the stroke of `dynmesh-bench core`, in three.js: write the array, then
// computeBoundingBox. Prints microseconds. Run it through ./three, which fetches three.js.
import assert from 'node:assert/strict';
import * as THREE from 'three';

const ROUNDS = 25;
const ROUND_US = 1000;
const WARM_UP_US = 200000; // for the JIT
const STROKE_SIDE = 32;

function timeRuns(run, runs) {
  const start = performance.now();
  for (let i = 0; i < runs; i++) run();
  return (performance.now() - start) * 1000;
}

function medianUs(run) {
  for (let spent = 0; spent < WARM_UP_US; ) spent += timeRuns(run, 2);
  let runs = 1;
  while (timeRuns(run, runs) < ROUND_US) runs *= 2;
  const times = Array.from({ length: ROUNDS }, () => timeRuns(run, runs) / runs);
  return times.sort((a, b) => a - b)[ROUNDS >> 1];
}

function terrain(side, floats) {
  const array = new Float32Array(side * side * floats);
  for (let row = 0; row < side; row++) {
    for (let column = 0; column < side; column++) {
      const height = 8 * Math.sin(row * 0.05) * Math.sin(column * 0.05);
      array.set([column, height, row], (row * side + column) * floats);
    }
  }
  return array;
}

function geometryOver(array, floats) {
  const position =
    floats === 3
      ? new THREE.BufferAttribute(array, 3)
      : new THREE.InterleavedBufferAttribute(new THREE.InterleavedBuffer(array, floats), 3, 0);
  return new THREE.BufferGeometry().setAttribute('position', position);
}

function remeasure(geometry) {
  geometry.attributes.position.needsUpdate = true;
  geometry.computeBoundingBox();
}

function report(name, us, geometry, expected, floats) {
  let top = -Infinity;
  for (let i = 1; i < expected.length; i += floats) top = Math.max(top, expected[i]);
  assert.equal(geometry.boundingBox.max.y, top);
  console.log(`${name} ${us.toFixed(1)}  three.js r${THREE.REVISION}, node ${process.version}`);
}

function wholeUpdate(side, stride) {
  const floats = stride / 4;
  const source = terrain(side, floats);
  const array = new Float32Array(source.length);
  const geometry = geometryOver(array, floats);
  const us = medianUs(() => {
    array.set(source);
    remeasure(geometry);
  });
  report(`three_update_us_stride${stride}_${side * side}`, us, geometry, source, floats);
}

// The rescan is nearly all of the time, so a straight drag stands in for the wandering one.
function stroke(side) {
  const array = terrain(side, 3);
  const geometry = geometryOver(array, 3);
  let place = 0;
  const us = medianUs(() => {
    place = (place + 3) % (side - STROKE_SIDE);
    for (let row = place; row < place + STROKE_SIDE; row++) {
      for (let column = place; column < place + STROKE_SIDE; column++) {
        array[(row * side + column) * 3 + 1] += 0.001;
      }
    }
    remeasure(geometry);
  });
  report('three_stroke_us', us, geometry, array, 3);
}

// Packed attributes go first, before the JIT has seen the interleaved kind at the same call sites.
stroke(1024);
for (const stride of [12, 32]) {
  for (const side of [64, 256, 1024]) wholeUpdate(side, stride);
}
