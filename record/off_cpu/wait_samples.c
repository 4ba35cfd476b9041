#include "record/off_cpu/wait_samples.h"

#include "record/off_cpu/sleeper.h"
#include "record/target/privilege.h"

/* The kernel stamps a sample within microseconds of its filter, unless a hypervisor takes the CPU in between. */
#define STAMP_DISTANCE_MOST_NS 50000000

/* A report names its dump by CPU and time, because its ids may be those of another namespace. */
struct dump {
	uint32_t cpu;
	uint64_t time;
	uint32_t tid;
	GBytes *record;
};

struct waiter {
	uint32_t pid, tid; /* as we see them; 0 until they are known */
	uint64_t covered_until;
	struct held {
		GBytes *record;
		struct wait_place where;
	} places[WAIT_PLACES + 1];
};

struct wait_samples {
	const struct header *header;
	const struct event *event;
	bool same_ids;	     /* as the reports */
	GTree *unclaimed;    /* struct dump */
	GHashTable *waiters; /* a report's tid -> struct waiter */
};

static int compare_dumps(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
	const struct dump *first = a, *second = b;

	if (first->cpu != second->cpu)
		return first->cpu < second->cpu ? -1 : 1;
	return (first->time > second->time) - (first->time < second->time);
}

static void free_dump(void *dump)
{
	g_bytes_unref(((struct dump *)dump)->record);
	g_free(dump);
}

static void free_waiter(void *element)
{
	struct waiter *waiter = element;

	for (size_t i = 0; i < G_N_ELEMENTS(waiter->places); i++)
		g_bytes_unref(waiter->places[i].record);
	g_free(waiter);
}

struct wait_samples *wait_samples_create(const struct header *header, const struct event *event)
{
	struct wait_samples samples = {
		.header = header,
		.event = event,
		.same_ids = in_first_pid_namespace(),
		.unclaimed = g_tree_new_full(compare_dumps, NULL, free_dump, NULL),
		.waiters = g_hash_table_new_full(NULL, NULL, NULL, free_waiter),
	};

	return g_memdup2(&samples, sizeof(samples));
}

void wait_samples_destroy(struct wait_samples *samples)
{
	if (!samples)
		return;
	g_tree_unref(samples->unclaimed);
	g_hash_table_unref(samples->waiters);
	g_free(samples);
}

void wait_samples_add_dump(struct wait_samples *samples, const struct record *record)
{
	struct sample sample = { 0 };

	if (!sample_decode(record, &sample))
		return;

	struct dump dump = { sample.cpu, sample.time, sample.tid, g_bytes_new(record->bytes, record->size) };

	g_tree_replace(samples->unclaimed, g_memdup2(&dump, sizeof(dump)), NULL);
}

static struct waiter *waiter_of(struct wait_samples *samples, const struct wait_report *report)
{
	struct waiter *waiter = g_hash_table_lookup(samples->waiters, GUINT_TO_POINTER(report->tid));

	if (waiter)
		return waiter;
	waiter = g_new0(struct waiter, 1);
	if (samples->same_ids) {
		waiter->pid = report->pid;
		waiter->tid = report->tid;
	}
	g_hash_table_insert(samples->waiters, GUINT_TO_POINTER(report->tid), waiter);
	return waiter;
}

static bool decode(const struct wait_samples *samples, GBytes *bytes, struct sample *sample)
{
	struct record record;

	return record_view(samples->header, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &record) &&
	       sample_decode(&record, sample);
}

/* UINT64_MAX if the dump at @node cannot be the one that @where names. */
static uint64_t distance_ns(GTreeNode *node, const struct waiter *waiter, const struct wait_place *where)
{
	const struct dump *dump = node ? g_tree_node_key(node) : NULL;

	if (!dump || dump->cpu != where->dump_cpu || (waiter->tid && dump->tid != waiter->tid))
		return UINT64_MAX;
	return MAX(dump->time, where->dump_time) - MIN(dump->time, where->dump_time);
}

/* Newer kernels stamp a sample just before its filter runs, older ones just after. NULL if the ring had no room. */
static GBytes *claim(struct wait_samples *samples, const struct waiter *waiter, const struct wait_place *where)
{
	GTreeNode *after = g_tree_upper_bound(samples->unclaimed, &(struct dump){ where->dump_cpu, where->dump_time });
	GTreeNode *before = after ? g_tree_node_previous(after) : g_tree_node_last(samples->unclaimed);
	uint64_t before_ns = distance_ns(before, waiter, where), after_ns = distance_ns(after, waiter, where);

	if (MIN(before_ns, after_ns) > STAMP_DISTANCE_MOST_NS)
		return NULL;

	/* The thread's earlier dumps have all been claimed, so one that is left is this one. */
	bool takes_before = waiter->tid ? before_ns <= STAMP_DISTANCE_MOST_NS : before_ns <= after_ns;
	const struct dump *dump = g_tree_node_key(takes_before ? before : after);
	GBytes *record = g_bytes_ref(dump->record);

	g_tree_remove(samples->unclaimed, dump);
	return record;
}

static GBytes *stack_of(struct wait_samples *samples, struct waiter *waiter, const struct wait_report *report)
{
	struct held *held = &waiter->places[MIN(report->place, WAIT_NO_PLACE)];
	const struct wait_place *where = &report->where;

	/* A look at one wait says nothing of the next. */
	if (report->place >= WAIT_NO_PLACE)
		return report->end - report->ns < waiter->covered_until ? held->record : NULL;

	GBytes *newer = held->where.dump_time < where->dump_time ? claim(samples, waiter, where) : NULL;

	if (newer) {
		g_bytes_unref(held->record);
		*held = (struct held){ newer, *where };
	}
	return held->where.ip == where->ip && held->where.sp == where->sp ? held->record : NULL;
}

bool wait_samples_has_stack(struct wait_samples *samples, const struct wait_report *report)
{
	return stack_of(samples, waiter_of(samples, report), report);
}

void wait_samples_set_stack(struct wait_samples *samples, const struct wait_report *report, GBytes *sample)
{
	struct waiter *waiter = waiter_of(samples, report);

	g_bytes_unref(waiter->places[WAIT_NO_PLACE].record);
	waiter->places[WAIT_NO_PLACE].record = sample;
	waiter->covered_until = MAX(waiter->covered_until, report->end - report->ns + 1);
}

void wait_samples_put(struct wait_samples *samples, const struct wait_report *report, bool goes_on, uint64_t from,
		      uint64_t until, GByteArray *out)
{
	struct waiter *waiter = waiter_of(samples, report);
	GBytes *stack = stack_of(samples, waiter, report);
	uint64_t begin = MAX(MAX(report->end - report->ns, waiter->covered_until), from), end = MIN(report->end, until);
	/* Without a stack, the time still belongs to the thread. */
	struct sample sample = blank_wait_sample(samples->event, waiter->pid, waiter->tid);

	if (stack && decode(samples, stack, &sample)) {
		waiter->pid = sample.pid;
		waiter->tid = sample.tid;
	}
	sample.time = report->end;
	sample.period = end - begin;
	if (begin < end && sample.tid)
		sample_encode(out, &sample);
	if (goes_on)
		waiter->covered_until = report->end;
	if (report->exited)
		g_hash_table_remove(samples->waiters, GUINT_TO_POINTER(report->tid));
}
