/* The event of --off-cpu. Each of its samples is a wait, or part of one, and has its length in ns as the period. */
#pragma once

/** perf gives its own such event the same name. */
#define WAITING_EVENT_NAME "offcpu-time"
