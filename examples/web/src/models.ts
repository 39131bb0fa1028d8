// The bundled models. Each is made here and written as a .glb, which is then opened like any other.
import { geometryFromMesh, meshFromGeometry } from 'dynmesh/three';
import * as THREE from 'three';
import { GLTFExporter } from 'three/addons/exporters/GLTFExporter.js';

const { sin, cos, PI } = Math;

/** A material whose texture runs from one colour to another as `mix` does from 0 to 1. */
function painted(name: string, from: number, to: number, roughness: number, mix: (u: number, v: number) => number): THREE.Material {
  const size = 256;
  const pixels = new Uint8Array(4 * size * size).map((_, i) => {
    const channel = (color: number): number => (color >> (16 - 8 * (i % 4))) & 255;
    return i % 4 === 3 ? 255 : THREE.MathUtils.lerp(channel(from), channel(to), mix(((i >> 2) % size) / size, (i >> 2) / size / size));
  });
  const map = new THREE.DataTexture(pixels, size, size);
  Object.assign(map, { wrapS: THREE.RepeatWrapping, magFilter: THREE.LinearFilter, minFilter: THREE.LinearMipmapLinearFilter });
  return new THREE.MeshStandardMaterial({ name, map, roughness });
}

function shaded(name: string, geometry: THREE.BufferGeometry, material: THREE.Material | THREE.Material[]): THREE.Mesh {
  const mesh = meshFromGeometry(geometry, { normals: { weld: true } });
  mesh.edit((edit) => {
    edit.updateNormals({ all: true });
  });
  const object = Object.assign(new THREE.Mesh(geometryFromMesh(mesh), material), { name });
  mesh.dispose();
  return object;
}

/** A closed solid. `profile` gives a radius and a height for each angle from the top pole. */
function turned(columns: number, rows: number, profile: (angle: number) => [number, number]): THREE.BufferGeometry {
  const geometry = new THREE.SphereGeometry(1, columns, rows);
  const { position } = geometry.attributes;
  for (let i = 0; i < position.count; i++) {
    const row = Math.floor(i / (columns + 1));
    const [radius, y] = profile((PI * row) / rows);
    // The seam and the poles close only if their copies have the very same position.
    const [reach, around] = [row % rows ? radius : 0, (2 * PI * ((i % (columns + 1)) % columns)) / columns];
    position.setXYZ(i, -reach * cos(around), y, reach * sin(around));
  }
  return geometry;
}

function stone(): THREE.Object3D {
  const veins = (u: number, v: number): number => (0.5 + 0.5 * sin(44 * v + 3 * sin(PI * v) * sin(4 * PI * u + 9 * v) + sin(23 * v))) ** 2;
  return shaded('Stone', turned(256, 128, (angle) => [sin(angle), 0.9 * cos(angle)]), painted('Jade', 0x5fa595, 0xa9d3c2, 0.42, veins));
}

function vase(): THREE.Object3D {
  const outline = [[0, 0.7], [0.13, 0.78], [0.22, 1], [0.31, 0.98], [0.21, 0.68], [0.56, 0.25], [0.58, -0.2], [0.33, -0.72], [0.3, -0.8], [0, -0.8]];
  const curve = new THREE.SplineCurve(outline.map((point) => new THREE.Vector2(...point)));
  const body = turned(96, 96, (angle) => curve.getPointAt(Math.min(1, angle / PI)).toArray());
  const neck = 3 * 96 * (2 * 30 - 1);
  body.addGroup(0, neck, 0);
  body.addGroup(neck, (body.index?.count ?? 0) - neck, 1);
  const brass = new THREE.MeshStandardMaterial({ name: 'Brass', color: 0xe0b060, metalness: 0.8, roughness: 0.35 });
  const glaze = painted('Glaze', 0x2f5aa0, 0xe8ecf2, 0.3, (u, v) => THREE.MathUtils.smoothstep(sin(70 * v + 2 * sin(16 * PI * u)), -0.3, 0.5));
  const wood = painted('Wood', 0x5a3a24, 0x8a6040, 0.7, (u, v) => 0.5 + 0.5 * sin(150 * v + 2 * sin(6 * PI * u)));
  const stand = shaded('Stand', turned(64, 32, (angle) => [0.62 * Math.abs(sin(angle)) ** 0.3, 0.08 * Math.tanh(3 * cos(angle))]), wood);
  return stand.add(shaded('Vase', body, [brass, glaze]).translateY(0.89));
}

function dunes(): THREE.Object3D {
  const ground = new THREE.PlaneGeometry(2, 2, 999, 999).rotateX(-PI / 2);
  const { position } = ground.attributes;
  for (let i = 0; i < position.count; i++) {
    const [x, z] = [position.getX(i), position.getZ(i)];
    position.setY(i, 0.06 * sin(6 * x + 2 * sin(4 * z)) * cos(2 * z - x) + 0.0012 * sin(130 * z + 9 * sin(11 * x)));
  }
  return shaded('Dunes', ground, painted('Sand', 0xc89a5e, 0xe2c28c, 0.9, (u, v) => 0.5 + 0.5 * sin(12 * u + 4 * sin(9 * v))));
}

export const MODELS = {
  stone: { label: 'Stone', make: stone },
  vase: { label: 'Vase on a stand', make: vase },
  dunes: { label: 'Dunes, a million vertices', make: dunes },
};

export async function makeModel(name: keyof typeof MODELS): Promise<File> {
  return new File([(await new GLTFExporter().parseAsync(MODELS[name].make(), { binary: true })) as ArrayBuffer], `${name}.glb`);
}
