/* A user's BPF program on the command line: -e ./prog.c/map:NAME.event=EVENT,map:NAME.value=N/ */
#pragma once

#include "record/bpf/unit.h"
#include "record/events/syntax.h"

struct user_program;

/**
 * Compile and load it, and set its maps. If its one perf event array is given no event, it gets the list's
 * unconnected bpf-output event, or else a new one, which the phrase's other terms shape.
 */
struct user_program *user_program_create(const struct phrase *phrase, struct event_list *list, GError **error);
void user_program_destroy(struct user_program *program);
DEFINE_OWNED(user_program)

/** Connect its maps to their events, which are enabled by now, and attach it. */
bool user_program_start(struct user_program *program, GError **error);
void user_program_stop(struct user_program *program);

/** Or NULL. */
const struct btf *user_program_btf(const struct user_program *program);
