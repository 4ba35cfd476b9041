/* The one GError domain of both programs. A message is a lower-case clause that names the cause. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PROFILER_ERROR (profiler_error_quark())
GQuark profiler_error_quark(void);

/** Set @error, with code 0, and return false. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** Like fail(), but the code is errno, whose text is appended: "cannot open 'x': Permission denied". */
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
