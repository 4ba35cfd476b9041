/*
 * The records of the kernel's modules: those that are there, and those that come or go.
 *
 * The kernel writes no such records, so the list of modules is compared with the last one in every round, and at once
 * when the kernel announces a change. A new module is dated back to the last time that it was seen missing.
 */
#pragma once

#include "format/record.h"
#include "format/scope.h"

#include <time.h>

struct module_watch;

/**
 * NULL if the kernel has no modules. Records get @stamp, with time 0 for the modules that are there already and a time
 * on @clock for changes. @header must outlive it.
 */
struct module_watch *module_watch_create(const struct header *header, const struct stamp *stamp, clockid_t clock);
void module_watch_destroy(struct module_watch *watch);
DEFINE_OWNED(module_watch)

/**
 * The records since the last call, or NULL if there are none or @watch is NULL. Call it once after creation, and then
 * before the end of each round: no record is older than the call before.
 */
GBytes *module_watch_collect(struct module_watch *watch);
