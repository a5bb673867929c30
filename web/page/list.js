// The list of files, which shows once there are two.

import { reveal, setIcon, setText, ui } from "./dom.js";
import { lineOf, warningsOf } from "./status.js";
import { counted } from "./words.js";

const [rows, looks] = [new Map(), new WeakMap()];

function newRow(item, { onOpen, onRemove }) {
  const row = ui.row.content.firstElementChild.cloneNode(true);
  const [open, remove] = row.children;
  row.querySelector("bdi").textContent = open.title = item.path;
  remove.ariaLabel = `Remove ${item.path}`;
  open.onclick = ({ detail }) => {
    onOpen(item);
    if (detail && item.isVideo) ui.stage.focus(); // After a pointer's click, Space is for the player.
  };
  remove.onclick = ({ detail }) => {
    if (detail > 1) return; // A double click's second half lands on the row that has moved up.
    (row.nextElementSibling ?? row.previousElementSibling)?.lastElementChild.focus();
    onRemove(item);
  };
  return ui.list.appendChild(row);
}

function update(row, item, isCurrent) {
  const [{ state, result, job }, warnings] = [item, warningsOf(item)];
  const [open, look] = [
    row.firstElementChild,
    [state, isCurrent, result?.isSaved, item.failure?.message, ...warnings].join(),
  ];
  // A folder may have thousands of rows, of which few change at a time.
  if (look === looks.get(row) && !job) return;
  looks.set(row, look);
  row.classList.toggle("failed", state === "failed");
  if (isCurrent && open.ariaCurrent !== "true") row.scrollIntoView({ block: "nearest", inline: "nearest" });
  open.ariaCurrent = String(isCurrent);
  // The row has a message's first sentence, and the bar under the picture has all of it.
  const lines = [lineOf(item), ...(state === "failed" ? [] : warnings)].map((text) => text.split(". ")[0]);
  row.querySelectorAll("small").forEach((line, at) => setText(line, lines[at] ?? ""));
  Object.assign(row.querySelector("progress"), { hidden: !job, value: job?.progress ?? 0 });
  setIcon(row, state === "failed" ? state : item.isVideo ? "video" : "picture");
  if (result?.thumbnail) {
    row.querySelector("canvas").getContext("bitmaprenderer").transferFromImageBitmap(result.thumbnail);
    row.querySelector("svg").style.visibility = "hidden";
    result.thumbnail = null;
  }
}

/** `actions` has onOpen(item) and onRemove(item). With no `current` file, even a single one is listed. */
export function showList(items, current, actions) {
  const kept = new Set(items);
  reveal(ui.files, items.length > (current ? 1 : 0));
  for (const [item, row] of rows) {
    if (kept.has(item)) continue;
    row.remove();
    rows.delete(item);
  }
  for (const item of items) {
    if (!rows.has(item)) rows.set(item, newRow(item, actions));
    update(rows.get(item), item, item === current);
  }
  const failed = items.filter(({ state }) => state === "failed").length;
  setText(ui.count, counted(items.length, "file") + (failed ? `, ${failed} failed` : ""));
}
