import { Box3, type BufferGeometry, Mesh as ThreeMesh, Sphere } from 'three';
import * as abi from '../abi.js';
import { boundsAt, call, callFor, make, Ref } from '../call.js';
import type { Mesh } from '../mesh.js';
import { Resource } from '../resource.js';
import { submeshesAt } from '../values.js';
import { c, receiving } from '../wasm.js';
import { type FromGeometryOptions, meshFromGeometry } from './convert.js';
import { Copy, Host } from './copy.js';
import { GuardedGeometry } from './geometry.js';
import { raycast } from './raycast.js';

/** One more call to the GPU takes about as long as sending this many more bytes. */
const RANGE_COST = 4096;

/**
 * A BufferGeometry that follows a mesh. After each commit it has the new vertices, draw range,
 * groups and bounds, and the next frame uploads only what changed. If several renderers draw it, each
 * uploads all of it after a commit, so it is quicker to give each a LiveGeometry of its own.
 */
export class LiveGeometry extends Resource {
  readonly #geometry = new GuardedGeometry();

  /**
   * Always the same object, though its attributes are replaced when the mesh outgrows them. Its
   * methods that would change it, such as `translate`, throw: edit the mesh instead.
   */
  readonly geometry: BufferGeometry = this.#geometry;

  /** @internal */
  ownsMesh = false;

  readonly #host: Host;
  /** Those with bounds of their own. They are held weakly, since they may leave the scene for good. */
  readonly #objects = new Set<WeakRef<ThreeMesh>>();
  readonly #attached = new WeakSet<ThreeMesh>();
  readonly #stopListening: () => void;
  #mirror = 0;
  #shown: Copy;
  #version = -1;

  constructor(readonly mesh: Mesh) {
    super('live geometry');
    this.#host = new Host(mesh.attributes);
    // Even an empty mesh has its attributes, since materials are compiled for them.
    this.#shown = new Copy(mesh.attributes, 1, 3);
    this.#shown.install(this.geometry);
    this.geometry.addEventListener('dispose', () => {
      this.#shown.released();
    });
    this.pointer = callFor((result, error) => {
      const desc = make(abi.gpu_desc, { 'host.limits.range_cost': RANGE_COST }).pointer;
      c.shim_connect_gpu(desc);
      return c.dynmesh_gpu_create(desc, result, error);
    });
    try {
      this.#mirror = callFor((result, error) =>
        c.dynmesh_mirror_create(
          this.pointer,
          make(abi.mirror_desc, { mesh: mesh.handle }).pointer,
          result,
          error,
        ),
      );
      this.#update();
    } catch (error) {
      this.#destroyGpu();
      throw error;
    }
    this.#stopListening = mesh.onChange(() => {
      this.#update();
    });
  }

  #update(): void {
    const host = this.#host;
    host.failure = undefined;
    try {
      receiving(host, () => call((error) => c.dynmesh_upload_if_dirty(this.#mirror, 0, error)));
      this.#version = this.mesh.version;
    } catch (error) {
      throw host.failure ?? error;
    } finally {
      this.#geometry.locked = false;
      try {
        this.#show();
      } finally {
        this.#geometry.locked = true;
      }
    }
  }

  #show(): void {
    const { geometry } = this;
    const box = (geometry.boundingBox ??= new Box3()).makeEmpty();
    const drawable = new Ref(abi.drawable, c.dynmesh_mirror_drawable(this.#mirror));
    const copy = drawable.pointer ? this.#host.copies.get(drawable.get('handle')) : undefined;
    geometry.clearGroups();
    if (copy) {
      copy.setCounts(drawable.get('vertex_count'), drawable.get('index_count'));
      geometry.setDrawRange(0, drawable.get('index_count'));
      for (const { first, count, tag } of submeshesAt(
        drawable.get('submeshes'),
        drawable.get('submesh_count'),
      )) {
        geometry.addGroup(first, count, tag);
      }
      const { min, max } = boundsAt(drawable.addressOf('bounds'));
      box.min.fromArray(min);
      box.max.fromArray(max);
    } else {
      this.#shown.setCounts(0, 0);
      geometry.setDrawRange(0, 0);
    }
    box.getBoundingSphere((geometry.boundingSphere ??= new Sphere()));
    for (const held of this.#objects) {
      const object = held.deref();
      if (!object) this.#objects.delete(held);
      else if (object.geometry === geometry) forgetBounds(object);
    }
    if (copy && copy !== this.#shown) {
      // A renderer frees the buffers of the attributes that the geometry has at this moment.
      geometry.dispose();
      copy.install(geometry);
      this.#shown = copy;
    } else if (this.#shown.shared) {
      geometry.dispose();
    }
  }

  /**
   * Gives the object this geometry, and makes a Raycaster use the mesh's picker on it. A skinned or
   * instanced object keeps the raycast that three.js gives it, since the picker knows no pose.
   */
  attach<T extends ThreeMesh>(object: T): T {
    this.assertUsable();
    object.geometry = this.geometry;
    object.morphTargetInfluences = object.morphTargetDictionary = undefined;
    if ('isSkinnedMesh' in object || 'isInstancedMesh' in object) {
      forgetBounds(object);
      if (!this.#attached.has(object)) this.#objects.add(new WeakRef(object));
      this.#attached.add(object);
      return object;
    }
    object.raycast = (raycaster, intersections) => {
      const inStep =
        !this.disposed &&
        !this.mesh.disposed &&
        !this.mesh.renumberedBy &&
        object.geometry === this.geometry &&
        this.#version === this.mesh.version;
      if (inStep) raycast(this.mesh, object, raycaster, intersections);
      else ThreeMesh.prototype.raycast.call(object, raycaster, intersections);
    };
    return object;
  }

  #destroyGpu(): void {
    receiving(this.#host, () => {
      c.dynmesh_gpu_destroy(this.pointer);
    });
  }

  /** @internal */
  protected free(): void {
    this.#stopListening();
    this.#destroyGpu();
    this.pointer = 0;
    this.#objects.clear();
    this.#geometry.locked = false;
    if (this.ownsMesh) this.mesh.dispose();
    this.geometry.dispose();
  }
}

/** Skinned and instanced objects keep bounds of their own, which three.js computes when they are null. */
function forgetBounds(object: ThreeMesh): void {
  if ('boundingBox' in object) object.boundingBox = null;
  if ('boundingSphere' in object) object.boundingSphere = null;
}

/**
 * Makes an object editable: `meshFromGeometry`, a `LiveGeometry` and `attach` in one call. Disposing
 * the result disposes its mesh too, unless a history has taken that away. The old geometry is left
 * as it is, since others may share it.
 */
export function makeLive(object: ThreeMesh, options?: FromGeometryOptions): LiveGeometry {
  const mesh = meshFromGeometry(object.geometry, options);
  try {
    const live = new LiveGeometry(mesh);
    live.ownsMesh = true;
    live.attach(object);
    return live;
  } catch (error) {
    mesh.dispose();
    throw error;
  }
}
