#include "common/unwind/libunwind.h"

#include "common/objects/eh_frame_index.h"
#include "common/unwind/walk.h"

#include <libunwind.h>

/* The library exports this for unwinders of other processes, but its headers leave it out. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table, unw_proc_info_t *info,
			int need_unwind_info, void *context);

struct libunwind_stepper {
	struct stepper stepper;
	struct finder *finder;
	unw_addr_space_t space;
	const struct architecture *arch;

	struct walk *walk;
	const struct binary *binary; /* whose tables are being read, or NULL */
	uint64_t load_bias;
	enum cut_cause failure; /* what the accessors could not give during this step */
};

static bool enter_binary(struct libunwind_stepper *self, uint64_t ip)
{
	const struct mapping *mapping = find_code(self->walk->space, ip);
	uint64_t vaddr;

	self->binary = NULL;
	self->failure = CUT_NO_UNWIND_DATA;
	if (mapping && mapping->object->kind != OBJECT_FILE && mapping->object->kind != OBJECT_VDSO)
		return false;
	self->binary = mapping ? finder_binary(self->finder, mapping->object) : NULL;
	if (!self->binary) {
		self->failure = CUT_BINARY_MISSING;
		return false;
	}
	if (!binary_offset_to_vaddr(self->binary, mapping_locate(mapping, ip).offset, &vaddr))
		return false;
	self->load_bias = ip - vaddr;
	return true;
}

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info, int need_unwind_info,
			  void *context)
{
	struct libunwind_stepper *self = context;
	unw_dyn_info_t table = { .format = UNW_INFO_FORMAT_REMOTE_TABLE, .end_ip = (unw_word_t)-1 };
	struct eh_frame_index index;
	int status;

	if (!enter_binary(self, ip))
		return -UNW_ENOINFO;
	index = eh_frame_index_of(self->binary);
	if (!index.entries.count)
		return -UNW_ENOINFO;
	table.u.rti.segbase = self->load_bias + index.vaddr;
	table.u.rti.table_data = table.u.rti.segbase + EH_FRAME_INDEX_HEADER_SIZE;
	table.u.rti.table_len = index.entries.count * sizeof(uint64_t) / sizeof(unw_word_t);
	status = search_unwind_table(space, ip, &table, info, need_unwind_info, context);
	if (status == 0)
		self->failure = CUT_NONE;
	return status;
}

/* Only what is in the file: tables, code, and pointers that only exception handling needs, which may read as zero. */
static bool read_binary(const struct libunwind_stepper *self, uint64_t address, unw_word_t *value)
{
	uint64_t vaddr = address - self->load_bias;

	for (size_t i = 0; self->binary && i < self->binary->segment_count; i++) {
		const struct segment *segment = &self->binary->segments[i];
		struct span bytes;

		if (vaddr - segment->vaddr >= segment->memory_size)
			continue;
		bytes = binary_bytes_at(self->binary, vaddr);
		*value = 0;
		if (bytes.size)
			memcpy(value, bytes.bytes, MIN(bytes.size, sizeof(*value)));
		return true;
	}
	return false;
}

static int access_mem(G_GNUC_UNUSED unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
		      void *context)
{
	struct libunwind_stepper *self = context;
	uint64_t word;

	if (write)
		return -UNW_EINVAL;
	if (stack_dump_read(&self->walk->dump, address, &word)) {
		*value = word;
		return 0;
	}
	if (read_binary(self, address, value))
		return 0;
	if (self->failure == CUT_NONE)
		self->failure = CUT_DUMP_ENDED;
	return -UNW_EINVAL;
}

static int access_reg(G_GNUC_UNUSED unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
		      void *context)
{
	const struct libunwind_stepper *self = context;
	const struct frame_state *sampled = &self->walk->sampled;
	bool is_ip = number == (self->arch->link == NO_REGISTER ? UNW_REG_IP : RULE_REGISTERS);

#ifdef __i386__
	static const uint8_t dwarf_numbers[] = { 0, 2, 1, 3, 6, 7, 5, 4 };

	if (number >= 0 && number < (int)sizeof(dwarf_numbers))
		number = dwarf_numbers[number];
#endif
	if (write || (!is_ip && !frame_knows(sampled, number)))
		return -UNW_EBADREG;
	*value = is_ip ? sampled->ip : sampled->registers[number];
	return 0;
}

static void put_unwind_info(G_GNUC_UNUSED unw_addr_space_t space, G_GNUC_UNUSED unw_proc_info_t *info,
			    G_GNUC_UNUSED void *context)
{
}

static int find_no_dynamic_info(G_GNUC_UNUSED unw_addr_space_t space, G_GNUC_UNUSED unw_word_t *address,
				G_GNUC_UNUSED void *context)
{
	return -UNW_ENOINFO;
}

static enum cut_cause walk_with_libunwind(struct stepper *stepper, struct walk *walk)
{
	struct libunwind_stepper *self = (struct libunwind_stepper *)stepper;
	unw_word_t ip = walk->sampled.ip, sp = walk->dump.start;
	unw_cursor_t cursor;
	bool exact = true;

	self->walk = walk;
	walk_append(walk, ip, sp, exact);
	if (walk->arch != self->arch || unw_init_remote(&cursor, self->space, self))
		return CUT_NO_UNWIND_DATA;
	for (;;) {
		int status;

		self->failure = CUT_NONE;
		status = unw_step(&cursor);
		/* The library also says "no more frames" when a frame pointer leads nowhere. */
		if (status <= 0 || unw_get_reg(&cursor, UNW_REG_IP, &ip) || unw_get_reg(&cursor, UNW_REG_SP, &sp))
			return self->failure == CUT_NONE && status ? CUT_NO_UNWIND_DATA : self->failure;
		/* On x86-64 the cursor now tells of the frame that it has left. */
		exact = unw_is_signal_frame(&cursor) > 0;
		if (!find_code(walk->space, ip - !exact))
			return self->failure == CUT_NONE ? CUT_NO_UNWIND_DATA : self->failure;
		if (!walk_append(walk, ip, sp, exact))
			return CUT_TOO_DEEP;
	}
}

static void destroy(struct stepper *stepper)
{
	struct libunwind_stepper *self = (struct libunwind_stepper *)stepper;

	unw_destroy_addr_space(self->space);
	g_free(self);
}

struct stepper *libunwind_stepper_create(struct finder *finder, unsigned elf_machine, GError **error)
{
	uint64_t abi = sizeof(unw_word_t) == 8 ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32;
	const struct architecture *host = architecture_of_elf(HOST_ELF_MACHINE);
	unw_accessors_t accessors = { .find_proc_info = find_proc_info,
				      .put_unwind_info = put_unwind_info,
				      .get_dyn_info_list_addr = find_no_dynamic_info,
				      .access_mem = access_mem,
				      .access_reg = access_reg };
	struct libunwind_stepper self = { { walk_with_libunwind, destroy }, finder, .arch = host };

	if (!host || architecture_of_sample(elf_machine, abi) != host) {
		fail(error, "libunwind unwinds only this machine's architecture, and the recording is from another");
		return NULL;
	}
	self.space = unw_create_addr_space(&accessors, 0);
	if (!self.space) {
		fail(error, "cannot set up libunwind");
		return NULL;
	}
	/* Its cache goes by run-time address, which means another thing in each process. */
	unw_set_caching_policy(self.space, UNW_CACHE_NONE);
	return g_memdup2(&self, sizeof(self));
}

void stepper_destroy(struct stepper *stepper)
{
	if (stepper)
		stepper->destroy(stepper);
}
