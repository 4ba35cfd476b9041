/*
 * Has workers name what was hit, several objects at a time and within a budget. An object that crashes its worker or
 * outlasts the budget keeps its function names if they came, and otherwise has none.
 */
#pragma once

#include "common/symbols/embedded_writer.h"
#include "record/workers/hold.h"

struct naming_task {
	const struct object *object;
	struct hold *hold; /* NULL for the kernel's objects and our own vdso */
	GArray *hits;	   /* struct hit */
};

/** An array of struct naming_task that frees what they hold. */
GArray *naming_tasks_create(void);

struct namer;

struct namer *namer_create(enum symbol_detail detail, bool quiet);
void namer_destroy(struct namer *namer);

/* These three are for one thread at a time. */

/** Start to read the kernel's symbols for the kernel or module @object, now that it is there. */
void namer_prepare(struct namer *namer, const struct object *object);

/** Append to @section; if @hurried, only functions. Returns false if it was interrupted. */
bool namer_run(struct namer *namer, GArray *tasks, bool hurried, GByteArray *section);

/** From now on, the same ids mean other objects. */
void namer_forget_objects(struct namer *namer);

/* These are for any thread. */

/** Cut this run and all later ones short. */
void namer_interrupt(struct namer *namer);

/** In objects, of the present run. */
void namer_progress(struct namer *namer, uint64_t *done, uint64_t *total);
