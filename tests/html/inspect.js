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
const nameOfBar = (bar) => bar.ariaLabel.replace(/ [<>~]*[\d.]+(%| .?s)$/, "");
const flameBar = (name) => all(".flame button").filter((bar) => nameOfBar(bar) === name)
  .sort((a, b) => b.offsetWidth - a.offsetWidth)[0];
const focusedBar = () => nameOfBar(document.activeElement);

// The lowest contrast of any text under `selector` with what lies behind it.
function leastContrast(selector) {
  const luminance = (colour) => colour.match(/[\d.]+/g).slice(0, 3).map((part) => part / 255)
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4))
    .reduce((sum, part, i) => sum + part * [0.2126, 0.7152, 0.0722][i], 0);
  function ground(target) {
    if (target instanceof SVGTextElement) {
      const { x, y } = middleOf(target);
      return getComputedStyle(document.elementsFromPoint(x, y).find((under) => under instanceof SVGPathElement)).fill;
    }
    const colour = getComputedStyle(target).backgroundColor;
    return colour.startsWith("rgba") ? ground(target.parentElement) : colour;
  }
  const withText = all(`:is(${selector}) *`).filter((one) => one.getClientRects().length &&
    [...one.childNodes].some((child) => child instanceof Text && child.data.trim()));
  return Math.min(...withText.map((one) => {
    const [a, b] = [getComputedStyle(one)[one instanceof SVGElement ? "fill" : "color"], ground(one)].map(luminance);
    return (Math.max(a, b) + 0.05) / (Math.min(a, b) + 0.05);
  }));
}

// The fill of the communication matrix at a share of its height and width.
function matrixFill(down, across) {
  const picture = document.querySelector(".plot > svg");
  picture.scrollIntoView({ block: "center" });
  const { x, y, width } = picture.getBoundingClientRect();
  return document.elementsFromPoint(x + across * width, y + down * width)
    .find((under) => under.matches("path, rect.unknown, rect.partial"))?.classList[0] ?? "blank";
}
