/* Packs recordings with the binaries and debug files that their samples need, in the layout of perf's ~/.debug. */
#pragma once

#include "report/model/inputs.h"

/** Says which objects are not on this machine, and so not in the archive. */
bool archive_pack(struct inputs *inputs, int fd, GError **error);
