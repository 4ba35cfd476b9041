/*
 * Threads that race the tasks being sampled, to a ring before it fills or to a file before it is deleted, must not
 * queue behind them. Niceness is not enough: it counts only within a scheduling group.
 */
#pragma once

/* The lowest real-time priorities. */
#define CATCHING_UP_PRIORITY 1
#define RACING_PRIORITY 2

/**
 * For this thread and those that it starts. With 0, or without the right to a real-time priority, a short time slice
 * at least gets the CPU sooner.
 */
void urgency_raise(unsigned realtime_priority);

/** Give up a real-time priority, before work that may take long. */
void urgency_drop(void);
