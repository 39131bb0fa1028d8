import * as abi from './abi.js';
import {
  type BoundsLike,
  call,
  FLT_MIN,
  make,
  makeBounds,
  makeVector,
  optional,
  Ref,
  vec3,
  type Vec3,
  type Vec3Like,
} from './call.js';
import type { Mesh } from './mesh.js';
import { listOf } from './surface.js';
import { c, scoped, scratch } from './wasm.js';

export interface Hit {
  triangle: number;
  submesh: number | undefined;
  /** The triangle's corners, and the share of each in the point. */
  vertices: Vec3;
  weights: Vec3;
  position: Vec3;
  /** The triangle's front. From a sweep, the direction in which the surface pushes back. */
  normal: Vec3;
  distance: number;
  /** How much of a sweep's translation is free, from 0 to 1. */
  fraction: number;
}

export interface RayOptions {
  minDistance?: number;
  maxDistance?: number;
  cullBackFaces?: boolean;
  /** Any hit will do, which is quicker: for shadows and lines of sight. */
  any?: boolean;
}

/** Every point within `radius` of the segment from `a` to `b`. */
export interface Capsule {
  a: Vec3Like;
  b: Vec3Like;
  radius: number;
}

/** Moving the capsule by `depth` along `normal` frees it from the triangle. */
export interface Contact {
  triangle: number;
  submesh: number | undefined;
  position: Vec3;
  normal: Vec3;
  depth: number;
}

const makeSphere = (center: Vec3Like, radius: number): number =>
  make(abi.sphere, { center: vec3(center), radius }).pointer;
const makeCapsule = ({ a, b, radius }: Capsule): number =>
  make(abi.capsule, { a: vec3(a), b: vec3(b), radius }).pointer;

/**
 * Queries in the mesh's own space. The first one indexes the whole mesh, and later ones catch up at
 * the cost of what has changed. Inside an edit they see the version that it began from, so they
 * throw once the edit has carved or changed topology, which renumbers vertices and triangles.
 */
export class Picker {
  /** The longest list so far, so that the next query seldom has to be asked twice. */
  #longest = 1024;

  /** @internal */
  constructor(private readonly mesh: Mesh) {}

  #synced(): number {
    this.mesh.assertNumbersHold('picker', 'use remesh().vertices, or ask the picker first');
    const { picker } = this.mesh.caches;
    call((error) => c.dynmesh_picker_sync(picker, this.mesh.current, 0, error));
    return picker;
  }

  #hit(query: (picker: number, hit: number, error: number) => number): Hit | undefined {
    return scoped(() => {
      const hit = make(abi.hit);
      call((error) => query(this.#synced(), hit.pointer, error));
      if (!hit.get('found')) return undefined;
      return {
        triangle: hit.get('triangle'),
        submesh: optional(hit.get('submesh')),
        vertices: hit.vec3('vertices'),
        weights: hit.vec3('weights'),
        position: hit.vec3('position'),
        normal: hit.vec3('normal'),
        distance: hit.get('distance'),
        fraction: hit.get('fraction'),
      };
    });
  }

  #total(query: (picker: number, found: number, error: number) => number): number {
    const found = make(abi.list_result);
    call((error) => query(this.#synced(), found.pointer, error));
    return found.get('total');
  }

  #list(
    query: (picker: number, capacity: number, list: number, found: number, error: number) => number,
  ): Uint32Array<ArrayBuffer> {
    const numbers = listOf(this.#longest, (capacity, list) =>
      this.#total((picker, found, error) => query(picker, capacity, list, found, error)),
    );
    this.#longest = Math.max(this.#longest, Math.ceil(numbers.length * 1.25));
    return numbers;
  }

  /** The nearest hit. The direction may have any length, and distances are in the mesh's units. */
  castRay(origin: Vec3Like, direction: Vec3Like, options: RayOptions = {}): Hit | undefined {
    return this.#hit((picker, hit, error) => {
      const { maxDistance = Infinity } = options;
      const ray = make(abi.ray, {
        origin: vec3(origin),
        direction: vec3(direction),
        min_distance: options.minDistance,
        // To C, 0 means no limit.
        max_distance: Math.fround(maxDistance) === 0 ? FLT_MIN : maxDistance,
        cull_back_faces: options.cullBackFaces,
      }).pointer;
      return options.any
        ? c.dynmesh_picker_cast_ray_any(picker, ray, hit, error)
        : c.dynmesh_picker_cast_ray(picker, ray, hit, error);
    });
  }

  closestPoint(point: Vec3Like, maxDistance = Infinity): Hit | undefined {
    return this.#hit((picker, hit, error) =>
      c.dynmesh_picker_closest_point(picker, makeVector(point), maxDistance, hit, error),
    );
  }

  /** Moves a sphere by `translation`, and finds the first triangle that stops it. */
  castSphere(center: Vec3Like, radius: number, translation: Vec3Like): Hit | undefined {
    return this.#hit((picker, hit, error) =>
      c.dynmesh_picker_cast_sphere(
        picker,
        makeSphere(center, radius),
        makeVector(translation),
        hit,
        error,
      ),
    );
  }

  castCapsule(capsule: Capsule, translation: Vec3Like): Hit | undefined {
    return this.#hit((picker, hit, error) =>
      c.dynmesh_picker_cast_capsule(
        picker,
        makeCapsule(capsule),
        makeVector(translation),
        hit,
        error,
      ),
    );
  }

  /** The vertices for a brush to move, in no particular order. Those in no triangle are left out. */
  verticesInSphere(center: Vec3Like, radius: number): Uint32Array<ArrayBuffer> {
    return this.#list((picker, ...rest) =>
      c.dynmesh_picker_vertices_in_sphere(picker, makeSphere(center, radius), ...rest),
    );
  }

  trianglesInSphere(center: Vec3Like, radius: number): Uint32Array<ArrayBuffer> {
    return this.#list((picker, ...rest) =>
      c.dynmesh_picker_triangles_in_sphere(picker, makeSphere(center, radius), ...rest),
    );
  }

  trianglesInBox(box: BoundsLike): Uint32Array<ArrayBuffer> {
    return this.#list((picker, ...rest) =>
      c.dynmesh_picker_triangles_in_box(picker, makeBounds(box), ...rest),
    );
  }

  /** Where a capsule overlaps the surface, deepest first. */
  capsuleContacts(capsule: Capsule): Contact[] {
    return scoped(() => {
      for (let capacity = 64; ;) {
        const list = scratch(capacity * abi.contact.size);
        const total = this.#total((picker, found, error) =>
          c.dynmesh_picker_capsule_contacts(
            picker,
            makeCapsule(capsule),
            capacity,
            list,
            found,
            error,
          ),
        );
        if (total <= capacity) return Array.from({ length: total }, (_, i) => contactAt(list, i));
        capacity = total;
      }
    });
  }
}

function contactAt(list: number, index: number): Contact {
  const contact = new Ref(abi.contact, list, index);
  return {
    triangle: contact.get('triangle'),
    submesh: optional(contact.get('submesh')),
    position: contact.vec3('position'),
    normal: contact.vec3('normal'),
    depth: contact.get('depth'),
  };
}
