// Holds the volumes that dynmesh's cuts leave against those of the npm package manifold-3d.
// Usage: node compare.mjs NPM FOLDER PROGRAM. It installs the package in FOLDER, and runs PROGRAM.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

const PACKAGE = 'manifold-3d@4.0.0';
const MOST_ERROR = 1e-6; // of the model's volume

const [npm, folder, program] = process.argv.slice(2);
const prefix = resolve(folder, PACKAGE);
const installed = resolve(prefix, 'node_modules/manifold-3d/manifold.js');
if (!existsSync(installed)) {
  const quietly = ['--no-package-lock', '--no-audit', '--no-fund', '--ignore-scripts'];
  execFileSync(npm, ['install', '--prefix', prefix, ...quietly, PACKAGE], { stdio: 'inherit' });
}
const wasm = await (await import(pathToFileURL(installed))).default();
wasm.setup();
const { Manifold, Mesh } = wasm;

function solidOf(corners) {
  const numbers = new Map();
  const positions = [];
  const triVerts = Uint32Array.from({ length: corners.length / 3 }, (_, i) => {
    const point = corners.slice(3 * i, 3 * i + 3);
    if (!numbers.has(point.join())) {
      numbers.set(point.join(), numbers.size);
      positions.push(...point);
    }
    return numbers.get(point.join());
  });
  const vertProperties = new Float32Array(positions);
  return new Manifold(new Mesh({ numProp: 3, vertProperties, triVerts }));
}

function keepBehind(solid, [point, normal]) {
  const inwards = normal.map((x) => -x / Math.hypot(...normal));
  return solid.trimByPlane(inwards, inwards.reduce((sum, x, i) => sum + x * point[i], 0));
}

function compare({ name, corners, cuts }) {
  let solid = solidOf(corners);
  const whole = solid.volume();
  const room = Manifold.cube(100 * Math.cbrt(whole), true);
  const errors = cuts.map(({ planes, volume }) => {
    solid = solid.subtract(planes.reduce(keepBehind, room));
    return Math.abs(solid.volume() - volume) / whole;
  });
  console.log(`${name}: ${errors.length} cuts, worst error ${Math.max(...errors).toPrecision(2)}`);
  return errors.every((error) => error <= MOST_ERROR);
}

const lines = execFileSync(program, { encoding: 'utf8', maxBuffer: 1 << 28 }).trim().split('\n');
process.exitCode = lines.map((line) => compare(JSON.parse(line))).every(Boolean) ? 0 : 1;
