// examples/web as a user meets it: started by its own command, and used through the page alone.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import validator from 'gltf-validator';
import { open, readPixels, root } from './browser.mjs';

export async function startExample() {
  const server = spawn(path.join(root, 'examples/web/run'), ['--host', '127.0.0.1'], { stdio: ['pipe', 'pipe', 'inherit'] });
  const url = await new Promise((resolve, reject) => {
    let said = '';
    server.on('exit', () => reject(new Error(`examples/web/run ended: ${said}`)));
    server.stdout.on('data', (text) => {
      const found = /http:\S+\/\s/.exec(stripVTControlCharacters((said += text)));
      if (found) resolve(found[0].trim());
    });
  });
  return { url, close: () => server.kill() };
}

/** A picture of the canvas, in which the background is black. */
class Picture {
  constructor(pixels) {
    Object.assign(this, pixels);
  }

  /** How many pixels pass the test, between two fractions of the width. */
  count(test, from = 0, to = 1) {
    let count = 0;
    for (let i = 0; i < this.data.length; i += 4) {
      const x = ((i / 4) % this.width) / this.width;
      if (x >= from && x < to && test(this.data[i], this.data[i + 1], this.data[i + 2], i)) count++;
    }
    return count;
  }

  covered(from, to) {
    return this.count((r, g, b) => r + g + b > 20, from, to);
  }

  /** Faces that close a cut are orange. */
  get cut() {
    return this.count((r, g, b) => r > 60 && r > 1.7 * g && g > 1.2 * b);
  }

  differs({ data }, from, to) {
    return this.count((r, g, b, i) => Math.abs(r - data[i]) + Math.abs(g - data[i + 1]) + Math.abs(b - data[i + 2]) > 18, from, to);
  }
}

export class Example {
  /** What the page has asked, and what the next question is answered with. */
  questions = [];
  agree = true;

  static async open(context, url) {
    const example = Object.assign(new Example(), await open(context, url));
    example.page.setDefaultTimeout(120_000);
    example.page.on('dialog', (dialog) => {
      example.questions.push(dialog.message());
      return example.agree ? dialog.accept() : dialog.dismiss();
    });
    await example.idle();
    example.box = await example.page.locator('canvas').boundingBox();
    return example;
  }

  idle() {
    return this.until(() => document.body.ariaBusy === 'false');
  }

  until(test, argument) {
    return this.page.waitForFunction(test, argument, { polling: 30 });
  }

  text(id) {
    return this.page.evaluate((id) => (document.getElementById(id).checkVisibility() ? document.getElementById(id).textContent : ''), id);
  }

  async triangles() {
    return Number((await this.text('triangles')).replace(/\D/g, ''));
  }

  /** "Saved" or "Not saved". */
  async saved() {
    await this.until(() => /aved$/.test(document.getElementById('saved').textContent));
    return this.text('saved');
  }

  async reload() {
    await this.page.reload();
    await this.idle();
  }

  async picture() {
    await this.page.evaluate(() => new Promise(requestAnimationFrame));
    const style = 'main { background: #000 !important } main > :not(canvas) { display: none !important } canvas { outline: none !important }';
    return new Picture(await readPixels(this.page, { clip: this.box, style }));
  }

  /** A point of the page, from pixels to the right of and below the middle of the canvas. */
  at([x, y]) {
    return { x: this.box.x + this.box.width / 2 + x, y: this.box.y + this.box.height / 2 + y };
  }

  async drag(tool, ...points) {
    await this.page.locator('#tools label', { hasText: tool }).click({ force: true });
    for (const [i, { x, y }] of points.map((point) => this.at(point)).entries()) {
      await this.page.mouse.move(x, y);
      if (i === 0) await this.page.mouse.down();
    }
    await this.page.mouse.up();
    await this.idle();
  }

  /** Each step is the points of the fingers that are down. */
  async touch(...steps) {
    const session = await this.page.context().newCDPSession(this.page);
    for (const [i, points] of [...steps, []].entries()) {
      const type = points.length === 0 ? 'touchEnd' : points.length > (steps[i - 1]?.length ?? 0) ? 'touchStart' : 'touchMove';
      await session.send('Input.dispatchTouchEvent', { type, touchPoints: points.map((point, id) => ({ ...this.at(point), id })) });
    }
    await this.idle();
  }

  /** `files` maps names to their contents. */
  async choose(files) {
    const list = Object.entries(files).map(([name, bytes]) => ({ name, mimeType: 'application/octet-stream', buffer: Buffer.from(bytes) }));
    await this.page.setInputFiles('#files', list);
    await this.idle();
  }

  async drop(files) {
    await this.page.evaluate((list) => {
      const dataTransfer = new DataTransfer();
      for (const [name, bytes] of list) dataTransfer.items.add(new File([Uint8Array.fromBase64(bytes)], name));
      document.querySelector('canvas').dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
    }, Object.entries(files).map(([name, bytes]) => [name, Buffer.from(bytes).toString('base64')]));
    await this.idle();
  }

  /** The exported file, which Khronos's validator has accepted, and its JSON and binary chunks. */
  async export() {
    const [download] = await Promise.all([this.page.waitForEvent('download'), this.page.click('#export', { force: true })]);
    const bytes = fs.readFileSync(await download.path());
    const { issues } = await validator.validateBytes(new Uint8Array(bytes));
    assert.deepEqual(issues.messages.filter(({ severity }) => severity === 0).slice(0, 5), []);
    await this.idle();
    const end = 20 + bytes.readUInt32LE(12);
    return { bytes, json: JSON.parse(bytes.subarray(20, end)), binary: bytes.subarray(end + 8) };
  }

  /** Returns the stored work's bytes, after replacing them if others are given. */
  async stored(bytes) {
    const base64 = await this.page.evaluate(async (replacement) => {
      const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      const database = await result(indexedDB.open('dynmesh-web'));
      const table = () => database.transaction('work', 'readwrite').objectStore('work');
      if (replacement) table().put(new Blob([Uint8Array.fromBase64(replacement)]), 'bytes');
      return new Uint8Array(await (await result(table().get('bytes'))).arrayBuffer()).toBase64();
    }, bytes?.toString('base64'));
    return Buffer.from(base64, 'base64');
  }
}
