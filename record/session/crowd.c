#include "record/session/crowd.h"

#include "format/sample.h"
#include "record/rings/block.h"
#include "record/target/privilege.h"
#include "record/target/proc.h"

/* For the files that are held, the workers and the output. */
#define SPARE_DESCRIPTORS 400
/* The kernel's PID_MAX_LIMIT. */
#define PID_COUNT (1 << 22)

enum membership {
	UNSEEN,
	MEMBER,
	OUTSIDER
};

struct crowd {
	struct target cpus;
	bool by_thread, inherits;
	GMutex lock;
	/* enum membership, by pid or with `by_thread` by tid. Pages that no id touches cost nothing. */
	uint8_t *members;
	struct sample sample;
};

bool crowd_fits_descriptors(const struct target *target, size_t event_count)
{
	size_t needed = target->threads->len * target->cpus->len * event_count;

	if (target->kind != TARGET_TASKS || needed + SPARE_DESCRIPTORS <= limit_of(RLIMIT_NOFILE))
		return true;
	limit_raise(RLIMIT_NOFILE);
	return needed + MIN(SPARE_DESCRIPTORS, limit_of(RLIMIT_NOFILE) / 2) <= limit_of(RLIMIT_NOFILE);
}

struct crowd *crowd_create(const struct target *target, bool inherits)
{
	if (paranoid_forbids(0))
		return NULL;

	struct crowd *crowd = g_new0(struct crowd, 1);
	g_autoptr(GArray) running = proc_processes();

	crowd->cpus = *target;
	crowd->cpus.kind = TARGET_CPUS;
	crowd->cpus.threads = g_array_new(FALSE, FALSE, sizeof(struct target_thread));
	g_array_append_vals(crowd->cpus.threads, &(struct target_thread){ -1, -1 }, 1);
	crowd->by_thread = target->threads_alone;
	crowd->inherits = inherits && !target->threads_alone;
	crowd->members = g_malloc0(PID_COUNT);
	crowd->members[0] = OUTSIDER;
	for (size_t i = 0; i < running->len; i++)
		crowd->members[g_array_index(running, pid_t, i)] = OUTSIDER;
	for (size_t i = 0; i < target->threads->len; i++) {
		struct target_thread thread = g_array_index(target->threads, struct target_thread, i);

		crowd->members[crowd->by_thread ? thread.tid : thread.pid] = MEMBER;
	}
	g_mutex_init(&crowd->lock);
	return crowd;
}

void crowd_destroy(struct crowd *crowd)
{
	if (!crowd)
		return;
	g_array_unref(crowd->cpus.threads);
	g_mutex_clear(&crowd->lock);
	g_free(crowd->members);
	g_free(crowd);
}

const struct target *crowd_cpus(const struct crowd *crowd)
{
	return &crowd->cpus;
}

static bool has_member(struct crowd *crowd, uint32_t id)
{
	struct proc_task task;

	if (id >= PID_COUNT)
		return false;
	/* The record of its fork may still be in the ring of another CPU. */
	if (crowd->members[id] == UNSEEN && crowd->inherits && proc_read_task(id, &task))
		crowd->members[id] = has_member(crowd, task.parent_pid) ? MEMBER : OUTSIDER;
	return crowd->members[id] == MEMBER;
}

static void note_fork(struct crowd *crowd, const struct record *record)
{
	struct task_record task;

	if (task_decode(record, &task) && task.tid < PID_COUNT && (crowd->by_thread || task.pid == task.tid))
		crowd->members[task.tid] = crowd->inherits && has_member(crowd, task.parent_pid) ? MEMBER : OUTSIDER;
}

static bool is_of_member(void *context, const struct record *record)
{
	struct crowd *crowd = context;

	if (record->type == PERF_RECORD_SAMPLE)
		return sample_decode(record, &crowd->sample) &&
		       has_member(crowd, crowd->by_thread ? crowd->sample.tid : crowd->sample.pid);
	if (record->type == PERF_RECORD_FORK)
		note_fork(crowd, record);

	struct stamp stamp = record_stamp(record);

	/* A loss may be the crowd's, whichever task was running when it was reported. */
	return record->type == PERF_RECORD_LOST || has_member(crowd, crowd->by_thread ? stamp.tid : stamp.pid);
}

GBytes *crowd_sift(struct crowd *crowd, const struct header *header, GBytes *block)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&crowd->lock);

	return block_sift(header, block, is_of_member, crowd);
}
