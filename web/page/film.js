// Playing a video or the camera through the workers. The sound comes from the video element itself.

import { enlarge, Follower, hasRoom } from "./pool.js";
import { checkSize } from "./still.js";

const MAX_REFUSALS = 60;
const CAMERA_ERRORS = {
  NotAllowedError: "the page is not allowed to use it",
  NotFoundError: "none is connected",
  NotReadableError: "another program is using it",
};

async function openCamera() {
  if (!navigator.mediaDevices) throw new Error("browsers allow it only on localhost or over HTTPS");
  return navigator.mediaDevices.getUserMedia({ video: { width: 640 } }).catch((error) => {
    throw new Error(CAMERA_ERRORS[error.name] ?? error.message);
  });
}

/** The present frame as it is stored, and its pixels' aspect. A bitmap of the video would be stretched already. */
function grab(video, scale) {
  const frame = globalThis.VideoFrame && new VideoFrame(video, { timestamp: 0 });
  const stored = frame?.visibleRect ?? { width: video.videoWidth, height: video.videoHeight };
  const [width, height] = frame?.rotation % 180 ? [stored.height, stored.width] : [stored.width, stored.height];
  const aspect = frame ? (frame.displayWidth * height) / (frame.displayHeight * width) : 1;
  try {
    checkSize(width, height, scale);
    const square = aspect !== 1 && new VideoFrame(frame, { displayWidth: width, displayHeight: height });
    const making = createImageBitmap(square || video).finally(() => square && square.close());
    return { making, aspect };
  } finally {
    frame?.close();
  }
}

export class Film {
  #sent = 0;
  #shown = 0;
  #refusals = 0;
  #missed = false;
  #counts = null;
  #follower;

  /** `on` has settings(), frame(done), rate(shown, offered) and error(error). `signal` ends it for good. */
  constructor(signal, on) {
    Object.assign(this, { signal, on, video: document.createElement("video") });
    this.#follower = new Follower(signal);
    this.video.playsInline = true;
    signal.addEventListener("abort", () => this.#close());
  }

  /** Plays a file, or with null the camera. */
  async start(file) {
    const { video } = this;
    if (file) video.src = URL.createObjectURL(file);
    else video.srcObject = await openCamera();
    if (this.signal.aborted) return this.#close();
    video.onerror = () => this.on.error(new Error("the browser cannot play this video"));
    video.onloadeddata = video.onseeked = () => this.refresh();
    this.#watch();
    await new Promise((resolve) => (video.onloadedmetadata = resolve));
    if (!video.videoWidth) throw new Error("it has no picture that the browser can play");
    video.onplaying = () => (this.#counts = null);
    // A browser may want a click before it plays sound. The video then waits for the Play button.
    await video.play().catch(() => {});
  }

  #close() {
    const { video } = this;
    video.srcObject?.getTracks().forEach((track) => track.stop());
    URL.revokeObjectURL(video.src);
    video.srcObject = null;
    video.removeAttribute("src");
    video.load();
  }

  #watch() {
    this.video.requestVideoFrameCallback((now, { presentedFrames }) => {
      if (this.signal.aborted) return;
      this.#count(now, presentedFrames);
      this.refresh();
      this.#watch();
    });
  }

  #count(now, presented) {
    const counts = (this.#counts ??= { since: now, presented, shown: 0 });
    const seconds = (now - counts.since) / 1000;
    if (seconds < 1) return;
    this.on.rate(counts.shown / seconds, (presented - counts.presented) / seconds);
    this.#counts = { since: now, presented, shown: 0 };
  }

  /** Enlarges the present frame. With no worker free it is left out, so the picture keeps up with the sound. */
  async refresh() {
    const { video, signal } = this;
    this.#missed = !hasRoom();
    if (this.#missed || video.readyState < video.HAVE_CURRENT_DATA) return;
    const [number, settings] = [++this.#sent, this.on.settings()];
    try {
      const { making, aspect } = grab(video, settings.scale);
      const done = await enlarge(this.#follower.follow(making, settings), settings, signal);
      this.#refusals = 0;
      if (number > this.#shown) {
        this.#shown = number;
        if (this.#counts) this.#counts.shown++;
        this.on.frame({ ...done, aspect });
      } else {
        done.original.close();
        done.result.close();
      }
      if (this.#missed) this.refresh();
    } catch (error) {
      // Just after it starts or seeks, a video may say that it has a frame, and then refuse to give it.
      const isPassing = error.name === "InvalidStateError" && ++this.#refusals <= MAX_REFUSALS;
      if (!signal.aborted && !isPassing) this.on.error(error);
    }
  }
}
