/* libunwind in place of our own rules, for the host's architecture. Only what calls this links that library. */
#pragma once

#include "common/objects/finder.h"
#include "format/error.h"

struct stepper;

/** Fails if the recording's @elf_machine is not the host's. @finder must outlive it. */
struct stepper *libunwind_stepper_create(struct finder *finder, unsigned elf_machine, GError **error);
void stepper_destroy(struct stepper *stepper);
DEFINE_OWNED(stepper)
