// The WebAssembly instance and its memory.
//
// Any call into C may grow the memory, which empties every typed array over it. So a view from
// here is used at once, is never kept across a call, and never reaches the package's user.
import * as abi from './abi.js';
import { DynmeshError } from './error.js';

/** The C functions. Each returns a signed number, so a pointer or a count needs `>>> 0`. */
export let c = new Proxy({} as abi.Exports, {
  get(): never {
    throw new DynmeshError('BAD_ARGUMENT', 'dynmesh is not loaded yet: `await init()` first');
  },
});

/** Who receives C's callbacks. They must not throw, since C cannot unwind. */
export interface Receiver {
  createCopy?(args: number, handle: number): number;
  writeCopy?(args: number): number;
  destroyCopy?(args: number): void;
  onMesh?(mesh: number, event: number): void;
}
let receiver: Receiver = {};

/** Makes a call whose callbacks go to `target`. */
export function receiving<T>(target: Receiver, call: () => T): T {
  receiver = target;
  try {
    return call();
  } finally {
    receiver = {};
  }
}

function importsFor(module: WebAssembly.Module): WebAssembly.Imports {
  // libc's formatting refers to files that it never uses.
  const NOT_SUPPORTED = 52;
  const wasi: WebAssembly.ModuleImports = {};
  for (const { name } of WebAssembly.Module.imports(module)) wasi[name] = () => NOT_SUPPORTED;
  // The clock only tells this instance's meshes from another's. A browser's is too coarse for that.
  wasi.clock_time_get = (_clock: number, _precision: bigint, result: number) => {
    const time = BigInt(Date.now()) * 1_000_000n + BigInt(Math.floor(Math.random() * 1e6));
    heap().setBigUint64(result >>> 0, time, true);
    return 0;
  };
  const env = {
    js_create_copy: (_: number, args: number, handle: number) =>
      receiver.createCopy?.(args >>> 0, handle >>> 0),
    js_write_copy: (_: number, args: number) => receiver.writeCopy?.(args >>> 0),
    js_destroy_copy: (_: number, args: number) => receiver.destroyCopy?.(args >>> 0),
    js_on_mesh: (_: number, mesh: number, event: number) => receiver.onMesh?.(mesh >>> 0, event),
  };
  return { env, wasi_snapshot_preview1: wasi };
}

export type WasmSource = URL | string | BufferSource | WebAssembly.Module;

interface NodeGlobals {
  process?: { getBuiltinModule?(name: string): { readFile(url: URL): Promise<BufferSource> } };
}

async function compile(source: WasmSource): Promise<WebAssembly.Module> {
  if (source instanceof WebAssembly.Module) return source;
  if (!(source instanceof URL) && typeof source !== 'string') return WebAssembly.compile(source);
  // Not an import, which bundlers would try to follow.
  const files = (globalThis as NodeGlobals).process?.getBuiltinModule?.('node:fs/promises');
  if (files && String(source).startsWith('file:'))
    return WebAssembly.compile(await files.readFile(new URL(source)));
  const response = await fetch(source);
  const bytes = await response.arrayBuffer();
  // A server that lacks the file may well answer with its front page.
  if (!response.ok || new TextDecoder().decode(bytes.slice(0, 4)) !== '\0asm') {
    const reason = response.ok ? 'is not WebAssembly' : `gave HTTP status ${response.status}`;
    throw new DynmeshError(
      'HOST_FAILED',
      `${String(source)} ${reason}: give init() the address of dynmesh.wasm`,
    );
  }
  return WebAssembly.compile(bytes);
}

let loading: Promise<void> | undefined;

/**
 * Loads the WebAssembly. Await it once in each page or worker, before any other call. It finds
 * dynmesh.wasm beside this script, unless you give its address, its bytes or a compiled module.
 */
export function init(source?: WasmSource): Promise<void> {
  loading ??= (async () => {
    const module = await compile(source ?? new URL('./dynmesh.wasm', import.meta.url));
    c = (await WebAssembly.instantiate(module, importsFor(module)))
      .exports as unknown as abi.Exports;
    c._initialize();
    arena = top = c.shim_allocate(ARENA_SIZE) >>> 0;
    bytesAtStart = c.shim_bytes_in_use();
  })().catch((error: unknown) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

let bytesAtStart = 0;

/** The bytes that the library holds now. It is 0 once everything has been disposed. */
export function memoryInUse(): number {
  return (c.shim_bytes_in_use() >>> 0) - bytesAtStart;
}

let bytes = new Uint8Array();
let data = new DataView(bytes.buffer);

export function heap(): DataView<ArrayBuffer> {
  if (bytes.length === 0) {
    bytes = new Uint8Array(c.memory.buffer);
    data = new DataView(bytes.buffer);
  }
  return data;
}

export interface ArrayType<T> {
  new (length: number): T;
  new (buffer: ArrayBuffer, byteOffset: number, length: number): T;
  readonly BYTES_PER_ELEMENT: number;
}

export function view<T>(type: ArrayType<T>, pointer: number, length: number): T {
  return new type(heap().buffer, pointer >>> 0, length);
}

export function text(pointer: number): string {
  const all = new Uint8Array(heap().buffer, pointer >>> 0);
  return new TextDecoder().decode(all.subarray(0, all.indexOf(0)));
}

// ---- Memory for the arguments of a call ----

const ARENA_SIZE = 1 << 16;
let arena = 0;
let top = 0;
const large: number[] = [];

/** Runs `work`, and then frees whatever it took with `scratch`, even if it throws. */
export function scoped<T>(work: () => T): T {
  const mark = top;
  const count = large.length;
  try {
    return work();
  } finally {
    top = mark;
    if (large.length > count) for (const pointer of large.splice(count)) c.shim_free(pointer);
  }
}

/** Holds junk, and lasts until the enclosing `scoped` ends. */
export function scratch(size: number): number {
  const rounded = Math.ceil(size / 16) * 16;
  if (arena && top + rounded <= arena + ARENA_SIZE) return (top += rounded) - rounded;
  const pointer = size < 2 ** 31 ? c.shim_allocate(size) >>> 0 : 0;
  if (!pointer) throw new DynmeshError('OUT_OF_MEMORY', `there is no room for ${size} bytes`);
  large.push(pointer);
  return pointer;
}

export function zeroed(size: number): number {
  const pointer = scratch(size);
  heap();
  bytes.fill(0, pointer, pointer + size);
  return pointer;
}

export function copyIn(array: ArrayBufferView): number {
  const pointer = scratch(array.byteLength);
  heap();
  bytes.set(new Uint8Array(array.buffer, array.byteOffset, array.byteLength), pointer);
  return pointer;
}
