/*
 * A recording's records with the machine kept in step, and each SAMPLE turned into the samples that it stands for:
 * one for each counter of a group that moved, with the user's frames joined on where the kernel deferred them or the
 * branch stack holds them.
 */
#pragma once

#include "common/machine/machine.h"
#include "format/reader.h"

struct samples;

/** Both arguments must outlive it. */
struct samples *samples_create(struct reader *reader, struct machine *machine);
void samples_destroy(struct samples *samples);

/** The next record, or NULL at the end. *@sample is NULL unless it is one. Both are valid until the next call. */
const struct record *samples_next(struct samples *samples, const struct sample **sample);
