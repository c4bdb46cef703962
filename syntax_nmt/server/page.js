// Text reaches the document only through textContent, so it never becomes markup.

const $ = (id) => document.getElementById(id);

let directions = []; // pairs of languages, as /languages describes them
let parts = []; // sentences with their options, and the text between them
let current = null; // the sentence whose alternatives are shown
let typingPause = 0;
let timer = 0;
const picked = new Map(); // the reader's choices by sentence, which outlive an edit elsewhere
const requests = new Map(); // the latest to each path

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const direction = () => directions[$("direction").selectedIndex];
const percent = (option) => `${Math.round(100 * option.confidence)}%`;
const chosen = ({ source, options }) =>
  options.find(({ text }) => text === picked.get(source)) ?? options[0];
const translation = () => parts.map((part) => chosen(part)?.text ?? part.source).join("");

function showError(message) {
  $("error").textContent = message;
  $("error").hidden = !message;
}

// The answer, null after an error, or undefined if a later request has taken this one's place.
async function ask(path, fields) {
  requests.get(path)?.abort();
  const request = new AbortController();
  requests.set(path, request);
  showError("");
  try {
    const [source, target] = direction().map(({ code }) => code);
    const response = await fetch(path, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ ...fields, source, target, api_key: $("key").value }),
      signal: request.signal,
    });
    const answer = await response.json();
    if (response.ok) return answer;
    showError(answer.error);
  } catch {
    if (request.signal.aborted) return undefined;
    showError("The server did not answer. Press Ctrl+Enter to try again.");
  }
  return null;
}

async function translate() {
  clearTimeout(timer);
  requests.forEach((request) => request.abort());
  const q = $("source").value;
  $("target").ariaBusy = "true";
  $("status").textContent = "Translating…";
  showError("");
  const answer = q.trim() ? await ask("frontend/sentences", { q }) : [];
  if (answer === undefined) return;
  parts = answer ?? [];
  $("target").ariaBusy = "false";
  $("target").replaceChildren(...parts.map(drawPart));
  $("copy").disabled = !parts.length;
  const sentences = parts.filter(chosen);
  select(sentences.find(({ source }) => source === current?.source) ?? sentences[0]);
}

function drawPart(part) {
  if (!chosen(part)) return part.source;
  part.element = make("span", { className: "sentence", role: "button" });
  part.element.addEventListener("focus", () => select(part));
  part.element.addEventListener("click", () => $("details").scrollIntoView({ block: "nearest" }));
  part.element.addEventListener("keydown", (event) => moveFrom(part, event));
  return part.element;
}

// The translation is one stop for Tab. Arrows move between sentences, and Enter to the options.
function moveFrom(part, event) {
  const sentences = parts.filter(chosen);
  const right = getComputedStyle($("target")).direction === "rtl" ? -1 : 1;
  const step = { ArrowLeft: -right, ArrowRight: right, ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (step) sentences[sentences.indexOf(part) + step]?.element.focus();
  else if (["Enter", " "].includes(event.key)) $("options").querySelector("button").focus();
  else return;
  event.preventDefault();
}

function select(part) {
  current = part;
  hideFigure();
  $("details").hidden = !part;
  $("sentence").textContent = part?.source ?? "";
  $("options").replaceChildren(...(part?.options ?? []).map(drawOption));
  showChoices();
}

function drawOption(option) {
  const text = make("span", { dir: $("target").dir, lang: $("target").lang }, option.text);
  const button = make("button", {}, text, make("small", { title: "Confidence" }, percent(option)));
  button.addEventListener("click", () => {
    picked.set(current.source, option.text);
    hideFigure();
    showChoices();
  });
  button.addEventListener("keydown", ({ key }) => key === "Escape" && current.element.focus());
  return button;
}

function showChoices() {
  const sentences = parts.filter(chosen);
  for (const part of sentences) {
    const option = chosen(part);
    // Replacing equal text would end a selection that the reader is making.
    if (part.element.textContent !== option.text) part.element.textContent = option.text;
    part.element.classList.toggle("doubtful", option.doubtful);
    part.element.title = `${option.doubtful ? "Doubtful. " : ""}Confidence ${percent(option)}`;
    part.element.tabIndex = part === current ? 0 : -1;
    part.element.ariaCurrent = String(part === current);
  }
  [...$("options").children].forEach((button, index) => {
    button.ariaPressed = String(current.options[index] === chosen(current));
  });
  const doubts = sentences.filter((part) => chosen(part).doubtful).length;
  const notes = [
    doubts && `${doubts} doubtful ${doubts > 1 ? "sentences are" : "sentence is"} underlined.`,
    sentences.length > 1 && "Choose a sentence for its alternatives.",
  ];
  $("status").textContent = notes.filter(Boolean).join(" ");
}

function hideFigure() {
  requests.get("frontend/figure")?.abort();
  $("figure").hidden = true;
  $("explain").ariaExpanded = "false";
}

async function toggleFigure() {
  if (!$("figure").hidden) return hideFigure();
  const fields = { q: current.source, translation: chosen(current).text };
  const answer = await ask("frontend/figure", fields);
  if (!answer) return;
  // A new frame, since loading into the old one would add to the browser's history.
  const frame = Object.assign($("figure").cloneNode(), { srcdoc: answer.page, hidden: false });
  $("figure").replaceWith(frame);
  frame.scrollIntoView({ block: "nearest" });
  $("explain").ariaExpanded = "true";
}

async function copy() {
  try {
    await navigator.clipboard.writeText(translation());
  } catch {
    // Over plain HTTP from another machine, browsers offer only the older way.
    const box = make("textarea", { value: translation(), readOnly: true });
    $("copy").after(box);
    box.select();
    const copied = document.execCommand("copy");
    box.remove();
    $("copy").focus();
    if (!copied) return showError("The browser would not copy. Select the text and copy it.");
  }
  $("status").textContent = "Copied.";
}

function opposite() {
  const [source, target] = direction();
  return directions.findIndex((pair) => pair[0] === target && pair[1] === source);
}

function changeDirection() {
  const [source, target] = direction();
  $("source-name").textContent = source.name;
  $("target-name").textContent = target.name;
  $("source").lang = $("sentence").lang = source.code;
  Object.assign($("target"), { lang: target.code, dir: target.direction });
  $("swap").hidden = opposite() < 0;
  picked.clear();
  translate();
}

function swap() {
  if (parts.length) $("source").value = translation();
  $("direction").selectedIndex = opposite();
  changeDirection();
}

function translateSoon() {
  clearTimeout(timer);
  timer = setTimeout(translate, typingPause);
}

const [languages, settings] = await Promise.all(
  ["languages", "frontend/settings"].map(async (path) => (await fetch(path)).json()),
);
directions = languages.flatMap((source) =>
  source.targets.map((code) => [source, languages.find((target) => target.code === code)]),
);
typingPause = settings.frontendTimeout;
$("key").hidden = !settings.keyRequired;
$("direction").append(
  ...directions.map(([source, target]) => {
    const { source: from, target: to } = settings.language;
    const selected = source.code === from.code && target.code === to.code;
    return make("option", { selected }, `${source.name} → ${target.name}`);
  }),
);
$("direction").addEventListener("change", changeDirection);
$("swap").addEventListener("click", swap);
$("key").addEventListener("input", translateSoon);
$("source").addEventListener("input", translateSoon);
$("source").addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) translate();
});
$("copy").addEventListener("click", copy);
$("explain").addEventListener("click", toggleFigure);
changeDirection();
