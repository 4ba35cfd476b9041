#include "record/off_cpu/sleeper.h"

#include "format/descriptor.h"
#include "format/put.h"
#include "record/target/proc.h"

#include <asm/perf_regs.h>
#include <bpf/bpf.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/uio.h>
#include <sys/user.h>

/* Leaves room in a record for the other fields. */
#define DUMP_MOST 60000

/* The kernel's saved registers begin as those that it shows a debugger. */
#if defined(__aarch64__)
#define IP_BIT PERF_REG_ARM64_PC
#define SP_BIT PERF_REG_ARM64_SP
#define SAVED_SIZE offsetof(struct user_regs_struct, pstate)
#define CODE_SEGMENT_32_BIT(saved) false

static size_t saved_offset(unsigned bit)
{
	return MIN(bit, IP_BIT) * sizeof(uint64_t);
}
#else
#define IP_BIT PERF_REG_X86_IP
#define SP_BIT PERF_REG_X86_SP
#define SAVED_SIZE offsetof(struct user_regs_struct, fs_base)
#define CODE_SEGMENT_32_BIT(saved) (saved_register(saved, PERF_REG_X86_CS) == 0x23)
#define AT(name) offsetof(struct user_regs_struct, name)

static size_t saved_offset(unsigned bit)
{
	/* In perf's order. The four data segments cannot be sampled. */
	static const uint8_t offsets[] = {
		AT(rax), AT(rbx),    AT(rcx), AT(rdx), AT(rsi), AT(rdi), AT(rbp), AT(rsp),
		AT(rip), AT(eflags), AT(cs),  AT(ss),  0,	0,	 0,	  0,
		AT(r8),	 AT(r9),     AT(r10), AT(r11), AT(r12), AT(r13), AT(r14), AT(r15),
	};

	return bit < G_N_ELEMENTS(offsets) ? offsets[bit] : 0;
}
#endif

struct sleepers {
	GHashTable *by_tid; /* struct wait_registers */
};

static uint64_t saved_register(const struct wait_registers *saved, unsigned bit)
{
	return saved->words[saved_offset(bit) / sizeof(uint64_t)];
}

void sleepers_describe_registers(struct wait_settings *settings)
{
	settings->ip_offset = saved_offset(IP_BIT);
	settings->sp_offset = saved_offset(SP_BIT);
	settings->registers_size = SAVED_SIZE;
}

struct sleepers *sleepers_create(const struct bpf_link *lister)
{
	struct sleepers sleepers = { g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	AUTO_CLOSE int fd = bpf_iter_create(bpf_link__fd(lister));
	FILE *list = fd >= 0 ? fdopen(g_steal_fd(&fd), "r") : NULL;

	for (struct wait_registers saved; list && fread(&saved, sizeof(saved), 1, list) == 1;)
		g_hash_table_insert(sleepers.by_tid, GUINT_TO_POINTER(saved.tid), g_memdup2(&saved, sizeof(saved)));
	if (list)
		fclose(list);
	return g_memdup2(&sleepers, sizeof(sleepers));
}

void sleepers_destroy(struct sleepers *sleepers)
{
	if (sleepers)
		g_hash_table_unref(sleepers->by_tid);
	g_free(sleepers);
}

struct sample blank_wait_sample(const struct event *event, pid_t pid, pid_t tid)
{
	return (struct sample){
		.event = event,
		.misc = PERF_RECORD_MISC_USER,
		.pid = pid,
		.tid = tid,
		.id = g_array_index(event->ids, uint64_t, 0),
	};
}

static bool still_sleeps_at(pid_t tid, uint64_t sp, uint64_t ip)
{
	/* "running", or a system call and its arguments, then sp and ip. */
	g_autofree char *state = kernel_file_text("/proc/%d/syscall", tid);
	g_autofree char *place = g_strdup_printf(" 0x%" PRIx64 " 0x%" PRIx64, sp, ip);

	return state && g_str_has_suffix(state, place);
}

GBytes *sleepers_sample(const struct sleepers *sleepers, const struct event *event, pid_t pid, pid_t tid)
{
	const struct wait_registers *saved = g_hash_table_lookup(sleepers->by_tid, GUINT_TO_POINTER(tid));

	if (!saved)
		return NULL;

	uint64_t sp = saved_register(saved, SP_BIT), ip = saved_register(saved, IP_BIT);
	uint64_t mask = event->attr.sample_regs_user, registers[64], chain[] = { PERF_CONTEXT_USER, ip };
	size_t room = MIN(event->attr.sample_stack_user, DUMP_MOST), count = 0;
	g_autofree uint8_t *stack = g_malloc(room);
	ssize_t size =
		process_vm_readv(tid, &(struct iovec){ stack, room }, 1, &(struct iovec){ (void *)sp, room }, 1, 0);
	struct sample sample = blank_wait_sample(event, pid, tid);

	if (!still_sleeps_at(tid, sp, ip))
		return NULL;
	for (uint64_t rest = mask; rest; rest &= rest - 1)
		registers[count++] = saved_register(saved, __builtin_ctzll(rest));
	sample.ip = ip;
	/* With a dump, the user frames are the unwinder's to give. */
	sample.chain = words_of(chain, size > 0 ? 0 : G_N_ELEMENTS(chain));
	if (size > 0) {
		sample.user_regs.abi = CODE_SEGMENT_32_BIT(saved) ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
		sample.user_regs.mask = mask;
		sample.user_regs.values = words_of(registers, count);
		sample.stack = (struct span){ stack, size };
		sample.stack_room = MIN(room, round_up(size + 1, sizeof(uint64_t)));
	}

	GByteArray *record = g_byte_array_new();

	sample_encode(record, &sample);
	return g_byte_array_free_to_bytes(record);
}
