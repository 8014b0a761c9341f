// What the steps of browser.mjs use to read and work the page as a user does.

const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((found) => found.textContent);

// A heading is its name and what stands under it, such as "Calls sum".
const heading = (section, name) => all(`#${section} th`).find((th) =>
  [...th.querySelectorAll("span, small")].map((part) => part.textContent).join(" ").trim() === name);

const column = (section, name) => texts(`#${section} td:nth-child(${heading(section, name).cellIndex + 1})`);

const sort = (section, name) => heading(section, name).querySelector("button").click();

function choose(selector, text) {
  const control = document.querySelector(selector);
  control.value = text;
  for (const type of ["input", "change"]) control.dispatchEvent(new Event(type));
}

function tipOf(selector) {
  document.querySelector(selector).dispatchEvent(new PointerEvent("pointermove"));
  return document.getElementById("tip").textContent;
}

function middleOf(target) {
  target.scrollIntoView({ block: "center" });
  const { x, y, width, height } = target.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}

// The widest of the flame graph's bars with that name, and the name of the one that has the focus.
const nameOfBar = (bar) => bar.ariaLabel.replace(/ [<>~≳]*[\d.,]+(%| .?s)$/, "");
const flameBar = (name) => all("#flame .flame button").filter((bar) => nameOfBar(bar) === name)
  .sort((a, b) => b.offsetWidth - a.offsetWidth)[0];
const focusedBar = () => nameOfBar(document.activeElement);

// After what a change of size sets off.
async function settled() {
  for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
}

const shownTip = () => (document.getElementById("tip").hidden ? null : document.getElementById("tip").textContent);

// Red, green and blue from 0 to 1, and opacity, of a colour as the browser has computed it.
function channels(colour) {
  const [red, green, blue, opacity = 1] = colour.match(/[\d.]+(e-\d+)?/g).map(Number);
  return [...[red, green, blue].map((part) => part / (colour.startsWith("rgb") ? 255 : 1)), opacity];
}

function contrast(one, other) {
  const [a, b] = [one, other].map((colour) => colour.slice(0, 3)
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4))
    .reduce((sum, part, i) => sum + part * [0.2126, 0.7152, 0.0722][i], 0));
  return (Math.max(a, b) + 0.05) / (Math.min(a, b) + 0.05);
}

// The colours that lie behind an element's text: one, or those of its stripes.
function groundsOf(target) {
  if (target.matches(".plot text")) {
    const { x, y } = middleOf(target);
    return [channels(getComputedStyle(document.elementsFromPoint(x, y).find((under) => under instanceof SVGPathElement)).fill)];
  }
  const { backgroundColor, backgroundImage } = getComputedStyle(target);
  const colours = (backgroundImage.startsWith("repeating") ? backgroundImage.match(/rgb\(.*?\)/g) : [backgroundColor]).map(channels);
  return colours[0][3] ? colours : groundsOf(target.parentElement);
}

// The texts under `selector` whose contrast with what lies behind them is below 4.5:1.
function faintTexts(selector) {
  const opacityOf = (one) => (one ? getComputedStyle(one).opacity * opacityOf(one.parentElement) : 1);
  return all(`:is(${selector}) *`).filter((one) => one.getClientRects().length &&
    (one.placeholder || [...one.childNodes].some((child) => child instanceof Text && child.data.trim()))).flatMap((one) => {
    const ink = channels(getComputedStyle(one, one.placeholder ? "::placeholder" : null)[one instanceof SVGElement ? "fill" : "color"]);
    const seen = (ground) => ink.map((part, i) => ground[i] + (part - ground[i]) * opacityOf(one));
    const least = Math.min(...groundsOf(one).map((ground) => contrast(seen(ground), ground)));
    return least >= 4.5 ? [] : `${one.textContent} ${least.toFixed(2)}`;
  });
}

// The figures in bars that show only in part.
const cutFigures = () => all(".flame small").filter((figure) => {
  const [own, bar] = [figure, figure.closest("button")].map((one) => one.getBoundingClientRect());
  return own.top < bar.bottom && own.right > bar.right;
}).map((figure) => figure.textContent);

// What can be read of a text that may be cut.
function legible(box) {
  const walker = document.createTreeWalker(box, NodeFilter.SHOW_TEXT), range = new Range();
  let text = "";
  for (let node; (node = walker.nextNode());) {
    const frame = (node.parentElement.closest(".cut > span") ?? box).getBoundingClientRect();
    for (let i = 0; i < node.length; i++) {
      range.setStart(node, i);
      range.setEnd(node, i + 1);
      const { left, right } = range.getBoundingClientRect();
      if (left >= frame.left - 1 && right <= frame.right + 1) text += node.data[i];
    }
  }
  return text;
}

// The fill of the communication matrix at a share of its height and width.
function matrixFill(down, across) {
  const picture = document.querySelector(".plot > svg");
  picture.scrollIntoView({ block: "center" });
  const { x, y, width } = picture.getBoundingClientRect();
  return document.elementsFromPoint(x + across * width, y + down * width)
    .find((under) => under.matches("path, rect.unknown, rect.partial"))?.classList[0] ?? "blank";
}
