// Reading a glTF from the user's files, with a plain reason for each way in which that can fail.
import { LoadingManager, type Texture } from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { type GLTF, GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { joinPrimitives } from './primitives';

interface Outline {
  asset?: { version?: unknown };
  extensionsUsed?: string[];
  extensionsRequired?: string[];
  buffers?: { uri?: string; byteLength: number }[];
  images?: { uri?: string; byteLength?: undefined }[];
  meshes?: { primitives: { targets?: unknown }[] }[];
}

function readOutline(bytes: ArrayBuffer): Outline {
  const text = (start: number, length: number): string => new TextDecoder().decode(bytes.slice(start, start + length));
  const header = new DataView(bytes);
  const binary = text(0, 4) === 'glTF';
  if (binary && (bytes.byteLength < 20 || header.getUint32(8, true) > bytes.byteLength)) throw new Error('the file is cut short.');
  const json = binary ? text(20, header.getUint32(12, true)) : text(0, bytes.byteLength);
  if (!/^\s*\{/.test(json)) throw new Error('it is not a glTF file.');
  let outline: Outline;
  try {
    outline = JSON.parse(json) as Outline;
  } catch {
    throw new Error('the file is cut short or damaged.');
  }
  if (!String(outline.asset?.version).startsWith('2')) throw new Error('it is not a glTF 2 file.');
  if (outline.extensionsUsed?.includes('KHR_draco_mesh_compression')) throw new Error('it is compressed with Draco. Export it without that.');
  if (outline.extensionsRequired?.includes('KHR_texture_basisu')) throw new Error('its textures are KTX2. Export it with PNG or JPEG.');
  if (outline.extensionsUsed?.includes('EXT_mesh_gpu_instancing')) throw new Error('it uses GPU instancing. Export it without that.');
  return outline;
}

/** The file for each address in the model. Chosen files have no folders, so they match by name. */
function findSideFiles(outline: Outline, files: readonly File[]): Map<string, File> {
  const found = new Map<string, File>();
  const missing = new Set<string>();
  for (const { uri, byteLength = 0 } of [...(outline.buffers ?? []), ...(outline.images ?? [])]) {
    if (uri === undefined || uri.startsWith('data:')) continue;
    const name = uri.replace(/.*[/\\]/, '').replace(/(%[0-9a-f]{2})+/gi, decodeURIComponent);
    const file = files.find((each) => each.name === name);
    if (!file) missing.add(name);
    else if (file.size < byteLength) throw new Error(`${name} is cut short.`);
    else found.set(uri, file);
  }
  if (missing.size > 0) throw new Error(`it also needs ${[...missing].join(', ')}. Choose or drop all of its files together.`);
  return found;
}

/** The model is the first file. `leftOut` names what it has that the example cannot keep. */
export async function readGltf(files: readonly File[]): Promise<GLTF & { leftOut: string[] }> {
  const bytes = await files[0].arrayBuffer();
  const outline = readOutline(bytes);
  const addresses = new Map(Array.from(findSideFiles(outline, files), ([uri, file]) => [uri, URL.createObjectURL(file)]));
  const loader = new GLTFLoader(new LoadingManager().setURLModifier((uri) => addresses.get(uri) ?? uri))
    .setMeshoptDecoder(MeshoptDecoder)
    .register((parser) => ({ name: 'join', loadMesh: async (index) => joinPrimitives(await parser.loadMesh(index)) }));
  try {
    const gltf = await loader.parseAsync(bytes, '');
    if (gltf.scenes.length === 0) throw new Error('it has no meshes to show.');
    // The loader only logs a picture that it cannot decode, and an export would then lose it.
    const textures = (await gltf.parser.getDependencies('texture')) as (Texture | null)[];
    if (textures.includes(null)) throw new Error('one of its textures is damaged.');
    const morphs = outline.meshes?.some(({ primitives }) => primitives.some(({ targets }) => targets));
    return { ...gltf, leftOut: [...(morphs ? ['morph targets'] : []), ...(gltf.scenes.length > 1 ? ['other scenes'] : [])] };
  } finally {
    for (const address of addresses.values()) URL.revokeObjectURL(address);
  }
}
