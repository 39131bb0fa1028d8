// Ways to make a dab. Each takes an object with a plain geometry, and returns a function that
// dabs where a raycaster hits it and returns that point. docs/performance.md describes them.
import { makeLive } from 'dynmesh/three';
import * as THREE from 'three';
import { acceleratedRaycast, MeshBVH } from 'three-mesh-bvh';

/** In cells. It covers about as many vertices as the square of `dynmesh-bench dab`. */
const RADIUS = 18;

/** How far the vertex at `xyz[i]` rises: a smooth hill, which is 0 from the brush's rim outwards. */
function rise(xyz, i, center) {
  const x = xyz[i] - center.x;
  const y = xyz[i + 1] - center.y;
  const z = xyz[i + 2] - center.z;
  const weight = 1 - (x * x + y * y + z * z) / (RADIUS * RADIUS);
  return weight > 0 ? 0.05 * weight * weight : 0;
}

export function dynmesh(object) {
  const { mesh } = makeLive(object);
  return (raycaster) => {
    const [{ point }] = raycaster.intersectObject(object);
    const vertices = mesh.picker.verticesInSphere(point, RADIUS);
    mesh.edit((edit) => {
      const xyz = edit.read('position', vertices);
      for (let i = 0; i < xyz.length; i += 3) xyz[i + 1] += rise(xyz, i, point);
      edit.write('position', xyz, vertices);
      edit.updateNormals();
    });
    return point;
  };
}

export function three(object) {
  const { geometry } = object;
  const { position } = geometry.attributes;
  return (raycaster) => {
    const [{ point }] = raycaster.intersectObject(object);
    const xyz = position.array;
    for (let i = 0; i < xyz.length; i += 3) xyz[i + 1] += rise(xyz, i, point);
    position.needsUpdate = true;
    geometry.computeVertexNormals();
    geometry.computeBoundingBox();
    geometry.boundingBox.getBoundingSphere(geometry.boundingSphere);
    return point;
  };
}

/** With the library's usual tools: sets of numbers, and the vector classes of three.js. */
export function three_mesh_bvh_sets(object) {
  const { geometry } = object;
  const { position, normal } = geometry.attributes;
  const bvh = (geometry.boundsTree = new MeshBVH(geometry));
  object.raycast = acceleratedRaycast;
  const indices = geometry.index.array;
  const { starts, around } = adjacency(indices, position.count);
  const sphere = new THREE.Sphere(new THREE.Vector3(), RADIUS);
  const [face, side, sum] = [new THREE.Triangle(), new THREE.Vector3(), new THREE.Vector3()];
  return (raycaster) => {
    const [{ point }] = raycaster.intersectObject(object);
    sphere.center.copy(point);
    const [nodes, moved, stale] = [new Set(), new Set(), new Set()];
    bvh.shapecast({
      intersectsBounds(box, isLeaf, score, depth, node) {
        const meets = box.intersectsSphere(sphere);
        if (meets) nodes.add(node);
        return meets;
      },
      intersectsTriangle({ a, b, c }, triangle) {
        const inside = [a, b, c].map((corner) => sphere.containsPoint(corner));
        if (!inside.includes(true)) return;
        for (let k = 0; k < 3; k++) {
          stale.add(indices[3 * triangle + k]);
          if (inside[k]) moved.add(indices[3 * triangle + k]);
        }
      },
    });
    for (const vertex of moved)
      position.array[3 * vertex + 1] += rise(position.array, 3 * vertex, point);
    for (const vertex of stale) {
      sum.set(0, 0, 0);
      for (let k = starts[vertex]; k < starts[vertex + 1]; k++) {
        const first = 3 * around[k];
        face.setFromAttributeAndIndices(
          position,
          indices[first],
          indices[first + 1],
          indices[first + 2],
        );
        sum.add(side.subVectors(face.b, face.a).cross(face.c.sub(face.a)));
      }
      sum.normalize().toArray(normal.array, 3 * vertex);
    }
    const changed = Uint32Array.from(stale).sort();
    markRuns(position, changed);
    markRuns(normal, changed);
    bvh.refit(nodes);
    bvh.getBoundingBox(geometry.boundingBox).getBoundingSphere(geometry.boundingSphere);
    return point;
  };
}

/** A set of small numbers that is emptied in constant time. */
class Marks {
  count = 0;
  #stamp = 1;

  constructor(size) {
    this.stamps = new Uint32Array(size);
    this.list = new Uint32Array(size);
  }

  clear() {
    this.count = 0;
    this.#stamp++;
  }

