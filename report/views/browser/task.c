#include "report/views/browser/task.h"

struct task {
	void (*work)(void *context);
	void *context;
	GThread *thread;
	GAsyncQueue *ended;
	bool done;
};

static void *run_task(void *pointer)
{
	struct task *task = pointer;

	task->work(task->context);
	g_async_queue_push(task->ended, task);
	return NULL;
}

struct task *task_start(void (*work)(void *context), void *context)
{
	struct task *task = g_new(struct task, 1);

	*task = (struct task){ .work = work, .context = context, .ended = g_async_queue_new() };
	task->thread = g_thread_new("rep-task", run_task, task);
	return task;
}

void task_destroy(struct task *task)
{
	if (!task)
		return;
	g_thread_join(task->thread);
	g_async_queue_unref(task->ended);
	g_free(task);
}

bool task_wait(struct task *task, unsigned wait_ms)
{
	task->done = task->done || g_async_queue_timeout_pop(task->ended, wait_ms * G_TIME_SPAN_MILLISECOND);
	return task->done;
}
