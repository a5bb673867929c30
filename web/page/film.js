// Plays a video or the camera through the threads. The sound comes from the video element itself.

import { setText, ui } from "./dom.js";
import { checkSize } from "./limits.js";
import { explain, Problem } from "./problems.js";
import { onPool, POOL_SIZE, Thread } from "./threads.js";

const MAX_REFUSALS = 60;
const CAMERA_ERRORS = {
  NotAllowedError:
    "The page is not allowed to use the camera. Allow it in the browser's address bar, and try again.",
  NotFoundError: "No camera was found. Connect one, and try again.",
  NotReadableError: "The camera cannot be started. Close any other program that uses it, and try again.",
};

async function openCamera() {
  if (!navigator.mediaDevices)
    throw new Problem("Browsers allow the camera only on this machine or over HTTPS.");
  return navigator.mediaDevices.getUserMedia({ video: { width: 640 } }).catch((error) => {
    throw new Problem(CAMERA_ERRORS[error.name] ?? CAMERA_ERRORS.NotReadableError);
  });
}

/**
 * The present frame as it is stored, and its pixels' aspect. A bitmap of the video would be stretched
 * already.
 */
function grab(video, scale) {
  const frame = globalThis.VideoFrame && new VideoFrame(video, { timestamp: 0 });
  const stored = frame?.visibleRect ?? { width: video.videoWidth, height: video.videoHeight };
  const [width, height] =
    frame?.rotation % 180 ? [stored.height, stored.width] : [stored.width, stored.height];
  const aspect = frame ? (frame.displayWidth * height) / (frame.displayHeight * width) : 1;
  try {
    checkSize({ width, height }, scale);
    const square = aspect !== 1 && new VideoFrame(frame, { displayWidth: width, displayHeight: height });
    const making = createImageBitmap(square || video).finally(() => square && square.close());
    return { making, aspect };
  } finally {
    frame?.close();
  }
}

export class Film {
  video = Object.assign(document.createElement("video"), { playsInline: true });
  size = null;
  found = null;
  problem = null;
  #follower = new Thread();
  #settings = null;
  #inOrder = Promise.resolve();
  #busy = 0;
  #sent = 0;
  #shown = 0;
  #refusals = 0;
  #missed = false;
  #counts = null;

  /** `signal` ends it for good. */
  constructor(queue, viewer, signal, onChange) {
    Object.assign(this, { queue, viewer, signal, onChange });
    const { video } = this;
    signal.addEventListener("abort", () => this.#close());
    for (const type of ["loadeddata", "seeked"]) video.addEventListener(type, () => this.refresh());
    for (const type of ["pause", "seeking", "playing", "waiting"]) {
      video.addEventListener(type, () => this.#forgetRate(), { signal });
    }
    video.addEventListener("error", () =>
      this.#fail("The browser cannot play this video, but may still save it."),
    );
    this.#watch();
  }

  /** Plays a file from where it was left. A browser may want a click first, and it then waits for Play. */
  play(item) {
    const { video, signal } = this;
    video.src = URL.createObjectURL(item.file);
    if (item.position) video.currentTime = item.position;
    else video.play().catch(() => {});
    video.addEventListener("timeupdate", () => (item.position = video.currentTime), { signal });
  }

  /** `onEnded` is called if the camera is unplugged or taken away. */
  async playCamera(onEnded) {
    const stream = (this.video.srcObject = await openCamera());
    if (this.signal.aborted) return this.#close();
    stream.getVideoTracks()[0].addEventListener("ended", onEnded, { signal: this.signal });
    this.video.play().catch(() => {});
  }

  /** Call this whenever the settings may have changed. */
  update() {
    const settings = JSON.stringify(this.queue.choices.settings);
    if (settings !== this.#settings) this.refresh();
    this.#settings = settings;
    setText(ui.resultName, "Result");
  }

  /**
   * Enlarges the present frame with the present settings. Gives { result, original, found, aspect, scale }.
   */
  async enlarge(form) {
    const [{ signal }, { settings }] = [this, this.queue.choices];
    const { making, aspect } = grab(this.video, settings.scale);
    const made = (this.#inOrder = Promise.allSettled([this.#inOrder, making]).then(() => making));
    const frame = await made;
    const job = { frame, settings, isShown: form === "bitmap" };
    const { pixels, options, original } = await this.#follower.call("follow", job, signal);
    const result = await onPool("enlarge", { pixels, settings, options, form });
    return { result, original, found: options.found, aspect, scale: settings.scale };
  }

  #close() {
    const { video } = this;
    video.srcObject?.getTracks().forEach((track) => track.stop());
    URL.revokeObjectURL(video.src);
    video.srcObject = null;
    video.removeAttribute("src");
    video.load();
    this.#follower.end();
    this.#forgetRate();
  }

  /** The last frame and the position stay, and other settings may succeed. */
  #fail(problem) {
    if (this.signal.aborted) return;
    this.problem = problem;
    if (!this.video.srcObject) this.video.pause();
    this.onChange();
  }

  #watch() {
    this.video.requestVideoFrameCallback((now, { presentedFrames }) => {
      if (this.signal.aborted) return;
      if (!this.video.paused) this.#count(now, presentedFrames);
      this.refresh();
      this.#watch();
    });
  }

  #forgetRate() {
    this.#counts = null;
    setText(ui.rate, "");
  }

  #count(now, presented) {
    const counts = (this.#counts ??= { since: now, presented, shown: 0 });
    const seconds = (now - counts.since) / 1000;
    if (seconds < 1) return;
    const [shown, played] = [counts.shown, presented - counts.presented].map((count) =>
      Math.round(count / seconds),
    );
    setText(ui.rate, `${Math.min(shown, played)} of ${played} frames/s`);
    this.#counts = { since: now, presented, shown: 0 };
  }

  /** Shows the present frame. With no thread free it is left out, so the picture keeps up with the sound. */
  async refresh() {
    const { video, signal } = this;
    this.#missed = this.#busy >= POOL_SIZE;
    if (this.#missed || signal.aborted || video.readyState < video.HAVE_CURRENT_DATA) return;
    const number = ++this.#sent;
    this.#busy++;
    try {
      const { found, ...frame } = await this.enlarge("bitmap");
      if (number < this.#shown || signal.aborted)
        [frame.original, frame.result].forEach((bitmap) => bitmap.close());
      else this.#show(number, frame, found);
    } catch (error) {
      // Just after it starts or seeks, a video may say that it has a frame, and then refuse to give it.
      if (error.name === "InvalidStateError" && ++this.#refusals <= MAX_REFUSALS)
        setTimeout(() => this.refresh(), 50);
      else if (number > this.#shown) {
        this.#shown = number;
        this.#fail(explain(error));
      }
    }
    this.#busy--;
    if (this.#missed) this.refresh();
  }

  #show(number, frame, found) {
    const news = {
      found,
      size: { width: frame.original.width, height: frame.original.height },
      problem: null,
    };
    const isNew = Object.keys(news).some((name) => JSON.stringify(news[name]) !== JSON.stringify(this[name]));
    [this.#shown, this.#refusals] = [number, 0];
    if (this.#counts) this.#counts.shown++;
    this.viewer.show(frame);
    Object.assign(this, news);
    if (isNew) this.onChange();
  }
}
