#include "record/session/capture.h"

#include "common/cli/message.h"
#include "record/describe/host.h"
#include "record/describe/kernel.h"
#include "record/describe/tasks.h"
#include "record/rings/budget.h"
#include "record/target/privilege.h"

#include <poll.h>
#include <time.h>

/* The reader is woken early, so that the rest of the ring bridges its wait for a CPU. */
#define WAKEUPS_PER_RING 4
/* A long wait is recorded in parts, so that a file that is still being written has it too. */
#define WAIT_PART_US INT64_C(1000000)

static void say_lowered_rate(const struct budget *budget, const struct budget_request *request)
{
	const char *room = !budget->limited_by_ring ? "the machine's budget"
			   : request->ring_bytes    ? "the rings of -m"
						    : "the locked memory allowed ('ulimit -l')";

	say("sampling at %u Hz, so that stack dumps of %u KB fit %s; -F sets another rate", budget->frequency_hz,
	    (budget->dump_bytes + 512) / 1024, room);
}

static bool apply_budget(const struct session_opts *opts, const struct target *target, struct ring_sizes *sizes,
			 GError **error)
{
	struct sampling *sampling = opts->sampling;
	size_t cpus = target->cpus->len;

	limit_raise(RLIMIT_MEMLOCK);

	struct budget_request request = {
		.cpus = cpus,
		.busy_cpus = target->threads_alone ? MIN(target->threads->len, cpus) : cpus,
		.allowed_ring = ring_memory_allowed(cpus),
		.ring_bytes = opts->ring_bytes,
	};

	budget_request_describe(&request, opts->events, sampling);

	struct budget budget = budget_choose(&request);

	if (budget.dump_bytes >= budget.rings.samples)
		return fail(error, "a ring of %zu KB cannot hold a stack dump of %u bytes; use a larger -m",
			    budget.rings.samples / 1024, budget.dump_bytes);
	if (!request.frequency_hz && budget.frequency_hz < SAMPLING_DEFAULT_HZ) {
		sampling->default_frequency_hz = budget.frequency_hz;
		if (!opts->quiet)
			say_lowered_rate(&budget, &request);
	}
	sampling->default_dump_bytes = budget.dump_bytes;
	sampling->rateless_dump_bytes = sampling->rateless_dump_bytes ?: budget.rateless_dump_bytes;
	sampling->wakeup_bytes = sampling->wakeup_bytes ?: budget.rings.samples / WAKEUPS_PER_RING;
	*sizes = budget.rings;
	return true;
}

/* 0 once it has been merged into the first event. */
static size_t side_band_index(const struct event_list *events)
{
	for (size_t i = 0; i < events->events->len; i++)
		if (event_list_at(events, i)->is_side_band)
			return i;
	return 0;
}

/* Saves a descriptor for every thread and CPU, at the price of the side band's own ring. */
static void merge_side_band(struct event_list *events)
{
	const struct perf_event_attr *from = &event_list_at(events, side_band_index(events))->attr;
	struct perf_event_attr *to = &event_list_at(events, 0)->attr;

	to->mmap = to->mmap2 = to->comm = to->comm_exec = to->task = true;
	to->build_id = from->build_id;
	to->mmap_data = from->mmap_data;
	to->cgroup = from->cgroup;
	g_ptr_array_remove_index(events->events, side_band_index(events));
}

/*
 * perf would show the frames of a frame-pointer chain as well as those that it unwinds from the dump. And some
 * releases, such as 6.12, unwind only through files whose first mapping they know, which is seldom executable.
 */
static void suit_dumps_to_perf(const struct event_list *events)
{
	for (size_t i = 0; i < events->events->len; i++) {
		if (!event_list_at(events, i)->attr.sample_stack_user)
			continue;
		event_list_at(events, i)->attr.exclude_callchain_user = true;
		event_list_at(events, side_band_index(events))->attr.mmap_data = true;
	}
}

static bool configure_events(struct capture *capture, struct live_event *waiting, GError **error)
{
	const struct session_opts *opts = capture->opts;

	opts->sampling->starts_disabled = opts->toggles_ms;
	event_list_add_side_band(opts->events);
	if (!event_list_configure(opts->events, opts->sampling, capture->target, error))
		return false;
	if (waiting)
		off_cpu_shape_event(waiting, opts->sampling);
	if (opts->keep_stacks)
		suit_dumps_to_perf(opts->events);
	if (opts->hooks.configured && !opts->hooks.configured(opts->hooks.context, opts->events, error))
		return false;
	if (crowd_fits_descriptors(capture->target, opts->events->events->len))
		return true;
	capture->crowd = crowd_create(capture->target, !opts->sampling->no_inherit);
	/* A side band that pauses or is overwritten with the samples would leave later ones unnamed. */
	if (!capture->crowd && !opts->toggles_ms && !opts->control && !opts->output.overwrite)
		merge_side_band(opts->events);
	return true;
}

