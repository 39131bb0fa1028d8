import { type BufferAttribute, BufferGeometry, type BufferGeometryJSON } from 'three';
import { DynmeshError } from '../error.js';

/** Refuses changes from outside, which the mesh and its picker would not know of. */
export class GuardedGeometry extends BufferGeometry {
  locked = false;

  /** The copy has no spare room, and is not locked. */
  override clone(): this {
    const plain = super.clone();
    const trim = (copy: Pick<BufferAttribute, 'array'>, count: number, width: number): void => {
      Object.assign(copy, { array: copy.array.slice(0, count * width), count });
    };
    if (plain.index && this.index) trim(plain.index, this.index.count, 1);
    for (const [name, copy] of Object.entries(plain.attributes)) {
      const { count } = this.attributes[name];
      if ('data' in copy) trim(copy.data, count, copy.data.stride);
      else trim(copy, count, copy.itemSize);
    }
    return plain;
  }

  override toJSON(): BufferGeometryJSON {
    return super.toJSON.call(Object.assign(this.clone(), { uuid: this.uuid }));
  }
}

const MOVE = "move the object, or call edit.write('position', ...) in mesh.edit";
const REMEDIES: [remedy: string, methods: (keyof BufferGeometry)[]][] = [
  [MOVE, ['applyMatrix4', 'applyQuaternion', 'rotateX', 'rotateY', 'rotateZ', 'translate']],
  [MOVE, ['scale', 'lookAt', 'center', 'setFromPoints']],
  [
    'call edit.updateNormals in mesh.edit',
    ['computeVertexNormals', 'computeTangents', 'normalizeNormals'],
  ],
  ['call edit.writeIndices in mesh.edit', ['setIndex', 'setDrawRange']],
  ['call edit.setSubmeshes in mesh.edit', ['addGroup', 'clearGroups']],
  [
    'call edit.write in mesh.edit, or choose the attributes before you make the mesh',
    ['setAttribute', 'deleteAttribute', 'copy'],
  ],
];

/** Attributes for instances are not the mesh's, and exporters put back an attribute that is there. */
function isHarmless(geometry: BufferGeometry, method: string, [name, given]: unknown[]): boolean {
  if (method !== 'setAttribute' && method !== 'deleteAttribute') return false;
  const present: unknown = geometry.attributes[String(name)];
  const isNotPerVertex = (attribute: unknown): boolean => {
    const holder = (attribute as { data?: object } | undefined)?.data ?? attribute;
    return holder === undefined || 'meshPerAttribute' in Object(holder);
  };
  return present === given || (isNotPerVertex(present) && isNotPerVertex(given));
}

for (const [remedy, methods] of REMEDIES) {
  for (const method of methods) {
    const value = function (this: GuardedGeometry, ...args: unknown[]): unknown {
      if (this.locked && !isHarmless(this, method, args)) {
        throw new DynmeshError(
          'BAD_ARGUMENT',
          `${method} cannot change a live geometry: ${remedy}. A clone() may be changed or exported`,
        );
      }
      const inherited = Reflect.get(BufferGeometry.prototype, method) as () => unknown;
      return Reflect.apply(inherited, this, args) as unknown;
    };
    Object.defineProperty(GuardedGeometry.prototype, method, {
      value,
      writable: true,
      configurable: true,
    });
  }
}
