/*
 * Stacks of known shapes: stacks SHAPE [MILLISECONDS]. Each shape spends its time under main > run > shape_SHAPE.
 * Build it with -fno-optimize-sibling-calls.
 */
#include "spin.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

KEPT void leaf(void)
{
	spin(SPIN_UNIT);
}

KEPT void middle(void)
{
	leaf();
}

KEPT void shape_plain(void)
{
	middle();
}

KEPT void handler(int number)
{
	(void)number;
	for (int i = 0; i < 20; i++)
		middle();
}

KEPT void shape_signal(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
}

KEPT void shape_vdso(void)
{
	struct timespec now;

	for (int i = 0; i < 1000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

/* With a frame of variable size as well, gcc describes the frame by expressions. */
KEPT void realigned(size_t size)
{
	_Alignas(256) char aligned[256];

	USE(aligned);
	USE(__builtin_alloca(size));
	middle();
}

KEPT void shape_realigned(void)
{
	volatile size_t size = 100;

	realigned(size);
}

KEPT void *in_thread(void *unused)
{
	for (int i = 0; i < 500; i++)
		middle();
	return unused;
}

KEPT void shape_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, in_thread, NULL) || pthread_join(thread, NULL))
		abort();
}

KEPT void in_context(void)
{
	in_thread(NULL);
}

KEPT void shape_context(void)
{
	static char stack[65536];
	ucontext_t caller, context;

	getcontext(&context);
	context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	context.uc_link = &caller;
	makecontext(&context, in_context, 0);
	swapcontext(&caller, &context);
}

/* The kernel's dump stops at a page that was never touched, so these fill their frames. */
KEPT void shape_large(void)
{
	char frame[20000];

	memset(frame, 1, sizeof(frame));
	USE(frame);
	for (int i = 0; i < 20; i++)
		middle();
}

/* The kernel's copy of the stack stops at the first page that was never touched. */
KEPT void shape_sparse(void)
{
	char frame[40000];

	USE(frame);
	leaf();
}

#define RECURSIVE(name, frame_size)                                                                                    \
	KEPT void name(int depth, int works_on_the_way)                                                                \
	{                                                                                                              \
		char frame[frame_size];                                                                                \
                                                                                                                       \
		USE(memset(frame, 1, sizeof(frame)));                                                                  \
		for (int i = 0; i < (depth ? works_on_the_way : 100); i++)                                             \
			leaf();                                                                                        \
		if (depth)                                                                                             \
			name(depth - 1, works_on_the_way);                                                             \
	}

RECURSIVE(recurse, 1000)
RECURSIVE(recurse_widely, 5000) /* no dump of 8 KB holds two of these frames */

/* It works on the way back, so only later samples show the callers of the deep frames. */
KEPT void recurse_first(int depth)
{
	char frame[1000];

	USE(memset(frame, 1, sizeof(frame)));
	if (depth)
		recurse_first(depth - 1);
	for (int i = 0; i < 30; i++)
		leaf();
}

KEPT void shape_returning(void)
{
	recurse_first(149);
}

KEPT void shape_deep(void)
{
	recurse(99, 0);
}

KEPT void shape_recursion(void)
{
	recurse(149, 1);
}

KEPT void shape_wide(void)
{
	recurse_widely(29, 5);
}

#ifdef __x86_64__
void flip_trap_flag(void);
void by_frame_pointer(void (*callee)(void));
void by_nothing(void (*callee)(void));
void frameless(unsigned long steps);
void by_rbx(void (*callee)(void));
void by_expression(void (*callee)(void));

#define FUNCTION(name, body)                                                                                           \
	__asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" body ".size " #name ", .-" #name)

FUNCTION(by_frame_pointer, "push %rbp; mov %rsp, %rbp; sub $48, %rsp; call *%rdi; leave; ret\n");
FUNCTION(flip_trap_flag, ".cfi_startproc; pushf; .cfi_def_cfa_offset 16; xorl $0x100, (%rsp)\n"
			 "popf; .cfi_def_cfa_offset 8; ret; .cfi_endproc\n");
FUNCTION(frameless, "1: imul %rax, %rax; dec %rdi; jnz 1b; ret\n");
FUNCTION(by_nothing, "push %rbp; mov $1, %ebp; call *%rdi; pop %rbp; ret\n");
FUNCTION(by_rbx, ".cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16\n"
		 "mov %rsp, %rbx; .cfi_def_cfa_register %rbx; and $-64, %rsp; call *%rdi\n"
		 "mov %rbx, %rsp; .cfi_def_cfa_register %rsp; pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc\n");
/* The frame address is *(%rsp + 8) + 8, as in hand-written cryptography. */
FUNCTION(by_expression,
	 ".cfi_startproc; mov %rsp, %rax; .cfi_def_cfa_register %rax\n"
	 "sub $64, %rsp; and $-64, %rsp; mov %rax, 8(%rsp); .cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8\n"
	 "call *%rdi; mov 8(%rsp), %rsp; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc\n");

KEPT void clobbers_rbx(void)
{
	__asm__ volatile("xor %%ebx, %%ebx" : : : "rbx");
	middle();
}

KEPT void on_step(int number)
{
	(void)number;
	leaf();
}

KEPT void calls_library(void)
{
	const char *text = "";

	__asm__ volatile("" : "+r"(text));
	USE(strlen(text));
}

/* The trap flag interrupts every instruction, so stacks start at each one of a prologue, a PLT entry or the loader. */
KEPT void shape_stepped(void)
{
	signal(SIGTRAP, on_step);
	flip_trap_flag();
	calls_library();
	by_frame_pointer(calls_library);
	by_expression(calls_library);
	flip_trap_flag();
}

KEPT void shape_bare(void)
{
	by_frame_pointer(middle);
}

KEPT void shape_frameless(void)
{
	frameless(SPIN_UNIT);
}

KEPT void shape_opaque(void)
{
	by_nothing(middle);
}

KEPT void shape_register(void)
{
	by_rbx(clobbers_rbx);
}

KEPT void shape_expression(void)
{
	by_expression(middle);
}
#endif

#define SHAPE(name)                                                                                                    \
	{                                                                                                              \
#name, shape_##name                                                                                    \
	}

static const struct {
	const char *name;
	void (*function)(void);
} shapes[] = {
	SHAPE(plain),	SHAPE(signal), SHAPE(vdso),	 SHAPE(realigned), SHAPE(thread),    SHAPE(context),
	SHAPE(large),	SHAPE(deep),   SHAPE(recursion), SHAPE(wide),	   SHAPE(returning), SHAPE(sparse),
#ifdef __x86_64__
	SHAPE(stepped), SHAPE(bare),   SHAPE(opaque),	 SHAPE(frameless), SHAPE(register),  SHAPE(expression),
#endif
};

KEPT void run(void (*shape)(void))
{
	for (int i = 0; i < 4; i++)
		shape();
}

int main(int argc, char **argv)
{
	clock_t end = clock() + (argc > 2 ? strtol(argv[2], NULL, 10) : 100) * (CLOCKS_PER_SEC / 1000);

	for (size_t i = 0; argc > 1 && i < sizeof(shapes) / sizeof(shapes[0]); i++) {
		if (strcmp(argv[1], shapes[i].name) != 0)
			continue;
		while (clock() < end)
			run(shapes[i].function);
		return 0;
	}
	fputs("usage: stacks SHAPE [MILLISECONDS]\n", stderr);
	return 2;
}
