/* The table of `rec trace -s`: each thread's calls, by total time. */
#pragma once

#include "common/trace/syscalls/table.h"

struct summary;

struct summary *summary_create(void);
void summary_destroy(struct summary *summary);

void summary_add(struct summary *summary, uint32_t tid, const struct call *call);
void summary_print(const struct summary *summary, struct syscall_table *table, GString *out);

static inline bool call_failed(const struct call *call)
{
	return call->result < 0 && call->result >= -4095;
}
