// Compiles the library to WebAssembly and the TypeScript to JavaScript. ../build runs this.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { describeAbi } from './abi.mjs';

const home = path.dirname(import.meta.dirname);
const root = path.resolve(home, '../../..');
const work = path.join(root, 'build-npm/wasm');
const dist = path.join(home, 'dist');
const shim = path.join(home, 'shim.c');
const abi = path.join(home, 'src/abi.ts');

const MODULES = [
  'base',
  'mesh',
  'gpu',
  'surface',
  'query',
  'normals',
  'topology',
  'cut',
  'meshers',
  'patch',
];
const TARGET = [
  '--target=wasm32-wasi',
  '-std=c11',
  '-O2',
  '-msimd128',
  '-mbulk-memory',
  '-mnontrapping-fptoint',
  '-msign-ext',
];

const read = (file) => fs.readFileSync(file, 'utf8');
const filesIn = (folder, pattern) =>
  fs
    .readdirSync(folder, { recursive: true })
    .filter((name) => pattern.test(name))
    .sort()
    .map((name) => path.join(folder, name));

async function run(program, args) {
  try {
    return (await promisify(execFile)(program, args, { maxBuffer: 1 << 26 })).stdout;
  } catch (error) {
    console.error(error.stdout || error.stderr || error.message);
    process.exit(1);
  }
}
const clang = (...args) => run(process.env.CLANG ?? 'clang', [...TARGET, ...args]);

/** Calls `make` unless `output` was made from these very inputs. Returns their digest. */
async function refresh(output, inputs, make) {
  const digest = createHash('sha256').update(JSON.stringify(inputs)).digest('hex');
  const stamp = path.join(work, `${path.basename(output)}.stamp`);
  if (!fs.existsSync(output) || !fs.existsSync(stamp) || read(stamp) !== digest) {
    fs.rmSync(stamp, { force: true });
    await make();
    fs.writeFileSync(stamp, digest);
  }
  return digest;
}

fs.mkdirSync(work, { recursive: true });
const inModules = (pattern) =>
  MODULES.flatMap((name) => filesIn(path.join(root, 'src', name), pattern));
const publicHeaders = filesIn(
  path.join(root, 'include'),
  /(cut|dynmesh|gpu|meshers|normals|patch|query|surface|topology)\.h$/,
).filter((file) => !file.endsWith('webgpu.h'));
const compiler = [
  TARGET,
  await clang('--version'),
  [...publicHeaders, ...inModules(/\.h$/)].map(read),
];

const sources = [shim, ...inModules(/(?<!pool)\.c$/)];
const objectOf = (source) =>
  path.join(work, `${path.relative(root, source).replaceAll(path.sep, '-')}.o`);
const digests = [];
const waiting = sources.entries();
await Promise.all(
  Array.from({ length: availableParallelism() }, async () => {
    for (const [i, source] of waiting) {
      const flags = source === shim ? [] : ['-Dmalloc=shim_allocate', '-Dfree=shim_free'];
      digests[i] = await refresh(objectOf(source), [compiler, flags, read(source)], () =>
        clang(...flags, '-c', source, '-o', objectOf(source)),
      );
    }
  }),
);

const typescript = filesIn(path.join(home, 'src'), /\.ts$/)
  .filter((file) => file !== abi)
  .map(read);
const tools = [...filesIn(import.meta.dirname, /\.mjs$/), path.join(home, 'tsconfig.json')].map(
  read,
);
await refresh(dist, [digests, typescript, tools], async () => {
  const dump = await clang(
    ...['-fsyntax-only', '-Xclang', '-fdump-record-layouts-complete'],
    ...publicHeaders.flatMap((header) => ['-include', header]),
    shim,
  );
  const { functions, source } = describeAbi(
    [...publicHeaders, shim].map(read).join(''),
    dump,
    typescript.join(''),
  );
  fs.writeFileSync(abi, source);
  fs.rmSync(dist, { recursive: true, force: true });
  await run(process.execPath, [path.join(root, 'node_modules/typescript/bin/tsc'), '-p', home]);
  await clang(
    '-mexec-model=reactor',
    // Otherwise clang runs whatever wasm-opt it finds, and the result depends on the machine.
    '-O0',
    // With the stack first, overflowing it traps and damages nothing.
    '-Wl,--strip-all,--stack-first,-z,stack-size=1048576,--max-memory=4294967296,--import-undefined',
    ...functions.map((name) => `-Wl,--export=${name}`),
    ...sources.map(objectOf),
    ...['-o', path.join(dist, 'dynmesh.wasm')],
  );
});
fs.copyFileSync(path.join(root, 'LICENSE'), path.join(home, 'LICENSE'));
fs.copyFileSync(
  process.env.WASI_LIBC_NOTICES ?? '/usr/share/doc/wasi-libc/copyright',
  path.join(dist, 'wasi-libc-notices.txt'),
);
