// GLTFLoader makes an object for each material of a mesh. Sculpted apart they would crack, and a cut
// through them would not close, so they are joined into one geometry with a group for each.
import { BufferAttribute, BufferGeometry, type Group, type Material, Mesh, type Object3D } from 'three';

export const isMesh = (object: Object3D): object is Mesh => object instanceof Mesh;

export function joinPrimitives(loaded: Group | Mesh): Group | Mesh {
  const objects = isMesh(loaded) ? [loaded] : [...loaded.children];
  const primitives = objects.filter(isMesh).filter(({ geometry }) => geometry.hasAttribute('position'));
  if (primitives.length === 0) return loaded;

  const joined = new BufferGeometry();
  const indices = new Uint32Array(primitives.reduce((sum, { geometry }) => sum + (geometry.index ?? geometry.attributes.position).count, 0));
  let indexCount = 0;
  let vertexCount = 0;
  // Primitives may share their vertices, so each brings only those that it uses, in their old order.
  const places = primitives.map(({ geometry: { index, attributes } }, group) => {
    const corners = index?.array ?? new Uint32Array(attributes.position.count).map((_, i) => i);
    const place = new Int32Array(attributes.position.count).fill(-1);
    for (const vertex of corners) {
      if (vertex >= place.length) throw new Error(`a triangle names vertex ${vertex}, which is not there.`);
      place[vertex] = 0;
    }
    for (let i = 0; i < place.length; i++) if (place[i] === 0) place[i] = vertexCount++;
    joined.addGroup(indexCount, corners.length, group);
    for (const vertex of corners) indices[indexCount++] = place[vertex];
    return place;
  });
  joined.setIndex(new BufferAttribute(indices, 1));

  for (const name of new Set(['normal', ...primitives.flatMap(({ geometry }) => Object.keys(geometry.attributes))])) {
    const sources = primitives.map(({ geometry }) => (geometry.hasAttribute(name) ? geometry.getAttribute(name) : undefined));
    if (name === 'tangent' && sources.includes(undefined)) continue;
    const size = name === 'normal' ? 3 : Math.max(...sources.map((source) => source?.itemSize ?? 0));
    // A missing colour is white. A missing normal is zero, which `updateNormals` takes as one to compute.
    const array = new (name === 'skinIndex' ? Uint16Array : Float32Array)(vertexCount * size).fill(name === 'color' ? 1 : 0);
    sources.forEach((source, i) => {
      const getters = source ? [source.getX.bind(source), source.getY.bind(source), source.getZ.bind(source), source.getW.bind(source)] : [];
      getters.slice(0, source?.itemSize).forEach((get, k) => {
        places[i].forEach((to, from) => {
          if (to >= 0) array[to * size + k] = get(from);
        });
      });
    });
    joined.setAttribute(name, new BufferAttribute(array, size));
  }

  const [mesh] = primitives;
  mesh.material = primitives.map(({ material }) => material as Material);
  mesh.geometry = joined;
  mesh.morphTargetInfluences = mesh.morphTargetDictionary = undefined;
  for (const object of objects) if (!isMesh(object)) mesh.add(object);
  return mesh.removeFromParent();
}
