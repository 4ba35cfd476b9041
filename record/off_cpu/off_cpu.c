#include "record/off_cpu/off_cpu.h"

#include "format/put.h"
#include "format/waiting.h"
#include "record/bpf/unit.h"
#include "record/off_cpu/sleeper.h"
#include "record/off_cpu/wait_samples.h"
#include "record/off_cpu/waits.bpf.h"
#include "record/rings/block.h"
#include "record/target/proc.h"

#include <bpf/bpf.h>
#include <sys/ioctl.h>
#include <sys/user.h>
#include <time.h>

/* The kernel's saved registers begin as those that it shows a debugger. */
#if defined(__aarch64__)
#define IP_OFFSET offsetof(struct user_regs_struct, pc)
#define SP_OFFSET offsetof(struct user_regs_struct, sp)
#else
#define IP_OFFSET offsetof(struct user_regs_struct, rip)
#define SP_OFFSET offsetof(struct user_regs_struct, rsp)
#endif

#define NS_PER_SECOND UINT64_C(1000000000)
#define DUMPS_PER_CPU_MOST_HZ 4000
#define DUMPS_PER_MACHINE_MOST_HZ 16000
#define REPORT_BYTES (4 << 20)

struct off_cpu {
	const struct header *header;
	const struct event *event;
	const struct target *target;
	struct bpf_unit *unit;
	int threads_fd;
	struct ring_buffer *reports;

	GMutex lock;
	struct wait_samples *samples;
	GArray *pending; /* struct wait_report: their dumps may still be in the rings */
	uint64_t from, until;
};

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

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
	size_t dumps_in_ring = ring_bytes / MAX(off_cpu->event->attr.sample_stack_user, 4096);
	struct wait_settings settings = {
		.ip_offset = IP_OFFSET,
		.sp_offset = SP_OFFSET,
		.cpu_step_ns = NS_PER_SECOND /
			       MIN(DUMPS_PER_CPU_MOST_HZ, DUMPS_PER_MACHINE_MOST_HZ / off_cpu->target->cpus->len + 1),
		.cpu_burst = CLAMP(dumps_in_ring / 2, 2, 256),
	};

	bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata.settings"), &settings,
				   sizeof(settings));
	bpf_map__set_max_entries(reports, REPORT_BYTES);
	bpf_program__set_autoattach(bpf_object__find_program_by_name(object, "wait_begins"), false);
	if (!bpf_unit_load(off_cpu->unit, error))
		return false;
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
	return off_cpu->target->kind != TARGET_CPUS && proc_in_first_pid_namespace();
}

static GBytes *sample_ongoing(struct off_cpu *off_cpu, struct wait_report report, bool may_look)
{
	GByteArray *out = g_byte_array_new();

	g_mutex_lock(&off_cpu->lock);
	if (may_look && !wait_samples_has_stack(off_cpu->samples, &report)) {
		g_mutex_unlock(&off_cpu->lock);

		GBytes *stack = sleeper_sample(off_cpu->event, report.pid, report.tid);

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
	GHashTableIter walk;

	g_hash_table_iter_init(&walk, tids);
	for (void *key; g_hash_table_iter_next(&walk, &key, NULL);) {
		uint32_t tid = GPOINTER_TO_UINT(key);
		uint64_t now = now_ns();
		struct wait_thread thread;

		if (bpf_map_lookup_elem(off_cpu->threads_fd, &tid, &thread) < 0 || !thread.since ||
		    thread.since + least_ns > now)
			continue;

		struct wait_report report = { now, now - thread.since, thread.pid, tid, thread.place };

		report.where = thread.places[thread.place % WAIT_PLACES];
		take(context, sample_ongoing(off_cpu, report, may_look));
	}
}

/* A thread that sleeps already will not be seen leaving its CPU. */
static void add_sleeper(struct off_cpu *off_cpu, struct target_thread sleeper, uint64_t since)
{
	struct wait_thread thread = { .since = since, .pid = sleeper.pid, .place = WAIT_NO_PLACE };
	struct wait_report report = { since, 0, sleeper.pid, sleeper.tid, WAIT_NO_PLACE };

	if (bpf_map_update_elem(off_cpu->threads_fd, &sleeper.tid, &thread, BPF_NOEXIST) < 0)
		return;

	GBytes *stack = sleeper_sample(off_cpu->event, sleeper.pid, sleeper.tid);
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&off_cpu->lock);

	if (stack)
		wait_samples_set_stack(off_cpu->samples, &report, stack);
	else
		bpf_map_delete_elem(off_cpu->threads_fd, &sleeper.tid);
}

void off_cpu_set_counting(struct off_cpu *off_cpu, bool counting)
{
	const struct target *target = off_cpu->target;
	uint64_t now = now_ns();

	g_mutex_lock(&off_cpu->lock);
	off_cpu->from = counting ? now : off_cpu->from;
	off_cpu->until = counting ? UINT64_MAX : MIN(now, off_cpu->until);
	g_mutex_unlock(&off_cpu->lock);
	if (counting && target->kind == TARGET_TASKS && may_look_at_sleepers(off_cpu))
		for (size_t i = 0; i < target->threads->len; i++)
			add_sleeper(off_cpu, g_array_index(target->threads, struct target_thread, i), now);
}
