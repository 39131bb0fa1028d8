// Whether a mesh's tangents are kept current, and which way they turn, where its maker did not say.
import type { NormalOptions } from './caches.js';
import type { MeshData } from './snapshot.js';

const SAMPLES = 32;

/** Positive if a triangle's first bitangent points where v rises, and negative if it points away. */
function bitangentAlongV(mesh: MeshData, triangle: number): number {
  const corners = mesh.readIndices({ first: 3 * triangle, count: 3 });
  const [p, uv, n, t] = ['position', 'uv', 'normal', 'tangent'].map((name) =>
    mesh.read(name, corners),
  );
  const [du1, dv1, du2, dv2] = [1, 2].flatMap((corner) =>
    [0, 1].map((k) => uv[(corner * uv.length) / 3 + k] - uv[k]),
  );
  let sum = 0;
  for (let x = 0; x < 3; x++) {
    const [y, z] = [(x + 1) % 3, (x + 2) % 3];
    const [edge1, edge2] = [1, 2].map((corner) => p[(corner * p.length) / 3 + x] - p[x]);
    sum += (n[y] * t[z] - n[z] * t[y]) * (du1 * edge2 - du2 * edge1);
  }
  return Math.sign(sum * t[3] * (du1 * dv2 - du2 * dv1)) || 0;
}

/** glTF's tangents have v flipped, and those of `computeTangents` do not. New ones must match. */
function hasFlippedV(mesh: MeshData): boolean {
  const count = mesh.indexCount / 3;
  const samples = Math.min(SAMPLES, count);
  let votes = 0;
  for (let i = 0; i < samples; i++)
    votes += bitangentAlongV(mesh, Math.floor(((i + 0.5) * count) / samples));
  return votes <= 0;
}

/** @internal */
export function withTangents(mesh: MeshData, given: NormalOptions = {}): NormalOptions {
  const has = (wanted: string, least: number): boolean =>
    mesh.attributes.some(
      ({ name, size, normalized, arrayType = Float32Array }) =>
        name === wanted &&
        size >= least &&
        (name === 'uv' || normalized || arrayType === Float32Array),
    );
  const possible = has('normal', 3) && has('tangent', 4) && has('uv', 2);
  return {
    tangents: given.tangents ?? possible,
    flipV: given.flipV ?? (!possible || hasFlippedV(mesh)),
  };
}
