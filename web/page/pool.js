// The workers. Each takes one picture at a time, so the frames of a video run side by side.

const SIZE = Math.min(6, Math.max(2, navigator.hardwareConcurrency - 1));
const idle = [];
let busy = 0;

export function hasRoom() {
  return busy < SIZE;
}

/** Gives { original, result, milliseconds } for a bitmap that is still being made. `signal` ends the worker. */
export async function enlarge(making, settings, signal, onProgress) {
  busy++;
  try {
    const original = await making;
    if (signal.aborted) original.close();
    signal.throwIfAborted();
    const worker = idle.pop() ?? new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    return await ask(worker, { original, settings, reports: Boolean(onProgress) }, signal, onProgress);
  } finally {
    busy--;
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
      idle.push(worker);
      resolve(data);
    };
    worker.postMessage(job, [job.original]);
  });
}
