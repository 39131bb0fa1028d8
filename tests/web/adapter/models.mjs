// Geometry as GLTFLoader gives it must look the same once it is live, and then follow edits.
import { makeLive } from 'dynmesh/three';
import * as THREE from 'three';
import { GLTFExporter } from 'three/addons/exporters/GLTFExporter.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { mergeGeometries } from 'three/addons/utils/BufferGeometryUtils.js';
import { check, difference } from './stage.mjs';

const load = async (name) => (await new GLTFLoader().loadAsync(`/models/${name}`)).scene;
const meshesIn = (model) => model.getObjectsByProperty('isMesh', true);

/** `material` replaces the model's own, which take seconds to compile for a software renderer. */
async function tryModel(stage, model, material) {
  const objects = meshesIn(model);
  const sphere = new THREE.Box3().setFromObject(model).getBoundingSphere(new THREE.Sphere());
  const frame = new THREE.Group().add(
    new THREE.Group().add(model).translateOnAxis(sphere.center, -1),
  );
  frame.scale.setScalar(1.1 / sphere.radius);
  stage.scene.add(frame.rotateX(0.4).rotateY(0.5));
  for (const object of objects)
    object.material = material ?? new THREE.MeshBasicMaterial({ map: object.material.map });
  const original = await stage.draw();
  for (const object of objects) object.geometry.dispose();
  const meshes = objects.map((object) => stage.use(makeLive(object)).mesh);
  const wrong = difference(original, await stage.draw(), 1);
  check(wrong === 0, `making it live changed ${wrong} pixels`);
  objects.forEach((object, i) => stage.watch(object, meshes[i]));
  await stage.expectMatch('at first');
  for (const mesh of meshes) {
    mesh.edit((edit) => {
      const some = { first: 1, count: edit.vertexCount >> 1 };
      edit.write(
        'position',
        edit.read('position', some).map((value) => 0.8 * value),
        some,
      );
      for (const { name } of mesh.attributes) {
        if (name === 'color' || name === 'uv')
          edit.write(name, edit.read(name, some).reverse(), some);
        if (name === 'normal') edit.updateNormals();
      }
    });
  }
  await stage.expectMatch('edited');
  for (const mesh of meshes) {
    mesh.edit((edit) => {
      edit.reserve(4 * edit.vertexCount, 4 * edit.indexCount);
      edit.write(
        'position',
        edit.read('position').map((value) => 0.9 * value),
      );
      edit.topology.splitEdge(0, 0);
    });
  }
  await stage.expectMatch('in larger buffers');
}

/** A knot with small integers for attributes, some 3 or 6 bytes wide, after a trip through a file. */
async function quantised() {
  const geometry = new THREE.TorusKnotGeometry(0.6, 0.2, 24, 6);
  const { position, normal } = geometry.attributes;
  const pack = (type, source, scale, bias = 0) =>
    new THREE.BufferAttribute(
      type.from(source.array, (value) => value * scale + bias),
      3,
      true,
    );
  geometry.setAttribute('color', pack(Uint8Array, normal, 127, 128));
  geometry.setAttribute('position', pack(Int16Array, position, 25000));
  const file = await new GLTFExporter().parseAsync(new THREE.Mesh(geometry), { binary: true });
  const { scene } = await new GLTFLoader().parseAsync(file, '');
  const loaded = meshesIn(scene)[0].geometry;
  check(
    loaded.attributes.color.isInterleavedBufferAttribute && loaded.attributes.position.normalized,
    'the file is not quantised',
  );
  // The exporter would have turned these into floats.
  loaded.setAttribute('normal', pack(Int8Array, normal, 127));
  return scene;
}

export default {
  async 'a textured glTF box'(stage) {
    await tryModel(stage, await load('BoxTextured-glTF-Binary/BoxTextured.glb'));
  },

  async 'the parts of a glTF engine, merged into groups'(stage) {
    const engine = await load('2CylinderEngine-glTF-Binary/2CylinderEngine.glb');
    engine.updateMatrixWorld();
    const parts = meshesIn(engine)
      .slice(0, 8)
      .map((part) => part.geometry.clone().applyMatrix4(part.matrixWorld));
    const materials = parts.map((_, i) =>
      i % 2
        ? new THREE.MeshNormalMaterial()
        : new THREE.MeshBasicMaterial({ color: 0x203040 * (i + 1) }),
    );
    await tryModel(stage, new THREE.Mesh(mergeGeometries(parts, true)), materials);
  },

  async 'a skinned glTF model, in a pose'(stage) {
    const model = await load('simple_skin/simple_skin.gltf');
    const [object] = meshesIn(model);
    check(
      object.geometry.attributes.skinIndex.isInterleavedBufferAttribute,
      'the joints are not interleaved',
    );
    object.skeleton.bones[1].rotation.z = 0.8;
    await tryModel(stage, model, new THREE.MeshBasicMaterial({ side: THREE.DoubleSide }));
  },

  async 'normalised colours and positions'(stage) {
    await tryModel(stage, await quantised(), new THREE.MeshBasicMaterial({ vertexColors: true }));
  },

  async 'normalised normals'(stage) {
    await tryModel(stage, await quantised(), new THREE.MeshNormalMaterial());
  },
};
