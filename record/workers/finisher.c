#include "record/workers/finisher.h"

/* When files are rotated faster than their lines are found, they go without. */
#define FILES_BEHIND_MAX 8

struct job {
	const struct object *to_prepare;
	struct output_file *file;
	GArray *tasks;
	bool last;
};

struct finisher {
	struct namer *namer;
	gint *failed;
	GThreadPool *thread;
	GMutex lock;
	GCond idle;
	unsigned jobs;
	gint files; /* that have ended, and wait to be completed */
};

static void complete(struct finisher *finisher, struct output_file *file)
{
	const struct rewritten *records = &file->records;

	if (file->names && file->names->len && !file->error) {
		writer_set_feature(records->writer, FEATURE_NAMES, g_bytes_new(file->names->data, file->names->len));
		writer_finish(records->writer, &file->error);
	}

	struct file_summary summary = {
		.size = records->writer ? writer_size(records->writer) : 0,
		.samples = records->samples,
		.lost_records = records->lost_records,
		.lost_samples = records->lost_samples,
		.overloaded_samples = records->overloaded_samples,
		.names_skipped = file->names_skipped,
	};

	if (file->error)
		g_atomic_int_set(finisher->failed, true);
	writer_destroy(records->writer);
	file->given.finished(file->given.context, &summary, file->error);
	hits_destroy(records->hits);
	g_clear_error(&file->error);
	g_clear_pointer(&file->names, g_byte_array_unref);
	g_free(file);
	g_atomic_int_add(&finisher->files, -1);
}

static void run_job(void *pointer, void *context)
{
	struct finisher *finisher = context;
	g_autofree struct job *job = pointer;
	struct output_file *file = job->file;

	if (job->to_prepare)
		namer_prepare(finisher->namer, job->to_prepare);
	if (job->tasks && job->tasks->len) {
		file->names = file->names ?: g_byte_array_new();
		file->names_skipped |= !namer_run(finisher->namer, job->tasks,
						  g_atomic_int_get(&finisher->files) > FILES_BEHIND_MAX, file->names);
	}
	g_clear_pointer(&job->tasks, g_array_unref);
	if (job->last)
		complete(finisher, file);

	g_mutex_lock(&finisher->lock);
	finisher->jobs--;
	g_cond_broadcast(&finisher->idle);
	g_mutex_unlock(&finisher->lock);
}

struct finisher *finisher_create(const struct pipeline_opts *opts, gint *failed)
{
	struct finisher *finisher = g_new0(struct finisher, 1);

	finisher->namer = namer_create(opts->embed == EMBED_FULL ? DETAIL_LINES : DETAIL_FUNCTION, opts->quiet);
	finisher->failed = failed;
	g_mutex_init(&finisher->lock);
	g_cond_init(&finisher->idle);
	finisher->thread = g_thread_pool_new(run_job, finisher, 1, true, NULL);
	return finisher;
}

void finisher_destroy(struct finisher *finisher)
{
	if (!finisher)
		return;
	g_thread_pool_free(finisher->thread, false, true);
	namer_destroy(finisher->namer);
	g_mutex_clear(&finisher->lock);
	g_cond_clear(&finisher->idle);
	g_free(finisher);
}

static void queue(struct finisher *finisher, struct job job)
{
	g_mutex_lock(&finisher->lock);
	finisher->jobs++;
	g_mutex_unlock(&finisher->lock);
	g_thread_pool_push(finisher->thread, g_memdup2(&job, sizeof(job)), NULL);
}

void finisher_prepare(struct finisher *finisher, const struct object *object)
{
	queue(finisher, (struct job){ .to_prepare = object });
}

void finisher_add(struct finisher *finisher, struct output_file *file, GArray *tasks, bool last)
{
	if (!last && !tasks->len) {
		g_array_unref(tasks);
		return;
	}
	g_atomic_int_add(&finisher->files, last);
	queue(finisher, (struct job){ NULL, file, tasks, last });
}

bool finisher_await(struct finisher *finisher, int64_t deadline_us)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&finisher->lock);

	while (finisher->jobs && g_cond_wait_until(&finisher->idle, &finisher->lock, deadline_us))
		;
	return !finisher->jobs;
}

struct namer *finisher_namer(const struct finisher *finisher)
{
	return finisher->namer;
}
