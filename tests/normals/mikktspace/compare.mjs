// Holds dynmesh's tangents against those of the npm package mikktspace, corner by corner.
// Usage: node compare.mjs NPM FOLDER PROGRAM. It installs the package in FOLDER, and runs PROGRAM.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';

const PACKAGE = 'mikktspace@1.1.1';
const MOST_DEGREES = 0.05;

const [npm, folder, program] = process.argv.slice(2);
const prefix = resolve(folder, PACKAGE);
const installed = resolve(prefix, 'node_modules/mikktspace');
if (!existsSync(installed)) {
  const quietly = ['--no-package-lock', '--no-audit', '--no-fund', '--ignore-scripts'];
  execFileSync(npm, ['install', '--prefix', prefix, ...quietly, PACKAGE], { stdio: 'inherit' });
}
const { generateTangents } = createRequire(import.meta.url)(installed);

const minus = (a, b) => a.map((x, i) => x - b[i]);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [1, 2, 0].map((u) => a[u] * b[(u + 1) % 3] - a[(u + 1) % 3] * b[u]);
const degrees = (a, b) => (Math.atan2(Math.hypot(...cross(a, b)), dot(a, b)) * 180) / Math.PI;

// A triangle with no area in space is never seen, and one with none in the texture has no tangent
// of its own: MikkTSpace gives those a neighbour's, or a default.
function hasArea([a, b, c]) {
  const [p, q] = [minus(b.uv, a.uv), minus(c.uv, a.uv)];
  const normal = cross(minus(b.position, a.position), minus(c.position, a.position));
  return p[0] * q[1] !== p[1] * q[0] && Math.hypot(...normal) > 0;
}

// Where three or more triangles share an edge, MikkTSpace pairs them by their order in the file, and
// dynmesh joins them all. That order also decides which side a triangle with no area in the texture
// joins. Returns the corners at such edges and triangles.
function cornersOnCrowdedEdges(corners) {
  const keys = corners.map(({ position, normal, uv }) => [position, normal, uv].join());
  const sides = new Set();
  const crowded = new Set();
  keys.forEach((from, i) => {
    const to = keys[i - (i % 3) + ((i + 1) % 3)];
    if (sides.has(`${from} ${to}`) || !hasArea(corners.slice(i - (i % 3), i - (i % 3) + 3))) {
      crowded.add(from).add(to);
    }
    sides.add(`${from} ${to}`);
  });
  return new Set([...keys.keys()].filter((i) => crowded.has(keys[i])));
}

function compare({ name, flipV, corners: numbers }) {
  const corners = Array.from({ length: numbers.length / 12 }, (_, i) => {
    const part = (from, to) => numbers.slice(i * 12 + from, i * 12 + to).map(Math.fround);
    return { position: part(0, 3), normal: part(3, 6), uv: part(6, 8), tangent: part(8, 12) };
  });
  const column = (key) => new Float32Array(corners.flatMap((corner) => corner[key]));
  const theirs = generateTangents(column('position'), column('normal'), column('uv'));
  const apart = cornersOnCrowdedEdges(corners);
  let unexplained = 0;
  const errors = [];
  let signs = 0;
  let unsound = 0;
  corners.forEach(({ tangent }, i) => {
    unsound += !(Math.abs(dot(tangent, tangent) - 1) < 1e-5 && Math.abs(tangent[3]) === 1);
    const expected = theirs.subarray(i * 4, i * 4 + 4);
    if (hasArea(corners.slice(i - (i % 3), i - (i % 3) + 3))) {
      errors.push(degrees(tangent, expected));
      unexplained += !apart.has(i) && !(errors.at(-1) <= MOST_DEGREES);
      // The package gives MikkTSpace's own sign, and tells glTF's users to negate it.
      signs += tangent[3] !== (flipV ? -expected[3] : expected[3]);
    }
  });
  errors.sort((a, b) => a - b);
  const at = (share) => errors[Math.floor(share * (errors.length - 1))].toPrecision(2);
  const far = errors.filter((error) => !(error <= MOST_DEGREES)).length;
  console.log(
    `${name}: ${errors.length} of ${corners.length} corners; degrees: median ${at(0.5)}, ` +
      `99% ${at(0.99)}, worst ${at(1)}; ${far} over ${MOST_DEGREES}, ` +
      `${unexplained} of them unexplained; ${signs} wrong signs, ` +
      `${unsound} not of unit length`,
  );
  return unexplained + signs + unsound === 0 && far < errors.length / 200;
}

const lines = execFileSync(program, { encoding: 'utf8', maxBuffer: 1 << 28 }).trim().split('\n');
process.exitCode = lines.map((line) => compare(JSON.parse(line))).every(Boolean) ? 0 : 1;
