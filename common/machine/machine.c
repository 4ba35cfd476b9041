#include "common/machine/machine.h"

#include "common/machine/mapped.h"
#include "common/machine/modules.h"

/* A thread is still sampled for a moment after its EXIT, so this many of the latest to exit are kept. */
#define EXITED_KEPT 1024

struct exited {
	uint32_t tid;
	uint64_t serial;
};

struct machine {
	struct object_table *objects;
	const struct object *unknown;
	struct identities identities;
	struct module_notes *module_notes;
	struct address_space kernel, nothing;
	struct id_map guest_kernels; /* by the pid of the guest's hypervisor: struct address_space */
	struct id_map threads, processes, cgroups;
	GHashTable *later_comms;
	GString *scratch, *path;
	uint64_t serials;
	struct exited exited[EXITED_KEPT];
	size_t exits;
};

struct machine *machine_create(struct object_table *objects, const struct header *header)
{
	struct machine *machine = g_new0(struct machine, 1);

	machine->objects = objects;
	machine->unknown = object_table_intern(objects, &(struct object){ .path = "[unknown]" });
	identities_init(&machine->identities, header);
	machine->module_notes = module_notes_create();
	machine->later_comms = g_hash_table_new(NULL, NULL);
	machine->scratch = g_string_new(NULL);
	machine->path = g_string_new(NULL);
	return machine;
}

static void thread_free(struct machine *machine, struct thread *thread)
{
	struct process *process = thread->process;

	g_free(thread);
	if (--process->references)
		return;
	if (id_map_get(&machine->processes, process->pid) == process)
		id_map_remove(&machine->processes, process->pid);
	address_space_deinit(&process->space);
	address_space_deinit(&process->before_exec);
	g_free(process);
}

void machine_destroy(struct machine *machine)
{
	if (!machine)
		return;
	for (size_t i = 0; i < machine->threads.capacity; i++)
		if (machine->threads.slots[i].value)
			thread_free(machine, machine->threads.slots[i].value);
	for (size_t i = 0; i < machine->guest_kernels.capacity; i++) {
		if (machine->guest_kernels.slots[i].value)
			address_space_deinit(machine->guest_kernels.slots[i].value);
		g_free(machine->guest_kernels.slots[i].value);
	}
	id_map_deinit(&machine->guest_kernels);
	id_map_deinit(&machine->threads);
	id_map_deinit(&machine->processes);
	id_map_deinit(&machine->cgroups);
	address_space_deinit(&machine->kernel);
	module_notes_destroy(machine->module_notes);
	identities_deinit(&machine->identities);
	g_hash_table_unref(machine->later_comms);
	g_string_free(machine->scratch, TRUE);
	g_string_free(machine->path, TRUE);
	g_free(machine);
}

static void move_space(struct address_space *space, struct object_table *objects)
{
	for (size_t i = 0; space && i < space->count; i++)
		space->mappings[i].object = object_table_adopt(objects, space->mappings[i].object);
}

static void move_process(struct process *process, struct object_table *objects)
{
	move_space(&process->space, objects);
	move_space(&process->before_exec, objects);
	process->inherited_jit = object_table_adopt(objects, process->inherited_jit);
	process->jitdump = object_table_adopt(objects, process->jitdump);
}

void machine_move(struct machine *machine, struct object_table *objects)
{
	g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);

	machine->objects = objects;
	machine->unknown = object_table_adopt(objects, machine->unknown);
	move_space(&machine->kernel, objects);
	for (size_t i = 0; i < machine->guest_kernels.capacity; i++)
		move_space(machine->guest_kernels.slots[i].value, objects);
	for (size_t i = 0; i < machine->cgroups.capacity; i++)
		if (machine->cgroups.slots[i].value)
			machine->cgroups.slots[i].value =
				(char *)object_table_text(objects, machine->cgroups.slots[i].value);
	for (size_t i = 0; i < machine->threads.capacity; i++) {
		struct thread *thread = machine->threads.slots[i].value;

		if (thread)
			thread->comm = object_table_text(objects, thread->comm);
		if (thread && g_hash_table_add(processes, thread->process))
			move_process(thread->process, objects);
	}
	g_hash_table_remove_all(machine->later_comms);
}

