"use strict";
const [left, right, slider, zoomText] = ["left", "right", "slider", "zoom"].map(id => document.getElementById(id));
const pictures = [...document.querySelectorAll("#pictures img")];
const canvas = document.querySelector("canvas");
const stage = canvas.parentElement;
const MAX_ZOOM = 32;

// (x, y) is the picture's point at the middle of the canvas. Zoom is in screen pixels to a picture pixel.
const view = { x: 0, y: 0, zoom: 1, split: 50 };

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const size = () => [pictures[0].naturalWidth, pictures[0].naturalHeight];

// A whole factor when magnifying, so that all pixels are the same size.
function fittingZoom() {
  const [width, height] = size();
  const zoom = Math.min(canvas.width / width, canvas.height / height, MAX_ZOOM);
  return zoom >= 1 ? Math.floor(zoom) : zoom;
}

function draw() {
  const [width, height] = size();
  const keepInView = (middle, length, room) => {
    const half = Math.min(room / view.zoom, length) / 2;
    return clamp(middle, half, length - half);
  };
  view.x = keepInView(view.x, width, canvas.width);
  view.y = keepInView(view.y, height, canvas.height);
  view.split = clamp(view.split, 0, 100);

  const context = canvas.getContext("2d");
  const x = Math.round(canvas.width / 2 - view.x * view.zoom);
  const y = Math.round(canvas.height / 2 - view.y * view.zoom);
  const split = Math.round((canvas.width * view.split) / 100);
  context.clearRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingEnabled = view.zoom < 1; // the browser's own enlarging would hide the models'
  context.imageSmoothingQuality = "high";
  for (const [side, from, to] of [[left, 0, split], [right, split, canvas.width]]) {
    context.save();
    context.beginPath();
    context.rect(from, 0, to - from, canvas.height);
    context.clip();
    context.drawImage(pictures[side.selectedIndex], x, y, width * view.zoom, height * view.zoom);
    context.restore();
  }
  slider.style.left = `${view.split}%`;
  slider.setAttribute("aria-valuenow", Math.round(view.split));
  zoomText.value = `${Math.round(view.zoom * 100)}%`;
}

// The point (dx, dy) from the middle of the canvas stays where it is.
function zoomTo(zoom, dx = 0, dy = 0) {
  zoom = clamp(zoom, Math.min(fittingZoom(), 1), MAX_ZOOM);
  view.x += dx / view.zoom - dx / zoom;
  view.y += dy / view.zoom - dy / zoom;
  view.zoom = zoom;
}
const zoomIn = () => zoomTo(2 ** (Math.floor(Math.log2(view.zoom)) + 1));
const zoomOut = () => zoomTo(2 ** (Math.ceil(Math.log2(view.zoom)) - 1));
const fit = () => zoomTo(fittingZoom());

function pan(dx, dy) {
  view.x += (dx * devicePixelRatio) / view.zoom;
  view.y += (dy * devicePixelRatio) / view.zoom;
}

function cycle(step) {
  right.selectedIndex = (right.selectedIndex + step + pictures.length) % pictures.length;
}

function swap() {
  [left.selectedIndex, right.selectedIndex] = [right.selectedIndex, left.selectedIndex];
}

const keys = {
  ArrowLeft: () => (view.split -= 5),
  ArrowRight: () => (view.split += 5),
  Home: () => (view.split = 0),
  End: () => (view.split = 100),
  ArrowUp: () => cycle(-1),
  ArrowDown: () => cycle(1),
  x: swap,
  X: swap,
  "+": zoomIn,
  "=": zoomIn,
  "-": zoomOut,
  0: fit,
};
pictures.slice(0, 9).forEach((_, index) => (keys[index + 1] = () => (right.selectedIndex = index)));
const shiftedKeys = {
  ArrowLeft: () => pan(-80, 0),
  ArrowRight: () => pan(80, 0),
  ArrowUp: () => pan(0, -80),
  ArrowDown: () => pan(0, 80),
};

function on(target, type, change) {
  target.addEventListener(type, event => { change(event); draw(); }, { passive: false });
}

function onKey(event) {
  const action = (event.shiftKey && shiftedKeys[event.key]) || keys[event.key];
  const listHasIt = event.target.tagName === "SELECT" && ["ArrowUp", "ArrowDown"].includes(event.key);
  if (!action || listHasIt || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

function onWheel(event) {
  event.preventDefault();
  const frame = canvas.getBoundingClientRect();
  const dx = event.clientX - frame.left - frame.width / 2;
  const dy = event.clientY - frame.top - frame.height / 2;
  zoomTo(view.zoom * 2 ** (-event.deltaY / 300), dx * devicePixelRatio, dy * devicePixelRatio);
}

// Calls move(event, dx, dy) while the element is dragged.
function onDrag(element, move) {
  let last;
  element.addEventListener("pointerdown", event => {
    element.setPointerCapture(event.pointerId);
    last = event;
  });
  element.addEventListener("pointermove", event => {
    if (!element.hasPointerCapture(event.pointerId) || event.pointerId !== last.pointerId) return;
    move(event, event.clientX - last.clientX, event.clientY - last.clientY);
    last = event;
    draw();
  });
}

function resize() {
  canvas.width = Math.round(stage.clientWidth * devicePixelRatio);
  canvas.height = Math.round(stage.clientHeight * devicePixelRatio);
}

addEventListener("load", () => {
  on(window, "keydown", onKey);
  on(window, "resize", resize);
  on(stage, "wheel", onWheel);
  for (const side of [left, right]) side.addEventListener("change", draw);
  for (const [id, action] of Object.entries({ in: zoomIn, out: zoomOut, actual: () => zoomTo(1), fit })) {
    on(document.getElementById(id), "click", action);
  }
  onDrag(canvas, (_, dx, dy) => pan(-dx, -dy));
  onDrag(slider, event => (view.split = (100 * event.clientX) / stage.clientWidth));
  resize();
  fit();
  draw();
});
