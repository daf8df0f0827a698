// @ts-check
"use strict";

/**
 * @param {ParentNode} root
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function all(root, selector) {
  return Array.from(root.querySelectorAll(selector));
}

/** @param {HTMLElement} stepper */
function setUpStepper(stepper) {
  const steps = all(stepper, "[data-step]");
  const panels = all(stepper, "article");
  let current = 0;

  /** @param {number} wanted */
  function show(wanted) {
    current = Math.max(0, Math.min(panels.length - 1, wanted));
    panels.forEach((panel, index) => (panel.hidden = index !== current));
    steps.forEach((step, index) => step.setAttribute("aria-current", String(index === current)));
    for (const list of all(stepper, "ol")) {
      list.scrollTop = steps[current].offsetTop - list.clientHeight / 2;
    }
  }

  steps.forEach((step, index) => step.addEventListener("click", () => show(index)));
  for (const button of all(stepper, "[data-by]")) {
    button.addEventListener("click", () => show(current + Number(button.dataset.by)));
  }
  stepper.addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (by) {
      event.preventDefault();
      show(current + by);
    }
  });
  show(panels.length - 1);
}

/** @param {HTMLElement} graph */
function setUpGraph(graph) {
  /** @param {HTMLElement} node */
  function choose(node) {
    const edges = all(graph, `[data-from="${node.dataset.state}"]`);
    all(graph, ".chosen").forEach((element) => element.classList.remove("chosen"));
    [node, ...edges].forEach((element) => element.classList.add("chosen"));
    const [state, ...steps] = [node, ...edges].map((element) => all(element, "title")[0].textContent);
    all(graph, "pre")[0].textContent = [state, "", ...steps].join("\n");
  }

  for (const node of all(graph, ".node")) {
    node.addEventListener("click", () => choose(node));
    node.addEventListener("focus", () => choose(node));
  }
  for (const canvas of all(graph, ".canvas")) {
    canvas.scrollLeft = (canvas.scrollWidth - canvas.clientWidth) / 2;
  }
}

all(document, ".stepper").forEach(setUpStepper);
all(document, ".graph").forEach(setUpGraph);
