// Meshes a ball of the radius that it is sent. A worker has no import map.
import { init, meshVolume } from '/src/bindings/js/dist/index.js';

self.onmessage = async ({ data: radius }) => {
  await init();
  const field = new Float32Array(17 ** 3).map(
    (_, i) =>
      Math.hypot((i % 17) - 8, (Math.floor(i / 17) % 17) - 8, Math.floor(i / 289) - 8) - radius,
  );
  using chunk = meshVolume({ cells: [16, 16, 16], cellSize: 1 / 8, field });
  const bytes = chunk.save();
  self.postMessage(bytes, [bytes]);
};
