// The renderer, the lights and the camera. A frame is drawn only when something has changed.
import * as THREE from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';
import type { WebGPURenderer } from 'three/webgpu';
import { element, tell } from './page';

/** A studio for metal to reflect: bright above and dim below, with two soft lamps. */
function studio(): THREE.Texture {
  const [width, height] = [64, 32];
  const pixels = new Uint8Array(4 * width * height).map((_, i) => {
    const [u, v] = [((i >> 2) % width) / width, (i >> 2) / width / height];
    const lamps = Math.max(0, Math.sin(4 * Math.PI * u)) * Math.exp(-60 * (v - 0.68) ** 2);
    return i % 4 === 3 ? 255 : Math.min(255, 20 + 110 * v * v + 170 * lamps + 4 * (i % 4));
  });
  const texture = new THREE.DataTexture(pixels, width, height, undefined, undefined, THREE.EquirectangularReflectionMapping);
  texture.magFilter = THREE.LinearFilter;
  texture.needsUpdate = true;
  return texture;
}

export class View {
  readonly scene = new THREE.Scene();
  readonly camera = new THREE.PerspectiveCamera(30, 1, 0.02, 50);
  readonly controls: OrbitControls;
  readonly #studio = studio();
  #requested = false;

  static async create(webgpu: boolean): Promise<View> {
    const options = { canvas: element('canvas', HTMLCanvasElement), antialias: true, alpha: true };
    if (!webgpu) return new View(options.canvas, new THREE.WebGLRenderer(options));
    const renderer = await new (await import('three/webgpu')).WebGPURenderer(options).init();
    if (!('isWebGPUBackend' in renderer.backend)) tell('This browser has no WebGPU, so WebGPURenderer is drawing with WebGL.');
    renderer.onDeviceLost = () => {
      tell('The graphics device was lost. Reload the page to go on.');
    };
    return new View(options.canvas, renderer);
  }

  private constructor(
    readonly canvas: HTMLCanvasElement,
    private readonly renderer: THREE.WebGLRenderer | WebGPURenderer,
  ) {
    // The lamps go with the camera, so that the side being sculpted is always lit from an angle.
    for (const [color, intensity, x, y, z] of [[0xfff1e0, 2.4, -3, 3, 2], [0xa8c8ff, 1.3, 4, 1, -2]]) {
      const lamp = new THREE.DirectionalLight(color, intensity);
      lamp.position.set(x, y, z);
      this.camera.add(lamp, lamp.target);
    }
    this.scene.add(this.camera, new THREE.HemisphereLight(0xdde6ff, 0x8a7870, 1));
    this.controls = Object.assign(new OrbitControls(this.camera, canvas), { minDistance: 0.2, maxDistance: 20 });
    Object.assign(this.controls.mouseButtons, { MIDDLE: THREE.MOUSE.PAN, RIGHT: THREE.MOUSE.ROTATE });
    this.controls.addEventListener('change', this.redraw);
    canvas.addEventListener('webglcontextrestored', this.redraw);
    new ResizeObserver(this.#resize).observe(canvas);
    this.#resize();
  }

  readonly #resize = (): void => {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (width === 0 || height === 0) return;
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.renderer.setSize(width, height, false);
    Object.assign(this.camera, { aspect: width / height, zoom: Math.min(1, (1.15 * width) / height) }).updateProjectionMatrix();
    this.redraw();
  };

  readonly redraw = (): void => {
    if (this.#requested) return;
    this.#requested = true;
    requestAnimationFrame(() => {
      this.#requested = false;
      this.renderer.render(this.scene, this.camera);
    });
  };

  show(model: THREE.Object3D, materials: THREE.Material[]): void {
    // Preparing reflections takes a slow GPU seconds, and only metal is black without them.
    this.scene.environment = materials.some((each) => each instanceof THREE.MeshStandardMaterial && each.metalness > 0) ? this.#studio : null;
    this.scene.add(model);
    this.controls.target.set(0, 0, 0);
    this.camera.position.set(1, 1.3, 3);
    this.controls.update();
    this.redraw();
  }

  /** The ray through a point of the canvas, in CSS pixels. */
  rayAt({ x, y }: THREE.Vector2): THREE.Ray {
    const caster = new THREE.Raycaster();
    this.camera.updateMatrixWorld();
    caster.setFromCamera(new THREE.Vector2((2 * x) / this.canvas.clientWidth - 1, 1 - (2 * y) / this.canvas.clientHeight), this.camera);
    return caster.ray;
  }

  project(point: THREE.Vector3): THREE.Vector2 {
    const { x, y } = point.clone().project(this.camera);
    return new THREE.Vector2(((1 + x) * this.canvas.clientWidth) / 2, ((1 - y) * this.canvas.clientHeight) / 2);
  }
}
