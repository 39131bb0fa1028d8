// The work as one run of bytes, and its place in IndexedDB.
//
// The bytes are "DMWB", the format's version, the length of a JSON `Contents`, that JSON, each file
// and then each part's patch. The two numbers are 32-bit and little-endian.

const MAGIC = 0x42574d44;
const VERSION = 1;

export interface SavedPart {
  /** Of its attributes, which a patch does not hold. */
  names: string[];
  bytes: Blob;
}

export interface Save {
  /** What was opened, with the model first. */
  files: readonly File[];
  /** In the order in which the scene is walked. Null for a part that has never been edited. */
  parts: (SavedPart | null)[];
  changed: boolean;
}

interface Contents {
  files: { name: string; size: number }[];
  parts: ({ names: string[]; size: number } | null)[];
  changed: boolean;
}

function encode({ files, parts, changed }: Save): Blob {
  const contents: Contents = {
    files: files.map(({ name, size }) => ({ name, size })),
    parts: parts.map((part) => part && { names: part.names, size: part.bytes.size }),
    changed,
  };
  const json = new TextEncoder().encode(JSON.stringify(contents));
  return new Blob([new Uint32Array([MAGIC, VERSION, json.length]), json, ...files, ...parts.map((part) => part?.bytes ?? '')]);
}

function decode(bytes: ArrayBuffer): Save {
  let done = 0;
  const take = (size: number): ArrayBuffer => {
    if (!(done + size <= bytes.byteLength)) throw new Error('it is cut short.');
    return bytes.slice(done, (done += size));
  };
  const [magic, version, length] = new Uint32Array(take(12));
  if (magic !== MAGIC) throw new Error('it is damaged.');
  if (version !== VERSION) throw new Error(`it has format ${version}, and this page reads ${VERSION}.`);
  const { files, parts, changed } = JSON.parse(new TextDecoder().decode(take(length))) as Contents;
  return {
    files: files.map(({ name, size }) => new File([take(size)], name)),
    parts: parts.map((part) => part && { names: part.names, bytes: new Blob([take(part.size)]) }),
    changed,
  };
}

/** Resolves once the transaction has ended, with what `work` returned. */
async function transact<T>(mode: IDBTransactionMode, work: (store: IDBObjectStore) => T): Promise<T> {
  const database = await new Promise<IDBDatabase>((resolve, reject) => {
    const request = indexedDB.open('dynmesh-web');
    request.onupgradeneeded = () => request.result.createObjectStore('work');
    request.onsuccess = () => {
      resolve(request.result);
    };
    request.onerror = () => {
      reject(request.error ?? new Error('the browser has no storage.'));
    };
  });
  const transaction = database.transaction('work', mode);
  database.close();
  const result = work(transaction.objectStore('work'));
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => {
      reject(transaction.error ?? new Error('the browser refused.'));
    };
  });
  return result;
}

/** Every save has a new stamp. This is that of the last one which this page opened or wrote. */
let knownStamp: unknown = null;

/** Hands the stored work to `open`, if there is any. Unless that succeeds, `store` will not replace it. */
export async function restore(open: (save: Save) => Promise<void>): Promise<void> {
  const [stamp, bytes] = await transact('readonly', (table) => [table.get('stamp'), table.get('bytes')]);
  if (bytes.result !== undefined) await open(decode(await (bytes.result as Blob).arrayBuffer()));
  knownStamp = stamp.result;
}

export async function store(save: Save, overwrite: boolean): Promise<void> {
  const bytes = encode(save);
  const stamp = crypto.getRandomValues(new Uint32Array(4)).join('-');
  const mayReplace = (found: IDBRequest): boolean => overwrite || found.result === knownStamp;
  const found = await transact('readwrite', (table) => {
    const request = table.get('stamp');
    request.onsuccess = () => {
      if (!mayReplace(request)) return;
      table.put(bytes, 'bytes');
      table.put(stamp, 'stamp');
    };
    return request;
  });
  if (!mayReplace(found)) throw new Error('that would replace a save which could not be read, or which another tab made.');
  knownStamp = stamp;
}
