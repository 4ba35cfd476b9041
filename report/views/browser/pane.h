/* A list that fills the screen between a title and the status line, and the dialogs that are made of one. */
#pragma once

#include "report/views/browser/screen.h"

#define IDLE_MS 100 /* how long to wait for a key before looking at other things */

/** Append the text of line @index to @text. */
typedef enum style pane_painter(void *context, size_t index, GString *text);

/** All zero is at the top left. */
struct pane {
	size_t count, cursor, top;
	int skipped_columns;
};

/** @heading may be NULL. Only the lines that show are painted. */
void pane_draw(struct pane *pane, const struct screen *screen, const char *title, const char *heading,
	       pane_painter *paint, void *context);

/** Whether @key was one that moves the cursor or scrolls sideways. */
bool pane_move(struct pane *pane, int key);

/** Let the user choose one of @choices (char *), starting at @first. Returns its index, or -1. */
int dialog_choose(struct screen *screen, const char *title, const GPtrArray *choices, size_t first);

/** Show the lines of @text until a key that does not scroll. */
void dialog_show(struct screen *screen, const char *title, const char *text);

/** Read a line on the status line. Returns NULL if the user backs out. */
char *dialog_ask(struct screen *screen, const char *question);
