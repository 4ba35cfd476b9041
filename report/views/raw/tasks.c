/* --tasks and --mmaps: the tree of tasks, each as it was when it ended. */
#include "common/machine/machine.h"
#include "common/objects/path_text.h"
#include "report/views/raw/raw.h"

#include <inttypes.h>

#define MAPPING_INDENT 32
/* A chain of forks can be as long as the recording, and its indentation would take the square of that. */
#define DEPTH_SHOWN_MAX 64

struct task {
	uint64_t serial;
	uint32_t pid, tid, parent_tid;
	const char *comm;
	struct address_space space;
	GQueue children;
	unsigned depth;
};

struct tasks {
	struct machine *machine;
	bool with_mappings;
	struct id_map by_serial;
	GQueue roots;
};

/* The machine forgets a thread soon after its exit, so what is shown of it is copied. */
static struct task *note_task(struct tasks *tasks, const struct thread *thread, struct task *parent)
{
	struct task *task = id_map_get(&tasks->by_serial, thread->serial);

	if (!task) {
		task = g_new(struct task, 1);
		*task = (struct task){ thread->serial, thread->process->pid, thread->tid, parent ? parent->tid : NO_ID,
				       .depth = parent ? parent->depth + 1 : thread->tid != 0 };
		id_map_set(&tasks->by_serial, task->serial, task);
		g_queue_push_tail(parent ? &parent->children : &tasks->roots, task);
	}
	task->comm = thread->comm;
	return task;
}

static void note_end(struct tasks *tasks, const struct thread *thread)
{
	struct task *task = note_task(tasks, thread, NULL);

	address_space_deinit(&task->space);
	task->space = (struct address_space){ 0 };
	if (tasks->with_mappings)
		address_space_inherit(&task->space, &thread->process->space);
}

static void note_record(struct tasks *tasks, const struct record *record)
{
	struct machine *machine = tasks->machine;
	struct task_record task;
	struct comm_record comm;

	if (record->type == PERF_RECORD_COMM && comm_decode(record, &comm)) {
		note_task(tasks, machine_thread(machine, comm.pid, comm.tid), NULL);
	} else if (record->type == PERF_RECORD_EXIT && task_decode(record, &task)) {
		note_end(tasks, machine_thread(machine, task.pid, task.tid));
	} else if (record->type == PERF_RECORD_FORK && task_decode(record, &task)) {
		struct task *parent = note_task(tasks, machine_thread(machine, task.parent_pid, task.parent_tid), NULL);

		note_task(tasks, machine_thread(machine, task.pid, task.tid), parent);
	}
}

static void print_task(const struct task *task, struct output *output)
{
	int indent = MIN(task->depth, DEPTH_SHOWN_MAX);

	output_printf(output, "  %8d %8d %8d |%*s%s", (int32_t)task->pid, (int32_t)task->tid, (int32_t)task->parent_tid,
		      indent, "", task->comm);
	output_end_line(output);
	for (size_t i = 0; i < task->space.count; i++) {
		const struct mapping *mapping = &task->space.mappings[i];
		const struct object *object = mapping->object;

		output_printf(output, "%*s%" PRIx64 "-%" PRIx64 " %c%c%c%c %08" PRIx64 " ", MAPPING_INDENT + indent, "",
			      mapping->start, mapping->end, mapping->readable ? 'r' : '-',
			      mapping->writable ? 'w' : '-', mapping->executable ? 'x' : '-',
			      mapping->shared ? 's' : 'p', mapping->start_offset);
		if (object->build_id.size)
			output_printf(output, "%s ", build_id_text(&object->build_id).text);
		else
			output_printf(output, "%" PRIu64 " ", object->inode.number);
		object_path_describe(output->text, object);
		output_end_line(output);
	}
}

/* Frees each task once it is printed. */
static void print_tree(GQueue *pending, struct output *output)
{
	output_printf(output, "# %8s %8s %8s  %s\n", "pid", "tid", "ppid", "comm");
	for (struct task *task; (task = g_queue_pop_head(pending));) {
		print_task(task, output);
		while (task->children.length)
			g_queue_push_head(pending, g_queue_pop_tail(&task->children));
		address_space_deinit(&task->space);
		g_free(task);
	}
}

static bool print_tasks_of(struct reader *reader, struct object_table *objects, bool with_mappings,
			   struct output *output, GError **error)
{
	OWNED(machine) machine = machine_create(objects, reader_header(reader));
	struct tasks tasks = { machine, with_mappings };

	note_task(&tasks, machine_thread(machine, 0, 0), NULL);
	for (const struct record *record; (record = reader_next(reader));) {
		if (machine_apply(machine, record))
			note_record(&tasks, record);
		else
			reader_reject(reader, record);
	}

	g_autoptr(GPtrArray) living = machine_threads(machine);

	for (size_t i = 0; i < living->len; i++)
		note_end(&tasks, living->pdata[i]);
	print_tree(&tasks.roots, output);
	id_map_deinit(&tasks.by_serial);
	return raw_tell_damage(reader, "listing", error);
}

bool raw_print_tasks(struct inputs *inputs, bool with_mappings, struct output *output, GError **error)
{
	for (size_t i = 0; i < inputs->list->len; i++) {
		OWNED(reader) reader = inputs_open(inputs, i, NULL, error);

		if (!reader || !print_tasks_of(reader, inputs->objects, with_mappings, output, error))
			return false;
	}
	return true;
}
