// Drives a headless Chromium through the DevTools protocol on a pipe, so that no socket is opened.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const FLAGS = [
	"--headless",
	"--disable-gpu",
	"--disable-quic",
	"--disable-dev-shm-usage",
	"--no-first-run",
	"--disable-background-networking",
	"--disable-component-update",
	"--disable-sync",
	"--host-resolver-rules=MAP * ~NOTFOUND",
	"--remote-debugging-pipe",
	...(process.getuid() === 0 ? ["--no-sandbox"] : []),
];
const SHIFT = 8;

export class Chromium {
	/** Exceptions, console output, dialogs and requests for anything but the page. */
	faults = [];
	#waiting = new Map();
	#lastId = 0;
	#session;
	#process;
	#url;

	static async start(width = 1200, height = 640) {
		const browser = new Chromium();
		const { targetId } = await browser.send("Target.createTarget", { url: "about:blank" });
		browser.#session = (await browser.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
		for (const domain of ["Page", "Runtime", "Network", "Log"]) await browser.send(`${domain}.enable`);
		await browser.send("Emulation.setFocusEmulationEnabled", { enabled: true });
		await browser.resize(width, height);
		return browser;
	}

	constructor() {
		this.#process = spawn("chromium", [...FLAGS, `--user-data-dir=${resolve(mkdtempSync("chromium-"))}`], {
			stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
		});
		let pending = "";
		this.#process.stdio[4].setEncoding("utf8").on("data", (text) => {
			const messages = (pending + text).split("\0");
			pending = messages.pop();
			for (const message of messages) this.#receive(JSON.parse(message));
		});
	}

	#receive({ id, method, params, result, error }) {
		const waiter = this.#waiting.get(id ?? method);
		this.#waiting.delete(id ?? method);
		if (error) waiter?.reject(new Error(error.message));
		else waiter?.resolve(result);

		const isOtherRequest = method === "Network.requestWillBeSent" && params.request.url !== this.#url;
		const isError = method === "Log.entryAdded" && params.entry.level === "error";
		if (isOtherRequest || isError || /exceptionThrown|consoleAPICalled|DialogOpening/.test(method))
			this.faults.push(JSON.stringify(params));
		if (method === "Page.javascriptDialogOpening") this.send("Page.handleJavaScriptDialog", { accept: false });
	}

	#answerTo(key) {
		return new Promise((resolve, reject) => this.#waiting.set(key, { resolve, reject }));
	}

	send(method, params = {}) {
		const id = ++this.#lastId;
		this.#process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.#session })}\0`);
		return this.#answerTo(id);
	}

	async open(path) {
		const loaded = this.#answerTo("Page.loadEventFired");
		this.#url = pathToFileURL(path).href;
		await this.send("Page.navigate", { url: this.#url });
		await loaded;
	}

	/** The value of an expression, once what is due has been painted. */
	async evaluate(expression) {
		const { result, exceptionDetails } = await this.send("Runtime.evaluate", {
			expression: `new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame)).then(() => ${expression})`,
			awaitPromise: true,
			returnByValue: true,
		});
		if (exceptionDetails) throw new Error(result.description);
		return result.value;
	}

	text(id) {
		return this.evaluate(`document.getElementById("${id}").textContent`);
	}

	async press(...keys) {
		for (const spelled of keys) {
			const key = spelled.replace("Shift+", "");
			const event = { key, modifiers: key === spelled ? 0 : SHIFT, windowsVirtualKeyCode: { ArrowDown: 40 }[key] };
			await this.send("Input.dispatchKeyEvent", { ...event, type: "keyDown", text: key.length === 1 ? key : "" });
			await this.send("Input.dispatchKeyEvent", { ...event, type: "keyUp" });
		}
	}

	/** @param type Moved, Pressed or Released, at a fraction of the element's width and some pixels under its top */
	async mouse(type, id, across, down) {
		const { x, y, width } = await this.evaluate(`document.getElementById("${id}").getBoundingClientRect().toJSON()`);
		const place = { x: x + across * width, y: y + down };
		await this.send("Input.dispatchMouseEvent", { type: `mouse${type}`, ...place, button: "left", clickCount: 1 });
	}

	resize(width, height) {
		return this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
	}

	prefer(scheme) {
		return this.send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: scheme }] });
	}

	async screenshot(path) {
		await this.evaluate("0");
		writeFileSync(path, Buffer.from((await this.send("Page.captureScreenshot")).data, "base64"));
	}

	async close() {
		this.#session = undefined;
		this.send("Browser.close");
		await once(this.#process, "exit");
	}
}
