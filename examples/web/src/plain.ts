// A worker that repeats dabs with three.js alone, and answers with the milliseconds that one takes.
import { BufferAttribute, BufferGeometry, Mesh, Raycaster, Sphere, Vector3 } from 'three';
import { type Dab, displace } from './brush';

export interface Replay {
  parts: { positions: Float32Array; indices: Uint32Array }[];
  dabs: Dab[];
}

function refresh(geometry: BufferGeometry): void {
  geometry.computeVertexNormals();
  geometry.computeBoundingBox();
  geometry.computeBoundingSphere();
}

function dabOn(objects: Mesh[], dab: Dab): void {
  const [center, eye] = [new Vector3(...dab.center), new Vector3(...dab.eye)];
  new Raycaster(eye, center.clone().sub(eye).normalize()).intersectObjects(objects);
  for (const { geometry } of objects) {
    if (!geometry.boundingBox?.intersectsSphere(new Sphere(center, dab.radius))) continue;
    displace(geometry.attributes.position.array as Float32Array, dab);
    refresh(geometry);
  }
}

onmessage = ({ data: { parts, dabs } }: MessageEvent<Replay>) => {
  const objects = parts.map(({ positions, indices }) => {
    const geometry = new BufferGeometry().setAttribute('position', new BufferAttribute(positions, 3));
    refresh(geometry.setIndex(new BufferAttribute(indices, 1)));
    return new Mesh(geometry);
  });
  // Enough dabs that the rounding of the browser's clock does not matter.
  const time = (): number => {
    const start = performance.now();
    let done = 0;
    while (performance.now() - start < 80) dabOn(objects, dabs[done++ % dabs.length]);
    return (performance.now() - start) / done;
  };
  // The first round may be slowed by the compiler, or either by the brush. Three.js gets the better one.
  postMessage(Math.min(time(), time()));
};