static bool open_events(struct capture *capture, GError **error)
{
	const struct session_opts *opts = capture->opts;
	struct live_event *waiting = opts->off_cpu ? off_cpu_add_event(opts->events) : NULL;
	struct ring_sizes sizes = { 0 };

	if (!apply_budget(opts, capture->target, &sizes, error) || !configure_events(capture, waiting, error) ||
	    !event_list_open(opts->events, capture->crowd ? crowd_cpus(capture->crowd) : capture->target, error) ||
	    !(capture->rings = ring_set_create(opts->events, sizes, error)) ||
	    !event_list_describe(opts->events, capture->header, error))
		return false;
	if (waiting && !(capture->off_cpu = off_cpu_create(opts->events, waiting, capture->header, capture->target,
							   sizes.samples, error)))
		return false;
	describe_host(capture->header, opts->command_line);
	return !opts->hooks.opened || opts->hooks.opened(opts->hooks.context, capture->target, capture->header, error);
}

/* Id 0 stands for the first event, and time 0 comes before all others. */
static struct stamp blank_stamp(const struct capture *capture)
{
	return (struct stamp){ header_event(capture->header, 0) };
}

static const struct event *side_band_event(const struct capture *capture)
{
	return header_event(capture->header, side_band_index(capture->opts->events));
}

static bool samples_kernel(const struct capture *capture)
{
	for (size_t i = 0; i < capture->header->events->len; i++) {
		const struct event *event = header_event(capture->header, i);

		if (!event_is_dummy(event) && !event->attr.exclude_kernel)
			return true;
	}
	return false;
}

static bool takes_dumps(const struct capture *capture)
{
	for (size_t i = 0; i < capture->header->events->len; i++)
		if (event_has(header_event(capture->header, i), PERF_SAMPLE_STACK_USER))
			return true;
	return false;
}

static struct module_watch *watch_modules(const struct capture *capture)
{
	const struct event *event = side_band_event(capture);
	struct stamp stamp = { .event = event, .id = g_array_index(event->ids, uint64_t, 0) };

	if (!samples_kernel(capture))
		return NULL;
	return module_watch_create(capture->header, &stamp,
				   event->attr.use_clockid ? event->attr.clockid : CLOCK_MONOTONIC);
}

static bool sees_outsiders(const struct capture *capture)
{
	return capture->target->kind == TARGET_CPUS && !in_first_pid_namespace();
}

static struct feed *create_feed(const struct capture *capture)
{
	const GPtrArray *rings = capture->rings->samples;
	struct feed_opts opts = {
		.pipeline = capture->pipeline,
		.modules = capture->modules,
		.off_cpu = capture->off_cpu,
		.crowd = capture->crowd,
		.header = capture->header,
		.sees_outsiders = sees_outsiders(capture),
		.side_band_among_samples = !capture->rings->side_band->len,
	};

	for (size_t i = 0; capture->opts->output.overwrite && i < rings->len; i++)
		opts.history_bytes += ((const struct ring *)rings->pdata[i])->size;
	return feed_create(&opts);
}

struct capture *capture_create(const struct session_opts *opts, const struct target *target,
			       const volatile sig_atomic_t *interruptions, GError **error)
{
	struct capture *capture = g_new0(struct capture, 1);
	struct pipeline_opts pipeline_opts = {
		.embed = opts->output.path ? opts->embed : EMBED_NONE,
		.kept_user_regs = opts->sampling->user_regs,
		.join_stacks = opts->join_stacks,
		.no_build_ids = opts->no_build_ids,
		.all_build_ids = opts->all_build_ids,
		.quiet = opts->quiet,
		.interruptions = interruptions,
		.record = opts->hooks.record,
		.idle = opts->hooks.idle,
		.context = opts->hooks.context,
	};

	*capture = (struct capture){ opts, target, header_create() };
	if (!open_events(capture, error)) {
		capture_destroy(capture);
		return NULL;
	}

	pipeline_opts.unwind = takes_dumps(capture) && !opts->keep_stacks;
	pipeline_opts.samples_kernel = samples_kernel(capture);
	capture->pipeline = pipeline_create(capture->header, &pipeline_opts);
	capture->modules = watch_modules(capture);
	capture->feed = create_feed(capture);
	return capture;
}

