/* Work on another thread, so that the browser can go on answering keys. */
#pragma once

#include "format/scope.h"

#include <stdbool.h>

struct task;

struct task *task_start(void (*work)(void *context), void *context);
/** Waits for the work. */
void task_destroy(struct task *task);
DEFINE_OWNED(task)

/** Whether the work is done, after waiting up to @wait_ms for it. */
bool task_wait(struct task *task, unsigned wait_ms);
