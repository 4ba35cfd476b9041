/*
 * Reads /proc/PID/maps of many processes, on a thread that can be left behind. The read takes a lock of the process,
 * which one that is stuck on a stalled mount may hold for ever.
 */
#pragma once

#include "format/scope.h"

struct maps_reader;

/** Keeps a reference to @pids (pid_t). */
struct maps_reader *maps_reader_create(GArray *pids);
void maps_reader_destroy(struct maps_reader *reader);
DEFINE_OWNED(maps_reader)

/** The text for the next of the pids: empty if it is gone, NULL if it took longer than @patience_ms. */
char *maps_reader_next(struct maps_reader *reader, unsigned patience_ms);
