#include "record/off_cpu/off_cpu.h"

#include "format/put.h"
#include "format/waiting.h"
#include "record/bpf/unit.h"
#include "record/off_cpu/sleeper.h"
#include "record/off_cpu/wait_samples.h"
#include "record/off_cpu/waits.bpf.h"
#include "record/rings/block.h"
#include "record/target/clock.h"
#include "record/target/privilege.h"

#include <bpf/bpf.h>
#include <sys/ioctl.h>

#define DUMPS_PER_CPU_MOST_HZ 4000
#define DUMPS_PER_MACHINE_MOST_HZ 16000
#define REPORT_BYTES (4 << 20)

struct off_cpu {
	const struct header *header;
	const struct event *event;
	const struct target *target;
	struct bpf_unit *unit;
	int threads_fd;
	struct bpf_link *lister;
	struct ring_buffer *reports;

	GMutex lock;
	struct wait_samples *samples;
	GArray *pending; /* struct wait_report: their dumps may still be in the rings */
	uint64_t from, until;
};

struct live_event *off_cpu_add_event(struct event_list *events)
{
	struct live_event *event =
		event_list_add(events, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, WAITING_EVENT_NAME);

	event->attr.sample_period = 1;
	event->terms.has_rate = event->terms.has_privilege = true;
	return event;
}

void off_cpu_shape_event(struct live_event *event, const struct sampling *sampling)
{
	struct perf_event_attr *attr = &event->attr;

	attr->sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_CPU | PERF_SAMPLE_TIME;
	attr->sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = 0;
	/* Every switch happens in the kernel. */
	attr->exclude_callchain_kernel |= attr->exclude_kernel;
	attr->exclude_kernel = false;
	/* The kernel walks the chain at every switch, before it asks the filter. The dump has those frames anyway. */
	attr->exclude_callchain_user |= attr->sample_stack_user != 0;
	if (attr->sample_stack_user && !sampling->call_graph.dump_bytes)
		attr->sample_stack_user = sampling->default_dump_bytes;
}

static int keep_report(void *context, void *report, G_GNUC_UNUSED size_t size)
{
	g_array_append_vals(((struct off_cpu *)context)->pending, report, 1);
	return 0;
}

static bool load(struct off_cpu *off_cpu, size_t ring_bytes, GError **error)
{
	struct bpf_object *object = off_cpu->unit->object;
	struct bpf_map *reports = bpf_object__find_map_by_name(object, "reports");
	struct bpf_program *lister = bpf_object__find_program_by_name(object, "list_sleepers");
	size_t dumps_in_ring = ring_bytes / MAX(off_cpu->event->attr.sample_stack_user, 4096);
	struct wait_settings settings = {
		.cpu_step_ns = NS_PER_SECOND /
			       MIN(DUMPS_PER_CPU_MOST_HZ, DUMPS_PER_MACHINE_MOST_HZ / off_cpu->target->cpus->len + 1),
		.cpu_burst = CLAMP(dumps_in_ring / 2, 2, 256),
	};

	sleepers_describe_registers(&settings);
	bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata.settings"), &settings,
				   sizeof(settings));
	bpf_map__set_max_entries(reports, REPORT_BYTES);
	bpf_program__set_autoattach(bpf_object__find_program_by_name(object, "wait_begins"), false);
	bpf_program__set_autoattach(lister, false);
	if (!bpf_unit_load(off_cpu->unit, error))
		return false;
	if (!(off_cpu->lister = bpf_program__attach_iter(lister, NULL)))
		return fail_errno(error, "cannot list threads for --off-cpu");
	off_cpu->threads_fd = bpf_object__find_map_fd_by_name(object, "threads");
	off_cpu->reports = ring_buffer__new(bpf_map__fd(reports), keep_report, off_cpu, NULL);
	return off_cpu->reports || fail_errno(error, "cannot map the reports of --off-cpu");
}

