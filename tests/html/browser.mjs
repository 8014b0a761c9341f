// browser.mjs PAGE.html [STEP...]: opens a local file in headless Chromium, and prints
// {"results": [...], "errors": [...], "requests": [...]}. A step is one of
//   an expression, which is evaluated in the page and may use the functions of inspect.js
//   view WIDTH HEIGHT light|dark, which loads the page again
//   open FILE.html, which the next view loads
//   resize WIDTH HEIGHT, which does not load it again
//   media print|screen
//   press KEY, such as Enter or ArrowDown
//   tap EXPRESSION, which touches the element that it gives
//   screenshot FILE.png
//   pdf FILE.pdf, which prints on A4 with backgrounds off
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { pathToFileURL } from "node:url";

const [file, ...steps] = process.argv.slice(2);
let url = pathToFileURL(file).href;
const profile = mkdtempSync(`${tmpdir()}/chromium-`);
const browser = spawn("chromium", [
  "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--hide-scrollbars",
  "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
  "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe", `--user-data-dir=${profile}`,
  ...(process.getuid() === 0 ? ["--no-sandbox"] : []), "about:blank",
], { stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"] });

const results = [], errors = [], requests = [], waiting = new Map();
let log = "", unread = "", calls = 0, closing = false, sessionId;
browser.stderr.on("data", (text) => (log += text));
browser.on("exit", () => {
  if (!closing) throw new Error(`Chromium ended early:\n${log}`);
});

function receive({ id, method, params, result, error }) {
  if (error) throw new Error(JSON.stringify(error));
  waiting.get(id ?? method)?.(result);
  if (method === "Runtime.exceptionThrown") errors.push(params.exceptionDetails.exception?.description);
  if (method === "Runtime.consoleAPICalled") errors.push(params.args[0]?.value);
  if (method === "Log.entryAdded" && params.entry.level !== "verbose") errors.push(params.entry.text);
  if (method === "Network.requestWillBeSent" && params.request.url !== url) requests.push(params.request.url);
}

browser.stdio[4].setEncoding("utf8").on("data", (text) => {
  const messages = (unread + text).split("\0");
  unread = messages.pop();
  messages.map((message) => JSON.parse(message)).forEach(receive);
});

const arrival = (key) => new Promise((resolve) => waiting.set(key, resolve));

function call(method, params = {}) {
  browser.stdio[3].write(`${JSON.stringify({ id: ++calls, method, params, sessionId })}\0`);
  return arrival(calls);
}

async function evaluate(expression) {
  const { result, exceptionDetails } = await call("Runtime.evaluate",
    { expression, returnByValue: true, awaitPromise: true, allowUnsafeEvalBlockedByCSP: false });
  if (exceptionDetails) errors.push(result.description);
  return result.value;
}

const setSize = (width, height) =>
  call("Emulation.setDeviceMetricsOverride", { width: +width, height: +height, deviceScaleFactor: 1, mobile: false });

async function view(width, height, scheme) {
  await setSize(width, height);
  await call("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: scheme }] });
  await Promise.all([arrival("Page.loadEventFired"), call("Page.navigate", { url })]);
  await evaluate(readFileSync(new URL("inspect.js", import.meta.url), "utf8"));
}

async function press(key) {
  await call("Input.dispatchKeyEvent", { type: "keyDown", key, text: key === "Enter" ? "\r" : "" });
  await call("Input.dispatchKeyEvent", { type: "keyUp", key });
}

async function tap(expression) {
  await call("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [await evaluate(`middleOf(${expression})`)] });
  await evaluate("void (window.clicked = new Promise((resolve) => addEventListener('click', () => resolve())))");
  await call("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await evaluate("clicked");
}

const { targetId } = await call("Target.createTarget", { url: "about:blank" });
({ sessionId } = await call("Target.attachToTarget", { targetId, flatten: true }));
for (const domain of ["Page", "Runtime", "Log", "Network"]) await call(`${domain}.enable`);
await call("Emulation.setFocusEmulationEnabled", { enabled: true });
if (!steps[0]?.startsWith("view ")) await view(1280, 900, "light");
for (const step of steps) {
  const [verb, ...words] = step.split(" ");
  if (verb === "view") await view(...words);
  else if (verb === "open") url = pathToFileURL(words.join(" ")).href;
  else if (verb === "resize") await setSize(...words).then(() => evaluate("settled()"));
  else if (verb === "pdf")
    writeFileSync(words.join(" "), (await call("Page.printToPDF", { paperWidth: 8.27, paperHeight: 11.69 })).data, "base64");
  else if (verb === "media") await call("Emulation.setEmulatedMedia", { media: words[0] });
  else if (verb === "press") await press(words[0]);
  else if (verb === "tap") await tap(words.join(" "));
  else if (verb === "screenshot") writeFileSync(words.join(" "), (await call("Page.captureScreenshot")).data, "base64");
  else results.push(await evaluate(step));
}
console.log(JSON.stringify({ results, errors, requests }));

closing = true;
sessionId = undefined;
call("Browser.close");
await once(browser, "exit");
rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
