// Geometry as GLTFLoader gives it must look the same once it is live, and then follow edits.
import { makeLive } from 'dynmesh/three';
import * as THREE from 'three';
import { GLTFExporter } from 'three/addons/exporters/GLTFExporter.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { mergeGeometries } from 'three/addons/utils/BufferGeometryUtils.js';
import { MeshBasicNodeMaterial, TSL } from 'three/webgpu';
import { check, difference } from './stage.mjs';

const { attribute, vec3 } = TSL;
const load = async (name) => (await new GLTFLoader().loadAsync(`/models/${name}`)).scene;
const meshesIn = (model) => model.getObjectsByProperty('isMesh', true);

/** `material` replaces the model's own, which take seconds to compile for a software renderer. */
async function tryModel(stage, model, material, { split = true } = {}) {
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
        if (/color|uv|custom/.test(name)) edit.write(name, edit.read(name, some).reverse(), some);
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
      if (split) edit.topology.splitEdge(0, 0);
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

  async 'whole numbers and half floats, with no indices'(stage) {
    const geometry = new THREE.TorusKnotGeometry(0.6, 0.2, 16, 4).toNonIndexed();
    const { position, normal } = geometry.attributes;
    const halves = normal.array.map((value) => THREE.DataUtils.toHalfFloat(Math.abs(value)));
    geometry.setAttribute('color', new THREE.Float16BufferAttribute(halves, 3));
    geometry.setAttribute(
      'position',
      new THREE.Int16BufferAttribute(
        position.array.map((value) => 1000 * value),
        3,
      ),
    );
    await tryModel(
      stage,
      new THREE.Mesh(geometry),
      new THREE.MeshBasicMaterial({ vertexColors: true }),
    );
  },

  async 'integer attributes of 1 to 4 bytes, in a shader'(stage) {
    const geometry = new THREE.TorusKnotGeometry(0.6, 0.2, 16, 4);
    const { count } = geometry.attributes.position;
    for (const size of [1, 2, 3, 4]) {
      geometry.setAttribute(
        `custom${size}`,
        new THREE.BufferAttribute(
          new Uint8Array(size * count).map((_, i) => 37 * i),
          size,
        ),
      );
    }
    const [a, b, c, d] = [1, 2, 3, 4].map((size) => attribute(`custom${size}`).toVec4());
    const material = stage.renderer.isWebGLRenderer
      ? new THREE.ShaderMaterial({
          vertexShader: `in float custom1; in vec2 custom2; in vec3 custom3; in vec4 custom4; out vec3 shade;
            void main() {
              shade = (vec3(custom1, custom2) + custom3 + custom4.yzw) / 765.0;
              gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1);
            }`,
          fragmentShader: 'in vec3 shade; void main() { gl_FragColor = vec4(shade, 1); }',
        })
      : new MeshBasicNodeMaterial({
          colorNode: vec3(a.x, b.xy).add(c.xyz).add(d.yzw).div(765).toVarying(),
        });
    await tryModel(stage, new THREE.Mesh(geometry), material);
  },

  async 'groups that are out of order, endless, or leave gaps'(stage) {
    const geometry = new THREE.TorusKnotGeometry(0.6, 0.2, 16, 4);
    geometry.addGroup(210, Infinity, 0);
    geometry.addGroup(30, 120, 1);
    geometry.addGroup(180, 0, 1);
    geometry.setDrawRange(60, 300);
    await tryModel(stage, new THREE.Mesh(geometry), [
      new THREE.MeshNormalMaterial(),
      new THREE.MeshBasicMaterial(),
    ]);
  },

  async 'groups that overlap, as layers of material'(stage) {
    const geometry = new THREE.TorusKnotGeometry(0.6, 0.2, 16, 4);
    for (const layer of [0, 1]) geometry.addGroup(0, Infinity, layer);
    await tryModel(
      stage,
      new THREE.Mesh(geometry),
      [
        new THREE.MeshNormalMaterial(),
        new THREE.MeshBasicMaterial({ transparent: true, opacity: 0.3 }),
      ],
      { split: false },
    );
  },

  async 'normalised normals'(stage) {
    await tryModel(stage, await quantised(), new THREE.MeshNormalMaterial());
  },
};
