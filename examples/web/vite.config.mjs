// A project that installs dynmesh from npm needs none of this: it is for running in the checkout.
export default {
  cacheDir: '../../build-npm/vite',
  clearScreen: false,
  server: { fs: { allow: ['.', '../../src/bindings/js/dist', '../../build-npm'] } },
};
