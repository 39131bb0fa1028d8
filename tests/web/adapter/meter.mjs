// Watches vertex and index buffers at the browser's own APIs, below three.js.

export const meter = {
  /** Bytes sent so far. */
  sent: 0,
  /** The size of each buffer that has not been freed. */
  buffers: new Map(),
  get held() {
    return [...this.buffers.values()].reduce((sum, size) => sum + size, 0);
  },
};

function watch({ prototype }, name, listener) {
  const original = prototype[name];
  prototype[name] = function (...args) {
    const result = original.apply(this, args);
    listener(args, this, result);
    return result;
  };
}

const bytesIn = (array, offset = 0, length = array.length - offset) =>
  length * array.BYTES_PER_ELEMENT;

const GL = WebGL2RenderingContext;
const BINDINGS = new Map([
  [GL.ARRAY_BUFFER, GL.ARRAY_BUFFER_BINDING],
  [GL.ELEMENT_ARRAY_BUFFER, GL.ELEMENT_ARRAY_BUFFER_BINDING],
  [GL.COPY_WRITE_BUFFER, GL.COPY_WRITE_BUFFER_BINDING],
]);
watch(GL, 'bufferData', ([target, array], gl) => {
  if (!BINDINGS.has(target)) return;
  meter.buffers.set(gl.getParameter(BINDINGS.get(target)), array.byteLength);
  meter.sent += array.byteLength;
});
watch(GL, 'bufferSubData', ([target, , ...source]) => {
  if (BINDINGS.has(target)) meter.sent += bytesIn(...source);
});
watch(GL, 'deleteBuffer', ([buffer]) => meter.buffers.delete(buffer));

watch(GPUDevice, 'createBuffer', ([{ usage, size }], _, buffer) => {
  if (usage & (GPUBufferUsage.VERTEX | GPUBufferUsage.INDEX)) meter.buffers.set(buffer, size);
});
watch(GPUQueue, 'writeBuffer', ([buffer, , ...source]) => {
  if (meter.buffers.has(buffer)) meter.sent += bytesIn(...source);
});
watch(GPUBuffer, 'destroy', (_, buffer) => meter.buffers.delete(buffer));
