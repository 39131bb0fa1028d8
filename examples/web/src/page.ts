// The page's elements, its messages and its progress bar. Text is only ever set as text.

export function element<T extends Element>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page has no ${id}.`);
  return found;
}

export const html = (id: string): HTMLElement => element(id, HTMLElement);
export const reasonOf = (error: unknown): string => (error instanceof Error ? error.message || error.name : String(error));

/** An empty message hides the notice. */
export function tell(message: string): void {
  html('message').textContent = message;
  html('notice').hidden = !message;
}

let painted = 0;

/** Shows how far a task has come, and lets the browser draw that if it has not drawn lately. */
export async function progress(task: string, fraction?: number): Promise<void> {
  const bar = element('progress', HTMLProgressElement);
  if (fraction === undefined) bar.removeAttribute('value');
  else bar.value = fraction;
  if (html('task').textContent === task && performance.now() - painted < 100) return;
  html('task').textContent = task;
  await new Promise((resolve) => setTimeout(resolve, 20));
  painted = performance.now();
}

let tasks = 0;
let queue = Promise.resolve();

export const isBusy = (): boolean => tasks > 0;

/** Runs long work, one task at a time. If it throws, the notice starts with `failure`. */
export function runTask(failure: string, task: () => Promise<void>): void {
  tasks++;
  document.body.ariaBusy = 'true';
  queue = queue
    .then(task)
    .catch((error: unknown) => {
      tell(`${failure}: ${reasonOf(error)}`);
    })
    .finally(() => {
      document.body.ariaBusy = String(--tasks > 0);
      painted = 0;
    });
}

export function download(file: File): void {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement('a'), { href, download: file.name }).click();
  setTimeout(() => {
    URL.revokeObjectURL(href);
  }, 60_000);
}
