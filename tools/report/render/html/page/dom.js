// @ts-check
// Building elements. Strings only ever become text nodes, so a name cannot turn into markup.

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** @param {string} text perfrt's own words, in which commands stand between backticks. */
function withCode(text) {
  return text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? element("code", "command", part) : part));
}

/** @param {string[]} sentences Empty ones are left out. */
function caption(...sentences) {
  return element("p", "caption", ...withCode(sentences.filter(Boolean).join(" ")));
}

/**
 * @param {string} label
 * @param {() => void} act
 */
function button(label, act) {
  const made = element("button", "", label);
  made.addEventListener("click", act);
  return made;
}

/**
 * @param {string} label
 * @param {string[]} options
 * @param {() => void} changed
 */
function chooser(label, options, changed) {
  const select = element("select");
  for (const option of options) select.append(element("option", "", option));
  select.setAttribute("aria-label", label);
  select.addEventListener("change", changed);
  return select;
}

/**
 * Calls `changed` when the element's width is no longer `pixels`, or what it was at the last call.
 * @param {HTMLElement} target
 * @param {number} pixels
 * @param {(pixels: number) => void} changed
 */
function onWidth(target, pixels, changed) {
  new ResizeObserver(() => {
    if (!target.clientWidth || target.clientWidth === pixels) return;
    pixels = target.clientWidth;
    requestAnimationFrame(() => changed(pixels));
  }).observe(target);
}

/**
 * @template {HTMLElement} E
 * @param {E} target
 * @param {number} hue
 */
function tinted(target, hue) {
  target.style.setProperty("--hue", String(hue));
  return target;
}

/**
 * It has ten steps, as text would be hard to read on some of the colours between them.
 * @param {HTMLElement} target
 * @param {number} share From 0 for the coldest colour to 1 for the hottest.
 */
function heat(target, share) {
  target.classList.add("warm");
  target.style.setProperty("--step", String(Math.round(10 * Math.min(1, Math.max(0, share)))));
}

/**
 * @param {string} cold
 * @param {string} hot
 */
function heatKey(cold, hot) {
  return element("span", "key", cold, element("i", "ramp"), hot);
}
