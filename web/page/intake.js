// The ways that files come in: picked, dropped or pasted, singly or as folders.

import { notify, ui } from "./dom.js";
import { counted } from "./words.js";

const isHidden = (path) => /(^|\/)\./.test(path);
const isMedia = ({ type, name }) =>
  /^(image|video)\//.test(type) || /\.(avif|heic|heif|jxl|webp|m2ts|m4v|mkv|mov|mts|webm)$/i.test(name);

/** Yields { file, path } for every file in a dropped folder, and in the folders below it. */
async function* walk(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve) => entry.file(resolve, () => resolve(null)));
    yield { file: file ?? new File([], entry.name), path: entry.fullPath.slice(1) };
    return;
  }
  const reader = entry.createReader();
  for (
    let some;
    (some = await new Promise((resolve) => reader.readEntries(resolve, () => resolve([])))).length;
  ) {
    for (const child of some) if (!isHidden(child.name)) yield* walk(child);
  }
}

/** Calls `onFiles` with a list of { file, path }. */
export function watchIntake(onFiles) {
  /**
   * A file that was given by name is always taken, so that it gets its message. A folder's other files are
   * not.
   */
  function take(named, inFolders, hasFolder) {
    const seen = inFolders.filter(({ path }) => !isHidden(path.slice(path.indexOf("/"))));
    const media = seen.filter(({ file }) => isMedia(file));
    media.sort((a, b) => a.path.localeCompare(b.path, undefined, { numeric: true }));
    const others = seen.length - media.length;
    if (hasFolder && !media.length) notify("That folder has no pictures or videos. Choose another.", true);
    else notify(others ? `Passed over ${counted(others, "file")} of other kinds.` : "");
    if (named.length || media.length)
      onFiles([...named.map((file) => ({ file, path: file.name })), ...media]);
  }

  async function takeTransfer({ items }, ifNone) {
    // The items are emptied once their event is over.
    const given = [...items]
      .filter(({ kind }) => kind === "file")
      .map((item) => [item.getAsFile(), item.webkitGetAsEntry()]);
    if (!given.length) return notify(ifNone, true);
    const [named, inFolders] = [[], []];
    for (const [file, entry] of given) {
      if (entry?.isDirectory) for await (const found of walk(entry)) inFolders.push(found);
      else if (file) named.push(file);
    }
    take(named, inFolders, named.length < given.length);
  }

  ui.open.onclick = ui.choose.onclick = () => ui.picker.click();
  ui.openFolder.onclick = () => ui.folderPicker.click();
  ui.picker.onchange = () => {
    take([...ui.picker.files], [], false);
    ui.picker.value = "";
  };
  ui.folderPicker.onchange = () => {
    take(
      [],
      [...ui.folderPicker.files].map((file) => ({ file, path: file.webkitRelativePath })),
      true,
    );
    ui.folderPicker.value = "";
  };
  document.addEventListener("paste", ({ clipboardData }) =>
    takeTransfer(
      clipboardData,
      "The clipboard has no picture. Copy the picture itself, and not its address.",
    ),
  );
  for (const type of ["dragenter", "dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragenter" || type === "dragover");
      if (type === "drop")
        takeTransfer(event.dataTransfer, "That is not a file. Save the picture, and drop its file.");
    });
  }
}
