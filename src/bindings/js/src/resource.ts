/// <reference lib="esnext.disposable" preserve="true" />
import { DynmeshError } from './error.js';

// Where `using` has to be compiled away, this is the symbol that compilers look for.
(Symbol as { dispose?: symbol }).dispose ??= Symbol.for('Symbol.dispose');

/** Holds memory that the garbage collector cannot see. Dispose it, or declare it with `using`. */
export abstract class Resource implements Disposable {
  /** @internal */
  protected pointer = 0;

  /** @internal */
  protected constructor(private readonly noun: string) {}

  /** @internal */
  protected abstract free(): void;

  /** @internal */
  assertUsable(): void {
    if (this.disposed) throw new DynmeshError('CLOSED', `this ${this.noun} has been disposed`);
  }

  /** @internal */
  get handle(): number {
    this.assertUsable();
    return this.pointer;
  }

  get disposed(): boolean {
    return this.pointer === 0;
  }

  /** Frees it. Any later use throws, and disposing again does nothing. */
  dispose(): void {
    if (this.pointer) this.free();
    this.pointer = 0;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** Calls every function even if some throw, and then throws the first error. */
export function callEach(functions: Iterable<() => void>): void {
  const errors: unknown[] = [];
  for (const each of functions) {
    try {
      each();
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
}
