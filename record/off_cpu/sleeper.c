#include "record/off_cpu/sleeper.h"

#include "format/put.h"
#include "record/target/proc.h"

#include <asm/perf_regs.h>
#include <stdlib.h>
#include <sys/uio.h>

#if defined(__aarch64__)
#define IP_BIT PERF_REG_ARM64_PC
#define SP_BIT PERF_REG_ARM64_SP
#else
#define IP_BIT PERF_REG_X86_IP
#define SP_BIT PERF_REG_X86_SP
#endif

/* Leaves room in a record for the other fields. */
#define DUMP_MOST 60000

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

static size_t register_index(uint64_t mask, unsigned bit)
{
	return __builtin_popcountll(mask & ((UINT64_C(1) << bit) - 1));
}

GBytes *sleeper_sample(const struct event *event, pid_t pid, pid_t tid)
{
	/* "running", or a system call and its arguments, then sp and ip. */
	g_autofree char *state = kernel_file_text("/proc/%d/syscall", tid);
	g_auto(GStrv) words = g_strsplit(state ?: "", " ", -1);
	size_t count = g_strv_length(words);

	if (count < 3)
		return NULL;

	uint64_t mask = event->attr.sample_regs_user, registers[64] = { 0 };
	uint64_t sp = strtoull(words[count - 2], NULL, 16), ip = strtoull(words[count - 1], NULL, 16);
	uint64_t chain[] = { PERF_CONTEXT_USER, ip };
	size_t room = MIN(event->attr.sample_stack_user, DUMP_MOST);
	g_autofree uint8_t *stack = g_malloc0(room);
	ssize_t size =
		process_vm_readv(tid, &(struct iovec){ stack, room }, 1, &(struct iovec){ (void *)sp, room }, 1, 0);
	struct sample sample = blank_wait_sample(event, pid, tid);
	GByteArray *record = g_byte_array_new();

	registers[register_index(mask, SP_BIT)] = sp;
	registers[register_index(mask, IP_BIT)] = ip;
	sample.ip = ip;
	sample.chain = words_of(chain, G_N_ELEMENTS(chain));
	if (size > 0) {
		sample.user_regs = (struct registers){ PERF_SAMPLE_REGS_ABI_64, mask,
						       words_of(registers, __builtin_popcountll(mask)) };
		sample.stack = (struct span){ stack, size };
		sample.stack_room = MIN(room, round_up(size + 1, sizeof(uint64_t)));
	}
	sample_encode(record, &sample);
	return g_byte_array_free_to_bytes(record);
}