  add(number) {
    if (this.stamps[number] === this.#stamp) return false;
    this.stamps[number] = this.#stamp;
    this.list[this.count++] = number;
    return true;
  }
}

/** Vertex v is in the triangles `around[starts[v]]` up to `around[starts[v + 1]]`. */
function adjacency(indices, vertexCount) {
  const starts = new Uint32Array(vertexCount + 1);
  for (const vertex of indices) starts[vertex + 1]++;
  for (let v = 0; v < vertexCount; v++) starts[v + 1] += starts[v];
  const around = new Uint32Array(indices.length);
  const next = starts.slice();
  indices.forEach((vertex, corner) => (around[next[vertex]++] = corner / 3));
  return { starts, around };
}

function faceNormal(faces, triangle, indices, xyz) {
  const a = 3 * indices[3 * triangle];
  const b = 3 * indices[3 * triangle + 1];
  const c = 3 * indices[3 * triangle + 2];
  const ux = xyz[b] - xyz[a];
  const uy = xyz[b + 1] - xyz[a + 1];
  const uz = xyz[b + 2] - xyz[a + 2];
  const vx = xyz[c] - xyz[a];
  const vy = xyz[c + 1] - xyz[a + 1];
  const vz = xyz[c + 2] - xyz[a + 2];
  faces[3 * triangle] = uy * vz - uz * vy;
  faces[3 * triangle + 1] = uz * vx - ux * vz;
  faces[3 * triangle + 2] = ux * vy - uy * vx;
}

/** Adds an update range for each run of vertices, across short gaps. */
function markRuns(attribute, vertices) {
  const GAP = 64;
  for (let i = 0, first = 0; i < vertices.length; i++) {
    if (i + 1 < vertices.length && vertices[i + 1] - vertices[i] <= GAP) continue;
    attribute.addUpdateRange(3 * vertices[first], 3 * (vertices[i] - vertices[first] + 1));
    first = i + 1;
  }
  attribute.needsUpdate = true;
}

/** Tuned by hand: it allocates almost nothing, works on typed arrays, and keeps face normals. */
export function three_mesh_bvh(object) {
  const { geometry } = object;
  const { position, normal } = geometry.attributes;
  const bvh = (geometry.boundsTree = new MeshBVH(geometry));
  object.raycast = acceleratedRaycast;
  const [xyz, normals, indices] = [position.array, normal.array, geometry.index.array];
  const { starts, around } = adjacency(indices, position.count);
  const faces = new Float32Array(indices.length);
  for (let t = 0; t < indices.length / 3; t++) faceNormal(faces, t, indices, xyz);
  const [seen, triangles, stale] = [position.count, indices.length / 3, position.count].map(
    (size) => new Marks(size),
  );
  const sphere = new THREE.Sphere(new THREE.Vector3(), RADIUS);
  const nodes = new Set();
  const finder = {
    intersectsBounds(box, isLeaf, score, depth, node) {
      const meets = box.intersectsSphere(sphere);
      if (meets) nodes.add(node);
      return meets;
    },
    intersectsRange(first, count) {
      for (let i = 3 * first; i < 3 * (first + count); i++) seen.add(indices[i]);
      return false;
    },
  };

  function move(vertex) {
    const height = rise(xyz, 3 * vertex, sphere.center);
    if (height === 0) return;
    xyz[3 * vertex + 1] += height;
    for (let k = starts[vertex]; k < starts[vertex + 1]; k++) triangles.add(around[k]);
  }

  function sumNormal(vertex) {
    let x = 0;
    let y = 0;
    let z = 0;
    for (let k = starts[vertex]; k < starts[vertex + 1]; k++) {
      x += faces[3 * around[k]];
      y += faces[3 * around[k] + 1];
      z += faces[3 * around[k] + 2];
    }
    const scale = 1 / Math.sqrt(x * x + y * y + z * z);
    normals[3 * vertex] = x * scale;
    normals[3 * vertex + 1] = y * scale;
    normals[3 * vertex + 2] = z * scale;
  }

  return (raycaster) => {
    const [{ point }] = raycaster.intersectObject(object);
    sphere.center.copy(point);
    for (const each of [nodes, seen, triangles, stale]) each.clear();
    bvh.shapecast(finder);
    for (let i = 0; i < seen.count; i++) move(seen.list[i]);
    for (let i = 0; i < triangles.count; i++) {
      faceNormal(faces, triangles.list[i], indices, xyz);
      for (let k = 0; k < 3; k++) stale.add(indices[3 * triangles.list[i] + k]);
    }
    const changed = stale.list.subarray(0, stale.count).sort();
    for (let i = 0; i < changed.length; i++) sumNormal(changed[i]);
    markRuns(position, changed);
    markRuns(normal, changed);
    bvh.refit(nodes);
    bvh.getBoundingBox(geometry.boundingBox).getBoundingSphere(geometry.boundingSphere);
    return point;
  };
}
