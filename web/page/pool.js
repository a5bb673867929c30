// The workers. Each takes one picture at a time, so the frames of a video run side by side.

const SIZE = Math.min(6, Math.max(2, navigator.hardwareConcurrency - 1));
const idle = [];
let busy = 0;

const newWorker = () => new Worker(new URL("worker.js", import.meta.url), { type: "module" });

export function hasRoom() {
  return busy < SIZE;
}

/**
 * Gives { original, result, milliseconds }. `making` is the promise of a bitmap, or of what a Follower gives.
 * `signal` ends the worker.
 */
export async function enlarge(making, settings, signal, onProgress) {
  busy++;
  try {
    const made = await making;
    const job = { ...(made.frame ? made : { original: made }), settings, reports: Boolean(onProgress) };
    if (signal.aborted) job.original.close();
    signal.throwIfAborted();
    const worker = idle.pop() ?? newWorker();
    const done = await ask(worker, job, signal, onProgress);
    idle.push(worker);
    return done;
  } finally {
    busy--;
  }
}

/** Takes one video's frames through a worker of its own, in order, so that their traits stay steady. */
export class Follower {
  #worker = null;
  #last = Promise.resolve();

  constructor(signal) {
    this.signal = signal;
    signal.addEventListener("abort", () => this.#worker?.terminate());
  }

  /** Gives { original, frame } for a bitmap that is still being made, once the frames before it are done. */
  follow(making, settings) {
    const followed = Promise.all([making, this.#last]).then(([original]) => {
      if (this.signal.aborted) original.close();
      this.signal.throwIfAborted();
      const job = { original, settings, follows: true };
      return ask((this.#worker ??= newWorker()), job, this.signal).catch((error) => {
        this.#worker = null; // A worker that fails is ended.
        throw error;
      });
    });
    this.#last = Promise.allSettled([this.#last, followed]).then(() => {});
    return followed;
  }
}

function ask(worker, job, signal, onProgress) {
  return new Promise((resolve, reject) => {
    const abort = () => fail(signal.reason);
    function fail(error) {
      signal.removeEventListener("abort", abort);
      worker.onmessage = null;
      worker.terminate();
      reject(error);
    }
    signal.addEventListener("abort", abort);
    worker.onerror = () => fail(new Error("the worker stopped; check that the page's server still runs"));
    worker.onmessage = ({ data }) => {
      if ("progress" in data) return onProgress(data.progress);
      if ("error" in data) return fail(new Error(data.error));
      signal.removeEventListener("abort", abort);
      resolve(data);
    };
    worker.postMessage(job, job.frame ? [job.original, job.frame.pixels.data.buffer] : [job.original]);
  });
}
