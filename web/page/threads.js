// Calls the tasks of worker.js: on a thread of one's own, or on whichever of a shared pool is free.

import { NO_SERVER, Problem } from "./problems.js";

export const POOL_SIZE = Math.min(8, Math.max(2, (navigator.hardwareConcurrency ?? 0) - 1));

/** The pixels within a message, which move to the other thread and are not copied. */
export function movable(value) {
  if (value instanceof ImageBitmap || (globalThis.VideoFrame && value instanceof VideoFrame)) return [value];
  if (value?.width && value.data) return [value.data.buffer];
  return Array.isArray(value) || value?.constructor === Object ? Object.values(value).flatMap(movable) : [];
}

export class Thread {
  #worker = null;
  #last = Promise.resolve();

  /** Runs a task once the earlier calls are done. A `signal` that comes during the task ends the worker. */
  call(task, input, signal, onProgress) {
    const called = this.#last.then(() => this.#post(task, input, signal, onProgress));
    this.#last = called.then(
      () => {},
      () => movable(input).forEach((one) => one.close?.()),
    );
    return called;
  }

  end() {
    this.#worker?.terminate();
    this.#worker = null;
  }

  #post(task, input, signal, onProgress) {
    signal?.throwIfAborted();
    const worker = (this.#worker ??= new Worker(new URL("worker.js", import.meta.url), { type: "module" }));
    let abort;
    return new Promise((resolve, reject) => {
      const fail = (error) => (this.end(), reject(error));
      signal?.addEventListener("abort", (abort = () => fail(signal.reason)));
      worker.onerror = () => fail(new Problem(NO_SERVER));
      worker.onmessage = ({ data }) => {
        if ("progress" in data) onProgress(data.progress);
        else if ("error" in data) reject(Object.assign(new Error(), data.error));
        else resolve(data.result);
      };
      worker.postMessage({ task, input, reports: Boolean(onProgress) }, movable(input));
    }).finally(() => signal?.removeEventListener("abort", abort));
  }
}

const idle = Array.from({ length: POOL_SIZE }, () => new Thread());
const waiting = [];

/** As `Thread.call`, on the first thread of the pool that comes free. */
export async function onPool(task, input, signal, onProgress) {
  const thread = idle.pop() ?? (await new Promise((resolve) => waiting.push(resolve)));
  try {
    return await thread.call(task, input, signal, onProgress);
  } finally {
    if (waiting.length) waiting.shift()(thread);
    else idle.push(thread);
  }
}
