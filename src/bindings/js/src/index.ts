export type { NormalOptions } from './caches.js';
export type { Bounds, BoundsLike, Vec3, Vec3Like, VectorLike, Vectors } from './call.js';
export {
  clip,
  convexHull,
  countIslands,
  measure,
  separate,
  shatter,
  slice,
  type Solid,
} from './cut.js';
export type { AttributeView, Carved, Edit, UpdateNormalsOptions } from './edit.js';
export { DynmeshError, type Status } from './error.js';
export { History, type HistoryOptions } from './history.js';
export type { Attribute, AttributeData, Attributes, NumberArray } from './layout.js';
export { type Bytes, editAll, type LoadOptions, Mesh, type MeshOptions } from './mesh.js';
export { amendHeightfield, meshBlocks, meshHeightfield, meshVolume } from './meshers.js';
export type {
  BlocksOptions,
  GridOptions,
  HeightfieldOptions,
  Samples,
  VolumeOptions,
} from './meshers.js';
export type { Capsule, Contact, Hit, Picker, RayOptions } from './picker.js';
export type { Caps, Plane, Shape } from './shapes.js';
export type { MeshData, Snapshot } from './snapshot.js';
export type { Edge, Surface } from './surface.js';
export type { Remeshed, RemeshOptions, Topology, TopologyEvent } from './topology.js';
export type { MeasuredSubmesh, Range, Submesh, Vertices } from './values.js';
export { init, memoryInUse, type WasmSource } from './wasm.js';
