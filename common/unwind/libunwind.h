/* libunwind in place of our own rules, for the host's architecture. Only what calls this links that library. */
#pragma once

#include "common/objects/finder.h"
#include "format/error.h"

struct stepper;

/** Fails if @arch, as in struct unwinder_opts, is not the host's. @finder must outlive it. */
struct stepper *libunwind_stepper_create(struct finder *finder, const char *arch, GError **error);
void stepper_destroy(struct stepper *stepper);
DEFINE_OWNED(stepper)
