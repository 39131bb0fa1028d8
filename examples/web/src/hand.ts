// The hand that holds the tool: it turns pressing, moving and lifting into dabs and cuts, and draws the cursor.
import { Plane, Quaternion, Vector2, Vector3 } from 'three';
import type { Dab } from './brush';
import { Meter } from './meter';
import { element, isBusy, progress, reasonOf, runTask, tell } from './page';
import { carve, pick, sculpt, slice, type Spot } from './tools';
import type { View } from './view';
import type { Work } from './work';

type Tool = Dab['kind'] | 'carve' | 'slice';

const chosenTool = (): Tool => document.querySelector<HTMLInputElement>('#tools :checked')?.value as Tool;

/** The brush keeps its size on the screen, so zooming in gives finer detail. */
const radiusAt = ({ distance }: Spot): number => 0.01 * element('size', HTMLInputElement).valueAsNumber * distance;

export class Hand {
  /** In CSS pixels of the canvas. */
  readonly position = new Vector2();
  readonly #meter: Meter;
  /** `from` is where the press began, or where its last dab fell. */
  #stroke: { tool: Tool; from: Vector2; dabbed: boolean } | undefined;

  /** `onStep` is called after each stroke or cut. */
  constructor(
    private readonly view: View,
    private readonly work: Work,
    private readonly onStep: () => void,
  ) {
    this.#meter = new Meter(work.parts);
    this.position.set(view.canvas.clientWidth / 2, view.canvas.clientHeight / 2);
    // A dab costs the vertices under it, so a dense model starts with a smaller brush.
    const edgeLength = work.parts.reduce((most, part) => Math.max(most, part.edgeLength), 0);
    element('size', HTMLInputElement).valueAsNumber = Math.min(5, Math.round(600 * edgeLength));
    // So that plain three.js has a figure during the first stroke too.
    const spot = this.#spotAt(this.position);
    if (spot) this.#meter.replay([this.#dabAt(spot, 'raise')]);
  }

  get pressed(): boolean {
    return this.#stroke !== undefined;
  }

  #spotAt(position: Vector2): Spot | undefined {
    return pick(this.work.parts, this.view.rayAt(position));
  }

  #dabAt(spot: Spot, kind: Dab['kind']): Dab {
    return { kind, center: spot.point.toArray(), normal: spot.normal.toArray(), radius: radiusAt(spot), eye: this.view.camera.position.toArray() };
  }

  /** Begins a stroke, unless `onlyOnModel` is set and the tool would miss. Returns whether it did. */
  press(onlyOnModel: boolean): boolean {
    const tool = chosenTool();
    if (this.pressed || isBusy() || (onlyOnModel && tool !== 'slice' && !this.#spotAt(this.position))) return false;
    this.#stroke = { tool, from: this.position.clone(), dabbed: false };
    return true;
  }

  /** Dabs at even distances along the way, however few events there are. */
  move(to: Vector2): void {
    this.position.copy(to);
    const stroke = this.#stroke;
    if (stroke && stroke.tool !== 'slice') {
      const { camera, canvas } = this.view;
      const pixels = 0.005 * element('size', HTMLInputElement).valueAsNumber * canvas.clientHeight * camera.projectionMatrix.elements[5];
      const spacing = Math.max(2, pixels * (stroke.tool === 'carve' ? 0.5 : 0.25));
      while (this.pressed && stroke.from.distanceTo(to) >= spacing) {
        this.begin();
        this.#dab(stroke.from.lerp(to, spacing / stroke.from.distanceTo(to)));
      }
    }
    this.drawCursor();
  }

  /** Makes the stroke's first dab, if it has had none. A finger waits with that, since it may be half of a pinch. */
  begin(): void {
    if (this.#stroke?.dabbed === false) this.#dab(this.#stroke.from);
  }

  #dab(position: Vector2): void {
    if (!this.#stroke || this.#stroke.tool === 'slice') return;
    if (!this.#stroke.dabbed && this.#stroke.tool !== 'carve') this.#meter.beginStroke();
    this.#stroke.dabbed = true;
    try {
      const start = performance.now();
      const spot = this.#spotAt(position);
      if (!spot) return;
      if (this.#stroke.tool === 'carve') {
        // Half out of the surface, so that a stroke cuts a groove and does not dig ever deeper.
        carve(this.work.parts, this.view.rayAt(position).at(spot.distance - 0.4 * radiusAt(spot), new Vector3()), radiusAt(spot));
      } else {
        const dab = this.#dabAt(spot, this.#stroke.tool);
        sculpt(this.work.parts, dab, element('remesh', HTMLInputElement).checked);
        // Pickers catch up when they are next asked. That is this dab's cost, and not the cursor's.
        this.#spotAt(position);
        this.#meter.add(dab, performance.now() - start);
      }
      this.view.redraw();
    } catch (error) {
      tell(`The stroke had to stop: ${reasonOf(error)}`);
      this.lift(false);
    }
  }

  /** Ends the stroke. If it was interrupted and not `finished`, it does nothing more. */
  lift(finished: boolean): void {
    if (finished) this.begin();
    const stroke = this.#stroke;
    if (!stroke) return;
    this.#stroke = undefined;
    if (stroke.tool !== 'slice') {
      this.onStep();
      if (stroke.dabbed && stroke.tool !== 'carve') this.#meter.replay();
    } else if (finished) {
      this.#slice(stroke.from, this.position);
    }
    this.drawCursor();
  }

  #slice(from: Vector2, to: Vector2): void {
    if (from.distanceTo(to) < 8) {
      tell('To slice, drag a line across the model. The shaded side is cut off.');
      return;
    }
    const normal = this.view.rayAt(to).direction.cross(this.view.rayAt(from).direction).normalize();
    const plane = new Plane().setFromNormalAndCoplanarPoint(normal, this.view.camera.position);
    const { parts } = this.work;
    runTask('The slice had to stop', async () => {
      try {
        for (const [i, part] of parts.entries()) {
          await progress('Slicing', i / parts.length);
          slice(part, plane);
        }
      } finally {
        this.onStep();
      }
    });
  }

  /** A ring that lies on the surface, or for a slice the side that will go. */
  drawCursor(visible = true): void {
    const spot = visible && !isBusy() && chosenTool() !== 'slice' ? this.#spotAt(this.position) : undefined;
    const turn = spot && new Quaternion().setFromUnitVectors(new Vector3(0, 0, 1), spot.normal);
    let points = Array.from({ length: visible ? 40 : 0 }, (_, i) => {
      const [x, y] = [Math.cos((i * Math.PI) / 20), Math.sin((i * Math.PI) / 20)];
      if (!turn) return new Vector2(4 * x, 4 * y).add(this.position);
      return this.view.project(new Vector3(x, y).multiplyScalar(radiusAt(spot)).applyQuaternion(turn).add(spot.point));
    });
    if (this.#stroke?.tool === 'slice') {
      const { from } = this.#stroke;
      const { x, y } = this.position.clone().sub(from).setLength(1e4);
      points = [[x, y], [x + y, y - x], [y - x, -x - y], [-x, -y]].map((corner) => new Vector2(...corner).add(from));
    }
    element('outline', SVGElement).setAttribute('points', points.flatMap((point) => point.toArray()).join(' '));
  }

  dispose(): void {
    this.#meter.dispose();
  }
}
