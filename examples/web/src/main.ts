// Starts the page, and connects its buttons to the work.
import { init } from 'dynmesh';
import { Hand } from './hand';
import { listen } from './input';
import { makeModel, MODELS } from './models';
import { download, element, html, isBusy, progress, reasonOf, runTask, tell } from './page';
import { restore, store } from './save';
import { View } from './view';
import { Work } from './work';

const address = new URL(location.href);
const webgpu = address.searchParams.get('renderer') === 'webgpu';
let view: View;
let open: { work: Work; hand: Hand; version: number } | undefined;

// ---- Saving ----

let saving = Promise.resolve();
let saveWanted = 0;
let saveDone = 0;

/** Saves after a pause in the work, so that it takes no time from the brush. */
function saveSoon(overwrite = false): void {
  const mine = ++saveWanted;
  html('saved').textContent = 'Saving…';
  const save = async (): Promise<void> => {
    if (mine !== saveWanted || !open) return;
    if (open.hand.pressed) {
      saveSoon(overwrite);
      return;
    }
    try {
      await store(open.work.toSave(), overwrite);
      saveDone = mine;
      if (mine === saveWanted) html('saved').textContent = 'Saved';
    } catch (error) {
      html('saved').textContent = 'Not saved';
      html('save-error').textContent = `Export your work to keep it. It is not being saved in this browser: ${reasonOf(error)}`;
    }
    html('unsaved').hidden = saveDone === mine;
  };
  setTimeout(() => (saving = saving.then(save)), 200);
}

addEventListener('beforeunload', (event) => {
  if (open?.work.changed && (saveDone !== saveWanted || open.hand.pressed)) event.preventDefault();
});

// ---- The work ----

function describe({ files, parts, history }: Work): void {
  const corners = parts.flatMap(({ mesh }) => mesh.submeshes).reduce((sum, { count }) => sum + count, 0);
  html('name').textContent = files[0].name;
  html('triangles').textContent = `${(corners / 3).toLocaleString('en')} triangles`;
  element('undo', HTMLButtonElement).disabled = history.undoSteps === 0;
  element('redo', HTMLButtonElement).disabled = history.redoSteps === 0;
  view.redraw();
}

/** Ends a step of the history, if anything has changed. */
function onStep(): void {
  if (!open || open.version === open.work.version) return;
  open.version = open.work.version;
  open.work.changed = true;
  saveSoon();
  open.work.history.record();
  describe(open.work);
}

function adopt(work: Work): void {
  open?.hand.dispose();
  open?.work.dispose();
  view.show(work.group, work.parts.flatMap(({ object }) => object.material));
  open = { work, hand: new Hand(view, work, onStep), version: work.version };
  describe(work);
}

/** The work that is open stays, unless the new model is good and the user agrees. */
async function replaceWith(files: File[]): Promise<void> {
  open?.hand.lift(false);
  const work = await Work.open({ files, parts: [], changed: false });
  if (open?.work.changed && !confirm(`Your changes to ${open.work.files[0].name} have not been exported. Discard them?`)) {
    work.dispose();
    return;
  }
  if (open) tell(work.gltf.leftOut.length > 0 ? `This model's ${work.gltf.leftOut.join(' and ')} are left out, in an export too.` : '');
  adopt(work);
  saveSoon();
}

function openFiles(chosen: Iterable<File>): void {
  const isModel = ({ name }: File): number => Number(/\.gl(b|tf)$/i.test(name));
  const files = [...chosen].sort((a, b) => isModel(b) - isModel(a));
  if (files.length === 0) return;
  runTask(`Could not open ${files[0].name}`, async () => {
    // Copies, because a chosen file can no longer be read once it changes on disk.
    await replaceWith(await Promise.all(files.map(async (file) => new File([await file.arrayBuffer()], file.name))));
  });
}

async function openBundled(name: keyof typeof MODELS): Promise<void> {
  await progress('Making the model');
  await replaceWith([await makeModel(name)]);
}

// ---- The controls ----

const chooser = element('files', HTMLInputElement);
const models = element('models', HTMLSelectElement);
const renderer = element('renderer', HTMLSelectElement);
models.append(...Object.entries(MODELS).map(([name, { label }]) => new Option(label, name)));
renderer.value = webgpu ? 'webgpu' : 'webgl';

renderer.onchange = () => {
  address.searchParams.set('renderer', renderer.value);
  renderer.value = webgpu ? 'webgpu' : 'webgl';
  location.assign(address);
};
models.onchange = () => {
  const name = models.value as keyof typeof MODELS;
  models.value = '';
  runTask('Could not make the model', () => openBundled(name));
};
html('open').onclick = () => {
  chooser.click();
};
chooser.onchange = () => {
  openFiles(chooser.files ?? []);
  chooser.value = '';
};
ondragover = () => false;
ondrop = (event) => {
  event.preventDefault();
  openFiles(event.dataTransfer?.files ?? []);
};
html('export').onclick = () => {
  runTask('Could not export', async () => {
    if (!open) return;
    download(await open.work.toGlb());
    open.work.changed = false;
    saveSoon();
  });
};
for (const way of ['undo', 'redo'] as const) {
  html(way).onclick = () => {
    if (!isBusy() && !open?.hand.pressed && open?.work.history[way]()) onStep();
  };
}
html('dismiss').onclick = () => {
  tell('');
};
html('overwrite').onclick = () => {
  saveSoon(true);
};

runTask('Could not start', async () => {
  [view] = await Promise.all([View.create(webgpu), init()]);
  listen(view, () => open?.hand);
  try {
    await restore(async (save) => {
      adopt(await Work.open(save));
      html('saved').textContent = 'Saved';
    });
  } catch (error) {
    tell(`Could not read your saved work, so it has been left as it is: ${reasonOf(error)}`);
  }
  if (!open) await openBundled('stone');
});