static bool filter(const struct off_cpu *off_cpu, const struct live_event *event, GError **error)
{
	int program = bpf_program__fd(bpf_object__find_program_by_name(off_cpu->unit->object, "wait_begins"));

	for (size_t i = 0; i < event->descriptors->len; i++)
		if (ioctl(live_event_descriptor(event, i)->fd, PERF_EVENT_IOC_SET_BPF, program) < 0)
			return fail_errno(error, "cannot filter context switches for --off-cpu");
	return true;
}

struct off_cpu *off_cpu_create(const struct event_list *events, const struct live_event *event,
			       const struct header *header, const struct target *target, size_t ring_bytes,
			       GError **error)
{
	OWNED(off_cpu) off_cpu = g_new0(struct off_cpu, 1);

	off_cpu->header = header;
	off_cpu->event = header_event_by_id(header, live_event_descriptor(event, 0)->id);
	off_cpu->target = target;
	off_cpu->samples = wait_samples_create(header, off_cpu->event);
	off_cpu->pending = g_array_new(FALSE, FALSE, sizeof(struct wait_report));
	g_mutex_init(&off_cpu->lock);
	if (!event->attr.use_clockid || event->attr.clockid != CLOCK_MONOTONIC) {
		fail(error, "--off-cpu needs the monotonic clock; leave out -k");
		return NULL;
	}
	off_cpu->unit = bpf_unit_open_built_in(waits_bpf, sizeof(waits_bpf), "--off-cpu", events->verbosity, error);
	if (!off_cpu->unit || !load(off_cpu, ring_bytes, error) || !filter(off_cpu, event, error) ||
	    !bpf_unit_attach(off_cpu->unit, error))
		return NULL;
	return g_steal_pointer(&off_cpu);
}

void off_cpu_destroy(struct off_cpu *off_cpu)
{
	if (!off_cpu)
		return;
	ring_buffer__free(off_cpu->reports);
	bpf_link__destroy(off_cpu->lister);
	bpf_unit_destroy(off_cpu->unit);
	wait_samples_destroy(off_cpu->samples);
	g_array_unref(off_cpu->pending);
	g_mutex_clear(&off_cpu->lock);
	g_free(off_cpu);
}

static bool keeps_or_holds(void *context, const struct record *record)
{
	struct off_cpu *off_cpu = context;
	bool is_wait = record->type == PERF_RECORD_SAMPLE && record->event == off_cpu->event;

	if (is_wait)
		wait_samples_add_dump(off_cpu->samples, record);
	return !is_wait;
}

GBytes *off_cpu_take_dumps(struct off_cpu *off_cpu, GBytes *block)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&off_cpu->lock);

	return block_sift(off_cpu->header, block, keeps_or_holds, off_cpu);
}

GBytes *off_cpu_collect_ended(struct off_cpu *off_cpu)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&off_cpu->lock);
	GByteArray *out = g_byte_array_new();

	for (size_t i = 0; i < off_cpu->pending->len; i++)
		wait_samples_put(off_cpu->samples, &g_array_index(off_cpu->pending, struct wait_report, i), false,
				 off_cpu->from, off_cpu->until, out);
	g_array_set_size(off_cpu->pending, 0);
	ring_buffer__consume(off_cpu->reports);
	return g_byte_array_free_to_bytes(out);
}

/* We read the memory only of tasks that the user has named. */
static bool may_look_at_sleepers(const struct off_cpu *off_cpu)
{
	return off_cpu->target->kind != TARGET_CPUS && in_first_pid_namespace();
}

/* @sleepers is NULL if we may not look at them; else they are listed when first needed. */
static GBytes *sample_ongoing(struct off_cpu *off_cpu, struct wait_report report, struct sleepers **sleepers)
{
	GByteArray *out = g_byte_array_new();

	g_mutex_lock(&off_cpu->lock);
	if (sleepers && !wait_samples_has_stack(off_cpu->samples, &report)) {
		g_mutex_unlock(&off_cpu->lock);
		*sleepers = *sleepers ?: sleepers_create(off_cpu->lister);

		GBytes *stack = sleepers_sample(*sleepers, off_cpu->event, report.pid, report.tid);

		g_mutex_lock(&off_cpu->lock);
		report.place = WAIT_NO_PLACE;
		wait_samples_set_stack(off_cpu->samples, &report, stack);
	}
	wait_samples_put(off_cpu->samples, &report, true, off_cpu->from, off_cpu->until, out);
	g_mutex_unlock(&off_cpu->lock);
	return g_byte_array_free_to_bytes(out);
}