static struct process *add_process(struct machine *machine, uint32_t pid, uint64_t since)
{
	struct process *process = g_new(struct process, 1);

	*process = (struct process){ .pid = pid, .since = since };
	id_map_set(&machine->processes, pid, process);
	return process;
}

/* It replaces any thread with that tid. Without @comm it is unnamed. */
static struct thread *add_thread(struct machine *machine, struct process *process, uint32_t tid, const char *comm)
{
	struct thread *thread = g_new(struct thread, 1), *replaced = id_map_get(&machine->threads, tid);

	*thread = (struct thread){ .tid = tid, .serial = ++machine->serials, .comm = comm, .process = process };
	if (!tid && !comm)
		thread->comm = object_table_text(machine->objects, "swapper");
	thread->named = thread->comm != NULL;
	if (!thread->named) {
		g_string_printf(machine->scratch, ":%d", (int)tid);
		thread->comm = object_table_text(machine->objects, machine->scratch->str);
	}
	process->references++;
	id_map_set(&machine->threads, tid, thread);
	if (replaced)
		thread_free(machine, replaced);
	return thread;
}

static struct process *find_or_add_process(struct machine *machine, uint32_t pid)
{
	return id_map_get(&machine->processes, pid) ?: add_process(machine, pid, 0);
}

struct thread *machine_thread(struct machine *machine, uint32_t pid, uint32_t tid)
{
	struct thread *thread = id_map_get(&machine->threads, tid);

	if (G_LIKELY(thread && (thread->process->pid == pid || pid == NO_ID)))
		return thread;
	/* A tid that turns up in another process was reused, unless we never knew its process. */
	bool same = thread && thread->named && (thread->process->pid == NO_ID || !thread->exit_time);

	return add_thread(machine, find_or_add_process(machine, pid), tid, same ? thread->comm : NULL);
}

/* @like gives the path; the rest is the process's. */
static const struct object *jit_object(struct machine *machine, const struct process *process, struct object like)
{
	like.pid = process->pid;
	like.since = process->since;
	like.anchor = process->jitdump ? process->jitdump->path : NULL;
	like.parent = process->inherited_jit;
	return object_table_intern(machine->objects, &like);
}

static const struct object *first_jit_object(const struct address_space *space)
{
	for (size_t i = 0; i < space->count; i++)
		if (space->mappings[i].object->kind == OBJECT_JIT)
			return space->mappings[i].object;
	return NULL;
}

static void renew_jit_objects(struct machine *machine, struct process *process)
{
	for (size_t i = 0; i < process->space.count; i++) {
		struct mapping mapping = process->space.mappings[i];

		if (mapping.object->kind == OBJECT_JIT) {
			mapping.object = jit_object(machine, process, *mapping.object);
			address_space_add(&process->space, &mapping);
		}
	}
}

static void apply_fork(struct machine *machine, const struct task_record *task, uint64_t time)
{
	const struct thread *parent = id_map_get(&machine->threads, task->parent_tid);
	bool is_process = task->pid == task->tid;

	if (parent && parent->process->pid != task->parent_pid)
		parent = NULL; /* a stale namesake, whose EXIT was lost */

	struct process *process =
		is_process ? add_process(machine, task->pid, time) : find_or_add_process(machine, task->pid);
	const struct process *origin = parent ? parent->process : id_map_get(&machine->processes, task->parent_pid);

	if (is_process && origin && origin != process && !task->synthesized) {
		address_space_inherit(&process->space, &origin->space);
		process->inherited_jit = first_jit_object(&origin->space);
		if (process->inherited_jit)
			renew_jit_objects(machine, process);
	}
	add_thread(machine, process, task->tid, parent && parent->named ? parent->comm : NULL);
}

