/*
 * The terminal while the browser has it: a title, a body, a status line, and small dialogs. All text must be escaped.
 * What the program says on standard error meanwhile is held back, and printed when the screen is given up.
 */
#pragma once

#include "format/error.h"
#include "format/scope.h"

#define NCURSES_WIDECHAR 1
#include <ncurses.h>

#define KEY_NONE ERR
#define KEY_ESCAPE 27
#define KEY_RETURN '\n'
#define KEY_CONTROL(letter) ((letter)&0x1f)

enum style {
	STYLE_PLAIN,
	STYLE_BAR,
	STYLE_HEADING,
	STYLE_SELECTED,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_SOURCE,
	STYLE_COUNT
};

struct screen;

/** Whether standard output is a terminal that can be drawn on, with a keyboard. */
bool screen_is_available(void);

/** Keys come from the controlling terminal if standard input is something else, such as the recording. */
struct screen *screen_create(GError **error);
void screen_destroy(struct screen *screen);
DEFINE_OWNED(screen)

/**
 * The next key, or KEY_NONE after @wait_ms. Return and Backspace each have one code. After Ctrl-C, or once the
 * terminal has gone, it is always KEY_EXIT.
 */
int screen_key(struct screen *screen, int wait_ms);

/** Fill line @y with @text, less its first @skipped columns. */
void screen_line(const struct screen *screen, int y, enum style style, const char *text, int skipped);

/** Fill the last line. */
void screen_status(const struct screen *screen, const char *text);

/** For a share of the samples. */
enum style style_of_percent(double percent);

/** The last line on standard error since the call before, or NULL. */
char *screen_take_message(struct screen *screen);

/** Give up the terminal and exit at once, whatever other threads are doing. */
G_NORETURN void screen_exit(struct screen *screen);
