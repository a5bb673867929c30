// Collects a file that is written piece by piece. A browser moves a Blob that comes from a stream to its disk
// as the Blob grows, and deletes it with the page, so memory stays flat and no copy is left behind.

/** Gives a stream that takes { data, position }, and the promise of the file. */
export function spool() {
  const { readable, writable } = new TransformStream();
  const [writer, appended] = [writable.getWriter(), new Response(readable).blob()];
  // A muxer goes back to fill in a few sizes. Those bytes are laid over the rest at the end.
  const patches = [];
  let length = 0;
  const stream = new WritableStream({
    async write({ data, position }) {
      const old = Math.min(data.length, length - position);
      if (old) patches.push({ position, data: data.slice(0, old) });
      if (old === data.length) return;
      length = position + data.length;
      await writer.write(data.subarray(old));
    },
    close: () => writer.close(),
    abort: (reason) => writer.abort(reason),
  });
  const patched = (blob, { position, data }) =>
    new Blob([blob.slice(0, position), data, blob.slice(position + data.length)]);
  const file = appended.then(
    (blob) => patches.reduce(patched, blob),
    () => Promise.reject(new DOMException("", "QuotaExceededError")),
  );
  file.catch(() => {}); // A job that fails never asks for the file.
  return { stream, file };
}
