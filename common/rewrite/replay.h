/* The records that bring a new file up to a machine's present state, so that each file of a series stands alone. */
#pragma once

#include "common/machine/machine.h"
#include "format/writer.h"

struct replay;

struct replay *replay_create(void);
void replay_destroy(struct replay *replay);

/** Show it each record that is no sample. It keeps the few that the machine cannot give back. */
void replay_note(struct replay *replay, const struct record *record);

void replay_write(const struct replay *replay, struct machine *machine, const struct header *header,
		  struct writer *writer);