static void apply_exit(struct machine *machine, const struct task_record *task, uint64_t time)
{
	struct thread *thread = id_map_get(&machine->threads, task->tid);

	if (!thread)
		return;
	thread->exit_time = MAX(time, 1);

	struct exited *slot = &machine->exited[machine->exits++ % EXITED_KEPT], oldest = *slot;
	struct thread *forgotten = id_map_get(&machine->threads, oldest.tid);

	*slot = (struct exited){ thread->tid, thread->serial };
	if (forgotten && forgotten->serial == oldest.serial && forgotten->exit_time) {
		id_map_remove(&machine->threads, oldest.tid);
		thread_free(machine, forgotten);
	}
}

static void apply_comm(struct machine *machine, const struct comm_record *comm, uint64_t time)
{
	struct thread *thread = machine_thread(machine, comm->pid, comm->tid);
	struct process *process = thread->process;
	const char *name = object_table_text(machine->objects, comm->name);

	if (!thread->named && time)
		g_hash_table_insert(machine->later_comms, (char *)thread->comm, (char *)name);
	thread->comm = name;
	thread->named = true;
	if (!comm->exec)
		return;
	thread->exit_time = 0; /* a thread that calls exec takes the place of its leader, which has exited */
	address_space_deinit(&process->before_exec);
	*process = (struct process){
		.pid = process->pid, .since = time, .before_exec = process->space, .references = process->references
	};
}

static struct address_space *guest_kernel(struct machine *machine, uint32_t pid)
{
	if (!id_map_get(&machine->guest_kernels, pid))
		id_map_set(&machine->guest_kernels, pid, g_new0(struct address_space, 1));
	return id_map_get(&machine->guest_kernels, pid);
}

static void map_in_kernel(struct machine *machine, const struct mmap_record *mmap, struct object *wanted, uint64_t time)
{
	struct address_space *space = wanted->guest ? guest_kernel(machine, mmap->pid) : &machine->kernel;

	/* Where the kernel hides its addresses, every module is at 0. */
	if (wanted->kind == OBJECT_MODULE && !mmap->start)
		return;
	if (wanted->kind == OBJECT_MODULE) {
		module_notes_map(machine->module_notes, mmap, time, wanted, machine->objects, space);
	} else {
		struct mapping mapping = mapping_of(mmap, object_table_intern(machine->objects, wanted));

		address_space_add(space, &mapping);
	}
}

static bool is_jitdump(const char *path)
{
	return g_str_has_suffix(path, ".dump") && g_str_has_prefix(strrchr(path, '/') ?: "", "/jit-");
}

static void apply_mmap(struct machine *machine, const struct mmap_record *mmap, uint64_t time)
{
	struct object wanted = identities_describe(&machine->identities, mmap, machine->path);

	if (mmap->mode == MODE_KERNEL || mmap->mode == MODE_GUEST_KERNEL) {
		map_in_kernel(machine, mmap, &wanted, time);
		return;
	}

	struct process *process = machine_thread(machine, mmap->pid, mmap->tid)->process;
	struct mapping mapping =
		mapping_of(mmap, wanted.kind == OBJECT_JIT ? jit_object(machine, process, wanted)
							   : object_table_intern(machine->objects, &wanted));

	address_space_add(&process->space, &mapping);
	/* The vdso is the last thing that exec maps before it starts the new program. */
	if (wanted.kind == OBJECT_VDSO)
		address_space_deinit(&process->before_exec);
	if (is_jitdump(wanted.path)) {
		process->jitdump = mapping.object;
		renew_jit_objects(machine, process);
	}
}

