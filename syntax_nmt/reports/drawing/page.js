"use strict";

function all(parent, selector) {
  return [...parent.querySelectorAll(selector)];
}

// Shade the source's words and the tree by the attention of one output word.
function choose(section, index) {
  const buttons = all(section, ".target button");
  const { words, nodes, summary } = buttons[index].dataset;
  buttons.forEach((button, at) => button.setAttribute("aria-pressed", at === index));
  all(section, ".row").forEach((row, at) => {
    row.setAttribute("font-weight", at === index ? "bold" : "normal");
  });
  const overWords = new Map(JSON.parse(words));
  all(section, ".source span").forEach((span, at) => {
    span.style.background = `rgba(47, 127, 209, ${0.8 * (overWords.get(at) ?? 0)})`;
  });
  const overNodes = new Map(JSON.parse(nodes));
  const strongest = Math.max(0.001, ...overNodes.values());
  all(section, ".node rect").forEach((box, at) => {
    box.setAttribute("fill-opacity", (overNodes.get(at) ?? 0) / strongest);
  });
  section.querySelector(".summary").textContent = summary;
}

// In a picture larger than its frame, bring the node that a word attends to most into sight.
function reveal(section, button) {
  const [strongest] = JSON.parse(button.dataset.nodes);
  if (!strongest) return;
  const frame = section.querySelector(".picture");
  const box = all(section, ".node rect")[strongest[0]].getBoundingClientRect();
  const seen = frame.getBoundingClientRect();
  if (box.left < seen.left || box.right > seen.right) {
    frame.scrollLeft += box.left - (seen.left + seen.right) / 2;
  }
  if (box.top < seen.top || box.bottom > seen.bottom) {
    frame.scrollTop += box.top - (seen.top + seen.bottom) / 2;
  }
}

function followAttention(section, buttons) {
  buttons.forEach((button, index) => {
    for (const event of ["mouseover", "focus", "click"]) {
      button.addEventListener(event, () => {
        choose(section, index);
        reveal(section, button);
      });
    }
    button.addEventListener("keydown", ({ key }) => {
      buttons[index + { ArrowLeft: -1, ArrowRight: 1 }[key]]?.focus();
    });
    if (button.getAttribute("aria-pressed") === "true") choose(section, index);
  });
  all(section, ".row").forEach((row, index) => {
    row.addEventListener("mouseover", () => choose(section, index));
  });
}

function followPartners(section) {
  section.addEventListener("mouseover", ({ target }) => {
    const name = target.closest("[data-name]")?.dataset.name;
    for (const part of all(section, "[data-name]")) {
      part.classList.toggle("partner", part.dataset.name === name);
    }
  });
}

for (const section of all(document, "section")) {
  const buttons = all(section, ".target button");
  if (buttons.length) followAttention(section, buttons);
  else followPartners(section);
}
document.getElementById("fit").addEventListener("change", ({ target }) => {
  document.body.classList.toggle("fit", target.checked);
});