void capture_destroy(struct capture *capture)
{
	if (!capture)
		return;
	drain_destroy(capture->drain);
	feed_destroy(capture->feed);
	off_cpu_destroy(capture->off_cpu);
	module_watch_destroy(capture->modules);
	pipeline_destroy(capture->pipeline);
	ring_set_destroy(capture->rings);
	crowd_destroy(capture->crowd);
	header_destroy(capture->header);
	g_free(capture);
}

static void describe_machine(struct capture *capture)
{
	const struct sampling *sampling = capture->opts->sampling;
	struct stamp stamp = blank_stamp(capture);
	GByteArray *records = g_byte_array_new();

	describe_kernel(records, &stamp);
	if (samples_kernel(capture) && !sampling->no_bpf_events)
		describe_bpf_programs(records, &stamp);
	if (sampling->cgroups && !capture->opts->synthesis.no_cgroups)
		describe_cgroups(records, &stamp);
	if (sees_outsiders(capture))
		comm_encode(records, &(struct comm_record){ .name = "[outside]" }, &stamp);
	feed_add_described(capture->feed, records);
}

bool capture_start(struct capture *capture, GError **error)
{
	const struct session_opts *opts = capture->opts;
	struct drain_opts drain_opts = { opts->drain_threads, opts->realtime_priority, takes_dumps(capture),
					 feed_sink(capture->feed) };
	struct stamp stamp = blank_stamp(capture);

	capture->drain = drain_create(capture->rings, capture->header, &drain_opts, error);
	if (!capture->drain)
		return false;
	/* What changes while /proc is read is then recorded as well, and applied after what was read. */
	event_list_enable_side_band(opts->events);
	describe_machine(capture);
	describe_running(capture->target, &opts->synthesis, side_band_event(capture)->attr.mmap_data, &stamp,
			 feed_add_described, capture->feed);
	drain_make_round(capture->drain);
	return true;
}

static void add_losses(struct capture *capture, bool last)
{
	GByteArray *records = g_byte_array_new();

	ring_set_put_losses(capture->rings, capture->opts->events, capture->header, records);
	if (last)
		ring_set_put_unreported(capture->rings, capture->opts->events, capture->header, records);
	feed_add_described(capture->feed, records);
}

/* A round's dumps are joined with their waits, and its records released, by the end of the next. */
static void bring_through(struct capture *capture)
{
	drain_make_round(capture->drain);
	if (capture->off_cpu) {
		drain_make_round(capture->drain);
		feed_add_ongoing_waits(capture->feed, 0);
		drain_make_round(capture->drain);
	}
	drain_make_round(capture->drain);
}

bool capture_enable(struct capture *capture, GError **error)
{
	if (capture->enabled)
		return true;
	capture->enabled = true;
	if (!event_list_enable(capture->opts->events, error))
		return false;
	if (capture->off_cpu)
		off_cpu_set_counting(capture->off_cpu, true);
	return true;
}

void capture_disable(struct capture *capture)
{
	event_list_disable(capture->opts->events);
	if (capture->off_cpu)
		off_cpu_set_counting(capture->off_cpu, false);
	capture->enabled = false;
	bring_through(capture);
}

void capture_tick(struct capture *capture)
{
	int64_t now_us = g_get_monotonic_time();

	if (capture->enabled && now_us - capture->waits_added_us >= WAIT_PART_US) {
		feed_add_ongoing_waits(capture->feed, WAIT_PART_US * 1000);
		capture->waits_added_us = now_us;
	}
}

bool capture_has_tasks(const struct capture *capture)
{
	const struct live_event *event = event_list_at(capture->opts->events, side_band_index(capture->opts->events));

	/* A task's event hangs up once the task and all that inherited it have ended. */
	for (size_t i = 0; !capture->crowd && i < event->descriptors->len; i++)
		if (poll(&(struct pollfd){ live_event_descriptor(event, i)->fd }, 1, 0) == 0)
			return true;
	return false;
}

void capture_hurry(struct capture *capture)
{
	if (!pipeline_backlog_bytes(capture->pipeline))
		drain_make_round(capture->drain);
}

void capture_catch_up(struct capture *capture)
{
	bring_through(capture);
	add_losses(capture, false);
}

void capture_stop(struct capture *capture)
{
	capture_disable(capture);
	g_clear_pointer(&capture->drain, drain_destroy);
	add_losses(capture, true);
}
