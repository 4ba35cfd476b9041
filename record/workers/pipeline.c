#include "record/workers/pipeline.h"

#include "common/cli/progress.h"
#include "record/workers/processor.h"

/* Unwinding stops above the first backlog, and starts again below the second. */
#define OVERLOAD_BYTES (192u << 20)
#define RELIEF_BYTES (96u << 20)
/* Above this backlog, unwinding goes before the tasks that it samples, until it has caught up. */
#define BEHIND_BYTES (8u << 20)
#define BATCH_BYTES (1u << 20)
#define BATCH_US (G_USEC_PER_SEC / 10)
#define PATIENCE_US (G_USEC_PER_SEC / 20)

enum command_kind {
	COMMAND_PUSH,
	COMMAND_END_ROUND,
	COMMAND_FLUSH,
	COMMAND_BEGIN_FILE,
	COMMAND_END_FILE,
	COMMAND_STOP
};

struct command {
	enum command_kind kind;
	GBytes *bytes;
	struct pipeline_file file;
};

struct pipeline {
	struct pipeline_opts opts;
	struct processor_context context;
	struct processor *processor;
	GThread *thread;
	gint overloaded, failed;

	GMutex lock;
	GCond work, idle;
	GQueue commands; /* the first stays until it is done */
	size_t backlog_bytes;
	int64_t woken_us;
	bool hurried;	      /* by the user, to finish */
	unsigned files_ahead; /* that were begun, and that the thread has not got to */
	uint64_t file_size;
};

static size_t command_size(const struct command *command)
{
	return command->kind == COMMAND_PUSH ? g_bytes_get_size(command->bytes) : 0;
}

static void update_overload(struct pipeline *pipeline)
{
	size_t limit = g_atomic_int_get(&pipeline->overloaded) ? RELIEF_BYTES : OVERLOAD_BYTES;

	g_atomic_int_set(&pipeline->overloaded, pipeline->hurried || pipeline->backlog_bytes > limit);
}

/* Nothing can be done with a block before its round has ended, and a small round is not worth a wake-up. */
static bool is_worth_waking(const struct pipeline *pipeline, enum command_kind kind)
{
	if (kind != COMMAND_END_ROUND)
		return kind != COMMAND_PUSH;
	return pipeline->opts.record || pipeline->backlog_bytes >= BATCH_BYTES ||
	       g_get_monotonic_time() - pipeline->woken_us >= BATCH_US;
}

static void queue(struct pipeline *pipeline, struct command command)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pipeline->lock);

	pipeline->backlog_bytes += command_size(&command);
	pipeline->files_ahead += command.kind == COMMAND_BEGIN_FILE;
	update_overload(pipeline);
	g_queue_push_tail(&pipeline->commands, g_memdup2(&command, sizeof(command)));
	if (is_worth_waking(pipeline, command.kind)) {
		pipeline->woken_us = g_get_monotonic_time();
		g_cond_signal(&pipeline->work);
	}
}

static void carry_out(struct processor *processor, const struct command *command)
{
	switch (command->kind) {
	case COMMAND_PUSH:
		processor_push(processor, command->bytes);
		break;
	case COMMAND_END_ROUND:
		processor_end_round(processor);
		break;
	case COMMAND_FLUSH:
		processor_flush(processor);
		break;
	case COMMAND_BEGIN_FILE:
		processor_begin_file(processor, &command->file);
		break;
	case COMMAND_END_FILE:
	case COMMAND_STOP:
		processor_end_file(processor);
		break;
	}
}

static void *run(void *context)
{
	struct pipeline *pipeline = context;
	bool behind = false;

	g_mutex_lock(&pipeline->lock);
	for (bool stopped = false; !stopped;) {
		while (!pipeline->commands.length) {
			g_cond_broadcast(&pipeline->idle);
			g_cond_wait(&pipeline->work, &pipeline->lock);
		}

		g_autofree struct command *command = g_queue_peek_head(&pipeline->commands);

		pipeline->backlog_bytes -= command_size(command);
		behind = pipeline->backlog_bytes > (behind ? 0 : BEHIND_BYTES);
		update_overload(pipeline);
		g_mutex_unlock(&pipeline->lock);
		processor_set_behind(pipeline->processor, behind);
		carry_out(pipeline->processor, command);
		g_mutex_lock(&pipeline->lock);
		g_queue_pop_head(&pipeline->commands);
		pipeline->files_ahead -= command->kind == COMMAND_BEGIN_FILE;
		pipeline->file_size = processor_file_size(pipeline->processor);
		stopped = command->kind == COMMAND_STOP;
	}
	g_mutex_unlock(&pipeline->lock);
	return NULL;
}

