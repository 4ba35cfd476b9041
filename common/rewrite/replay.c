#include "common/rewrite/replay.h"

#include "common/machine/mapped.h"
#include "common/machine/modules.h"

#include <sys/mman.h>

struct replay {
	GQueue kept;		   /* GBytes, one record each */
	struct id_map kernel_code; /* start address -> the link in `kept` of its KSYMBOL record */
};

struct replay *replay_create(void)
{
	return g_new0(struct replay, 1);
}

void replay_destroy(struct replay *replay)
{
	if (!replay)
		return;
	g_queue_clear_full(&replay->kept, (GDestroyNotify)g_bytes_unref);
	id_map_deinit(&replay->kernel_code);
	g_free(replay);
}

static void keep(struct replay *replay, const struct record *record)
{
	g_queue_push_tail(&replay->kept, g_bytes_new(record->bytes, record->size));
}

static void note_ksymbol(struct replay *replay, const struct record *record, const struct ksymbol_record *ksymbol)
{
	GList *earlier = id_map_get(&replay->kernel_code, ksymbol->start);

	if (earlier) {
		g_bytes_unref(earlier->data);
		g_queue_delete_link(&replay->kept, earlier);
		id_map_remove(&replay->kernel_code, ksymbol->start);
	}
	if (!(ksymbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)) {
		keep(replay, record);
		id_map_set(&replay->kernel_code, ksymbol->start, replay->kept.tail);
	}
}

void replay_note(struct replay *replay, const struct record *record)
{
	struct mmap_record mmap;
	struct ksymbol_record ksymbol;
	struct note_record note;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (record_mode(record) == MODE_KERNEL && mmap_decode(record, &mmap) &&
		    mapping_kind(&mmap) != OBJECT_MODULE)
			keep(replay, record);
		break;
	case PERF_RECORD_KSYMBOL:
		if (ksymbol_decode(record, &ksymbol))
			note_ksymbol(replay, record, &ksymbol);
		break;
	case RECORD_EVENT_UPDATE:
		if (!note_decode(record, &note) || note.kind == NOTE_OBJECT_IDENTITY)
			keep(replay, record);
		break;
	case PERF_RECORD_CGROUP:
	case RECORD_ID_INDEX:
	case RECORD_THREAD_MAP:
	case RECORD_CPU_MAP:
	case RECORD_TIME_CONV:
	case RECORD_FINISHED_INIT:
		keep(replay, record);
		break;
	default:
		break;
	}
}

static void put_mapping(GByteArray *out, const struct mapping *mapping, const struct stamp *stamp)
{
	const struct object *object = mapping->object;
	g_autofree char *path = g_strconcat(object->path, object->deleted ? DELETED_SUFFIX : NULL, NULL);
	struct mmap_record mmap = {
		.pid = stamp->pid,
		.tid = stamp->tid,
		.start = mapping->start,
		.size = mapping->end - mapping->start,
		.file_offset = mapping->start_offset,
		.build_id = object->build_id,
		.inode = object->inode,
		.prot = PROT_READ | (mapping->executable ? PROT_EXEC : 0),
		.flags = MAP_PRIVATE,
		.mode = MODE_USER,
		.path = path,
	};

	if (object->content_hash)
		mmap.inode.generation = object->content_hash;
	mmap_encode(out, &mmap, stamp);
}

/* The time is that of the process's own start, by which the names of its JIT code are known. */
static void put_thread(GByteArray *out, const struct thread *thread, const struct event *event, bool first)
{
	const struct process *process = thread->process;
	struct stamp stamp = { .event = event, .pid = process->pid, .tid = thread->tid, .time = process->since };
	struct task_record task = { process->pid, NO_ID, process->pid, NO_ID, process->since, .synthesized = true };

	if (first)
		task_encode(out, PERF_RECORD_FORK, &task, &stamp);
	if (thread->tid != process->pid) {
		task.parent_pid = task.parent_tid = process->pid;
		task.tid = thread->tid;
		task_encode(out, PERF_RECORD_FORK, &task, &stamp);
	}
	if (thread->named)
		comm_encode(out, &(struct comm_record){ process->pid, thread->tid, false, thread->comm }, &stamp);
	for (size_t i = 0; first && i < process->space.count; i++)
		put_mapping(out, &process->space.mappings[i], &stamp);
}

void replay_write(const struct replay *replay, struct machine *machine, const struct header *header,
		  struct writer *writer)
{
	const struct stamp kernel = { .event = header_event(header, 0), .pid = NO_ID };
	g_autoptr(GPtrArray) threads = machine_threads(machine);
	g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
	g_autoptr(GByteArray) out = g_byte_array_new();

	for (const GList *link = replay->kept.head; link; link = link->next)
		writer_add(writer, g_bytes_get_data(link->data, NULL), g_bytes_get_size(link->data));
	modules_encode_space(out, header, machine_space(machine, NULL, MODE_KERNEL), &kernel);
	for (size_t i = 0; i < threads->len; i++) {
		const struct thread *thread = threads->pdata[i];

		if (thread->tid && thread->tid != NO_ID)
			put_thread(out, thread, kernel.event, g_hash_table_add(processes, thread->process));
	}
	if (out->len)
		writer_add(writer, out->data, out->len);
}
