/* The parts that run while a session records, from the open events to the pipeline, and their order of starting. */
#pragma once

#include "record/session/feed.h"
#include "record/session/session.h"

struct capture {
	const struct session_opts *opts;
	const struct target *target;
	struct header *header;
	struct crowd *crowd;
	struct ring_set *rings;
	struct off_cpu *off_cpu;
	struct module_watch *modules;
	struct pipeline *pipeline;
	struct feed *feed;
	struct drain *drain;
	bool enabled;
	int64_t waits_added_us;
};

/** Open the events and map their rings; nothing is enabled yet. The arguments must outlive it. */
struct capture *capture_create(const struct session_opts *opts, const struct target *target,
			       const volatile sig_atomic_t *interruptions, GError **error);
void capture_destroy(struct capture *capture);

/** Start the side band, and describe what exists already. The sampling events may be enabled afterwards. */
bool capture_start(struct capture *capture, GError **error);

/** Enable or disable the sampling events. */
bool capture_enable(struct capture *capture, GError **error);
void capture_disable(struct capture *capture);

/** Call it several times a second. */
void capture_tick(struct capture *capture);

/** Whether any task of the target, or any that descends from one, still runs. */
bool capture_has_tasks(const struct capture *capture);

/** Make a round ahead of its time, unless the pipeline is behind anyway. */
void capture_hurry(struct capture *capture);

/** Bring all that has been sampled so far, and the count of what was lost, through to the pipeline's file. */
void capture_catch_up(struct capture *capture);

/** Disable the events, and do the same for the last time. */
void capture_stop(struct capture *capture);
