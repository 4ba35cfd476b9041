#include "report/views/browser/pane.h"

#include <stdint.h>

#define SIDEWAYS_STEP 8
#define SIDEWAYS_MAX 4096

void pane_draw(struct pane *pane, const struct screen *screen, const char *title, const char *heading,
	       pane_painter *paint, void *context)
{
	int first_y = heading ? 2 : 1;
	size_t height = MAX(LINES - first_y - 1, 1);
	g_autoptr(GString) text = g_string_new(NULL);

	pane->cursor = MIN(pane->cursor, MAX(pane->count, 1) - 1);
	pane->top = MIN(pane->top, MAX(pane->count, height) - height);
	pane->top = CLAMP(pane->top, MAX(pane->cursor + 1, height) - height, pane->cursor);
	erase();
	screen_line(screen, 0, STYLE_BAR, title, 0);
	if (heading)
		screen_line(screen, 1, STYLE_HEADING, heading, pane->skipped_columns);
	for (size_t index = pane->top; index < MIN(pane->count, pane->top + height); index++) {
		enum style style = paint(context, index, g_string_truncate(text, 0));

		screen_line(screen, first_y + (int)(index - pane->top), index == pane->cursor ? STYLE_SELECTED : style,
			    text->str, pane->skipped_columns);
	}
}

bool pane_move(struct pane *pane, int key)
{
	size_t page = MAX(LINES - 3, 1), last = MAX(pane->count, 1) - 1;

	switch (key) {
	case KEY_UP:
		pane->cursor -= pane->cursor > 0;
		return true;
	case KEY_DOWN:
		pane->cursor += pane->cursor < last;
		return true;
	case KEY_PPAGE:
		pane->cursor -= MIN(page, pane->cursor);
		pane->top -= MIN(page, pane->top);
		return true;
	case KEY_NPAGE:
	case ' ':
		pane->cursor = MIN(pane->cursor + page, last);
		pane->top += page;
		return true;
	case KEY_HOME:
		pane->cursor = 0;
		return true;
	case KEY_END:
		pane->cursor = last;
		return true;
	case '>':
		pane->skipped_columns = MIN(pane->skipped_columns + SIDEWAYS_STEP, SIDEWAYS_MAX);
		return true;
	case '<':
		pane->skipped_columns = MAX(pane->skipped_columns - SIDEWAYS_STEP, 0);
		return true;
	default:
		return false;
	}
}

static enum style paint_string(void *strings, size_t index, GString *text)
{
	g_string_printf(text, " %s", ((char **)strings)[index]);
	return STYLE_PLAIN;
}

/* Returns the first key that is not the pane's own. */
static int run_dialog(struct screen *screen, struct pane *pane, const char *title, char **strings, const char *hint)
{
	for (;;) {
		pane_draw(pane, screen, title, NULL, paint_string, strings);
		screen_status(screen, hint);

		int key = screen_key(screen, IDLE_MS);

		if (key != KEY_NONE && key != KEY_RESIZE && !pane_move(pane, key))
			return key;
	}
}

int dialog_choose(struct screen *screen, const char *title, const GPtrArray *choices, size_t first)
{
	struct pane pane = { .count = choices->len, .cursor = first };

	for (;;) {
		int key = run_dialog(screen, &pane, title, (char **)choices->pdata, "Enter chooses, Esc goes back");

		if (key == KEY_RETURN || key == KEY_RIGHT)
			return choices->len ? (int)pane.cursor : -1;
		if (key == KEY_ESCAPE || key == KEY_LEFT || key == 'q' || key == KEY_EXIT)
			return -1;
	}
}

void dialog_show(struct screen *screen, const char *title, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	run_dialog(screen, &(struct pane){ .count = g_strv_length(lines) }, title, lines,
		   "The arrows scroll, and any other key goes back");
}

char *dialog_ask(struct screen *screen, const char *question)
{
	g_autoptr(GString) answer = g_string_new(NULL);

	for (;;) {
		/* A character arrives a byte at a time. */
		g_autofree char *valid = g_utf8_make_valid(answer->str, -1);
		g_autofree char *line = g_strconcat(question, valid, "_", NULL);

		screen_status(screen, line);

		int key = screen_key(screen, IDLE_MS);

		if (key == KEY_RETURN)
			return g_steal_pointer(&valid);
		if (key == KEY_ESCAPE || key == KEY_EXIT)
			return NULL;
		if (key == KEY_BACKSPACE && answer->len)
			g_string_truncate(
				answer, (g_utf8_find_prev_char(answer->str, answer->str + answer->len) ?: answer->str) -
						answer->str);
		else if (key == KEY_CONTROL('U'))
			g_string_truncate(answer, 0);
		else if (key >= ' ' && key <= UINT8_MAX)
			g_string_append_c(answer, (char)key);
	}
}
