import * as abi from './abi.js';
import { callFor, make } from './call.js';
import { c } from './wasm.js';

export interface NormalOptions {
  /** Vertices at one position share a normal, which smooths every seam and hard edge. */
  weld?: boolean;
  /** So do vertices within this distance of each other. */
  weldDistance?: number;
  /** In radians. Sharper edges are made hard, by splitting their vertices, and others smooth. */
  creaseAngle?: number;
  /** Weights each triangle by its angle at the vertex, not by its area. */
  byAngle?: boolean;
  /** Keeps `tangent` up to date too, as MikkTSpace computes it from `uv`. Default: if it has both. */
  tangents?: boolean;
  /** For tangents: v runs down the picture, as in glTF. Default: as its tangents are, or else true. */
  flipV?: boolean;
}

/** @internal The C objects that follow one mesh. Each is made on first use, and they share one surface. */
export class Caches {
  #normals = 0;
  #picker = 0;
  #topology = 0;
  #cutter = 0;
  #patcher = 0;

  constructor(readonly options: NormalOptions) {}

  get normals(): number {
    return (this.#normals ||= callFor((result, error) => {
      const { weld, weldDistance, creaseAngle, byAngle, tangents, flipV } = this.options;
      const desc = make(abi.normals_desc, {
        weld,
        weld_distance: weldDistance,
        crease: creaseAngle !== undefined,
        crease_angle: creaseAngle,
        by_angle: byAngle,
        tangents,
        flip_v: flipV,
      });
      return c.dynmesh_normals_create(desc.pointer, result, error);
    }));
  }

  get surface(): number {
    return c.dynmesh_normals_surface(this.normals) >>> 0;
  }

  get picker(): number {
    return (this.#picker ||= callFor((result, error) => c.dynmesh_picker_create(0, result, error)));
  }

  get topology(): number {
    return (this.#topology ||= callFor((result, error) =>
      c.dynmesh_topology_create(
        make(abi.topology_desc, { surface: this.surface, widen: true }).pointer,
        result,
        error,
      ),
    ));
  }

  get cutter(): number {
    return (this.#cutter ||= callFor((result, error) => {
      const desc = make(abi.cutter_desc, {
        surface: this.surface,
        picker: this.picker,
        widen: true,
      });
      return c.dynmesh_cutter_create(desc.pointer, result, error);
    }));
  }

  get patcher(): number {
    return (this.#patcher ||= callFor((result, error) =>
      c.dynmesh_patcher_create(0, result, error),
    ));
  }

  clear(): void {
    c.dynmesh_patcher_destroy(this.#patcher);
    c.dynmesh_cutter_destroy(this.#cutter);
    c.dynmesh_topology_destroy(this.#topology);
    c.dynmesh_picker_destroy(this.#picker);
    c.dynmesh_normals_destroy(this.#normals);
    this.#patcher = this.#cutter = this.#topology = this.#picker = this.#normals = 0;
  }
}
