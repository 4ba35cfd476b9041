/* Tells from unwind tables where a frame-pointer chain has passed through code that keeps no frame pointer. */
#pragma once

#include "report/model/profile.h"

struct frame_pointer_judge;

struct frame_pointer_judge *frame_pointer_judge_create(struct inputs *inputs, const struct locations *locations);
void frame_pointer_judge_destroy(struct frame_pointer_judge *judge);

/** The first object in which @stack has lost callers, or NULL. */
const struct object *find_chain_breaker(struct frame_pointer_judge *judge, struct stack stack);
