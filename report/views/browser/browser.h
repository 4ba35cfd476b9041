/* The table of `rep` on a terminal: of a recording, or of one that is being made. Also `rep annotate` there. */
#pragma once

#include "report/views/annotate/annotation.h"
#include "report/views/browser/live.h"
#include "report/views/table/report.h"

/** Whether standard output is a terminal that can be drawn on, with a keyboard. */
bool browser_is_usable(void);

/** What the browser needs of a profile, beside what @report does. */
struct profile_opts browser_needs(const struct report *report);

/** Both run until the user quits. @annotation is for the functions that the user annotates. */
bool browse_recording(struct inputs *inputs, const struct report *report, const struct annotation_opts *annotation,
		      GError **error);
bool browse_live(struct live *live, const struct report *report, const struct annotation_opts *annotation,
		 GError **error);

/** Annotate the one struct sampled_function in @functions, or those that the user chooses from several. */
bool browse_functions(struct snapshot *snapshot, const GArray *functions, const struct annotation_opts *annotation,
		      GError **error);