struct pipeline *pipeline_create(const struct header *header, const struct pipeline_opts *opts)
{
	struct pipeline *pipeline = g_new0(struct pipeline, 1);

	pipeline->opts = *opts;
	pipeline->context = (struct processor_context){
		.header = header,
		.opts = &pipeline->opts,
		.holder = holder_create(opts->embed != EMBED_NONE || opts->unwind),
		.finisher = finisher_create(opts, &pipeline->failed),
		.overloaded = &pipeline->overloaded,
		.failed = &pipeline->failed,
	};
	pipeline->processor = processor_create(&pipeline->context);
	g_mutex_init(&pipeline->lock);
	g_cond_init(&pipeline->work);
	g_cond_init(&pipeline->idle);
	pipeline->thread = g_thread_new("rec-process", run, pipeline);
	return pipeline;
}

void pipeline_destroy(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	queue(pipeline, (struct command){ COMMAND_STOP });
	g_thread_join(pipeline->thread);
	finisher_destroy(pipeline->context.finisher);
	processor_destroy(pipeline->processor);
	holder_destroy(pipeline->context.holder);
	g_mutex_clear(&pipeline->lock);
	g_cond_clear(&pipeline->work);
	g_cond_clear(&pipeline->idle);
	g_free(pipeline);
}

void pipeline_notice(struct pipeline *pipeline, GBytes *block)
{
	struct cursor rest = cursor_over_bytes(block, false);

	for (struct record record; record_view(pipeline->context.header, rest.at, cursor_left(&rest), &record);) {
		holder_notice(pipeline->context.holder, &record);
		cursor_take(&rest, record.size);
	}
}

void pipeline_push(struct pipeline *pipeline, GBytes *block)
{
	queue(pipeline, (struct command){ COMMAND_PUSH, block });
}

void pipeline_end_round(struct pipeline *pipeline)
{
	queue(pipeline, (struct command){ COMMAND_END_ROUND });
}

void pipeline_flush(struct pipeline *pipeline)
{
	queue(pipeline, (struct command){ COMMAND_FLUSH });
}

void pipeline_begin_file(struct pipeline *pipeline, const struct pipeline_file *file)
{
	queue(pipeline, (struct command){ COMMAND_BEGIN_FILE, .file = *file });
}

void pipeline_end_file(struct pipeline *pipeline)
{
	queue(pipeline, (struct command){ COMMAND_END_FILE });
}

uint64_t pipeline_file_size(struct pipeline *pipeline)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pipeline->lock);

	return pipeline->files_ahead ? 0 : pipeline->file_size;
}

size_t pipeline_backlog_bytes(struct pipeline *pipeline)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pipeline->lock);

	return pipeline->backlog_bytes;
}

bool pipeline_failed(struct pipeline *pipeline)
{
	return g_atomic_int_get(&pipeline->failed);
}

static bool await_commands(struct pipeline *pipeline, int64_t deadline_us, bool hurried)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pipeline->lock);

	pipeline->hurried = hurried;
	update_overload(pipeline);
	while (pipeline->commands.length && g_cond_wait_until(&pipeline->idle, &pipeline->lock, deadline_us))
		;
	return !pipeline->commands.length;
}

void pipeline_finish(struct pipeline *pipeline)
{
	const volatile sig_atomic_t *interruptions = pipeline->opts.interruptions;
	const sig_atomic_t before = *interruptions;
	struct namer *namer = finisher_namer(pipeline->context.finisher);
	struct progress progress = progress_begin("embedding names");

	pipeline_flush(pipeline);
	pipeline_end_file(pipeline);
	for (;;) {
		int64_t deadline_us = g_get_monotonic_time() + PATIENCE_US;
		bool interrupted = *interruptions != before;
		uint64_t done, total;

		if (interrupted)
			namer_interrupt(namer);
		if (await_commands(pipeline, deadline_us, interrupted) &&
		    finisher_await(pipeline->context.finisher, deadline_us))
			break;
		namer_progress(namer, &done, &total);
		if (!pipeline->opts.quiet)
			progress_update(&progress, done, total);
	}
	progress_end(&progress);
}
