// The shape of the brush, which dynmesh's dab and plain three.js's share.
import type { Vector3Tuple } from 'three';

export interface Dab {
  kind: 'raise' | 'lower' | 'flatten';
  center: Vector3Tuple;
  normal: Vector3Tuple;
  radius: number;
  /** Where the ray that found the centre came from. */
  eye: Vector3Tuple;
}

/** How far a vertex moves depends only on where it is, so both sides of a seam move together. */
export function displace(positions: Float32Array, { kind, center: [cx, cy, cz], normal: [nx, ny, nz], radius }: Dab): void {
  const height = (kind === 'raise' ? 0.09 : -0.09) * radius;
  for (let i = 0; i < positions.length; i += 3) {
    const x = positions[i] - cx;
    const y = positions[i + 1] - cy;
    const z = positions[i + 2] - cz;
    const inside = 1 - (x * x + y * y + z * z) / (radius * radius);
    if (inside <= 0) continue;
    const move = inside * inside * (kind === 'flatten' ? -0.5 * (x * nx + y * ny + z * nz) : height);
    positions[i] += move * nx;
    positions[i + 1] += move * ny;
    positions[i + 2] += move * nz;
  }
}