static void apply_ksymbol(struct machine *machine, const struct ksymbol_record *ksymbol)
{
	struct mmap_record mmap = { .start = ksymbol->start, .size = ksymbol->size };
	struct object wanted = { .kind = OBJECT_KERNEL_CODE, .path = ksymbol->name, .load_address = ksymbol->start };
	const struct mapping *there = address_space_find(&machine->kernel, ksymbol->start);

	if (modules_unmap(&machine->kernel, ksymbol))
		return;
	if (!(ksymbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)) {
		struct mapping mapping = mapping_of(&mmap, object_table_intern(machine->objects, &wanted));

		mapping.executable = true;
		address_space_add(&machine->kernel, &mapping);
	} else if (!there || there->object->kind != OBJECT_KERNEL) {
		address_space_remove(&machine->kernel, ksymbol->start, ksymbol->start + ksymbol->size);
	}
}

static void apply_note(struct machine *machine, const struct note_record *note)
{
	if (note->kind == NOTE_MODULE_SECTIONS)
		module_notes_add(machine->module_notes, note->payload);
	else if (note->kind == NOTE_OBJECT_IDENTITY)
		machine->identities.content_hashes = true;
}

bool machine_apply(struct machine *machine, const struct record *record)
{
	union {
		struct mmap_record mmap;
		struct comm_record comm;
		struct task_record task;
		struct ksymbol_record ksymbol;
		struct cgroup_record cgroup;
		struct note_record note;
	} as;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (!mmap_decode(record, &as.mmap))
			return false;
		apply_mmap(machine, &as.mmap, record->time);
		break;
	case PERF_RECORD_COMM:
		if (!comm_decode(record, &as.comm))
			return false;
		apply_comm(machine, &as.comm, record->time);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		if (!task_decode(record, &as.task))
			return false;
		(record->type == PERF_RECORD_FORK ? apply_fork : apply_exit)(machine, &as.task, record->time);
		break;
	case PERF_RECORD_KSYMBOL:
		if (!ksymbol_decode(record, &as.ksymbol))
			return false;
		apply_ksymbol(machine, &as.ksymbol);
		break;
	case PERF_RECORD_CGROUP:
		if (!cgroup_decode(record, &as.cgroup))
			return false;
		id_map_set(&machine->cgroups, as.cgroup.id,
			   (char *)object_table_text(machine->objects, as.cgroup.path));
		break;
	case RECORD_HEADER_BUILD_ID:
		identities_add(&machine->identities, cursor_over(record->bytes, record->size, record->swapped));
		break;
	default:
		if (note_decode(record, &as.note))
			apply_note(machine, &as.note);
	}
	return true;
}

struct address_space *machine_space(struct machine *machine, const struct thread *thread, enum cpu_mode mode)
{
	if (mode == MODE_USER)
		return &thread->process->space;
	if (mode == MODE_KERNEL)
		return &machine->kernel;
	if (mode != MODE_GUEST_KERNEL)
		return &machine->nothing;
	/* perf files the one guest that --guestkallsyms describes under pid 0. */
	return id_map_get(&machine->guest_kernels, thread->process->pid)
		       ?: id_map_get(&machine->guest_kernels, 0) ?: &machine->nothing;
}

struct location machine_locate(struct machine *machine, const struct thread *thread, enum cpu_mode mode,
			       uint64_t lookup_addr)
{
	const struct mapping *mapping = address_space_find(machine_space(machine, thread, mode), lookup_addr);

	if (!mapping && mode == MODE_USER && thread->process->before_exec.count)
		mapping = address_space_search(&thread->process->before_exec, lookup_addr);
	return mapping ? mapping_locate(mapping, lookup_addr) : (struct location){ machine->unknown, lookup_addr };
}

const char *machine_cgroup(const struct machine *machine, uint64_t id)
{
	return id_map_get(&machine->cgroups, id);
}

const char *machine_later_comm(const struct machine *machine, const char *comm)
{
	return g_hash_table_lookup(machine->later_comms, comm) ?: comm;
}

GPtrArray *machine_threads(const struct machine *machine)
{
	GPtrArray *threads = g_ptr_array_new();

	for (size_t i = 0; i < machine->threads.capacity; i++) {
		struct thread *thread = machine->threads.slots[i].value;

		if (thread && !thread->exit_time)
			g_ptr_array_add(threads, thread);
	}
	return threads;
}
