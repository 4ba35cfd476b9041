// Scenarios for tests/command/flame.bats, which makes the ./flame.html of each. Screenshots are left beside it.
import assert from "node:assert/strict";
import { Chromium } from "./chromium.mjs";

const ROW_HEIGHT = 19;
const browser = await Chromium.start();

const expectText = async (id, pattern) => assert.match(await browser.text(id), pattern);
const rowMiddle = (depth) => (depth + 0.5) * ROW_HEIGHT;

/** Red, green and blue near the top of a box, where there is no text. */
const colourAt = (across, depth) =>
	browser.evaluate(`(() => {
		const canvas = document.getElementById("boxes");
		return [...canvas.getContext("2d").getImageData(canvas.width * ${across}, ${depth * ROW_HEIGHT + 3}, 1, 1).data];
	})()`);

async function expectUnderPointer(across, depth, pattern) {
	await browser.mouse("Moved", "boxes", across, rowMiddle(depth));
	await expectText("tip", pattern);
}

async function zooms() {
	await expectText("summary", /^1 s of cpu-clock.* 1,000 samples$/);
	await browser.press("ArrowDown", "ArrowDown", "ArrowDown");
	await expectText("status", /^serve .* 70.00%, 700 ms, self 10.00% .* JIT/);
	await browser.press("ArrowDown", "ArrowRight", "Enter");
	await expectUnderPointer(0.99, 5, /^compress\n20.00%/);
	await browser.press("Backspace");
	await expectUnderPointer(0.5, 4, /^parse/);
	await browser.press("Escape");
	await expectUnderPointer(0.9, 1, /^worker\n30.00%/);
	await browser.mouse("Pressed", "boxes", 0.9, rowMiddle(2));
	await browser.mouse("Released", "boxes", 0.9, rowMiddle(2));
	await expectUnderPointer(0.01, 3, /^archive/);
	await browser.press("0");
}

async function searches() {
	const plain = await colourAt(0.9, 4);
	await browser.press("/", ..."COMPR", "Enter");
	await expectText("matched", /^50.00%/);
	await expectText("status", /^compress .* 30.00%/);
	await browser.press("n");
	await expectText("status", /^compress .* 20.00%/);
	assert.notDeepEqual(await colourAt(0.9, 4), plain);
	// A stack with two matches counts once.
	await browser.press("Escape", "/", ..."/^(main|parse)$/");
	await expectText("matched", /^70.00%/);
	await browser.press("Escape");
	await expectText("matched", /^$/);
}

async function inverts() {
	await browser.press("i");
	await expectUnderPointer(0.25, 1, /^compress\n50.00%/);
	await expectUnderPointer(0.25, 2, /^archive\n30.00%/);
	await expectUnderPointer(0.45, 2, /^reply\n20.00%/);
	await expectUnderPointer(0.45, 5, /^server\n20.00%/);
	await browser.press("i");
}

async function filters() {
	await browser.press("t", "ArrowDown", "ArrowDown", "Enter");
	await expectText("summary", /^300 ms/);
	await expectUnderPointer(0.01, 1, /^worker\n100.00%/);
	await browser.press("0", "r", "ArrowRight", "Shift+ArrowRight");
	await expectUnderPointer(0.99, 4, /^parse\n100.00%/);
	await browser.press("Escape", "Enter");
	await expectText("summary", /^1 s/);
	await browser.mouse("Pressed", "strip", 0.4, 10);
	await browser.mouse("Moved", "strip", 0.48, 10);
	await browser.mouse("Released", "strip", 0.48, 10);
	await expectUnderPointer(0.99, 4, /^reply\n100.00%/);
	await browser.press("0");
}

async function followsTheTheme() {
	const background = () => browser.evaluate("getComputedStyle(document.body).backgroundColor");
	await browser.prefer("light");
	assert.equal(await background(), "rgb(255, 255, 255)");
	const [lightRed] = await colourAt(0.1, 3);
	await browser.screenshot("light.png");
	await browser.prefer("dark");
	assert.equal(await background(), "rgb(20, 23, 28)");
	assert.ok((await colourAt(0.1, 3))[0] < lightRed);
	await browser.screenshot("dark.png");
	await browser.press("d", "?");
	assert.equal(await background(), "rgb(255, 255, 255)");
	assert.ok(await browser.evaluate("document.getElementById('help').open"));
}

const scenarios = {
	async controls() {
		for (const step of [zooms, searches, inverts, filters, followsTheTheme]) await step();
	},

	async hostile() {
		await expectText("title", /^<i>\.data$/);
		await expectText("threads", /<b>&"x/);
		await expectUnderPointer(0.1, 2, /^<\/script><script>alert\(1\)<\/script>\n/);
		await expectUnderPointer(0.2, 2, /^<img src=x onerror=alert\(2\)>\n/);
		await expectUnderPointer(0.6, 2, /^"\\ \\x1b\[31m%s%n\\xff\n/);
		await expectUnderPointer(0.9, 2, /^@DATA@ 日本語\n/);
		await browser.press("ArrowDown", "ArrowDown", "ArrowRight");
		await expectText("status", /^<img/);
		assert.equal(await browser.evaluate("document.querySelectorAll('img, b, i, script').length"), 2);
	},

	async difference() {
		await expectText("summary", /^1 s → 900 ms/);
		await expectUnderPointer(0.1, 3, /^parse\n400 ms → 800 ms \(\+100.00%\)/);
		const [more, less] = [await colourAt(0.1, 3), await colourAt(0.95, 3)];
		assert.ok(more[0] > more[2] && less[0] < less[2]);
		await browser.press("w");
		await expectUnderPointer(0.9, 2, /^archive\n300 ms → 0 ns \(-100.00%\)/);
	},

	async large() {
		await expectText("summary", /300,000 samples/);
		await browser.press("/", ..."/^d3$/", "Enter");
		await expectText("matched", /^10.00%/);
		await browser.press("i");
		await expectUnderPointer(0.05, 1, /^d0\n10.00%/);
		await browser.press("t", "ArrowDown", "Enter");
		await expectText("summary", /^75 s/);
	},
};

try {
	await browser.open("flame.html");
	await scenarios[process.argv[2]]();
	assert.deepEqual(browser.faults, []);
} finally {
	await browser.close();
}
