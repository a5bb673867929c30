// Draws the original left of a divider and the result right of it, and lets the user zoom and pan.

const MAX_ZOOM = 32;
const GRIP = 16; // The divider is caught within this many CSS pixels.
const KEY_STEP = 60;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** `aspect` is a pixel's width over its height. One side grows, so that no pixel is lost. */
export function shownSize({ width, height }, aspect) {
  return [Math.round(width * Math.max(1, aspect)), Math.round(height / Math.min(1, aspect))];
}

function checkerboard(context) {
  const tile = new OffscreenCanvas(20, 20).getContext("2d");
  tile.fillStyle = "#999";
  tile.fillRect(0, 0, 20, 20);
  tile.fillStyle = "#bbb";
  tile.fillRect(0, 0, 10, 10);
  tile.fillRect(10, 10, 10, 10);
  return context.createPattern(tile.canvas, "repeat");
}

/** Lengths are in the screen's own pixels, so that a zoom of 1 shows the result's pixels as they are. */
export class Viewer {
  original = null;
  result = null;
  aspect = 1;
  #zoom = null; // Null while the picture fits the view.
  #centre = [0.5, 0.5]; // The point of the picture in the middle of the view, from 0 to 1 each way.
  #pointers = new Map();
  #dividing = false;

  constructor(canvas, slider, zoomText) {
    Object.assign(this, { canvas, slider, zoomText, context: canvas.getContext("2d") });
    this.backdrop = checkerboard(this.context);
    slider.oninput = () => this.#draw();
    new ResizeObserver(() => this.#draw()).observe(canvas);
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onlostpointercapture = (event) => this.#pointers.delete(event.pointerId);
    canvas.onkeydown = (event) => this.#key(event);
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoomBy(2 ** clamp(-event.deltaY / 300, -0.5, 0.5), this.#place(event));
    };
  }

  /** Takes over two bitmaps, or nulls. A new scale keeps the same part of the picture in view. */
  show(original, result, aspect) {
    if (this.#zoom && result && this.result) this.#zoom *= this.result.width / result.width;
    this.original?.close();
    this.result?.close();
    Object.assign(this, { original, result, aspect });
    this.canvas.hidden = !result;
    result ? this.#draw() : this.fit();
  }

  fit() {
    this.#zoom = null;
    this.#draw();
  }

  actual() {
    this.zoomBy(1 / this.#shownZoom);
  }

  /** Zooms so that the point `fixed`, measured from the middle of the view, stays where it is. */
  zoomBy(factor, fixed = [0, 0]) {
    this.#pan(-fixed[0], -fixed[1]);
    this.#zoom = clamp(
      this.#shownZoom * factor,
      Math.min(1, this.#fitting),
      Math.max(MAX_ZOOM, this.#fitting),
    );
    this.#pan(...fixed);
    this.#draw();
  }

  get #fitting() {
    const [width, height] = shownSize(this.result, this.aspect);
    return Math.min(this.canvas.width / width, this.canvas.height / height);
  }

  get #shownZoom() {
    return this.#zoom ?? this.#fitting;
  }

  get #size() {
    return shownSize(this.result, this.aspect).map((side) => side * this.#shownZoom);
  }

  get #divider() {
    return Math.round((this.canvas.width * this.slider.value) / 100);
  }

  #pan(...moved) {
    this.#centre = this.#centre.map((at, axis) => at - moved[axis] / this.#size[axis]);
  }

  #place({ offsetX, offsetY }) {
    const { width, height } = this.canvas;
    return [offsetX * devicePixelRatio - width / 2, offsetY * devicePixelRatio - height / 2];
  }

  #isOnDivider(event) {
    return Math.abs(event.offsetX - this.#divider / devicePixelRatio) <= GRIP;
  }

  #press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, this.#place(event));
    this.#dividing = this.#pointers.size === 1 && this.#isOnDivider(event);
  }

  #move(event) {
    this.canvas.style.cursor = this.#isOnDivider(event) ? "ew-resize" : "";
    const [from, to] = [this.#pointers.get(event.pointerId), this.#place(event)];
    if (!from || !this.result) return;
    this.#pointers.set(event.pointerId, to);
    const other = [...this.#pointers.values()].find((place) => place !== to);
    const span = (place) => Math.hypot(place[0] - other[0], place[1] - other[1]) || 1;
    if (this.#dividing) this.slider.value = (100 * event.offsetX) / this.canvas.clientWidth;
    else if (other) this.zoomBy(span(to) / span(from), other);
    else this.#pan(to[0] - from[0], to[1] - from[1]);
    this.#draw();
  }

  #key(event) {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in ARROWS) this.#pan(...ARROWS[key].map((way) => way * KEY_STEP * devicePixelRatio));
    else if (key === "+" || key === "=") this.zoomBy(Math.SQRT2);
    else if (key === "-") this.zoomBy(Math.SQRT1_2);
    else if (key === "0") this.fit();
    else if (key === "1") this.actual();
    else return;
    event.preventDefault();
    this.#draw();
  }

  #draw() {
    if (!this.result) return;
    const { canvas, context } = this;
    const view = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (!view[0] || !view[1]) return;
    if (canvas.width !== view[0] || canvas.height !== view[1]) [canvas.width, canvas.height] = view;
    const size = this.#size;
    this.#centre = this.#centre.map((at, axis) => {
      const margin = Math.min(0.5, view[axis] / size[axis] / 2);
      return clamp(at, margin, 1 - margin);
    });
    const box = [
      ...view.map((side, axis) => Math.round(side / 2 - this.#centre[axis] * size[axis])),
      ...size,
    ];

    context.clearRect(0, 0, ...view);
    this.#drawPart(this.original, box, 0, this.#divider);
    this.#drawPart(this.result, box, this.#divider, view[0]);
    if (this.#divider > 0 && this.#divider < view[0]) this.#drawDivider();
    this.zoomText.value = `${Math.round(100 * this.#shownZoom)}%`;
  }

  /** The original is always smoothed, as a browser would enlarge it. Close up, the result shows its pixels. */
  #drawPart(bitmap, box, left, right) {
    const { context } = this;
    context.save();
    context.beginPath();
    context.rect(left, 0, right - left, this.canvas.height);
    context.clip();
    context.fillStyle = this.backdrop;
    context.fillRect(...box);
    context.imageSmoothingEnabled = bitmap === this.original || this.#shownZoom < 4;
    context.imageSmoothingQuality = box[2] < bitmap.width / 2 ? "medium" : "low";
    context.drawImage(bitmap, ...box);
    context.restore();
  }

  #drawDivider() {
    const { context, canvas } = this;
    const unit = devicePixelRatio;
    context.fillStyle = "#fff";
    context.strokeStyle = "#0008";
    context.fillRect(this.#divider - unit, 0, 2 * unit, canvas.height);
    context.beginPath();
    context.roundRect(
      this.#divider - 6 * unit,
      canvas.height / 2 - 20 * unit,
      12 * unit,
      40 * unit,
      6 * unit,
    );
    context.fill();
    context.stroke();
  }
}
