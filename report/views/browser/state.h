/* What the parts of the browser share: browser.c shows it, and actions.c changes it. */
#pragma once

#include "report/views/browser/listing.h"
#include "report/views/browser/live.h"
#include "report/views/browser/outline.h"

struct browser {
	const struct report *report;
	struct screen *screen;
	struct listings *listings;
	struct live *live; /* NULL for a finished recording */
	bool is_frozen, has_quit;

	struct snapshot *snapshot; /* NULL until a live profile has its first */
	struct scope scope;
	struct sieve sieve;
	struct outline *outline; /* of those three */
	struct pane pane;
	char *notice; /* for the status line, until the next key */
};

/** Run @work on another thread. If it is slow, say so, keep the keys for later, and still let the user quit. */
void browser_work(struct browser *browser, void (*work)(void *browser));

/** Make the outline anew, from the snapshot and the scope. */
void browser_rebuild(struct browser *browser);

void browser_notify(struct browser *browser, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** Do what @key stands for. */
void browser_act(struct browser *browser, int key);
