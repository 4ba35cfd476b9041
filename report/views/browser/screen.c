#include "report/views/browser/screen.h"

#include "format/descriptor.h"
#include "report/output/output.h"

#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <term.h>
#include <termios.h>

#define ESCAPE_DELAY_MS 25

struct screen {
	SCREEN *terminal;
	FILE *keyboard;
	attr_t attributes[STYLE_COUNT];
	int real_stderr, held_fd;
	off_t taken_size;
	bool is_exiting;
};

static void choose_attributes(struct screen *screen)
{
	static const struct {
		attr_t attribute;
		short colour;
	} styles[STYLE_COUNT] = {
		[STYLE_BAR] = { A_REVERSE },
		[STYLE_HEADING] = { A_BOLD },
		[STYLE_SELECTED] = { A_REVERSE | A_BOLD, COLOR_CYAN },
		[STYLE_HOT] = { 0, COLOR_RED },
		[STYLE_WARM] = { 0, COLOR_GREEN },
		[STYLE_SOURCE] = { A_BOLD },
	};
	bool colour = colour_is_wanted() && has_colors() && start_color() == OK && use_default_colors() == OK;

	for (enum style style = 0; style < STYLE_COUNT; style++) {
		screen->attributes[style] = styles[style].attribute;
		if (colour && styles[style].colour && init_pair((short)style, styles[style].colour, -1) == OK)
			screen->attributes[style] |= COLOR_PAIR(style);
	}
}

static void hold_messages(struct screen *screen)
{
	screen->held_fd = memfd_create("messages", MFD_CLOEXEC);
	if (screen->held_fd < 0)
		return;
	screen->real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	dup2(screen->held_fd, STDERR_FILENO);
}

static GString *read_messages(const struct screen *screen, off_t from)
{
	GString *text = g_string_new(NULL);
	char block[4096];

	for (ssize_t size; (size = pread(screen->held_fd, block, sizeof(block), from + (off_t)text->len)) > 0;)
		g_string_append_len(text, block, size);
	return text;
}

static void release_messages(struct screen *screen)
{
	g_autoptr(GString) text = read_messages(screen, 0);

	if (screen->real_stderr >= 0 && dup2(screen->real_stderr, STDERR_FILENO) >= 0)
		write_all(STDERR_FILENO, text->str, text->len);
	clear_fd(&screen->real_stderr);
	clear_fd(&screen->held_fd);
}

char *screen_take_message(struct screen *screen)
{
	g_autoptr(GString) text = read_messages(screen, screen->taken_size);
	char *end = strrchr(text->str, '\n');

	if (!end)
		return NULL;
	screen->taken_size += end + 1 - text->str;
	*end = '\0';

	const char *start = strrchr(text->str, '\n');

	return g_utf8_make_valid(start ? start + 1 : text->str, -1);
}

/* As a signal, Ctrl-C would also hit the recorder, and lose the messages that are held. Ctrl-Z still suspends. */
static void read_interrupt_as_key(void)
{
	struct termios modes;

	if (tcgetattr(STDOUT_FILENO, &modes) < 0)
		return;
	modes.c_cc[VINTR] = _POSIX_VDISABLE;
	tcsetattr(STDOUT_FILENO, TCSANOW, &modes);
	def_prog_mode();
}

bool screen_is_available(void)
{
	AUTO_CLOSE int keyboard = open("/dev/tty", O_RDONLY | O_CLOEXEC);
	int cause;

	if (!isatty(STDOUT_FILENO) || (keyboard < 0 && !isatty(STDIN_FILENO)) ||
	    setupterm(NULL, STDOUT_FILENO, &cause) != OK)
		return false;

	bool can_move_cursor = tigetstr("cup") != NULL;

	del_curterm(cur_term);
	return can_move_cursor;
}

struct screen *screen_create(GError **error)
{
	OWNED(screen) screen = g_new0(struct screen, 1);

	screen->real_stderr = screen->held_fd = -1;
	screen->keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!screen->keyboard) {
		fail_errno(error, "cannot read keys (--stdio prints instead)");
		return NULL;
	}
	setlocale(LC_CTYPE, "");
	screen->terminal = newterm(NULL, stdout, screen->keyboard);
	if (!screen->terminal) {
		fail(error, "cannot draw on a terminal of type '%s' (--stdio prints instead)", g_getenv("TERM") ?: "");
		return NULL;
	}
	cbreak();
	read_interrupt_as_key();
	noecho();
	curs_set(0);
	keypad(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	choose_attributes(screen);
	hold_messages(screen);
	return g_steal_pointer(&screen);
}

void screen_destroy(struct screen *screen)
{
	if (!screen)
		return;
	if (screen->terminal) {
		endwin();
		delscreen(screen->terminal);
	}
	release_messages(screen);
	if (screen->keyboard && screen->keyboard != stdin)
		fclose(screen->keyboard);
	g_free(screen);
}

void screen_exit(struct screen *screen)
{
	screen_destroy(screen);
	_exit(EXIT_SUCCESS);
}

int screen_key(struct screen *screen, int wait_ms)
{
	timeout(wait_ms);

	int key = screen->is_exiting ? KEY_NONE : getch();

	screen->is_exiting |= key == KEY_CONTROL('C') || (key == KEY_NONE && !isatty(fileno(screen->keyboard)));
	if (screen->is_exiting)
		return KEY_EXIT;
	if (key == KEY_CONTROL('L'))
		clearok(curscr, TRUE);
	if (key == KEY_ENTER || key == '\r')
		return KEY_RETURN;
	return key == '\b' || key == 0x7f ? KEY_BACKSPACE : key;
}

void screen_line(const struct screen *screen, int y, enum style style, const char *text, int skipped)
{
	if (y < 0 || y >= LINES)
		return;
	attrset(screen->attributes[style]);
	mvhline(y, 0, ' ', COLS);
	for (int x = -skipped; *text; text = g_utf8_next_char(text)) {
		wchar_t character = (wchar_t)g_utf8_get_char(text);

		if (wcwidth(character) < 0)
			character = '?'; /* not in the locale's character set */
		if (x + wcwidth(character) > COLS)
			break;
		if (x >= 0)
			mvaddnwstr(y, x, &character, 1);
		x += wcwidth(character);
	}
}

void screen_status(const struct screen *screen, const char *text)
{
	screen_line(screen, LINES - 1, STYLE_BAR, text, 0);
}

enum style style_of_percent(double percent)
{
	return percent >= HOT_PERCENT ? STYLE_HOT : percent >= WARM_PERCENT ? STYLE_WARM : STYLE_PLAIN;
}
