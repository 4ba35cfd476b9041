#include "common/unwind/unwinder.h"

#include "common/unwind/joiner.h"
#include "common/unwind/kernel_chain.h"
#include "common/unwind/rule_walk.h"

struct unwinder {
	const struct architecture *narrow_arch, *wide_arch;
	struct rule_cache cache;
	struct unwinder_opts opts;
	struct joiner *joiner;
	struct loose_end loose_end;
	size_t length;
	uint64_t entries[CHAIN_MAX_UNWOUND];
	struct walked_frame frames[CHAIN_MAX_UNWOUND];
};

struct unwinder *unwinder_create(const struct unwinder_opts *opts)
{
	struct unwinder *unwinder = g_new(struct unwinder, 1);

	memset(unwinder, 0, offsetof(struct unwinder, entries)); /* the arrays are mostly never touched */
	unwinder->narrow_arch = architecture_of_sample(opts->elf_machine, PERF_SAMPLE_REGS_ABI_32);
	unwinder->wide_arch = architecture_of_sample(opts->elf_machine, PERF_SAMPLE_REGS_ABI_64);
	rule_cache_init(&unwinder->cache, opts->provide, opts->provider);
	unwinder->opts = *opts;
	if (opts->join_stacks)
		unwinder->joiner = joiner_create();
	return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	rule_cache_deinit(&unwinder->cache);
	joiner_destroy(unwinder->joiner);
	g_free(unwinder);
}

void unwinder_forget_rules(struct unwinder *unwinder)
{
	rule_cache_clear(&unwinder->cache);
}

void unwinder_set_rehearsing(struct unwinder *unwinder, bool rehearsing)
{
	joiner_set_rehearsing(unwinder->joiner, rehearsing);
}

static const struct architecture *sample_architecture(const struct unwinder *unwinder, const struct sample *sample)
{
	return sample->user_regs.abi & PERF_SAMPLE_REGS_ABI_64 ? unwinder->wide_arch : unwinder->narrow_arch;
}

static bool read_registers(const struct architecture *arch, const struct registers *sampled, struct frame_state *state)
{
	uint64_t word_mask = UINT64_MAX >> (64 - 8 * arch->word_size), by_perf_number[64], value;
	size_t index = 0;

	if ((size_t)__builtin_popcountll(sampled->mask) > sampled->values.count ||
	    !registers_get(sampled, arch->perf_ip, &value))
		return false;
	state->ip = value & word_mask;
	state->exact = true;
	for (uint64_t left = sampled->mask; left; left &= left - 1)
		by_perf_number[__builtin_ctzll(left)] = words_at(sampled->values, index++);
	for (unsigned i = 0; i < arch->register_count; i++)
		if (sampled->mask >> arch->perf_numbers[i] & 1)
			frame_set(state, i, by_perf_number[arch->perf_numbers[i]] & word_mask);
	return frame_knows(state, arch->sp);
}

static void begin_chain(struct unwinder *unwinder, struct words chain, size_t count)
{
	unwinder->length = MIN(count, CHAIN_MAX_UNWOUND - 1);
	for (size_t i = 0; i < unwinder->length; i++)
		unwinder->entries[i] = words_at(chain, i);
}

static struct words end_chain(struct unwinder *unwinder, enum cut_cause cause)
{
	if (cause != CUT_NONE)
		unwinder->entries[unwinder->length++] = chain_cut_entry(cause);
	return words_of(unwinder->entries, unwinder->length);
}

/* The kernel's frames. An event that records no chain still says where it was in the kernel. */
static void begin_with_kernel(struct unwinder *unwinder, const struct sample *sample)
{
	const uint64_t sampled[] = { PERF_CONTEXT_KERNEL, sample->ip };

	if (!sample->chain.count && sample_mode(sample) == MODE_KERNEL)
		begin_chain(unwinder, words_of(sampled, 2), 2);
	else
		begin_chain(unwinder, sample->chain, chain_kernel_length(sample->chain));
}

static struct words end_with_frames(struct unwinder *unwinder, const struct walked_frame *frames, size_t count,
				    enum cut_cause cause)
{
	size_t length = unwinder->length;

	for (size_t i = 0; i < count; i++) {
		if (length + 3 > CHAIN_MAX_UNWOUND) {
			cause = CUT_TOO_DEEP;
			break;
		}
		if (frames[i].exact)
			unwinder->entries[length++] = PERF_CONTEXT_USER;
		unwinder->entries[length++] = frames[i].ip;
	}
	unwinder->length = length;
	return end_chain(unwinder, cause);
}

