/* Loads a BPF program called "spinner", and has the kernel run it for SECONDS of CPU time. */
#include "spin.h"

#include <linux/bpf.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STEPS 2000

int main(int argc, char **argv)
{
	static struct bpf_insn code[STEPS + 2] = { { BPF_LDX | BPF_MEM | BPF_W, BPF_REG_0, BPF_REG_1 } };
	static const char packet[64];
	union bpf_attr load = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
				.insn_cnt = STEPS + 2,
				.insns = (uintptr_t)code,
				.license = (uintptr_t) "GPL",
				.prog_name = "spinner" };
	union bpf_attr run = { .test = {
				       .data_size_in = sizeof(packet), .data_in = (uintptr_t)packet, .repeat = 1000 } };

	for (int i = 1; i <= STEPS; i++)
		code[i] = (struct bpf_insn){ BPF_ALU64 | BPF_MUL | BPF_X, BPF_REG_0, BPF_REG_0 };
	code[STEPS + 1] = (struct bpf_insn){ BPF_JMP | BPF_EXIT };
	run.test.prog_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	do {
		if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run)) < 0)
			return 1;
	} while (argc > 1 && cpu_seconds() < strtod(argv[1], NULL));
	return 0;
}
