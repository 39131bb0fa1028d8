// What a stroke costs here, and what it would cost in plain three.js. Neither figure has the GPU's share.
//
// Browsers round their clocks, to 0.1 ms or more. The errors fall either way, so they average out
// over a stroke. Plain three.js is timed in a worker after each stroke, on a copy of the model, so
// it takes no time from the brush. During a stroke its figure comes from the timing before.
import type { Dab } from './brush';
import { html } from './page';
import type { Replay } from './plain';
import type { Part } from './work';

const milliseconds = (time: number): string => `${time.toFixed(time < 100 ? 1 : 0)} ms`;

export class Meter {
  readonly #worker = new Worker(new URL('./plain.ts', import.meta.url), { type: 'module' });
  #dabs: Dab[] = [];
  #ours = 0;
  #plainEach = 0;
  #replaying = false;
  #next: Dab[] | undefined;

  constructor(private readonly parts: Part[]) {
    this.#worker.onmessage = ({ data }: MessageEvent<number>) => {
      this.#plainEach = data;
      this.#replaying = false;
      this.#show();
      if (this.#next) this.replay(this.#next);
    };
    this.#show();
  }

  beginStroke(): void {
    this.#dabs = [];
    this.#ours = 0;
    this.#next = undefined;
  }

  add(dab: Dab, time: number): void {
    this.#dabs.push(dab);
    this.#ours += time;
    this.#show();
  }

  replay(dabs = this.#dabs): void {
    this.#next = this.#replaying ? dabs : undefined;
    if (this.#replaying || dabs.length === 0) return;
    this.#replaying = true;
    const parts = this.parts.map(({ mesh }) => ({ positions: mesh.read('position'), indices: mesh.readIndices() }));
    this.#worker.postMessage({ parts, dabs } satisfies Replay, parts.flatMap(({ positions, indices }) => [positions.buffer, indices.buffer]));
  }

  #show(): void {
    const count = this.#dabs.length;
    const plain = count * this.#plainEach;
    html('stroke').textContent = count ? `This stroke: ${count} × ${(this.#ours / count).toFixed(2)} ms a dab` : 'Drag on the model to sculpt it';
    html('ours').textContent = count ? milliseconds(this.#ours) : '–';
    html('plain').textContent = plain ? `≈ ${milliseconds(plain)}` : '–';
    const longest = Math.max(this.#ours, plain) || 1;
    html('ours-bar').style.width = `${(100 * this.#ours) / longest}%`;
    html('plain-bar').style.width = `${(100 * plain) / longest}%`;
  }

  dispose(): void {
    this.#worker.terminate();
  }
}
