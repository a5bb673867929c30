// The form. It remembers what the user chose, so a choice that one model lacks comes back with the next.

import { catalogue } from "../src/picosr.js";
import { setText, ui } from "./dom.js";
import { qualityOf, writesWebp } from "./formats.js";
import { modelName, MODELS, SOURCES } from "./words.js";

const AMOUNTS = ["denoise", "deblur", "deblock"];
const radios = [...ui.form.elements.scale];
let [models, wantedScale, canWebp] = [[], 2, true];

function offer(select, names, words) {
  const ordered = new Set([...Object.keys(words).filter((name) => names.includes(name)), ...names]);
  select.replaceChildren(...[...ordered].map((name) => new Option(words[name]?.[0] ?? name, name)));
}

/** Brings the form in line with its model, and gives { settings, output }. */
function read() {
  const { name, summary, scales, adapts } = models.find((model) => model.name === ui.model.value);
  const distance = (scale) => Math.abs(scale - wantedScale);
  const scale = scales.reduce((nearest, one) => (distance(one) < distance(nearest) ? one : nearest));
  for (const radio of radios) {
    Object.assign(radio, {
      checked: Number(radio.value) === scale,
      disabled: !scales.includes(Number(radio.value)),
    });
  }
  const lacking = wantedScale === 1 ? "only enlarges" : `has no ×${wantedScale}`;
  const restoring = scale === 1 ? "Only repairs, and keeps the size." : "";
  setText(
    ui.scaleHint,
    scale === wantedScale ? restoring : `${modelName(name)} ${lacking}, so this is ×${scale}.`,
  );
  ui.scaleHint.hidden = !ui.scaleHint.textContent;
  setText(ui.modelHint, MODELS[name]?.[1] ?? summary);
  ui.repairs.disabled = !adapts;
  setText(ui.sourceHint, adapts ? (SOURCES[ui.source.value]?.[1] ?? "") : "This model repairs nothing.");
  setText(ui.qualityText, ui.quality.value);
  setText(ui.strengthText, ui.strength.value);

  const options = adapts ? { source: ui.source.value, strength: ui.strength.value / 100 } : {};
  for (const amount of AMOUNTS) {
    const [slider, isMeasured] = [ui[amount], ui[`${amount}Auto`].checked];
    slider.classList.toggle("measured", isMeasured);
    setText(ui[`${amount}Text`], isMeasured ? "" : slider.value);
    slider.ariaValueText = isMeasured ? "Auto" : `${slider.value}%`;
    if (adapts && !isMeasured) options[amount] = slider.value / 100;
  }
  const output = {
    format: ui.format.value,
    quality: Number(ui.quality.value),
    canWebp,
    keepsDetails: ui.details.checked,
    videoFormat: ui.videoFormat.value,
    videoQuality: ui.videoQuality.value,
  };
  return { settings: { model: name, scale, options }, output };
}

/** Shows only the ways of saving that these kinds of file can use. */
export function offerFormats(allFacts, output) {
  const pictures = allFacts.filter(({ kind }) => kind !== "video");
  ui.forVideos.hidden = pictures.length === allFacts.length;
  ui.qualityRow.hidden = !(pictures.length ? pictures : [{}]).some((facts) => qualityOf(facts, output));
}

/** Fills the form, and calls `onChange` with the choices now and after every change. */
export async function watchSettings(onChange) {
  const listed = await catalogue();
  [models, canWebp] = [listed.models, await writesWebp()];
  offer(
    ui.model,
    models.map(({ name }) => name),
    MODELS,
  );
  offer(ui.source, listed.sources, SOURCES);
  if (!canWebp) ui.format.querySelector("[value=webp]").remove();
  ui.form.onsubmit = (event) => event.preventDefault();
  ui.form.oninput = ({ target }) => {
    if (radios.includes(target)) wantedScale = Number(target.value);
    if (AMOUNTS.includes(target.id)) ui[`${target.id}Auto`].checked = false;
    onChange(read());
  };
  onChange(read());
}
