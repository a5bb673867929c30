// Draws the original left of a divider and the result right of it, and lets the user zoom and pan.

import { shownSize } from "./canvas.js";
import { reveal, setText, ui } from "./dom.js";

const MAX_ZOOM = 32;
const GRIP = 12; // The divider is caught within this many CSS pixels.

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

function checkerboard(context) {
  const tile = new OffscreenCanvas(20, 20).getContext("2d");
  tile.fillStyle = "#aaa";
  tile.fillRect(0, 0, 20, 20);
  tile.fillStyle = "#ccc";
  tile.fillRect(0, 0, 10, 10);
  tile.fillRect(10, 10, 10, 10);
  return context.createPattern(tile.canvas, "repeat");
}

/** Lengths are in the screen's own pixels, so that at 100% the result's pixels are shown as they are. */
export class Viewer {
  original = null;
  result = null;
  patches = []; // Each is { bitmap, region }: a newer result for that region of the original.
  aspect = 1;
  scale = 1;
  prefersFit = false;
  onMove = () => {};
  #zoom = null; // The screen's pixels for one of the original's, or null while the picture fits the view.
  #centre = [0.5, 0.5]; // The point of the picture in the middle of the view, from 0 to 1 each way.
  #pointers = new Map();
  #dividing = false;

  constructor() {
    const colorSpace = matchMedia("(color-gamut: p3)").matches ? "display-p3" : "srgb";
    this.context = ui.view.getContext("2d", { colorSpace });
    this.backdrop = checkerboard(this.context);
    new ResizeObserver(() => this.#moved()).observe(ui.view);
    ui.split.oninput = () => this.#draw();
    ui.view.onpointerdown = (event) => this.#press(event);
    ui.view.onpointermove = (event) => this.#drag(event);
    ui.view.onlostpointercapture = (event) => this.#pointers.delete(event.pointerId);
    ui.view.onwheel = (event) => {
      event.preventDefault();
      this.zoomBy(2 ** clamp(-event.deltaY / 300, -0.5, 0.5), this.#place(event));
    };
    ui.zoomIn.onclick = () => this.zoomBy(Math.SQRT2);
    ui.zoomOut.onclick = () => this.zoomBy(Math.SQRT1_2);
    ui.fit.onclick = () => this.fit();
    ui.actual.onclick = () => this.actual();
  }

  /** Changes any of the fields above, and closes the bitmaps that go. The view stays where it is. */
  show(changes) {
    const bitmaps = () => [this.original, this.result, ...this.patches.map(({ bitmap }) => bitmap)];
    const before = bitmaps();
    Object.assign(this, changes);
    for (const bitmap of before) if (!bitmaps().includes(bitmap)) bitmap?.close();
    reveal(ui.viewer, this.original);
    this.#draw();
  }

  clear() {
    [this.#zoom, this.#centre] = [null, [0.5, 0.5]];
    setText(ui.resultName, "");
    this.show({ original: null, result: null, patches: [], aspect: 1 });
  }

  /** A picture with more pixels than the view shows no change when it is fitted, so it begins at 100%. */
  revealDetail() {
    if (this.#fitting < 1 && !this.prefersFit) this.actual();
  }

  fit() {
    [this.#zoom, this.prefersFit] = [null, true];
    this.#moved();
  }

  actual() {
    this.prefersFit = false;
    this.zoomBy(this.scale / this.#shownZoom);
  }

  /** Zooms so that the point `fixed`, measured from the middle of the view, stays where it is. */
  zoomBy(factor, fixed = [0, 0]) {
    this.#shift(-fixed[0], -fixed[1]);
    const [least, most] = [
      Math.min(this.scale, this.#fitting),
      Math.max(MAX_ZOOM * this.scale, this.#fitting),
    ];
    this.#zoom = clamp(this.#shownZoom * factor, least, most);
    this.pan(...fixed);
  }

  pan(right, down) {
    this.#shift(right, down);
    this.#moved();
  }

  /** The region of the original that is in view. */
  get visible() {
    const [box, { width, height }] = [this.#box, this.original];
    const [[x, right], [y, bottom]] = [width, height].map((side, axis) => {
      const [from, to] = [0, this.#view[axis]].map((edge) =>
        clamp(((edge - box[axis]) * side) / box[axis + 2], 0, side),
      );
      return [Math.floor(from), Math.ceil(to)];
    });
    return { x, y, width: right - x, height: bottom - y };
  }

  get #view() {
    return [ui.view.width, ui.view.height];
  }

  get #fitting() {
    const { width, height } = shownSize(this.original, this.aspect);
    return Math.min(this.#view[0] / width, this.#view[1] / height);
  }

  get #shownZoom() {
    return this.#zoom ?? this.#fitting;
  }

  get #size() {
    return Object.values(shownSize(this.original, this.aspect)).map((side) => side * this.#shownZoom);
  }

  /** The picture's left, top, width and height in the view. */
  get #box() {
    const size = this.#size;
    return [
      ...this.#view.map((side, axis) => Math.round(side / 2 - this.#centre[axis] * size[axis])),
      ...size,
    ];
  }

  #shift(...moved) {
    this.#centre = this.#centre.map((at, axis) => at - moved[axis] / this.#size[axis]);
  }

  #moved() {
    this.#draw();
    this.onMove();
  }

  #place({ offsetX, offsetY }) {
    return [offsetX, offsetY].map((at, axis) => at * devicePixelRatio - this.#view[axis] / 2);
  }

  #isOnDivider({ offsetX }) {
    return !ui.split.hidden && Math.abs(offsetX - (ui.view.clientWidth * ui.split.value) / 100) <= GRIP;
  }

  #press(event) {
    ui.view.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, this.#place(event));
    this.#dividing = this.#pointers.size === 1 && this.#isOnDivider(event);
  }

  #drag(event) {
    ui.view.style.cursor = this.#isOnDivider(event) ? "ew-resize" : "";
    const [from, to] = [this.#pointers.get(event.pointerId), this.#place(event)];
    if (!from || !this.original) return;
    this.#pointers.set(event.pointerId, to);
    const other = [...this.#pointers.values()].find((place) => place !== to);
    const span = (place) => Math.hypot(place[0] - other[0], place[1] - other[1]) || 1;
    if (this.#dividing) {
      ui.split.value = (100 * event.offsetX) / ui.view.clientWidth;
      this.#draw();
    } else if (other) this.zoomBy(span(to) / span(from), other);
    else this.pan(to[0] - from[0], to[1] - from[1]);
  }

  #draw() {
    const view = [ui.view.clientWidth, ui.view.clientHeight].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    if (!this.original || !view[0] || !view[1]) return;
    if (String(view) !== String(this.#view)) [ui.view.width, ui.view.height] = view;
    this.#centre = this.#centre.map((at, axis) => {
      const margin = Math.min(0.5, view[axis] / this.#size[axis] / 2);
      return clamp(at, margin, 1 - margin);
    });
    const hasResult = Boolean(this.result || this.patches.length);
    const [box, split] = [this.#box, hasResult ? Number(ui.split.value) : 100];
    const divider = Math.round((view[0] * split) / 100);

    this.context.clearRect(0, 0, ...view);
    this.#paint(this.original, box, 0, divider);
    this.#paint(this.result ?? this.original, box, divider, view[0]);
    for (const { bitmap, region } of this.patches) this.#paint(bitmap, this.#boxOf(region), divider, view[0]);
    ui.split.hidden = !hasResult;
    ui.split.ariaValueText = `${split}% original, ${100 - split}% result`;
    ui.viewer.style.setProperty("--split", `${split}%`);
    setText(ui.zoom, `${Math.round((100 * this.#shownZoom) / this.scale)}%`);
  }

  #boxOf({ x, y, width, height }) {
    const [[left, top, wide, high], whole] = [this.#box, this.original];
    const across = [x, x + width].map((at) => Math.round(left + (at * wide) / whole.width));
    const down = [y, y + height].map((at) => Math.round(top + (at * high) / whole.height));
    return [across[0], down[0], across[1] - across[0], down[1] - down[0]];
  }

  /**
   * The original is always smoothed, as a browser would enlarge it. Close up, the result shows its pixels.
   */
  #paint(bitmap, box, left, right) {
    const { context } = this;
    context.save();
    context.beginPath();
    context.rect(left, 0, right - left, ui.view.height);
    context.clip();
    context.fillStyle = this.backdrop;
    context.fillRect(...box);
    context.imageSmoothingEnabled = bitmap === this.original || box[2] < 4 * bitmap.width;
    context.imageSmoothingQuality = box[2] < bitmap.width / 2 ? "medium" : "low";
    context.drawImage(bitmap, ...box);
    context.restore();
  }
}
