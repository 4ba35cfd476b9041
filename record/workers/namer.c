#include "record/workers/namer.h"

#include "common/cli/message.h"
#include "format/put.h"
#include "record/workers/parser.h"
#include "record/workers/worker.h"

#define LANES_MAX 4
/* For the functions of one object, and again for its lines. */
#define STEP_TIMEOUT_US (15 * G_USEC_PER_SEC)
/* For a whole run: after the first no more lines are looked up, and after the second nothing. */
#define LINES_BUDGET_US (30 * G_USEC_PER_SEC)
#define RUN_BUDGET_US (60 * G_USEC_PER_SEC)
/* Each knows the modules of the moment when it started. */
#define KERNEL_WORKERS_MAX 4

struct namer {
	enum symbol_detail detail;
	bool quiet;
	GQueue kernel_workers; /* struct worker, the oldest first */
	gint interrupted, done, total;
};

struct run {
	struct namer *namer;
	GArray *tasks;
	GBytes **units; /* one for each task */
	bool *whole;	/* likewise: whether it is all that was wanted */
	bool hurried;
	gint next;
	int64_t start_us;
};

static void naming_task_clear(void *pointer)
{
	struct naming_task *task = pointer;

	hold_release(task->hold);
	g_array_unref(task->hits);
}

GArray *naming_tasks_create(void)
{
	GArray *tasks = g_array_new(false, false, sizeof(struct naming_task));

	g_array_set_clear_func(tasks, naming_task_clear);
	return tasks;
}

struct namer *namer_create(enum symbol_detail detail, bool quiet)
{
	struct namer *namer = g_new0(struct namer, 1);

	namer->detail = detail;
	namer->quiet = quiet;
	return namer;
}

void namer_destroy(struct namer *namer)
{
	if (!namer)
		return;
	g_queue_clear_full(&namer->kernel_workers, (GDestroyNotify)worker_destroy);
	g_free(namer);
}

void namer_interrupt(struct namer *namer)
{
	g_atomic_int_set(&namer->interrupted, true);
}

void namer_progress(struct namer *namer, uint64_t *done, uint64_t *total)
{
	*done = g_atomic_int_get(&namer->done);
	*total = g_atomic_int_get(&namer->total);
}

static bool is_kernels(const struct object *object)
{
	return object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE;
}

/* The worker that has read the symbols since @object was loaded, and soonest after. It keeps rec's own credentials. */
static GList *kernel_worker_for(struct namer *namer, const struct object *object)
{
	for (GList *link = namer->kernel_workers.head; link; link = link->next)
		if (((struct worker *)link->data)->knows_since >= object->since)
			return link;

	struct worker *worker = worker_create(NULL);

	if (!worker)
		return NULL;
	worker->knows_since = object->since;
	if (namer->kernel_workers.length == KERNEL_WORKERS_MAX)
		worker_destroy(g_queue_pop_nth(&namer->kernel_workers, 1));
	g_queue_push_tail(&namer->kernel_workers, worker);
	return namer->kernel_workers.tail;
}

void namer_prepare(struct namer *namer, const struct object *object)
{
	GList *link = kernel_worker_for(namer, object);

	if (link && worker_offer(link->data, object, NULL))
		worker_send(link->data, MESSAGE_PREPARE, &(struct name_request){ object->id },
			    sizeof(struct name_request));
}

void namer_forget_objects(struct namer *namer)
{
	for (GList *link = namer->kernel_workers.head; link; link = link->next)
		worker_forget_ids(link->data);
}

static bool may_go_on(const struct run *run)
{
	return !g_atomic_int_get(&run->namer->interrupted) && g_get_monotonic_time() < run->start_us + RUN_BUDGET_US;
}

static bool await_reply(struct run *run, struct worker *worker, struct message *reply)
{
	for (bool lost; !worker_has_reply(worker, STEP_TIMEOUT_US, &lost);)
		if (lost || !may_go_on(run))
			return false;
	return worker_receive(worker, reply);
}

/* Returns how many units came, or -1 if the worker is of no more use. */
static int name_object(struct run *run, struct worker *worker, size_t index)
{
	const struct naming_task *task = &g_array_index(run->tasks, struct naming_task, index);
	bool late = run->hurried || g_get_monotonic_time() > run->start_us + LINES_BUDGET_US;
	struct name_request request = { task->object->id, late ? DETAIL_FUNCTION : run->namer->detail };
	g_autoptr(GByteArray) body = g_byte_array_new();
	AUTO_MESSAGE reply = MESSAGE_INIT;

	put_bytes(body, &request, sizeof(request));
	put_bytes(body, task->hits->data, task->hits->len * sizeof(struct hit));
	if (!worker_offer(worker, task->object, task->hold) ||
	    !worker_send(worker, MESSAGE_NAME, body->data, body->len))
		return -1;
	for (int units = 0; units <= 2; units++) {
		if (!await_reply(run, worker, &reply))
			break;
		if (reply.kind == MESSAGE_DONE) {
			run->whole[index] = request.detail == run->namer->detail;
			return units;
		}
		g_bytes_unref(run->units[index]);
		run->units[index] = g_bytes_new_take(g_steal_pointer(&reply.body), reply.size);
	}
	return -1;
}

