#include "common/cli/progress.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#define REDRAW_US (G_USEC_PER_SEC / 10)
#define ERASE_LINE "\r\033[K"

struct progress progress_begin(const char *what)
{
	int64_t first_us = isatty(STDERR_FILENO) ? g_get_monotonic_time() + G_USEC_PER_SEC : INT64_MAX;

	return (struct progress){ .what = what, .next_us = first_us };
}

void progress_update(struct progress *progress, uint64_t done, uint64_t total)
{
	int64_t now_us = g_get_monotonic_time();

	if (now_us < progress->next_us)
		return;
	progress->next_us = now_us + REDRAW_US;
	progress->shown = true;
	if (total)
		fprintf(stderr, ERASE_LINE "%s: %.0f%%", progress->what, 100.0 * MIN(done, total) / total);
	else
		fprintf(stderr, ERASE_LINE "%s: %" G_GUINT64_FORMAT, progress->what, done);
}

void progress_end(struct progress *progress)
{
	if (progress->shown)
		fputs(ERASE_LINE, stderr);
	progress->shown = false;
}
