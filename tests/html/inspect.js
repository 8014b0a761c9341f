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
