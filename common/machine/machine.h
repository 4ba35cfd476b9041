/*
 * A machine's threads, processes and mappings, as they stand after the records applied so far.
 *
 * Apply records in time order. A thread or mapping that is returned is valid until the next record is applied.
 * Threads are forgotten a while after they exit, so memory follows what is alive.
 */
#pragma once

#include "common/machine/address_space.h"

struct process {
	uint32_t pid;
	uint64_t since; /* the time of its fork or last exec */
	struct address_space space;
	struct address_space before_exec; /* its registers still point there while the kernel loads the new program */
	const struct object *jitdump;	  /* the jitdump file that it has mapped, or NULL */
	const struct object *inherited_jit;
	unsigned references;
};

struct thread {
	uint32_t tid;
	uint64_t serial;  /* unlike a tid, never reused by this machine */
	const char *comm; /* from object_table_text(); ":TID" until it is named */
	bool named;
	uint64_t exit_time; /* 0 while it lives */
	struct process *process;
};

struct machine;

/** @header gives the kernel's release, and build ids for mappings that have none. Both arguments must outlive it. */
struct machine *machine_create(struct object_table *objects, const struct header *header);
void machine_destroy(struct machine *machine);
DEFINE_OWNED(machine)

/** Refer to @objects from now on, so that the old table can go, with all that nothing maps any more. */
void machine_move(struct machine *machine, struct object_table *objects);

/** Takes records of any type. False if the record is too short for its fields. */
bool machine_apply(struct machine *machine, const struct record *record);

/** Never NULL: a thread that no record announced is made on the spot. */
struct thread *machine_thread(struct machine *machine, uint32_t pid, uint32_t tid);

/** The mappings that an address in @mode belongs to. */
struct address_space *machine_space(struct machine *machine, const struct thread *thread, enum cpu_mode mode);

/** In the unknown object if nothing is mapped there. */
struct location machine_locate(struct machine *machine, const struct thread *thread, enum cpu_mode mode,
			       uint64_t lookup_addr);

/** The escaped, interned path of a cgroup, or NULL. */
const char *machine_cgroup(const struct machine *machine, uint64_t id);

/** The name that the thread once called @comm (":TID") got later, else @comm. */
const char *machine_later_comm(const struct machine *machine, const char *comm);

/** The living threads, in no order. */
GPtrArray *machine_threads(const struct machine *machine);
