export { type FromGeometryOptions, geometryFromMesh, meshFromGeometry } from './convert.js';
export { LiveGeometry, makeLive } from './live.js';