/* Keys first: a walk starts over whenever the key that it stands on is deleted. */
static GHashTable *known_tids(const struct off_cpu *off_cpu)
{
	GHashTable *tids = g_hash_table_new(NULL, NULL);
	uint32_t tid = 0;

	for (bool first = true; bpf_map_get_next_key(off_cpu->threads_fd, first ? NULL : &tid, &tid) == 0;
	     first = false)
		g_hash_table_add(tids, GUINT_TO_POINTER(tid));
	return tids;
}

void off_cpu_collect_ongoing(struct off_cpu *off_cpu, uint64_t least_ns, void (*take)(void *context, GBytes *block),
			     void *context)
{
	g_autoptr(GHashTable) tids = known_tids(off_cpu);
	bool may_look = may_look_at_sleepers(off_cpu);
	OWNED(sleepers) sleepers = NULL;
	GHashTableIter walk;

	g_hash_table_iter_init(&walk, tids);
	for (void *key; g_hash_table_iter_next(&walk, &key, NULL);) {
		uint32_t tid = GPOINTER_TO_UINT(key);
		uint64_t now = clock_now_ns(CLOCK_MONOTONIC);
		struct wait_thread thread;

		if (bpf_map_lookup_elem(off_cpu->threads_fd, &tid, &thread) < 0 || !thread.since ||
		    thread.since + least_ns > now)
			continue;

		struct wait_report report = { now, now - thread.since, thread.pid, tid, thread.place };

		report.where = thread.places[thread.place % WAIT_PLACES];
		take(context, sample_ongoing(off_cpu, report, may_look ? &sleepers : NULL));
	}
}

/* A thread that sleeps already will not be seen leaving its CPU. Take all for sleepers, and then look which are. */
static void add_sleepers(struct off_cpu *off_cpu, uint64_t since)
{
	const GArray *threads = off_cpu->target->threads;
	g_autoptr(GArray) added = g_array_new(FALSE, FALSE, sizeof(struct target_thread));

	for (size_t i = 0; i < threads->len; i++) {
		struct target_thread thread = g_array_index(threads, struct target_thread, i);
		struct wait_thread state = { .since = since, .pid = thread.pid, .place = WAIT_NO_PLACE };

		if (bpf_map_update_elem(off_cpu->threads_fd, &thread.tid, &state, BPF_NOEXIST) == 0)
			g_array_append_val(added, thread);
	}

	OWNED(sleepers) sleepers = sleepers_create(off_cpu->lister);

	for (size_t i = 0; i < added->len; i++) {
		struct target_thread thread = g_array_index(added, struct target_thread, i);
		struct wait_report report = { since, 0, thread.pid, thread.tid, WAIT_NO_PLACE };
		GBytes *stack = sleepers_sample(sleepers, off_cpu->event, thread.pid, thread.tid);
		G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&off_cpu->lock);
		struct wait_thread state;

		if (stack)
			wait_samples_set_stack(off_cpu->samples, &report, stack);
		else if (bpf_map_lookup_elem(off_cpu->threads_fd, &thread.tid, &state) == 0 && state.since == since)
			bpf_map_delete_elem(off_cpu->threads_fd, &thread.tid);
	}
}

void off_cpu_set_counting(struct off_cpu *off_cpu, bool counting)
{
	const struct target *target = off_cpu->target;
	uint64_t now = clock_now_ns(CLOCK_MONOTONIC);

	g_mutex_lock(&off_cpu->lock);
	off_cpu->from = counting ? now : off_cpu->from;
	off_cpu->until = counting ? UINT64_MAX : MIN(now, off_cpu->until);
	g_mutex_unlock(&off_cpu->lock);
	if (counting && target->kind == TARGET_TASKS && may_look_at_sleepers(off_cpu))
		add_sleepers(off_cpu, now);
}
