// Chromium and a static server on localhost, for the tests here and for tests/bench/web.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { chromium } from 'playwright-core';

export const root = path.resolve(import.meta.dirname, '../..');

/** Without these, WebGPURenderer quietly falls back to WebGL 2. Both APIs run on SwiftShader. */
const WEBGPU = [
  '--enable-unsafe-webgpu',
  '--enable-features=Vulkan',
  '--use-vulkan=swiftshader',
  '--use-angle=swiftshader',
  '--use-webgpu-adapter=swiftshader',
];

const OFFLINE = [
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

const TYPES = {
  '.css': 'text/css',
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};

const IMPORTS = {
  dynmesh: '/src/bindings/js/dist/index.js',
  'dynmesh/three': '/src/bindings/js/dist/three/index.js',
  three: '/node_modules/three/build/three.module.js',
  'three/webgpu': '/node_modules/three/build/three.webgpu.js',
  'three/addons/': '/node_modules/three/examples/jsm/',
  'three-mesh-bvh': '/node_modules/three-mesh-bvh/build/index.module.js',
};

const BLANK = `<!doctype html><link rel="icon" href="data:,"><script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>`;

/** Starts the chromium on the PATH, or the one that CHROMIUM names. Close it when you are done. */
export function launch(flags = []) {
  const folders = process.env.PATH.split(path.delimiter);
  const executablePath =
    process.env.CHROMIUM ??
    folders.map((folder) => path.join(folder, 'chromium')).find(fs.existsSync);
  assert(executablePath, 'chromium is not on the PATH: install it, or set CHROMIUM');
  return chromium.launch({ executablePath, args: [...WEBGPU, ...OFFLINE, ...flags] });
}

/**
 * Serves folders, by the start of the path: `{ '/models/': a, '/': b }`. The first that fits wins.
 * With the checkout at `/`, a script in the page `/blank` can import dynmesh and three by name.
 */
export async function serve(folders = { '/': root }) {
  const server = http.createServer((request, response) => {
    const asked = path.posix.normalize(
      decodeURIComponent(new URL(request.url, 'http://localhost').pathname),
    );
    if (asked === '/blank')
      return response.writeHead(200, { 'content-type': TYPES['.html'] }).end(BLANK);
    const start = Object.keys(folders).find((each) => asked.startsWith(each));
    const file =
      start &&
      path.join(folders[start], asked.slice(start.length), asked.endsWith('/') ? 'index.html' : '');
    if (!file || !fs.statSync(file, { throwIfNoEntry: false })?.isFile())
      return response.writeHead(404).end();
    response
      .writeHead(200, { 'content-type': TYPES[path.extname(file)] ?? 'application/octet-stream' })
      .end(fs.readFileSync(file));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/**
 * Opens a page in a browser or in one of its contexts. `problems` collects what the page throws, what
 * it logs as a warning or an error, and any request that it makes to another server.
 */
export async function open(browser, url, options) {
  const page = await browser.newPage(options);
  const problems = [];
  page.on('pageerror', (error) => problems.push(String(error)));
  page.on('console', (message) => {
    // Chromium remarks on the stall whenever pixels are read.
    if (['warning', 'error'].includes(message.type()) && !message.text().includes('GPU stall'))
      problems.push(message.text());
  });
  page.on('request', (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin && !request.url().startsWith('data:'))
      problems.push(`asked for ${request.url()}`);
  });
  await page.goto(url);
  assert.equal(
    await page.evaluate('crossOriginIsolated'),
    false,
    'the page must need no special headers',
  );
  return { page, problems };
}

/** What the user sees: `{ width, height, data }`, in RGBA. Takes the options of `page.screenshot`. */
export async function readPixels(page, options) {
  const png = await page.screenshot(options);
  const { width, height, base64 } = await page.evaluate(async (encoded) => {
    const image = await globalThis.createImageBitmap(new Blob([Uint8Array.fromBase64(encoded)]));
    const context = new globalThis.OffscreenCanvas(image.width, image.height).getContext('2d');
    context.drawImage(image, 0, 0);
    const { data } = context.getImageData(0, 0, image.width, image.height);
    return {
      width: image.width,
      height: image.height,
      base64: new Uint8Array(data.buffer).toBase64(),
    };
  }, png.toString('base64'));
  return { width, height, data: Buffer.from(base64, 'base64') };
}
