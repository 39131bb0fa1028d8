// Packs the package, installs it outside the checkout, and uses it as a user would.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { chromium } from 'playwright-core';
import { build, createServer } from 'vite';
import { samplesIn } from './samples.mjs';

const root = path.resolve(import.meta.dirname, '../..');
const project = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), 'dynmesh-')));
const which = (name) => String(execFileSync('sh', ['-c', `command -v ${name}`])).trim();
const write = (name, text) => fs.writeFileSync(path.join(project, name), text);

/** With nothing on the PATH, so with no compiler. */
function node(...args) {
  const options = { cwd: project, env: { ...process.env, PATH: '' }, encoding: 'utf8' };
  try {
    return execFileSync(process.execPath, args, options);
  } catch (error) {
    assert.fail(error.stdout + error.stderr);
  }
}

const samples = samplesIn('docs/javascript.md');
// The manual's first program, and then its worker. Its last lines report what the test looks at.
const PAGE = `${samples[0].code}
  import { Mesh } from 'dynmesh';
  const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
  worker.postMessage({ cells: [1, 1, 1], field: new Float32Array([-1, 1, 1, 1, 1, 1, 1, 1]) });
  const { data } = await new Promise((resolve) => (worker.onmessage = resolve));
  globalThis.report = () => ({
    isolated: crossOriginIsolated,
    chunkIndices: Mesh.load(data).indexCount,
    raised: ball.geometry.boundingBox.max.z > 1.005,
    drawn: renderer.info.render.triangles === mesh.indexCount / 3,
  });`;
const WORKER = samples.find(({ label }) => label === 'worker').code;
const HEAD = '<!doctype html><link rel="icon" href="data:,">';

let browser;

before(async () => {
  const home = path.join(root, 'src/bindings/js');
  const packed = execFileSync('npm', ['pack', '--json', '--pack-destination', project, home]);
  write('package.json', '{ "type": "module" }');
  const quietly = ['--offline', '--no-audit', '--no-fund'];
  node(fs.realpathSync(which('npm')), 'install', ...quietly, JSON.parse(packed)[0].filename);
  write('main.js', PAGE);
  write('worker.js', WORKER);
  write('index.html', `${HEAD}<script type="module" src="./main.js"></script>`);
  browser = await chromium.launch({ executablePath: which('chromium') });
});

after(async () => {
  await browser?.close();
  fs.rmSync(project, { recursive: true });
});

function addThree() {
  for (const name of ['three', '@types']) {
    const link = path.join(project, 'node_modules', name);
    if (!fs.existsSync(link)) fs.symlinkSync(path.join(root, 'node_modules', name), link);
  }
}

async function checkPage(url) {
  const page = await browser.newPage();
  const failure = new Promise((_, reject) => page.on('pageerror', reject));
  const visit = async () => {
    await page.goto(url);
    await page.waitForFunction('globalThis.report?.().drawn', null, { timeout: 90_000 });
    await page.mouse.move(305, 305);
    return page.evaluate('report()');
  };
  const report = await Promise.race([visit(), failure]);
  await page.close();
  assert.deepEqual(report, { isolated: false, chunkIndices: 3, raised: true, drawn: true });
}

/** Serves a folder as any static server would, and checks one page of it. */
async function checkFolder(folder, page) {
  const types = { '.html': 'text/html', '.js': 'text/javascript' };
  const server = createHttpServer((request, response) => {
    const file = path.join(folder, new URL(request.url, 'http://localhost').pathname);
    fs.readFile(file, (error, bytes) => {
      const type = types[path.extname(file)] ?? 'application/octet-stream';
      response.writeHead(error ? 404 : 200, { 'content-type': type }).end(bytes);
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  try {
    await checkPage(`http://127.0.0.1:${server.address().port}/${page}`);
  } finally {
    server.close();
  }
}

test('it runs in Node, without three.js', () => {
  assert.ok(!fs.existsSync(path.join(project, 'node_modules/three')));
  write('node.js', samples[1].code);
  assert.equal(node('node.js'), samples[1].output);
});

test('it carries the notices of the C library that is linked in', () => {
  const notices = path.join(project, 'node_modules/dynmesh/dist/wasi-libc-notices.txt');
  assert.match(fs.readFileSync(notices, 'utf8'), /Permission is hereby granted/);
});

test('it has strict types, and `using` disposes', () => {
  addThree();
  write(
    'typed.ts',
    `import { Mesh as ThreeMesh, BoxGeometry } from 'three/webgpu';
    import { init, memoryInUse, Mesh } from 'dynmesh';
    import { makeLive } from 'dynmesh/three';
    await init();
    {
      using live = makeLive(new ThreeMesh(new BoxGeometry()));
      using copy = Mesh.load(live.mesh.save());
      const count: number = copy.edit((edit) => edit.vertexCount);
      copy.edit((edit) => { edit.updateNormals(); });
      console.log(count, memoryInUse() > 0);
    }
    console.log(memoryInUse());
    export function misuse(mesh: Mesh): void {
      // @ts-expect-error An edit cannot be async.
      void mesh.edit(async () => {});
      // @ts-expect-error There are no pointers.
      console.log(mesh.handle);
    }`,
  );
  const tsc = path.join(root, 'node_modules/typescript/bin/tsc');
  node(tsc, '--strict', '--skipLibCheck', '--target', 'es2022', '--module', 'nodenext', 'typed.ts');
  assert.equal(node('typed.js'), '24 true\n0\n');
  // That left the package's own declarations unchecked, along with the many of three.js.
  write('core.ts', "export * from 'dynmesh';");
  node(tsc, '--strict', '--noEmit', '--target', 'es2022', '--module', 'nodenext', 'core.ts');
});

test("it runs in a page and a worker, from Vite's dev server", async () => {
  addThree();
  const options = { host: '127.0.0.1', port: 0, watch: null };
  const server = await createServer({ root: project, logLevel: 'error', server: options });
  try {
    await checkPage((await server.listen()).resolvedUrls.local[0]);
  } finally {
    await server.close();
  }
});

test("it runs in a page and a worker, from Vite's build", async () => {
  addThree();
  await build({ root: project, logLevel: 'error' });
  await checkFolder(path.join(project, 'dist'), 'index.html');
});

test('it runs in a page and a worker, with no bundler', async () => {
  addThree();
  const imports = {
    three: '/node_modules/three/build/three.module.js',
    dynmesh: '/node_modules/dynmesh/dist/index.js',
    'dynmesh/three': '/node_modules/dynmesh/dist/three/index.js',
  };
  const map = `<script type="importmap">${JSON.stringify({ imports })}</script>`;
  write('plain.html', `${HEAD}${map}<script type="module" src="./main.js"></script>`);
  // A worker has no import map.
  write('worker.js', WORKER.replace("'dynmesh'", `'${imports.dynmesh}'`));
  await checkFolder(project, 'plain.html');
});