static void name_kernel_objects(struct run *run)
{
	struct namer *namer = run->namer;

	for (size_t i = 0; i < run->tasks->len && may_go_on(run); i++) {
		const struct object *object = g_array_index(run->tasks, struct naming_task, i).object;
		GList *link = is_kernels(object) ? kernel_worker_for(namer, object) : NULL;

		if (!link)
			continue;

		int units = name_object(run, link->data, i);

		/* The DWARF of a kernel takes too much memory to keep until the next file. */
		if (units < 0 || (units > 1 && object->kind == OBJECT_KERNEL)) {
			worker_destroy(link->data);
			g_queue_delete_link(&namer->kernel_workers, link);
		}
		g_atomic_int_inc(&namer->done);
	}
}

static void *name_user_objects(void *context)
{
	struct run *run = context;
	OWNED(worker) worker = NULL;

	for (size_t i; may_go_on(run) && (i = g_atomic_int_add(&run->next, 1)) < run->tasks->len;) {
		const struct naming_task *task = &g_array_index(run->tasks, struct naming_task, i);
		const struct credentials *credentials =
			task->hold ? &task->hold->file.credentials : &NOBODYS_CREDENTIALS;

		if (is_kernels(task->object))
			continue;
		/* Each object gets the whole of a worker's memory. */
		if (worker && ((task->hold && memcmp(&worker->credentials, credentials, sizeof(*credentials)) != 0) ||
			       !worker_forget(worker)))
			g_clear_pointer(&worker, worker_destroy);
		worker = worker ?: worker_create(credentials);
		if (worker && name_object(run, worker, i) < 0)
			g_clear_pointer(&worker, worker_destroy);
		g_atomic_int_inc(&run->namer->done);
	}
	return NULL;
}

/* Objects of one user stay together, to share a worker. Those with most hits matter most, and tend to take longest. */
static int compare_tasks(const void *a, const void *b)
{
	const struct naming_task *left = a, *right = b;

	if (!left->hold || !right->hold)
		return !left->hold - !right->hold;
	return memcmp(&left->hold->file.credentials, &right->hold->file.credentials, sizeof(struct credentials))
		       ?: (left->hits->len < right->hits->len) - (left->hits->len > right->hits->len);
}

static void say_shortfall(const struct run *run)
{
	size_t count = 0, first = 0;

	for (size_t i = run->tasks->len; i--;) {
		count += !run->whole[i];
		first = run->whole[i] ? first : i;
	}
	if (!count)
		return;

	g_autofree char *others = count > 1 ? g_strdup_printf(" (one of %zu such objects)", count) : NULL;

	say("%s of %s%s could not be read within the limits of time and memory; rep will look for the file",
	    run->units[first] ? "the lines" : "the names",
	    g_array_index(run->tasks, struct naming_task, first).object->name, others ?: "");
}

bool namer_run(struct namer *namer, GArray *tasks, bool hurried, GByteArray *section)
{
	g_autofree bool *whole = g_new0(bool, tasks->len);
	g_autofree GBytes **units = g_new0(GBytes *, tasks->len);
	struct run run = { namer, tasks, units, whole, hurried, .start_us = g_get_monotonic_time() };
	size_t lane_count = MIN(MIN(g_get_num_processors(), LANES_MAX), tasks->len);
	GThread *lanes[LANES_MAX];

	g_atomic_int_set(&namer->done, 0);
	g_atomic_int_set(&namer->total, tasks->len);
	g_array_sort(tasks, compare_tasks);
	for (size_t i = 0; i < lane_count; i++)
		lanes[i] = g_thread_try_new("rec-name", name_user_objects, &run, NULL);
	name_kernel_objects(&run);
	if (lane_count && !lanes[0])
		name_user_objects(&run);
	for (size_t i = 0; i < lane_count; i++)
		if (lanes[i])
			g_thread_join(lanes[i]);
	if (!namer->quiet && !g_atomic_int_get(&namer->interrupted))
		say_shortfall(&run);
	for (size_t i = 0; i < tasks->len; i++) {
		if (units[i])
			embedded_section_add(section, g_array_index(tasks, struct naming_task, i).object, units[i]);
		g_bytes_unref(units[i]);
	}
	return !g_atomic_int_get(&namer->interrupted);
}
