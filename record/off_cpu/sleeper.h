/* Samples for threads whose waits began without a dump, such as those that slept before the recording. */
#pragma once

#include "format/sample.h"
#include "record/off_cpu/waits.h"

#include <bpf/libbpf.h>

/** Tell the BPF program where the kernel saves a thread's user registers. */
void sleepers_describe_registers(struct wait_settings *settings);

/** The registers of the threads that wait at one moment. */
struct sleepers;

/** @lister is the link of the program that lists them. */
struct sleepers *sleepers_create(const struct bpf_link *lister);
void sleepers_destroy(struct sleepers *sleepers);
DEFINE_OWNED(sleepers)

/** A SAMPLE record with the stack of a thread; NULL if it has woken since, or may not be looked at. */
GBytes *sleepers_sample(const struct sleepers *sleepers, const struct event *event, pid_t pid, pid_t tid);

/** A sample of @event that says nothing but the thread. */
struct sample blank_wait_sample(const struct event *event, pid_t pid, pid_t tid);