/* What is known without unwinding: the frame-pointer chain if the kernel gave one, else the sampled address. */
static struct words give_up(struct unwinder *unwinder, const struct sample *sample, const struct thread *thread,
			    enum cut_cause cause)
{
	const struct architecture *arch = sample_architecture(unwinder, sample);
	struct words chain = frame_pointer_chain_trim(sample->chain, &thread->process->space);
	struct walked_frame sampled = { .ip = sample->ip, .exact = true };
	bool located = (arch && registers_get(&sample->user_regs, arch->perf_ip, &sampled.ip)) ||
		       sample_mode(sample) == MODE_USER;

	if (chain_kernel_length(chain) + 1 < chain.count) {
		begin_chain(unwinder, chain, chain.count);
		return end_chain(unwinder, cause);
	}
	begin_with_kernel(unwinder, sample);
	return end_with_frames(unwinder, &sampled, located, cause);
}

static bool has_user_stack(const struct sample *sample)
{
	enum cpu_mode mode = sample_mode(sample);

	/* Other recorders unwind, drop the dump and leave the registers. A guest's sample has those of its host. */
	return sample_can_unwind(sample) && sample->stack_room && mode != MODE_GUEST_KERNEL && mode != MODE_GUEST_USER;
}

struct words unwinder_skip(struct unwinder *unwinder, const struct sample *sample, const struct thread *thread)
{
	return has_user_stack(sample) ? give_up(unwinder, sample, thread, CUT_OVERLOAD) : sample->chain;
}

/* Within exec the registers are still those of the old program, whose memory is gone. */
static bool is_between_programs(const struct sample *sample, const struct walk *walk)
{
	return sample_mode(sample) == MODE_KERNEL && !walk->dump.size && !find_code(walk->space, walk->sampled.ip);
}

struct words unwinder_unwind(struct unwinder *unwinder, const struct sample *sample, const struct thread *thread)
{
	const struct unwinder_opts *opts = &unwinder->opts;
	struct walk walk = {
		.arch = sample_architecture(unwinder, sample),
		.space = &thread->process->space,
		.dump_full = sample->stack.size == sample->stack_room,
		.time = sample->time,
		.frames = unwinder->frames,
		.room = G_N_ELEMENTS(unwinder->frames),
	};
	enum cut_cause cause;

	if (!has_user_stack(sample))
		return sample->chain;
	if (!walk.arch || !read_registers(walk.arch, &sample->user_regs, &walk.sampled))
		return give_up(unwinder, sample, thread, CUT_NO_UNWIND_DATA);
	walk.dump = (struct stack_dump){ sample->stack.bytes, walk.sampled.registers[walk.arch->sp], sample->stack.size,
					 walk.arch->word_size };
	begin_with_kernel(unwinder, sample);
	if (is_between_programs(sample, &walk))
		return end_chain(unwinder, CUT_NONE);

	cause = opts->stepper ? opts->stepper->walk(opts->stepper, &walk) : walk_by_rules(&walk, &unwinder->cache);
	if (cause != CUT_NONE && cause != CUT_OVERLOAD)
		cause = walk_on_by_chain(&walk, &unwinder->cache, sample->chain, cause);
	if (cause == CUT_OVERLOAD &&
	    frame_pointer_chain_trim(sample->chain, walk.space).count > unwinder->length + 1 + walk.count)
		return give_up(unwinder, sample, thread, cause);
	if (cause == CUT_DUMP_ENDED && !walk.dump_full && opts->met_hole)
		opts->met_hole(opts->hole_context, sample->tid, walk.dump.start + walk.dump.size,
			       sample->event->attr.sample_stack_user - walk.dump.size);
	if (unwinder->joiner)
		cause = joiner_complete(unwinder->joiner, thread, &walk, cause, &unwinder->loose_end);
	return end_with_frames(unwinder, walk.frames, walk.count, cause);
}

struct loose_end unwinder_take_loose_end(struct unwinder *unwinder)
{
	struct loose_end end = unwinder->loose_end;

	unwinder->loose_end = (struct loose_end){ 0 };
	return unwound_cut_cause(words_of(unwinder->entries, unwinder->length)) == CUT_DUMP_ENDED ? end
												  : unwinder->loose_end;
}

bool unwinder_rejoin(struct unwinder *unwinder, struct words *chain, struct loose_end *end)
{
	struct walk walk = { .frames = unwinder->frames, .room = G_N_ELEMENTS(unwinder->frames) };
	enum cut_cause cause = joiner_follow(unwinder->joiner, end, &walk, CUT_DUMP_ENDED);

	if (!walk.count && cause == CUT_DUMP_ENDED)
		return false;
	begin_chain(unwinder, *chain, chain->count - 1);
	*chain = end_with_frames(unwinder, walk.frames, walk.count, cause);
	if (unwound_cut_cause(*chain) != CUT_DUMP_ENDED)
		*end = (struct loose_end){ 0 };
	return true;
}
