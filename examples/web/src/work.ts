// The open model. Each of its meshes becomes a part, which is edited in one space for all: there the
// model fits a sphere of radius 1, and a round brush is round however a node is scaled.
import { History, measure, Mesh } from 'dynmesh';
import { geometryFromMesh, LiveGeometry, meshFromGeometry } from 'dynmesh/three';
import * as THREE from 'three';
import { GLTFExporter } from 'three/addons/exporters/GLTFExporter.js';
import { readGltf } from './gltf';
import { progress } from './page';
import { isMesh } from './primitives';
import type { Save, SavedPart } from './save';

export interface Part {
  mesh: Mesh;
  live: LiveGeometry;
  /** What is drawn. Its last material is for the faces that close cuts. */
  object: THREE.Mesh<THREE.BufferGeometry, THREE.Material[]>;
  /** Its node in the glTF, which keeps the hierarchy for an export, and the way from there to here. */
  node: THREE.Mesh;
  matrix: THREE.Matrix4;
  /** The usual length of its edges when it was opened. */
  edgeLength: number;
  /** What was last saved, and of which version. A part that is as the glTF has it needs no patch. */
  saved: SavedPart | null;
  savedVersion: number;
}

/** A mirror would turn the triangles inside out, so this turns them back. */
function transformed(geometry: THREE.BufferGeometry, matrix: THREE.Matrix4): THREE.BufferGeometry {
  if (matrix.determinant() < 0) {
    const corners = geometry.index?.array ?? [];
    for (let i = 0; i < corners.length; i += 3) [corners[i], corners[i + 1]] = [corners[i + 1], corners[i]];
    const tangents = geometry.hasAttribute('tangent') ? geometry.attributes.tangent.array : [];
    for (let i = 3; i < tangents.length; i += 4) tangents[i] *= -1;
  }
  return geometry.applyMatrix4(matrix);
}

export class Work {
  readonly parts: Part[] = [];
  readonly group = new THREE.Group();
  readonly history = new History([], { maxMemory: 256 << 20 });
  /** Whether it has changes that no export holds. */
  changed = false;

  private constructor(
    readonly files: readonly File[],
    readonly gltf: Awaited<ReturnType<typeof readGltf>>,
  ) {}

  static async open({ files, parts, changed }: Save): Promise<Work> {
    await progress('Reading the model');
    const work = new Work(files, await readGltf(files));
    work.changed = changed;
    try {
      await work.#makeParts(parts);
      return work;
    } catch (error) {
      work.dispose();
      throw error;
    }
  }

  async #makeParts(saved: Save['parts']): Promise<void> {
    const nodes: THREE.Mesh[] = [];
    const box = new THREE.Box3();
    this.gltf.scene.updateMatrixWorld(true);
    this.gltf.scene.traverse((node) => {
      if (!isMesh(node) || !node.geometry.index?.count || node.matrixWorld.determinant() === 0) return;
      nodes.push(node);
      box.union(new THREE.Box3().setFromArray(node.geometry.attributes.position.array).applyMatrix4(node.matrixWorld));
    });
    if (nodes.length === 0) throw new Error('it has no meshes of triangles.');
    const { center, radius } = box.getBoundingSphere(new THREE.Sphere());
    if (!(radius > 0 && radius < Infinity)) throw new Error('its positions are not finite, or are all the same.');
    const fit = new THREE.Matrix4().makeScale(1 / radius, 1 / radius, 1 / radius).setPosition(center.divideScalar(-radius));
    const inside = new THREE.MeshStandardMaterial({ name: 'Cut', color: 0xd9663a, roughness: 0.85 });

    for (const [i, node] of nodes.entries()) {
      await progress('Preparing the meshes', i / nodes.length);
      const matrix = fit.clone().multiply(node.matrixWorld);
      const patch = saved.at(i) ?? null;
      const mesh = patch
        ? Mesh.load(await patch.bytes.arrayBuffer(), { names: patch.names })
        : meshFromGeometry(transformed(node.geometry.clone(), matrix));
      const live = new LiveGeometry(mesh);
      const object = live.attach(new THREE.Mesh(live.geometry, [node.material, inside].flat()));
      const part = { mesh, live, object, node, matrix, edgeLength: 0, saved: patch, savedVersion: 0 };
      this.parts.push(part);
      this.group.add(object);
      // The first call of each kind reads the whole mesh. Make them now, and not in the first dab.
      await progress('Preparing the meshes', (i + 0.3) / nodes.length);
      mesh.edit((edit) => {
        edit.updateNormals();
      });
      await progress('Preparing the meshes', (i + 0.7) / nodes.length);
      const hit = mesh.picker.closestPoint([0, 0, 0]);
      if (hit) mesh.surface.neighbors(hit.vertices[0]);
      part.edgeLength = Math.sqrt((measure(mesh).area * 4 * Math.sqrt(3)) / mesh.indexCount) || Infinity;
      part.savedVersion = mesh.version;
      this.history.add(mesh);
    }
  }

  /** Rises with every edit, undo and redo. */
  get version(): number {
    return this.parts.reduce((sum, { mesh }) => sum + mesh.version, 0);
  }

  toSave(): Save {
    for (const part of this.parts) {
      if (part.savedVersion === part.mesh.version) continue;
      part.saved = { names: part.mesh.attributes.map(({ name }) => name), bytes: new Blob([part.mesh.save()]) };
      part.savedVersion = part.mesh.version;
    }
    return { files: this.files, parts: this.parts.map(({ saved }) => saved), changed: this.changed };
  }

  async toGlb(): Promise<File> {
    for (const [i, { mesh, object, node, matrix }] of this.parts.entries()) {
      await progress('Exporting', i / this.parts.length);
      node.geometry = transformed(geometryFromMesh(mesh), matrix.clone().invert());
      node.geometry.groups = node.geometry.groups.filter(({ count }) => count > 0);
      node.material = object.material;
    }
    await progress('Writing the file');
    for (const clip of this.gltf.animations) clip.tracks = clip.tracks.filter(({ name }) => !name.includes('.morphTargetInfluences'));
    const animations = this.gltf.animations.filter(({ tracks }) => tracks.length > 0);
    // Given a group and not a scene, the exporter would add a node at each round trip.
    const scene = Object.assign(new THREE.Scene(), { name: this.gltf.scene.name, children: this.gltf.scene.children });
    const bytes = (await new GLTFExporter().parseAsync(scene, { binary: true, animations })) as ArrayBuffer;
    return new File([bytes], `${this.files[0].name.replace(/(-sculpted)?\.\w+$/, '')}-sculpted.glb`);
  }

  dispose(): void {
    this.group.removeFromParent();
    this.history.dispose();
    for (const { mesh, live, object } of this.parts) {
      live.dispose();
      mesh.dispose();
      for (const material of object.material) {
        for (const value of Object.values(material)) if (value instanceof THREE.Texture) value.dispose();
        material.dispose();
      }
    }
  }
}
